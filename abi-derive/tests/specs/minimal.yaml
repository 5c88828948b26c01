# The least that a spec can say.
format: 1
versions:
  - { version: 5, elf_abi_version: 3, layout: mine }
layouts:
  - name: mine
    size: 16
    align: 8
    doc: One field.
    fields:
      - { name: answer, offset: 4, type: u32, doc: The field. }
