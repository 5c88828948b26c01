/* The C side of the whole-launch benchmark. Its loop mirrors `whole` in src/bench/launch.rs. */
#include <stdlib.h>

#include "amdgpu_abi_loader.h"

enum { SLOTS = 16 };

typedef struct {
  amdgpu_u32 blocks[3], grid[3], group[3], dynamic_lds;
} launch;

typedef struct {
  amdgpu_packet packet;
  unsigned char kernarg[512];
} slot;

static amdgpu_services all = {.hostcall_buffer = 0x1000, .heap_v1 = 0x2000, .queue_ptr = 0x3000};
static amdgpu_services queue = {.hostcall_buffer = 0x1000, .queue_ptr = 0x3000};
static amdgpu_plan *plan;
static amdgpu_kernel_info info = {.version = 5, .block_size = 256, .max_flat_workgroup_size = 1024};
static amdgpu_parameter parameters[32];
static size_t count, segment;

void prepare(const void *bytes, size_t size) {
  const amdgpu_services fixed = {.heap_v1 = 0x2000};
  const amdgpu_plan_options options = {.deferred = AMDGPU_HIDDEN_HOSTCALL_BUFFER | AMDGPU_HIDDEN_QUEUE_PTR};
  amdgpu_file *file;
  amdgpu_object *object;
  const amdgpu_kernel *kernel;
  amdgpu_argument argument;
  amdgpu_kernel_details details;
  if (amdgpu_file_open(bytes, size, &file) || amdgpu_object_open(file, 0, &object) ||
      amdgpu_object_kernel(object, 0, &kernel) || amdgpu_plan_create_with(kernel, &fixed, &options, &plan) ||
      amdgpu_plan_kernarg_size(plan, &segment))
    abort();
  for (size_t i = 0; !amdgpu_kernel_argument(kernel, i, &argument); i++) {
    info.listed |= argument.hidden;
    if (argument.is_explicit) parameters[count++] = (amdgpu_parameter){argument.offset, argument.size, 0, 0};
  }
  if (amdgpu_kernel_describe(kernel, &details)) abort();
  info.group_segment_fixed_size = details.group_segment_fixed_size;
  amdgpu_kernel_set_limits(&info, 0x3f);
}

/* The empty asm makes the compiler read the kernel again, and keep the stores, at every launch. */
#define LOOP(name, call)                                                                           \
  void name(const launch *launches, size_t total, slot *ring, void *const *values, const size_t *sizes) { \
    const amdgpu_arguments arguments = {count, values, sizes};                                     \
    for (size_t i = 0; i < total; i++) {                                                           \
      slot *to = &ring[i % SLOTS];                                                                 \
      const amdgpu_submission submission = amdgpu_submission_of(0x4000, 0x8000 + i % SLOTS * 512); \
      amdgpu_dispatch dispatch;                                                                    \
      if (amdgpu_dispatch_from_blocks(&dispatch, launches[i].blocks, launches[i].group) ||         \
          amdgpu_dispatch_set_dynamic_lds(&dispatch, launches[i].dynamic_lds) || call)             \
        abort();                                                                                   \
      __asm__ volatile("" : : "r"(to), "r"(&info), "r"(&all), "r"(parameters) : "memory");         \
    }                                                                                              \
  }

LOOP(through_library, amdgpu_plan_launch(plan, &dispatch, &arguments, &queue, &submission, to->kernarg,
                                         segment, &to->packet))
LOOP(through_header, amdgpu_launch(&info, parameters, count, &dispatch, &arguments, &all, &submission,
                                   to->kernarg, segment, &to->packet))
