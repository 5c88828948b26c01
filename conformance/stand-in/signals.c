/* Signals, as integers that are polled. A doorbell drains its queue in the caller's thread, so most
 * waits are over before they start. */
#include "stand_in.h"

#include <pthread.h>
#include <unistd.h>

static signal_state *state(hsa_signal_t signal) { return (signal_state *)signal.handle; }

hsa_status_t hsa_signal_create(hsa_signal_value_t initial, uint32_t count, const hsa_agent_t *agents,
                               hsa_signal_t *value) {
  signal_state *made = calloc(1, sizeof *made);
  made->value = initial;
  ANSWER(hsa_signal_t, (uint64_t)made);
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t initial, uint32_t count, const hsa_agent_t *agents,
                                   uint64_t attributes, hsa_signal_t *made) {
  return hsa_signal_create(initial, count, agents, made);
}

/* The memory stays, since a handler's thread may still poll it. */
hsa_status_t hsa_signal_destroy(hsa_signal_t signal) { return OK; }

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal) {
  return __atomic_load_n(&state(signal)->value, __ATOMIC_ACQUIRE);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  __atomic_store_n(&state(signal)->value, value, __ATOMIC_RELEASE);
  if (state(signal)->queue) drain(state(signal)->queue);
}

void hsa_signal_subtract_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  __atomic_fetch_sub(&state(signal)->value, value, __ATOMIC_ACQ_REL);
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) { return hsa_signal_load_scacquire(signal); }
void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { hsa_signal_store_screlease(signal, value); }
void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { hsa_signal_store_screlease(signal, value); }
void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { hsa_signal_subtract_screlease(signal, value); }
void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value) { hsa_signal_subtract_screlease(signal, -value); }

static bool holds(hsa_signal_value_t value, hsa_signal_condition_t condition, hsa_signal_value_t other) {
  switch (condition) {
  case HSA_SIGNAL_CONDITION_EQ: return value == other;
  case HSA_SIGNAL_CONDITION_NE: return value != other;
  case HSA_SIGNAL_CONDITION_LT: return value < other;
  default: return value >= other;
  }
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t other, uint64_t nanos, hsa_wait_state_t how) {
  for (uint64_t start = now();; usleep(500)) {
    hsa_signal_value_t value = hsa_signal_load_scacquire(signal);
    if (holds(value, condition, other) || now() - start >= nanos) return value;
  }
}

typedef struct {
  hsa_signal_t signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t other;
  hsa_amd_signal_handler handler;
  void *data;
} watch;

static void *serve(void *argument) {
  watch it = *(watch *)argument;
  free(argument);
  while (it.handler(hsa_signal_wait_scacquire(it.signal, it.condition, it.other, UINT64_MAX, 0), it.data)) {}
  return NULL;
}

/* A handler takes locks that its caller may hold, so it needs a thread of its own. */
hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t other, hsa_amd_signal_handler handler, void *data) {
  uint64_t start = now();
  pthread_t thread;
  watch *it = malloc(sizeof *it);
  *it = (watch){signal, condition, other, handler, data};
  if (pthread_create(&thread, NULL, serve, it) || pthread_detach(thread)) return HSA_STATUS_ERROR;
  stand_in_nanos += now() - start;
  return OK;
}
