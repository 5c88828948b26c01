/* Calls the porting page's record and set_counts, for porting.rs. */
#include <assert.h>
#include <string.h>

/* `sizes` are bytes 12 to 19 of the packet, for 0 by 4 by 1 groups and then for 8 by 0 by 1. */
static void replay(amdgpu_u16 cluster, const char *const sizes[2]) {
  amdgpu_kernel_info info = {.version = 5, .block_size = 256, .cluster_dims = {cluster, 1, 1}};
  const amdgpu_parameter parameter = {0, 8, 0, 0};
  const amdgpu_u32 group[3] = {64, 2, 1}, counts[2][3] = {{0, 4, 1}, {8, 0, 1}};
  const amdgpu_services services = {0};
  const amdgpu_submission submission = amdgpu_submission_of(0x4000, 0x8000);
  struct {
    amdgpu_u64 argument;
    amdgpu_implicit_args_v5 block;
  } kernarg = {.argument = 42};
  amdgpu_packet packet, recorded;
  info.listed = amdgpu_hidden_within(5, 66);
  amdgpu_kernel_set_limits(&info, /*gfx1250*/ 0x49);
  assert(!record(&info, &parameter, 1, group, &services, &submission, &kernarg, sizeof kernarg, &packet));
  recorded = packet;
  for (int i = 0; i < 2; i++) {
    assert(!set_counts(&packet, &kernarg.block, info.block_size, counts[i]));
    memcpy(recorded.bytes + 12, sizes[i], 8);
    assert(!memcmp(&packet, &recorded, sizeof packet));
    assert(kernarg.block.block_count_x == counts[i][0] && kernarg.block.block_count_y == counts[i][1]);
    assert(kernarg.argument == 42 && kernarg.block.group_size_x == 64);
  }
}

int main(void) {
  replay(1, (const char *[]){"\0\0\0\0\x08\0\0\0", "\0\x02\0\0\0\0\0\0"});
  replay(4, (const char *[]){"\0\0\0\0\x04\0\x01\0", "\x02\0\0\0\0\0\x01\0"});
  return 0;
}
