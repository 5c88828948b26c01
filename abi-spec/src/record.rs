//! The model's structs: their fields, their bit fields, and what makes one a packet.

use crate::expr::{Expr, Owner};
use crate::keywords::Type;
use crate::rule::{Formula, Rule};

/// The name of the record that is the ordinary packet.
pub const DISPATCH_PACKET: &str = "dispatch_packet";

/// A struct with a fixed size, whose fields do not overlap.
#[derive(Debug, Clone)]
pub struct Record {
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes, at least 8.
    pub align: u32,
    /// What it is.
    pub doc: String,
    /// Its fields, by offset.
    pub fields: Vec<Field>,
}

/// A run of a [`Record`]'s bytes.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    /// Where it starts.
    pub offset: u32,
    /// How many bytes it has.
    pub size: u32,
    /// The field there, or `None` for reserved bytes.
    pub field: Option<&'a Field>,
}

impl Member<'_> {
    /// The field's name, or `reserved_` and the offset.
    pub fn name(&self) -> String {
        self.field.map_or_else(|| format!("reserved_{}", self.offset), |field| field.name.clone())
    }
}

impl Record {
    /// The fields and the reserved ranges between them, which together cover every byte.
    pub fn members(&self) -> Vec<Member<'_>> {
        let mut members = Vec::new();
        let mut end = 0;
        for field in self.fields.iter().map(Some).chain([None]) {
            let offset = field.map_or(self.size, |field| field.offset);
            members.push(Member { offset: end, size: offset - end, field: None });
            end = field.map_or(self.size, Field::end);
            members.push(Member { offset, size: end - offset, field });
        }
        members.retain(|member| member.size > 0);
        members
    }
}

/// A field of a layout or of another record.
#[derive(Debug, Clone)]
pub struct Field {
    /// Its name in Rust and C.
    pub name: String,
    /// Bytes from the start of its struct.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
    /// The first version that has it.
    pub since: u8,
    /// Indices in [`Abi::kinds`](crate::Abi::kinds): one, several if they share the field, none outside a layout.
    pub kinds: Vec<usize>,
    /// What it holds, if that follows from the launch.
    pub value: Option<Formula>,
    /// Its meaning.
    pub doc: String,
}

impl Field {
    /// The offset just past it.
    pub fn end(&self) -> u32 {
        self.offset + self.ty.size()
    }

    /// What it holds, if the launch and the kernel alone decide that.
    pub fn launch_value(&self) -> Option<&Expr> {
        self.value.as_ref().map(|value| &value.expr).filter(|e| !e.uses(&Owner::Submission))
    }

    /// Whether its offset is not a multiple of its size.
    pub fn is_unaligned(&self) -> bool {
        self.offset % self.ty.size() != 0
    }
}

/// A struct other than the block.
#[derive(Debug, Clone)]
pub struct NamedRecord {
    /// Its name, such as `kernel_descriptor`.
    pub name: String,
    /// Its bytes.
    pub record: Record,
    /// Its bit fields.
    pub bits: Vec<BitField>,
    /// The fields and bit fields that the kernel property of the same name must reach.
    pub raises: Vec<String>,
    /// The kernel properties that follow from it, on a processor whose generation is known.
    pub gives: Vec<(String, Formula)>,
    /// The SGPRs that it gives a wavefront, in order.
    pub sgprs: Vec<Sgpr>,
    /// For a packet other than the ordinary one, the condition that chooses it.
    pub when: Option<Expr>,
    /// For a packet, what a launch must meet for its values to be right.
    pub rules: Vec<Rule>,
}

impl NamedRecord {
    /// Whether it carries a launch to a queue.
    pub fn is_packet(&self) -> bool {
        self.name == DISPATCH_PACKET || self.when.is_some()
    }

    /// Whether its bit fields differ between processors.
    pub fn varies(&self) -> bool {
        self.bits
            .iter()
            .flat_map(|bits| &bits.places)
            .any(|place| place.generations != EVERY_GENERATION)
    }
}

/// A set of generations that also holds a processor whose generation is not known. In any set, the
/// bit of a generation is its index in [`Abi::generations`](crate::Abi::generations).
pub const EVERY_GENERATION: u32 = u32::MAX;

/// Some bits of a field.
#[derive(Debug, Clone)]
pub struct BitField {
    /// Its name.
    pub name: String,
    /// Where it lies, for sets of generations that do not overlap.
    pub places: Vec<BitPlace>,
    /// Whether an assembler directive has its name.
    pub assembled: bool,
    /// Its meaning.
    pub doc: String,
}

/// Where some generations have a bit field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitPlace {
    /// The set of those generations.
    pub generations: u32,
    /// Its lowest bit, counted from the start of the record.
    pub bit: u32,
    /// How many bits it has.
    pub width: u32,
    /// What one step of its bits is worth.
    pub unit: u32,
    /// Whether its bits hold one step less than its value.
    pub plus_one: bool,
    /// The bit of the record that doubles the unit.
    pub doubled_by: Option<u32>,
}

impl BitPlace {
    /// The greatest value that it can hold.
    pub fn max(&self) -> u64 {
        let steps = (1 << self.width) - 1 + u64::from(self.plus_one);
        (steps * u64::from(self.unit)) << u32::from(self.doubled_by.is_some())
    }
}

/// A run of SGPRs with which a wavefront starts. Bit fields are indices in [`NamedRecord::bits`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sgpr {
    /// What the registers hold.
    pub name: String,
    /// The bit field that says how many times the wavefront gets it.
    pub given_by: usize,
    /// How many registers it takes each time.
    pub count: u8,
    /// The bit field with its first register, if that is not the next one.
    pub starts_at: Option<usize>,
    /// The set of generations that pass it in SGPRs.
    pub generations: u32,
}
