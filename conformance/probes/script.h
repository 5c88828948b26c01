/* Reads the launches that src/verify/runtimes/launches.rs writes, and prints each one's status. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As `Call` in launches.rs. */
enum { BY_BLOCKS, BY_GRID, COOPERATIVE };

typedef struct {
  char name[4096];
  unsigned call, queue, dims, grid[3], group[3], dynamic_lds, count;
  /* Each argument alone, and all of them at the offsets that llvm-readelf gives. */
  void *values[64];
  unsigned char packed[1024];
  size_t packed_size;
} launch;

static void start(void);
static void load(const void *bytes, size_t size);
/* Returns the runtime's status. */
static int submit(launch *it);

#define MUST(call) ((call) ? (fputs(#call " failed\n", stderr), exit(1)) : (void)0)

static void load_file(const char *path) {
  FILE *file = fopen(path, "rb");
  MUST(!file || fseek(file, 0, SEEK_END));
  size_t size = ftell(file);
  void *bytes = malloc(size);
  rewind(file);
  MUST(fread(bytes, 1, size, file) != size || fclose(file));
  load(bytes, size);
}

static void read_launch(FILE *script, launch *it) {
  static _Alignas(64) unsigned char values[64][512];
  MUST(fscanf(script, "%4095s %u %u %u %u %u %u %u %u %u %u %u", it->name, &it->call, &it->queue, &it->dims,
              &it->grid[0], &it->grid[1], &it->grid[2], &it->group[0], &it->group[1], &it->group[2],
              &it->dynamic_lds, &it->count) != 12 || it->count > 64);
  for (size_t i = 0, offset, size; i < it->count; i++) {
    MUST(fscanf(script, "%zu %zu", &offset, &size) != 2 || size > sizeof *values || offset + size > sizeof it->packed);
    for (size_t at = 0; at < size; at++) MUST(fscanf(script, "%2hhx", &values[i][at]) != 1);
    it->values[i] = values[i];
    memcpy(it->packed + offset, values[i], size);
    if (offset + size > it->packed_size) it->packed_size = offset + size;
  }
}

int main(int count, char **words) {
  FILE *script = count == 2 ? fopen(words[1], "r") : NULL;
  MUST(!script);
  start();
  for (char word[4096]; fscanf(script, "%4095s ", word) == 1;) {
    if (!strcmp(word, "load")) {
      MUST(fscanf(script, "%4095[^\n]", word) != 1);
      load_file(word);
    } else {
      launch it = {0};
      read_launch(script, &it);
      printf("%d\n", submit(&it));
    }
  }
  /* A runtime's destructors would race with the stand-in's threads. */
  fflush(stdout);
  _Exit(0);
}
