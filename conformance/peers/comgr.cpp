// Reads each kernel's name, segment size and arguments with AMD's comgr.
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif
#include <cstdlib>

#include "timing.h"

using Node = amd_comgr_metadata_node_t;

static void must(amd_comgr_status_t status) {
  if (status != AMD_COMGR_STATUS_SUCCESS) std::abort();
}

static void text(Node map, const char *key) {
  static std::string value;
  Node node;
  size_t size = 0;
  must(amd_comgr_metadata_lookup(map, key, &node));
  must(amd_comgr_get_metadata_string(node, &size, nullptr));
  value.resize(size);
  must(amd_comgr_get_metadata_string(node, &size, value.data()));
  amd_comgr_destroy_metadata(node);
}

template <class Visit> static size_t each(Node map, const char *key, Visit visit) {
  Node list, item;
  size_t count = 0;
  if (amd_comgr_metadata_lookup(map, key, &list) != AMD_COMGR_STATUS_SUCCESS) return 0;
  must(amd_comgr_get_metadata_list_size(list, &count));
  for (size_t i = 0; i < count; i++) {
    must(amd_comgr_index_list_metadata(list, i, &item));
    visit(item);
    amd_comgr_destroy_metadata(item);
  }
  amd_comgr_destroy_metadata(list);
  return count;
}

int main(int argc, char **argv) {
  return time_files(argc, argv, [](const std::string &bytes) {
    amd_comgr_data_t data;
    Node root;
    must(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    must(amd_comgr_set_data(data, bytes.size(), bytes.data()));
    must(amd_comgr_get_data_metadata(data, &root));
    const size_t kernels = each(root, "amdhsa.kernels", [](Node kernel) {
      text(kernel, ".name");
      text(kernel, ".kernarg_segment_size");
      each(kernel, ".args", [](Node arg) {
        for (const char *key : {".value_kind", ".offset", ".size"}) text(arg, key);
      });
    });
    amd_comgr_destroy_metadata(root);
    amd_comgr_release_data(data);
    return kernels;
  });
}
