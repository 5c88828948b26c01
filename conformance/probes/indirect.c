/* The kernel that precedes an indirect launch, as HIP and as OpenCL C. */
#include "amdgpu_abi.h"

#ifdef __HIP__
extern "C" __attribute__((global))
#else
kernel
#endif
void patch(AMDGPU_ABI_GLOBAL void *packet, AMDGPU_ABI_GLOBAL void *block, amdgpu_u32 size,
           amdgpu_u32 version, AMDGPU_ABI_GLOBAL amdgpu_u32 *counts) {
  counts[3] = amdgpu_patch_group_counts(packet, block, size, version, counts[0], counts[1], counts[2]);
}
