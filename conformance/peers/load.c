/* The C side of the benchmarks of loading. */
#include <stdlib.h>

#include "amdgpu_abi_loader.h"

static void plan(const amdgpu_kernel *kernel) {
  const amdgpu_services services = {.explicit_nulls = ~0ull};
  amdgpu_plan *made;
  if (amdgpu_plan_create(kernel, &services, &made)) abort();
  amdgpu_plan_destroy(made);
}

void open_and_plan(const char *path, const char *device, const char *name) {
  amdgpu_module *module;
  amdgpu_found_kernel found;
  if (amdgpu_module_open(path, device, NULL, &module) || amdgpu_module_find_kernel(module, name, &found))
    abort();
  plan(found.kernel);
  amdgpu_module_close(module);
}

static void keep(void *context) { (void)context; }

/* Opens a bare code object in place, plans every kernel if asked to, and returns their number. */
size_t load(const void *bytes, size_t size, const char *device, bool plans) {
  const amdgpu_source source = {.bytes = bytes, .size = size, .release = keep};
  amdgpu_module *module;
  const amdgpu_object *object;
  amdgpu_object_info info;
  if (amdgpu_modules_open(&source, &device, 1, NULL, &module, NULL) ||
      amdgpu_module_object(module, 0, &object) || amdgpu_object_describe(object, &info))
    abort();
  for (size_t i = 0; plans && i < info.kernel_count; i++) {
    const amdgpu_kernel *kernel;
    if (amdgpu_object_kernel(object, i, &kernel)) abort();
    plan(kernel);
  }
  amdgpu_module_close(module);
  return info.kernel_count;
}
