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

int main(void) {
  const amdgpu_kernel_info kernel = {.version = 5};
  const amdgpu_parameter parameter = {.size = 1};
  const amdgpu_u32 ones[3] = {1, 1, 1};
  amdgpu_kernel_plan plan;
  amdgpu_dispatch dispatch;
  return amdgpu_plan_kernel(&plan, &kernel, &parameter, 1) || amdgpu_dispatch_from_blocks(&dispatch, ones, ones) ||
         launch(&plan, &dispatch);
}
