// What the kernels of src/verify/runtimes/corpus.rs are made of. No HIP header is installed.
#define KERNEL extern "C" __attribute__((global))
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))

template <int Size, int Align> struct alignas(Align) Bytes {
  char bytes[Size];
};
typedef float Float4 __attribute__((ext_vector_type(4)));

DEVICE volatile long sink;
extern SHARED int dynamic_lds[];

// The compiler lists the service that is at this offset of the block.
#define READ(offset) sink = ((const long *)__builtin_amdgcn_implicitarg_ptr())[offset / 8]
// It lists every service once the block's address escapes.
#define ESCAPE sink = (long)__builtin_amdgcn_implicitarg_ptr()
#define FIXED_LDS(count) SHARED volatile int fixed[count]; fixed[sink] = 1
#define DYNAMIC_LDS dynamic_lds[sink] = 1
#define FIXED_STACK(count) volatile int frame[count]; frame[sink] = 1
#define DYNAMIC_STACK ((volatile char *)__builtin_alloca(sink))[sink] = 1

#ifdef PRINTS
extern "C" DEVICE int printf(const char *, ...);
// The device library's, which is not linked since nothing runs.
extern "C" DEVICE __attribute__((used)) __attribute__((address_space(1))) char *__printf_alloc(unsigned) {
  return nullptr;
}
KERNEL void prints(int value) { printf("%d\n", value); }
#endif
