/* Prints the block of one launch, for expressions.rs. */
#include <stdio.h>

static void launch(amdgpu_u8 a, amdgpu_u16 b, amdgpu_u32 c, amdgpu_u64 d) {
  const amdgpu_dispatch dispatch = {a, b, c, d, {1, 1, 1}, {1, 1, 1}};
  const amdgpu_services services = {0};
  const amdgpu_kernel_info kernel = {.version = 5, .block_size = 512, .listed = ~0ull};
  amdgpu_block_plan plan;
  unsigned char block[512];
  if (amdgpu_plan_block(&plan, &kernel, &services) == AMDGPU_OK &&
      amdgpu_fill_block(&plan, &dispatch, block, sizeof block) == AMDGPU_OK)
    fwrite(block, 1, sizeof block, stdout);
}
