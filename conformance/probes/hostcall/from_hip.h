/* HIP's own hostcall buffer and heap, with its listener running. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../peers/hip.h"

#define MUST(call) ((call) ? (fputs(#call " failed\n", stderr), _Exit(1)) : (void)0)

/* The words of a block of version 5, and of a hostcall buffer. */
enum { HOSTCALL_BUFFER = 10, HEAP = 12, BLOCK_WORDS = 32 };
enum { HEADERS, PAYLOADS, DOORBELL, FREE_STACK, READY_STACK, INDEX_MASK };

/* Launches the kernel of services.hip from $SERVICES_OBJECT, and takes its block from the stand-in's record. */
static void block_from_hip(uint64_t block[BLOCK_WORDS]) {
  enum { KERNARG_IN_RECORD = 104 };
  void *module, *function;
  MUST(hipInit(0) || hipModuleLoad(&module, getenv("SERVICES_OBJECT")));
  MUST(hipModuleGetFunction(&function, module, "services"));
  MUST(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) || hipStreamSynchronize(NULL));
  FILE *record = fopen(getenv("STAND_IN_RECORD"), "rb");
  MUST(!record || fseek(record, KERNARG_IN_RECORD, SEEK_SET));
  MUST(fread(block, 8, BLOCK_WORDS, record) != BLOCK_WORDS || fclose(record));
}
