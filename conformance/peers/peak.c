/* The most memory that a part of a program adds to it, by Linux's count of resident pages. A whole
 * program's peak would be that of HIP's start, when it compiles kernels of its own. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

static long at_start;

static long high_water_mark(void) {
  char line[256];
  long kibibytes = -1;
  FILE *status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &kibibytes);
  if (kibibytes < 0 || fclose(status)) abort();
  return kibibytes * 1024;
}

void start_peak(void) {
  /* Otherwise what the heap has kept from earlier would be used for free. */
  malloc_trim(0);
  FILE *reset = fopen("/proc/self/clear_refs", "w");
  if (!reset || fputs("5", reset) < 0 || fclose(reset)) abort();
  at_start = high_water_mark();
}

long peak_bytes(void) { return high_water_mark() - at_start; }
