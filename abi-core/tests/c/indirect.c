/* A patch gives what a launch of that many groups would have been, or it changes nothing. */
#include <assert.h>
#include <string.h>

#include "amdgpu_abi.h"

typedef struct {
  amdgpu_packet packet;
  amdgpu_u64 block[33];
} launch;

static amdgpu_kernel_info kernel;
static amdgpu_u32 group[3], cluster[3];

static amdgpu_status make(launch *out, const amdgpu_u32 counts[3]) {
  const amdgpu_arguments none = {0};
  const amdgpu_services services = {0};
  const amdgpu_submission submission = amdgpu_submission_of(0x4000, 0x8000);
  amdgpu_dispatch dispatch;
  amdgpu_status status = amdgpu_dispatch_from_blocks(&dispatch, counts, group);
  memset(out, 0xc5, sizeof *out);
  if (!status) status = amdgpu_dispatch_set_cluster(&dispatch, cluster);
  return status ? status : amdgpu_launch(&kernel, NULL, 0, &dispatch, &none, &services, &submission, out->block,
                                         sizeof out->block, &out->packet);
}

static amdgpu_status patch(launch *it, const amdgpu_u32 counts[3]) {
  const launch before = *it;
  const amdgpu_status status = amdgpu_patch_group_counts(&it->packet, it->block, kernel.block_size, kernel.version,
                                                         counts[0], counts[1], counts[2]);
  assert(status == AMDGPU_OK || !memcmp(it, &before, sizeof before));
  return status;
}

static amdgpu_u32 below(amdgpu_u32 limit) {
  static amdgpu_u64 state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (amdgpu_u32)(state >> 32) % limit;
}

static void describe(amdgpu_u32 version, amdgpu_u32 block_size) {
  kernel = (amdgpu_kernel_info){.version = version, .block_size = block_size, .has_clusters = 1, .has_wide_group_ids = 1};
  kernel.listed = block_size ? amdgpu_hidden_within(version, version < 5 ? 24 : 66) : 0;
}

/* Words that a slot may start with: zero, and a done and a whole packet of each sort. */
static const amdgpu_u32 stale[] = {0, 0x00010001, 0x03030001, 0x00011502, 0x03031500};

static void seeded(void) {
  unsigned reached[128] = {0};
  for (int round = 0; round < 20000; round++) {
    const int in_clusters = round % 2;
    amdgpu_u32 counts[3];
    launch patched, direct;
    describe(3 + below(4), below(2) ? 56 : below(30));
    for (int axis = 0; axis < 3; axis++) {
      group[axis] = 1 + below(10), cluster[axis] = in_clusters ? 1 + below(axis ? 2 : 4) : 1;
      counts[axis] = (1 + below(below(8) ? 100 : 1u << below(31))) * (below(8) ? cluster[axis] : 1);
    }
    assert(!make(&patched, cluster));
    const int is_ordinary = patched.packet.bytes[0] == 2;
    const amdgpu_status expected = make(&direct, counts);
    /* Of two faults, a patch may name the other one. */
    if (in_clusters && expected >= AMDGPU_ERROR_GRID_TOO_LARGE_X && expected <= AMDGPU_ERROR_GRID_TOO_LARGE_Z) {
      assert(patch(&patched, counts) != AMDGPU_OK);
      continue;
    }
    if (is_ordinary && below(2)) {
      memcpy(&patched.packet, &stale[below(5)], 4);
      memcpy(&direct.packet, &patched.packet, 4);
    }
    const amdgpu_status status = patch(&patched, counts);
    assert(status == expected && (status || !memcmp(&patched, &direct, sizeof direct)));
    reached[status]++;
  }
  assert(reached[AMDGPU_OK] > 10000 && reached[AMDGPU_ERROR_GRID_TOO_LARGE_X]);
  assert(reached[AMDGPU_ERROR_RAGGED_CLUSTERS_Y] && reached[AMDGPU_ERROR_CLUSTER_COUNT_Z_TOO_LARGE]);
}

static void by_hand(void) {
  const amdgpu_u32 eight[3] = {8, 1, 1}, like_a_cluster[3] = {1, 1, 0x010102}, tall[3] = {1, 1, 0x111111};
  launch it;
  describe(5, 256);
  group[0] = 64, group[1] = group[2] = cluster[1] = cluster[2] = 1, cluster[0] = 2;
  for (int word = 0; word < 4; word++) {
    assert(!make(&it, cluster));
    memcpy(&it.packet, &stale[word], 4);
    assert(patch(&it, eight) == AMDGPU_ERROR_AMBIGUOUS_PACKET);
  }
  assert(!make(&it, cluster) && !patch(&it, eight) && !memcmp(it.packet.bytes + 12, "\4\0\0\0\1\0\1\0\2\1\1", 11));

  cluster[0] = 1;
  assert(!make(&it, like_a_cluster) && patch(&it, eight) == AMDGPU_ERROR_AMBIGUOUS_PACKET);
  assert(!make(&it, tall) && !patch(&it, eight) && !memcmp(it.packet.bytes + 12, "\0\2\0\0\1\0\0\0\1\0\0", 12));

  /* The new grid has no partial group, whatever the old one had. */
  memset((char *)it.block + 18, 1, 6);
  assert(!patch(&it, eight) && !memcmp((char *)it.block + 18, "\0\0\0\0\0", 6));
  kernel.version = 500;
  assert(patch(&it, eight) == AMDGPU_ERROR_UNKNOWN_VERSION);
}

int main(void) {
  seeded(), by_hand();
  return 0;
}
