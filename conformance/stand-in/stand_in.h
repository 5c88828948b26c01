/* A stand-in for libhsa-runtime64, over which real runtimes launch kernels with no GPU. It hands out
 * host memory, records each dispatch at the doorbell, and executes nothing.
 *
 *   STAND_IN_DEVICE  the GPU's target id, such as gfx90a:sramecc+:xnack-; without it there is no GPU
 *   STAND_IN_RECORD  the file for the records; without it the stand-in does as little as it can, so
 *                    that a runtime can be timed
 */
#define _GNU_SOURCE
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OK HSA_STATUS_SUCCESS
#define UNKNOWN HSA_STATUS_ERROR_INVALID_ARGUMENT
#define INTERNAL __attribute__((visibility("hidden")))

/* Answers a query whose result is at `value`. */
#define ANSWER(type, ...) return *(type *)value = (type){__VA_ARGS__}, OK

/* The agents' handles. */
enum { CPU = 1, GPU };

/* The kernarg bytes in a record. Each allocation has as many to spare, so they can always be read. */
enum { RECORDED_KERNARG = 1024 };

/* It starts as an amd_signal_t does, since the device library rings a hostcall's doorbell itself. */
typedef struct {
  int64_t kind;
  hsa_signal_value_t value;
  uint64_t mailbox;
  /* The queue whose doorbell this is, if any. */
  hsa_queue_t *queue;
} signal_state;

typedef struct {
  char *name;
  uint64_t address;
  hsa_symbol_kind_t kind;
  uint32_t size, group_size, private_size, kernarg_size;
  bool has_dynamic_stack;
} symbol;

/* The nanoseconds spent in the slower functions, which a benchmark takes off its runtime's time. */
extern uint64_t stand_in_nanos;

INTERNAL void drain(hsa_queue_t *queue);
INTERNAL bool is_recording(void);
INTERNAL void record(const hsa_queue_t *queue, const hsa_kernel_dispatch_packet_t *packet);
/* The kernel whose descriptor is at `address`, or null, and where its code object was loaded. */
INTERNAL const symbol *kernel_at(uint64_t address, uint64_t *base);

static inline uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}
