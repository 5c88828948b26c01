"""Prints the Python module's layouts as C's assertions, or what its bit fields do."""

import ctypes
import re
import sys

import amdgpu_abi


def layouts():
    print('#include <stddef.h>\n#include "amdgpu_abi.h"')
    for name, struct in vars(amdgpu_abi).items():
        if name.startswith("_") or not hasattr(struct, "_fields_"):
            continue
        in_c = "amdgpu" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
        facts = [(f"sizeof({in_c})", ctypes.sizeof(struct))]
        for field, _ in struct._fields_:
            place = getattr(struct, field)
            facts += [(f"offsetof({in_c}, {field})", place.offset), (f"sizeof(({in_c} *)0)->{field}", place.size)]
        for expression, value in facts:
            print(f'_Static_assert({expression} == {value}, "");')


def bits():
    size = ctypes.sizeof(amdgpu_abi.KernelDescriptor)
    for name, processor in amdgpu_abi.PROCESSORS.items():
        start = bytes((at * 37 + processor.elf) % 256 for at in range(size))
        for field in amdgpu_abi.KernelDescriptor.BIT_FIELDS:
            descriptor = amdgpu_abi.KernelDescriptor.from_buffer_copy(start)
            try:
                before = descriptor.get_bits(field, name)
            except ValueError:
                continue
            try:
                descriptor.set_bits(field, before // 2 + 1, name)
                print(name, field, before, bytes(descriptor).hex())
            except ValueError:
                print(name, field, before, "refused")


{"layouts": layouts, "bits": bits}[sys.argv[1]]()
