/* Launches the made-up kernel through the C library, and through the header alone. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "amdgpu_abi_loader.h"

int main(void) {
  static unsigned char bytes[1 << 16];
  const size_t size = fread(bytes, 1, sizeof bytes, stdin);
  const amdgpu_services services = {.tracer = 0x0102030405060708};
  const amdgpu_u32 ones[3] = {1, 1, 1};
  amdgpu_module *module;
  const amdgpu_object *object;
  const amdgpu_kernel *kernel;
  amdgpu_kernel_details details;
  amdgpu_plan *plan;
  amdgpu_dispatch dispatch;
  amdgpu_implicit_args_v5 block;
  assert(!amdgpu_module_open_bytes(bytes, size, "gfx900", NULL, &module) && !amdgpu_module_object(module, 0, &object));
  assert(!amdgpu_object_kernel(object, 0, &kernel) && !amdgpu_kernel_describe(kernel, &details));
  assert(details.lane_limit == 8 && details.max_flat_workgroup_size == 1024);
  assert(!amdgpu_plan_create(kernel, &services, &plan));

  assert(!amdgpu_dispatch_from_grid(&dispatch, ones, ones) && !amdgpu_dispatch_set_lanes(&dispatch, 8));
  assert(!amdgpu_plan_fill(plan, &dispatch, &block, sizeof block));
  assert(block.lane_size == 8 && block.tracer == services.tracer);
  const amdgpu_kernel_info older = {.version = 6, .block_size = sizeof block, .listed = ~0ull};
  const amdgpu_services nulls = {.tracer = services.tracer, .explicit_nulls = ~0ull};
  amdgpu_block_plan of_older;
  assert(!amdgpu_plan_block(&of_older, &older, &nulls) && !amdgpu_fill_block(&of_older, &dispatch, &block, sizeof block));
  assert(block.lane_size == 0 && block.tracer == 0);

  amdgpu_kernel_info info = {.version = 6, .lane_limit = details.lane_limit};
  assert(amdgpu_kernel_list_hidden(&info, "hidden_tracer", 13, 124, 8) == AMDGPU_ERROR_FOREIGN_HIDDEN_ARGUMENT);
  info.version = details.version;
  assert(!amdgpu_kernel_list_hidden(&info, "hidden_tracer", 13, 124, 8));
  assert(!amdgpu_dispatch_set_lanes(&dispatch, 9));
  assert(amdgpu_kernel_admit(&info, &dispatch) == AMDGPU_ERROR_TOO_MANY_LANES);
  assert(amdgpu_plan_fill(plan, &dispatch, &block, sizeof block) == AMDGPU_LOADER_LAUNCH_REFUSED);
  return puts(amdgpu_loader_last_error()) < 0;
}
