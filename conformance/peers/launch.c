/* The C side of the launch benchmark. Its loops mirror `launch_all` in src/bench/launch/ring.rs. */
#include <stdlib.h>
#include <string.h>

#include "amdgpu_abi_loader.h"

enum { SLOTS = 16, PACKET = 64, KERNEL_OBJECT = 0x4000, KERNARG_SPACING = 0x10000 };

/* `Launch` in src/bench/shapes.rs. */
typedef struct {
  amdgpu_u32 blocks[3], grid[3], group[3], dynamic_lds;
} launch;

/* The linker sends this file's and the library's allocations here, to be counted. */
static volatile size_t allocations;
#define COUNT(type, name, parameters, ...) \
  type __real_##name parameters;           \
  type __wrap_##name parameters { return allocations++, __real_##name(__VA_ARGS__); }
COUNT(void *, malloc, (size_t size), size)
COUNT(void *, calloc, (size_t count, size_t size), count, size)
COUNT(void *, realloc, (void *old, size_t size), old, size)
COUNT(int, posix_memalign, (void **out, size_t align, size_t size), out, align, size)

/* What a runtime keeps for a kernel, for any of the three ways to launch it. */
typedef struct {
  amdgpu_u64 kernel_object;
  amdgpu_services all, queue;
  size_t count, segment, block_offset;
  void **values;
  amdgpu_parameter *parameters;
  amdgpu_plan *plan;
  amdgpu_kernel_info info;
  amdgpu_kernel_plan of_header;
  amdgpu_u32 private_size;
} kernel;

/* Tells the header what a runtime's own reader of metadata would. */
static void describe(kernel *it, const amdgpu_kernel *from) {
  amdgpu_kernel_details details;
  amdgpu_plan_info plan;
  amdgpu_argument argument;
  amdgpu_kernel_info *info = &it->info;
  if (amdgpu_kernel_describe(from, &details) || amdgpu_plan_describe(it->plan, &plan)) abort();
  it->segment = plan.kernarg_size;
  it->parameters = calloc(plan.explicit_count + 1, sizeof *it->parameters);
  for (size_t i = 0; !amdgpu_kernel_argument(from, i, &argument); i++) {
    if (argument.is_explicit) {
      it->parameters[it->count++] = (amdgpu_parameter){.offset = argument.offset, .size = argument.size};
    } else if (!info->block_size) {
      it->block_offset = argument.offset;
      info->block_size = details.kernarg_segment_size - argument.offset;
    }
    info->listed |= argument.hidden;
  }
  info->version = details.version;
  info->kernarg_segment_size = details.kernarg_segment_size;
#define COPY(member) memcpy(&info->member, &plan.member, sizeof info->member)
  COPY(max_flat_workgroup_size), COPY(reqd_workgroup_size), COPY(max_num_workgroups);
  COPY(uniform_work_group_size), COPY(group_segment_fixed_size), COPY(private_segment_fixed_size);
  COPY(uses_dynamic_stack), COPY(wavefront_size), COPY(kernarg_segment_align);
  COPY(kernarg_size), COPY(preload_end), COPY(allocated_vgprs), COPY(workgroup_processor_mode);
  amdgpu_kernel_set_limits(info, details.processor);
  if (amdgpu_plan_kernel(&it->of_header, info, it->parameters, it->count)) abort();
  it->private_size = plan.private_segment_fixed_size + (plan.uses_dynamic_stack && details.version >= 5) * 16384;
}

kernel *prepare(const void *object, size_t size, const char *device, const char *name, void *const *values) {
  const amdgpu_services fixed = {.heap_v1 = 0x2000, .printf_buffer = 0x5000};
  const amdgpu_plan_options options = {.deferred = AMDGPU_HIDDEN_HOSTCALL_BUFFER | AMDGPU_HIDDEN_QUEUE_PTR};
  amdgpu_module *module;
  amdgpu_found_kernel found;
  kernel *it = calloc(1, sizeof *it);
  /* Loading allocates, so a count that stays is broken. */
  const size_t before = allocations;
  if (amdgpu_module_open_bytes(object, size, device, NULL, &module) ||
      amdgpu_module_find_kernel(module, name, &found) ||
      amdgpu_plan_create_with(found.kernel, &fixed, &options, &it->plan) || allocations == before)
    abort();
  describe(it, found.kernel);
  amdgpu_module_close(module);
  it->kernel_object = KERNEL_OBJECT;
  it->all = fixed;
  it->all.hostcall_buffer = it->queue.hostcall_buffer = 0x1000;
  it->all.queue_ptr = it->queue.queue_ptr = 0x3000;
  it->values = calloc(it->count + 1, sizeof *values);
  for (size_t i = 0; i < it->count; i++) it->values[i] = values[i];
  return it;
}

void release(kernel *it) {
  amdgpu_plan_destroy(it->plan);
  free(it->parameters), free(it->values), free(it);
}

#define INLINE static inline __attribute__((always_inline))

INLINE void write_v4(amdgpu_implicit_args_v4 *block, const kernel *it) {
  memset(block, 0, sizeof *block);
  block->printf_or_hostcall_buffer =
      it->info.listed & AMDGPU_HIDDEN_PRINTF_BUFFER ? it->all.printf_buffer : it->all.hostcall_buffer;
}

INLINE void write_v5(amdgpu_implicit_args_v5 *block, const kernel *it, const launch *sizes) {
  memset(block, 0, sizeof *block);
  block->block_count_x = sizes->blocks[0];
  block->block_count_y = sizes->blocks[1];
  block->block_count_z = sizes->blocks[2];
  block->group_size_x = sizes->group[0];
  block->group_size_y = sizes->group[1];
  block->group_size_z = sizes->group[2];
  block->grid_dims = 3;
  block->printf_buffer = it->all.printf_buffer;
  block->hostcall_buffer = it->all.hostcall_buffer;
  block->heap_v1 = it->all.heap_v1;
  block->dynamic_lds_size = sizes->dynamic_lds;
  block->queue_ptr = it->all.queue_ptr;
}

/* The baseline. It checks nothing, divides nothing, and leaves the padding between arguments as it was. */
INLINE int unchecked(const kernel *it, const launch *sizes, amdgpu_u64 address, unsigned char *restrict kernarg,
                     void *restrict packet) {
  const amdgpu_parameter *parameters = it->parameters;
  void *const *values = it->values;
  for (size_t i = 0, count = it->count; i < count; i++)
    memcpy(kernarg + parameters[i].offset, values[i], parameters[i].size);

  if (it->info.block_size) {
    void *block = kernarg + it->block_offset;
    if (it->info.version >= 5 && it->info.block_size == sizeof(amdgpu_implicit_args_v5)) {
      write_v5(block, it, sizes);
    } else if (it->info.version < 5 && it->info.block_size == sizeof(amdgpu_implicit_args_v4)) {
      write_v4(block, it);
    } else {
      union {
        amdgpu_implicit_args_v4 v4;
        amdgpu_implicit_args_v5 v5;
      } whole;
      it->info.version >= 5 ? write_v5(&whole.v5, it, sizes) : write_v4(&whole.v4, it);
      memcpy(block, &whole, it->info.block_size < sizeof whole ? it->info.block_size : sizeof whole);
    }
  }

  *(amdgpu_dispatch_packet *)packet = (amdgpu_dispatch_packet){
      .header = 0x1502,
      .setup = 3,
      .workgroup_size_x = sizes->group[0],
      .workgroup_size_y = sizes->group[1],
      .workgroup_size_z = sizes->group[2],
      .grid_size_x = sizes->blocks[0] * sizes->group[0],
      .grid_size_y = sizes->blocks[1] * sizes->group[1],
      .grid_size_z = sizes->blocks[2] * sizes->group[2],
      .private_segment_size = it->private_size,
      .group_segment_size = it->info.group_segment_fixed_size + sizes->dynamic_lds,
      .kernel_object = it->kernel_object,
      .kernarg_address = address,
  };
  return 0;
}

INLINE int make_dispatch(amdgpu_dispatch *dispatch, const launch *sizes) {
  return amdgpu_dispatch_from_blocks(dispatch, sizes->blocks, sizes->group) ||
         amdgpu_dispatch_set_dynamic_lds(dispatch, sizes->dynamic_lds);
}

INLINE int library(const kernel *it, const launch *sizes, amdgpu_u64 address, void *kernarg, void *packet) {
  const amdgpu_submission submission = amdgpu_submission_of(it->kernel_object, address);
  const amdgpu_arguments arguments = {.count = it->count, .values = it->values};
  amdgpu_dispatch dispatch;
  return make_dispatch(&dispatch, sizes) ||
         amdgpu_plan_launch(it->plan, &dispatch, &arguments, &it->queue, &submission, kernarg, it->segment, packet);
}

INLINE int header(const kernel *it, const launch *sizes, amdgpu_u64 address, void *kernarg, void *packet) {
  const amdgpu_submission submission = amdgpu_submission_of(it->kernel_object, address);
  const amdgpu_arguments arguments = {.count = it->count, .values = it->values};
  amdgpu_dispatch dispatch;
  return make_dispatch(&dispatch, sizes) ||
         amdgpu_launch_planned(&it->of_header, &dispatch, &arguments, &it->all, &submission, kernarg, it->segment, packet);
}

/* Makes each launch, and returns how often that allocated. The empty asm makes the compiler read the
 * kernel again, and keep the stores, at every launch. */
#define LOOP(name, one)                                                                                  \
  size_t name(const kernel *it, const launch *launches, size_t count, unsigned char *ring, size_t size) { \
    const size_t before = allocations, stride = size / SLOTS;                                            \
    if (stride < PACKET + it->segment) abort();                                                          \
    for (size_t i = 0; i < count; i++) {                                                                 \
      unsigned char *slot = ring + i % SLOTS * stride;                                                   \
      if (one(it, &launches[i], (i % SLOTS + 1) * KERNARG_SPACING, slot + PACKET, slot)) abort();        \
      __asm__ volatile("" : : "r"(slot), "r"(it) : "memory");                                            \
    }                                                                                                    \
    return allocations - before;                                                                         \
  }

LOOP(by_hand, unchecked)
LOOP(through_library, library)
LOOP(through_header, header)
