// A kernel launch as an OpenMP offload plugin makes it, with amdgpu_abi.h and no library.
//
// Such a plugin already knows each kernel's segment sizes and limits, and does not read its list of
// hidden arguments. Nothing here talks to a GPU: the result is the bytes that would go to one.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

#include "amdgpu_abi.h"

class Kernel {
public:
  Kernel(uint8_t elf_abi_version, uint32_t kernarg_size, uint32_t explicit_size, uint32_t lds,
         uint32_t max_threads)
      : kernarg_size(kernarg_size), explicit_size(explicit_size) {
    info.version = amdgpu_version_from_elf(elf_abi_version);
    info.group_segment_fixed_size = lds;
    info.max_flat_workgroup_size = max_threads;
    // An optimised kernel may have no block, and then its segment ends with its own arguments.
    block_offset = static_cast<uint32_t>(amdgpu_block_offset(info.version, explicit_size));
    info.block_size = kernarg_size > block_offset ? kernarg_size - block_offset : 0;
  }

  amdgpu_status launch(const uint32_t teams[3], const uint32_t threads[3], uint32_t dynamic_lds,
                       const void *args, const amdgpu_services &services,
                       std::vector<unsigned char> &kernarg, amdgpu_dispatch_packet &packet) const {
    amdgpu_dispatch dispatch;
    if (amdgpu_status status = amdgpu_dispatch_from_blocks(&dispatch, teams, threads)) return status;
    if (amdgpu_status status = amdgpu_dispatch_set_dynamic_lds(&dispatch, dynamic_lds)) return status;
    // This checks the kernel's limits, so it comes before anything is written.
    if (amdgpu_status status = amdgpu_fill_packet(&info, &dispatch, &packet)) return status;

    kernarg.resize(kernarg_size);
    std::memcpy(kernarg.data(), args, explicit_size);
    packet.kernarg_address = reinterpret_cast<uintptr_t>(kernarg.data());
    if (info.block_size == 0) return AMDGPU_OK;
    return amdgpu_fill_implicit_args(&kernarg[block_offset], info.block_size, info.version,
                                     &dispatch, &services);
  }

private:
  amdgpu_kernel_info info = {};
  uint32_t kernarg_size, explicit_size, block_offset;
};

int main() {
  const Kernel kernel(/*elf_abi_version=*/3, /*kernarg_size=*/264, /*explicit_size=*/4, /*lds=*/64,
                      /*max_threads=*/256);
  amdgpu_services services = {};
  services.hostcall_buffer = 0x7f0000001000;
  const uint32_t teams[3] = {120, 1, 1}, threads[3] = {256, 1, 1}, too_many[3] = {512, 1, 1};
  const int32_t argument = 7;
  std::vector<unsigned char> kernarg;
  amdgpu_dispatch_packet packet = {};

  if (amdgpu_status status = kernel.launch(teams, threads, 100, &argument, services, kernarg, packet)) {
    std::fprintf(stderr, "%s\n", amdgpu_status_text(status));
    return 1;
  }
  amdgpu_implicit_args_v5 block;
  std::memcpy(&block, &kernarg[8], sizeof block);
  std::printf("%u teams of %u threads; grid %u; %u bytes of LDS, %u of them dynamic\n",
              block.block_count_x, block.group_size_x, packet.grid_size_x,
              packet.group_segment_size, block.dynamic_lds_size);

  const amdgpu_status refused = kernel.launch(teams, too_many, 0, &argument, services, kernarg, packet);
  std::printf("refused: %s\n", amdgpu_status_text(refused));
  return block.block_count_x == 120 && packet.group_segment_size == 164 && refused != AMDGPU_OK ? 0 : 1;
}
