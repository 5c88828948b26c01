/* Memory pools, all of which hand out the host's memory. */
#include "stand_in.h"

enum {
  PAGE = 4096,
  HUGE_PAGE = 2 << 20,
  KERNARG = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
  FINE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
  COARSE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
};

/* A pool's handle is the address of its row. The one without flags is the LDS. */
static const struct pool {
  uint32_t owner, flags;
} pools[] = {{CPU, FINE}, {CPU, FINE | KERNARG}, {CPU, COARSE}, {GPU, COARSE}, {GPU, FINE}, {GPU, 0}};

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                                hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *data) {
  hsa_status_t status = OK;
  for (size_t i = 0; status == OK && i < sizeof pools / sizeof *pools; i++)
    if (pools[i].owner == agent.handle) status = visit((hsa_amd_memory_pool_t){(uint64_t)&pools[i]}, data);
  return status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t handle, hsa_amd_memory_pool_info_t attribute,
                                          void *value) {
  const struct pool *pool = (void *)handle.handle;
  switch ((int)attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT: ANSWER(uint32_t, pool->flags ? HSA_AMD_SEGMENT_GLOBAL : HSA_AMD_SEGMENT_GROUP);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: ANSWER(uint32_t, pool->flags);
  case HSA_AMD_MEMORY_POOL_INFO_SIZE: ANSWER(size_t, pool->flags ? 1ull << 32 : 65536);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: ANSWER(bool, pool->flags != 0);
  case HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL: ANSWER(bool, pool->owner == CPU);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT:
  case 18: ANSWER(size_t, PAGE); /* RUNTIME_ALLOC_REC_GRANULE, which Debian 12's header lacks */
  default: return UNKNOWN;
  }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t handle,
                                                hsa_amd_agent_memory_pool_info_t attribute, void *value) {
  const struct pool *pool = (void *)handle.handle;
  switch (attribute) {
  /* With the GPU's memory out of the CPU's reach, HIP keeps kernargs on the host and flushes no register. */
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS:
    ANSWER(uint32_t, agent.handle == CPU && pool->owner == GPU ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                                                               : HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: ANSWER(uint32_t, agent.handle != pool->owner);
  /* Without atomics on the link, HIP refuses each kernel that lists a hostcall buffer. */
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
    ANSWER(hsa_amd_memory_pool_link_info_t, .atomic_support_32bit = true, .atomic_support_64bit = true,
           .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE);
  default: return UNKNOWN;
  }
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t handle, size_t size, uint32_t flags, void **made) {
  /* Device-side malloc counts on this alignment of its slabs. */
  size_t align = size == HUGE_PAGE ? HUGE_PAGE : PAGE;
  if (posix_memalign(made, align, size + RECORDED_KERNARG)) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  /* So that a byte which no one wrote cannot pass for a zero. */
  if (((const struct pool *)handle.handle)->flags & KERNARG) memset(*made, 0xcd, size + RECORDED_KERNARG);
  return OK;
}

hsa_status_t hsa_amd_memory_pool_free(void *memory) { return free(memory), OK; }

hsa_status_t hsa_amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents, const uint32_t *flags,
                                         const void *memory) {
  return OK;
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size) { return memcpy(to, from, size), OK; }
