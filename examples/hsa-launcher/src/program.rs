//! A module that is loaded on the GPU, and its launches.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use amdgpu_abi::{Arguments, Dispatch, Services, Submission};
use amdgpu_abi_loader::{Module, ModuleKernel};
use anyhow::{Context, Result};

use crate::gpu::Gpu;
use crate::hsa::{self, Handle};

pub struct Program<'a> {
    gpu: &'a Gpu,
    module: &'a Module,
    services: Services,
    /// A reader and an executable for each of the module's code objects.
    loaded: Vec<(Handle, Handle)>,
}

impl<'a> Program<'a> {
    /// Loads each code object, and launches the init kernels.
    pub fn load(gpu: &'a Gpu, module: &'a Module, services: Services) -> Result<Self> {
        let loaded = module.objects().iter().map(|object| load(gpu, object.image().bytes()));
        let loaded = loaded.collect::<Result<_>>().context("HSA cannot load the code object")?;
        let program = Self { gpu, module, services, loaded };
        module.init_kernels().try_for_each(|kernel| program.launch_alone(kernel))?;
        Ok(program)
    }

    /// Launches a kernel and calls `meanwhile` until it ends. A runtime with many launches would keep the plan.
    pub fn launch(
        &self,
        kernel: ModuleKernel,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        meanwhile: impl FnMut(),
    ) -> Result<()> {
        let plan = kernel.plan(&self.services)?;
        let mut kernarg = self.gpu.allocate(plan.kernarg_size())?;
        let mut submission = Submission::new(self.kernel_object(kernel)?, kernarg.address());
        submission.completion_signal = self.gpu.done;
        let packet =
            plan.launch(dispatch, arguments, &Services::new(), &submission, kernarg.bytes())?;
        self.gpu.run(&packet, meanwhile);
        Ok(())
    }

    /// Launches the fini kernels, and unloads the code objects.
    pub fn unload(self) -> Result<()> {
        self.module.fini_kernels().try_for_each(|kernel| self.launch_alone(kernel))?;
        let hsa = &self.gpu.hsa;
        for (reader, executable) in self.loaded {
            // SAFETY: both are live, and no kernel is running.
            unsafe {
                hsa.check((hsa.executable_destroy)(executable))?;
                hsa.check((hsa.code_object_reader_destroy)(reader))?;
            }
        }
        Ok(())
    }

    fn launch_alone(&self, kernel: ModuleKernel) -> Result<()> {
        self.launch(kernel, &Dispatch::from_grid([1; 3], [1; 3])?, (), || {})
    }

    fn kernel_object(&self, kernel: ModuleKernel) -> Result<u64> {
        let (Gpu { hsa, agent, .. }, (_, executable)) =
            (self.gpu, self.loaded[kernel.object_index()]);
        let (name, mut symbol) = (CString::new(&*kernel.symbol())?, 0);
        // SAFETY: the executable is live, the name ends in a zero, and a kernel object is a u64.
        unsafe {
            hsa.check((hsa.executable_get_symbol_by_name)(
                executable,
                name.as_ptr(),
                agent,
                &mut symbol,
            ))?;
            hsa.get(hsa.executable_symbol_get_info, symbol, hsa::SYMBOL_INFO_KERNEL_OBJECT)
        }
    }
}

fn load(Gpu { hsa, agent, .. }: &Gpu, bytes: &[u8]) -> Result<(Handle, Handle)> {
    let (mut reader, mut executable) = (0, 0);
    // SAFETY: the bytes are the module's, which outlives the program, and each null is an option left out.
    unsafe {
        hsa.check((hsa.code_object_reader_create_from_memory)(
            bytes.as_ptr(),
            bytes.len(),
            &mut reader,
        ))?;
        hsa.check((hsa.executable_create_alt)(
            hsa::PROFILE_FULL,
            hsa::ROUNDING_DEFAULT,
            null(),
            &mut executable,
        ))?;
        hsa.check((hsa.executable_load_agent_code_object)(
            executable,
            *agent,
            reader,
            null(),
            null_mut(),
        ))?;
        hsa.check((hsa.executable_freeze)(executable, null()))?;
    }
    Ok((reader, executable))
}
