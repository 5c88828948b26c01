// A kernel launch as an OpenMP offload plugin makes it, with amdgpu_abi.h and no library.
//
// Such a plugin has a metadata reader of its own. Nothing here talks to a GPU: the result is the
// bytes that would go to one.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "amdgpu_abi.h"

// What the plugin's reader found in a code object.
struct Metadata {
  struct Argument {
    std::string value_kind;
    uint32_t offset, size, pointee_align;
  };
  uint8_t elf_abi_version, elf_processor;
  uint32_t kernarg_size;
  amdgpu_kernel_info keys; // Each key that has a member of its name.
  amdgpu_kernel_descriptor descriptor;
  std::vector<Argument> args;
};

class Kernel {
public:
  explicit Kernel(const Metadata &metadata) {
    amdgpu_kernel_info info = metadata.keys;
    info.version = amdgpu_version_from_elf(metadata.elf_abi_version);
    info.kernarg_segment_size = metadata.kernarg_size;
    amdgpu_kernel_descriptor_raise(&metadata.descriptor, metadata.elf_processor, &info);
    amdgpu_kernel_set_limits(&info, metadata.elf_processor);
    const auto is_hidden = [](const Metadata::Argument &arg) { return arg.value_kind.rfind("hidden_", 0) == 0; };
    size_t explicit_end = 0;
    for (const auto &arg : metadata.args) {
      if (is_hidden(arg)) continue;
      const bool is_local = arg.value_kind == "dynamic_shared_pointer";
      parameters.push_back({arg.offset, arg.size, is_local, arg.pointee_align});
      explicit_end = std::max<size_t>(explicit_end, size_t{arg.offset} + arg.size);
    }
    const size_t block = amdgpu_block_offset(info.version, explicit_end);
    for (const auto &arg : metadata.args) {
      if (!is_hidden(arg)) continue;
      const std::string &kind = arg.value_kind;
      if (amdgpu_status status = amdgpu_kernel_list_hidden(&info, kind.data(), kind.size(), arg.offset - block, arg.size))
        throw std::runtime_error(kind + ": " + amdgpu_status_text(status));
    }
    // An optimised kernel may list nothing, and then it has no block.
    if (info.listed && metadata.kernarg_size > block)
      info.block_size = static_cast<uint32_t>(metadata.kernarg_size - block);
    if (amdgpu_status status = amdgpu_plan_kernel(&plan, &info, parameters.data(), parameters.size()))
      throw std::runtime_error(amdgpu_status_text(status));
  }
  // The plan points into `parameters`.
  Kernel(const Kernel &) = delete;
  Kernel &operator=(const Kernel &) = delete;

  amdgpu_status launch(const uint32_t teams[3], const uint32_t threads[3], uint32_t dynamic_lds,
                       const amdgpu_arguments &arguments, const amdgpu_services &services,
                       const amdgpu_submission &submission, void *kernarg, size_t room,
                       amdgpu_packet &packet) const {
    amdgpu_dispatch dispatch;
    if (amdgpu_status status = amdgpu_dispatch_from_blocks(&dispatch, teams, threads)) return status;
    if (amdgpu_status status = amdgpu_dispatch_set_dynamic_lds(&dispatch, dynamic_lds)) return status;
    return amdgpu_launch_planned(&plan, &dispatch, &arguments, &services, &submission, kernarg, room, &packet);
  }

private:
  std::vector<amdgpu_parameter> parameters;
  amdgpu_kernel_plan plan;
};

int main() {
  amdgpu_kernel_info keys = {};
  keys.group_segment_fixed_size = 64;
  keys.max_flat_workgroup_size = 256;
  const Kernel kernel({/*elf_abi_version=*/3, /*elf_processor=*/0x3f, /*kernarg_size=*/264, keys,
                       /*descriptor=*/{},
                       {{"by_value", 0, 4, 0},
                        {"hidden_block_count_x", 8, 4, 0},
                        {"hidden_group_size_x", 20, 2, 0},
                        {"hidden_hostcall_buffer", 88, 8, 0}}});
  const uint32_t teams[3] = {120, 1, 1}, threads[3] = {256, 1, 1};
  int32_t value = 7;
  void *const values[] = {&value};
  const size_t sizes[] = {sizeof value};
  alignas(16) unsigned char kernarg[264];
  const amdgpu_submission submission =
      amdgpu_submission_of(/*kernel_object=*/0x7f0000002000, reinterpret_cast<uintptr_t>(kernarg));
  amdgpu_services services = {};
  amdgpu_packet packet;
  const auto launch = [&](uint32_t dynamic_lds) {
    const amdgpu_status status = kernel.launch(teams, threads, dynamic_lds, {1, values, sizes},
                                               services, submission, kernarg, sizeof kernarg, packet);
    if (status != AMDGPU_OK) std::printf("refused: %s\n", amdgpu_status_text(status));
    return status;
  };

  if (launch(100) != AMDGPU_ERROR_MISSING_HOSTCALL_BUFFER) return 1;
  services.hostcall_buffer = 0x7f0000001000;
  if (launch(1 << 16) != AMDGPU_ERROR_LDS_OVER_LIMIT || launch(100) != AMDGPU_OK) return 1;

  // A real plugin takes this slot from its queue, and rings the doorbell afterwards.
  amdgpu_dispatch_packet slot;
  amdgpu_packet_publish(&packet, &slot);
  amdgpu_implicit_args_v5 block;
  std::memcpy(&block, &kernarg[8], sizeof block);
  std::printf("%u teams of %u threads; grid %u; %u bytes of LDS\n", block.block_count_x,
              block.group_size_x, slot.grid_size_x, slot.group_segment_size);
  return block.block_count_x == 120 && slot.group_segment_size == 164 ? 0 : 1;
}
