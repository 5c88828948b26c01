; Before LLVM 17, the two enqueue pointers are listed only under this attribute.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @enqueues(i32 %unused) #0 {
  ret void
}

attributes #0 = { noinline optnone "calls-enqueue-kernel" }
