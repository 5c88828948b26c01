//! One kernel of a code object.

use std::borrow::Cow;
use std::fmt;

use amdgpu_abi::{Arg, ArgKind, KernelInfo, KernelProperties, KindSet, Plan, PlanError, Services};

use crate::metadata::{Args, Record};

/// A kernel, borrowed from its code object's bytes.
#[derive(Clone)]
pub struct Kernel<'a> {
    pub(crate) name: &'a str,
    pub(crate) symbol: &'a [u8],
    pub(crate) args: Args<'a>,
    pub(crate) info: KernelInfo,
    pub(crate) needs: KindSet,
}

impl<'a> Kernel<'a> {
    /// Its name, mangled as it is in the file.
    #[inline]
    pub fn name(&self) -> &'a str {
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

    /// Its launch limits, and its fixed group and private segment sizes.
    #[inline]
    pub fn properties(&self) -> &KernelProperties {
        &self.info.properties
    }

    /// The services that it cannot run without.
    #[inline]
    pub fn needs(&self) -> KindSet {
        self.needs
    }

    /// Its arguments, explicit and hidden, as the metadata lists them.
    #[inline]
    pub fn args(&self) -> impl ExactSizeIterator<Item = Argument<'a>> + Clone {
        self.args.records.iter().map(|&record| Argument { record, bytes: self.args.bytes })
    }

    /// The argument at `index` of [`args`](Self::args).
    pub fn arg(&self, index: usize) -> Option<Argument<'a>> {
        Some(Argument { record: *self.args.records.get(index)?, bytes: self.args.bytes })
    }

    /// Where its explicit arguments end, which hand-written metadata may put past the segment.
    pub fn explicit_end(&self) -> u64 {
        let args = self.args().map(|argument| argument.layout());
        args.filter(|arg| arg.kind.is_explicit()).map(|arg| arg.end()).max().unwrap_or(0)
    }

    /// Plans its launches. A service that it needs must be in `services`, if only as a null.
    pub fn plan(&self, services: &Services) -> Result<Plan, KernelError> {
        Plan::new(&self.info, self.args().map(|argument| argument.layout()), services)
            .map_err(|cause| KernelError { kernel: self.name.into(), cause })
    }

    /// A plan that can fail only for the kernel's own faults.
    pub(crate) fn plan_with_nulls(&self) -> Result<Plan, KernelError> {
        let mut services = Services::new();
        for kind in self.needs.iter() {
            // Each is a service, and 0 fits any.
            let _ = services.set(kind, 0);
        }
        self.plan(&services)
    }
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Kernel").field("name", &self.name).field("info", &self.info))
            .field("args", &self.args().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

/// One entry of a kernel's `.args`.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    record: Record,
    bytes: &'a [u8],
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
        self.record.fields(self.bytes).name.map(String::from_utf8_lossy)
    }

    /// Its `.type_name`.
    pub fn type_name(&self) -> Option<Cow<'a, str>> {
        self.record.fields(self.bytes).type_name.map(String::from_utf8_lossy)
    }

    /// Its `.address_space`.
    pub fn address_space(&self) -> Option<Cow<'a, str>> {
        self.record.fields(self.bytes).address_space.map(String::from_utf8_lossy)
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout().fmt(f)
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
