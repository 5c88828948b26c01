//! Calling peers/launch.c.

use std::ffi::{CString, c_char, c_void};
use std::marker::PhantomData;

use anyhow::Result;

use super::Job;
use super::signatures::Signature;
use crate::bench::Context;
use crate::bench::shapes::Launch;
use crate::tools::Library;

type Prepare = unsafe extern "C" fn(
    object: *const u8,
    size: usize,
    device: *const c_char,
    name: *const c_char,
    values: *const *const u8,
) -> *mut c_void;
type Loop = unsafe extern "C" fn(*const c_void, *const Launch, usize, *mut u8, usize) -> usize;
type Release = unsafe extern "C" fn(*mut c_void);

/// The file as one compiler builds it.
pub struct CSide(Library);

/// What C keeps for one kernel. It points to the values of the arguments.
pub struct Prepared<'a> {
    library: &'a Library,
    kernel: *mut c_void,
    release: Release,
    values: PhantomData<&'a [u8]>,
}

impl CSide {
    pub fn build(context: &Context, compiler: &str) -> Result<Self> {
        let counted = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign";
        context.c_side_with(compiler, "launch", counted).map(Self)
    }

    pub fn prepare<'a>(
        &'a self,
        Signature { kernel, .. }: &Signature,
        device: &str,
        values: &[&'a [u8]],
    ) -> Result<Prepared<'a>> {
        let (device, name) = (CString::new(device)?, CString::new(kernel.name_bytes())?);
        let pointers: Vec<_> = values.iter().map(|value| value.as_ptr()).collect();
        let object = kernel.image().bytes();
        // SAFETY: those are their types in peers/launch.c. There is a value for each argument, and
        // only the values are used after the call.
        unsafe {
            let (prepare, release): (Prepare, _) =
                (self.0.function("prepare")?, self.0.function("release")?);
            let (device, name) = (device.as_ptr(), name.as_ptr());
            let kernel = prepare(object.as_ptr(), object.len(), device, name, pointers.as_ptr());
            Ok(Prepared { library: &self.0, kernel, release, values: PhantomData })
        }
    }
}

impl Prepared<'_> {
    pub fn job(&self, name: &str) -> Result<Job<'_>> {
        // SAFETY: that is the type of each loop in peers/launch.c.
        let run: Loop = unsafe { self.library.function(name) }?;
        // SAFETY: the counts are the slices', and the loop stops if the ring is too small.
        Ok(Box::new(move |launches, ring| unsafe {
            run(self.kernel, launches.as_ptr(), launches.len(), ring.as_mut_ptr(), ring.len())
        }))
    }
}

impl Drop for Prepared<'_> {
    fn drop(&mut self) {
        // SAFETY: `prepare` made it, and no job outlives this.
        unsafe { (self.release)(self.kernel) }
    }
}
