//! The checked spec, with every reference resolved.

use std::collections::{BTreeMap, HashSet};

use crate::expr::{Axis, Expr, Owner, Range};
use crate::keywords::{Feature, Listed, Need, Type};
pub use crate::raw::{Generation, LocalPointers};
use crate::record::{DISPATCH_PACKET, Field, NamedRecord, Record};
use crate::rule::{Formula, Rule};

/// Everything that a spec says. A [`Model`](crate::Model) dereferences to it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Abi {
    /// The code object versions, oldest first. There is at least one.
    pub versions: Vec<Version>,
    /// The layouts, in the order of their first versions.
    pub layouts: Vec<Layout>,
    /// The hidden arguments of all layouts, each once, in the order of their bits. There are at most 64.
    pub kinds: Vec<Kind>,
    /// What a launch consists of.
    pub launch: Option<Launch>,
    /// The packets and the kernel descriptor.
    pub records: Vec<NamedRecord>,
    /// The groups of processors that share bit fields and limits. There are at most 31.
    pub generations: Vec<Generation>,
    /// What a C function can return, by number.
    pub statuses: Vec<Status>,
    /// The functions for device code, one per axis where there are three.
    pub accessors: Vec<Accessor>,
    /// Named numbers.
    pub constants: Vec<Constant>,
    /// What a compiler must know beyond the fields.
    pub compiler: Option<Compiler>,
    /// The processors and generic families.
    pub processors: Vec<Processor>,
}

impl Abi {
    /// The fields that `version` has, by offset.
    pub fn fields_in(&self, version: &Version) -> impl Iterator<Item = &Field> {
        let number = version.number;
        self.layouts[version.layout].record.fields.iter().filter(move |f| f.since <= number)
    }

    /// The block as `version` has it, with later fields as reserved bytes.
    pub fn record_in(&self, version: &Version) -> Record {
        let mut record = self.layouts[version.layout].record.clone();
        record.fields.retain(|field| field.since <= version.number);
        record
    }

    /// The hidden arguments that a field can hold.
    pub fn kinds_of<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a Kind> {
        field.kinds.iter().map(|&kind| &self.kinds[kind])
    }

    /// The hidden arguments that the runtime supplies.
    pub fn services(&self) -> impl Iterator<Item = &Kind> {
        self.kinds.iter().filter(|kind| kind.service.is_some())
    }

    /// The computed kinds that a compiler lists in every kernel with a block.
    pub fn always_listed(&self) -> impl Iterator<Item = &Kind> {
        let computed = self.kinds.iter().filter(|kind| kind.service.is_none());
        computed.filter(|kind| kind.listed == Listed::Always && kind.attribute.is_none())
    }

    /// What a field holds: its expression, its sort of service, or nothing if the runtime sets it.
    pub fn holds(&self, field: &Field) -> String {
        match (&field.value, self.kinds_of(field).find_map(|kind| kind.service)) {
            (Some(value), _) => value.text.clone(),
            (None, need) => need.map_or(String::new(), |need| format!("{} service", need.name())),
        }
    }

    /// Every rule that a launch can break, in the order in which they are checked.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        let of_launch = self.launch.iter().flat_map(|launch| {
            let of_dispatch = launch.size_rules().chain(launch.input_rules());
            of_dispatch.chain(launch.admission_rules()).chain(launch.submission_rules())
        });
        // Packets share the rule for a field that they all have.
        let mut seen = HashSet::new();
        let of_packets = self.records.iter().flat_map(|record| &record.rules);
        of_launch.chain(of_packets.filter(move |rule| seen.insert((&rule.name, &rule.message))))
    }

    /// The ordinary packet.
    pub fn packet(&self) -> Option<&NamedRecord> {
        self.records.iter().find(|record| record.name == DISPATCH_PACKET)
    }

    /// The packets that take the ordinary one's place for some kernels.
    pub fn other_packets(&self) -> impl Iterator<Item = (&NamedRecord, &Expr)> {
        self.records.iter().filter_map(|record| Some((record, record.when.as_ref()?)))
    }

    /// The kernel properties that are limits of the processor.
    pub fn limits(&self) -> impl Iterator<Item = &Input> + Clone {
        let of_generations = self.generations.iter().map(|generation| &generation.limits);
        let all = of_generations.chain(self.processors.iter().map(|processor| &processor.limits));
        let properties = self.launch.iter().flat_map(|launch| &launch.properties);
        properties.filter(move |property| all.clone().any(|set| set.contains_key(&property.name)))
    }

    /// The limits in which `processor` differs from its generation.
    pub fn own_limits<'a>(
        &'a self,
        processor: &'a Processor,
    ) -> impl Iterator<Item = (&'a String, &'a u64)> {
        let shared = processor.generation.map(|at| &self.generations[at].limits);
        let all = processor.limits.iter();
        all.filter(move |(name, value)| shared.and_then(|set| set.get(*name)) != Some(value))
    }

    /// The names of the generations in a set.
    pub fn generations_in(&self, set: u32) -> impl Iterator<Item = &str> {
        let numbered = self.generations.iter().enumerate();
        numbered.filter(move |(index, _)| set >> index & 1 != 0).map(|(_, found)| &*found.name)
    }

    /// The name, offset and meaning of each field of `record`, and of each kind that shares one.
    pub fn offsets<'a>(
        &'a self,
        record: &'a Record,
    ) -> impl Iterator<Item = (&'a str, u32, &'a str)> {
        record.fields.iter().flat_map(|field| {
            let shared = self.kinds_of(field).filter(|_| field.kinds.len() > 1);
            let names =
                [(&field.name, &field.doc)].into_iter().chain(shared.map(|k| (&k.name, &k.doc)));
            names.map(|(name, doc)| (name.as_str(), field.offset, doc.as_str()))
        })
    }

    /// The fields that several services share, each with its layout.
    pub fn shared_fields(&self) -> impl Iterator<Item = (&Layout, &Field)> {
        let fields = self.layouts.iter().flat_map(|l| l.record.fields.iter().map(move |f| (l, f)));
        fields.filter(|(_, field)| field.kinds.len() > 1)
    }
}

/// A code object version.
#[derive(Debug, Clone)]
pub struct Version {
    /// Its number, such as 5.
    pub number: u8,
    /// Its `EI_ABIVERSION` byte.
    pub elf_abi_version: u8,
    /// Its index in [`Abi::layouts`].
    pub layout: usize,
    /// The first LLVM release that writes it, or 0.
    pub first_llvm: u32,
}

/// A layout of the block.
#[derive(Debug, Clone)]
pub struct Layout {
    /// Its name, such as `v5`.
    pub name: String,
    /// The numbers of the versions that use it, oldest first. There is at least one.
    pub versions: Vec<u8>,
    /// Whether a compiler lists each slot that fits, an unused one as `hidden_none`.
    pub lists_unused_slots: bool,
    /// Its bytes.
    pub record: Record,
}

/// A hidden argument, whichever layouts hold it.
#[derive(Debug, Clone)]
pub struct Kind {
    /// Its index in [`Abi::kinds`].
    pub index: usize,
    /// Its name in Rust and C.
    pub name: String,
    /// Its `.value_kind` in kernel metadata.
    pub metadata_name: String,
    /// Its type where it is first described. Only a computed one may differ elsewhere.
    pub ty: Type,
    /// The LLVM attribute that says that a function does not use it.
    pub attribute: Option<String>,
    /// What it holds, if that follows from the launch.
    pub value: Option<Formula>,
    /// Set if the runtime supplies it.
    pub service: Option<Need>,
    /// When a compiler lists it.
    pub listed: Listed,
    /// The clang builtin that gives it in versions whose block lacks it.
    pub builtin: Option<String>,
    /// The first LLVM release that lists it, or 0.
    pub first_llvm: u32,
    /// Its meaning.
    pub doc: String,
}

/// What a launch consists of, and what makes it valid.
#[derive(Debug, Clone)]
pub struct Launch {
    /// What the caller chooses. Only `grid` and `group` have no default.
    pub inputs: Vec<Input>,
    /// What must hold between inputs.
    pub rules: Vec<Rule>,
    /// What a kernel's metadata says about its launches.
    pub properties: Vec<Input>,
    /// What must hold between inputs, properties, the version and the submission.
    pub kernel_rules: Vec<Rule>,
    /// What the runtime chooses when it submits a launch to a queue.
    pub submission: Vec<Input>,
    /// Names for expressions.
    pub terms: Vec<Definition>,
    /// Where the memory of a `local` pointer argument goes.
    pub local_pointers: Option<LocalPointers>,
}

impl Launch {
    /// The rules that keep `grid` and `group` in their ranges. These see 64-bit sizes.
    pub fn size_rules(&self) -> impl Iterator<Item = &Rule> {
        self.inputs.iter().filter(|input| input.default.is_none()).flat_map(|input| &input.bounds)
    }

    /// The other rules that do not depend on the kernel.
    pub fn input_rules(&self) -> impl Iterator<Item = &Rule> {
        let others = self.inputs.iter().filter(|input| input.default.is_some());
        others.flat_map(|input| &input.bounds).chain(&self.rules)
    }

    /// The kernel rules that can be checked before the launch is submitted. Those that depend on the
    /// version come last.
    pub fn admission_rules(&self) -> impl Iterator<Item = &Rule> {
        let all = self.kernel_rules.iter().filter(|rule| !rule.uses(&Owner::Submission));
        let is_versioned = |rule: &&Rule| rule.uses(&Owner::CodeObject);
        all.clone().filter(move |rule| !is_versioned(rule)).chain(all.filter(is_versioned))
    }

    /// The rules that look at the submission.
    pub fn submission_rules(&self) -> impl Iterator<Item = &Rule> {
        let own = self.kernel_rules.iter().filter(|rule| rule.uses(&Owner::Submission));
        self.submission.iter().flat_map(|input| &input.bounds).chain(own)
    }

    /// Whether a launch can be refused for the value of `input`, whatever its kernel.
    pub fn can_refuse(&self, input: &Input) -> bool {
        !input.bounds.is_empty() || self.rules.iter().any(|rule| rule.mentions(&input.name))
    }
}

/// A name that the spec gives to an expression.
#[derive(Debug, Clone)]
pub struct Definition {
    /// The name.
    pub name: String,
    /// The expression as text.
    pub text: String,
    /// The expression: once, or for each axis.
    pub values: Vec<(Option<Axis>, Expr)>,
}

/// An input of a launch, or a property of a kernel.
#[derive(Debug, Clone)]
pub struct Input {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Whether there is one each for x, y and z.
    pub per_axis: bool,
    /// For a property, the metadata keys that give it. One that is `per_axis` is also given by a
    /// key with an axis as its suffix.
    pub keys: Vec<String>,
    /// Its valid values.
    pub range: Range,
    /// The rules that keep it in that range.
    pub bounds: Vec<Rule>,
    /// Its value unless the caller sets it. For a property, what a 0 stands for.
    pub default: Option<u64>,
    /// Whether nearly every launch leaves it at its default.
    pub rare: bool,
    /// Its meaning.
    pub doc: String,
}

/// What a C function can return.
#[derive(Debug, Clone)]
pub struct Status {
    /// Its name, such as `ragged_grid_x`.
    pub name: String,
    /// What it says, in the words of the Rust error, or `None` if no call returns it any more.
    pub text: Option<String>,
}

/// A function for device code.
#[derive(Debug, Clone)]
pub struct Accessor {
    /// Its name.
    pub name: String,
    /// What it returns.
    pub ty: Type,
    /// How it reads from each version on, oldest first.
    pub cases: Vec<(u8, Read)>,
    /// Its meaning.
    pub doc: String,
}

/// Where device code gets a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Read {
    /// From the block and the packet.
    Fields(Expr),
    /// From the clang builtin of this name.
    Builtin(String),
    /// Nowhere: the version lacks this service.
    Absent,
}

/// A named number.
#[derive(Debug, Clone)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: u32,
    /// Its meaning.
    pub doc: String,
}

/// What a compiler must know beyond the fields. Kinds are indices in [`Abi::kinds`].
#[derive(Debug, Clone)]
pub struct Compiler {
    /// The LLVM attribute that says that a function does not use the block at all.
    pub block_attribute: String,
    /// What a trap uses on a processor without aperture registers.
    pub trap_uses: Vec<usize>,
    /// What a cast to a flat pointer uses on such a processor.
    pub aperture_cast_uses: Vec<usize>,
    /// The kind whose attribute is lost instead, in a version that lacks those.
    pub fallback: usize,
    /// The first version in which other processors trap without help.
    pub unaided_trap_since: u8,
}

/// A processor or a generic family.
#[derive(Debug, Clone)]
pub struct Processor {
    /// Its name, as in `-mcpu`.
    pub name: String,
    /// The low byte of `e_flags`.
    pub elf: u8,
    /// Its index in [`Abi::generations`].
    pub generation: Option<usize>,
    /// Its limits, those of its generation included.
    pub limits: BTreeMap<String, u64>,
    /// The target features that a target id can turn on or off.
    pub features: Vec<Feature>,
    /// The target features that are always on, which a target id leaves out.
    pub always_on: Vec<Feature>,
    /// The generic processor whose code it runs, and from which generic version on.
    pub family: Option<(String, u8)>,
    /// Whether it has aperture registers.
    pub aperture_registers: bool,
    /// Its other names.
    pub aliases: Vec<String>,
}
