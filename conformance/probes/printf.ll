; Clang 15 does not leave this metadata for printf.cl.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @prints(i32 %unused) noinline optnone {
  ret void
}

!llvm.printf.fmts = !{!0}
!0 = !{!"1:0:text"}
