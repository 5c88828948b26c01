/* The system: one CPU, and one GPU with one ISA. */
#include "stand_in.h"

#include <stdio.h>

static const char *device(void) { return getenv("STAND_IN_DEVICE"); }

hsa_status_t hsa_init(void) { return OK; }
hsa_status_t hsa_shut_down(void) { return OK; }

hsa_status_t hsa_status_string(hsa_status_t status, const char **value) {
  ANSWER(const char *, "the stand-in for HSA refuses this");
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
  switch ((int)attribute) {
  case HSA_SYSTEM_INFO_TIMESTAMP: ANSWER(uint64_t, now());
  case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: ANSWER(uint64_t, 1000000000);
  case 0x201 ... 0x206: ANSWER(bool, false); /* AMD's optional features, from SVM to xnack */
  default: return UNKNOWN;
  }
}

hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t major, uint16_t minor, bool *value) {
  ANSWER(bool, false);
}

hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t agent, uint16_t major,
                                           uint16_t minor, bool *value) {
  ANSWER(bool, false);
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t major, size_t size, void *table) {
  memset(table, 0, size);
  return OK;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
  hsa_status_t status = visit((hsa_agent_t){CPU}, data);
  return status == OK && device() ? visit((hsa_agent_t){GPU}, data) : status;
}

static hsa_status_t zeroes(void *value, size_t size) {
  memset(value, 0, size);
  return OK;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  switch ((int)attribute) {
  case HSA_AGENT_INFO_NAME:
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
    zeroes(value, 64);
    if (agent.handle == GPU) memcpy(value, device(), strcspn(device(), ":"));
    return OK;
  case HSA_AGENT_INFO_VENDOR_NAME: return strcpy(value, "AMD"), OK;
  case HSA_AGENT_INFO_DEVICE: ANSWER(uint32_t, agent.handle == GPU ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
  case HSA_AGENT_INFO_FEATURE: ANSWER(uint32_t, agent.handle == GPU ? HSA_AGENT_FEATURE_KERNEL_DISPATCH : 0);
  /* From gfx10 on, a processor's name has four digits and its waves have 32 lanes. */
  case HSA_AGENT_INFO_WAVEFRONT_SIZE: ANSWER(uint32_t, strcspn(device(), ":") > 6 ? 32 : 64);
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM: return memcpy(value, (uint16_t[]){1024, 1024, 1024}, 6), OK;
  case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: ANSWER(uint32_t, 1024);
  case HSA_AGENT_INFO_GRID_MAX_DIM: ANSWER(hsa_dim3_t, UINT32_MAX, UINT32_MAX, UINT32_MAX);
  case HSA_AGENT_INFO_QUEUES_MAX: ANSWER(uint32_t, 128);
  case HSA_AGENT_INFO_QUEUE_MIN_SIZE: ANSWER(uint32_t, 64);
  case HSA_AGENT_INFO_QUEUE_MAX_SIZE: ANSWER(uint32_t, 4096);
  case HSA_AGENT_INFO_VERSION_MAJOR:
  case HSA_AGENT_INFO_VERSION_MINOR: ANSWER(uint16_t, 1);
  case HSA_AGENT_INFO_EXTENSIONS: return zeroes(value, 128);
  case HSA_AGENT_INFO_CACHE_SIZE:
  case HSA_AMD_AGENT_INFO_HDP_FLUSH: return zeroes(value, 16);
  /* HIP bounds a cooperative launch by these. */
  case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: ANSWER(bool, true);
  case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
  case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: ANSWER(uint32_t, 64);
  case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: ANSWER(uint32_t, 32);
  case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: ANSWER(uint32_t, 4);
  case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: ANSWER(uint32_t, 1000);
  /* A runtime gives up without these, and no launch depends on them. */
  case HSA_AGENT_INFO_PROFILE:
  case HSA_AMD_AGENT_INFO_CHIP_ID:
  case HSA_AMD_AGENT_INFO_CACHELINE_SIZE:
  case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
  case HSA_AMD_AGENT_INFO_BDFID:
  case HSA_AMD_AGENT_INFO_MEMORY_WIDTH:
  case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:
  case HSA_AMD_AGENT_INFO_DOMAIN:
  case HSA_AMD_AGENT_INFO_ASIC_REVISION:
  case 0xa10a: ANSWER(uint32_t, 0); /* NUM_SDMA_ENG, which Debian 12's header lacks */
  case 0xa114 ... 0xa115: return zeroes(value, 8); /* MEMORY_PROPERTIES and AQL_EXTENSIONS, likewise */
  case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: ANSWER(bool, false);
  case HSA_AMD_AGENT_INFO_UUID: return strcpy(value, "GPU-XX"), OK;
  default: return UNKNOWN;
  }
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*visit)(hsa_isa_t, void *), void *data) {
  return agent.handle == GPU ? visit((hsa_isa_t){GPU}, data) : OK;
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
  char name[128];
  /* The length counts the zero at the end, as in ROCr's Isa::GetInfo. */
  uint32_t length = snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%.64s", device()) + 1;
  switch (attribute) {
  case HSA_ISA_INFO_NAME_LENGTH: ANSWER(uint32_t, length);
  case HSA_ISA_INFO_NAME: return memcpy(value, name, length), OK;
  default: return UNKNOWN;
  }
}
