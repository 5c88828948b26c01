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

/* Reads a bare code object in place and plans every kernel. */
void load_and_plan_all(const void *bytes, size_t size) {
  amdgpu_file *file;
  amdgpu_object *object;
  amdgpu_object_info info;
  if (amdgpu_file_open(bytes, size, &file) || amdgpu_object_open(file, 0, &object) ||
      amdgpu_object_describe(object, &info))
    abort();
  for (size_t i = 0; i < info.kernel_count; i++) {
    const amdgpu_kernel *kernel;
    if (amdgpu_object_kernel(object, i, &kernel)) abort();
    plan(kernel);
  }
  amdgpu_object_close(object);
  amdgpu_file_close(file);
}

/* Opens, reads and closes a code object through the library, and returns its kernels. */
size_t read_object(const void *bytes, size_t size) {
  amdgpu_file *file;
  amdgpu_object *object;
  amdgpu_object_info info;
  if (amdgpu_file_open(bytes, size, &file) || amdgpu_object_open(file, 0, &object) ||
      amdgpu_object_describe(object, &info))
    abort();
  amdgpu_object_close(object);
  amdgpu_file_close(file);
  return info.kernel_count;
}
