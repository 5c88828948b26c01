/* The C side of the benchmarks of loading. */
#include <stdlib.h>

#include "amdgpu_abi_loader.h"

static amdgpu_plan *plan(const amdgpu_kernel *kernel) {
  const amdgpu_services services = {.explicit_nulls = ~0ull};
  amdgpu_plan *made;
  if (amdgpu_plan_create(kernel, &services, &made)) abort();
  return made;
}

void open_and_plan(const char *path, const char *device, const char *name) {
  amdgpu_module *module;
  amdgpu_found_kernel found;
  if (amdgpu_module_open(path, device, NULL, &module) || amdgpu_module_find_kernel(module, name, &found))
    abort();
  amdgpu_plan_destroy(plan(found.kernel));
  amdgpu_module_close(module);
}

static void keep(void *context) { (void)context; }

static amdgpu_module *open_in_place(const void *bytes, size_t size, const char *device) {
  const amdgpu_source source = {.bytes = bytes, .size = size, .release = keep};
  amdgpu_module *module;
  if (amdgpu_modules_open(&source, &device, 1, NULL, &module, NULL)) abort();
  return module;
}

void open_and_close(const void *bytes, size_t size, const char *device) {
  amdgpu_module_close(open_in_place(bytes, size, device));
}

/* Opens `count` bare code objects and plans their `kernels`. Like HIP, it keeps all until all are made. */
void load(const void *const *objects, const size_t *sizes, size_t count, size_t kernels, const char *device) {
  amdgpu_module *modules[count];
  amdgpu_plan **plans = malloc(kernels * sizeof *plans), **next = plans;
  for (size_t i = 0; i < count; i++) {
    const amdgpu_object *object;
    amdgpu_object_info info;
    modules[i] = open_in_place(objects[i], sizes[i], device);
    if (!plans || amdgpu_module_object(modules[i], 0, &object) || amdgpu_object_describe(object, &info)) abort();
    for (size_t k = 0; k < info.kernel_count; k++) {
      const amdgpu_kernel *kernel;
      if (next == plans + kernels || amdgpu_object_kernel(object, k, &kernel)) abort();
      *next++ = plan(kernel);
    }
  }
  while (next > plans) amdgpu_plan_destroy(*--next);
  for (size_t i = 0; i < count; i++) amdgpu_module_close(modules[i]);
  free(plans);
}
