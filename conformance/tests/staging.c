/* Calls the porting page's plan_staging and stage, for porting.rs. */
#include <assert.h>
#include <string.h>

int main(void) {
  const hidden_argument hidden[] = {{AMDGPU_HIDDEN_BLOCK_COUNT_X, 16, 4},
                                    {AMDGPU_HIDDEN_GROUP_SIZE_X, 28, 2},
                                    {AMDGPU_HIDDEN_GRID_DIMS, 80, 2}};
  const hidden_argument misplaced = {AMDGPU_HIDDEN_GRID_DIMS, 82, 2};
  const amdgpu_kernel_info info = {.version = 5};
  const amdgpu_services services = {0};
  const amdgpu_u32 blocks[3] = {7, 1, 1}, group[3] = {64, 1, 1};
  unsigned char staging[400], expected[400];
  amdgpu_block_plan plan;
  amdgpu_dispatch dispatch;
  memset(staging, 0xc5, sizeof staging);
  memset(expected, 0xc5, sizeof expected);
  assert(!amdgpu_dispatch_from_blocks(&dispatch, blocks, group));

  assert(plan_staging(&plan, info, 16, &misplaced, 1, &services) == AMDGPU_ERROR_FOREIGN_HIDDEN_ARGUMENT);
  assert(!plan_staging(&plan, info, 16, hidden, 0, &services) && !stage(&plan, &dispatch, 16, staging, 12));
  assert(!plan_staging(&plan, info, 16, hidden, 3, &services));
  assert(stage(&plan, &dispatch, 16, staging, 81) == AMDGPU_ERROR_BLOCK_TOO_SHORT);
  assert(!memcmp(staging, expected, sizeof staging));

  assert(!stage(&plan, &dispatch, 16, staging, 82));
  memset(expected + 16, 0, 66);
  expected[16] = 7, expected[28] = 64, expected[80] = 3;
  assert(!memcmp(staging, expected, sizeof staging));
  return 0;
}
