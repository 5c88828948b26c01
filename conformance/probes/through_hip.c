/* Makes a script's launches through HIP, which places each argument itself. */
#include "../peers/hip.h"
#include "script.h"

static void *streams[2], *module;

static void start(void) { MUST(hipInit(0) || hipStreamCreate(&streams[0]) || hipStreamCreate(&streams[1])); }

static void load(const void *bytes, size_t size) { MUST(hipModuleLoadData(&module, bytes)); }

static int submit(launch *it) {
  void *function, *stream = streams[it->queue];
  MUST(hipModuleGetFunction(&function, module, it->name));
  const unsigned *grid = it->grid, x = it->group[0], y = it->group[1], z = it->group[2];
  switch (it->call) {
  case BY_GRID:
    return hipExtModuleLaunchKernel(function, grid[0], grid[1], grid[2], x, y, z, it->dynamic_lds, stream,
                                    it->values, NULL, NULL, NULL, 0);
  case COOPERATIVE:
    return hipModuleLaunchCooperativeKernel(function, grid[0] / x, grid[1] / y, grid[2] / z, x, y, z,
                                            it->dynamic_lds, stream, it->values);
  default:
    return hipModuleLaunchKernel(function, grid[0] / x, grid[1] / y, grid[2] / z, x, y, z, it->dynamic_lds, stream,
                                 it->values, NULL);
  }
}
