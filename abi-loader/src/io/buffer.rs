//! Bytes in memory, and the buffers that they are read or expanded into.

use std::ops::{Deref, DerefMut, Range};
use std::panic::{AssertUnwindSafe, RefUnwindSafe};
use std::sync::{Arc, Mutex, Weak};

use memmap2::MmapMut;

use crate::error::{Error, ErrorKind};

/// From this size on, a buffer is pages of its own.
const LARGE: usize = 2 << 20;

/// Bytes of the caller's, or some of a buffer's.
#[derive(Clone)]
pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Shared(Arc<dyn AsRef<[u8]> + Send + Sync + RefUnwindSafe>, Range<usize>),
}

/// Bytes that are only ever read, so that no panic can leave them half changed.
struct Owner<T>(AssertUnwindSafe<T>);

impl<T: AsRef<[u8]>> AsRef<[u8]> for Owner<T> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl Bytes<'_> {
    pub fn shared(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let all = 0..owner.as_ref().len();
        Self::Shared(Arc::new(Owner(AssertUnwindSafe(owner))), all)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Borrowed(bytes) => Self::Borrowed(&bytes[range]),
            Self::Shared(owner, outer) => {
                Self::Shared(owner.clone(), outer.start + range.start..outer.start + range.end)
            }
        }
    }

    pub fn is_part_of(&self, whole: &Self) -> bool {
        whole.as_ptr_range().contains(&self.as_ptr())
    }

    /// The same bytes, borrowing nothing and keeping little else alive.
    pub fn detached(&self) -> Result<Bytes<'static>, Error> {
        match self {
            Self::Shared(owner, range)
                if (**owner).as_ref().len() <= range.len() + range.len() / 8 =>
            {
                Ok(Bytes::Shared(owner.clone(), range.clone()))
            }
            _ => Bytes::Borrowed(self).into_owned(),
        }
    }

    /// The same bytes, copied if they are borrowed.
    pub fn into_owned(self) -> Result<Bytes<'static>, Error> {
        match self {
            Self::Shared(owner, range) => Ok(Bytes::Shared(owner, range)),
            Self::Borrowed(bytes) if bytes.len() < LARGE => Ok(Bytes::shared(bytes.to_vec())),
            Self::Borrowed(bytes) => {
                let mut copy = Pool::default().take(bytes.len())?;
                copy.copy_from_slice(bytes);
                Ok(Bytes::shared(copy))
            }
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Shared(owner, range) => &(**owner).as_ref()[range.clone()],
        }
    }
}

/// Keeps large buffers for the next bundle, since fresh pages cost more than the decompression. It
/// never has more than were in use at once.
#[derive(Default)]
pub struct Pool(Arc<Mutex<Vec<MmapMut>>>);

pub enum Buffer {
    Small(Vec<u8>),
    Large(Option<MmapMut>, Weak<Mutex<Vec<MmapMut>>>),
}

impl Pool {
    /// A buffer of at least `size` bytes, which may hold anything. A new one has just that many.
    pub fn take(&self, size: usize) -> Result<Buffer, Error> {
        let refused = || Error::from(ErrorKind::OutOfMemory(size));
        if size < LARGE {
            return Ok(Buffer::Small(vec![0; size]));
        }
        let spare = self.0.lock().ok().and_then(|mut spare| spare.pop());
        let pages = match spare.filter(|pages| pages.len() >= size) {
            Some(pages) => pages,
            None => map(size).map_err(|_| refused())?,
        };
        Ok(Buffer::Large(Some(pages), Arc::downgrade(&self.0)))
    }
}

/// Pages that take memory only once they are written.
fn map(size: usize) -> std::io::Result<MmapMut> {
    let pages = MmapMut::map_anon(size)?;
    // Faults on small pages take twice as long as zstd itself. A refusal only costs that time.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Self::Large(pages, pool) = self else { return };
        if let Some(Ok(mut spare)) = pool.upgrade().as_deref().map(Mutex::lock) {
            spare.extend(pages.take());
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(pages, _) => pages.as_deref().unwrap_or_default(),
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(pages, _) => pages.as_deref_mut().unwrap_or_default(),
        }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
