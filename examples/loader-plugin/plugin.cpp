// Plans and fills every kernel that a fat binary has for a device, through the loader library.
//
//   loader-plugin /usr/lib/x86_64-linux-gnu/librocrand.so.1 gfx90a:xnack-
//
// Nothing here talks to a GPU: the result is the bytes that would go to one.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "amdgpu_abi_loader.h"

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

static void must(amdgpu_loader_status status) {
  if (status != AMDGPU_LOADER_OK) throw std::runtime_error(amdgpu_loader_last_error());
}

static void must(amdgpu_status status) {
  if (status != AMDGPU_OK) throw std::runtime_error(amdgpu_status_text(status));
}

static void launch(const amdgpu_kernel *kernel) {
  amdgpu_kernel_details details;
  must(amdgpu_kernel_describe(kernel, &details));

  // Once per kernel. A real plugin sets up each service in details.needs; here they are null.
  amdgpu_services services = {};
  services.explicit_nulls = details.needs;
  amdgpu_plan *created;
  must(amdgpu_plan_create(kernel, &services, &created));
  const Owned<amdgpu_plan> plan(created, amdgpu_plan_destroy);
  size_t size;
  must(amdgpu_plan_kernarg_size(plan.get(), &size));

  // Each launch: the explicit arguments are ours to write, and the hidden ones the plan's.
  const uint32_t blocks[3] = {4, 1, 1}, one_wave[3] = {details.wavefront_size, 1, 1};
  const uint32_t *group = details.reqd_workgroup_size[0] ? details.reqd_workgroup_size : one_wave;
  amdgpu_dispatch dispatch;
  must(amdgpu_dispatch_from_blocks(&dispatch, blocks, group));
  std::vector<unsigned char> kernarg(size);
  for (size_t index = 0; index < details.argument_count; index++) {
    amdgpu_argument argument;
    must(amdgpu_kernel_argument(kernel, index, &argument));
    if (argument.is_explicit) std::fill_n(kernarg.begin() + argument.offset, argument.size, 0x11);
  }
  must(amdgpu_plan_fill(plan.get(), &dispatch, kernarg.data(), kernarg.size()));
  amdgpu_dispatch_packet packet;
  must(amdgpu_plan_packet(plan.get(), &dispatch, &packet));
  if (packet.grid_size_x != 4 * group[0]) throw std::runtime_error("the packet has another grid");
}

static void run(const char *path, const char *device) {
  if (amdgpu_loader_version() / 1000 != AMDGPU_LOADER_VERSION / 1000 ||
      amdgpu_loader_spec_fingerprint() != AMDGPU_SPEC_FINGERPRINT)
    throw std::runtime_error("the library does not match its header");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot open it");
  const std::string bytes(std::istreambuf_iterator<char>(stream), {});

  amdgpu_file *opened;
  must(amdgpu_file_open_for(bytes.data(), bytes.size(), device, &opened));
  const Owned<amdgpu_file> file(opened, amdgpu_file_close);
  size_t count;
  must(amdgpu_file_image_count(file.get(), &count));

  for (size_t index = 0; index < count; index++) {
    // A real plugin hands image.bytes to the HSA runtime here.
    amdgpu_image_info image;
    must(amdgpu_file_image(file.get(), index, &image));
    amdgpu_object *read;
    must(amdgpu_object_open(file.get(), index, &read));
    const Owned<amdgpu_object> object(read, amdgpu_object_close);
    amdgpu_object_info info;
    must(amdgpu_object_describe(object.get(), &info));
    for (size_t number = 0; number < info.kernel_count; number++) {
      const amdgpu_kernel *kernel;
      must(amdgpu_object_kernel(object.get(), number, &kernel));
      launch(kernel);
    }
    std::printf("%.*s, version %u: filled %zu kernels\n", static_cast<int>(image.target_id.size),
                image.target_id.data, image.version, info.kernel_count);
  }
}

int main(int argc, char **argv) {
  if (argc != 3) return std::fprintf(stderr, "usage: loader-plugin FILE DEVICE\n"), 2;
  try {
    run(argv[1], argv[2]);
  } catch (const std::exception &error) {
    return std::fprintf(stderr, "%s: %s\n", argv[1], error.what()), 1;
  }
}
