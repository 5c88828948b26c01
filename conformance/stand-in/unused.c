/* The functions that a runtime binds when it loads, and that no launch depends on. They are defined
 * without HSA's header, since their arguments go unread. */
#include <stdio.h>
#include <stdlib.h>

#define IGNORED(name) int hsa_##name(void) { return 0; }
#define UNUSED(name) int hsa_##name(void) { fputs("the stand-in for HSA lacks hsa_" #name "\n", stderr), abort(); }

IGNORED(amd_coherency_set_type)
IGNORED(amd_memory_copy_engine_status)
IGNORED(amd_profiling_async_copy_enable)
IGNORED(amd_profiling_set_profiler_enabled)
IGNORED(amd_queue_set_priority)
IGNORED(amd_register_system_event_handler)

UNUSED(amd_image_create) UNUSED(amd_interop_map_buffer) UNUSED(amd_interop_unmap_buffer)
UNUSED(amd_ipc_memory_attach) UNUSED(amd_ipc_memory_create) UNUSED(amd_ipc_memory_detach)
UNUSED(amd_memory_async_copy) UNUSED(amd_memory_async_copy_on_engine) UNUSED(amd_memory_async_copy_rect)
UNUSED(amd_memory_fill) UNUSED(amd_memory_lock) UNUSED(amd_memory_lock_to_pool) UNUSED(amd_memory_unlock)
UNUSED(amd_pointer_info) UNUSED(amd_profiling_get_async_copy_time) UNUSED(amd_profiling_get_dispatch_time)
UNUSED(amd_queue_cu_set_mask) UNUSED(amd_signal_value_pointer) UNUSED(amd_svm_attributes_get)
UNUSED(amd_svm_attributes_set) UNUSED(amd_svm_prefetch_async) UNUSED(amd_vmem_address_free)
UNUSED(amd_vmem_address_reserve) UNUSED(amd_vmem_export_shareable_handle) UNUSED(amd_vmem_get_access)
UNUSED(amd_vmem_handle_create) UNUSED(amd_vmem_handle_release) UNUSED(amd_vmem_import_shareable_handle)
UNUSED(amd_vmem_map) UNUSED(amd_vmem_set_access) UNUSED(amd_vmem_unmap) UNUSED(code_object_deserialize)
UNUSED(code_object_destroy) UNUSED(executable_agent_global_variable_define) UNUSED(executable_create)
UNUSED(executable_load_code_object) UNUSED(ext_image_create) UNUSED(ext_image_create_with_layout)
UNUSED(ext_image_data_get_info) UNUSED(ext_image_destroy) UNUSED(ext_image_export) UNUSED(ext_image_import)
UNUSED(ext_sampler_create) UNUSED(ext_sampler_destroy) UNUSED(memory_deregister) UNUSED(memory_register)
