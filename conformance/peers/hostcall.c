/* Times HIP's hostcall listener and our C library on the same packets, in turns on one thread.
 *
 *   hostcall FORMAT WAVES LANES
 *
 * Standard error gets, for HIP and then for us, the least nanoseconds for a line from every lane, and the
 * bytes of those lines. */
#define _GNU_SOURCE
#include <amdgpu_abi_loader.h>
#include <dlfcn.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../probes/hostcall/from_hip.h"
#include "hostcall_packets.c"

#define BUDGET 200000000

static const char *format;
static device sides[2];
static _Atomic uint64_t doorbell;
static ucontext_t listener, benchmark;
static uint64_t woken, listener_nanos;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

/* HIP calls this in place of the stand-in's. Where the listener would wait for its doorbell, the benchmark
 * runs on its thread, so that its time has no waking in it and the packets are in its core's cache. */
int64_t hsa_signal_wait_scacquire(uint64_t signal, int condition, int64_t value, uint64_t nanos, int how) {
  if (signal != doorbell) {
    __typeof__(&hsa_signal_wait_scacquire) wait = dlsym(RTLD_NEXT, __func__);
    return wait(signal, condition, value, nanos, how);
  }
  listener_nanos = now() - woken;
  swapcontext(&listener, &benchmark);
  woken = now();
  return value + 1;
}

static uint64_t serve_by_hip(void *context) {
  swapcontext(&benchmark, &listener);
  return listener_nanos;
}

static uint64_t serve_by_us(void *server) {
  size_t served;
  uint64_t start = now();
  MUST(amdgpu_hostcall_serve(server, &served));
  return now() - start;
}

static void print(amdgpu_text text, bool is_stderr, void *context) { sink(text.data, text.size); }

static void race(void) {
  uint64_t best[2] = {UINT64_MAX, UINT64_MAX}, deadline = now() + BUDGET;
  for (int round = 0; round < 3 || now() < deadline; round++)
    for (int i = 0; i < 2; i++) {
      sides[i].nanos = sides[i].bytes = 0;
      print_lines(&sides[i], format);
      if (sides[i].nanos < best[i]) best[i] = sides[i].nanos;
    }
  for (int i = 0; i < 2; i++) fprintf(stderr, "%lu %lu\n", best[i], sides[i].bytes);
  _Exit(0);
}

int main(int count, char **words) {
  static char stack[1 << 20];
  uint64_t block[BLOCK_WORDS];
  MUST(count != 4 || !freopen("/dev/null", "w", stdout));
  format = words[1];
  block_from_hip(block);
  sides[0] = (device){(void *)block[HOSTCALL_BUFFER], serve_by_hip, NULL, atoi(words[2]), atoi(words[3])};

  amdgpu_hostcall *server;
  size_t size = amdgpu_hostcall_size(AMDGPU_HOSTCALL_STACK, sides[0].buffer->index_mask + 1);
  void *buffer = aligned_alloc(64, size);
  amdgpu_hostcall_options options = {.print = print};
  MUST(amdgpu_hostcall_create(AMDGPU_HOSTCALL_STACK, buffer, size, (uint64_t)buffer, &options, &server));
  sides[1] = (device){buffer, serve_by_us, server, sides[0].waves, sides[0].lanes};

  getcontext(&benchmark);
  benchmark.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&benchmark, race, 0);
  doorbell = sides[0].buffer->doorbell;
  /* The listener may be in the stand-in's wait already. */
  ((_Atomic uint64_t *)doorbell)[1]++;
  for (;;) pause();
}
