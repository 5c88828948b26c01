// A copy of abi-core/src/fixed_code, made by `cargo xtask codegen`.
pub use self::fixed_code::*;
mod fixed_code {
/* prelude */
mod bits {
/* prelude */
use core::fmt;
use core::ops::Range;

use super::Processor;

/// Some bits of a record. Each also has a getter and a setter of its own on the record's struct.
#[derive(Debug)]
#[non_exhaustive]
pub struct BitField {
    /// Its name.
    pub name: &'static str,
    /// Whether `.amdhsa_` and its name is an assembler directive.
    pub assembled: bool,
    pub(crate) places: &'static [BitPlace],
}

/// Where some generations have a bit field.
#[derive(Debug)]
pub(crate) struct BitPlace {
    pub generations: u32,
    /// Counted from the start of the record.
    pub bit: usize,
    pub width: usize,
    pub unit: u32,
    pub plus_one: bool,
    pub doubled_by: Option<usize>,
}

/// Only the set of all generations has the last bit, which stands for one that is not known.
#[inline(always)]
fn is_in(generations: u32, processor: Option<&Processor>) -> bool {
    let index =
        processor.and_then(|processor| processor.generation).map_or(31, |found| found.index);
    generations >> index & 1 != 0
}

#[inline(always)]
fn read(record: &[u8], bit: usize, width: usize) -> Option<u32> {
    let bytes = record.get(bit / 8..(bit + width).div_ceil(8))?;
    let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    Some(word >> (bit % 8) & ((1 << width) - 1))
}

impl BitField {
    /// Its place, its unit and its bits.
    #[inline(always)]
    fn find(&self, record: &[u8], processor: Option<&Processor>) -> Option<(&BitPlace, u32, u32)> {
        let place = self.places.iter().find(|place| is_in(place.generations, processor))?;
        let doubled = place.doubled_by.map_or(Some(0), |bit| read(record, bit, 1))?;
        Some((place, place.unit << doubled, read(record, place.bit, place.width)?))
    }

    /// Its value in a record's bytes, or `None` if the processor does not have it.
    #[inline(always)]
    pub fn get(&self, record: &[u8], processor: Option<&Processor>) -> Option<u32> {
        let (place, unit, bits) = self.find(record, processor)?;
        Some((bits + u32::from(place.plus_one)) * unit)
    }

    /// Sets it in a record's bytes, rounded up to its unit.
    ///
    /// # Errors
    ///
    /// The processor does not have it, or the value is too large for it. Nothing is changed.
    pub fn set(
        &self,
        record: &mut [u8],
        processor: Option<&Processor>,
        value: u32,
    ) -> Result<(), BitFieldError> {
        let field = self.name;
        let (place, unit, old) =
            self.find(record, processor).ok_or(BitFieldError::Absent { field })?;
        let (extra, most) = (u32::from(place.plus_one), (1 << place.width) - 1);
        let new = value.div_ceil(unit).saturating_sub(extra);
        if new > most {
            return Err(BitFieldError::TooLarge { field, value, max: (most + extra) * unit });
        }
        let change = ((old ^ new) << (place.bit % 8)).to_le_bytes();
        record[place.bit / 8..].iter_mut().zip(change).for_each(|(byte, change)| *byte ^= change);
        Ok(())
    }
}

/// A value that a bit field cannot take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BitFieldError {
    /// The processor does not have the field.
    Absent {
        /// The field's name.
        field: &'static str,
    },
    /// The value is too large.
    TooLarge {
        /// The field's name.
        field: &'static str,
        /// The value.
        value: u32,
        /// The most that the field holds.
        max: u32,
    },
}

impl fmt::Display for BitFieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent { field } => write!(f, "the processor does not have {field}"),
            Self::TooLarge { field, value, max } => {
                write!(f, "{field} holds {max} at most, not {value}")
            }
        }
    }
}

impl core::error::Error for BitFieldError {}

/// A run of scalar registers with which a wavefront starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InitialSgprs {
    /// What they hold, such as `kernarg_segment_ptr`.
    pub name: &'static str,
    /// Their numbers.
    pub registers: Range<u32>,
}

/// What the spec says of one such run.
pub(crate) struct SgprRow {
    pub name: &'static str,
    pub given_by: &'static BitField,
    pub count: u32,
    pub starts_at: Option<&'static BitField>,
    pub generations: u32,
}

pub(crate) fn initial_sgprs<'a, const SIZE: usize>(
    rows: &'a [SgprRow],
    record: [u8; SIZE],
    processor: &'a Processor,
) -> impl Iterator<Item = InitialSgprs> + 'a {
    let (processor, mut next) = (Some(processor), 0);
    rows.iter().filter_map(move |row| {
        let first = row.starts_at.and_then(|field| field.get(&record, processor)).unwrap_or(next);
        let times =
            row.given_by.get(&record, processor).filter(|_| is_in(row.generations, processor));
        next = first + row.count * times.unwrap_or(0);
        (next > first).then_some(InitialSgprs { name: row.name, registers: first..next })
    })
}
}
mod kind {
/* prelude */
use core::fmt;

use super::{CodeObjectVersion, HiddenKind, spec_tables};

/// What the spec says of one hidden argument.
pub(crate) struct KindRow {
    pub name: &'static str,
    pub attribute: Option<&'static str>,
    /// Its size where the spec first describes it.
    pub size: u32,
    /// Its index among the services, if it is one.
    pub service: Option<usize>,
    pub required: bool,
    pub listed: Listed,
}

impl HiddenKind {
    #[inline]
    pub(crate) const fn row(self) -> &'static KindRow {
        &spec_tables::KINDS[self as usize]
    }

    /// Its `.value_kind` in kernel metadata.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The kind with this `.value_kind`.
    #[inline(always)]
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        spec_tables::kind_named(name.as_ref())
    }

    /// The LLVM attribute that says that a function does not use it.
    pub const fn attribute(self) -> Option<&'static str> {
        self.row().attribute
    }

    /// Whether the runtime supplies it, as opposed to its following from the launch.
    #[inline]
    pub const fn is_service(self) -> bool {
        self.row().service.is_some()
    }

    /// Whether it is a service without which a kernel that lists it cannot run.
    pub const fn is_required(self) -> bool {
        self.row().required
    }

    /// When a compiler lists it, provided that its attribute is absent.
    pub const fn listed(self) -> Listed {
        self.row().listed
    }

    /// Where `version`'s block has it, if it does.
    #[inline]
    pub const fn place(self, version: CodeObjectVersion) -> Option<Place> {
        spec_tables::version(version).places[self as usize]
    }

    /// Its size in bytes in a kernel of `version`, which may list it even where that version's block
    /// lacks it.
    #[inline]
    pub const fn size(self, version: CodeObjectVersion) -> u32 {
        match self.place(version) {
            Some(place) => place.size,
            None => self.row().size,
        }
    }
}

impl fmt::Display for HiddenKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where a hidden argument lies in a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// Bytes from the start of the block.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

/// When a compiler lists a hidden argument whose attribute is absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    /// In every kernel that has a block.
    Always,
    /// When the module uses buffered printf.
    WithPrintf,
    /// When the kernel reaches dynamic LDS or has a `local` pointer argument.
    WithDynamicLds,
    /// When the processor has no aperture registers.
    WithoutApertureRegisters,
}
}
mod kind_set {
/* prelude */
use core::fmt;
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::{HiddenKind, spec_tables};

/// A set of [`HiddenKind`]s. It is displayed as their names, with commas between.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct KindSet(u64);

impl KindSet {
    /// No kinds.
    pub const EMPTY: Self = Self(0);

    /// The kinds that the runtime supplies.
    pub const SERVICES: Self = spec_tables::SERVICES;
    /// The services without which a kernel that lists them cannot run.
    pub const REQUIRED: Self = spec_tables::REQUIRED;

    /// The set of these `AMDGPU_HIDDEN_` bits, less any that stand for no kind.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits & u64::MAX >> (64 - HiddenKind::ALL.len()))
    }

    /// This set and `kind`.
    #[inline]
    #[must_use]
    pub const fn with(self, kind: HiddenKind) -> Self {
        Self(self.0 | 1 << kind as u8)
    }

    /// Whether `kind` is in the set.
    #[inline]
    pub const fn contains(self, kind: HiddenKind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }

    /// Whether the set has no kinds.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The set as the C header's `AMDGPU_HIDDEN_` bits.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// The kinds, in the order of [`HiddenKind::ALL`].
    pub fn iter(self) -> impl Iterator<Item = HiddenKind> + Clone {
        let mut rest = self.0;
        core::iter::from_fn(move || {
            let kind = HiddenKind::ALL.get(rest.trailing_zeros() as usize).filter(|_| rest != 0)?;
            rest &= rest - 1;
            Some(*kind)
        })
    }
}

impl BitOr for KindSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for KindSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for KindSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for KindSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<HiddenKind> for KindSet {
    fn from_iter<I: IntoIterator<Item = HiddenKind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::EMPTY, Self::with)
    }
}

impl fmt::Debug for KindSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Display for KindSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kinds = self.iter();
        kinds.next().map_or(Ok(()), |first| write!(f, "{first}"))?;
        kinds.try_for_each(|kind| write!(f, ", {kind}"))
    }
}
}
mod processor {
/* prelude */
use super::spec_tables;

/// A processor, or a generic family of them.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Processor {
    /// Its name, as in `-mcpu`.
    pub name: &'static str,
    /// The low byte of `e_flags`.
    pub elf: u8,
    /// The processors with which it shares its limits and its kernel descriptor.
    pub generation: Option<Generation>,
    /// Whether a target id can choose its `sramecc` feature.
    pub sramecc: bool,
    /// Whether a target id can choose its `xnack` feature.
    pub xnack: bool,
    /// The target features that are always on, which a target id leaves out.
    pub always_on: &'static [&'static str],
    /// The generic processor whose code it runs, and from which generic version on.
    pub family: Option<(&'static str, u8)>,
    /// Whether it has aperture registers, as gfx9 and later do.
    pub aperture_registers: bool,
    /// Its other names.
    pub aliases: &'static [&'static str],
}

/// Processors with the same limits and the same kernel descriptor. A later one is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation {
    pub(crate) index: u8,
    /// Its name in the spec, such as `gfx11`.
    pub name: &'static str,
}

impl Processor {
    /// Every processor that the spec knows.
    pub const ALL: &'static [Self] = spec_tables::PROCESSORS;

    /// The processor with this name or alias.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|known| known.name == name || known.aliases.contains(&name))
    }

    /// The processor with this low byte of `e_flags`.
    pub const fn from_elf(number: u8) -> Option<&'static Self> {
        let mut rest = Self::ALL;
        while let [processor, later @ ..] = rest {
            if processor.elf == number {
                return Some(processor);
            }
            rest = later;
        }
        None
    }
}
}
mod record {
/* prelude */
use super::HiddenKind;

/// A field or a reserved range of a block or of another record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its name in the struct.
    pub name: &'static str,
    /// Bytes from the start of the struct.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What it holds: nothing if it is reserved or no hidden argument, and several kinds if they share it.
    pub kinds: &'static [HiddenKind],
}

/// The value of a field whose offset is not a multiple of its size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct Unaligned<T: Copy>(pub T);

/// A generated struct of `SIZE` bytes.
///
/// # Safety
///
/// Its members are integers and byte arrays whose sizes add up to `SIZE`.
pub(crate) unsafe trait Plain<const SIZE: usize>: Copy {
    /// The right size shows that there is no padding, so that each member is at the spec's offset.
    const UNPADDED: () = core::assert!(size_of::<Self>() == SIZE);
}

#[inline]
pub(crate) const fn from_host_bytes<T: Plain<SIZE>, const SIZE: usize>(bytes: &[u8; SIZE]) -> T {
    let () = T::UNPADDED;
    // SAFETY: the sizes are equal, and every bit pattern is valid for each member.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}

#[inline]
pub(crate) const fn as_host_bytes<T: Plain<SIZE>, const SIZE: usize>(record: &T) -> &[u8; SIZE] {
    let () = T::UNPADDED;
    // SAFETY: all SIZE bytes belong to members, and any alignment suits bytes.
    unsafe { &*core::ptr::from_ref(record).cast() }
}
}
mod version {
/* prelude */
use core::fmt;

use super::{CodeObjectVersion, KindSet, Member, Place, spec_tables};

/// What the spec says of one version.
pub(crate) struct VersionRow {
    pub elf_abi_version: u8,
    pub block_size: u32,
    pub block_align: u32,
    pub lists_unused_slots: bool,
    pub members: &'static [Member],
    /// The kinds that `members` hold.
    pub kinds: KindSet,
    /// Where each kind lies, by its number.
    pub places: &'static [Option<Place>],
}

impl CodeObjectVersion {
    /// The oldest supported version.
    pub const OLDEST: Self = Self::ALL[0];
    /// The newest supported version.
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    /// The version with this number, such as 5.
    ///
    /// # Errors
    ///
    /// The spec has no such version.
    pub const fn from_number(number: u32) -> Result<Self, VersionError> {
        let mut rest = Self::ALL;
        while let [version, later @ ..] = rest {
            if version.number() == number {
                return Ok(*version);
            }
            rest = later;
        }
        Err(if number < Self::OLDEST.number() {
            VersionError::TooOld(number)
        } else if number > Self::NEWEST.number() {
            VersionError::TooNew(number)
        } else {
            VersionError::Unknown(number)
        })
    }

    /// The version that an ELF header's `EI_ABIVERSION` byte stands for.
    ///
    /// # Errors
    ///
    /// The spec has no such version.
    #[inline]
    pub const fn from_elf_abi_version(byte: u8) -> Result<Self, VersionError> {
        let mut rest = Self::ALL;
        while let [version, later @ ..] = rest {
            if version.elf_abi_version() == byte {
                return Ok(*version);
            }
            rest = later;
        }
        // To name a version outside the table, take the byte and the number to keep step.
        let (first, last) = (Self::OLDEST.elf_abi_version(), Self::NEWEST.elf_abi_version());
        Err(if byte < first {
            VersionError::TooOld(Self::OLDEST.number().saturating_sub((first - byte) as u32))
        } else if byte > last {
            VersionError::TooNew(Self::NEWEST.number() + (byte - last) as u32)
        } else {
            VersionError::Unknown(byte as u32)
        })
    }

    /// The version that a value of `__oclc_ABI_version`, or of LLVM's `amdhsa_code_object_version`
    /// module flag, stands for: 500 is version 5.
    ///
    /// # Errors
    ///
    /// The spec has no such version.
    pub const fn from_oclc_abi_version(value: u32) -> Result<Self, VersionError> {
        match value % 100 {
            0 => Self::from_number(value / 100),
            _ => Err(VersionError::Unknown(value)),
        }
    }

    /// Its number, such as 5.
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// Its `EI_ABIVERSION` byte.
    pub const fn elf_abi_version(self) -> u8 {
        spec_tables::version(self).elf_abi_version
    }

    /// Its value of `__oclc_ABI_version`, such as 500.
    pub const fn oclc_abi_version(self) -> u32 {
        self.number() * 100
    }

    /// The size of its full block, in bytes.
    #[inline]
    pub const fn block_size(self) -> u32 {
        spec_tables::version(self).block_size
    }

    /// The alignment of its block, in bytes.
    pub const fn block_align(self) -> u32 {
        spec_tables::version(self).block_align
    }

    /// Where the block starts in a kernarg segment whose explicit arguments end at `explicit_end`.
    /// This matches `getKernArgSegmentSize` in LLVM's `AMDGPUSubtarget.cpp`.
    pub const fn block_offset(self, explicit_end: u64) -> u64 {
        let align = self.block_align() as u64;
        explicit_end.div_ceil(align).saturating_mul(align)
    }

    /// Whether a compiler lists each slot that fits, an unused one as `hidden_none`.
    pub const fn lists_unused_slots(self) -> bool {
        spec_tables::version(self).lists_unused_slots
    }

    /// The hidden arguments that its block has.
    #[inline]
    pub const fn kinds(self) -> KindSet {
        spec_tables::version(self).kinds
    }

    /// Its block's fields and reserved ranges, which cover every byte, in order.
    pub const fn members(self) -> &'static [Member] {
        spec_tables::version(self).members
    }

    /// What lies at this offset of its block, or `None` past the end.
    pub const fn member_at(self, offset: u32) -> Option<&'static Member> {
        let mut rest = self.members();
        while let [member, later @ ..] = rest {
            if offset < member.offset + member.size {
                return Some(member);
            }
            rest = later;
        }
        None
    }
}

impl fmt::Display for CodeObjectVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

/// A code object version that the spec does not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VersionError {
    /// The version of this number is older than the oldest supported.
    TooOld(u32),
    /// The version of this number is newer than the newest supported.
    TooNew(u32),
    /// This value stands for no version.
    Unknown(u32),
}

impl fmt::Display for VersionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooOld(n) => write!(f, "code object version {n} is too old"),
            Self::TooNew(n) => {
                write!(f, "code object version {n} is newer than this release knows")
            }
            Self::Unknown(value) => write!(f, "{value} is not a code object version"),
        }?;
        write!(f, "; supported versions are {}", spec_tables::VERSION_LIST)
    }
}

impl core::error::Error for VersionError {}
}

pub use self::{bits::*, kind::*, kind_set::*, processor::*, record::*, version::*};
use super::{CodeObjectVersion, HiddenKind, spec_tables};
}
