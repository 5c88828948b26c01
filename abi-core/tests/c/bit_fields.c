/* Sets and gets each of the descriptor's FIELDS on every processor, for header.rs. */
#include <assert.h>
#include <stdio.h>

#include "amdgpu_abi.h"

#define X(name) {amdgpu_kernel_descriptor_set_##name, amdgpu_kernel_descriptor_get_##name},
static const struct {
  amdgpu_status (*set)(amdgpu_kernel_descriptor *, amdgpu_u32, amdgpu_u32);
  amdgpu_u32 (*get)(const amdgpu_kernel_descriptor *, amdgpu_u32);
} fields[] = {FIELDS};

int main(void) {
  const amdgpu_u32 values[5] = {1, 33, 0, 300, 70000};
  assert(AMDGPU_COMPUTE_PGM_RSRC2_LDS_SIZE_SHIFT == 15 && AMDGPU_COMPUTE_PGM_RSRC2_LDS_SIZE_WIDTH == 9);
  assert(AMDGPU_COMPUTE_PGM_RSRC3_GFX12_INST_PREF_SIZE_WIDTH == 8 && AMDGPU_DISPATCH_PACKET_HEADER_BARRIER_SHIFT == 8);
  for (amdgpu_u32 processor = 0; processor < 256; processor++) {
    amdgpu_kernel_descriptor descriptor;
    amdgpu_kernel_descriptor_sgprs first;
    unsigned char *bytes = (unsigned char *)&descriptor;
    for (amdgpu_u32 at = 0; at < 64; at++) bytes[at] = (unsigned char)((processor * 37 + at) * 101);
    for (size_t i = 0; i < 5 * sizeof fields / sizeof fields[0]; i++) {
      const amdgpu_status status = fields[i / 5].set(&descriptor, processor, values[i % 5]);
      unsigned sum = 0;
      for (int at = 0; at < 64; at++) sum = sum * 31 + bytes[at];
      printf("%d %u %u\n", status == AMDGPU_OK, fields[i / 5].get(&descriptor, processor), sum);
    }
    amdgpu_kernel_descriptor_initial_sgprs(&descriptor, processor, &first);
    printf("[%d, %d, %d]\n", first.kernarg_preload, first.workgroup_id_y, first.workgroup_info);
  }
  return 0;
}
