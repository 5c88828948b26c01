//! The spec as it is written, before any check. The doc comments become the JSON Schema's.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::keywords::{Feature, Listed, Need, Type};

/// Declares one kind of YAML map, with unknown keys refused.
macro_rules! entries {
    ($($item:item)+) => {$(
        #[derive(Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        $item
    )+};
}

entries! {
    /// How an AMDGPU kernel receives its implicit arguments.
    pub struct Spec {
        /// The version of this file's format: 1, 2 or 3.
        #[allow(dead_code, reason = "checked before the rest is read")]
        pub format: u32,
        /// The code object versions, oldest first.
        pub versions: Vec<Version>,
        /// The layouts of the block.
        pub layouts: Vec<Layout>,
        /// What a launch consists of. Without it, only structs and constants are generated.
        pub launch: Option<Launch>,
        /// In format 1, the AQL kernel dispatch packet.
        pub packet: Option<Record>,
        /// The packets and the kernel descriptor.
        #[serde(default)]
        pub records: Vec<Record>,
        /// The groups of processors that share bit fields and limits, oldest first.
        #[serde(default)]
        pub generations: Vec<Generation>,
        /// What device code can ask for.
        #[serde(default)]
        pub accessors: Vec<Accessor>,
        /// Numbers that a runtime needs to set its services up.
        #[serde(default)]
        pub constants: Vec<Constant>,
        /// What a compiler must know beyond the fields.
        pub compiler: Option<Compiler>,
        /// The order in which C numbers the kinds and the statuses. Others come after these.
        #[serde(default)]
        pub numbers: Numbers,
        /// The processors and generic families.
        #[serde(default)]
        pub processors: Vec<Processor>,
    }

    /// A code object version.
    pub struct Version {
        /// Its number, such as 5.
        pub version: u8,
        /// Its EI_ABIVERSION byte.
        pub elf_abi_version: u8,
        /// The name of its layout.
        pub layout: String,
        /// The first LLVM release that writes it.
        pub first_llvm: Option<u32>,
    }

    /// A layout of the block.
    pub struct Layout {
        /// Lower-case letters and digits, such as v5.
        pub name: String,
        /// Its size in bytes.
        pub size: u32,
        /// Its alignment in bytes.
        pub align: u32,
        /// An earlier layout, all of whose fields this one has too.
        pub extends: Option<String>,
        /// Whether a compiler lists each slot that fits, an unused one as hidden_none.
        #[serde(default)]
        pub lists_unused_slots: bool,
        /// What it is.
        pub doc: String,
        /// Its fields.
        pub fields: Vec<Field>,
    }

    /// A field of a layout, or one meaning of a shared field.
    pub struct Field {
        /// Its name in Rust and C.
        pub name: String,
        /// Bytes from the start of the block.
        pub offset: Option<u32>,
        /// The first code object version that has it, if later than its layout's.
        pub since: Option<u8>,
        /// The layout that describes the field of this name in full.
        pub same_as: Option<String>,
        /// The meanings that share these bytes. A kernel has the first that it needs.
        pub one_of: Option<Vec<Field>>,
        /// Its type.
        #[serde(rename = "type")]
        pub ty: Option<Type>,
        /// Whether its offset need not be a multiple of its size.
        #[serde(default)]
        pub unaligned: bool,
        /// Its .value_kind in kernel metadata; by default hidden_ and its name.
        pub kind: Option<String>,
        /// The LLVM attribute that says that a function does not use it.
        pub attribute: Option<String>,
        /// What it holds, as an expression over the launch's inputs.
        pub value: Option<String>,
        /// That the runtime supplies it, and whether a kernel that lists it can do without.
        pub service: Option<Need>,
        /// When a compiler lists it; by default always, unless its attribute is there.
        pub listed: Option<Listed>,
        /// The clang builtin that gives this pointer in versions whose block lacks it.
        pub builtin: Option<String>,
        /// The first LLVM release that lists it.
        pub first_llvm: Option<u32>,
        /// Its meaning, in a sentence or two.
        pub doc: Option<String>,
    }

    /// What a launch consists of, and what makes it valid.
    pub struct Launch {
        /// What the caller chooses: grid and group, and others that have a default.
        pub inputs: Vec<Input>,
        /// What must hold for the inputs.
        #[serde(default)]
        pub rules: Vec<Rule>,
        /// What a kernel's metadata says about its launches.
        #[serde(default)]
        pub kernel_properties: Vec<Input>,
        /// What must hold for the inputs and the kernel's properties together.
        #[serde(default)]
        pub kernel_rules: Vec<Rule>,
        /// What the runtime chooses when it submits a launch to a queue.
        #[serde(default)]
        pub submission: Vec<Input>,
        /// Names for expressions.
        #[serde(default)]
        pub terms: Vec<Term>,
        /// Where the memory of a local pointer argument goes.
        pub local_pointers: Option<LocalPointers>,
    }

    /// A name for an expression.
    pub struct Term {
        /// The name.
        pub name: String,
        /// Whether there is one each for x, y and z.
        #[serde(default)]
        pub per_axis: bool,
        /// The expression, which may name the terms before it.
        pub value: String,
    }

    /// Where the memory of a local pointer argument goes.
    #[derive(Debug, Clone)]
    pub struct LocalPointers {
        /// The kernel property with the bytes of LDS that come first.
        pub fixed: String,
        /// The input with the bytes that come next, which also counts the pointers' memory.
        pub dynamic: String,
        /// The constant with the alignment for a pointer whose metadata gives none.
        pub default_alignment: String,
    }

    /// A number that expressions can name.
    pub struct Input {
        /// Its name.
        pub name: String,
        /// Its type.
        #[serde(rename = "type")]
        pub ty: Type,
        /// Whether there is one each for x, y and z.
        #[serde(default)]
        pub per_axis: bool,
        /// For a kernel property, the metadata key that gives it; by default a dot and its name.
        /// With an empty list, it comes from a processor's limits or from a record.
        pub key: Option<Keys>,
        /// Its least valid value.
        pub min: Option<u64>,
        /// Its greatest valid value.
        pub max: Option<u64>,
        /// Its value unless the caller sets it. For a kernel property, what a 0 stands for.
        pub default: Option<u64>,
        /// For an input of a launch, whether few launches set it. The others are checked faster.
        #[serde(default)]
        pub rare: bool,
        /// Its meaning.
        pub doc: String,
    }

    /// A metadata key, or each of its spellings.
    #[serde(untagged, expecting = "a metadata key, or a list of them")]
    pub enum Keys {
        One(String),
        Several(Vec<String>),
    }

    /// A condition on a launch.
    pub struct Rule {
        /// The name of the error.
        pub name: String,
        /// Whether it holds for each of x, y and z.
        #[serde(default)]
        pub per_axis: bool,
        /// The rule applies only where this condition holds, or this kernel property is not 0.
        pub when: Option<String>,
        /// The condition.
        pub require: String,
        /// Up to four names whose values the error carries.
        #[serde(default)]
        pub reports: Vec<String>,
        /// What the error says.
        pub message: String,
    }

    /// A struct other than the block.
    pub struct Record {
        /// Its name in Rust and C, with an underscore.
        #[serde(default)]
        pub name: String,
        /// Its size in bytes.
        pub size: u32,
        /// Its alignment in bytes.
        pub align: u32,
        /// For a packet, the condition or the kernel property that makes a launch take it.
        pub when: Option<String>,
        /// What it is.
        pub doc: String,
        /// Its fields.
        pub fields: Vec<RecordField>,
        /// The SGPRs that its bit fields give a wavefront, in order.
        #[serde(default)]
        pub sgprs: Vec<Sgpr>,
        /// The kernel properties that follow from it, on a processor that the spec knows.
        #[serde(default)]
        pub gives: Vec<Given>,
    }

    /// A kernel property that follows from a record.
    pub struct Given {
        /// The property's name.
        pub property: String,
        /// Its value, over the record's fields and bit fields. One that the processor lacks is 0.
        pub value: String,
    }

    /// A field of a record.
    pub struct RecordField {
        /// Its name in Rust and C.
        pub name: String,
        /// Bytes from the start of the record.
        pub offset: u32,
        /// Its type.
        #[serde(rename = "type")]
        pub ty: Type,
        /// What it holds, over the inputs, the kernel's properties, the submission and `version`.
        pub value: Option<String>,
        /// Whether the kernel property of its name must be at least as large.
        #[serde(default)]
        pub raises: bool,
        /// Its meaning.
        pub doc: String,
        /// Its bit fields.
        #[serde(default)]
        pub bits: Vec<Bits>,
    }

    /// A bit field, or where it lies in some generations.
    pub struct Bits {
        /// Its name. Entries for different generations may share it.
        pub name: String,
        /// Its lowest bit in the field.
        pub at: u32,
        /// How many bits it has; by default 1.
        pub width: Option<u32>,
        /// The generations that have it, each as a name, as first..last or as first..
        #[serde(rename = "in")]
        pub generations: Option<Vec<String>>,
        /// What one step of its bits is worth; by default 1.
        pub unit: Option<u32>,
        /// Whether its bits hold one step less than its value.
        #[serde(default)]
        pub plus_one: bool,
        /// A bit field of one bit, which doubles the unit.
        pub doubled_by: Option<String>,
        /// In a packet, what it holds.
        pub value: Option<String>,
        /// Whether the kernel property of its name must be at least as large.
        #[serde(default)]
        pub raises: bool,
        /// Whether an assembler directive has its name; by default true.
        pub assembled: Option<bool>,
        /// Its meaning, which the first entry of a name gives.
        pub doc: Option<String>,
    }

    /// A run of SGPRs with which a wavefront starts.
    pub struct Sgpr {
        /// What the registers hold.
        pub name: String,
        /// The bit field that says how many times the wavefront gets it.
        pub given_by: String,
        /// How many registers it takes each time; by default 1.
        pub count: Option<u8>,
        /// The bit field with its first register, if that is not the next one.
        pub starts_at: Option<String>,
        /// The generations that pass it in SGPRs; by default all.
        #[serde(rename = "in")]
        pub generations: Option<Vec<String>>,
    }

    /// Processors that share bit fields and limits.
    #[derive(Debug, Clone)]
    pub struct Generation {
        /// Its name.
        pub name: String,
        /// The values of kernel properties that have no key.
        #[serde(default)]
        pub limits: BTreeMap<String, u64>,
    }

    /// A function for device code.
    pub struct Accessor {
        /// Its name.
        pub name: String,
        /// What it returns.
        #[serde(rename = "type")]
        pub ty: Type,
        /// Whether there is one each for x, y and z.
        #[serde(default)]
        pub per_axis: bool,
        /// Expressions over fields of the block and the packet. A version uses the first it can.
        pub reads: Vec<String>,
        /// Its meaning.
        pub doc: String,
    }

    /// A named number.
    pub struct Constant {
        /// Its name.
        pub name: String,
        /// Its value.
        pub value: u32,
        /// Its meaning.
        pub doc: String,
    }

    /// What a compiler must know beyond the fields.
    pub struct Compiler {
        /// The LLVM attribute that says that a function does not use the block at all.
        pub block_attribute: String,
        /// The fields that a trap uses on a processor without aperture registers.
        pub trap_uses: Vec<String>,
        /// The fields that a cast to a flat pointer uses on such a processor.
        pub aperture_cast_uses: Vec<String>,
        /// The field whose attribute is lost instead, in a version that lacks those fields.
        pub fallback: String,
        /// The first version in which other processors trap without those fields.
        pub unaided_trap_since: u8,
    }

    /// The order in which C numbers things.
    #[derive(Default)]
    pub struct Numbers {
        /// The names of fields, in the order of their AMDGPU_HIDDEN_ bits.
        #[serde(default)]
        pub kinds: Vec<String>,
        /// The names of statuses, from 0 on. One that no longer exists keeps its number unused.
        #[serde(default)]
        pub statuses: Vec<String>,
    }

    /// A processor or a generic family.
    pub struct Processor {
        /// Its name, as in -mcpu.
        pub name: String,
        /// The low byte of e_flags.
        pub elf: u8,
        /// The name of its generation.
        pub generation: Option<String>,
        /// The limits in which it differs from its generation.
        #[serde(default)]
        pub limits: BTreeMap<String, u64>,
        /// The target features that a target id can turn on or off.
        #[serde(default)]
        pub features: Vec<Feature>,
        /// The target features that are always on, which a target id leaves out.
        #[serde(default)]
        pub always_on: Vec<Feature>,
        /// The generic processor whose code it runs.
        pub family: Option<String>,
        /// The first generic version of that family that it runs; by default 1.
        pub family_since: Option<u8>,
        /// Whether it has aperture registers; by default true.
        pub aperture_registers: Option<bool>,
        /// Its other names.
        #[serde(default)]
        pub aliases: Vec<String>,
    }
}
