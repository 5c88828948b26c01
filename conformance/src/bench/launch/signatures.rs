//! The kernels of a library that differ in what a launch must do.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use amdgpu_abi::{HiddenKind, Plan, Services};
use amdgpu_abi_loader::{Module, ModuleKernel};
use anyhow::Result;

/// The first kernel with some arguments and launch limits.
pub struct Signature<'m> {
    pub kernel: ModuleKernel<'m>,
    pub plan: Plan,
    /// The explicit arguments at their offsets, with zeroes between them.
    pub packed: Vec<u8>,
}

/// What a plan is given. `prepare` in peers/launch.c gives the same.
pub fn device_services() -> Services {
    let fixed = Services::new().with_heap_v1(0x2000).with_printf_buffer(0x5000);
    fixed.deferring(HiddenKind::HostcallBuffer).deferring(HiddenKind::QueuePtr)
}

/// Each distinct signature. One that the unchecked loop cannot launch is named and left out.
pub fn distinct(module: &Module) -> Result<Vec<Signature<'_>>> {
    let (mut seen, mut signatures) = (HashSet::new(), Vec::new());
    for kernel in module.kernels() {
        let (it, args) = (kernel.properties(), kernel.args().map(|arg| arg.layout()));
        let key = (
            (kernel.info().version.number(), kernel.kernarg_segment_size()),
            format!("{:?}", args.collect::<Vec<_>>()),
            (it.reqd_workgroup_size, it.max_flat_workgroup_size, it.max_num_workgroups),
            (it.uniform_work_group_size, it.uses_dynamic_stack, it.cluster_dims),
        );
        if !seen.insert(key) {
            continue;
        }
        let plan = kernel.plan(&device_services())?;
        if plan.local_args() > 0 || it.cluster_dims != [0; 3] {
            let name = kernel.name().escape_debug();
            println!("Left out, since the loop knows no `local` pointers or clusters: {name}");
            continue;
        }
        let mut packed = vec![0; kernel.explicit_end() as usize];
        for arg in plan.explicit_args() {
            (arg.offset..arg.offset + arg.size).for_each(|at| packed[at as usize] = at as u8 | 1);
        }
        signatures.push(Signature { kernel, plan, packed });
    }
    Ok(signatures)
}

impl Signature<'_> {
    pub fn sizes(&self) -> Vec<u32> {
        self.plan.explicit_args().map(|arg| arg.size).collect()
    }

    /// The bytes of each explicit argument.
    pub fn values(&self) -> Vec<&[u8]> {
        let args = self.plan.explicit_args();
        args.map(|arg| &self.packed[arg.offset as usize..][..arg.size as usize]).collect()
    }

    /// The ranges of the segment that the kernel may read: its arguments, explicit and hidden.
    pub fn listed(&self) -> Vec<Range<usize>> {
        let segment = self.kernel.kernarg_segment_size();
        let args = self.kernel.args().map(|arg| arg.layout());
        args.filter(|arg| arg.kind.is_explicit() || arg.hidden_within(segment).is_some())
            .map(|arg| arg.offset as usize..arg.end() as usize)
            .collect()
    }
}

/// "4 arguments (3x8 1), a block of 256, groups up to 1024".
impl fmt::Display for Signature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.sizes();
        let runs = sizes.chunk_by(u32::eq).map(|run| match run {
            [size] => size.to_string(),
            _ => format!("{}x{}", run.len(), run[0]),
        });
        write!(f, "{} arguments ({})", sizes.len(), runs.collect::<Vec<_>>().join(" "))?;
        match self.kernel.args().find(|arg| !arg.kind().is_explicit()) {
            Some(first) => {
                let size = self.kernel.kernarg_segment_size().saturating_sub(first.offset());
                write!(f, ", a block of {size}")?
            }
            None => write!(f, ", no block")?,
        }
        let properties = self.kernel.properties();
        match properties.reqd_workgroup_size {
            [0, 0, 0] => write!(f, ", groups up to {}", properties.max_flat_workgroup_size),
            [x, y, z] => write!(f, ", a group of {x},{y},{z}"),
        }
    }
}
