"""A whole launch through the C library, from a language with no C compiler.

    python3 launch.py PREFIX/lib/libamdgpu_abi_capi.so abi-loader/tests/fixtures/library.so

Nothing here talks to a GPU: the result is the bytes that would go to one.
"""

import struct
import sys
from ctypes import CDLL, Structure, addressof, byref, sizeof
from ctypes import c_char_p, c_float, c_size_t, c_uint32, c_uint64, c_void_p


class FoundKernel(Structure):
    _fields_ = [("kernel", c_void_p), ("object_index", c_size_t)]


class Arguments(Structure):
    _fields_ = [("count", c_size_t), ("values", c_void_p), ("sizes", c_void_p)]


def call(name, *arguments):
    if getattr(library, "amdgpu_" + name)(*arguments) != 0:
        sys.exit(library.amdgpu_loader_last_error().decode())


def room(size):
    """Zeroed and aligned memory. amdgpu_abi.json has each struct's exact size and members."""
    return (c_uint64 * -(-size // 8))()


library = CDLL(sys.argv[1])
library.amdgpu_loader_last_error.restype = c_char_p

module, found, plan, size = c_void_p(), FoundKernel(), c_void_p(), c_size_t()
call("module_open", sys.argv[2].encode(), b"gfx90a:xnack-", None, byref(module))
call("module_find_kernel", module, b"saxpy", byref(found))
no_services = room(1024)
call("plan_create", c_void_p(found.kernel), no_services, byref(plan))
call("plan_kernarg_size", plan, byref(size))

dispatch, submission, kernarg, packet = room(1024), room(1024), room(size.value), room(64)
call("dispatch_from_blocks", dispatch, (c_uint32 * 3)(4, 1, 1), (c_uint32 * 3)(256, 1, 1))
call("dispatch_set", dispatch, b"dynamic_lds", byref(c_uint64(512)), c_size_t(1))
# These addresses stand for the loaded descriptor, the kernarg segment, and the arrays y and x.
call("submission_init", submission, c_uint64(0x7F0000001540), c_uint64(0x7F1000000000))
given = [c_uint64(0x7F2000000000), c_uint64(0x7F3000000000), c_float(2.5)]
values, sizes = (c_void_p * 3)(*map(addressof, given)), (c_size_t * 3)(*map(sizeof, given))
arguments = Arguments(len(given), addressof(values), addressof(sizes))
call("plan_launch", plan, dispatch, byref(arguments), None, submission, kernarg, size, packet)

a, groups, group = struct.unpack_from("<16xf4xI8xH", kernarg)
header, grid = struct.unpack_from("<H10xI", packet)
print(f"{size.value} kernarg bytes, a = {a}, {groups} groups of {group};", end=" ")
print(f"packet header {header:#x}, grid {grid}")
library.amdgpu_plan_destroy(plan)
library.amdgpu_module_close(module)
