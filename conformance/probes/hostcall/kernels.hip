// Kernels that print, allocate and assert. Built as plain C++, they call the C library instead, one
// work-item after another. Each call's text starts with \1, and then with "#" and the work-item if it has one.
#ifdef __HIP__
#define DEVICE __attribute__((device))
#define KERNEL extern "C" __attribute__((global)) void
#define ITEM int(__builtin_amdgcn_workitem_id_x())
#define malloc __ockl_dm_alloc
#define free(block) __ockl_dm_dealloc((unsigned long)(block))

extern "C" {
DEVICE int printf(const char *, ...);
DEVICE void *__ockl_dm_alloc(unsigned long size);
DEVICE void __ockl_dm_dealloc(unsigned long address);
DEVICE long __ockl_fprintf_stderr_begin();
DEVICE long __ockl_fprintf_append_string_n(long message, const char *string, long size, int is_last);
DEVICE long __ockl_fprintf_append_args(long message, int count, long, long, long, long, long, long, long, int is_last);
}

// As a failed assert of HIP does, it sends one message to standard error and traps.
#define FAIL(format, item, expression)                                                                \
  do {                                                                                                \
    long message = __ockl_fprintf_append_string_n(__ockl_fprintf_stderr_begin(), format, sizeof format, 0); \
    message = __ockl_fprintf_append_args(message, 1, item, 0, 0, 0, 0, 0, 0, 0);                      \
    __ockl_fprintf_append_string_n(message, expression, sizeof expression, 1);                        \
    __builtin_trap();                                                                                 \
  } while (0)
#else
#include <stdio.h>
#include <stdlib.h>
#define DEVICE
#define KERNEL static void
#define FAIL(...) fprintf(stderr, __VA_ARGS__)
static int ITEM;
#endif

#define ASSERT(item, expression) \
  if (!(expression)) FAIL("\1#%d Assertion `%s' failed.\n", item, #expression)
#define TEN(text) text text text text text text text text text text

// The random calls, as `agreed` and `padded_strings`.
#include CALLS

KERNEL print() {
  const int item = ITEM;
  int bytes = agreed();
  bytes += printf("\1#%d %c %5.2f %p %lx\n", item, 'a' + item % 26, item / 7.0, (void *)(item + 1L), -1L * item);
  // The lanes of a wavefront send from 1 to 6 packets for this string, and some skip the next call.
  bytes += printf("\1#%d %s %d\n", item, TEN(TEN("abc")) + item, -item);
  if (item % 3 == 1) bytes += printf("\1#%d 100%% alone\n", item);
  printf("\1#%d printed %d bytes\n", item, bytes);
}

KERNEL pad_strings() { padded_strings(); }

KERNEL pad_a_string() { printf("\1%9s %d\n", "a", 1, 2); }

// Up to 3072 bytes come from slabs, and more straight from the host.
KERNEL allocate() {
  const int item = ITEM;
  const long sizes[] = {1, 16, 100, 3072, 3073, 5000, 20000};
  for (int round = 0; round < 3; round++) {
    long size = item == 70 ? 2 << 20 : sizes[(item + round) % 7], wrong = 0;
    volatile char *block = (char *)malloc(size);
    for (long at = 0; at < size; at += 1 + at / 64) block[at] = item;
    // Meanwhile the other lanes and wavefronts fill their blocks.
    printf("\1#%d has %ld bytes\n", item, size);
    for (long at = 0; at < size; at += 1 + at / 64) wrong += block[at] != char(item);
    free((char *)block);
    printf("\1#%d found %ld of them changed\n", item, wrong);
  }
  if (item % 100 == 9) printf("\1#%d is refused: %d\n", item, !malloc(1L << 60));
}

// The lanes that fail are in one wavefront, since its trap ends the program.
KERNEL fail() {
  const int item = ITEM;
  ASSERT(item, item < 70 || item > 80);
}

#ifndef __HIP__
int main() {
  for (auto kernel : (void (*[])()){KERNELS})
    for (ITEM = 0; ITEM < ITEMS; ITEM++) kernel();
}
#endif
