// A kernel that writes back what it was launched with. It needs no device library, and takes the
// block's offsets from AMDGPUUsage's table for version 5, so that it does not rest on the project.
#define HIDDEN(type, offset) (*(constant type *)((constant char *)__builtin_amdgcn_implicitarg_ptr() + (offset)))
#define PACKET(type, offset) (*(constant type *)((constant char *)__builtin_amdgcn_dispatch_ptr() + (offset)))

// What the compiler calls for a record of printf. Only one work-item prints, so it needs no atomics,
// which not every PCIe link has.
global char *__printf_alloc(uint size) {
  global uint *header = (global uint *)HIDDEN(ulong, 72);
  uint used = header[0];
  if (size > header[1] - used) return 0;
  header[0] = used + size;
  return (global char *)(header + 2) + used;
}

global volatile uint initialised;

// The compiler calls these from an init kernel and a fini kernel, which the loader must launch.
__attribute__((constructor)) void start(void) { initialised = 1; }
__attribute__((destructor)) void finish(void) { printf("the fini kernel ran\n"); }

// The order of `out` is that of `expected` in src/report.rs.
kernel void report(global ulong *out, global uchar *visits, uchar small, ulong large) {
  // From clang 23 on, the builtins for these give a partial group its own size.
  uint group[3] = {HIDDEN(ushort, 12), HIDDEN(ushort, 14), HIDDEN(ushort, 16)};
  // The hardware's own ids show that the packet ran each work-item, and no other.
  uint x = __builtin_amdgcn_workgroup_id_x() * group[0] + __builtin_amdgcn_workitem_id_x();
  uint y = __builtin_amdgcn_workgroup_id_y() * group[1] + __builtin_amdgcn_workitem_id_y();
  uint z = __builtin_amdgcn_workgroup_id_z() * group[2] + __builtin_amdgcn_workitem_id_z();
  visits[(z * 32 + y) * 256 + x] = 1;
  if (x || y || z) return;

#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    out[axis] = PACKET(uint, 12 + 4 * axis);
    out[3 + axis] = HIDDEN(uint, 4 * axis) * group[axis] + HIDDEN(ushort, 18 + 2 * axis);
    out[6 + axis] = group[axis];
    out[9 + axis] = HIDDEN(ulong, 40 + 8 * axis);
  }
  out[12] = HIDDEN(ushort, 64);
  out[13] = (ulong)out;
  out[14] = (ulong)visits;
  out[15] = small;
  out[16] = large;
  out[17] = HIDDEN(ulong, 72);
  out[18] = HIDDEN(ulong, 200);
  out[19] = initialised;
  printf("hello from a group of %u by %u by %u\n", group[0], group[1], group[2]);
}
