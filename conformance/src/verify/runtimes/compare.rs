//! Makes each of a runtime's launches again, and compares the two field by field.

use std::collections::BTreeSet;

use amdgpu_abi::{Dispatch, FillError, HiddenKind, KindSet, Plan, Services, Submission};
use amdgpu_abi_loader::{Module, ModuleKernel};
use anyhow::{Context, Result, bail, ensure};

use super::Runtime;
use super::corpus::Object;
use super::differences::{self, ACCEPTED, ALIGNMENT, Case, DEFAULT_HEADER, Field, GAPS_ARE_ZERO};
use super::launches::{Call, Launch};
use super::services::Buffers;
use crate::stand_in::{Record, number};

/// `hsa_kernel_dispatch_packet_t`: each field with its offset and size.
const PACKET: [(&str, u32, u32); 15] = [
    ("header", 0, 2),
    ("setup", 2, 2),
    ("workgroup_size_x", 4, 2),
    ("workgroup_size_y", 6, 2),
    ("workgroup_size_z", 8, 2),
    ("reserved0", 10, 2),
    ("grid_size_x", 12, 4),
    ("grid_size_y", 16, 4),
    ("grid_size_z", 20, 4),
    ("private_segment_size", 24, 4),
    ("group_segment_size", 28, 4),
    ("kernel_object", 32, 8),
    ("kernarg_address", 40, 8),
    ("reserved2", 48, 8),
    ("completion_signal", 56, 8),
];

#[derive(Default)]
pub struct Tally {
    pub faults: Vec<String>,
    pub launches: usize,
    pub fields: usize,
    /// The launches that the runtime refused, as we do.
    pub refused: usize,
    /// The differences that showed, the hidden arguments that were compared, and the sorts of launch.
    pub seen: BTreeSet<String>,
}

/// A launch, with what the runtime made of it or the status with which it refused.
pub type Outcome = (Launch, Result<Record, i32>);

impl Tally {
    /// Compares the launches on one device.
    pub fn add(
        &mut self,
        runtime: Runtime,
        device: &str,
        objects: &[Object],
        outcomes: &[Outcome],
    ) -> Result<()> {
        let mut buffers = Buffers::default();
        let deferred = KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring);
        for of_object in outcomes.chunk_by(|a, b| a.0.object == b.0.object) {
            let object = &objects[of_object[0].0.object];
            let module = Module::from_bytes(&object.bytes, &device.parse()?)?;
            for of_kernel in of_object.chunk_by(|a, b| a.0.kernel == b.0.kernel) {
                let listed = &object.kernels[of_kernel[0].0.kernel];
                let kernel = module.kernel(&listed.name)?;
                let (plan, descriptor) = (kernel.plan(&deferred)?, kernel.descriptor()?.fields);
                let version = kernel.info().version.number();
                let has_dynamic_stack = plan.kernel().properties.uses_dynamic_stack;
                if !descriptor.preloaded(kernel.processor().context("no processor")?).is_empty() {
                    self.see("preload");
                }
                for (launch, record) in of_kernel {
                    let outcome = match record {
                        Err(status) => self.refusal(&plan, launch, *status),
                        Ok(record) => {
                            let case = Case {
                                runtime,
                                launch,
                                record,
                                listed,
                                version,
                                descriptor,
                                has_dynamic_stack,
                            };
                            buffers
                                .services(&case)
                                .and_then(|services| self.launch(&case, kernel, &plan, &services))
                        }
                    };
                    if let Err(error) = outcome {
                        let Launch { call, grid, group, .. } = launch;
                        let (title, name) = (&object.title, &listed.name);
                        self.faults.push(format!(
                            "{title}, {name}, {call:?} {grid:?} by {group:?}: {error:#}"
                        ));
                    }
                }
            }
        }
        if buffers.count(HiddenKind::HostcallBuffer) > 1 {
            self.see("a hostcall buffer for each queue");
        }
        Ok(())
    }

    fn see(&mut self, what: &str) {
        if !self.seen.contains(what) {
            self.seen.insert(what.into());
        }
    }

    fn refusal(&mut self, plan: &Plan, launch: &Launch, status: i32) -> Result<()> {
        self.refused += 1;
        ensure!(
            plan.kernel().admit(&dispatch(launch)?).is_err(),
            "only the runtime refuses it, with {status}"
        );
        Ok(())
    }

    fn launch(
        &mut self,
        case: &Case,
        kernel: ModuleKernel,
        plan: &Plan,
        services: &Services,
    ) -> Result<()> {
        let Case { launch, record, listed, .. } = case;
        ensure!(record.symbol == listed.symbol, "the runtime launched {}", record.symbol);
        let (header, address) = (number(&record.packet, 0, 2), number(&record.packet, 40, 8));
        let descriptor = kernel.descriptor()?.address.context("the code is not linked")?;
        let plain = Submission::new(record.load_address + descriptor, address);
        // The runtime's own choices, which no launch implies.
        let mut submission = plain;
        submission.completion_signal = number(&record.packet, 56, 8);
        submission.barrier = (header >> 8 & 1) as u8;
        submission.acquire_scope = (header >> 9 & 3) as u8;
        submission.release_scope = (header >> 11 & 3) as u8;

        let (dispatch, mut kernarg) = (dispatch(launch)?, vec![0xaa; plan.kernarg_size()]);
        let values: Vec<_> = launch.values.iter().map(Vec::as_slice).collect();
        let mut ours =
            |submission| plan.launch(&dispatch, &values[..], services, submission, &mut kernarg);
        let (usual, packet) = match (ours(&plain), ours(&submission)) {
            (Err(error @ FillError::Launch(_)), _) => {
                return self
                    .field(case, ACCEPTED, 1, 0)
                    .with_context(|| format!("only we refuse it: {error}"));
            }
            (usual, packet) => (usual?, packet?),
        };
        self.launches += 1;
        self.field(case, ACCEPTED, 1, 1)?;
        self.field(case, DEFAULT_HEADER, header, number(usual.as_bytes(), 0, 2))?;
        for (name, offset, size) in PACKET {
            self.field(
                case,
                name,
                number(&record.packet, offset, size),
                number(packet.as_bytes(), offset, size),
            )?;
        }
        // LLVM's segments are the stand-in's own pages.
        if case.runtime == Runtime::Hip {
            let least = plan.kernarg_align() as u64;
            self.field(case, ALIGNMENT, 1 << (address | least.max(128)).trailing_zeros(), least)?;
        }
        self.segment(case, &kernarg)?;
        if case.runtime == Runtime::Hip {
            let inconsistencies = kernel.decode(&record.kernarg)?.inconsistencies;
            ensure!(inconsistencies.is_empty(), "decode finds {inconsistencies:?}");
        }
        let sorts = [
            (services.get(HiddenKind::MultigridSyncArg).is_some(), "cooperative"),
            ((0..3).any(|axis| launch.grid[axis] % launch.group[axis] != 0), "ragged"),
            (plan.kernarg_align() > 128, "over-aligned"),
        ];
        sorts.iter().filter(|sort| sort.0).for_each(|sort| self.see(sort.1));
        Ok(())
    }

    fn segment(&mut self, case: &Case, ours: &[u8]) -> Result<()> {
        let theirs = &case.record.kernarg[..ours.len()];
        let mut gaps = [theirs.to_vec(), ours.to_vec()];
        for arg in case.listed.args.iter().filter(|arg| arg.kind != "hidden_none") {
            let bytes = arg.offset as usize..(arg.offset + arg.size) as usize;
            if arg.is_hidden() {
                let [theirs, ours] =
                    [theirs, ours].map(|bytes| number(bytes, arg.offset, arg.size));
                self.field(case, &arg.kind, theirs, ours)?;
                self.see(&arg.kind);
            } else {
                self.fields += 1;
                ensure!(
                    theirs[bytes.clone()] == ours[bytes.clone()],
                    "the argument at {} differs",
                    arg.offset
                );
            }
            gaps.iter_mut().for_each(|gaps| gaps[bytes.clone()].fill(0));
        }
        let [theirs, ours] = gaps.map(|gaps| gaps == vec![0; gaps.len()]);
        self.field(case, GAPS_ARE_ZERO, theirs.into(), ours.into())
    }

    fn field(&mut self, case: &Case, name: &str, theirs: u64, ours: u64) -> Result<()> {
        self.fields += 1;
        let field = Field { name, theirs, ours };
        let mut differences =
            differences::ALL.iter().filter(|it| it.runtimes.contains(&case.runtime));
        match differences.find_map(|it| Some((it.title, (it.due)(case, &field)?))) {
            None if theirs != ours => bail!("{name} is {theirs:#x}, and ours is {ours:#x}"),
            Some((title, due)) if [theirs, ours] != due => {
                bail!("{name} is {theirs:#x} and ours {ours:#x}, not {due:x?} ({title})")
            }
            Some((title, _)) if theirs != ours => self.see(title),
            _ => {}
        }
        Ok(())
    }
}

fn dispatch(launch: &Launch) -> Result<Dispatch> {
    let Launch { grid, group, .. } = *launch;
    let dispatch = match launch.call {
        Call::ByGrid => Dispatch::from_grid(grid, group),
        _ => Dispatch::from_blocks([0, 1, 2].map(|axis| grid[axis] / group[axis]), group),
    };
    Ok(dispatch?.with_dims(launch.dims)?.with_dynamic_lds(launch.dynamic_lds))
}
