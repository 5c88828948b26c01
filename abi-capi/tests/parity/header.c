/* The header's side of the parity test. It describes a kernel by the recipe of docs/plugins.md. */
#include <stdio.h>
#include <string.h>

#include "amdgpu_abi.h"

/* `Arg` and `Metadata` in header.rs. */
typedef struct {
  const char *kind;
  size_t length;
  amdgpu_u32 offset, size, pointee_align;
} argument;

typedef struct {
  const argument *args;
  size_t count;
  /* Rust's KernelProperties, which is laid out as the members after `listed`. */
  const void *keys;
  size_t keys_size;
  amdgpu_kernel_descriptor descriptor;
  amdgpu_u32 elf_abi_version, processor, segment_size;
} metadata;

typedef struct {
  amdgpu_kernel_info info;
  amdgpu_parameter parameters[300];
  size_t count, block;
} kernel;

static int starts(const argument *arg, const char *with) {
  return arg->length >= strlen(with) && !memcmp(arg->kind, with, strlen(with));
}

static amdgpu_status describe(kernel *it, const metadata *from) {
  amdgpu_kernel_info *info = &it->info;
  size_t end = 0;
  *info = (amdgpu_kernel_info){.version = amdgpu_version_from_elf(from->elf_abi_version)};
  memcpy((char *)info + offsetof(amdgpu_kernel_info, listed) + sizeof info->listed, from->keys, from->keys_size);
  info->kernarg_segment_size = from->segment_size;
  it->count = 0;
  for (const argument *arg = from->args; arg != from->args + from->count; arg++) {
    if (starts(arg, "hidden_")) continue;
    it->parameters[it->count++] =
        (amdgpu_parameter){arg->offset, arg->size, starts(arg, "dynamic_shared_pointer"), arg->pointee_align};
    if ((size_t)arg->offset + arg->size > end) end = (size_t)arg->offset + arg->size;
  }
  it->block = amdgpu_block_offset(info->version, end);
  for (const argument *arg = from->args; arg != from->args + from->count; arg++) {
    if (!starts(arg, "hidden_")) continue;
    const amdgpu_status status = amdgpu_kernel_list_hidden(info, arg->kind, arg->length, arg->offset - it->block, arg->size);
    if (status) return status;
  }
  info->block_size = info->listed && from->segment_size > it->block ? (amdgpu_u32)(from->segment_size - it->block) : 0;
  amdgpu_kernel_descriptor_raise(&from->descriptor, from->processor, info);
  amdgpu_kernel_set_limits(info, from->processor);
  return AMDGPU_OK;
}

amdgpu_status launch(const metadata *from, const amdgpu_dispatch *dispatch, const amdgpu_arguments *arguments,
                     const amdgpu_services *services, const amdgpu_submission *submission, unsigned char *kernarg,
                     size_t size, amdgpu_packet *packet) {
  kernel it;
  const amdgpu_status status = describe(&it, from);
  return status ? status : amdgpu_launch(&it.info, it.parameters, it.count, dispatch, arguments, services, submission,
                                         kernarg, size, packet);
}

/* The block and the packet, for a runtime that writes the explicit arguments itself. */
amdgpu_status launch_in_pieces(const metadata *from, const amdgpu_dispatch *dispatch, const amdgpu_arguments *unused,
                               const amdgpu_services *services, const amdgpu_submission *submission,
                               unsigned char *kernarg, size_t size, amdgpu_packet *packet) {
  kernel it;
  amdgpu_block_plan plan;
  amdgpu_status status = describe(&it, from);
  (void)unused;
  if (!status) status = amdgpu_plan_block(&plan, &it.info, services);
  if (!status) status = amdgpu_fill_block(&plan, dispatch, kernarg + it.block, size > it.block ? size - it.block : 0);
  return status ? status : amdgpu_make_packet(&it.info, dispatch, submission, packet);
}

/* What amdgpu_kernel_admit says, with its numbers, or null if it has no objection. */
const char *objection(const metadata *from, const amdgpu_dispatch *dispatch) {
  static __thread char text[400];
  const char *names[4];
  amdgpu_u64 values[4];
  kernel it;
  describe(&it, from);
  const amdgpu_status status = amdgpu_kernel_admit(&it.info, dispatch);
  const unsigned count = amdgpu_status_figures(status, &it.info, dispatch, names, values);
  int end = sprintf(text, "%s", amdgpu_status_text(status));
  for (unsigned i = 0; i < count; i++)
    end += sprintf(text + end, "%s%s %llu%s", i ? ", " : " (", names[i], (unsigned long long)values[i], i + 1 == count ? ")" : "");
  return status ? text : NULL;
}

amdgpu_status from_blocks(amdgpu_dispatch *dispatch, const amdgpu_u32 blocks[3], const amdgpu_u32 group[3]) {
  return amdgpu_dispatch_from_blocks(dispatch, blocks, group);
}

amdgpu_status from_wide_grid(amdgpu_dispatch *dispatch, const amdgpu_u64 grid[3], const amdgpu_u64 group[3]) {
  return amdgpu_dispatch_from_wide_grid(dispatch, grid, group);
}
