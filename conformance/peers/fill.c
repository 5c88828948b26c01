/* The C side of the fill benchmark. Its loops mirror `each` in src/bench/fill.rs. */
#include <stdlib.h>

#include "amdgpu_abi_loader.h"

enum { SLOTS = 16, SLOT = 320, SEGMENT = 280, BASE = 24 };

typedef struct {
  amdgpu_u32 blocks[3], grid[3], group[3], dynamic_lds;
} launch;

static amdgpu_services services = {.hostcall_buffer = 0x1000, .heap_v1 = 0x2000, .queue_ptr = 0x3000};
static amdgpu_block_plan block_plan;
static amdgpu_plan *loader_plan;

void prepare(const void *object_bytes, size_t size) {
  amdgpu_module *module;
  const amdgpu_object *object;
  const amdgpu_kernel *kernel;
  amdgpu_argument argument;
  amdgpu_kernel_info info = {.version = 5, .block_size = 256, .max_flat_workgroup_size = 1024};
  if (amdgpu_module_open_bytes(object_bytes, size, "gfx90a", NULL, &module) || amdgpu_module_object(module, 0, &object) ||
      amdgpu_object_kernel(object, 0, &kernel) || amdgpu_plan_create(kernel, &services, &loader_plan))
    abort();
  for (size_t i = 0; !amdgpu_kernel_argument(kernel, i, &argument); i++) info.listed |= argument.hidden;
  amdgpu_module_close(module);
  if (amdgpu_plan_block(&block_plan, &info, &services)) abort();
}

/* The empty asm makes the compiler read the plan again, and keep the stores, at every launch. */
#define LOOP(name, make, sizes, fill)                                                   \
  void name(const launch *launches, size_t count, unsigned char *ring) {               \
    for (size_t i = 0; i < count; i++) {                                                \
      unsigned char *kernarg = ring + i % SLOTS * SLOT;                                 \
      amdgpu_dispatch dispatch;                                                         \
      if (make(&dispatch, launches[i].sizes, launches[i].group) ||                      \
          amdgpu_dispatch_set_dynamic_lds(&dispatch, launches[i].dynamic_lds) || fill)  \
        abort();                                                                        \
      __asm__ volatile("" : : "r"(kernarg), "r"(&block_plan), "r"(&services) : "memory"); \
    }                                                                                   \
  }

LOOP(header_from_blocks, amdgpu_dispatch_from_blocks, blocks,
     amdgpu_fill_block(&block_plan, &dispatch, kernarg + BASE, SEGMENT - BASE))
LOOP(header_from_grid, amdgpu_dispatch_from_grid, grid,
     amdgpu_fill_block(&block_plan, &dispatch, kernarg + BASE, SEGMENT - BASE))
LOOP(library_from_blocks, amdgpu_dispatch_from_blocks, blocks,
     amdgpu_plan_fill(loader_plan, &dispatch, kernarg, SEGMENT))

void library_fill_alone(const amdgpu_dispatch *dispatches, size_t count, unsigned char *ring) {
  for (size_t i = 0; i < count; i++)
    if (amdgpu_plan_fill(loader_plan, &dispatches[i], ring + i % SLOTS * SLOT, SEGMENT)) abort();
}
