//! One argument of a kernel.

use std::borrow::Cow;
use std::fmt;

use amdgpu_abi::{Arg, ArgKind};

use crate::formats::msgpack::{MetadataValue, entries};
use crate::object::arg_list::ArgRecord;

/// One entry of a kernel's `.args`.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub(crate) record: ArgRecord,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Argument<'a> {
    /// Its offset, size and kind together.
    #[inline]
    pub fn layout(&self) -> Arg<'a> {
        self.record.arg(self.bytes)
    }

    /// Bytes from the start of the kernarg segment.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.layout().offset
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(&self) -> u32 {
        self.layout().size
    }

    /// What it is to whoever fills the segment.
    #[inline]
    pub fn kind(&self) -> ArgKind<'a> {
        self.layout().kind
    }

    /// Its `.value_kind`, such as `global_buffer`.
    pub fn value_kind(&self) -> Cow<'a, str> {
        match self.kind() {
            ArgKind::Hidden(kind) => kind.name().into(),
            _ => String::from_utf8_lossy(self.record.fields(self.bytes).value_kind),
        }
    }

    /// Its `.name`, which may be absent or repeated.
    pub fn name(&self) -> Option<Cow<'a, str>> {
        self.text(".name")
    }

    /// Its `.type_name`.
    pub fn type_name(&self) -> Option<Cow<'a, str>> {
        self.text(".type_name")
    }

    /// Its `.address_space`.
    pub fn address_space(&self) -> Option<Cow<'a, str>> {
        self.text(".address_space")
    }

    /// Its `.access`, as the source qualifies it: `read_only`, `write_only` or `read_write`.
    pub fn access(&self) -> Option<Cow<'a, str>> {
        self.text(".access")
    }

    /// Its `.actual_access`, which is what the compiler found the kernel to do.
    pub fn actual_access(&self) -> Option<Cow<'a, str>> {
        self.text(".actual_access")
    }

    /// The value of any key of its metadata, such as `.is_const`.
    pub fn get(&self, key: &str) -> Option<MetadataValue<'a>> {
        let mut all = entries(self.record.map(self.bytes), &[]);
        all.find(|entry| entry.0 == key.as_bytes()).map(|entry| entry.1)
    }

    fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.text().map(String::from_utf8_lossy)
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout().fmt(f)
    }
}
