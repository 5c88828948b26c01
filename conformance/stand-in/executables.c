/* Executables. Nothing runs, so a code object gets addresses and a table of symbols, and is not copied. */
#include "stand_in.h"

#include <elf.h>
#include <sys/mman.h>

typedef struct executable {
  uint64_t base, span;
  /* In the order of their names. */
  symbol *symbols;
  size_t count;
  struct executable *next;
} executable;

static executable *executables;

uint64_t stand_in_nanos;

/* A reader is the address of its code object. */
hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size, hsa_code_object_reader_t *value) {
  if (size < sizeof(Elf64_Ehdr) || memcmp(bytes, ELFMAG, SELFMAG)) return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
  ANSWER(hsa_code_object_reader_t, (uint64_t)bytes);
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) { return OK; }

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *value) {
  executable *made = calloc(1, sizeof *made);
  made->next = executables;
  executables = made;
  ANSWER(hsa_executable_t, (uint64_t)made);
}

static int by_name(const void *a, const void *b) { return strcmp(((symbol *)a)->name, ((symbol *)b)->name); }

/* A kernel's sizes and stack flag come from its descriptor, as in ROCr's loader/executable.cpp. */
static void describe_kernel(symbol *kernel, const char *descriptor) {
  uint32_t words[16];
  memcpy(words, descriptor, sizeof words);
  kernel->kind = HSA_SYMBOL_KIND_KERNEL;
  kernel->group_size = words[0];
  kernel->private_size = words[1];
  kernel->kernarg_size = words[2];
  kernel->has_dynamic_stack = words[14] >> 11 & 1;
}

static void read_symbols(executable *it, const char *bytes, const Elf64_Shdr *sections, const Elf64_Shdr *table) {
  const Elf64_Sym *entries = (const void *)(bytes + table->sh_offset);
  size_t count = table->sh_size / sizeof *entries;
  it->symbols = calloc(count, sizeof(symbol));
  for (const Elf64_Sym *entry = entries; entry < entries + count; entry++) {
    if (ELF64_ST_TYPE(entry->st_info) != STT_OBJECT || !entry->st_shndx || entry->st_shndx >= SHN_LORESERVE) continue;
    const char *name = bytes + sections[table->sh_link].sh_offset + entry->st_name, *suffix = strrchr(name, '.');
    const Elf64_Shdr *home = &sections[entry->st_shndx];
    symbol *made = &it->symbols[it->count++];
    *made = (symbol){strdup(name), it->base + entry->st_value, HSA_SYMBOL_KIND_VARIABLE, entry->st_size};
    if (suffix && !strcmp(suffix, ".kd")) describe_kernel(made, bytes + home->sh_offset + entry->st_value - home->sh_addr);
  }
  qsort(it->symbols, it->count, sizeof(symbol), by_name);
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t handle, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader, const char *options,
                                                   hsa_loaded_code_object_t *loaded) {
  uint64_t start = now();
  executable *it = (executable *)handle.handle;
  const char *bytes = (const char *)reader.handle;
  const Elf64_Ehdr *header = (const void *)bytes;
  if (it->base || header->e_type != ET_DYN) return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
  const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff), *end = sections + header->e_shnum;
  for (const Elf64_Shdr *section = sections; section < end; section++)
    if (section->sh_addr + section->sh_size > it->span) it->span = section->sh_addr + section->sh_size;
  it->base = (uint64_t)mmap(NULL, it->span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (const Elf64_Shdr *section = sections; section < end; section++)
    if (section->sh_type == SHT_DYNSYM) read_symbols(it, bytes, sections, section);
  if (loaded) loaded->handle = handle.handle;
  stand_in_nanos += now() - start;
  return OK;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t handle, const char *options) { return OK; }
hsa_status_t hsa_executable_validate(hsa_executable_t handle, uint32_t *value) { ANSWER(uint32_t, 0); }

hsa_status_t hsa_executable_destroy(hsa_executable_t handle) {
  executable *it = (executable *)handle.handle;
  while (it->count) free(it->symbols[--it->count].name);
  free(it->symbols);
  munmap((void *)it->base, it->span);
  *it = (executable){.next = it->next};
  return OK;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t handle, const char *name, const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *found) {
  uint64_t start = now();
  const executable *it = (executable *)handle.handle;
  found->handle = (uint64_t)bsearch(&(symbol){.name = (char *)name}, it->symbols, it->count, sizeof(symbol), by_name);
  stand_in_nanos += now() - start;
  return found->handle ? OK : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

/* HIP walks all the symbols for each kernel. That would time the stand-in, so a timed walk is empty. */
hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t handle,
                                            hsa_status_t (*visit)(hsa_executable_t, hsa_executable_symbol_t, void *),
                                            void *data) {
  const executable *it = (executable *)handle.handle;
  hsa_status_t status = OK;
  for (size_t i = 0; is_recording() && status == OK && i < it->count; i++)
    status = visit(handle, (hsa_executable_symbol_t){(uint64_t)&it->symbols[i]}, data);
  return status;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle, hsa_executable_symbol_info_t attribute,
                                            void *value) {
  const symbol *it = (symbol *)handle.handle;
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_TYPE: ANSWER(uint32_t, it->kind);
  case HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: ANSWER(uint32_t, strlen(it->name));
  case HSA_EXECUTABLE_SYMBOL_INFO_NAME: return memcpy(value, it->name, strlen(it->name)), OK;
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: ANSWER(uint32_t, it->size);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST: ANSWER(bool, false);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: ANSWER(uint64_t, it->address);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE: ANSWER(uint32_t, it->kernarg_size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT: ANSWER(uint32_t, 16);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: ANSWER(uint32_t, it->group_size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE: ANSWER(uint32_t, it->private_size);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK: ANSWER(bool, it->has_dynamic_stack);
  default: return UNKNOWN;
  }
}

const symbol *kernel_at(uint64_t address, uint64_t *base) {
  for (const executable *it = executables; it; it = it->next)
    for (size_t i = 0; address - it->base < it->span && i < it->count; i++)
      if (it->symbols[i].address == address) return *base = it->base, &it->symbols[i];
  return NULL;
}
