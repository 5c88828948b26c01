// Metadata that no compiler writes, of the sorts that shipped libraries have.
.macro kernel name, kernarg, lds=0
.if .amdgcn.gfx_generation_number == 9
  define \name, \kernarg, \lds, ".amdhsa_accum_offset 4"
.else
  define \name, \kernarg, \lds
.endif
.endm
.macro define name, kernarg, lds, more
.text
.globl \name
.type \name, @function
.p2align 8
\name: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel \name
  .amdhsa_kernarg_size \kernarg
  .amdhsa_group_segment_fixed_size \lds
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  \more
.end_amdhsa_kernel
.endm
kernel slack, 64
kernel old_block, 40
kernel padded, 24
kernel shuffled, 48
kernel more_lds, 8, 4096
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  # No hidden argument, and slack after the explicit one.
  - { .name: slack, .symbol: slack.kd, .kernarg_segment_size: 64, .kernarg_segment_align: 4,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 1024, .args: [
      { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global } ] }
  # A short block of version 4's shape.
  - { .name: old_block, .symbol: old_block.kd, .kernarg_segment_size: 40, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 1024, .args: [
      { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global },
      { .offset: 8, .size: 8, .value_kind: hidden_global_offset_x },
      { .offset: 16, .size: 8, .value_kind: hidden_global_offset_y },
      { .offset: 24, .size: 8, .value_kind: hidden_global_offset_z },
      { .offset: 32, .size: 8, .value_kind: hidden_none } ] }
  # Padding between explicit arguments, and a pointer aligned to 4.
  - { .name: padded, .symbol: padded.kd, .kernarg_segment_size: 24, .kernarg_segment_align: 4,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 1024, .args: [
      { .offset: 0, .size: 1, .value_kind: by_value },
      { .offset: 2, .size: 2, .value_kind: hidden_none },
      { .offset: 4, .size: 4, .value_kind: by_value },
      { .offset: 12, .size: 8, .value_kind: global_buffer, .address_space: global } ] }
  # A few hidden arguments, in an order of their own.
  - { .name: shuffled, .symbol: shuffled.kd, .kernarg_segment_size: 48, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 1024, .args: [
      { .offset: 0, .size: 4, .value_kind: by_value },
      { .offset: 8, .size: 8, .value_kind: hidden_queue_ptr },
      { .offset: 16, .size: 2, .value_kind: hidden_remainder_x },
      { .offset: 18, .size: 2, .value_kind: hidden_group_size_y },
      { .offset: 20, .size: 4, .value_kind: hidden_dynamic_lds_size },
      { .offset: 32, .size: 4, .value_kind: hidden_block_count_x } ] }
  # Its descriptor states more LDS than its metadata.
  - { .name: more_lds, .symbol: more_lds.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 1024, .args: [
      { .offset: 0, .size: 8, .value_kind: by_value } ] }
.end_amdgpu_metadata
