/* Times HIP over the stand-in for HSA, less the stand-in's own time.
 *
 *   hip load (OBJECT NAMES)...   prints the least nanoseconds and the peak bytes
 *   hip launch (OBJECT NAMES LAUNCHES)...   prints, for each, the least nanoseconds for all its launches
 *
 * To load, OBJECT may also be a bundle, plain or compressed.
 * NAMES is a file of kernels' names, each with a zero after it. */
#define _GNU_SOURCE
#include "hip.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "peak.c"

#define MUST(call) ((call) ? (fputs(#call " failed\n", stderr), exit(1)) : (void)0)
#define BUDGET 400000000

typedef struct {
  char *bytes;
  size_t size;
} file;

static file read_file(const char *path) {
  FILE *stream = fopen(path, "rb");
  MUST(!stream || fseek(stream, 0, SEEK_END));
  file it = {.size = ftell(stream)};
  rewind(stream);
  MUST(fread(it.bytes = malloc(it.size), 1, it.size, stream) != it.size || fclose(stream));
  return it;
}

static const uint64_t *stand_in_nanos;

/* A clock that stops while the stand-in works. */
static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec - *stand_in_nanos;
}

/* Loads a code object and gets each kernel. */
static void load(void **module, file object, file names) {
  void *function;
  MUST(hipModuleLoadData(module, object.bytes));
  for (char *name = names.bytes; name < names.bytes + names.size; name += strlen(name) + 1)
    MUST(hipModuleGetFunction(&function, *module, name));
}

static void time_loads(const file *files, int objects) {
  void *modules[objects];
  uint64_t best = UINT64_MAX, deadline = now() + BUDGET;
  long peak = 0;
  for (int round = 0; round < 3 || now() < deadline; round++) {
    /* The first round also brings in the pages of HIP's own code. */
    if (round == 1) start_peak();
    uint64_t start = now();
    for (int i = 0; i < objects; i++) load(&modules[i], files[2 * i], files[2 * i + 1]);
    uint64_t took = now() - start;
    if (took < best) best = took;
    if (round == 1) peak = peak_bytes();
    for (int i = 0; i < objects; i++) MUST(hipModuleUnload(modules[i]));
  }
  printf("%lu %ld\n", best, peak);
}

/* `Launch` in src/bench/shapes.rs. */
typedef struct {
  unsigned blocks[3], grid[3], group[3], dynamic_lds;
} launch;

static void time_launches(void *function, file launches, void *stream, uint64_t budget) {
  /* Every argument is taken from the start of `value`. */
  static uint64_t value[8192] = {0x7f001000};
  static void *values[4096];
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) values[i] = value;
  uint64_t best = UINT64_MAX, deadline = now() + budget;
  for (int round = 0; round < 3 || now() < deadline; round++) {
    uint64_t start = now();
    for (launch *it = (launch *)launches.bytes; (char *)it < launches.bytes + launches.size; it++)
      MUST(hipModuleLaunchKernel(function, it->blocks[0], it->blocks[1], it->blocks[2], it->group[0], it->group[1],
                                 it->group[2], it->dynamic_lds, stream, values, NULL));
    uint64_t took = now() - start;
    if (took < best) best = took;
    MUST(hipStreamSynchronize(stream));
  }
  printf("%lu\n", best);
}

static void time_loads_of(char **paths, int count) {
  file files[count];
  for (int i = 0; i < count; i++) files[i] = read_file(paths[i]);
  time_loads(files, count / 2);
}

/* Neighbours with one code object share its module. */
static void time_launches_of(char **paths, int count, void *stream) {
  void *module, *function;
  for (int i = 0; i < count; i += 3) {
    if (i == 0 || strcmp(paths[i], paths[i - 3])) MUST(hipModuleLoadData(&module, read_file(paths[i]).bytes));
    MUST(hipModuleGetFunction(&function, module, read_file(paths[i + 1]).bytes));
    time_launches(function, read_file(paths[i + 2]), stream, 5ull * BUDGET / (count / 3));
  }
}

int main(int count, char **words) {
  void *stream;
  MUST(count < 4 || !(stand_in_nanos = dlsym(RTLD_DEFAULT, "stand_in_nanos")));
  /* The first stream finishes HIP's start. */
  MUST(hipInit(0) || hipStreamCreate(&stream));
  if (!strcmp(words[1], "load")) time_loads_of(words + 2, count - 2);
  else time_launches_of(words + 2, count - 2, stream);
  /* HIP's destructors would race with the stand-in's threads. */
  fflush(stdout);
  _Exit(0);
}
