/* One whole launch through the header, for c_parity.rs. */
#include <string.h>

#include "../../include/amdgpu_abi.h"

typedef struct {
  amdgpu_u64 sizes[3], group[3], global_offset[3], listed;
  amdgpu_services services;
  amdgpu_u32 form, dims, dynamic_lds, stack_size, version, block_size;
  amdgpu_u32 max_flat, required[3], max_groups[3], uniform, group_fixed, private_fixed, dynamic_stack;
} launch;

#define TRY(call)                                                \
  do {                                                           \
    const amdgpu_status status = call;                           \
    if (status != AMDGPU_OK) return amdgpu_status_text(status);  \
  } while (0)

static const char *make(const launch *in, amdgpu_dispatch *dispatch) {
  amdgpu_u32 sizes[3], group[3];
  for (int axis = 0; axis < 3; axis++)
    sizes[axis] = (amdgpu_u32)in->sizes[axis], group[axis] = (amdgpu_u32)in->group[axis];
  TRY(in->form == 0   ? amdgpu_dispatch_from_grid(dispatch, sizes, group)
      : in->form == 1 ? amdgpu_dispatch_from_blocks(dispatch, sizes, group)
                      : amdgpu_dispatch_from_wide_grid(dispatch, in->sizes, in->group));
  TRY(amdgpu_dispatch_set_global_offset(dispatch, in->global_offset));
  TRY(amdgpu_dispatch_set_dims(dispatch, in->dims));
  TRY(amdgpu_dispatch_set_dynamic_lds(dispatch, in->dynamic_lds));
  TRY(amdgpu_dispatch_set_stack_size(dispatch, in->stack_size));
  return NULL;
}

/* Each returns null, or the text of the first status that is not AMDGPU_OK. */
const char *with_plan(const launch *in, unsigned char *block, size_t size, unsigned char *packet) {
  amdgpu_dispatch dispatch;
  amdgpu_block_plan plan;
  amdgpu_kernel_info kernel = {0};
  const char *error = make(in, &dispatch);
  if (error) return error;
  kernel.version = in->version;
  kernel.block_size = in->block_size;
  kernel.listed = in->listed;
  kernel.max_flat_workgroup_size = in->max_flat;
  memcpy(kernel.reqd_workgroup_size, in->required, sizeof in->required);
  memcpy(kernel.max_num_workgroups, in->max_groups, sizeof in->max_groups);
  kernel.uniform_work_group_size = (amdgpu_u8)in->uniform;
  kernel.group_segment_fixed_size = in->group_fixed;
  kernel.private_segment_fixed_size = in->private_fixed;
  kernel.uses_dynamic_stack = (amdgpu_u8)in->dynamic_stack;
  TRY(amdgpu_plan_block(&plan, &kernel, &in->services));
  TRY(amdgpu_fill_block(&plan, &dispatch, block, size));
  TRY(amdgpu_fill_packet(&kernel, &dispatch, packet));
  return NULL;
}

const char *without_plan(const launch *in, unsigned char *block, size_t size, unsigned char *packet) {
  amdgpu_dispatch dispatch;
  const char *error = make(in, &dispatch);
  (void)size, (void)packet;
  if (error) return error;
  TRY(amdgpu_fill_implicit_args(block, in->block_size, in->version, &dispatch, &in->services));
  return NULL;
}

/* What only C can get wrong: a dispatch that is zeroed or changed by hand, and a bad version. */
const char *by_hand(const launch *in, unsigned char *block, size_t size, unsigned char *packet) {
  amdgpu_dispatch dispatch = {0};
  (void)packet;
  if (size > 0 && make(in, &dispatch)) return NULL;
  if (size == 1) dispatch.grid[1] = 0;
  TRY(amdgpu_fill_implicit_args(block, 256, size == 2 ? 500 : 5, &dispatch, &in->services));
  return NULL;
}
