/* Queues, whose packets complete as soon as the doorbell rings. */
#include "stand_in.h"

#include <hsa/amd_hsa_queue.h>

typedef struct {
  /* HIP reads the apertures from AMD's longer form of a queue. */
  amd_queue_t amd;
  bool is_draining;
} queue_state;

static amd_queue_t *amd(const hsa_queue_t *queue) { return (amd_queue_t *)queue; }

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **value) {
  hsa_kernel_dispatch_packet_t *ring = aligned_alloc(64, size * sizeof *ring);
  for (uint32_t i = 0; i < size; i++) ring[i] = (hsa_kernel_dispatch_packet_t){.header = HSA_PACKET_TYPE_INVALID};
  queue_state *made = aligned_alloc(_Alignof(queue_state), sizeof *made);
  *made = (queue_state){.amd = {
      .hsa_queue = {.type = type, .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH, .base_address = ring, .size = size},
      .group_segment_aperture_base_hi = 0x10000,
      .private_segment_aperture_base_hi = 0x20000,
  }};
  hsa_queue_t *queue = &made->amd.hsa_queue;
  hsa_signal_create(-1, 0, NULL, &queue->doorbell_signal);
  ((signal_state *)queue->doorbell_signal.handle)->queue = queue;
  ANSWER(hsa_queue_t *, queue);
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue) { return free(queue->base_address), free(queue), OK; }

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t count) {
  return __atomic_fetch_add(&amd(queue)->write_dispatch_id, count, __ATOMIC_ACQ_REL);
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t count) {
  return hsa_queue_add_write_index_screlease(queue, count);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue) { return amd(queue)->write_dispatch_id; }
uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue) { return amd(queue)->read_dispatch_id; }

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) {
  return __atomic_load_n(&amd(queue)->read_dispatch_id, __ATOMIC_ACQUIRE);
}

/* A barrier has nothing to wait for, and its completion signal is where a dispatch has it. */
void drain(hsa_queue_t *queue) {
  queue_state *state = (queue_state *)queue;
  while (__atomic_test_and_set(&state->is_draining, __ATOMIC_ACQUIRE)) {}
  for (uint64_t index = state->amd.read_dispatch_id; index < state->amd.write_dispatch_id; index++) {
    hsa_kernel_dispatch_packet_t *packet = queue->base_address;
    packet += index & (queue->size - 1);
    uint8_t type = __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE);
    if (type == HSA_PACKET_TYPE_INVALID) break;
    if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH && is_recording()) record(queue, packet);
    hsa_signal_t done = packet->completion_signal;
    packet->header = HSA_PACKET_TYPE_INVALID;
    __atomic_store_n(&state->amd.read_dispatch_id, index + 1, __ATOMIC_RELEASE);
    if (done.handle) hsa_signal_subtract_screlease(done, 1);
  }
  __atomic_clear(&state->is_draining, __ATOMIC_RELEASE);
}
