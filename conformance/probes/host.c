/* Uses every host function, as C and as C++, so that warnings from optimised code show too. */
#include "amdgpu_abi_layouts.h"
#include "amdgpu_abi.h"
#include "amdgpu_abi.h"

#define AMDGPU_IMPLICIT_ARG(layout, name, offset, size, kind, attribute) \
  typedef char def_##layout##_##name[(offset) + (size) + sizeof(kind) + sizeof(attribute)];
#include "amdgpu_implicit_args.def"

static amdgpu_status whole(const amdgpu_u32 *sizes, amdgpu_kernel_info *kernel,
                           const amdgpu_dispatch *dispatch, const amdgpu_services *services,
                           unsigned char *kernarg) {
  static amdgpu_kernel_descriptor descriptor;
  static amdgpu_u64 slot[8];
  const amdgpu_parameter parameter = {sizes[13], sizes[14], sizes[15], sizes[16]};
  const amdgpu_submission submission = amdgpu_submission_of(sizes[17], sizes[18]);
  void *const values[1] = {&slot};
  const amdgpu_arguments arguments = {sizes[28] ? 1 : AMDGPU_ARGUMENTS_IN_PLACE, values, NULL};
  amdgpu_kernel_descriptor_sgprs first;
  amdgpu_packet packet;
  amdgpu_status status = amdgpu_kernel_descriptor_set_next_free_vgpr(&descriptor, sizes[19], sizes[20]);
  amdgpu_kernel_set_limits(kernel, sizes[19]);
  amdgpu_kernel_descriptor_raise(&descriptor, sizes[19], kernel);
  kernarg += amdgpu_kernel_descriptor_initial_sgprs(&descriptor, sizes[19], &first);
  if (status == AMDGPU_OK)
    status = amdgpu_launch(kernel, &parameter, 1, dispatch, &arguments, services, &submission, kernarg,
                           sizes[21], &packet);
  if (status == AMDGPU_OK) status = amdgpu_patch_group_counts(&packet, kernarg, sizes[22], 5, 1, 2, 3);
  if (status == AMDGPU_OK) amdgpu_packet_publish(&packet, slot);
  return status;
}

const char *launch(const amdgpu_u32 *sizes, const amdgpu_u64 *wide, amdgpu_kernel_info *kernel,
                   const amdgpu_services *services, unsigned char *kernarg,
                   amdgpu_dispatch_packet *packet);

const char *launch(const amdgpu_u32 *sizes, const amdgpu_u64 *wide, amdgpu_kernel_info *kernel,
                   const amdgpu_services *services, unsigned char *kernarg,
                   amdgpu_dispatch_packet *packet) {
  amdgpu_dispatch dispatch;
  amdgpu_block_plan plan;
  const amdgpu_submission submission = amdgpu_submission_of(wide[6], wide[7]);
  amdgpu_packet made;
  const char *names[4];
  amdgpu_u64 values[4];
  amdgpu_status status = sizes[6] == 0   ? amdgpu_dispatch_from_grid(&dispatch, sizes, sizes + 3)
                         : sizes[6] == 1 ? amdgpu_dispatch_from_blocks(&dispatch, sizes, sizes + 3)
                                         : amdgpu_dispatch_from_wide_grid(&dispatch, wide, wide + 3);
  kernel->version = amdgpu_version_from_elf(sizes[7]);
  kernel->listed |= amdgpu_hidden_from_name("hidden_heap_v1", 14) | AMDGPU_HIDDEN_QUEUE_PTR;
  kernarg += amdgpu_block_offset(kernel->version, sizes[8]);
  if (status == AMDGPU_OK) status = amdgpu_dispatch_set_dims(&dispatch, sizes[9]);
  if (status == AMDGPU_OK) status = amdgpu_dispatch_set_global_offset(&dispatch, wide);
  if (status == AMDGPU_OK) status = amdgpu_dispatch_set_dynamic_lds(&dispatch, sizes[10]);
  if (status == AMDGPU_OK) status = amdgpu_dispatch_set_stack_size(&dispatch, sizes[11]);
  if (status == AMDGPU_OK) status = amdgpu_dispatch_set_cluster(&dispatch, sizes + 23);
  if (status == AMDGPU_OK) status = amdgpu_kernel_list_hidden_bit(kernel, wide[8], sizes[26], sizes[27]);
  if (status != AMDGPU_OK) return amdgpu_status_text(status);
  status = amdgpu_plan_block(&plan, kernel, services);
  if (status == AMDGPU_OK) status = amdgpu_fill_block(&plan, &dispatch, kernarg, sizes[12]);
  if (status == AMDGPU_OK) status = amdgpu_make_packet(kernel, &dispatch, &submission, &made);
  if (status == AMDGPU_OK) status = whole(sizes, kernel, &dispatch, services, kernarg);
  if (status == AMDGPU_OK) amdgpu_packet_publish(&made, packet);
  return amdgpu_status_figures(status, kernel, &dispatch, names, values) ? names[0] : amdgpu_status_text(status);
}
