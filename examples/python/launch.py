"""A whole launch through the C library, from a language with no C compiler.

    python3 launch.py PREFIX/lib/libamdgpu_abi_capi.so abi-loader/tests/fixtures/library.so

Nothing here talks to a GPU: the result is the bytes that would go to one.
"""

import struct
import sys
from ctypes import CDLL, Structure, addressof, byref, create_string_buffer, sizeof
from ctypes import c_char_p, c_float, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

# The checkout has the module too, for whoever has not installed it with pip.
sys.path.append(str(Path(__file__).resolve().parents[2] / "python"))
from amdgpu_abi import Arguments, Dispatch, DispatchPacket, ImplicitArgsV5, Services, Submission


class FoundKernel(Structure):
    _fields_ = [("kernel", c_void_p), ("object_index", c_size_t)]


def call(name, *arguments):
    if getattr(library, "amdgpu_" + name)(*arguments) != 0:
        sys.exit(library.amdgpu_loader_last_error().decode())


library = CDLL(sys.argv[1])
library.amdgpu_loader_last_error.restype = c_char_p

module, found, plan, size = c_void_p(), FoundKernel(), c_void_p(), c_size_t()
call("module_open", sys.argv[2].encode(), b"gfx90a:xnack-", None, byref(module))
call("module_find_kernel", module, b"saxpy", byref(found))
call("plan_create", c_void_p(found.kernel), byref(Services()), byref(plan))
call("plan_kernarg_size", plan, byref(size))

dispatch, submission, kernarg, packet = Dispatch(), Submission(), create_string_buffer(size.value), DispatchPacket()
call("dispatch_from_blocks", byref(dispatch), (c_uint32 * 3)(4, 1, 1), (c_uint32 * 3)(256, 1, 1))
call("dispatch_set", byref(dispatch), b"dynamic_lds", byref(c_uint64(512)), c_size_t(1))
# These addresses stand for the loaded descriptor, the kernarg segment, and the arrays y and x.
call("submission_init", byref(submission), c_uint64(0x7F0000001540), c_uint64(0x7F1000000000))
given = [c_uint64(0x7F2000000000), c_uint64(0x7F3000000000), c_float(2.5)]
values, sizes = (c_void_p * 3)(*map(addressof, given)), (c_size_t * 3)(*map(sizeof, given))
arguments = Arguments(len(given), addressof(values), addressof(sizes))
call("plan_launch", plan, byref(dispatch), byref(arguments), None, byref(submission), kernarg, size, byref(packet))

(a,) = struct.unpack_from("<f", kernarg, 16)
block = ImplicitArgsV5.from_buffer(kernarg, size.value - sizeof(ImplicitArgsV5))  # this kernel has all of it
print(f"{size.value} kernarg bytes, a = {a}, {block.block_count_x} groups of {block.group_size_x};", end=" ")
print(f"packet header {packet.header:#x}, grid {packet.grid_size_x}")
library.amdgpu_plan_destroy(plan)
library.amdgpu_module_close(module)
