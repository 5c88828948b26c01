/* The record of each dispatch, which `Record` in src/stand_in.rs reads. */
#include "stand_in.h"

#include <fcntl.h>
#include <hsa/amd_hsa_queue.h>
#include <sys/uio.h>
#include <unistd.h>

static int file = -1;

__attribute__((constructor)) static void open_file(void) {
  const char *path = getenv("STAND_IN_RECORD");
  if (path && (file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0) abort();
}

bool is_recording(void) { return file >= 0; }

void record(const hsa_queue_t *queue, const hsa_kernel_dispatch_packet_t *packet) {
  uint64_t base = 0;
  const symbol *kernel = kernel_at(packet->kernel_object, &base);
  const char *name = kernel ? kernel->name : "no kernel";
  /* HIP fills and copies memory with kernels of its own. */
  if (strstr(name, "__amd_rocclr_") == name) return;
  const amd_queue_t *amd = (const amd_queue_t *)queue;
  uint64_t facts[] = {(uint64_t)queue, amd->private_segment_aperture_base_hi, amd->group_segment_aperture_base_hi,
                      base, strlen(name)};
  static char none[RECORDED_KERNARG];
  struct iovec parts[] = {
      {facts, sizeof facts},
      {(void *)packet, sizeof *packet},
      {packet->kernarg_address ? packet->kernarg_address : none, RECORDED_KERNARG},
      {(void *)name, strlen(name)},
  };
  if (writev(file, parts, 4) < 0) abort();
}
