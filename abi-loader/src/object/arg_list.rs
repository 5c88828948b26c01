//! A kernel's `.args`.

use std::ops::Range;
use std::sync::OnceLock;

use amdgpu_abi::{Arg, ArgKind, HiddenKind, KindSet, Signature};

use crate::bytes::valid_start;
use crate::formats::msgpack::reader::{Read, Reader, read_map};

/// No argument's map is shorter, so a count in the file cannot reserve more than the file warrants.
const LEAST_ARGUMENT_BYTES: usize = 30;

/// What a launch needs of one argument.
#[derive(Default)]
pub struct Fields<'a> {
    pub offset: u32,
    pub size: u32,
    pub value_kind: &'a [u8],
    pub pointee_align: Option<u32>,
}

impl<'a> Fields<'a> {
    /// A map of just the three keys that every argument has, as each hidden one is. Trying this
    /// first reads kernels that have lists of their own an eighth faster.
    #[inline(always)]
    fn read_bare(reader: &Reader<'a>) -> Option<(Self, Reader<'a>)> {
        let mut reader = Reader { rest: reader.rest.strip_prefix(b"\x83\xa7.offset")? };
        let offset = reader.small()?.into();
        let size = reader.eat(b".size").then(|| reader.small())??.into();
        let value_kind = reader.eat(b".value_kind").then(|| reader.short_str())??;
        Some((Self { offset, size, value_kind, pointee_align: None }, reader))
    }

    #[inline(always)]
    fn read(reader: &mut Reader<'a>) -> Read<Self> {
        if let Some((fields, after)) = Self::read_bare(reader) {
            *reader = after;
            return Ok(fields);
        }
        let start = *reader;
        let (mut offset, mut size, mut value_kind) = (None, None, None);
        let mut fields = Self::default();
        read_map!(
            reader,
            [
                b".actual_access",
                b".address_space",
                b".name",
                b".offset",
                b".size",
                b".type_name",
                b".value_kind"
            ],
            |key| {
                match key {
                    key if key == b".offset" => offset = Some(reader.u32()?),
                    key if key == b".size" => size = Some(reader.u32()?),
                    key if key == b".value_kind" => value_kind = Some(reader.str()?),
                    key if key == b".pointee_align" => fields.pointee_align = Some(reader.u32()?),
                    _ => reader.skip()?,
                }
            }
        );
        let (Some(offset), Some(size), Some(value_kind)) = (offset, size, value_kind) else {
            return Err(start.fault("an argument with .offset, .size and .value_kind"));
        };
        Ok(Self { offset, size, value_kind, ..fields })
    }
}

/// The same in 16 bytes. The rest stays in the note until someone asks.
#[derive(Debug, Clone, Copy)]
pub struct ArgRecord {
    offset: u32,
    size: u32,
    /// Where its map starts in the bytes of `.args`.
    position: u32,
    class: Class,
}

#[derive(Debug, Clone, Copy)]
enum Class {
    Hidden(HiddenKind),
    Explicit,
    Padding,
    /// These two carry more than fits here.
    LocalPointer,
    UnknownHidden,
}

impl ArgRecord {
    #[inline]
    pub fn arg<'a>(&self, bytes: &'a [u8]) -> Arg<'a> {
        let kind = match self.class {
            Class::Hidden(kind) => ArgKind::Hidden(kind),
            Class::Explicit => ArgKind::Explicit,
            Class::Padding => ArgKind::Padding,
            Class::LocalPointer => {
                ArgKind::LocalPointer { pointee_align: self.fields(bytes).pointee_align }
            }
            Class::UnknownHidden => {
                ArgKind::UnknownHidden(valid_start(self.fields(bytes).value_kind))
            }
        };
        Arg { offset: self.offset, size: self.size, kind }
    }

    /// The bytes from the start of its map on.
    pub fn map<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.position as usize..]
    }

    /// This cannot fail, since the same bytes were read to make the record.
    #[inline(never)]
    pub fn fields<'a>(&self, bytes: &'a [u8]) -> Fields<'a> {
        Fields::read(&mut Reader { rest: self.map(bytes) }).unwrap_or_default()
    }
}

/// One `.args`, which nearby kernels share if they have the same bytes there, as the instances
/// of a template often do.
pub struct ArgList {
    records: Range<usize>,
    /// Made for the first plan. Sharing it makes loading and planning a library 10 to 30% faster.
    pub signature: OnceLock<Option<Signature>>,
}

/// Every `.args` of a code object. It holds no borrow, so that a kernel stays covariant.
#[derive(Default)]
pub struct ArgLists {
    pub lists: Vec<ArgList>,
    records: Vec<ArgRecord>,
}

impl ArgLists {
    #[inline]
    pub fn records(&self, list: u32) -> &[ArgRecord] {
        self.lists.get(list as usize).map_or(&[], |list| &self.records[list.records.clone()])
    }
}

/// A kernel's `.args`.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub bytes: &'a [u8],
    /// Its index in [`ArgLists`].
    pub list: u32,
}

impl Default for Args<'_> {
    fn default() -> Self {
        Self { bytes: &[], list: u32::MAX }
    }
}

/// How many of the latest lists a new one is compared with. The instances of several templates often
/// alternate, so looking further back than one takes up to a third off loading and planning a library.
const RECENT: usize = 64;

/// An `.args` that has been read.
#[derive(Clone, Copy, Default)]
pub struct KnownArgs<'a> {
    pub args: Args<'a>,
    /// Its required services, and where the furthest of them ends.
    pub required: (KindSet, u64),
}

/// Reads one `.args` after another.
#[derive(Default)]
pub struct ArgsReader<'a> {
    pub all: ArgLists,
    known: Vec<KnownArgs<'a>>,
}

impl<'a> ArgsReader<'a> {
    #[inline(always)]
    pub fn read(&mut self, reader: &mut Reader<'a>) -> Read<KnownArgs<'a>> {
        let is_next = |known: &&KnownArgs| {
            let (bytes, next) = (known.args.bytes, reader.rest.get(..known.args.bytes.len()));
            // The last byte rules most out with no call.
            next.is_some_and(|next| next.last() == bytes.last() && next == bytes)
        };
        let recent = &self.known[self.known.len().saturating_sub(RECENT)..];
        let known = match recent.iter().rfind(is_next) {
            Some(known) => *known,
            None => self.read_new(*reader)?,
        };
        reader.rest = &reader.rest[known.args.bytes.len()..];
        Ok(known)
    }

    #[inline(never)]
    fn read_new(&mut self, mut reader: Reader<'a>) -> Read<KnownArgs<'a>> {
        let ArgLists { lists, records } = &mut self.all;
        let (start, first, count) = (reader.rest, records.len(), reader.array()?);
        let most = (count as usize).min(reader.rest.len() / LEAST_ARGUMENT_BYTES);
        records.reserve(most);
        let (mut required, mut required_end) = (KindSet::EMPTY, 0);
        for _ in 0..count {
            let position = (start.len() - reader.rest.len()) as u32;
            let Fields { offset, size, value_kind, .. } = Fields::read(&mut reader)?;
            let class = match ArgKind::from_metadata(value_kind, None) {
                ArgKind::Hidden(kind) => {
                    if KindSet::REQUIRED.contains(kind) {
                        required = required.with(kind);
                        required_end = required_end.max(u64::from(offset) + u64::from(size));
                    }
                    Class::Hidden(kind)
                }
                ArgKind::Explicit => Class::Explicit,
                ArgKind::Padding => Class::Padding,
                ArgKind::LocalPointer { .. } => Class::LocalPointer,
                ArgKind::UnknownHidden(_) => Class::UnknownHidden,
            };
            records.push(ArgRecord { offset, size, position, class });
        }
        let bytes = &start[..start.len() - reader.rest.len()];
        let args = Args { bytes, list: lists.len() as u32 };
        let known = KnownArgs { args, required: (required, required_end) };
        self.known.push(known);
        lists.push(ArgList { records: first..records.len(), signature: OnceLock::new() });
        Ok(known)
    }
}
