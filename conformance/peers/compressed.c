/* The C side of the benchmark of compressed bundles. */
#include <pthread.h>
#include <stdatomic.h>

#include "amdgpu_abi_loader.h"
#include "peak.c"

typedef struct {
  amdgpu_job job;
  void *work;
  size_t count;
  atomic_size_t next;
} jobs;

static void *run_jobs(void *shared) {
  jobs *all = shared;
  for (size_t index; (index = all->next++) < all->count;) all->job(all->work, index);
  return NULL;
}

/* Lends the calling thread and a new one. */
static void two_threads(void *context, size_t count, amdgpu_job job, void *work) {
  (void)context;
  jobs all = {job, work, count, 0};
  pthread_t other;
  if (pthread_create(&other, NULL, run_jobs, &all)) abort();
  run_jobs(&all);
  if (pthread_join(other, NULL)) abort();
}

static void plan_all(const amdgpu_object *object) {
  const amdgpu_services services = {.explicit_nulls = ~0ull};
  amdgpu_object_info info;
  if (amdgpu_object_describe(object, &info)) abort();
  for (size_t i = 0; i < info.kernel_count; i++) {
    const amdgpu_kernel *kernel;
    amdgpu_plan *plan;
    if (amdgpu_object_kernel(object, i, &kernel) || amdgpu_plan_create(kernel, &services, &plan)) abort();
    amdgpu_plan_destroy(plan);
  }
}

void load_bundles(const void *bytes, size_t size, const char *device, bool lends) {
  const amdgpu_open_options options = {.threads = lends ? two_threads : NULL};
  amdgpu_module *module;
  amdgpu_module_info info;
  if (amdgpu_module_open_bytes(bytes, size, device, &options, &module) || amdgpu_module_describe(module, &info))
    abort();
  for (size_t i = 0; i < info.object_count; i++) {
    const amdgpu_object *object;
    if (amdgpu_module_object(module, i, &object)) abort();
    plan_all(object);
  }
  amdgpu_module_close(module);
}

/* How far the peak since `start_peak` is above what is in use now. */
long released_bytes(void) {
  long peak = high_water_mark();
  start_peak();
  return peak - at_start;
}
