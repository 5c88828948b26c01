/* Stands in for the GPU, so that AMD's device library and our accessors can read a launch back. */
#include <stdint.h>

int __oclc_ABI_version;
static const void *block, *packet;
static const uint32_t *group_id, *item_id;

const void *host_implicitarg_ptr(void) { return block; }
const void *host_dispatch_ptr(void) { return packet; }
uint32_t host_workgroup_id_x(void) { return group_id[0]; }
uint32_t host_workgroup_id_y(void) { return group_id[1]; }
uint32_t host_workgroup_id_z(void) { return group_id[2]; }
uint32_t host_workitem_id_x(void) { return item_id[0]; }
uint32_t host_workitem_id_y(void) { return item_id[1]; }
uint32_t host_workitem_id_z(void) { return item_id[2]; }

#define __AMDGCN__ 1
#define __address_space__(n)
#define __builtin_amdgcn_implicitarg_ptr host_implicitarg_ptr
#define __builtin_amdgcn_dispatch_ptr host_dispatch_ptr
#define __builtin_amdgcn_queue_ptr() 0
#define __oclc_ABI_version (*version())
static const int *version(void);
#include "amdgpu_abi.h"
#undef __oclc_ABI_version
static const int *version(void) { return &__oclc_ABI_version; }

uint64_t __ockl_get_local_size(uint32_t), __ockl_get_enqueued_local_size(uint32_t),
    __ockl_get_num_groups(uint32_t), __ockl_get_global_size(uint32_t),
    __ockl_get_global_offset(uint32_t), __ockl_get_global_id(uint32_t);
uint32_t __ockl_get_work_dim(void);

/* One row for each axis, in the order of COLUMNS in device_library.rs. */
void read_back(int abi, const void *the_block, const void *the_packet, const uint32_t *the_group,
               const uint32_t *the_item, uint64_t out[3][12]) {
  __oclc_ABI_version = abi;
  block = the_block, packet = the_packet, group_id = the_group, item_id = the_item;
  const uint64_t sizes[] = {amdgpu_get_group_size_x(), amdgpu_get_group_size_y(), amdgpu_get_group_size_z()};
  const uint64_t counts[] = {amdgpu_get_group_count_x(), amdgpu_get_group_count_y(), amdgpu_get_group_count_z()};
  const uint64_t offsets[] = {amdgpu_get_global_offset_x(), amdgpu_get_global_offset_y(), amdgpu_get_global_offset_z()};
  for (uint32_t axis = 0; axis < 3; axis++) {
    uint64_t *row = out[axis];
    *row++ = __ockl_get_local_size(axis);
    *row++ = __ockl_get_enqueued_local_size(axis);
    *row++ = __ockl_get_num_groups(axis);
    *row++ = __ockl_get_global_size(axis);
    *row++ = __ockl_get_global_offset(axis);
    *row++ = __ockl_get_global_id(axis);
    *row++ = __ockl_get_work_dim();
    *row++ = sizes[axis];
    *row++ = counts[axis];
    *row++ = offsets[axis];
    *row++ = amdgpu_get_grid_dims();
    *row++ = (uintptr_t)amdgpu_get_hostcall_buffer();
  }
}
