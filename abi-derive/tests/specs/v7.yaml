# A made-up ABI. Version 7 puts reserved bytes to use, and version 8 has a longer block.
format: 1

versions:
  - { version: 6, elf_abi_version: 4, layout: v5 }
  - { version: 7, elf_abi_version: 5, layout: v5 }
  - { version: 8, elf_abi_version: 6, layout: v8 }

layouts:
  - name: v5
    size: 24
    align: 8
    doc: A small block.
    fields:
      - { name: block_count_x, offset: 0, type: u32, value: grid_x / group_x, doc: Groups. }
      - { name: clusters, offset: 4, type: u32, since: 7, value: grid_x / cluster, doc: Clusters. }
      - { name: tracer, offset: 8, type: address, since: 7, service: required, doc: A new service. }
      - { name: askew, offset: 18, type: u32, since: 7, unaligned: true, service: optional, doc: Odd. }
  - name: v8
    extends: v5
    size: 32
    align: 16
    doc: A longer block.
    fields:
      - { name: is_wide, offset: 25, type: u8, value: group_x > 32, doc: Whether it is wide. }

launch:
  inputs:
    - { name: grid, type: u32, per_axis: true, min: 1, doc: Work-items. }
    - { name: group, type: u32, per_axis: true, min: 1, max: 1024, doc: Work-items of a group. }
    - { name: cluster, type: u16, min: 1, default: 1, doc: A new input. }
  rules:
    - { name: odd_cluster, require: cluster == 1 || cluster % 2 == 0, message: a new rule }
