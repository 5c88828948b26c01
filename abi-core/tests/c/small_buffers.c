/* Buffers and values that fit their kernel and no other, where the compiler can see their sizes. */
#include "amdgpu_abi.h"

int launch(const amdgpu_kernel_plan *plan, const amdgpu_dispatch *dispatch) {
  const amdgpu_submission submission = amdgpu_submission_of(64, 16);
  char value = 7, kernarg[1] = {0};
  void *const values[1] = {&value};
  const amdgpu_arguments arguments = {1, values, NULL};
  amdgpu_packet packet;
  return amdgpu_launch_planned(plan, dispatch, &arguments, NULL, &submission, kernarg, 1, &packet) || kernarg[0] != 7;
}

int launch_packed(const amdgpu_dispatch *dispatch, int (*load)(amdgpu_kernel_plan *), void *kernarg) {
  const amdgpu_submission submission = amdgpu_submission_of(64, 16);
  char value = 7;
  void *const buffer = &value;
  const size_t size = 1;
  const amdgpu_arguments arguments = {AMDGPU_ARGUMENTS_PACKED, &buffer, &size};
  amdgpu_kernel_plan plan;
  amdgpu_packet packet;
  return load(&plan) || amdgpu_launch_planned(&plan, dispatch, &arguments, NULL, &submission, kernarg, 64, &packet);
}

int fill(const amdgpu_block_plan *plan, const amdgpu_dispatch *dispatch) {
  amdgpu_implicit_args_v4 block;
  return amdgpu_fill_block(plan, dispatch, &block, sizeof block) || block.global_offset_x;
}

int list(amdgpu_kernel_info *kernel) { return amdgpu_kernel_list_hidden(kernel, "hidden_global_offset_x", 22, 0, 8); }

int main(void) {
  const amdgpu_kernel_info kernel = {.version = 5};
  const amdgpu_parameter parameter = {.size = 1};
  const amdgpu_u32 ones[3] = {1, 1, 1};
  amdgpu_kernel_plan plan;
  amdgpu_dispatch dispatch;
  return amdgpu_plan_kernel(&plan, &kernel, &parameter, 1) || amdgpu_dispatch_from_blocks(&dispatch, ones, ones) ||
         launch(&plan, &dispatch);
}
