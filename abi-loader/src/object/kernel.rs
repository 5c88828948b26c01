//! One kernel of a code object.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use amdgpu_abi::{
    Arg, HiddenKind, KernelInfo, KernelProperties, KindSet, Plan, PlanError, Processor, Services,
    Signature,
};

use crate::bytes::valid_start;
use crate::formats::msgpack::{MetadataValue, entries};
use crate::object::arg_list::{ArgRecord, Args};
use crate::object::argument::Argument;
use crate::object::descriptor::{Descriptor, DescriptorError};
use crate::object::tables::Tables;

/// A kernel, borrowed from its code object's bytes.
#[derive(Clone)]
pub struct Kernel<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) symbol: &'a [u8],
    /// Its whole map in the note.
    pub(crate) map: &'a [u8],
    /// Its index among its code object's kernels.
    pub(crate) position: u32,
    pub(crate) args: Args<'a>,
    pub(crate) info: KernelInfo,
    pub(crate) needs: KindSet,
    pub(crate) tables: Arc<Tables<'a>>,
}

/// When a kernel runs: its `.kind`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KernelKind {
    /// When a program launches it.
    Normal,
    /// Once after its code object is loaded, before any other kernel. The loader must launch it.
    Init,
    /// Once before its code object is unloaded. The loader must launch it.
    Fini,
}

impl KernelKind {
    /// How the metadata spells it.
    pub fn name(self) -> &'static str {
        ["normal", "init", "fini"][self as usize]
    }
}

/// What a kernel takes of the processor. A count that its metadata does not state is 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// Vector registers of a work-item: `.vgpr_count`.
    pub vgprs: u32,
    /// Accumulator registers of a work-item: `.agpr_count`.
    pub agprs: u32,
    /// Scalar registers of a wavefront: `.sgpr_count`.
    pub sgprs: u32,
    /// Stores of vector registers that did not fit: `.vgpr_spill_count`.
    pub vgpr_spills: u32,
    /// Stores of scalar registers that did not fit: `.sgpr_spill_count`.
    pub sgpr_spills: u32,
}

impl<'a> Kernel<'a> {
    /// Its name, mangled as it is in the file. Of one that is not UTF-8, this is the part that is.
    #[inline]
    pub fn name(&self) -> &'a str {
        valid_start(self.name)
    }

    /// The exact bytes of its name.
    #[inline]
    pub fn name_bytes(&self) -> &'a [u8] {
        self.name
    }

    /// The symbol of its descriptor, usually its name and `.kd`.
    pub fn symbol(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.symbol)
    }

    /// Its version, segment size and properties together.
    #[inline]
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Its `.kernarg_segment_size`. Size buffers by [`Plan::kernarg_size`], which can be larger.
    #[inline]
    pub fn kernarg_segment_size(&self) -> u32 {
        self.info.kernarg_segment_size
    }

    /// Its `.kernarg_segment_align`, or 0 if the metadata has none.
    pub fn kernarg_segment_align(&self) -> u32 {
        self.properties().kernarg_segment_align
    }

    /// Its `.wavefront_size`, or 0 if the metadata has none.
    pub fn wavefront_size(&self) -> u32 {
        self.properties().wavefront_size
    }

    /// Its launch limits and fixed sizes, as its metadata has them. A plan's can be larger.
    #[inline]
    pub fn properties(&self) -> &KernelProperties {
        &self.info.properties
    }

    /// The services that it cannot run without.
    #[inline]
    pub fn needs(&self) -> KindSet {
        self.needs
    }

    /// Whether it gets the hidden argument `kind`, be that one that it needs or one that may be null.
    pub fn uses(&self, kind: HiddenKind) -> bool {
        self.args().any(|arg| arg.layout().hidden_within(self.kernarg_segment_size()) == Some(kind))
    }

    /// Its arguments, explicit and hidden, as the metadata lists them.
    #[inline]
    pub fn args(&self) -> impl ExactSizeIterator<Item = Argument<'a>> + Clone {
        self.records().iter().map(|&record| Argument { record, bytes: self.args.bytes })
    }

    #[inline]
    fn records(&self) -> &[ArgRecord] {
        self.tables.lists.get().map_or(&[], |lists| lists.records(self.args.list))
    }

    /// The argument at `index` of [`args`](Self::args).
    pub fn arg(&self, index: usize) -> Option<Argument<'a>> {
        Some(Argument { record: *self.records().get(index)?, bytes: self.args.bytes })
    }

    /// Where its explicit arguments end, which hand-written metadata may put past the segment.
    pub fn explicit_end(&self) -> u64 {
        self.explicit_layout().map(|arg| arg.end()).max().unwrap_or(0)
    }

    pub(crate) fn explicit_layout(&self) -> impl Iterator<Item = Arg<'a>> {
        self.args().map(|argument| argument.layout()).filter(|arg| arg.kind.is_explicit())
    }

    /// Its machine code, if the code object has a function of its name and all of that is in the file.
    /// A function of no stated size runs up to the next.
    pub fn code(&self) -> Option<&'a [u8]> {
        self.tables.code(self.name)
    }

    /// When it runs.
    pub fn kind(&self) -> KernelKind {
        match self.get(".kind").and_then(MetadataValue::text) {
            Some(b"init") => KernelKind::Init,
            Some(b"fini") => KernelKind::Fini,
            _ => KernelKind::Normal,
        }
    }

    /// Its registers and spills, as its metadata states them. [`resources`](Self::resources) has those that it
    /// really gets.
    pub fn registers(&self) -> Registers {
        let mut found = Registers::default();
        for (key, value) in self.entries() {
            let count = match key {
                b".vgpr_count" => &mut found.vgprs,
                b".agpr_count" => &mut found.agprs,
                b".sgpr_count" => &mut found.sgprs,
                b".vgpr_spill_count" => &mut found.vgpr_spills,
                b".sgpr_spill_count" => &mut found.sgpr_spills,
                _ => continue,
            };
            *count = value.number().map_or(0, |number| number.try_into().unwrap_or(u32::MAX));
        }
        found
    }

    /// The value of any key of its metadata, such as `.workgroup_size_hint`.
    pub fn get(&self, key: &str) -> Option<MetadataValue<'a>> {
        self.entries().find(|entry| entry.0 == key.as_bytes()).map(|entry| entry.1)
    }

    /// Every key of its metadata with its value, in the order of the file.
    pub fn entries(&self) -> impl Iterator<Item = (&'a [u8], MetadataValue<'a>)> + Clone + use<'a> {
        entries(self.map, self.args.bytes)
    }

    /// Its metadata as it is in the note: one MessagePack map.
    pub fn raw_metadata(&self) -> &'a [u8] {
        self.map
    }

    /// The processor that its code object was built for, if the spec has it.
    pub fn processor(&self) -> Option<&'static Processor> {
        self.tables.processor
    }

    /// Its descriptor.
    ///
    /// # Errors
    ///
    /// The code object has none for it, or is damaged there.
    #[inline]
    pub fn descriptor(&self) -> Result<Descriptor, DescriptorError> {
        self.tables.descriptor(self.symbol, self.position)
    }

    /// Plans its launches. Where its descriptor and its metadata disagree, the plan takes what is
    /// safe for both.
    ///
    /// # Errors
    ///
    /// It cannot be launched right, or it needs a service that `services` neither has, if only as an
    /// explicit null, nor [defers](Services::deferring).
    pub fn plan(&self, services: &Services) -> Result<Plan, KernelError> {
        self.plan_with_values(services, &[])
    }

    /// As [`plan`](Self::plan), with values for hidden kinds that are newer than the spec.
    ///
    /// # Errors
    ///
    /// As for [`Plan::with_values`].
    pub fn plan_with_values(
        &self,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Plan, KernelError> {
        let refuse =
            |cause| KernelError { kernel: String::from_utf8_lossy(self.name).into(), cause };
        if let Some(error) = self.tables.misbuilt.get() {
            return Err(refuse(**error));
        }
        let mut info = self.info;
        match self.descriptor() {
            Ok(descriptor) => info.reconcile(&descriptor.fields, self.tables.processor),
            // A JIT may keep its descriptors apart from its metadata.
            Err(DescriptorError::Missing) => {}
            Err(DescriptorError::Unreadable(cause)) => {
                return Err(refuse(PlanError::BadDescriptor(cause)));
            }
        }
        let args = || self.records().iter().map(|record| record.arg(self.args.bytes));
        let list = self.tables.lists.get().and_then(|all| all.lists.get(self.args.list as usize));
        let signature = (list.filter(|_| values.is_empty())).and_then(|list| {
            list.signature.get_or_init(|| Signature::new(&info, args(), &[]).ok()).as_ref()
        });
        match signature.and_then(|signature| signature.plan(&info, services)) {
            Some(Ok(plan)) => Ok(plan),
            Some(Err(cause)) => Err(refuse(cause)),
            None => Plan::with_values(&info, args(), services, values).map_err(refuse),
        }
    }

    /// A plan that can fail only for the kernel's own faults.
    pub(crate) fn plan_with_nulls(&self) -> Result<Plan, KernelError> {
        self.plan(&self.needs.iter().fold(Services::new(), Services::with_null))
    }
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Kernel").field("name", &self.name()).field("info", &self.info))
            .field("args", &self.args().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

/// A kernel that cannot be planned.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("kernel {}: {cause}", kernel.escape_debug())]
pub struct KernelError {
    /// The kernel's name.
    pub kernel: Box<str>,
    /// Why.
    pub cause: PlanError,
}
