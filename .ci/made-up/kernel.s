// A kernel as a compiler would write it for the made-up revision. The last two kinds stand for
// hidden_tracer and hidden_lane_size, whose names are as long.
.text
.globl k
.p2align 8
k: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 1
  .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: k, .symbol: k.kd, .kernarg_segment_size: 256, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 1, .vgpr_count: 1, .max_flat_workgroup_size: 1024, .most_lanes: 8, .args: [
      { .offset: 0, .size: 4, .value_kind: hidden_block_count_x },
      { .offset: 4, .size: 4, .value_kind: hidden_block_count_y },
      { .offset: 8, .size: 4, .value_kind: hidden_block_count_z },
      { .offset: 12, .size: 2, .value_kind: hidden_group_size_x },
      { .offset: 14, .size: 2, .value_kind: hidden_group_size_y },
      { .offset: 16, .size: 2, .value_kind: hidden_group_size_z },
      { .offset: 18, .size: 2, .value_kind: hidden_remainder_x },
      { .offset: 20, .size: 2, .value_kind: hidden_remainder_y },
      { .offset: 22, .size: 2, .value_kind: hidden_remainder_z },
      { .offset: 124, .size: 8, .value_kind: global_buffer },
      { .offset: 240, .size: 4, .value_kind: hidden_queue_ptr } ] }
.end_amdgpu_metadata
