//! A compiler's side of the ABI: what a kernel uses, and what it must therefore declare.
//!
//! Describe each function as a [`Usage`], merge callees into callers, [`infer`](Usage::infer) a
//! kernel's attributes for a [`Target`], and make its [`Declaration`].
//!
//! ```
//! use amdgpu_abi::compiler::{Declaration, ModuleFacts, Parameter, Target, Usage};
//! use amdgpu_abi::{CodeObjectVersion, HiddenKind, Processor, v5};
//!
//! let callee = Usage::NONE.reads(v5::offset::HOSTCALL_BUFFER as u32, 8);
//! let kernel = Usage::NONE.reads(v5::offset::GROUP_SIZE_X as u32, 2).merge(&callee);
//!
//! let target = Target::new(CodeObjectVersion::V5, Processor::from_name("gfx90a").unwrap());
//! let inference = kernel.infer(target);
//! assert!(inference.fields().contains(HiddenKind::HostcallBuffer));
//! assert!(inference.attributes().any(|name| name == "amdgpu-no-heap-ptr"));
//!
//! let parameters = [Parameter::by_value(4, 4)];
//! let declaration = Declaration::new(&inference, &parameters, ModuleFacts::default())?;
//! assert_eq!(declaration.segment_size(), 264);
//! assert!(declaration.to_string().contains(".value_kind: hidden_hostcall_buffer"));
//! # Ok::<(), amdgpu_abi::compiler::DeclareError>(())
//! ```

mod declare;
mod usage;

pub use declare::{Declaration, DeclareError, ModuleFacts, Parameter};
pub use usage::{Inference, Target, Usage};
