//! The few functions of hsa.h and hsa_ext_amd.h that a launch needs. They are found at run time, so
//! that building needs no ROCm.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use libloading::Library;

/// An agent, an ISA, a pool, a signal, a reader, an executable or a symbol. Each is a struct of one
/// 64-bit integer, which 64-bit Linux passes as that integer.
pub type Handle = u64;
pub type Status = u32;
pub type Visitor = extern "C" fn(Handle, &mut Vec<Handle>) -> Status;

pub const AGENT_INFO_QUEUE_MIN_SIZE: u32 = 13;
pub const AGENT_INFO_DEVICE: u32 = 17;
pub const AGENT_INFO_COMPUTE_UNIT_COUNT: u32 = 0xa002;
pub const DEVICE_TYPE_CPU: u32 = 0;
pub const DEVICE_TYPE_GPU: u32 = 1;
pub const ISA_INFO_NAME_LENGTH: u32 = 0;
pub const ISA_INFO_NAME: u32 = 1;
pub const POOL_INFO_SEGMENT: u32 = 0;
pub const POOL_INFO_GLOBAL_FLAGS: u32 = 1;
pub const SEGMENT_GLOBAL: u32 = 0;
pub const POOL_FLAG_KERNARG: u32 = 1;
pub const QUEUE_TYPE_MULTI: u32 = 0;
pub const CONDITION_LT: u32 = 2;
pub const WAIT_ACTIVE: u32 = 1;
pub const PROFILE_FULL: u32 = 1;
pub const ROUNDING_DEFAULT: u32 = 0;
pub const SYMBOL_INFO_KERNEL_OBJECT: u32 = 22;

/// The start of `amd_queue_t`, which every `hsa_queue_t` of AMD's runtime is.
#[repr(C)]
pub struct Queue {
    _type_and_features: [u32; 2],
    pub base_address: *mut u8,
    pub doorbell: Handle,
    pub size: u32,
    _up_to_the_apertures: [u32; 9],
    pub shared_base: u32,
    pub private_base: u32,
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)+) => {
        pub struct Hsa {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)+
        }

        impl Hsa {
            fn bind(library: &'static Library) -> Result<Self> {
                Ok(Self {$(
                    // SAFETY: that is its type in HSA's headers, and the library is never unloaded.
                    $name: *unsafe { library.get(concat!("hsa_", stringify!($name))) }?,
                )+})
            }
        }
    };
}

functions! {
    init() -> Status;
    status_string(Status, &mut *const c_char) -> Status;
    iterate_agents(Visitor, &mut Vec<Handle>) -> Status;
    agent_get_info(Handle, u32, *mut c_void) -> Status;
    agent_iterate_isas(Handle, Visitor, &mut Vec<Handle>) -> Status;
    isa_get_info_alt(Handle, u32, *mut c_void) -> Status;
    amd_agent_iterate_memory_pools(Handle, Visitor, &mut Vec<Handle>) -> Status;
    amd_memory_pool_get_info(Handle, u32, *mut c_void) -> Status;
    amd_memory_pool_allocate(Handle, usize, u32, &mut *mut u8) -> Status;
    amd_memory_pool_free(*mut u8) -> Status;
    amd_agents_allow_access(u32, &Handle, *const u32, *mut u8) -> Status;
    queue_create(Handle, u32, u32, *const c_void, *mut c_void, u32, u32, &mut *mut Queue) -> Status;
    queue_add_write_index_relaxed(*const Queue, u64) -> u64;
    signal_create(i64, u32, *const Handle, &mut Handle) -> Status;
    signal_store_screlease(Handle, i64);
    signal_wait_scacquire(Handle, u32, i64, u64, u32) -> i64;
    code_object_reader_create_from_memory(*const u8, usize, &mut Handle) -> Status;
    code_object_reader_destroy(Handle) -> Status;
    executable_create_alt(u32, u32, *const c_char, &mut Handle) -> Status;
    executable_load_agent_code_object(Handle, Handle, Handle, *const c_char, *mut Handle) -> Status;
    executable_freeze(Handle, *const c_char) -> Status;
    executable_get_symbol_by_name(Handle, *const c_char, &Handle, &mut Handle) -> Status;
    executable_symbol_get_info(Handle, u32, *mut c_void) -> Status;
    executable_destroy(Handle) -> Status;
}

/// Where ROCm is installed.
pub fn rocm() -> PathBuf {
    std::env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into()).into()
}

impl Hsa {
    pub fn start() -> Result<Self> {
        const NAME: &str = "libhsa-runtime64.so.1";
        // SAFETY: HSA's initialisers ask nothing of the program that loads it.
        let library =
            unsafe { Library::new(NAME).or_else(|_| Library::new(rocm().join("lib").join(NAME))) };
        let library = library
            .with_context(|| format!("cannot load {NAME}: install ROCm, or set ROCM_PATH"))?;
        let hsa = Self::bind(Box::leak(Box::new(library)))?;
        // SAFETY: it has no precondition.
        let status = unsafe { (hsa.init)() };
        // HSA blames its resources even when the driver is missing, so the driver's error goes first.
        let driver = || std::fs::File::options().read(true).write(true).open("/dev/kfd");
        (hsa.check(status).map_err(|error| driver().err().map_or(error, Into::into)))
            .context("HSA does not start. It needs an AMD GPU, and access to /dev/kfd")?;
        Ok(hsa)
    }

    pub fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut text = c"".as_ptr();
        // SAFETY: HSA leaves the pointer alone, or points it at a static string.
        let text = unsafe {
            (self.status_string)(status, &mut text);
            CStr::from_ptr(text)
        };
        bail!("HSA's status {status:#x}: {}", text.to_string_lossy())
    }

    /// The handles that one of HSA's iterations visits.
    pub fn list(
        &self,
        iterate: impl FnOnce(Visitor, &mut Vec<Handle>) -> Status,
    ) -> Result<Vec<Handle>> {
        extern "C" fn push(handle: Handle, handles: &mut Vec<Handle>) -> Status {
            handles.push(handle);
            0
        }
        let mut handles = Vec::new();
        self.check(iterate(push, &mut handles))?;
        Ok(handles)
    }

    /// # Safety
    ///
    /// `handle` is of the sort that `query` takes, and `attribute` has the type `T`.
    pub unsafe fn get<T: Default>(
        &self,
        query: unsafe extern "C" fn(Handle, u32, *mut c_void) -> Status,
        handle: Handle,
        attribute: u32,
    ) -> Result<T> {
        let mut value = T::default();
        // SAFETY: the caller vouches for the handle and the type.
        self.check(unsafe { query(handle, attribute, (&raw mut value).cast()) })?;
        Ok(value)
    }
}
