# yaml-language-server: $schema=schema.json
#
# How an AMDGPU kernel receives its implicit ("hidden") arguments.
# Offsets and sizes are in bytes, and every value is little-endian. Bytes that no field covers are
# reserved and zero. docs/spec-format.md explains each key; after an edit, run `cargo xtask codegen`.

format: 3

# The code object versions, the EI_ABIVERSION byte that marks each in an ELF header, and the
# layout of its block.
versions:
  - { version: 3, elf_abi_version: 1, layout: v4 }
  - { version: 4, elf_abi_version: 2, layout: v4 }
  - { version: 5, elf_abi_version: 3, layout: v5, first_llvm: 15 }
  - { version: 6, elf_abi_version: 4, layout: v5, first_llvm: 19 }

# A field is either computed from the launch (`value`) or handed over by the runtime (`service`).
# A kernel that lists a `required` service cannot run without it; an `optional` one may be null.
layouts:
  - name: v5
    size: 256
    align: 8
    doc: >-
      The implicit arguments from code object version 5 on. Bytes 24 to 31 are set aside for a tool
      correlation id.
    fields:
      - name: block_count_x
        offset: 0
        type: u32
        kind: hidden_block_count_x
        value: grid_x / group_x
        doc: Full work-groups in x. A partial last group is not counted.
      - name: block_count_y
        offset: 4
        type: u32
        kind: hidden_block_count_y
        value: grid_y / group_y
        doc: Full work-groups in y. A partial last group is not counted.
      - name: block_count_z
        offset: 8
        type: u32
        kind: hidden_block_count_z
        value: grid_z / group_z
        doc: Full work-groups in z. A partial last group is not counted.

      - name: group_size_x
        offset: 12
        type: u16
        kind: hidden_group_size_x
        value: group_x
        doc: Work-items in x of a full work-group.
      - name: group_size_y
        offset: 14
        type: u16
        kind: hidden_group_size_y
        value: group_y
        doc: Work-items in y of a full work-group.
      - name: group_size_z
        offset: 16
        type: u16
        kind: hidden_group_size_z
        value: group_z
        doc: Work-items in z of a full work-group.

      - name: remainder_x
        offset: 18
        type: u16
        kind: hidden_remainder_x
        value: grid_x % group_x
        doc: Work-items in x of the partial last work-group, or 0 if there is none.
      - name: remainder_y
        offset: 20
        type: u16
        kind: hidden_remainder_y
        value: grid_y % group_y
        doc: Work-items in y of the partial last work-group, or 0 if there is none.
      - name: remainder_z
        offset: 22
        type: u16
        kind: hidden_remainder_z
        value: grid_z % group_z
        doc: Work-items in z of the partial last work-group, or 0 if there is none.

      - name: global_offset_x
        offset: 40
        type: u64
        kind: hidden_global_offset_x
        value: global_offset_x
        doc: The global id in x of the first work-item.
      - name: global_offset_y
        offset: 48
        type: u64
        kind: hidden_global_offset_y
        value: global_offset_y
        doc: The global id in y of the first work-item.
      - name: global_offset_z
        offset: 56
        type: u64
        kind: hidden_global_offset_z
        value: global_offset_z
        doc: The global id in z of the first work-item.

      - name: grid_dims
        offset: 64
        type: u16
        kind: hidden_grid_dims
        value: dims
        doc: The launch's own number of dimensions, 1 to 3. The sizes do not imply it.

      - name: printf_buffer
        offset: 72
        type: address
        kind: hidden_printf_buffer
        service: required
        listed: with_printf
        doc: >-
          The buffer for buffered printf: a 32-bit count of used bytes, a 32-bit capacity, then the
          records.

      - name: hostcall_buffer
        offset: 80
        type: address
        kind: hidden_hostcall_buffer
        attribute: amdgpu-no-hostcall-ptr
        service: required
        doc: >-
          The buffer through which the kernel calls the host. Its contents belong to the device
          library's release.

      - name: multigrid_sync_arg
        offset: 88
        type: address
        kind: hidden_multigrid_sync_arg
        attribute: amdgpu-no-multigrid-sync-arg
        service: optional
        doc: >-
          The synchronisation state of a cooperative launch, and null in any other. Its contents
          belong to the device library's release.

      - name: heap_v1
        offset: 96
        type: address
        kind: hidden_heap_v1
        attribute: amdgpu-no-heap-ptr
        service: required
        doc: >-
          The state of device-side malloc, one per device. It starts as the `heap_` constants say,
          and works only together with a hostcall buffer.

      - name: default_queue
        offset: 104
        type: address
        kind: hidden_default_queue
        attribute: amdgpu-no-default-queue
        service: optional
        doc: The default queue for OpenCL device-side enqueue, and null in an ordinary launch.

      - name: completion_action
        offset: 112
        type: address
        kind: hidden_completion_action
        attribute: amdgpu-no-completion-action
        service: optional
        doc: Ties a kernel enqueued on the device to its parent, and null in an ordinary launch.

      - name: dynamic_lds_size
        offset: 120
        type: u32
        kind: hidden_dynamic_lds_size
        value: dynamic_lds
        listed: with_dynamic_lds
        first_llvm: 18
        doc: Bytes of LDS that the launch adds to the kernel's fixed group segment.

      - name: private_base
        offset: 192
        type: u32
        kind: hidden_private_base
        service: required
        listed: without_aperture_registers
        doc: The high 32 bits of the private (scratch) aperture's address, for gfx8 and older.

      - name: shared_base
        offset: 196
        type: u32
        kind: hidden_shared_base
        service: required
        listed: without_aperture_registers
        doc: The high 32 bits of the shared (LDS) aperture's address, for gfx8 and older.

      - name: queue_ptr
        offset: 200
        type: address
        kind: hidden_queue_ptr
        attribute: amdgpu-no-queue-ptr
        service: required
        builtin: __builtin_amdgcn_queue_ptr
        doc: The HSA queue that the kernel is dispatched on.

  - name: v4
    size: 56
    align: 8
    lists_unused_slots: true
    doc: The implicit arguments of code object versions 3 and 4.
    fields:
      - { name: global_offset_x, offset: 0, same_as: v5 }
      - { name: global_offset_y, offset: 8, same_as: v5 }
      - { name: global_offset_z, offset: 16, same_as: v5 }
      - name: printf_or_hostcall_buffer
        offset: 24
        doc: >-
          The printf buffer or the hostcall buffer, whichever the kernel lists. It cannot have both.
        one_of:
          - { name: printf_buffer, same_as: v5 }
          - { name: hostcall_buffer, same_as: v5 }
      - { name: default_queue, offset: 32, same_as: v5 }
      - { name: completion_action, offset: 40, same_as: v5 }
      - { name: multigrid_sync_arg, offset: 48, same_as: v5 }

# What a launch consists of, and what makes it valid. A `per_axis` input has an _x, a _y and a _z;
# a `per_axis` rule holds for each of the three, with `axis` standing for 0, 1 and 2.
launch:
  inputs:
    - name: group
      type: u32
      per_axis: true
      min: 1
      max: 1024
      doc: The size of a work-group, in work-items.
    - name: grid
      type: u32
      per_axis: true
      min: 1
      doc: The size of the whole launch, in work-items.
    - name: global_offset
      type: u64
      per_axis: true
      default: 0
      rare: true
      doc: The global id of the first work-item.
    - name: dims
      type: u32
      min: 1
      max: 3
      default: 3
      doc: The number of dimensions. HIP always passes 3.
    - name: dynamic_lds
      type: u32
      default: 0
      doc: Bytes of LDS beyond the kernel's fixed group segment.
    - name: stack_size
      type: u32
      default: 16384
      doc: >-
        Bytes of stack per work-item, for a kernel that uses a dynamic stack. Before version 5 the
        compiler has counted 16384 in, and only a larger size is added.
    - name: cluster
      type: u32
      per_axis: true
      max: 16
      default: 0
      rare: true
      doc: Work-groups in each cluster, or 0 for as many as the kernel's metadata says.

  rules:
    - name: size_in_unused_dimension
      per_axis: true
      require: axis < dims || (grid == 1 && group == 1)
      message: the grid and the group must be 1 where the launch does not use the dimension
    - name: offset_in_unused_dimension
      per_axis: true
      require: axis < dims || global_offset == 0
      message: the global offset must be 0 where the launch does not use the dimension
    - name: group_over_hardware_limit
      require: group_work_items <= 1024
      reports: [group_work_items]
      message: a work-group has at most 1024 work-items
    - name: global_id_wraps
      per_axis: true
      require: grid - 1 <= 0xffffffffffffffff - global_offset
      reports: [global_offset, grid]
      message: the last global id is past 2^64 - 1

  # What a kernel's metadata says about its launches, under the `key` or else a dot and the name.
  # Each is 0 where the metadata is silent, and a 0 stands for the `default` if there is one.
  kernel_properties:
    - name: max_flat_workgroup_size
      type: u32
      doc: The most work-items in one work-group; 0 for the 1024 that the hardware allows.
    - name: reqd_workgroup_size
      type: u32
      per_axis: true
      doc: The only work-group size allowed; 0 for any.
    - name: max_num_workgroups
      type: u32
      per_axis: true
      # Clang writes the first spelling, and LLVM's manual has the second.
      key: [.max_num_workgroups, .max_num_work_groups]
      doc: The most work-groups, a partial one included; 0 if the kernel states none.
    - name: uniform_work_group_size
      type: flag
      doc: Whether the kernel was compiled to assume that no work-group is partial.
    - name: group_segment_fixed_size
      type: u32
      doc: Bytes of LDS that every launch needs.
    - name: private_segment_fixed_size
      type: u32
      doc: Bytes of private memory per work-item, without a dynamic stack.
    - name: uses_dynamic_stack
      type: flag
      doc: Whether the kernel needs a stack whose size the compiler could not bound.
    - name: wavefront_size
      type: u32
      doc: Work-items in a wavefront.
    - name: kernarg_segment_align
      type: u32
      default: 4
      doc: The alignment that the kernel's arguments need, in bytes.
    - name: cluster_dims
      type: u16
      per_axis: true
      doc: Work-groups in each cluster; 0 if each launch chooses.

    # These come from the kernel's descriptor.
    - name: kernarg_size
      type: u32
      key: []
      doc: Bytes of the kernarg segment, where they may be more than the arguments take.
    - name: preload_end
      type: u16
      key: []
      doc: Where the bytes end that are loaded from the kernarg segment into SGPRs.
    - name: allocated_vgprs
      type: u16
      key: []
      default: 1
      doc: The VGPRs that the descriptor allocates for a work-item, AGPRs included.
    - name: allocated_sgprs
      type: u8
      key: []
      doc: The SGPRs that the descriptor allocates for a wavefront, before gfx10.
    - name: workgroup_processor_mode
      type: flag
      key: []
      doc: Whether a work-group has the SIMDs of two compute units, and not of one.

    # These come from the processor's `limits`. Each default is what every processor can give, so
    # that a launch is safe on one that is not known.
    - name: lds_limit
      type: u32
      key: []
      default: 32768
      doc: The most LDS that the processor gives a work-group, in bytes.
    - name: wave_scratch_limit
      type: u32
      key: []
      default: 8387584
      doc: The most private memory that a wavefront can be given, in bytes.
    - name: vgpr_file
      type: u16
      key: []
      default: 256
      doc: The VGPRs of one SIMD, for wavefronts of 64. Those of 32 have twice as many.
    - name: sgpr_file
      type: u16
      key: []
      doc: The SGPRs of one SIMD; 0 where each wavefront has its own.
    - name: lds_granule
      type: u16
      key: []
      doc: The step in which a work-group gets LDS, in bytes.
    - name: barriers
      type: u8
      key: []
      default: 16
      doc: The most work-groups of several wavefronts that a compute unit holds.
    - name: vgpr_granule
      type: u8
      key: []
      default: 4
      doc: The step in which a wavefront of 64 gets VGPRs. For one of 32 it is twice as large.
    - name: sgpr_granule
      type: u8
      key: []
      doc: The step in which a wavefront gets SGPRs; 0 where each has its own.
    - name: wave_slots
      type: u8
      key: []
      default: 8
      doc: The most wavefronts that one SIMD holds.
    - name: simds
      type: u8
      key: []
      default: 4
      doc: The SIMDs of a compute unit.
    - name: has_clusters
      type: flag
      key: []
      doc: Whether the processor can launch work-groups in clusters.
    - name: has_wide_group_ids
      type: flag
      key: []
      doc: Whether a kernel gets its group ids in y and z in 32 bits each, and not in 16.

  # What the runtime chooses when it submits a launch to a queue. Only packets hold these.
  submission:
    - name: kernel_object
      type: address
      doc: The address at which the kernel's descriptor was loaded.
    - name: kernarg_address
      type: address
      doc: The address at which the device sees the kernarg segment.
    - name: completion_signal
      type: u64
      default: 0
      doc: The handle of the signal to decrement when the kernel ends, or 0.
    - name: barrier
      type: u8
      max: 1
      default: 1
      doc: 1 if the launch waits for the queue's earlier packets, and else 0.
    - name: acquire_scope
      type: u8
      max: 2
      default: 2
      doc: "Whose earlier writes the kernel sees: 0 nobody's, 1 the device's, 2 the system's."
    - name: release_scope
      type: u8
      max: 2
      default: 2
      doc: "Who sees the kernel's writes when it ends: 0 nobody, 1 the device, 2 the system."
    - name: is_initialized
      type: u8
      default: 1
      doc: >-
        Not 0 in a submission that started from the defaults. In any other, a barrier or a scope of 0
        was more likely forgotten than chosen.

  # Names for expressions that several rules or fields use.
  terms:
    - name: group_work_items
      value: group_x * group_y * group_z
    # Triton marks every kernel with a cluster, most with one of a single group, which is none.
    - name: in_clusters
      value: >-
        cluster_x > 1 || cluster_y > 1 || cluster_z > 1
        || (cluster_dims_x > 1 || cluster_dims_y > 1 || cluster_dims_z > 1)
    - name: cluster_size
      per_axis: true
      value: if(cluster, cluster, if(cluster_dims, cluster_dims, 1))
    - name: cluster_groups
      value: cluster_size_x * cluster_size_y * cluster_size_z
    # Before version 5 the compiler has already counted a stack of 16384 bytes into the fixed size.
    - name: private_size
      value: >-
        private_segment_fixed_size
        + if(uses_dynamic_stack != 0 && (version >= 5 || stack_size > 16384), stack_size, 0)
    - name: private_limit
      value: if(wavefront_size == 32, wave_scratch_limit / 32, wave_scratch_limit / 64)
    # The wavefronts that a SIMD has VGPRs for, as in LLVM's getNumWavesPerEUWithNumVGPRs.
    - name: vgpr_granules
      value: (allocated_vgprs - 1) / (if(wavefront_size == 32, 2, 1) * vgpr_granule) + 1
    - name: waves_by_vgprs
      value: vgpr_file / (vgpr_granules * vgpr_granule)
    # All of a work-group's wavefronts are resident at once.
    - name: largest_group
      value: >-
        waves_by_vgprs * simds * if(workgroup_processor_mode, 2, 1) * if(wavefront_size == 32, 32, 64)

  # An OpenCL `local` pointer argument gets LDS after both of these, and its memory counts into the
  # second. An array of unknown size is at the end of the first, as in LLVM's AMDGPUMachineFunction.
  local_pointers:
    fixed: group_segment_fixed_size
    dynamic: dynamic_lds
    default_alignment: local_pointee_alignment

  # A rule applies only `when` that condition holds, or the kernel sets that property.
  kernel_rules:
    - name: wrong_group_size
      per_axis: true
      when: reqd_workgroup_size
      require: group == reqd_workgroup_size
      message: the group size is not the one that the kernel requires (.reqd_workgroup_size)
    - name: group_over_kernel_limit
      when: max_flat_workgroup_size
      require: group_work_items <= max_flat_workgroup_size
      message: the group is larger than the kernel allows (.max_flat_workgroup_size)
    - name: too_many_groups
      per_axis: true
      when: max_num_workgroups
      require: grid <= max_num_workgroups * group
      message: there are more groups than the kernel allows (.max_num_workgroups)
    - name: ragged_grid
      per_axis: true
      when: uniform_work_group_size
      require: grid % group == 0
      message: >-
        the grid is not a multiple of the group, and the kernel needs uniform groups
        (.uniform_work_group_size)
    - name: lds_over_limit
      require: group_segment_fixed_size + dynamic_lds <= lds_limit
      reports: [group_segment_fixed_size, dynamic_lds, lds_limit]
      message: a work-group needs more LDS than the processor has
    - name: scratch_over_limit
      require: private_size <= private_limit
      reports: [private_size, private_limit]
      message: a work-item needs more private memory than the processor can give it
    - name: no_stack
      when: uses_dynamic_stack
      require: version < 5 || stack_size != 0
      message: the kernel uses a dynamic stack, and the launch's stack_size is 0
    - name: too_many_registers
      require: group_work_items <= largest_group
      reports: [allocated_vgprs, group_work_items, largest_group]
      message: the processor does not have the VGPRs for a group this large
    - name: wrong_cluster_size
      per_axis: true
      when: cluster_dims
      require: cluster == 0 || cluster == cluster_dims
      reports: [cluster, cluster_dims]
      message: the cluster's size is not the one that the kernel requires (.cluster_dims)
    - name: clusters_unsupported
      when: in_clusters
      require: has_clusters != 0
      message: the launch has clusters, and the processor has none
    # Clang's attribute allows only 15 a side, but llc and Triton take 16, which is followed here.
    - name: cluster_over_limit
      when: in_clusters
      require: cluster_groups <= 16
      reports: [cluster_size_x, cluster_size_y, cluster_size_z]
      message: a cluster has at most 16 work-groups
    - name: ragged_clusters
      per_axis: true
      when: in_clusters
      require: grid % (group * cluster_size) == 0
      reports: [grid, group, cluster_size]
      message: the grid is not a whole number of clusters
    # From gfx12 on, the ids in y and z are the halves of ttmp7. With clusters, those count clusters.
    - name: group_id_wraps
      per_axis: true
      when: has_wide_group_ids == 0
      require: axis == 0 || grid <= 65536 * group * cluster_size
      reports: [grid, group]
      message: there are more than 65536 work-groups, whose ids would wrap on this processor
    - name: null_kernel_object
      require: kernel_object != 0
      message: the kernel object's address is null
    - name: misaligned_kernel_object
      require: kernel_object % 64 == 0
      message: the kernel object's address is not a multiple of 64, so it is no descriptor
    - name: misaligned_kernarg_address
      require: kernarg_address % 16 == 0
      message: the kernarg segment's address is not a multiple of 16
    - name: underaligned_kernarg
      when: kernarg_segment_align > 16
      require: kernarg_address % kernarg_segment_align == 0
      reports: [kernarg_address, kernarg_segment_align]
      message: the kernarg segment's address lacks the alignment that the kernel needs
    - name: uninitialized_submission
      when: is_initialized == 0
      require: barrier != 0 && acquire_scope != 0 && release_scope != 0
      message: the submission did not start from its defaults, and has no barrier or lacks a fence

# Structs other than the block. One whose fields have values is a packet: a launch gets the first
# packet whose `when` holds, and else the `dispatch_packet`. A field may have
# `bits`, which are there on every processor, or only `in` some generations.
records:
  - name: dispatch_packet
    size: 64
    align: 8
    doc: The AQL kernel dispatch packet, laid out as HSA's `hsa_kernel_dispatch_packet_t`.
    fields:
      - name: header
        offset: 0
        type: u16
        doc: The packet's type, barrier bit and fence scopes. Store it last, atomically.
        bits:
          - { name: packet_type, at: 0, width: 8, value: "2", doc: 2 for a kernel dispatch. }
          - { name: barrier, at: 8, value: barrier, doc: Whether it waits for earlier packets. }
          - { name: acquire_scope, at: 9, width: 2, value: acquire_scope, doc: The fence before it. }
          - { name: release_scope, at: 11, width: 2, value: release_scope, doc: The fence after it. }
      - name: setup
        offset: 2
        type: u16
        value: dims
        doc: The number of dimensions, in the low two bits.
      - name: workgroup_size_x
        offset: 4
        type: u16
        value: group_x
        doc: Work-items in x of a full work-group.
      - name: workgroup_size_y
        offset: 6
        type: u16
        value: group_y
        doc: Work-items in y of a full work-group.
      - name: workgroup_size_z
        offset: 8
        type: u16
        value: group_z
        doc: Work-items in z of a full work-group.
      - name: grid_size_x
        offset: 12
        type: u32
        value: grid_x
        doc: Work-items in x of the whole launch.
      - name: grid_size_y
        offset: 16
        type: u32
        value: grid_y
        doc: Work-items in y of the whole launch.
      - name: grid_size_z
        offset: 20
        type: u32
        value: grid_z
        doc: Work-items in z of the whole launch.
      - name: private_segment_size
        offset: 24
        type: u32
        value: private_size
        doc: Bytes of private memory per work-item, the stack included.
      - name: group_segment_size
        offset: 28
        type: u32
        value: group_segment_fixed_size + dynamic_lds
        doc: Bytes of LDS per work-group, fixed and dynamic together.
      - name: kernel_object
        offset: 32
        type: address
        value: kernel_object
        doc: The kernel descriptor.
      - name: kernarg_address
        offset: 40
        type: address
        value: kernarg_address
        doc: The kernarg segment.
      - name: completion_signal
        offset: 56
        type: u64
        value: completion_signal
        doc: The handle of the signal to decrement when the kernel ends, or 0.

  # No installable header has this layout yet. It is from the sources of AMD's runtime.
  - name: cluster_packet
    size: 64
    align: 8
    when: in_clusters
    doc: The packet for a launch in clusters, as AMD's `hsa_amd_ext_kernel_dispatch_packet_t`.
    fields:
      - name: header
        offset: 0
        type: u16
        doc: The packet's type, barrier bit and fence scopes. Store it last, atomically.
        bits:
          - { name: packet_type, at: 0, width: 8, value: "0", doc: 0 for a vendor's packet. }
          - { name: barrier, at: 8, value: barrier, doc: Whether it waits for earlier packets. }
          - { name: acquire_scope, at: 9, width: 2, value: acquire_scope, doc: The fence before it. }
          - { name: release_scope, at: 11, width: 2, value: release_scope, doc: The fence after it. }
      - name: amd_format
        offset: 2
        type: u8
        value: "3"
        doc: 3, which marks AMD's extended kernel dispatch.
      - name: setup
        offset: 3
        type: u8
        value: dims
        doc: The number of dimensions.
      - name: workgroup_size_x
        offset: 4
        type: u16
        value: group_x
        doc: Work-items in x of a full work-group.
      - name: workgroup_size_y
        offset: 6
        type: u16
        value: group_y
        doc: Work-items in y of a full work-group.
      - name: workgroup_size_z
        offset: 8
        type: u16
        value: group_z
        doc: Work-items in z of a full work-group.
      - name: cluster_count_x
        offset: 12
        type: u32
        value: grid_x / group_x / cluster_size_x
        doc: Clusters in x of the whole launch.
      - name: cluster_count_y
        offset: 16
        type: u16
        value: grid_y / group_y / cluster_size_y
        doc: Clusters in y of the whole launch.
      - name: cluster_count_z
        offset: 18
        type: u16
        value: grid_z / group_z / cluster_size_z
        doc: Clusters in z of the whole launch.
      - name: cluster_size_x
        offset: 20
        type: u8
        value: cluster_size_x
        doc: Work-groups in x of a cluster.
      - name: cluster_size_y
        offset: 21
        type: u8
        value: cluster_size_y
        doc: Work-groups in y of a cluster.
      - name: cluster_size_z
        offset: 22
        type: u8
        value: cluster_size_z
        doc: Work-groups in z of a cluster.
      - name: perf_hint
        offset: 23
        type: u8
        doc: A hint to the scheduler, or 0.
      - name: private_segment_size
        offset: 24
        type: u32
        value: private_size
        doc: Bytes of private memory per work-item, the stack included.
      - name: group_segment_size
        offset: 28
        type: u32
        value: group_segment_fixed_size + dynamic_lds
        doc: Bytes of LDS per work-group, fixed and dynamic together.
      - name: kernel_object
        offset: 32
        type: address
        value: kernel_object
        doc: The kernel descriptor.
      - name: kernarg_address
        offset: 40
        type: address
        value: kernarg_address
        doc: The kernarg segment.
      - name: dep_signal
        offset: 48
        type: u64
        doc: The handle of a signal to wait for first, or 0.
      - name: completion_signal
        offset: 56
        type: u64
        value: completion_signal
        doc: The handle of the signal to decrement when the kernel ends, or 0.

  # A bit field has the name of its assembler directive, less `.amdhsa_`, unless it is not
  # `assembled`. Its value is its bits, `plus_one` if so marked, times its `unit`. A field that
  # `raises` makes the kernel property of its name at least as large.
  - name: kernel_descriptor
    size: 64
    align: 8
    doc: What the processor reads to start a kernel. A packet's `kernel_object` is its address.
    fields:
      - name: group_segment_fixed_size
        offset: 0
        type: u32
        raises: true
        doc: Bytes of LDS that every launch needs.
      - name: private_segment_fixed_size
        offset: 4
        type: u32
        raises: true
        doc: Bytes of private memory per work-item, without a dynamic stack.
      - name: kernarg_size
        offset: 8
        type: u32
        raises: true
        doc: Bytes of the kernarg segment, or 0 if they are not stated.
      - name: kernel_code_entry_byte_offset
        offset: 16
        type: i64
        doc: Bytes from the descriptor to the kernel's first instruction.
      - name: compute_pgm_rsrc3
        offset: 44
        type: u32
        doc: The third register of program settings.
        bits:
          - { name: accum_offset, at: 0, width: 6, in: [gfx90a..gfx950], unit: 4, plus_one: true,
              doc: The first VGPR that serves as an AGPR. }
          - { name: shared_vgpr_count, at: 0, width: 4, in: [gfx10..gfx117],
              doc: Blocks of 8 VGPRs that the halves of a wave64 share. }
          - { name: inst_pref_size, at: 4, width: 6, in: [gfx11..gfx117],
              doc: Blocks of 128 bytes of code to prefetch. }
          - { name: inst_pref_size, at: 4, width: 8, in: [gfx12..] }
          - { name: trap_on_start, at: 10, in: [gfx11..gfx117], assembled: false,
              doc: Whether a wavefront traps when it starts. }
          - { name: trap_on_end, at: 11, in: [gfx11..gfx117], assembled: false,
              doc: Whether a wavefront traps when it ends. }
          - { name: glg_en, at: 13, in: [gfx12..], assembled: false,
              doc: Whether the group launch guarantee is on. }
          - { name: named_barrier_count, at: 14, width: 3, in: [gfx125..],
              doc: Blocks of 4 named barriers. }
          - { name: tg_split, at: 16, in: [gfx90a..gfx950],
              doc: Whether a work-group's wavefronts may run on several compute units. }
          - { name: enable_dynamic_vgpr, at: 17, in: [gfx125], assembled: false,
              doc: Whether VGPRs are allocated as the kernel runs. }
          - { name: tcp_split, at: 18, width: 3, in: [gfx125], assembled: false,
              doc: How the processor's memory is split between LDS and vector cache. }
          - { name: enable_didt_throttle, at: 21, in: [gfx125], assembled: false,
              doc: Whether power throttling is on. }
          - { name: image_op, at: 31, in: [gfx11..], assembled: false,
              doc: Whether the kernel has image instructions. }
      - name: compute_pgm_rsrc1
        offset: 48
        type: u32
        doc: The first register of program settings.
        bits:
          - { name: next_free_vgpr, at: 0, width: 6, in: [gfx6..gfx9], unit: 4, plus_one: true,
              doc: "VGPRs of a work-item. Set `wavefront_size32` first, which can change their unit." }
          - { name: next_free_vgpr, at: 0, width: 6, in: [gfx90a..gfx950], unit: 8, plus_one: true }
          - { name: next_free_vgpr, at: 0, width: 6, in: [gfx10..gfx12, gfx13], unit: 4, plus_one: true,
              doubled_by: wavefront_size32 }
          - { name: next_free_vgpr, at: 0, width: 6, in: [gfx125], unit: 16, plus_one: true }
          - { name: next_free_sgpr, at: 6, width: 4, unit: 8, plus_one: true,
              doc: "SGPRs of a wavefront, the special ones included. From gfx10 on the bits stay 0." }
          - { name: priority, at: 10, width: 2, assembled: false,
              doc: The priority with which a wavefront starts. }
          - { name: float_round_mode_32, at: 12, width: 2, doc: The rounding of 32-bit floats. }
          - { name: float_round_mode_16_64, at: 14, width: 2,
              doc: The rounding of 16- and 64-bit floats. }
          - { name: float_denorm_mode_32, at: 16, width: 2, doc: Which 32-bit denormals are kept. }
          - { name: float_denorm_mode_16_64, at: 18, width: 2,
              doc: Which 16- and 64-bit denormals are kept. }
          - { name: privileged, at: 20, assembled: false,
              doc: "`PRIV`: whether a wavefront starts in the trap handler's mode." }
          - { name: dx10_clamp, at: 21, in: [gfx6..gfx11], doc: Whether a clamp turns NaN into 0. }
          - { name: round_robin_scheduling, at: 21, in: [gfx12..],
              doc: Whether work-groups are scheduled in turn. }
          - { name: debug_mode, at: 22, assembled: false,
              doc: Whether a wavefront starts in single steps. }
          - { name: ieee_mode, at: 23, in: [gfx6..gfx11],
              doc: Whether signalling NaNs behave as in IEEE 754. }
          - { name: bulky, at: 24, assembled: false,
              doc: Whether a compute unit takes only one work-group at a time. }
          - { name: cdbg_user, at: 25, assembled: false, doc: A flag for debuggers. }
          - { name: fp16_overflow, at: 26, in: [gfx9..],
              doc: Whether a 16-bit overflow gives the largest finite value. }
          - { name: flat_scratch_is_nv, at: 27, in: [gfx125], assembled: false,
              doc: Whether flat accesses to scratch are non-volatile. }
          - { name: workgroup_processor_mode, at: 29, in: [gfx10..gfx12, gfx13],
              doc: Whether a work-group may use both compute units of a pair. }
          - { name: memory_ordered, at: 30, in: [gfx10..],
              doc: Whether loads and samples report in order. }
          - { name: forward_progress, at: 31, in: [gfx10..],
              doc: Whether the oldest wavefront does not always run first. }
      - name: compute_pgm_rsrc2
        offset: 52
        type: u32
        doc: The second register of program settings.
        bits:
          - { name: system_sgpr_private_segment_wavefront_offset, at: 0, in: [gfx6..gfx90a, gfx10],
              doc: Whether a wavefront gets its offset in scratch memory. }
          - { name: enable_private_segment, at: 0, in: [gfx942..gfx950, gfx11..],
              doc: Whether the kernel has private memory. }
          - { name: user_sgpr_count, at: 1, width: 5, in: [gfx6..gfx12],
              doc: "SGPRs before the system ones, any padding included." }
          - { name: user_sgpr_count, at: 1, width: 6, in: [gfx125..] }
          - { name: enable_trap_handler, at: 6, in: [gfx6..gfx117], assembled: false,
              doc: Whether there is a trap handler. It is 0 in a file. }
          - { name: enable_dynamic_vgpr_gfx12, at: 6, in: [gfx12], assembled: false,
              doc: Whether VGPRs are allocated as the kernel runs. }
          - { name: system_sgpr_workgroup_id_x, at: 7, doc: Whether it gets its group id in x. }
          - { name: system_sgpr_workgroup_id_y, at: 8, doc: Whether it gets its group id in y. }
          - { name: system_sgpr_workgroup_id_z, at: 9, doc: Whether it gets its group id in z. }
          - { name: system_sgpr_workgroup_info, at: 10,
              doc: Whether it gets facts about its group. }
          - { name: system_vgpr_workitem_id, at: 11, width: 2,
              doc: How many work-item ids it gets beyond that in x. }
          - { name: exception_address_watch, at: 13, assembled: false,
              doc: Whether an access to a watched address traps. }
          - { name: exception_memory, at: 14, assembled: false, doc: Whether a memory violation traps. }
          - { name: lds_size, at: 15, width: 9, in: [gfx6], unit: 256, assembled: false,
              doc: "Bytes of LDS. It is 0 in a file, and a runtime that writes the register sets it." }
          - { name: lds_size, at: 15, width: 9, in: [gfx7..gfx942, gfx10..gfx12], unit: 512 }
          - { name: lds_size, at: 15, width: 9, in: [gfx950], unit: 1280 }
          - { name: lds_size, at: 15, width: 9, in: [gfx125], unit: 2048 }
          # As LLVM's main branch has it. Clang 23 counts gfx13's LDS in units of 512.
          - { name: lds_size, at: 15, width: 9, in: [gfx13], unit: 1024 }
          - { name: exception_fp_ieee_invalid_op, at: 24, doc: Whether an invalid operation traps. }
          - { name: exception_fp_denorm_src, at: 25, doc: Whether a denormal operand traps. }
          - { name: exception_fp_ieee_div_zero, at: 26, doc: Whether a division by zero traps. }
          - { name: exception_fp_ieee_overflow, at: 27, doc: Whether an overflow traps. }
          - { name: exception_fp_ieee_underflow, at: 28, doc: Whether an underflow traps. }
          - { name: exception_fp_ieee_inexact, at: 29, doc: Whether an inexact result traps. }
          - { name: exception_int_div_zero, at: 30,
              doc: Whether an integer division by zero traps. }
      - name: kernel_code_properties
        offset: 56
        type: u16
        doc: Which user SGPRs the kernel gets, its wave size and its stack.
        bits:
          - { name: user_sgpr_private_segment_buffer, at: 0, in: [gfx6..gfx90a, gfx10],
              doc: Whether it gets the descriptor of scratch memory. }
          - { name: user_sgpr_dispatch_ptr, at: 1, doc: Whether it gets its packet's address. }
          - { name: user_sgpr_queue_ptr, at: 2, doc: Whether it gets its queue's address. }
          - { name: user_sgpr_kernarg_segment_ptr, at: 3,
              doc: Whether it gets its kernarg segment's address. }
          - { name: user_sgpr_dispatch_id, at: 4, doc: Whether it gets its packet's index. }
          - { name: user_sgpr_flat_scratch_init, at: 5, in: [gfx6..gfx90a, gfx10],
              doc: Whether it gets what sets flat scratch up. }
          - { name: user_sgpr_private_segment_size, at: 6, doc: Whether it gets its private size. }
          - { name: wavefront_size32, at: 10, in: [gfx10..],
              doc: Whether a wavefront has 32 work-items. }
          - { name: uses_dynamic_stack, at: 11, raises: true,
              doc: Whether it needs a stack whose size the compiler could not bound. }
      - name: kernarg_preload
        offset: 58
        type: u16
        doc: Which dwords of the kernarg segment are loaded into SGPRs.
        bits:
          - { name: user_sgpr_kernarg_preload_length, at: 0, width: 7, in: [gfx90a..gfx950, gfx125],
              doc: "How many dwords are preloaded. Copy them after the fill, since some may be hidden." }
          - { name: user_sgpr_kernarg_preload_offset, at: 7, width: 9, in: [gfx90a..gfx950, gfx125],
              doc: The index of the first dword that is preloaded. }
    # The processor goes by the descriptor, whatever the metadata says.
    gives:
      - { property: wavefront_size, value: "if(wavefront_size32, 32, 64)" }
      - { property: allocated_vgprs, value: next_free_vgpr }
      - { property: allocated_sgprs, value: next_free_sgpr }
      - { property: workgroup_processor_mode, value: workgroup_processor_mode }
      - property: preload_end
        value: >-
          if(user_sgpr_kernarg_preload_length,
          4 * (user_sgpr_kernarg_preload_offset + user_sgpr_kernarg_preload_length), 0)
    # The SGPRs with which a wavefront starts, in order. Each entry takes `count` registers for each
    # unit of its bit field. From gfx12 on, the group ids come in trap registers instead.
    sgprs:
      - { name: private_segment_buffer, given_by: user_sgpr_private_segment_buffer, count: 4 }
      - { name: dispatch_ptr, given_by: user_sgpr_dispatch_ptr, count: 2 }
      - { name: queue_ptr, given_by: user_sgpr_queue_ptr, count: 2 }
      - { name: kernarg_segment_ptr, given_by: user_sgpr_kernarg_segment_ptr, count: 2 }
      - { name: dispatch_id, given_by: user_sgpr_dispatch_id, count: 2 }
      - { name: flat_scratch_init, given_by: user_sgpr_flat_scratch_init, count: 2 }
      - { name: private_segment_size, given_by: user_sgpr_private_segment_size }
      - { name: kernarg_preload, given_by: user_sgpr_kernarg_preload_length }
      - { name: workgroup_id_x, given_by: system_sgpr_workgroup_id_x, in: [gfx6..gfx117],
          starts_at: user_sgpr_count }
      - { name: workgroup_id_y, given_by: system_sgpr_workgroup_id_y, in: [gfx6..gfx117] }
      - { name: workgroup_id_z, given_by: system_sgpr_workgroup_id_z, in: [gfx6..gfx117] }
      - { name: workgroup_info, given_by: system_sgpr_workgroup_info }
      - { name: private_segment_wavefront_offset,
          given_by: system_sgpr_private_segment_wavefront_offset }

  # Hostcall's stack transport, as ockl's hostcall_impl.cl has it from ROCm 3.0 to 10.1.
  - name: hostcall_buffer
    size: 48
    align: 8
    doc: >-
      The start of what `hostcall_buffer` points to. An entry of a stack is a packet's index under
      `index_mask`, with a tag in its other bits, or 0 for the end.
    fields:
      - { name: headers, offset: 0, type: address, doc: "The header of each packet." }
      - { name: payloads, offset: 8, type: address,
          doc: "The payload of each packet, which has a row for each lane." }
      - { name: doorbell, offset: 16, type: address,
          doc: "The signal to which a wavefront adds 1 when it has pushed a packet." }
      - { name: free_stack, offset: 24, type: u64,
          doc: "The top entry of the packets that no wavefront has." }
      - { name: ready_stack, offset: 32, type: u64,
          doc: "The top entry of the packets that wait for the host." }
      - { name: index_mask, offset: 40, type: u64,
          doc: "The number of packets rounded up to a power of two, less one." }

  - name: hostcall_header
    size: 24
    align: 8
    doc: The header of a hostcall packet, which is one wavefront's request.
    fields:
      - { name: next, offset: 0, type: u64, doc: "The entry below this one in its stack." }
      - { name: active_lanes, offset: 8, type: u64, doc: "A bit for each lane that takes part." }
      - { name: service, offset: 16, type: u32, doc: "What is asked for." }
      - { name: control, offset: 20, type: u32, doc: "Bit 0 is set until the host has replied." }

  - name: hostcall_lane
    size: 64
    align: 8
    doc: One lane's row of a hostcall packet's payload.
    fields:
      - { name: word_0, offset: 0, type: u64,
          doc: "A function, a descriptor or an address, and then the reply." }
      - { name: word_1, offset: 8, type: u64,
          doc: "An argument, and then a function's second result." }
      - { name: word_2, offset: 16, type: u64, doc: "An argument." }
      - { name: word_3, offset: 24, type: u64, doc: "An argument." }
      - { name: word_4, offset: 32, type: u64, doc: "An argument." }
      - { name: word_5, offset: 40, type: u64, doc: "An argument." }
      - { name: word_6, offset: 48, type: u64, doc: "An argument." }
      - { name: word_7, offset: 56, type: u64, doc: "An argument." }

  - name: hostcall_doorbell
    size: 64
    align: 64
    doc: What a wavefront uses of HSA's `amd_signal_t`. All zeroes serve a host that polls.
    fields:
      - { name: value, offset: 8, type: u64, doc: "It grows by 1 for each packet." }
      - { name: mailbox, offset: 16, type: address,
          doc: "Where to store `event_id` and raise an interrupt, or 0." }
      - { name: event_id, offset: 24, type: u32, doc: "Which event wakes the host." }

# What device code can ask for, besides each service's pointer. A code object version uses the
# first of the `reads` whose fields it has, in its block or in the packet.
accessors:
  - name: group_size
    type: u32
    per_axis: true
    reads: [group_size, workgroup_size]
    doc: Work-items of a full work-group.
  - name: group_count
    type: u32
    per_axis: true
    reads:
      - block_count + (remainder != 0)
      - grid_size / workgroup_size + (grid_size % workgroup_size != 0)
    doc: Work-groups in the launch, a partial one included.
  - name: global_offset
    type: u64
    per_axis: true
    reads: [global_offset]
    doc: The global id of the first work-item.
  - name: grid_dims
    type: u32
    reads: [grid_dims, setup % 4]
    doc: The launch's number of dimensions.

# What a runtime must know to set its services up.
constants:
  - name: heap_size
    value: 131072
    doc: Bytes that `heap_v1` points to. They start as zeroes, but for one table.
  - name: heap_table_offset
    value: 4096
    doc: Where that table starts. It has a 32-bit entry for each size of block.
  - name: heap_table_stride
    value: 128
    doc: Bytes from one entry to the next.
  - name: heap_table_entries
    value: 16
    doc: How many entries it has.
  - name: heap_table_value
    value: 256
    doc: What each starts as, which is how many slabs the heap can record. AMD's allocator crashes on 0.
  - name: heap_slab_size
    value: 2097152
    doc: The size of a slab. Device memory of exactly this size must also be aligned to it.
  - name: heap_page_size
    value: 4096
    doc: The alignment of any other device memory, by which `free` tells it from a block of a slab.
  - name: hostcall_payload_size
    value: 4096
    doc: Bytes of a hostcall packet's payload, which has rows for 64 lanes.
  - name: hostcall_service_function_call
    value: 1
    doc: The service that calls a host function with 7 arguments, for 2 results.
  - name: hostcall_service_printf
    value: 2
    doc: >-
      The service that takes a descriptor and up to 7 words of a message. The whole message is a word
      that is 0 for standard output or 1 for standard error, the format, and the arguments. A string
      ends in a zero byte and fills whole words, and any other argument is one word.
  - name: hostcall_service_device_memory
    value: 3
    doc: The service that takes 0 and a size to allocate, or an address to free.
  - name: hostcall_service_sanitizer
    value: 4
    doc: The service that reports a bad access.
  - name: hostcall_message_begin
    value: 1
    doc: The bit of a descriptor that begins a message. The host's reply has the id.
  - name: hostcall_message_end
    value: 2
    doc: The bit that ends it. The host's reply is printf's result.
  - name: hostcall_message_length_shift
    value: 5
    doc: Where a descriptor has 3 bits that count the words after it.
  - name: hostcall_message_id_shift
    value: 8
    doc: Where the message's id starts, which has the remaining bits.
  - name: printf_used_offset
    value: 0
    doc: Where the printf buffer holds its 32-bit count of used bytes, which starts at 0.
  - name: printf_capacity_offset
    value: 4
    doc: Where the printf buffer holds its 32-bit capacity, which is its size less the header.
  - name: printf_header_size
    value: 8
    doc: Bytes of the printf buffer before the first record.
  - name: trap_handler_sgprs
    value: 16
    doc: The SGPRs that each wavefront gets for the trap handler, besides its own, before gfx10.
  - name: kernarg_alignment
    value: 16
    doc: The least alignment at which to allocate a kernarg segment.
  - name: local_pointee_alignment
    value: 128
    doc: The alignment of a `local` pointer argument's memory where the metadata gives none.

# What a compiler must know beyond each field's `attribute` and `listed`.
compiler:
  block_attribute: amdgpu-no-implicitarg-ptr
  # Processors without aperture registers need help to trap, and to cast a private or local
  # pointer to a flat one. In a version that lacks these fields they use the `fallback`.
  trap_uses: [queue_ptr]
  aperture_cast_uses: [private_base, shared_base]
  fallback: queue_ptr
  # Before this version, every processor needs that help to trap.
  unaided_trap_since: 4

# C programs compile these numbers in, so the lists only grow. `cargo xtask codegen` appends to them.
numbers:
  kinds: [
    block_count_x, block_count_y, block_count_z, group_size_x, group_size_y, group_size_z,
    remainder_x, remainder_y, remainder_z, global_offset_x, global_offset_y, global_offset_z,
    grid_dims, printf_buffer, hostcall_buffer, multigrid_sync_arg, heap_v1, default_queue,
    completion_action, dynamic_lds_size, private_base, shared_base, queue_ptr,
  ]
  statuses: [
    ok, unknown_version, block_too_short, stale_dispatch, group_too_small_x, group_too_small_y,
    group_too_small_z, group_too_large_x, group_too_large_y, group_too_large_z, grid_too_small_x,
    grid_too_small_y, grid_too_small_z, grid_too_large_x, grid_too_large_y, grid_too_large_z,
    dims_too_small, dims_too_large, size_in_unused_dimension_x, size_in_unused_dimension_y,
    size_in_unused_dimension_z, offset_in_unused_dimension_x, offset_in_unused_dimension_y,
    offset_in_unused_dimension_z, wrong_group_size_x, wrong_group_size_y, wrong_group_size_z,
    group_over_kernel_limit, too_many_groups_x, too_many_groups_y, too_many_groups_z, ragged_grid_x,
    ragged_grid_y, ragged_grid_z, private_segment_size_too_large, group_segment_size_too_large,
    missing_printf_buffer, missing_hostcall_buffer, missing_heap_v1, missing_private_base,
    missing_shared_base, missing_queue_ptr, shared_v4_printf_or_hostcall_buffer,
    group_over_hardware_limit, global_id_wraps_x, global_id_wraps_y, global_id_wraps_z,
    lds_over_limit, scratch_over_limit, clusters_unsupported, cluster_over_limit, ragged_clusters_x,
    ragged_clusters_y, ragged_clusters_z, barrier_too_large, acquire_scope_too_large,
    release_scope_too_large, misaligned_kernel_object, misaligned_kernarg_address,
    underaligned_kernarg, needs_cluster_packet, cluster_dims_too_small_x, cluster_dims_too_small_y,
    cluster_dims_too_small_z, cluster_count_y_too_large, cluster_count_z_too_large,
    cluster_size_x_too_large, cluster_size_y_too_large, cluster_size_z_too_large, bit_field_absent,
    bit_field_overflow, arguments_mismatch, null_or_unknown_parameter, null_kernel_object,
    foreign_hidden_argument, cluster_too_large_x, cluster_too_large_y, cluster_too_large_z,
    too_many_registers, wrong_cluster_size_x, wrong_cluster_size_y, wrong_cluster_size_z,
    group_id_wraps_x, group_id_wraps_y, group_id_wraps_z, no_stack, uninitialized_submission,
    overlapping_arguments, bad_kernel_metadata, null_kernarg_address, nothing_listed,
    ambiguous_packet,
  ]

# Processors with the same descriptor, oldest first, and their limits unless a processor has its own.
# The limits are those of LLVM's code generator, but for scratch. There AMD's runtime gives a wave
# slightly less than llc allows from gfx11 on, and a launch needs both to agree, so the runtime is
# followed. Its figure from gfx12 on is known only from quotations of its source.
generations:
  - name: gfx6
    limits: { lds_limit: 32768, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 256, vgpr_granule: 4, sgpr_file: 512, sgpr_granule: 8, wave_slots: 10, simds: 4,
      lds_granule: 256, barriers: 16 }
  - name: gfx7
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 256, vgpr_granule: 4, sgpr_file: 512, sgpr_granule: 8, wave_slots: 10, simds: 4,
      lds_granule: 512, barriers: 16 }
  - name: gfx8
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 256, vgpr_granule: 4, sgpr_file: 800, sgpr_granule: 16, wave_slots: 10, simds: 4,
      lds_granule: 512, barriers: 16 }
  - name: gfx9
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 256, vgpr_granule: 4, sgpr_file: 800, sgpr_granule: 16, wave_slots: 10, simds: 4,
      lds_granule: 512, barriers: 16 }
  - name: gfx90a
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 512, vgpr_granule: 8, sgpr_file: 800, sgpr_granule: 16, wave_slots: 8, simds: 4,
      lds_granule: 512, barriers: 16 }
  - name: gfx942
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 512, vgpr_granule: 8, sgpr_file: 800, sgpr_granule: 16, wave_slots: 8, simds: 4,
      lds_granule: 512, barriers: 16 }
  - name: gfx950
    limits: { lds_limit: 163840, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 512, vgpr_granule: 8, sgpr_file: 800, sgpr_granule: 16, wave_slots: 8, simds: 4,
      lds_granule: 1280, barriers: 16 }
  - name: gfx10
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 512, vgpr_granule: 8, wave_slots: 16, simds: 2,
      lds_granule: 512, barriers: 16 }
  - name: gfx11
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 512, vgpr_granule: 8, wave_slots: 16, simds: 2,
      lds_granule: 512, barriers: 16 }
  - name: gfx117
    limits: { lds_limit: 65536, wave_scratch_limit: 8387584, has_wide_group_ids: 1,
      vgpr_file: 512, vgpr_granule: 8, wave_slots: 16, simds: 2,
      lds_granule: 512, barriers: 16 }
  - name: gfx12
    limits: { lds_limit: 65536, wave_scratch_limit: 67106816,
      vgpr_file: 768, vgpr_granule: 12, wave_slots: 16, simds: 2,
      lds_granule: 512, barriers: 16 }
  - name: gfx125
    limits: { lds_limit: 327680, wave_scratch_limit: 67106816, has_clusters: 1,
      vgpr_file: 512, vgpr_granule: 8, wave_slots: 16, simds: 4,
      lds_granule: 2048, barriers: 16 }
  # Where the sources differ, the larger is followed, so that nothing that works is refused: the LDS of
  # LLVM's main branch (clang 23 has 65536), and the register file of clang 23 (main has 512). Clang 23
  # gives a work-group four SIMDs, though its descriptors never ask for two compute units.
  - name: gfx13
    limits: { lds_limit: 196608, wave_scratch_limit: 67106816, has_clusters: 1,
      vgpr_file: 768, vgpr_granule: 12, wave_slots: 16, simds: 4,
      lds_granule: 512, barriers: 32 }

# `elf` is the low byte of e_flags. Code built for a `family` runs on each of its members. A target
# id chooses among `features`; one that is `always_on` cannot be chosen, and ids leave it out.
processors:
  - { name: gfx600, elf: 0x20, generation: gfx6, aperture_registers: false, aliases: [tahiti] }
  - { name: gfx601, elf: 0x21, generation: gfx6, aperture_registers: false,
      aliases: [pitcairn, verde] }
  - { name: gfx602, elf: 0x3a, generation: gfx6, aperture_registers: false,
      aliases: [hainan, oland] }
  - { name: gfx700, elf: 0x22, generation: gfx7, aperture_registers: false, aliases: [kaveri] }
  - { name: gfx701, elf: 0x23, generation: gfx7, aperture_registers: false, aliases: [hawaii] }
  - { name: gfx702, elf: 0x24, generation: gfx7, aperture_registers: false }
  - { name: gfx703, elf: 0x25, generation: gfx7, aperture_registers: false,
      aliases: [kabini, mullins] }
  - { name: gfx704, elf: 0x26, generation: gfx7, aperture_registers: false, aliases: [bonaire] }
  - { name: gfx705, elf: 0x3b, generation: gfx7, aperture_registers: false }
  - { name: gfx801, elf: 0x28, generation: gfx8, features: [xnack], aperture_registers: false,
      aliases: [carrizo] }
  - { name: gfx802, elf: 0x29, generation: gfx8, aperture_registers: false,
      aliases: [iceland, tonga] }
  - { name: gfx803, elf: 0x2a, generation: gfx8, aperture_registers: false,
      aliases: [fiji, polaris10, polaris11] }
  - { name: gfx805, elf: 0x3c, generation: gfx8, aperture_registers: false, aliases: [tongapro] }
  - { name: gfx810, elf: 0x2b, generation: gfx8, features: [xnack], aperture_registers: false,
      aliases: [stoney] }
  - { name: gfx900, elf: 0x2c, generation: gfx9, features: [xnack], family: gfx9-generic }
  - { name: gfx902, elf: 0x2d, generation: gfx9, features: [xnack], family: gfx9-generic }
  - { name: gfx904, elf: 0x2e, generation: gfx9, features: [xnack], family: gfx9-generic }
  - { name: gfx906, elf: 0x2f, generation: gfx9, features: [sramecc, xnack], family: gfx9-generic }
  - { name: gfx908, elf: 0x30, generation: gfx9, features: [sramecc, xnack] }
  - { name: gfx909, elf: 0x31, generation: gfx9, features: [xnack], family: gfx9-generic }
  - { name: gfx90a, elf: 0x3f, generation: gfx90a, features: [sramecc, xnack] }
  - { name: gfx90c, elf: 0x32, generation: gfx9, features: [xnack], family: gfx9-generic }
  - { name: gfx940, elf: 0x40, generation: gfx942, features: [sramecc, xnack] }
  - { name: gfx941, elf: 0x4b, generation: gfx942, features: [sramecc, xnack] }
  - { name: gfx942, elf: 0x4c, generation: gfx942, features: [sramecc, xnack],
      family: gfx9-4-generic }
  - { name: gfx950, elf: 0x4f, generation: gfx950, features: [sramecc, xnack],
      family: gfx9-4-generic }
  - { name: gfx1010, elf: 0x33, generation: gfx10, features: [xnack], family: gfx10-1-generic,
      limits: { vgpr_granule: 4, wave_slots: 20 } }
  - { name: gfx1011, elf: 0x34, generation: gfx10, features: [xnack], family: gfx10-1-generic,
      limits: { vgpr_granule: 4, wave_slots: 20 } }
  - { name: gfx1012, elf: 0x35, generation: gfx10, features: [xnack], family: gfx10-1-generic,
      limits: { vgpr_granule: 4, wave_slots: 20 } }
  - { name: gfx1013, elf: 0x42, generation: gfx10, features: [xnack], family: gfx10-1-generic,
      limits: { vgpr_granule: 4, wave_slots: 20 } }
  - { name: gfx1030, elf: 0x36, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1031, elf: 0x37, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1032, elf: 0x38, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1033, elf: 0x39, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1034, elf: 0x3e, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1035, elf: 0x3d, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1036, elf: 0x45, generation: gfx10, family: gfx10-3-generic }
  - { name: gfx1100, elf: 0x41, generation: gfx11, family: gfx11-generic,
      limits: { vgpr_file: 768, vgpr_granule: 12 } }
  - { name: gfx1101, elf: 0x46, generation: gfx11, family: gfx11-generic,
      limits: { vgpr_file: 768, vgpr_granule: 12 } }
  - { name: gfx1102, elf: 0x47, generation: gfx11, family: gfx11-generic }
  - { name: gfx1103, elf: 0x44, generation: gfx11, family: gfx11-generic }
  - { name: gfx1150, elf: 0x43, generation: gfx11, family: gfx11-generic }
  - { name: gfx1151, elf: 0x4a, generation: gfx11, family: gfx11-generic,
      limits: { vgpr_file: 768, vgpr_granule: 12 } }
  - { name: gfx1152, elf: 0x55, generation: gfx11, family: gfx11-generic }
  - { name: gfx1153, elf: 0x58, generation: gfx11, family: gfx11-generic }
  - { name: gfx1154, elf: 0x57, generation: gfx11, family: gfx11-generic }
  - { name: gfx1170, elf: 0x5d, generation: gfx117, family: gfx11-7-generic }
  - { name: gfx1171, elf: 0x5e, generation: gfx117, family: gfx11-7-generic }
  - { name: gfx1172, elf: 0x5c, generation: gfx117, family: gfx11-7-generic }
  - { name: gfx1200, elf: 0x48, generation: gfx12, family: gfx12-generic }
  - { name: gfx1201, elf: 0x4e, generation: gfx12, family: gfx12-generic }
  - { name: gfx1250, elf: 0x49, generation: gfx125, features: [sramecc], always_on: [xnack],
      family: gfx12-5-generic }
  - { name: gfx1250-strict, elf: 0xeb, generation: gfx125, features: [sramecc], always_on: [xnack] }
  - { name: gfx1251, elf: 0x5a, generation: gfx125, features: [sramecc], always_on: [xnack],
      family: gfx12-5-generic }
  - { name: gfx1310, elf: 0x50, generation: gfx13, family: gfx13-generic }
  - { name: gfx9-generic, elf: 0x51, generation: gfx9, features: [xnack] }
  - { name: gfx9-4-generic, elf: 0x5f, generation: gfx942, features: [sramecc, xnack] }
  - { name: gfx10-1-generic, elf: 0x52, generation: gfx10, features: [xnack],
      limits: { vgpr_granule: 4, wave_slots: 20 } }
  - { name: gfx10-3-generic, elf: 0x53, generation: gfx10 }
  - { name: gfx11-generic, elf: 0x54, generation: gfx11 }
  - { name: gfx11-7-generic, elf: 0x62, generation: gfx117 }
  - { name: gfx12-generic, elf: 0x59, generation: gfx12 }
  - { name: gfx12-5-generic, elf: 0x5b, generation: gfx125,
      features: [sramecc], always_on: [xnack] }
  - { name: gfx13-generic, elf: 0x63, generation: gfx13 }
