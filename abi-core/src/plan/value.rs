//! What can be one explicit argument.

/// One explicit argument, for a list whose types are known only at run time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArgValue<'a> {
    /// Its bytes, as the device reads them.
    Bytes(&'a [u8]),
    /// For an OpenCL `local` pointer, the bytes of LDS to give it.
    Local(usize),
}

/// The argument for an OpenCL `local` pointer: the bytes of LDS to give it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Local(pub usize);

/// What can be one explicit argument: anything [`ByValue`], bytes, a [`Local`] or an [`ArgValue`].
///
/// A launch asks for the value once to check it and once to write it, so no other type can have this
/// trait and give two answers.
pub trait IntoValue: Copy + Sealed {
    /// It as a plan takes it.
    fn value(&self) -> ArgValue<'_>;
}

pub trait Sealed {}
impl<T: ByValue> Sealed for T {}
impl Sealed for &[u8] {}
impl Sealed for Local {}
impl Sealed for ArgValue<'_> {}

/// A type whose bytes in memory are what a kernel takes by value: a number, a pointer, an array of
/// them, or a struct that derives this.
///
/// ```
/// #![forbid(unsafe_code)]
/// #[derive(Clone, Copy, amdgpu_abi::ByValue)]
/// #[by_value(crate = amdgpu_abi)] // only if you have renamed this crate
/// #[repr(C)]
/// struct View {
///     data: *const f32,
///     len: u32,
///     padding: u32, // C pads the struct to 16 bytes, and Rust must be told what those hold
/// }
/// ```
///
/// Padding has no value, so a struct that has any does not compile:
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, amdgpu_abi::ByValue)]
/// #[repr(C)]
/// struct View { data: *const f32, len: u32 }
/// ```
///
/// Nor does one whose fields Rust may reorder, or one with a field that is not `ByValue`:
///
/// ```compile_fail
/// #[derive(Clone, Copy, amdgpu_abi::ByValue)]
/// struct Pair(u32, u32);
/// ```
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, amdgpu_abi::ByValue)]
/// #[repr(C)]
/// struct Maybe(Option<u32>);
/// ```
///
/// # Safety
///
/// It has no padding, so all its bytes are initialised.
pub unsafe trait ByValue: Copy {}

macro_rules! by_value {
    ($($ty:ty)+) => {$(
        // SAFETY: numbers have no padding.
        unsafe impl ByValue for $ty {}
    )+};
}
by_value!(bool u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize f32 f64);

// SAFETY: a thin pointer has no padding, and its bytes are only copied.
unsafe impl<T> ByValue for *const T {}
// SAFETY: a thin pointer has no padding, and its bytes are only copied.
unsafe impl<T> ByValue for *mut T {}
// SAFETY: an array has no padding between its elements.
unsafe impl<T: ByValue, const N: usize> ByValue for [T; N] {}

/// The device is little-endian, so other hosts pass bytes.
#[cfg(target_endian = "little")]
impl<T: ByValue> IntoValue for T {
    #[inline(always)]
    fn value(&self) -> ArgValue<'_> {
        let first = core::ptr::from_ref(self).cast();
        // SAFETY: `ByValue` promises that all these bytes are initialised.
        ArgValue::Bytes(unsafe { core::slice::from_raw_parts(first, size_of::<T>()) })
    }
}

impl IntoValue for &[u8] {
    #[inline(always)]
    fn value(&self) -> ArgValue<'_> {
        ArgValue::Bytes(self)
    }
}

impl IntoValue for Local {
    #[inline(always)]
    fn value(&self) -> ArgValue<'_> {
        ArgValue::Local(self.0)
    }
}

impl IntoValue for ArgValue<'_> {
    #[inline(always)]
    fn value(&self) -> ArgValue<'_> {
        *self
    }
}
