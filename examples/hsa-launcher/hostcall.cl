// A kernel that allocates and prints through AMD's own device library, with the calls that HIP's
// malloc and printf make.
ulong __ockl_dm_alloc(ulong size);
void __ockl_dm_dealloc(ulong address);
ulong __ockl_printf_begin(ulong unused);
ulong __ockl_printf_append_string_n(ulong message, const char *text, ulong size, uint is_last);
ulong __ockl_printf_append_args(ulong message, uint count, ulong a, ulong b, ulong c, ulong d,
                                ulong e, ulong f, ulong g, uint is_last);

global char format[] = "work-item %lu read %lu back from the heap\n";

// Its groups have 64 work-items. The first asks for more than a slab gives, so that goes to the host.
kernel void allocate_and_print(void) {
  ulong id = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x(), back = 0;
  ulong address = __ockl_dm_alloc(id ? 16 : 8000);
  if (address) {
    *(global volatile ulong *)address = 1000 + id;
    back = *(global volatile ulong *)address;
  }
  ulong message = __ockl_printf_append_string_n(__ockl_printf_begin(0), format, sizeof format, 0);
  __ockl_printf_append_args(message, 2, id, back, 0, 0, 0, 0, 0, 1);
  __ockl_dm_dealloc(address);
}
