//! The services that our side of a launch is given.

use std::collections::{HashMap, HashSet};

use amdgpu_abi::{HiddenKind, Services};
use anyhow::{Result, ensure};

use super::Runtime;
use super::differences::Case;
use super::launches::Call;
use crate::stand_in::number;

/// HIP chooses its buffers' addresses. Each is learnt where it first appears, and must then stay.
#[derive(Default)]
pub struct Buffers(HashMap<(HiddenKind, u64), u64>);

impl Buffers {
    pub fn services(&mut self, case: &Case) -> Result<Services> {
        use HiddenKind::*;
        let Case { record, launch, .. } = case;
        let mut services = Services::new()
            .with_queue_ptr(record.queue)
            .with_private_base(record.private_base as u32)
            .with_shared_base(record.shared_base as u32);
        for kind in [HostcallBuffer, PrintfBuffer, HeapV1, MultigridSyncArg] {
            let Some(arg) = case.listed.args.iter().find(|arg| arg.kind == kind.name()) else {
                continue;
            };
            let theirs = number(&record.kernarg, arg.offset, arg.size);
            let value = match (case.runtime, kind) {
                (_, MultigridSyncArg) if launch.call != Call::Cooperative => continue,
                // LLVM has none, and ours must be told from a null.
                (Runtime::Offload, _) => 0x7000_0000,
                (_, MultigridSyncArg) => theirs,
                (_, HeapV1) => *self.0.entry((kind, 0)).or_insert(theirs),
                _ => *self.0.entry((kind, record.queue)).or_insert(theirs),
            };
            ensure!(value != 0, "{kind} is null");
            services.set(kind, value)?;
        }
        Ok(services)
    }

    /// How many different buffers of this kind there were.
    pub fn count(&self, kind: HiddenKind) -> usize {
        let of_kind = self.0.iter().filter(|((known, _), _)| *known == kind);
        of_kind.map(|(_, address)| address).collect::<HashSet<_>>().len()
    }
}
