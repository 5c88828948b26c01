/* With a spec that allows 64 bytes of dynamic LDS: the memory of `local` pointers counts against that. */
static amdgpu_status launch(size_t lds) {
  const amdgpu_kernel_info kernel = {.version = 5};
  const amdgpu_parameter parameter = {.size = 4, .is_local = 1};
  const amdgpu_submission submission = amdgpu_submission_of(64, 16);
  const amdgpu_u32 ones[3] = {1, 1, 1};
  void *const value = &lds;
  const amdgpu_arguments arguments = {.count = 1, .values = &value};
  amdgpu_dispatch dispatch;
  amdgpu_packet packet;
  char kernarg[4];
  AMDGPU_ABI_TRY(amdgpu_dispatch_from_blocks(&dispatch, ones, ones));
  return amdgpu_launch(&kernel, &parameter, 1, &dispatch, &arguments, NULL, &submission, kernarg, 4, &packet);
}

int main(void) { return launch(64) != AMDGPU_OK || launch(65) != AMDGPU_ERROR_DYNAMIC_LDS_TOO_LARGE; }
