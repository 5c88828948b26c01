/* Runs a GPU's code on the host. A wavefront is a thread, and its lanes are coroutines that meet at the
 * intrinsics which work across lanes. `for_host` in src/ir.rs gives those their names here. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_LANES = 64, MAX_DEPTH = 16, STACK = 256 << 10 };

/* What the device library expects to be linked with. */
int __oclc_ABI_version = 500, __oclc_ISA_version;
bool __oclc_wavefrontsize64;

typedef struct {
  ucontext_t context;
  void *outermost_frame;
  /* Where it waits: the return addresses, from the innermost. There are none once it has ended. */
  void *calls[MAX_DEPTH];
  int depth;
  uint32_t offered;
} lane;

typedef struct {
  pthread_t thread;
  ucontext_t scheduler;
  lane lanes[MAX_LANES];
  int first_item, count, running;
  /* The lanes that met last, and what each brought. */
  uint64_t active;
  uint32_t values[MAX_LANES];
} wavefront;

static _Thread_local wavefront *wave;
static void (*kernel)(void);
static const void *implicit_args;

/* Waits for the other lanes that come to the same place. It needs frame pointers. */
static __attribute__((noinline)) void meet(uint32_t value) {
  lane *self = &wave->lanes[wave->running];
  self->offered = value;
  for (void **frame = __builtin_frame_address(0); frame != self->outermost_frame; frame = frame[0]) {
    if (self->depth == MAX_DEPTH) abort();
    self->calls[self->depth++] = frame[1];
  }
  swapcontext(&self->context, &wave->scheduler);
}

/* Negative if `a` waits earlier in the program than `b`. Unoptimised code keeps the order of its IR. */
static intptr_t compare(const lane *a, const lane *b) {
  for (int i = a->depth, j = b->depth; i-- && j--;)
    if (a->calls[i] != b->calls[j]) return (intptr_t)a->calls[i] - (intptr_t)b->calls[j];
  return 0;
}

static void run_lane(void) {
  wave->lanes[wave->running].outermost_frame = __builtin_frame_address(0);
  kernel();
}

/* Of lanes that have diverged, those furthest behind go on, so that they catch up with the others. */
static void choose_active(void) {
  const lane *earliest = NULL;
  wave->active = 0;
  for (int i = 0; i < wave->count; i++) {
    const lane *it = &wave->lanes[i];
    if (!it->depth) continue;
    if (!earliest || compare(it, earliest) < 0) earliest = it, wave->active = 0;
    if (compare(it, earliest) == 0) wave->active |= 1ull << i;
    wave->values[i] = it->offered;
  }
}

static void *run_wave(void *argument) {
  wave = argument;
  char *stacks = malloc(wave->count * STACK);
  for (int i = 0; i < wave->count; i++) {
    ucontext_t *context = &wave->lanes[i].context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stacks + i * STACK, .ss_size = STACK};
    context->uc_link = &wave->scheduler;
    makecontext(context, run_lane, 0);
  }
  for (wave->active = UINT64_MAX >> (64 - wave->count); wave->active; choose_active())
    /* The lowest lane hands a packet over, so the others must have had their turn. */
    for (wave->running = wave->count; wave->running--;)
      if (wave->active >> wave->running & 1) {
        wave->lanes[wave->running].depth = 0;
        swapcontext(&wave->scheduler, &wave->lanes[wave->running].context);
      }
  free(stacks);
  return NULL;
}

/* Runs all the wavefronts of one group at once, as gfx90a's of 64 lanes or as gfx1030's of 32. */
void launch(void (*function)(void), const void *block, int items, int lanes) {
  kernel = function, implicit_args = block;
  __oclc_wavefrontsize64 = lanes == 64, __oclc_ISA_version = lanes == 64 ? 9010 : 10300;
  int count = (items + lanes - 1) / lanes;
  wavefront *waves = calloc(count, sizeof *waves);
  for (int i = 0; i < count; i++) {
    waves[i].first_item = i * lanes;
    waves[i].count = i + 1 < count ? lanes : items - i * lanes;
    if (pthread_create(&waves[i].thread, NULL, run_wave, &waves[i])) abort();
  }
  for (int i = 0; i < count; i++) pthread_join(waves[i].thread, NULL);
  free(waves);
}

static uint64_t ballot(bool holds) {
  uint64_t mask = 0;
  meet(holds);
  for (int i = 0; i < wave->count; i++) mask |= (uint64_t)(wave->values[i] & 1) << i;
  return mask & wave->active;
}

/* The predicates are numbered as in LLVM's CmpInst. */
static uint64_t icmp(uint64_t a, uint64_t b, int predicate) {
  switch (predicate) {
  case 32: return ballot(a == b);
  case 33: return ballot(a != b);
  case 36: return ballot(a < b);
  default: abort();
  }
}

void host_meet(void) { meet(0); }
uint64_t host_ballot_i64(uint8_t bit) { return ballot(bit & 1); }
uint32_t host_ballot_i32(uint8_t bit) { return ballot(bit & 1); }
uint64_t host_icmp_i64_i64(uint64_t a, uint64_t b, int predicate) { return icmp(a, b, predicate); }
uint64_t host_icmp_i64_i32(uint32_t a, uint32_t b, int predicate) { return icmp(a, b, predicate); }
uint32_t host_icmp_i32_i64(uint64_t a, uint64_t b, int predicate) { return icmp(a, b, predicate); }
uint32_t host_icmp_i32_i32(uint32_t a, uint32_t b, int predicate) { return icmp(a, b, predicate); }
uint64_t host_exec(void) { return ballot(true); }
uint32_t host_exec_lo(void) { return ballot(true); }
uint32_t host_exec_hi(void) { return ballot(true) >> 32; }

uint32_t host_readfirstlane_i32(uint32_t value) {
  meet(value);
  return wave->values[__builtin_ctzll(wave->active)];
}

uint32_t host_ds_bpermute(uint32_t address, uint32_t value) {
  meet(value);
  return wave->active >> (address / 4 % 64) & 1 ? wave->values[address / 4 % 64] : 0;
}

static uint64_t lower_lanes(void) { return (1ull << wave->running) - 1; }
uint32_t host_mbcnt_lo(uint32_t mask, uint32_t sum) { return sum + __builtin_popcount(mask & lower_lanes()); }
uint32_t host_mbcnt_hi(uint32_t mask, uint32_t sum) { return sum + __builtin_popcount(mask & lower_lanes() >> 32); }
uint32_t host_workitem_id_x(void) { return wave->first_item + wave->running; }
const void *host_implicitarg_ptr(void) { return implicit_args; }

void host_s_sleep(int cycles) {
  if (!(wave->active & lower_lanes())) usleep(20);
}

/* A clock of 100 MHz. */
uint64_t host_s_memrealtime(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 100000000ull + time.tv_nsec / 10;
}

/* No doorbell here has a mailbox, and neither processor reads its clock by a message. */
void host_s_sendmsg(int message, int value) { abort(); }
uint64_t host_s_sendmsg_rtn_i64(int message) { abort(); }

/* A runtime ends the program at a trap, so text that is not out by now is lost. */
void host_trap(void) { _exit(0); }
