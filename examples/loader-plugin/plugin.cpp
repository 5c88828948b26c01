// Makes a launch of every kernel that a fat library has for a device, through the loader library.
//
//   loader-plugin librocrand.so.1 gfx90a:xnack-
//
// Nothing here talks to a GPU: the result is the bytes that would go to one.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "amdgpu_abi_loader.h"

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

// These stand for what HSA would give: where it loaded a code object, and memory for the GPU.
constexpr uint64_t loaded_at = 0x7f0000000000, kernarg_at = 0x7f1000000000;

static void must(amdgpu_loader_status status) {
  if (status != AMDGPU_LOADER_OK) throw std::runtime_error(amdgpu_loader_last_error());
}

static void must(amdgpu_status status) {
  if (status != AMDGPU_OK) throw std::runtime_error(amdgpu_status_text(status));
}

static void launch(const amdgpu_kernel *kernel) {
  amdgpu_kernel_details details;
  amdgpu_descriptor_info descriptor;
  must(amdgpu_kernel_describe(kernel, &details));
  must(amdgpu_kernel_find_descriptor(kernel, &descriptor));
  if (!descriptor.is_linked) throw std::runtime_error("the code is not linked");

  // Once for each kernel. A real plugin sets up each service in details.needs; here they are null.
  amdgpu_services services = {};
  services.explicit_nulls = details.needs;
  amdgpu_plan *created;
  must(amdgpu_plan_create(kernel, &services, &created));
  const Owned<amdgpu_plan> plan(created, amdgpu_plan_destroy);
  amdgpu_plan_info info;
  must(amdgpu_plan_describe(plan.get(), &info));

  // A real plugin gets these pointers from its caller, as hipLaunchKernel does.
  std::vector<unsigned char> zeroes(info.kernarg_size), kernarg(info.kernarg_size);
  size_t local_bytes = 64; // An OpenCL `local` pointer takes a size of LDS.
  std::vector<void *> values;
  for (size_t index = 0; values.size() < info.explicit_count; index++) {
    amdgpu_argument argument;
    must(amdgpu_kernel_argument(kernel, index, &argument));
    const bool is_local = std::string(argument.value_kind.data, argument.value_kind.size) == "dynamic_shared_pointer";
    if (argument.is_explicit) values.push_back(is_local ? static_cast<void *>(&local_bytes) : zeroes.data());
  }
  const amdgpu_arguments arguments = {values.size(), values.data(), /*sizes=*/nullptr};

  const uint32_t blocks[3] = {4, 1, 1}, one_wave[3] = {details.wavefront_size, 1, 1};
  const uint32_t *group = details.reqd_workgroup_size[0] ? details.reqd_workgroup_size : one_wave;
  amdgpu_dispatch dispatch;
  must(amdgpu_dispatch_from_blocks(&dispatch, blocks, group));
  const amdgpu_submission submission = amdgpu_submission_of(loaded_at + descriptor.address, kernarg_at);
  amdgpu_packet packet;
  must(amdgpu_plan_launch(plan.get(), &dispatch, &arguments, /*services=*/nullptr, &submission,
                          kernarg.data(), kernarg.size(), &packet));

  // A real plugin takes this slot from its queue, and rings the doorbell afterwards.
  amdgpu_dispatch_packet slot;
  amdgpu_packet_publish(&packet, &slot);
  if (slot.grid_size_x != 4 * group[0]) throw std::runtime_error("the packet has another grid");
}

static void run(const char *path, const char *device) {
  if (amdgpu_loader_version() / 1000 != AMDGPU_LOADER_VERSION / 1000 ||
      amdgpu_loader_spec_fingerprint() != AMDGPU_SPEC_FINGERPRINT)
    throw std::runtime_error("the library does not match its header");
  amdgpu_module *opened;
  must(amdgpu_module_open(path, device, /*options=*/nullptr, &opened));
  const Owned<amdgpu_module> module(opened, amdgpu_module_close);
  amdgpu_module_info info;
  must(amdgpu_module_describe(module.get(), &info));
  if (info.missing_count)
    std::printf("%zu of %zu units have no code for %s\n", info.missing_count, info.unit_count, device);

  for (size_t index = 0; index < info.object_count; index++) {
    // A real plugin hands image.bytes to the HSA runtime here.
    amdgpu_image_info image;
    const amdgpu_object *object;
    amdgpu_object_info contents;
    must(amdgpu_module_image(module.get(), index, &image));
    must(amdgpu_module_object(module.get(), index, &object));
    must(amdgpu_object_describe(object, &contents));
    for (size_t number = 0; number < contents.kernel_count; number++) {
      const amdgpu_kernel *kernel;
      must(amdgpu_object_kernel(object, number, &kernel));
      launch(kernel);
    }
    std::printf("%.*s, version %u: made the launches of %zu kernels\n", static_cast<int>(image.target_id.size),
                image.target_id.data, image.version, contents.kernel_count);
  }
}

int main(int argc, char **argv) {
  if (argc != 3) return std::fprintf(stderr, "usage: loader-plugin FILE DEVICE\n"), 2;
  try {
    run(argv[1], argv[2]);
  } catch (const std::exception &error) {
    return std::fprintf(stderr, "%s\n", error.what()), 1;
  }
}
