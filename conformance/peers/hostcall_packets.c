/* The packets that wavefronts send for a call of printf, as clang and AMD's device library make them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where our text goes: into a buffered stream of the C library, as HIP's does. */
void sink(const void *text, size_t size) {
  static FILE *file;
  if (!file) file = fopen("/dev/null", "w");
  if (!file || fwrite(text, 1, size, file) != size) abort();
}

/* Serves what is ready, and returns the nanoseconds that it took. */
typedef uint64_t (*serve_function)(void *context);

typedef struct {
  uint64_t next, active_lanes;
  uint32_t service, control;
} packet_header;

typedef struct {
  packet_header *headers;
  uint64_t (*payloads)[64][8], doorbell, free_stack, ready_stack, index_mask;
} hostcall_buffer;

/* Each of the first `waves` packets belongs to one wavefront. */
typedef struct {
  hostcall_buffer *buffer;
  serve_function serve;
  void *context;
  uint64_t waves, lanes;
  /* These add up the server's time and printf's results. */
  uint64_t nanos, bytes;
} device;

enum { PRINTF = 2, BEGIN = 1, END = 2, LENGTH_SHIFT = 5, ROW_BYTES = 56 };

/* Every lane sends one piece: `size` bytes, or else a number of its own for the conversion `letter`. */
static void send(device *it, uint64_t flags, const void *bytes, size_t size, char letter) {
  hostcall_buffer *buffer = it->buffer;
  for (uint64_t wave = 0; wave < it->waves; wave++) {
    for (uint64_t lane = 0; lane < it->lanes; lane++) {
      uint64_t *row = buffer->payloads[wave][lane], item = wave * it->lanes + lane;
      uint64_t mixed = (item + 1) * 0x9e3779b97f4a7c15, integer = mixed >> 32 >> item % 32;
      double real = (int32_t)(mixed >> 32) / 1234567.0;
      row[0] = (flags & BEGIN ? 0 : row[0] >> 8 << 8) | (size + 7) / 8 << LENGTH_SHIFT | flags;
      memset(row + 1, 0, ROW_BYTES);
      memcpy(row + 1, bytes ? bytes : strchr("efg", letter) ? (void *)&real : &integer, size);
    }
    buffer->headers[wave] = (packet_header){buffer->ready_stack, UINT64_MAX >> (64 - it->lanes), PRINTF, 1};
    buffer->ready_stack = wave + buffer->index_mask + 1;
  }
  it->nanos += it->serve(it->context);
  for (uint64_t wave = 0; wave < it->waves; wave++) {
    if (buffer->headers[wave].control & 1) abort();
    for (uint64_t lane = 0; flags & END && lane < it->lanes; lane++) it->bytes += buffer->payloads[wave][lane][0];
  }
}

static void send_string(device *it, const char *string, uint64_t last_flags) {
  size_t size = strlen(string) + 1;
  for (; size > ROW_BYTES; size -= ROW_BYTES, string += ROW_BYTES) send(it, 0, string, ROW_BYTES, 0);
  send(it, last_flags, string, size, 0);
}

/* Every lane prints a line. The stream, the format and each argument take a packet each. */
void print_lines(device *it, const char *format) {
  const char *next = strchr(format, '%');
  send(it, BEGIN, &(uint64_t){0}, 8, 0);
  send_string(it, format, next ? 0 : END);
  while (next) {
    char letter = *strpbrk(next, "duxefgs");
    next = strchr(next + 1, '%');
    if (letter == 's') send_string(it, "gemm_kernel.hip", next ? 0 : END);
    else send(it, next ? 0 : END, NULL, 8, letter);
  }
}
