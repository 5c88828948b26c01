/* Uses accessors as OpenCL C, HIP, OpenMP and plain C device code. */
#include "amdgpu_abi.h"

#define SUM                                                                                  \
  (amdgpu_get_group_size_x() + amdgpu_get_group_count_y() + amdgpu_get_global_offset_z() +   \
   amdgpu_get_grid_dims() + !amdgpu_get_hostcall_buffer() + !amdgpu_get_heap_v1() +          \
   !amdgpu_get_queue_ptr() + sizeof(amdgpu_implicit_args_v5))

#if defined(__OPENCL_C_VERSION__)
kernel void sum(global amdgpu_u64 *out) { *out = SUM; }
#elif defined(__HIP__)
__attribute__((device)) amdgpu_u64 sum() { return SUM; }
#elif defined(_OPENMP)
void sum(amdgpu_u64 *out);
void sum(amdgpu_u64 *out) {
#pragma omp target map(out[0 : 1])
#ifdef __AMDGCN__
  *out = SUM;
#else
  *out = 0;
#endif
}
#else
amdgpu_u64 sum(void);
amdgpu_u64 sum(void) { return SUM; }
#endif
