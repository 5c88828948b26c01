/* One whole launch through the header, for c_parity.rs. */
#include <stdio.h>
#include <string.h>

#include "../../include/amdgpu_abi.h"

typedef struct {
  amdgpu_u64 sizes[3], group[3], global_offset[3], listed;
  amdgpu_services services;
  amdgpu_u32 form, dims, dynamic_lds, stack_size, version, block_size;
  amdgpu_u32 max_flat, required[3], max_groups[3], uniform, group_fixed, private_fixed, dynamic_stack;
  amdgpu_u32 processor, wavefront_size, cluster[3], locals[2];
} launch;

#define TRY(call)                                                \
  do {                                                           \
    const amdgpu_status status = call;                           \
    if (status != AMDGPU_OK) return amdgpu_status_text(status);  \
  } while (0)

static const char *make(const launch *in, amdgpu_dispatch *dispatch) {
  amdgpu_u32 sizes[3], group[3];
  for (int axis = 0; axis < 3; axis++)
    sizes[axis] = (amdgpu_u32)in->sizes[axis], group[axis] = (amdgpu_u32)in->group[axis];
  TRY(in->form == 0   ? amdgpu_dispatch_from_grid(dispatch, sizes, group)
      : in->form == 1 ? amdgpu_dispatch_from_blocks(dispatch, sizes, group)
                      : amdgpu_dispatch_from_wide_grid(dispatch, in->sizes, in->group));
  TRY(amdgpu_dispatch_set_global_offset(dispatch, in->global_offset));
  TRY(amdgpu_dispatch_set_dims(dispatch, in->dims));
  TRY(amdgpu_dispatch_set_dynamic_lds(dispatch, in->dynamic_lds));
  TRY(amdgpu_dispatch_set_stack_size(dispatch, in->stack_size));
  return NULL;
}

static amdgpu_kernel_info kernel_of(const launch *in) {
  amdgpu_kernel_info kernel = {0};
  kernel.version = in->version;
  kernel.block_size = in->block_size;
  kernel.listed = in->listed;
  kernel.max_flat_workgroup_size = in->max_flat;
  memcpy(kernel.reqd_workgroup_size, in->required, sizeof in->required);
  memcpy(kernel.max_num_workgroups, in->max_groups, sizeof in->max_groups);
  kernel.uniform_work_group_size = (amdgpu_u8)in->uniform;
  kernel.group_segment_fixed_size = in->group_fixed;
  kernel.private_segment_fixed_size = in->private_fixed;
  kernel.uses_dynamic_stack = (amdgpu_u8)in->dynamic_stack;
  kernel.wavefront_size = in->wavefront_size;
  for (int axis = 0; axis < 3; axis++) kernel.cluster_dims[axis] = (amdgpu_u16)in->cluster[axis];
  amdgpu_kernel_set_limits(&kernel, in->processor);
  return kernel;
}

/* Null, or the status with its numbers as Rust words them. */
static const char *explain(amdgpu_status status, const amdgpu_kernel_info *kernel, const amdgpu_dispatch *dispatch) {
  static __thread char text[400];
  const char *names[4];
  amdgpu_u64 values[4];
  const unsigned count = amdgpu_status_figures(status, kernel, dispatch, names, values);
  int end = sprintf(text, "%s", amdgpu_status_text(status));
  for (unsigned i = 0; i < count; i++)
    end += sprintf(text + end, "%s%s %llu%s", i ? ", " : " (", names[i], (unsigned long long)values[i], i + 1 == count ? ")" : "");
  return status == AMDGPU_OK ? NULL : text;
}

/* Each returns null, or the text of the first status that is not AMDGPU_OK. */
const char *with_plan(const launch *in, unsigned char *block, size_t size, unsigned char *packet) {
  amdgpu_dispatch dispatch;
  amdgpu_block_plan plan;
  const amdgpu_kernel_info kernel = kernel_of(in);
  const char *error = make(in, &dispatch);
  if (error) return error;
  TRY(amdgpu_plan_block(&plan, &kernel, &in->services));
  error = explain(amdgpu_fill_block(&plan, &dispatch, block, size), &kernel, &dispatch);
  if (error) return error;
  (void)packet;
  return NULL;
}

const char *whole(const launch *in, unsigned char *kernarg, size_t size, unsigned char *bytes) {
  const amdgpu_parameter parameters[4] = {{0, 2, 0, 0}, {4, 4, 1, 0}, {8, 8, 0, 0}, {16, 4, 1, 0}};
  amdgpu_u16 first = 7;
  amdgpu_u64 third = 9;
  size_t second = in->locals[0], fourth = in->locals[1];
  void *const values[4] = {&first, &second, &third, &fourth};
  const size_t sizes[4] = {sizeof first, sizeof second, sizeof third, sizeof fourth};
  const amdgpu_arguments arguments = {4, values, sizes};
  const amdgpu_kernel_info kernel = kernel_of(in);
  const amdgpu_submission submission = amdgpu_submission_of(0x40, 0x80);
  amdgpu_dispatch dispatch;
  amdgpu_packet packet;
  amdgpu_u32 slot[16];
  amdgpu_status status;
  const char *error = make(in, &dispatch);
  if (error) return error;
  status = amdgpu_launch(&kernel, parameters, 4, &dispatch, &arguments, &in->services, &submission, kernarg, size, &packet);
  if (status == AMDGPU_OK) {
    amdgpu_packet_publish(&packet, slot);
    memcpy(bytes, slot, sizeof slot);
  }
  /* The numbers count the pointers' memory in, each part of which is aligned to 128. */
  dispatch.dynamic_lds = (amdgpu_u32)((((size_t)in->group_fixed + in->dynamic_lds + 127) / 128 * 128 + second + 127) / 128 * 128 + fourth - in->group_fixed);
  return explain(status, &kernel, &dispatch);
}

const char *patched(const launch *in, unsigned char *kernarg, size_t size, unsigned char *bytes) {
  amdgpu_u64 aligned[64], packet[8];
  launch small = *in;
  const char *error;
  for (int axis = 0; axis < 3; axis++) small.sizes[axis] = in->cluster[axis] ? in->cluster[axis] : 1;
  error = whole(&small, (unsigned char *)aligned, size, (unsigned char *)packet);
  if (error) return error;
  TRY(amdgpu_patch_group_counts(packet, aligned + 3, in->block_size, in->version, (amdgpu_u32)in->sizes[0], (amdgpu_u32)in->sizes[1], (amdgpu_u32)in->sizes[2]));
  memcpy(kernarg, aligned, size);
  memcpy(bytes, packet, sizeof packet);
  return NULL;
}

/* Whether a refusal that the dispatch does not explain is given no numbers. */
int has_no_stray_figures(void) {
  const amdgpu_u32 one[3] = {1, 1, 1};
  const amdgpu_kernel_info kernel = {.version = 5, .lds_limit = 65536};
  amdgpu_dispatch dispatch;
  const char *names[4];
  amdgpu_u64 values[4];
  return amdgpu_dispatch_from_blocks(&dispatch, one, one) == AMDGPU_OK &&
         amdgpu_status_figures(AMDGPU_ERROR_LDS_OVER_LIMIT, &kernel, &dispatch, names, values) == 0;
}

amdgpu_status submit(amdgpu_u64 kernel_object, amdgpu_u64 kernarg_address, amdgpu_u32 block_size, amdgpu_u64 listed) {
  const amdgpu_u32 one[3] = {1, 1, 1};
  const amdgpu_kernel_info kernel = {.version = 5, .block_size = block_size, .listed = listed};
  const amdgpu_submission submission = amdgpu_submission_of(kernel_object, kernarg_address);
  const amdgpu_arguments arguments = {0};
  const amdgpu_services services = {0};
  unsigned char kernarg[256];
  amdgpu_dispatch dispatch;
  amdgpu_packet packet;
  const amdgpu_status status = amdgpu_dispatch_from_blocks(&dispatch, one, one);
  return status ? status : amdgpu_launch(&kernel, NULL, 0, &dispatch, &arguments, &services, &submission, kernarg, sizeof kernarg, &packet);
}

/* The bits that are listed, or all of them for a refusal. */
amdgpu_u64 list_hidden(amdgpu_u32 version, const char *kind, size_t offset, size_t size) {
  amdgpu_kernel_info kernel = {.version = version};
  return amdgpu_kernel_list_hidden(&kernel, kind, strlen(kind), offset, size) ? ~0ull : kernel.listed;
}

amdgpu_status set_field(amdgpu_kernel_descriptor *record, amdgpu_u32 processor, amdgpu_u32 field, amdgpu_u32 value, int found[4]) {
  amdgpu_status status = AMDGPU_OK;
  amdgpu_kernel_descriptor_sgprs first;
#define FIELD(index, name)                                                 \
  if (field == index) {                                                    \
    status = amdgpu_kernel_descriptor_set_##name(record, processor, value); \
    found[0] = (int)amdgpu_kernel_descriptor_get_##name(record, processor); \
  }
  FIELD(0, next_free_vgpr) FIELD(1, lds_size) FIELD(2, user_sgpr_count)
  FIELD(3, user_sgpr_kernarg_preload_offset) FIELD(4, tg_split)
  amdgpu_kernel_descriptor_initial_sgprs(record, processor, &first);
  found[1] = first.kernarg_preload, found[2] = first.workgroup_id_y, found[3] = first.workgroup_info;
  return status;
}

const char *without_plan(const launch *in, unsigned char *block, size_t size, unsigned char *packet) {
  amdgpu_dispatch dispatch;
  const char *error = make(in, &dispatch);
  (void)size, (void)packet;
  if (error) return error;
  TRY(amdgpu_fill_implicit_args(block, in->block_size, in->version, &dispatch, &in->services));
  return NULL;
}

/* What only C can get wrong: a dispatch that is zeroed or changed by hand, and a bad version. */
const char *by_hand(const launch *in, unsigned char *block, size_t size, unsigned char *packet) {
  amdgpu_dispatch dispatch = {0};
  (void)packet;
  if (size > 0 && make(in, &dispatch)) return NULL;
  if (size == 1) dispatch.grid[1] = 0;
  TRY(amdgpu_fill_implicit_args(block, 256, size == 2 ? 500 : 5, &dispatch, &in->services));
  return NULL;
}
