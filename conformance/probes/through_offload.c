/* Makes a script's launches through LLVM's offload library, which takes the arguments already packed. */
#include <stdbool.h>

#include <OffloadAPI.h>

#include "script.h"

static ol_device_handle_t device;
static ol_queue_handle_t queues[2];
static ol_program_handle_t program;

static int status(ol_result_t result) {
  if (result) fprintf(stderr, "%s\n", result->Details);
  return result ? result->Code : 0;
}

static bool take_gpu(ol_device_handle_t candidate, void *unused) {
  ol_platform_handle_t platform;
  ol_platform_backend_t backend;
  MUST(status(olGetDeviceInfo(candidate, OL_DEVICE_INFO_PLATFORM, sizeof platform, &platform)));
  MUST(status(olGetPlatformInfo(platform, OL_PLATFORM_INFO_BACKEND, sizeof backend, &backend)));
  if (backend == OL_PLATFORM_BACKEND_AMDGPU) device = candidate;
  return !device;
}

static void start(void) {
  MUST(status(olInit()) || status(olIterateDevices(take_gpu, NULL)) || !device);
  MUST(status(olCreateQueue(device, &queues[0])) || status(olCreateQueue(device, &queues[1])));
}

static void load(const void *bytes, size_t size) { MUST(status(olCreateProgram(device, bytes, size, &program))); }

static int submit(launch *it) {
  ol_symbol_handle_t kernel;
  MUST(status(olGetSymbol(program, it->name, OL_SYMBOL_KIND_KERNEL, &kernel)));
  const unsigned *grid = it->grid, x = it->group[0], y = it->group[1], z = it->group[2];
  ol_kernel_launch_size_args_t sizes = {it->dims, {grid[0] / x, grid[1] / y, grid[2] / z}, {x, y, z}, it->dynamic_lds};
  ol_queue_handle_t queue = queues[it->queue];
  int launched = status(olLaunchKernel(queue, device, kernel, it->count ? it->packed : NULL, it->packed_size, &sizes));
  MUST(status(olSyncQueue(queue)));
  return launched;
}
