// Reads a code object's kernels with the function that LLVM's offload plugin uses.
#include <llvm/Frontend/Offloading/Utility.h>
#include <llvm/Support/MemoryBufferRef.h>

#include "timing.h"

int main(int argc, char **argv) {
  return time_files(argc, argv, [](const std::string &bytes) {
    using namespace llvm::offloading::amdgpu;
    llvm::StringMap<AMDGPUKernelMetaData> kernels;
    uint16_t version = 0;
    llvm::cantFail(getAMDGPUMetaDataFromImage(llvm::MemoryBufferRef(bytes, ""), kernels, version));
    return size_t{kernels.size()};
  });
}
