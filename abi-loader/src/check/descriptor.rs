//! A kernel's descriptor against itself.

use amdgpu_abi::Processor;
use amdgpu_abi::kernel_descriptor::KernelDescriptor;

use crate::check::flaw::Flaw;

/// The registers that a wavefront is to start with and does not get. `sgpr_granule` is the step in
/// which it gets SGPRs, or 0 if it gets them all.
pub fn flaws(
    fields: &KernelDescriptor,
    processor: &Processor,
    sgpr_granule: u32,
) -> impl Iterator<Item = Flaw> {
    let (mut user_end, mut end) = (0, 0);
    for run in fields.initial_sgprs(processor) {
        user_end = if run.is_user { run.registers.end } else { user_end };
        end = end.max(run.registers.end);
    }
    let is_too_few =
        |count: &u32| count.checked_next_multiple_of(sgpr_granule).is_some_and(|n| n < end);
    let sgprs = fields.next_free_sgpr(processor).filter(is_too_few);
    let accumulators = fields.accum_offset(processor).unwrap_or(0);
    [
        ("user SGPRs", fields.user_sgpr_count(processor), user_end),
        ("SGPRs", sgprs, end),
        ("VGPRs", fields.next_free_vgpr(processor), accumulators),
    ]
    .into_iter()
    .filter_map(|(registers, allocated, needed)| {
        let allocated = allocated.filter(|&allocated| allocated < needed)?;
        Some(Flaw::TooFewRegisters { registers, allocated, needed })
    })
}
