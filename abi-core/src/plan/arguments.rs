//! The explicit arguments of a launch, as typed values or as bytes.

/// One explicit argument, as a plan takes it.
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

/// What can be one explicit argument: a number, a pointer, an array of them, bytes, or a [`Local`].
pub trait IntoValue: Copy {
    /// It as a plan takes it.
    fn value(&self) -> ArgValue<'_>;
}

/// The explicit arguments of a launch: a tuple of up to 32 [`IntoValue`]s, or a slice or array of them.
pub trait Arguments: Copy {
    /// Calls `visit` with each, in order. Every call must give the same values.
    fn each(&self, visit: impl FnMut(ArgValue<'_>));
}

/// A type whose bytes in memory are what a kernel takes by value.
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

impl<A: IntoValue> Arguments for &[A] {
    #[inline(always)]
    fn each(&self, visit: impl FnMut(ArgValue<'_>)) {
        self.iter().map(A::value).for_each(visit);
    }
}

impl<A: IntoValue, const N: usize> Arguments for [A; N] {
    #[inline(always)]
    fn each(&self, visit: impl FnMut(ArgValue<'_>)) {
        self.as_slice().each(visit);
    }
}

impl<A: Arguments> Arguments for &A {
    #[inline(always)]
    fn each(&self, visit: impl FnMut(ArgValue<'_>)) {
        A::each(self, visit);
    }
}

macro_rules! tuples {
    () => {
        impl Arguments for () {
            #[inline(always)]
            fn each(&self, _: impl FnMut(ArgValue<'_>)) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: IntoValue, $($rest: IntoValue),*> Arguments for ($first, $($rest),*) {
            #[inline(always)]
            fn each(&self, mut visit: impl FnMut(ArgValue<'_>)) {
                let ($first, $($rest),*) = self;
                visit($first.value());
                $(visit($rest.value());)*
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A1 B1 C1 D1 E1 F1);
