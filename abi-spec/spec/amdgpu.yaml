# yaml-language-server: $schema=schema.json
#
# How an AMDGPU kernel receives its implicit ("hidden") arguments.
# Offsets and sizes are in bytes, and every value is little-endian. Bytes that no field covers are
# reserved and zero. docs/spec-format.md explains each key; after an edit, run `cargo xtask codegen`.

format: 1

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
          The state of device-side malloc: zeroed memory, one per device. It works only together
          with a hostcall buffer.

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
      max: 65535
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
      doc: Bytes of stack per work-item, for a kernel that uses a dynamic stack.

  rules:
    - name: size_in_unused_dimension
      per_axis: true
      require: axis < dims || (grid == 1 && group == 1)
      message: the grid and the group must be 1 where the launch does not use the dimension
    - name: offset_in_unused_dimension
      per_axis: true
      require: axis < dims || global_offset == 0
      message: the global offset must be 0 where the launch does not use the dimension

  # What a kernel's metadata says about its launches, under the `key` or else a dot and the name.
  # Each is 0 where the metadata is silent.
  kernel_properties:
    - name: max_flat_workgroup_size
      type: u32
      doc: The most work-items in one work-group; 0 for no limit.
    - name: reqd_workgroup_size
      type: u32
      per_axis: true
      doc: The only work-group size allowed; 0 for any.
    - name: max_num_workgroups
      type: u32
      per_axis: true
      # Clang writes the first spelling, and LLVM's manual has the second.
      key: [.max_num_workgroups, .max_num_work_groups]
      doc: The most work-groups, a partial one included; 0 for no limit.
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
      doc: The alignment that the kernel's arguments need, in bytes.

  # A rule applies only `when` the kernel sets that property.
  kernel_rules:
    - name: wrong_group_size
      per_axis: true
      when: reqd_workgroup_size
      require: group == reqd_workgroup_size
      message: the group size is not the one that the kernel requires (.reqd_workgroup_size)
    - name: group_over_kernel_limit
      when: max_flat_workgroup_size
      require: group_x * group_y * group_z <= max_flat_workgroup_size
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

# A field without a `value` is the runtime's to set.
packet:
  size: 64
  align: 8
  doc: The AQL kernel dispatch packet, laid out as HSA's `hsa_kernel_dispatch_packet_t`.
  fields:
    - name: header
      offset: 0
      type: u16
      doc: The packet's type, barrier bit and fence scopes. Store it last, atomically.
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
    # Before version 5 the compiler has already counted a stack into the fixed size.
    - name: private_segment_size
      offset: 24
      type: u32
      value: private_segment_fixed_size + (version >= 5) * uses_dynamic_stack * stack_size
      doc: Bytes of private memory per work-item, the stack included.
    - name: group_segment_size
      offset: 28
      type: u32
      value: group_segment_fixed_size + dynamic_lds
      doc: Bytes of LDS per work-group, fixed and dynamic together.
    - name: kernel_object
      offset: 32
      type: address
      doc: The kernel descriptor.
    - name: kernarg_address
      offset: 40
      type: address
      doc: The kernarg segment.
    - name: completion_signal
      offset: 56
      type: u64
      doc: The handle of the signal to decrement when the kernel ends, or 0.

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
    doc: Bytes of zeroed memory that `heap_v1` points to.
  - name: printf_used_offset
    value: 0
    doc: Where the printf buffer holds its 32-bit count of used bytes, which starts at 0.
  - name: printf_capacity_offset
    value: 4
    doc: Where the printf buffer holds its 32-bit capacity, which is its size less the header.
  - name: printf_header_size
    value: 8
    doc: Bytes of the printf buffer before the first record.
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
  ]

# `elf` is the low byte of e_flags. Code built for a `family` runs on each of its members. A target
# id chooses among `features`; one that is `always_on` cannot be chosen, and ids leave it out.
processors:
  - { name: gfx600, elf: 0x20, aperture_registers: false, aliases: [tahiti] }
  - { name: gfx601, elf: 0x21, aperture_registers: false, aliases: [pitcairn, verde] }
  - { name: gfx602, elf: 0x3a, aperture_registers: false, aliases: [hainan, oland] }
  - { name: gfx700, elf: 0x22, aperture_registers: false, aliases: [kaveri] }
  - { name: gfx701, elf: 0x23, aperture_registers: false, aliases: [hawaii] }
  - { name: gfx702, elf: 0x24, aperture_registers: false }
  - { name: gfx703, elf: 0x25, aperture_registers: false, aliases: [kabini, mullins] }
  - { name: gfx704, elf: 0x26, aperture_registers: false, aliases: [bonaire] }
  - { name: gfx705, elf: 0x3b, aperture_registers: false }
  - { name: gfx801, elf: 0x28, features: [xnack], aperture_registers: false, aliases: [carrizo] }
  - { name: gfx802, elf: 0x29, aperture_registers: false, aliases: [iceland, tonga] }
  - { name: gfx803, elf: 0x2a, aperture_registers: false, aliases: [fiji, polaris10, polaris11] }
  - { name: gfx805, elf: 0x3c, aperture_registers: false, aliases: [tongapro] }
  - { name: gfx810, elf: 0x2b, features: [xnack], aperture_registers: false, aliases: [stoney] }
  - { name: gfx900, elf: 0x2c, features: [xnack], family: gfx9-generic }
  - { name: gfx902, elf: 0x2d, features: [xnack], family: gfx9-generic }
  - { name: gfx904, elf: 0x2e, features: [xnack], family: gfx9-generic }
  - { name: gfx906, elf: 0x2f, features: [sramecc, xnack], family: gfx9-generic }
  - { name: gfx908, elf: 0x30, features: [sramecc, xnack] }
  - { name: gfx909, elf: 0x31, features: [xnack], family: gfx9-generic }
  - { name: gfx90a, elf: 0x3f, features: [sramecc, xnack] }
  - { name: gfx90c, elf: 0x32, features: [xnack], family: gfx9-generic }
  - { name: gfx940, elf: 0x40, features: [sramecc, xnack] }
  - { name: gfx941, elf: 0x4b, features: [sramecc, xnack] }
  - { name: gfx942, elf: 0x4c, features: [sramecc, xnack], family: gfx9-4-generic }
  - { name: gfx950, elf: 0x4f, features: [sramecc, xnack], family: gfx9-4-generic }
  - { name: gfx1010, elf: 0x33, features: [xnack], family: gfx10-1-generic }
  - { name: gfx1011, elf: 0x34, features: [xnack], family: gfx10-1-generic }
  - { name: gfx1012, elf: 0x35, features: [xnack], family: gfx10-1-generic }
  - { name: gfx1013, elf: 0x42, features: [xnack], family: gfx10-1-generic }
  - { name: gfx1030, elf: 0x36, family: gfx10-3-generic }
  - { name: gfx1031, elf: 0x37, family: gfx10-3-generic }
  - { name: gfx1032, elf: 0x38, family: gfx10-3-generic }
  - { name: gfx1033, elf: 0x39, family: gfx10-3-generic }
  - { name: gfx1034, elf: 0x3e, family: gfx10-3-generic }
  - { name: gfx1035, elf: 0x3d, family: gfx10-3-generic }
  - { name: gfx1036, elf: 0x45, family: gfx10-3-generic }
  - { name: gfx1100, elf: 0x41, family: gfx11-generic }
  - { name: gfx1101, elf: 0x46, family: gfx11-generic }
  - { name: gfx1102, elf: 0x47, family: gfx11-generic }
  - { name: gfx1103, elf: 0x44, family: gfx11-generic }
  - { name: gfx1150, elf: 0x43, family: gfx11-generic }
  - { name: gfx1151, elf: 0x4a, family: gfx11-generic }
  - { name: gfx1152, elf: 0x55, family: gfx11-generic }
  - { name: gfx1153, elf: 0x58, family: gfx11-generic }
  - { name: gfx1154, elf: 0x57, family: gfx11-generic }
  - { name: gfx1170, elf: 0x5d, family: gfx11-7-generic }
  - { name: gfx1171, elf: 0x5e, family: gfx11-7-generic }
  - { name: gfx1172, elf: 0x5c, family: gfx11-7-generic }
  - { name: gfx1200, elf: 0x48, family: gfx12-generic }
  - { name: gfx1201, elf: 0x4e, family: gfx12-generic }
  - { name: gfx1250, elf: 0x49, features: [sramecc], always_on: [xnack], family: gfx12-5-generic }
  - { name: gfx1250-strict, elf: 0xeb, features: [sramecc], always_on: [xnack] }
  - { name: gfx1251, elf: 0x5a, features: [sramecc], always_on: [xnack], family: gfx12-5-generic }
  - { name: gfx1310, elf: 0x50, family: gfx13-generic }
  - { name: gfx9-generic, elf: 0x51, features: [xnack] }
  - { name: gfx9-4-generic, elf: 0x5f, features: [sramecc, xnack] }
  - { name: gfx10-1-generic, elf: 0x52, features: [xnack] }
  - { name: gfx10-3-generic, elf: 0x53 }
  - { name: gfx11-generic, elf: 0x54 }
  - { name: gfx11-7-generic, elf: 0x62 }
  - { name: gfx12-generic, elf: 0x59 }
  - { name: gfx12-5-generic, elf: 0x5b, features: [sramecc], always_on: [xnack] }
  - { name: gfx13-generic, elf: 0x63 }
