// Unoptimised and for gfx803, this lists every hidden argument but printf's.
kernel void pointers(global int *out, local int *scratch) { *out = *scratch; }
kernel void byte(char unused) {}
kernel void none() {}
