/* What only C can get wrong: structs left zero or set by hand, and buffers of any size. */
#include <assert.h>
#include <string.h>

#include "amdgpu_abi.h"

static amdgpu_kernel_info kernel;
static amdgpu_dispatch dispatch;
static amdgpu_submission submission;
static amdgpu_services services;
static amdgpu_parameter parameters[2];
static amdgpu_arguments arguments;
static amdgpu_packet packet;
static unsigned char kernarg[4096];

/* A sound launch of a 272-byte segment, on a processor that the header is not told. */
static void reset(void) {
  static amdgpu_u64 value = 7;
  static void *const values[2] = {&value, &value};
  const amdgpu_u32 ones[3] = {1, 1, 1};
  kernel = (amdgpu_kernel_info){.version = 5, .block_size = 256, .listed = AMDGPU_HIDDEN_GROUP_SIZE_X};
  services = (amdgpu_services){0};
  submission = amdgpu_submission_of(0x4000, 0x8000);
  parameters[0] = (amdgpu_parameter){0, 8, 0, 0}, parameters[1] = (amdgpu_parameter){8, 8, 0, 0};
  arguments = (amdgpu_arguments){2, values, NULL};
  assert(!amdgpu_dispatch_from_blocks(&dispatch, ones, ones));
  memset(kernarg, 0xc5, sizeof kernarg);
  memset(&packet, 0xc5, sizeof packet);
}

static int is_untouched(const unsigned char *bytes, size_t size) {
  while (size && bytes[size - 1] == 0xc5) size--;
  return size == 0;
}

static amdgpu_status launch(size_t room) {
  const amdgpu_status status =
      amdgpu_launch(&kernel, parameters, 2, &dispatch, &arguments, &services, &submission, kernarg, room, &packet);
  assert(status == AMDGPU_OK ? is_untouched(kernarg + 272, sizeof kernarg - 272)
                             : is_untouched(kernarg, sizeof kernarg) && is_untouched(packet.bytes, 64));
  return status;
}

#define AFTER(change, status) (reset(), (change), assert(launch(sizeof kernarg) == (status)))
#define ZERO(object) memset(&(object), 0, sizeof(object))

static void launches(void) {
  AFTER(dispatch.dynamic_lds = 32768, AMDGPU_OK);
  AFTER(dispatch.dynamic_lds = 32769, AMDGPU_ERROR_LDS_OVER_LIMIT);
  AFTER((amdgpu_kernel_set_limits(&kernel, 0xfe), dispatch.dynamic_lds = 1 << 30), AMDGPU_ERROR_LDS_OVER_LIMIT);
  AFTER(dispatch.grid[1] = 65537, AMDGPU_ERROR_GROUP_ID_WRAPS_Y);
  AFTER(dispatch.cluster[0] = dispatch.grid[0] = 2, AMDGPU_ERROR_CLUSTERS_UNSUPPORTED);
  AFTER(ZERO(kernel), AMDGPU_ERROR_UNKNOWN_VERSION);
  AFTER(kernel.version = 500, AMDGPU_ERROR_UNKNOWN_VERSION);
  AFTER(kernel.listed = 0, AMDGPU_ERROR_NOTHING_LISTED);
  AFTER(kernel.block_size = 0, AMDGPU_ERROR_BLOCK_TOO_SHORT);
  AFTER(kernel.listed |= AMDGPU_HIDDEN_HEAP_V1, AMDGPU_ERROR_MISSING_HEAP_V1);
  AFTER(kernel.kernarg_segment_size = 272, AMDGPU_OK);
  AFTER(kernel.kernarg_segment_size = 264, AMDGPU_ERROR_ARGUMENTS_MISMATCH);
  /* The list lacks a third parameter, or the block is said to be shorter than it is. */
  AFTER(kernel.kernarg_segment_size = 280, AMDGPU_ERROR_ARGUMENTS_MISMATCH);
  AFTER((kernel.kernarg_segment_size = 272, kernel.block_size = 56), AMDGPU_ERROR_ARGUMENTS_MISMATCH);
  AFTER(ZERO(dispatch), AMDGPU_ERROR_GROUP_TOO_SMALL_X);
  AFTER(ZERO(arguments), AMDGPU_ERROR_ARGUMENTS_MISMATCH);
  AFTER(arguments.values = NULL, AMDGPU_ERROR_ARGUMENTS_MISMATCH);
  AFTER(arguments.count = AMDGPU_ARGUMENTS_PACKED, AMDGPU_ERROR_ARGUMENTS_MISMATCH);
  AFTER(ZERO(submission), AMDGPU_ERROR_NULL_KERNEL_OBJECT);
  AFTER(submission = ((amdgpu_submission){.kernel_object = 64, .kernarg_address = 64}),
        AMDGPU_ERROR_UNINITIALIZED_SUBMISSION);
  AFTER(submission.barrier = submission.acquire_scope = submission.release_scope = 0, AMDGPU_OK);
  AFTER(submission.kernarg_address = 0, AMDGPU_ERROR_NULL_KERNARG_ADDRESS);
  assert(amdgpu_make_packet(&kernel, &dispatch, &submission, &packet) == AMDGPU_ERROR_NULL_KERNARG_ADDRESS);
  AFTER(parameters[1].offset = 4, AMDGPU_ERROR_OVERLAPPING_ARGUMENTS);
}

static void no_services(void) {
  reset();
  assert(!amdgpu_launch(&kernel, parameters, 2, &dispatch, &arguments, NULL, &submission, kernarg, 272, &packet));
  kernel.listed |= AMDGPU_HIDDEN_HEAP_V1;
  assert(amdgpu_launch(&kernel, parameters, 2, &dispatch, &arguments, NULL, &submission, kernarg, 272, &packet) ==
         AMDGPU_ERROR_MISSING_HEAP_V1);
}

static void plans_left_zero(void) {
  static const amdgpu_kernel_plan plan;
  static const amdgpu_block_plan block_plan;
  reset();
  arguments.count = 0;
  assert(amdgpu_launch_planned(&plan, &dispatch, &arguments, &services, &submission, kernarg, 272, &packet) ==
         AMDGPU_ERROR_UNKNOWN_VERSION);
  assert(amdgpu_fill_block(&block_plan, &dispatch, kernarg, 272) == AMDGPU_ERROR_UNKNOWN_VERSION);
}

static void sizes(void) {
  const amdgpu_kernel_descriptor descriptor = {.kernarg_size = 64};
  reset();
  kernel.listed = kernel.block_size = 0;
  amdgpu_kernel_descriptor_raise(&descriptor, /*gfx90a*/ 0x3f, &kernel);
  assert(launch(16) == AMDGPU_ERROR_BLOCK_TOO_SHORT && launch(64) == AMDGPU_OK);
  assert(kernarg[8] == 7 && kernarg[63] == 0 && kernarg[64] == 0xc5);

  /* A packed buffer may be the segment itself. */
  void *const buffer = kernarg;
  const size_t size = 16;
  arguments = (amdgpu_arguments){AMDGPU_ARGUMENTS_PACKED, &buffer, &size};
  assert(launch(64) == AMDGPU_OK && kernarg[0] == 7 && kernarg[8] == 7);
}

/* The manual's recipe for a runtime that has no list of hidden arguments. */
static void blocks(void) {
  amdgpu_block_plan plan = {0};
  reset();
  assert(amdgpu_fill_block(&plan, &dispatch, kernarg, 256) == AMDGPU_ERROR_UNKNOWN_VERSION);
  kernel = (amdgpu_kernel_info){.version = 4, .block_size = 56};
  assert(amdgpu_plan_block(&plan, &kernel, &services) == AMDGPU_ERROR_NOTHING_LISTED);
  kernel.listed = amdgpu_hidden_within(4, 56) & ~AMDGPU_HIDDEN_PRINTF_BUFFER;
  assert(amdgpu_plan_block(&plan, &kernel, &services) == AMDGPU_ERROR_MISSING_HOSTCALL_BUFFER);
  services.explicit_nulls = AMDGPU_HIDDEN_HOSTCALL_BUFFER;
  dispatch.global_offset[2] = 9;
  assert(!amdgpu_plan_block(&plan, &kernel, &services) && !amdgpu_fill_block(&plan, &dispatch, kernarg, 4096));
  assert(kernarg[16] == 9 && kernarg[55] == 0 && is_untouched(kernarg + 56, sizeof kernarg - 56));
}

static void lists(void) {
  const char *names[4];
  amdgpu_u64 values[4];
  reset();
  assert(amdgpu_status_figures(AMDGPU_ERROR_LDS_OVER_LIMIT, &kernel, &dispatch, names, values) == 0);
  kernel.listed = 0;
  assert(amdgpu_kernel_list_hidden(&kernel, "hidden_newer", 12, 80, 8) == AMDGPU_ERROR_FOREIGN_HIDDEN_ARGUMENT);
  assert(amdgpu_kernel_list_hidden_bit(&kernel, AMDGPU_HIDDEN_HEAP_V1, 88, 8));
  assert(amdgpu_kernel_list_hidden_bit(&kernel, AMDGPU_HIDDEN_HEAP_V1, 96, 4));
  assert(amdgpu_kernel_list_hidden_bit(&kernel, AMDGPU_HIDDEN_HEAP_V1 | AMDGPU_HIDDEN_QUEUE_PTR, 96, 8));
  assert(amdgpu_kernel_list_hidden_bit(&kernel, 0, 0, 0));
  assert(!amdgpu_kernel_list_hidden(&kernel, "hidden_none", 11, 24, 8) && kernel.listed == 0);
  assert(!amdgpu_kernel_list_hidden_bit(&kernel, AMDGPU_HIDDEN_HEAP_V1, 96, 8) && kernel.listed == 1 << 16);
  kernel.version = 4;
  assert(amdgpu_kernel_list_hidden_bit(&kernel, AMDGPU_HIDDEN_HEAP_V1, 96, 8));
  kernel.version = 0;
  assert(amdgpu_kernel_list_hidden_bit(&kernel, AMDGPU_HIDDEN_HEAP_V1, 96, 8) == AMDGPU_ERROR_UNKNOWN_VERSION);
}

int main(void) {
  launches(), no_services(), plans_left_zero(), sizes(), blocks(), lists();
  return 0;
}
