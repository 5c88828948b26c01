//! The forms in which a launch takes its explicit arguments, and how each is checked and written.

use core::ffi::c_void;

use super::segment::Segment;
use super::slots::{Content, Slot};
use super::{ArgValue, FillError, IntoValue};

/// The explicit arguments of a launch, in any of these forms:
///
/// - a tuple of up to 32 [`IntoValue`]s, or a slice or an array of them;
/// - one buffer that has them all, as [`Packed`];
/// - a pointer to each, as [`Pointers`];
/// - [`InPlace`], if they are in the kernarg segment already.
///
/// No other type can have this trait, since a launch relies on it to define every byte.
pub trait Arguments: Form {}

impl<A: Form> Arguments for A {}

/// All the explicit arguments in one buffer, each at its offset in the kernarg segment, as HIP takes
/// them with `HIP_LAUNCH_PARAM_BUFFER_POINTER`.
///
/// The buffer may end with padding, as a C struct does, and no padding is copied. A kernel with `local`
/// pointers is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Packed<'a>(pub &'a [u8]);

/// Says that the caller has written the explicit arguments into the segment itself. The launch writes
/// every other byte. A kernel with `local` pointers is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InPlace;

/// A pointer to each explicit argument, as `hipLaunchKernel` takes them.
#[derive(Debug, Clone, Copy)]
pub struct Pointers<'a> {
    values: &'a [*const c_void],
    sizes: Option<&'a [usize]>,
}

impl<'a> Pointers<'a> {
    /// A launch checks the `sizes` against the kernel's, if there are any, and refuses a null pointer.
    /// The value for a `local` pointer is a `usize` with its bytes of LDS.
    ///
    /// # Safety
    ///
    /// Each pointer is null, or points to as many bytes as its entry in `sizes` says, or with no sizes
    /// as the kernel takes. Those bytes are initialised, a struct's padding too. They are outside the
    /// segment, and do not change during the launch.
    #[inline]
    pub const unsafe fn new(values: &'a [*const c_void], sizes: Option<&'a [usize]>) -> Self {
        Self { values, sizes }
    }
}

/// What a plan expects of the explicit arguments.
pub struct Expected<'a> {
    pub slots: &'a [Slot],
    /// The least and the most bytes of a packed buffer.
    pub packed_sizes: [u32; 2],
    pub has_locals: bool,
    /// Where the memory of `local` pointers starts.
    pub lds_start: u64,
}

impl Expected<'_> {
    #[inline(always)]
    fn is_local(&self, slot: &Slot) -> bool {
        self.has_locals && matches!(slot.content, Content::Local { .. })
    }
}

pub trait Form: Copy {
    const IS_IN_PLACE: bool = false;

    /// Checks the arguments, and returns where the memory of `local` pointers ends.
    fn check(&self, expected: &Expected) -> Result<u64, FillError>;

    /// # Safety
    ///
    /// The arguments have passed the check, and `segment` is that of the plan which expects them.
    unsafe fn write(&self, expected: &Expected, segment: &mut Segment);
}

impl Form for InPlace {
    const IS_IN_PLACE: bool = true;

    #[inline(always)]
    fn check(&self, expected: &Expected) -> Result<u64, FillError> {
        if expected.has_locals { Err(FillError::LocalsNotBound) } else { Ok(expected.lds_start) }
    }

    #[inline(always)]
    unsafe fn write(&self, _: &Expected, _: &mut Segment) {}
}

impl Form for Packed<'_> {
    #[inline(always)]
    fn check(&self, expected: &Expected) -> Result<u64, FillError> {
        let (lds_end, [least, most]) = (InPlace.check(expected)?, expected.packed_sizes);
        match self.0.len() {
            given if (least as usize..=most as usize).contains(&given) => Ok(lds_end),
            given => Err(FillError::PackedSize { expected: least, given }),
        }
    }

    /// The launch goes on to write the bytes between the arguments.
    #[inline(always)]
    unsafe fn write(&self, expected: &Expected, segment: &mut Segment) {
        // SAFETY: the explicit arguments end within the segment.
        unsafe { segment.copy(0, &self.0[..expected.packed_sizes[0] as usize]) }
    }
}

/// A form that gives the arguments one by one.
pub trait List: Copy {
    fn len(&self) -> usize;

    /// Checks what must hold before `each` is called, given one slot for each argument.
    #[inline(always)]
    fn check_first(&self, _: &Expected) -> Result<(), FillError> {
        Ok(())
    }

    /// Calls `visit` with each argument and its slot, until it fails.
    fn each<E>(
        &self,
        expected: &Expected,
        visit: impl FnMut(&Slot, ArgValue) -> Result<(), E>,
    ) -> Result<(), E>;
}

impl<L: List> Form for L {
    #[inline(always)]
    fn check(
        &self,
        expected @ &Expected { slots, lds_start, .. }: &Expected,
    ) -> Result<u64, FillError> {
        if self.len() != slots.len() {
            return Err(FillError::ArgumentCount { expected: slots.len(), given: self.len() });
        }
        self.check_first(expected)?;
        let mut lds = lds_start;
        self.each(
            expected,
            #[inline(always)]
            |slot, value| match (value, expected.is_local(slot)) {
                (ArgValue::Bytes(bytes), false) if bytes.len() == slot.size as usize => Ok(()),
                (ArgValue::Bytes(bytes), _) => Err(mismatch(slot, Some(bytes.len()))),
                (ArgValue::Local(size), true) => place_local(slot, size, &mut lds).map(drop),
                (ArgValue::Local(_), false) => Err(mismatch(slot, None)),
            },
        )?;
        Ok(lds)
    }

    #[inline(always)]
    unsafe fn write(&self, expected: &Expected, segment: &mut Segment) {
        let mut lds = expected.lds_start;
        let written = self.each(
            expected,
            #[inline(always)]
            |slot, value| {
                // SAFETY: the slot is the plan's, and the check has seen that the bytes have its size.
                unsafe {
                    match value {
                        ArgValue::Bytes(bytes) => segment.copy(slot.offset, bytes),
                        ArgValue::Local(size) => {
                            segment.store(slot, place_local(slot, size, &mut lds)?)
                        }
                    }
                }
                Ok::<(), FillError>(())
            },
        );
        debug_assert!(written.is_ok(), "the check has placed the same pointers");
    }
}

fn index_of(slot: &Slot) -> usize {
    slot.position().unwrap_or(0) as usize
}

/// The error for an argument of `given` bytes, or with none for a size of LDS, that does not suit `slot`.
#[inline]
fn mismatch(slot: &Slot, given: Option<usize>) -> FillError {
    let index = index_of(slot);
    match (slot.content, given) {
        (_, None) => FillError::IsNotLocal { index },
        (Content::Local { .. }, _) => FillError::IsLocal { index },
        (_, Some(given)) => FillError::ArgumentSize { index, expected: slot.size, given },
    }
}

/// Gives a `local` pointer `size` bytes after `lds`, as AMD's OpenCL runtime does, and returns their address.
#[inline]
fn place_local(slot: &Slot, size: usize, lds: &mut u64) -> Result<u64, FillError> {
    let Content::Local { align, .. } = slot.content else { return Err(mismatch(slot, None)) };
    if size == 0 {
        return Err(FillError::EmptyLocal { index: index_of(slot) });
    }
    let address = lds.next_multiple_of(align.into());
    let end = address.checked_add(size as u64).filter(|&end| end <= u32::MAX.into());
    *lds = end.ok_or(FillError::LocalsTooLarge)?;
    Ok(address)
}

impl List for Pointers<'_> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn check_first(&self, expected @ &Expected { slots, .. }: &Expected) -> Result<(), FillError> {
        if let Some(index) = self.values.iter().position(|value| value.is_null()) {
            return Err(FillError::NullArgument { index });
        }
        let Some(sizes) = self.sizes else { return Ok(()) };
        if sizes.len() != slots.len() {
            return Err(FillError::ArgumentCount { expected: slots.len(), given: sizes.len() });
        }
        slots.iter().zip(sizes).try_for_each(|(slot, &given)| {
            let size =
                if expected.is_local(slot) { size_of::<usize>() } else { slot.size as usize };
            if given == size { Ok(()) } else { Err(mismatch(slot, Some(given))) }
        })
    }

    #[inline(always)]
    fn each<E>(
        &self,
        expected: &Expected,
        mut visit: impl FnMut(&Slot, ArgValue) -> Result<(), E>,
    ) -> Result<(), E> {
        for (slot, &pointer) in expected.slots.iter().zip(self.values) {
            // SAFETY: `check_first` has seen that the pointer is not null, and that its size, if it has
            // one, is the slot's. The caller of `new` promises the bytes.
            let value = unsafe {
                core::hint::assert_unchecked(!pointer.is_null());
                match expected.is_local(slot) {
                    true => ArgValue::Local(pointer.cast::<usize>().read_unaligned()),
                    false => ArgValue::Bytes(core::slice::from_raw_parts(
                        pointer.cast(),
                        slot.size as usize,
                    )),
                }
            };
            visit(slot, value)?;
        }
        Ok(())
    }
}

/// Implements `List` for a type, given its length and the body of `each`.
macro_rules! list {
    ([$($generics:tt)*] $ty:ty, |$this:ident| $len:expr, |$expected:ident, $visit:ident| $each:expr) => {
        #[allow(non_snake_case, unused_mut, unused_variables, unused_assignments)]
        impl<$($generics)*> List for $ty {
            #[inline(always)]
            fn len(&self) -> usize {
                let $this = self;
                $len
            }

            #[inline(always)]
            fn each<Error>(
                &self,
                $expected: &Expected,
                mut $visit: impl FnMut(&Slot, ArgValue) -> Result<(), Error>,
            ) -> Result<(), Error> {
                let $this = self;
                $each
            }
        }
    };
}

list!([A: IntoValue] &[A], |all| <[A]>::len(all), |expected, visit| {
    for (slot, argument) in expected.slots.iter().zip(*all) {
        visit(slot, argument.value())?;
    }
    Ok(())
});
list!([A: IntoValue, const N: usize] [A; N], |all| N, |expected, visit| (&&all[..]).each(expected, visit));
list!([A: IntoValue, const N: usize] &[A; N], |all| N, |expected, visit| (&&all[..]).each(expected, visit));

macro_rules! tuples {
    ($($name:ident)*) => {
        list!([$($name: IntoValue),*] ($($name,)*), |all| <[&str]>::len(&[$(stringify!($name)),*]), |expected, visit| {
            let (($($name,)*), mut index) = (all, 0);
            $(
                visit(&expected.slots[index], $name.value())?;
                index += 1;
            )*
            Ok(())
        });
        list!([$($name: IntoValue),*] &($($name,)*), |all| List::len(*all), |expected, visit| List::each(*all, expected, visit));
        tuples!(@shorter $($name)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}
tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A1 B1 C1 D1 E1 F1);
