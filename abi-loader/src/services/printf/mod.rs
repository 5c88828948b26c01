//! The text in a printf buffer.
//!
//! A kernel that uses buffered printf writes no text. It appends a record of its arguments to a buffer,
//! and the format strings stay in its code object.
//!
//! ```
//! use amdgpu_abi_loader::printf::{self, Formats};
//!
//! // Usually Formats::of(&object), with the entries that the compiler wrote.
//! let formats = Formats::from_entries([&b"1:1:4:x is %d\\n"[..]])?;
//! let mut buffer = [0; 64];
//! printf::prepare(&mut buffer)?; // its address is the kernel's `printf_buffer` service
//!
//! // As a kernel would: 8 bytes are used, by format 1 and the number 42.
//! buffer[0] = 8;
//! buffer[8..16].copy_from_slice(&[1, 0, 0, 0, 42, 0, 0, 0]);
//! for printed in formats.decode(&buffer) {
//!     assert_eq!(printed?.text, b"x is 42\n");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod formats;
mod hip;
mod opencl;

pub use super::conversion::{MAX_TEXT, MAX_WIDTH};
use amdgpu_abi::constants::{PRINTF_CAPACITY_OFFSET, PRINTF_HEADER_SIZE, PRINTF_USED_OFFSET};
pub use formats::Formats;

/// What [`prepare`] leaves in each word, so that one which a kernel did not write can be told.
const UNWRITTEN: [u8; 4] = [0xf5, 0xfe, 0xc0, 0xfd];

/// What one call of printf printed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// The text. It is the kernel's, so it may hold any bytes.
    pub text: Vec<u8>,
    /// Whether it is for standard error, as a failed `assert` is.
    pub is_stderr: bool,
}

/// A buffer, or an entry of `amdhsa.printf`, that cannot be read.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", offset.map_or(String::new(), |offset| format!("at offset {offset:#x} of the printf buffer: ")))]
#[non_exhaustive]
pub struct PrintfError {
    /// Where in the buffer the record starts, if a record is at fault.
    pub offset: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

/// The bytes of records that a buffer of `size` bytes has room for. A record that does not fit is dropped.
///
/// # Errors
///
/// It has no room for its header, or has 4 GiB or more.
pub fn capacity(size: usize) -> Result<u32, PrintfError> {
    let capacity =
        u32::try_from(size).ok().and_then(|size| size.checked_sub(PRINTF_HEADER_SIZE as u32));
    let cause =
        || format!("a printf buffer has from {PRINTF_HEADER_SIZE} to 2^32 - 1 bytes, not {size}");
    capacity.ok_or_else(|| PrintfError { offset: None, cause: cause() })
}

/// Makes `buffer` an empty printf buffer. Copy all of it to the device before each launch.
///
/// # Errors
///
/// As for [`capacity`].
pub fn prepare(buffer: &mut [u8]) -> Result<(), PrintfError> {
    let capacity = capacity(buffer.len())?;
    buffer.chunks_exact_mut(UNWRITTEN.len()).for_each(|word| word.copy_from_slice(&UNWRITTEN));
    buffer[PRINTF_USED_OFFSET..][..4].fill(0);
    buffer[PRINTF_CAPACITY_OFFSET..][..4].copy_from_slice(&capacity.to_le_bytes());
    Ok(())
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// Where the records of `buffer` end, by its header.
fn end_of_records(buffer: &[u8]) -> Result<usize, String> {
    let header = word(buffer, PRINTF_USED_OFFSET).zip(word(buffer, PRINTF_CAPACITY_OFFSET));
    match header.ok_or("the buffer is shorter than its header")? {
        (used, capacity) if used > capacity => {
            Err(format!("the header has {used} bytes used of {capacity}"))
        }
        (used, _) => Ok(PRINTF_HEADER_SIZE.saturating_add(used as usize)),
    }
}

impl Formats {
    /// The text of each record in `buffer`, in order. An error is the last item.
    pub fn decode<'b>(
        &'b self,
        buffer: &'b [u8],
    ) -> impl Iterator<Item = Result<Printed, PrintfError>> + 'b {
        let end = end_of_records(buffer);
        let records = &buffer[..end.as_ref().map_or(0, |&end| end.min(buffer.len()))];
        let layouts = opencl::Layouts::new(self, buffer, records.len());
        let mut next = Some(PRINTF_HEADER_SIZE);
        std::iter::from_fn(move || {
            let offset = next.take().filter(|&offset| Ok(offset) != end)?;
            let read = match (&end, records.get(offset..).unwrap_or_default()) {
                (Err(cause), _) => {
                    return Some(Err(PrintfError { offset: Some(0), cause: cause.clone() }));
                }
                (Ok(end), []) => {
                    Err(format!("the buffer ends here, and its header has records up to {end:#x}"))
                }
                _ if self.hip.is_some() && !self.opencl.is_empty() => {
                    Err("the formats are both OpenCL's and HIP's".into())
                }
                (_, rest) => match &self.hip {
                    Some(formats) => hip::read(formats, rest),
                    None => layouts.read(rest),
                },
            };
            next = read.as_ref().ok().map(|(_, size)| offset + size);
            Some(
                read.map(|(printed, _)| printed)
                    .map_err(|cause| PrintfError { offset: Some(offset), cause }),
            )
        })
    }
}

const CUT_SHORT: &str = "the record is cut short";
