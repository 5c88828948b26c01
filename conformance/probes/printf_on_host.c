/* Stands in for the GPU, so that a kernel's printf and AMD's __printf_alloc can run on our block. */
const int __oclc_ABI_version = 500;
static const void *block;

const void *host_implicitarg_ptr(void) { return block; }

void k(int zero);

void launch(const void *given) {
  block = given;
  k(0);
}
