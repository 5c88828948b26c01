//! A compiler's whole path: describe a kernel, print its metadata, assemble it, read it back with
//! the loader, and fill it.
//!
//! `cargo run --example jit -- CLANG`, with clang 15 or later.

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};

use amdgpu_abi::compiler::{Declaration, ModuleFacts, Parameter, Target, Usage};
use amdgpu_abi::{CodeObjectVersion, Dispatch, HiddenKind, Plan, Processor, Services, v5};
use amdgpu_abi_loader::CodeObject;

fn main() -> Result<(), Box<dyn Error>> {
    let clang = std::env::args().nth(1).ok_or("usage: jit CLANG")?;

    let log = Usage::NONE.uses(HiddenKind::HostcallBuffer);
    let kernel = Usage::NONE.reads(v5::offset::GROUP_SIZE_X as u32, 2).merge(&log);
    let processor = Processor::from_name("gfx90a").ok_or("unknown processor")?;
    let inference = kernel.infer(Target::new(CodeObjectVersion::V5, processor));
    let parameters = [Parameter::GLOBAL_BUFFER, Parameter::by_value(4, 4)];
    let declaration = Declaration::new(&inference, &parameters, ModuleFacts::default())?;

    let (size, align) = (declaration.segment_size(), declaration.segment_align());
    let assembly = format!(
        "k:
  s_endpgm
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: {size}
    .kernarg_segment_align: {align}
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
    .args:
{declaration:6}.end_amdgpu_metadata
"
    );
    print!("{assembly}");
    let bytes = assemble(&clang, &assembly)?;

    let services = Services::new().with_hostcall_buffer(0x7f00_0000_1000);
    let dispatch = Dispatch::from_grid([1000, 1, 1], [256, 1, 1])?;
    let object = CodeObject::parse(&bytes)?;
    let loaded = object.kernel("k").ok_or("the kernel is missing")?.plan(&services)?;
    // A JIT can skip the ELF file: the declaration makes the same plan.
    let direct = Plan::new(&declaration.kernel_info(), declaration.args(), &services)?;

    let (mut first, mut second) = (vec![0xAA; size as usize], vec![0xAA; size as usize]);
    loaded.fill(&dispatch, &mut first)?;
    direct.fill(&dispatch, &mut second)?;
    assert_eq!(first, second);
    let block = v5::ImplicitArgs::from_bytes(first[16..].try_into()?);
    assert_eq!((block.block_count_x, block.remainder_x), (3, 232));
    assert_eq!(block.hostcall_buffer, 0x7f00_0000_1000);
    println!("declared, assembled, loaded and filled a segment of {size} bytes");
    Ok(())
}

fn assemble(clang: &str, assembly: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let options =
        "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -mcode-object-version=5 -c -x assembler - -o -";
    let mut command = Command::new(clang);
    let mut child =
        command.args(options.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().ok_or("no input to clang")?.write_all(assembly.as_bytes())?;
    let output = child.wait_with_output()?;
    if output.status.success() { Ok(output.stdout) } else { Err("clang failed".into()) }
}
