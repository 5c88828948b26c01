# A spec with one of each thing, whose expansion is short enough to review.
format: 3
versions:
  - { version: 5, elf_abi_version: 3, layout: small }
layouts:
  - name: small
    size: 16
    align: 8
    doc: The block.
    fields:
      - { name: count_x, offset: 0, type: u32, kind: hidden_count_x, value: grid_x / group_x,
          doc: Full groups in x. }
      - { name: heap, offset: 8, type: address, kind: hidden_heap, service: required, doc: A service. }
launch:
  inputs:
    - { name: group, type: u32, per_axis: true, min: 1, max: 1024, doc: Work-items of a group. }
    - { name: grid, type: u32, per_axis: true, min: 1, doc: Work-items of the launch. }
  kernel_properties:
    - { name: widest, type: u32, doc: The most work-items in x of a group. }
  kernel_rules:
    - { name: too_wide, when: widest, require: group_x <= widest, message: the group is too wide }
records:
  - name: some_flags
    size: 8
    align: 8
    doc: A record with a bit field.
    fields:
      - { name: word, offset: 0, type: u32, doc: Some bits., bits: [{ name: mode, at: 4, width: 2, doc: Two of them. }] }
