//! From what a function does to the fields that it uses and the attributes that it may carry.

use crate::spec_tables::{
    APERTURE_CAST_USES, BLOCK_ATTRIBUTE, FALLBACK, TRAP_USES, UNAIDED_TRAP_SINCE,
};
use crate::{CodeObjectVersion, HiddenKind, KindSet, Member, Processor};

/// Enough 64-bit words for one bit per byte of the largest block.
const WORDS: usize = {
    let (mut bytes, mut rest) = (0, CodeObjectVersion::ALL);
    while let [version, later @ ..] = rest {
        if version.block_size() > bytes {
            bytes = version.block_size();
        }
        rest = later;
    }
    bytes.div_ceil(64) as usize
};

/// What code is compiled for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    /// The code object version, which is always stated and never a processor's default.
    pub version: CodeObjectVersion,
    /// Whether the processor has aperture registers, as gfx9 and later do.
    pub aperture_registers: bool,
}

impl Target {
    /// The target for a version and a processor.
    pub const fn new(version: CodeObjectVersion, processor: &Processor) -> Self {
        Self { version, aperture_registers: processor.aperture_registers }
    }
}

/// What a function does that bears on the implicit arguments.
///
/// Merging only ever adds, so iterating over a recursive call graph until nothing changes ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Usage {
    bytes: [u64; WORDS],
    named: KindSet,
    takes_pointer: bool,
    escapes: bool,
    calls_unknown: bool,
    traps: bool,
    casts_to_flat: bool,
}

impl Default for Usage {
    fn default() -> Self {
        Self::NONE
    }
}

impl Usage {
    /// A function that does none of it.
    pub const NONE: Self = Self {
        bytes: [0; WORDS],
        named: KindSet::EMPTY,
        takes_pointer: false,
        escapes: false,
        calls_unknown: false,
        traps: false,
        casts_to_flat: false,
    };

    /// It also reads `size` bytes at a constant `offset` from the implicit argument pointer.
    pub fn reads(mut self, offset: u32, size: u32) -> Self {
        for byte in offset..offset.saturating_add(size).min(64 * WORDS as u32) {
            self.bytes[byte as usize / 64] |= 1 << (byte % 64);
        }
        self.takes_pointer()
    }

    /// It also reads the field of this kind, wherever the version has it.
    ///
    /// Prefer this to [`reads`](Self::reads) where you know the kind: it tells printf from hostcall
    /// in their shared slot, and a [`Declaration`](super::Declaration) that lacks it is an error.
    pub const fn uses(self, kind: HiddenKind) -> Self {
        Self { named: self.named.with(kind), ..self }
    }

    /// It also takes the implicit argument pointer, whether or not it reads through it.
    pub const fn takes_pointer(self) -> Self {
        Self { takes_pointer: true, ..self }
    }

    /// It also reads at a variable offset, or lets the pointer escape: stores it, casts it to an
    /// integer, or gives it to inline assembly.
    pub const fn escapes(self) -> Self {
        Self { escapes: true, ..self.takes_pointer() }
    }

    /// It also calls through a pointer, or calls a declaration or a weak definition.
    pub const fn calls_unknown(self) -> Self {
        Self { calls_unknown: true, ..self }
    }

    /// It also traps.
    pub const fn traps(self) -> Self {
        Self { traps: true, ..self }
    }

    /// It also casts a private or local pointer to a flat one, or asks which of them a flat one is.
    pub const fn casts_to_flat(self) -> Self {
        Self { casts_to_flat: true, ..self }
    }

    /// It also calls `callee`.
    pub fn merge(self, callee: &Self) -> Self {
        Self {
            bytes: core::array::from_fn(|word| self.bytes[word] | callee.bytes[word]),
            named: self.named | callee.named,
            takes_pointer: self.takes_pointer | callee.takes_pointer,
            escapes: self.escapes | callee.escapes,
            calls_unknown: self.calls_unknown | callee.calls_unknown,
            traps: self.traps | callee.traps,
            casts_to_flat: self.casts_to_flat | callee.casts_to_flat,
        }
    }

    /// The fields that the function uses on `target`, and the attributes that it may carry.
    pub fn infer(&self, target: Target) -> Inference {
        let Target { version, aperture_registers } = target;
        let (mut named, mut lost) = (self.named, self.named);
        let trap_needs_help = !aperture_registers || version.number() < UNAIDED_TRAP_SINCE;
        for (happens, kinds) in [
            (self.traps && trap_needs_help, TRAP_USES),
            (self.casts_to_flat && !aperture_registers, APERTURE_CAST_USES),
        ] {
            for &kind in kinds.iter().filter(|_| happens) {
                match kind.place(version) {
                    Some(_) => named = named.with(kind),
                    None => lost = lost.with(FALLBACK),
                }
            }
        }

        let (mut fields, mut read) = (KindSet::EMPTY, KindSet::EMPTY);
        for &Member { offset, size, kinds, .. } in version.members() {
            let kinds: KindSet = kinds.iter().copied().collect();
            let was_read = |byte: u32| self.bytes[byte as usize / 64] >> (byte % 64) & 1 != 0;
            if (offset..offset + size).any(was_read) {
                read |= kinds;
            }
            if self.escapes || self.calls_unknown || !(kinds & (read | named)).is_empty() {
                fields |= kinds;
            }
        }
        if self.calls_unknown {
            lost = HiddenKind::ALL.iter().copied().collect();
        }
        let uses_block = self.takes_pointer || !fields.is_empty();
        Inference { target, fields, lost: lost | fields, uses_block, named: self.named, read }
    }
}

/// The fields that a function uses on one target, and the attributes that it may carry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Inference {
    pub(super) target: Target,
    fields: KindSet,
    /// The kinds whose attributes it may not carry. Some are not fields of this version.
    pub(super) lost: KindSet,
    pub(super) uses_block: bool,
    /// The kinds that it is known to use, by name and by their bytes.
    pub(super) named: KindSet,
    pub(super) read: KindSet,
}

impl Inference {
    /// For a function that carries these `amdgpu-no-*` attributes already. Others are ignored.
    pub fn from_attributes<'a>(target: Target, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut inference = Usage::NONE.calls_unknown().infer(target);
        for name in names {
            let keep = |set: KindSet| set.iter().filter(|k| k.attribute() != Some(name)).collect();
            (inference.fields, inference.lost) = (keep(inference.fields), keep(inference.lost));
            inference.uses_block &= name != BLOCK_ATTRIBUTE;
        }
        if !inference.uses_block {
            inference.fields = KindSet::EMPTY;
        }
        inference
    }

    /// The fields of this version's block that the function may read.
    pub const fn fields(&self) -> KindSet {
        self.fields
    }

    /// Whether it needs the block at all.
    pub const fn uses_block(&self) -> bool {
        self.uses_block
    }

    /// The `amdgpu-no-*` attributes that it may carry.
    pub fn attributes(&self) -> impl Iterator<Item = &'static str> + use<> {
        let lost = self.lost;
        let unused = HiddenKind::ALL.iter().copied().filter(move |&kind| !lost.contains(kind));
        let block = (!self.uses_block).then_some(BLOCK_ATTRIBUTE);
        block.into_iter().chain(unused.filter_map(HiddenKind::attribute))
    }
}
