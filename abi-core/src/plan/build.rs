//! Making a plan: a signature joined with one kernel's properties and the runtime's services.

use super::fill::usual_limits;
use super::{Head, Plan, PlanError, Signature};
use crate::constants::KERNARG_ALIGNMENT;
use crate::{Arg, HiddenKind, KernelInfo, KindSet, Services};

impl<const ROOM: usize> Plan<ROOM> {
    /// As [`Plan::with_values`], for a plan of any size, as in `Plan::<1024>::with_room`.
    ///
    /// # Errors
    ///
    /// As for [`Plan::with_values`].
    #[inline]
    pub fn with_room<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>, IntoIter: Clone>,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        Signature::new(kernel, args, values)?.plan_with_values(kernel, services, values)
    }
}

impl<const ROOM: usize> Signature<ROOM> {
    /// The plan for a kernel with these arguments, or `None` if its version or its segment's size is
    /// not the one that this was made for.
    ///
    /// # Errors
    ///
    /// As for [`Plan::new`].
    #[inline(always)]
    pub fn plan(
        &self,
        kernel: &KernelInfo,
        services: &Services,
    ) -> Option<Result<Plan<ROOM>, PlanError>> {
        self.fits(kernel).then(|| self.plan_with_values(kernel, services, &[]))
    }

    #[inline(always)]
    fn plan_with_values(
        &self,
        kernel: &KernelInfo,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Plan<ROOM>, PlanError> {
        let mut kernel = *kernel;
        let align = &mut kernel.properties.kernarg_segment_align;
        if *align != 0 && !align.is_power_of_two() {
            return Err(PlanError::BadAlignment { align: *align });
        }
        *align = (*align).max(KERNARG_ALIGNMENT as u32);
        let stated = kernel
            .kernarg_segment_size
            .max(kernel.properties.kernarg_size)
            .max(kernel.properties.preload_end.into());
        let kernarg_size = stated.max(self.explicit_end);
        let services = choose(services, values, self.listed)?;
        let is_usual = usual_limits(&kernel.properties) == kernel.properties;
        let straight = self.straight.filter(|&(_, written)| is_usual && written == kernarg_size);
        let head = Head {
            kernel,
            kernarg_size,
            standard_block: self.standard_block,
            sizes: straight.map(|(sizes, _)| sizes),
            listed: self.listed,
            is_plain: is_usual && !self.has_locals && services.deferred().is_empty(),
            has_locals: self.has_locals,
            services,
        };
        Ok(Plan { head, steps: self.steps.clone() })
    }
}

/// The services that a kernel lists. Any that it needs and does not get is deferred, or refused.
#[inline(always)]
fn choose(
    offered: &Services,
    values: &[(&str, u64)],
    listed: KindSet,
) -> Result<Services, PlanError> {
    let mut chosen = offered.only(listed);
    for &(name, value) in values {
        if let Some(kind) =
            HiddenKind::from_name(name).filter(|&k| k.is_service() && listed.contains(k))
        {
            chosen.set(kind, value).map_err(|_| PlanError::value_too_large(name))?;
        }
    }
    let missing = (listed & KindSet::REQUIRED) - chosen.supplied() - offered.deferred();
    if !missing.is_empty() {
        return Err(PlanError::MissingServices(missing));
    }
    Ok(chosen)
}
