/* Runs the host's build of kernels.hip against a hostcall server. It succeeds only by the last kernel's trap.
 *
 *   host SERVER LIBRARY START KERNEL...
 *
 * SERVER is "hip", or ours as "polled" or "rung", or ours with a fault as "shifted-rows" or "lost-byte".
 * START gets the buffer's address and its first bytes. */
#define _GNU_SOURCE
#include <amdgpu_abi_loader.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "from_hip.h"

enum { PAGE = 4096, SLAB = 2 << 20 };

static amdgpu_hostcall *server;
/* An amd_signal_t, whose value is its second word. */
static _Alignas(64) _Atomic uint64_t doorbell[8];
static _Atomic int blocks_in_use;

static void check(amdgpu_loader_status status) {
  if (status) fprintf(stderr, "the server says: %s\n", amdgpu_loader_last_error()), _Exit(1);
}

/* The memory is not zeroed, and is no better aligned than was asked. */
static uint64_t allocate(uint64_t size, uint64_t align, void *context) {
  void *memory;
  if (posix_memalign(&memory, 2 * align, size + align)) return 0;
  blocks_in_use += align != SLAB;
  return (uint64_t)memset((char *)memory + align, 0xa5, size);
}

static void deallocate(uint64_t address, void *context) {
  blocks_in_use -= address % SLAB != 0;
  free((char *)address - (address & -address));
}

static void lose_a_byte(amdgpu_text text, bool is_stderr, void *context) {
  static int calls;
  MUST(write(1 + is_stderr, text.data, text.size - !calls++) < 0);
}

static void *serve(void *is_rung) {
  for (uint64_t seen = 0;; usleep(20)) {
    size_t served;
    uint64_t value = doorbell[1];
    if (!is_rung || value != seen) check(amdgpu_hostcall_serve(server, &served));
    seen = value;
  }
  return NULL;
}

/* The host and the device see the buffer at different addresses. */
static uint64_t start_ours(uint32_t packets, bool is_rung, amdgpu_print_callback print) {
  size_t size = amdgpu_hostcall_size(AMDGPU_HOSTCALL_STACK, packets);
  int file = memfd_create("hostcall", 0);
  MUST(file < 0 || ftruncate(file, size));
  void *on_host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  void *on_device = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  MUST(on_host == MAP_FAILED || on_device == MAP_FAILED);
  memset(on_host, 0xa5, size);

  amdgpu_device_memory *memory;
  check(amdgpu_device_memory_create(allocate, deallocate, NULL, &memory));
  amdgpu_hostcall_options options = {.doorbell = is_rung ? (uint64_t)doorbell : 0, .print = print, .memory = memory};
  check(amdgpu_hostcall_create(AMDGPU_HOSTCALL_STACK, on_host, size, (uint64_t)on_device, &options, &server));
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, serve, (void *)is_rung));
  return (uint64_t)on_device;
}

static void save_start(const char *path, const uint64_t *buffer) {
  size_t size = buffer[PAYLOADS] - (uint64_t)buffer;
  FILE *file = fopen(path, "wb");
  MUST(!file || !fwrite(&buffer, 8, 1, file) || !fwrite(buffer, size, 1, file) || fclose(file));
}

int main(int count, char **words) {
  MUST(count < 5);
  const char *name = words[1];
  bool is_rung = !strcmp(name, "rung");
  int lanes = is_rung ? 32 : 64;
  uint64_t block[BLOCK_WORDS] = {0};
  if (!strcmp(name, "hip")) {
    block_from_hip(block);
  } else {
    /* The fewest packets that will do, or those for the stand-in's GPU. */
    uint32_t packets = (ITEMS + lanes - 1) / lanes;
    if (!is_rung) check(amdgpu_hostcall_packets("gfx90a", 64, &packets));
    block[HOSTCALL_BUFFER] = start_ours(packets, is_rung, strcmp(name, "lost-byte") ? NULL : lose_a_byte);
    block[HEAP] = (uint64_t)memset(aligned_alloc(PAGE, AMDGPU_RUNTIME_HEAP_SIZE), 0xa5, AMDGPU_RUNTIME_HEAP_SIZE);
  }
  /* HIP prepares its heap with a kernel, which the stand-in does not run. */
  check(amdgpu_heap_prepare((void *)block[HEAP], AMDGPU_RUNTIME_HEAP_SIZE));
  uint64_t *buffer = (uint64_t *)block[HOSTCALL_BUFFER];
  save_start(words[3], buffer);
  if (!strcmp(name, "shifted-rows")) buffer[PAYLOADS] -= 64;

  void *library = dlopen(words[2], RTLD_NOW);
  if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
  void (*launch)(void *, const void *, int, int) = dlsym(library, "launch");
  for (int i = 4; i < count; i++) {
    launch(dlsym(library, words[i]), block, ITEMS, lanes);
    /* HIP leaves text in the C library's buffer. */
    MUST(fflush(stdout) || blocks_in_use);
  }
  fputs("no kernel trapped\n", stderr);
  _Exit(1);
}
