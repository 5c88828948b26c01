# A made-up revision of the spec: two versions, and an entry at the start of each other list.
/^versions:$/a\  - { version: 20, elf_abi_version: 18, layout: v5 }\n  - { version: 21, elf_abi_version: 19, layout: v21 }
/^  - name: v4$/i\  - { name: v21, extends: v5, size: 512, align: 8, doc: Longer., fields: [] }
/^      - name: block_count_x$/i\      - { name: lane_size, offset: 240, type: u32, since: 20, value: lanes, doc: New. }\n      - { name: tracer, offset: 124, type: address, unaligned: true, since: 20, service: required, doc: New. }
/^  inputs:$/a\    - { name: lanes, type: u32, default: 0, doc: New. }
/^  kernel_properties:$/a\    - { name: lane_limit, type: u32, key: .most_lanes, doc: New. }
/^  kernel_rules:$/a\    - { name: too_many_lanes, when: lane_limit, require: lanes <= lane_limit, message: too many lanes }
