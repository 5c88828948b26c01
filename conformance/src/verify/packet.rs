//! The packet against HSA's own header.

use anyhow::{Context as _, Result};

use super::Context;
use crate::tools::{Run, installed};

pub fn run(Context { model, scratch, .. }: &Context) -> Result<String> {
    let header = installed("hsa/hsa.h", "libhsa-runtime-dev")?;
    let record = &model.packet().context("the spec has no packet")?.record;
    let mut checks = vec![
        format!("sizeof(P) == {} && _Alignof(P) == {}", record.size, record.align),
        "HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS == 0".into(),
        "HSA_KERNEL_DISPATCH_PACKET_SETUP_WIDTH_DIMENSIONS == 2".into(),
    ];
    // Members cover every byte, so matching HSA's reserved ones too shows that none is missing.
    let mut reserved = ["reserved0", "reserved2"].into_iter();
    for member in record.members() {
        let name = member.field.map(|field| &*field.name).or_else(|| reserved.next());
        let name = name.context("the spec has more reserved ranges than hsa.h")?;
        let (offset, size) = (member.offset, member.size);
        checks
            .push(format!("offsetof(P, {name}) == {offset} && sizeof(((P *)0)->{name}) == {size}"));
    }
    let asserts: String =
        checks.iter().map(|c| format!("_Static_assert({c}, \"{c}\");\n")).collect();
    let text = format!("#include <stddef.h>\ntypedef hsa_kernel_dispatch_packet_t P;\n{asserts}");
    let compile = Run::new("gcc", "-std=c11 -fsyntax-only -include").arg(header);
    compile.arg(scratch.write("packet.c", text)?).both()?;
    Ok(format!("{} fields and the reserved ranges match hsa.h", record.fields.len()))
}
