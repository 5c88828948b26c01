/* Prints the block of one launch, for expressions.rs. */
#include <stdio.h>

static void launch(amdgpu_u8 a, amdgpu_u16 b, amdgpu_u32 c, amdgpu_u64 d) {
  const amdgpu_dispatch dispatch = {a, b, c, d, {1, 1, 1}, {1, 1, 1}};
  const amdgpu_services services = {0};
  unsigned char block[512];
  if (amdgpu_fill_implicit_args(block, sizeof block, 5, &dispatch, &services) == AMDGPU_OK)
    fwrite(block, 1, sizeof block, stdout);
}
