// A kernel to which HIP gives a hostcall buffer and a heap.
extern "C" __attribute__((global)) void services() {
  auto block = (const long *)__builtin_amdgcn_implicitarg_ptr();
  asm volatile("" ::"s"(block[10]), "s"(block[12]));
}
