//! Writes a kernel as an unlinked code object: its metadata note, its descriptor and that symbol.

use rmp::encode::{write_array_len, write_map_len, write_str, write_uint};

use crate::cases::Kernel;

type Packed = Vec<u8>;

fn text(text: &str) -> Packed {
    let mut out = Vec::new();
    write_str(&mut out, text).unwrap();
    out
}

fn number(number: impl Into<u64>) -> Packed {
    let mut out = Vec::new();
    write_uint(&mut out, number.into()).unwrap();
    out
}

fn list(items: &[Packed]) -> Packed {
    let mut out = Vec::new();
    write_array_len(&mut out, items.len() as u32).unwrap();
    [out, items.concat()].concat()
}

fn map(pairs: &[(&str, Packed)]) -> Packed {
    let mut out = Vec::new();
    write_map_len(&mut out, pairs.len() as u32).unwrap();
    pairs.iter().fold(out, |out, (key, value)| [out, text(key), value.clone()].concat())
}

fn metadata(kernel: &Kernel) -> Packed {
    let args = kernel.explicit.iter().chain(&kernel.hidden).map(|arg| {
        let mut pairs = vec![
            (".offset", number(arg.offset)),
            (".size", number(arg.size)),
            (".value_kind", text(arg.kind)),
        ];
        pairs.extend(
            (arg.pointee_align != 0).then(|| (".pointee_align", number(arg.pointee_align))),
        );
        map(&pairs)
    });
    let keys = &kernel.keys;
    let entry = map(&[
        (".name", text("k")),
        (".symbol", text("k.kd")),
        (".args", list(&args.collect::<Vec<_>>())),
        (".kernarg_segment_size", number(kernel.segment_size)),
        (".kernarg_segment_align", number(keys.kernarg_segment_align)),
        (".group_segment_fixed_size", number(keys.group_segment_fixed_size)),
        (".private_segment_fixed_size", number(keys.private_segment_fixed_size)),
        (".wavefront_size", number(keys.wavefront_size)),
        (".max_flat_workgroup_size", number(keys.max_flat_workgroup_size)),
        (".reqd_workgroup_size", list(&keys.reqd_workgroup_size.map(number))),
        (".max_num_workgroups_x", number(keys.max_num_workgroups[0])),
        (".max_num_workgroups_y", number(keys.max_num_workgroups[1])),
        (".max_num_workgroups_z", number(keys.max_num_workgroups[2])),
        (".cluster_dims", list(&keys.cluster_dims.map(number))),
        (".uniform_work_group_size", number(keys.uniform_work_group_size)),
        (".uses_dynamic_stack", vec![0xc2 + u8::from(keys.uses_dynamic_stack)]),
    ]);
    map(&[
        ("amdhsa.version", list(&[number(1u8), number(2u8)])),
        ("amdhsa.kernels", list(&[entry])),
    ])
}

/// Little-endian numbers, each with its size in bytes.
fn fields(all: &[(usize, usize)]) -> Vec<u8> {
    all.iter()
        .flat_map(|&(value, size)| (value as u64).to_le_bytes().into_iter().take(size))
        .collect()
}

pub fn code_object(kernel: &Kernel) -> Vec<u8> {
    const SHT_PROGBITS: usize = 1;
    const SHT_SYMTAB: usize = 2;
    const SHT_STRTAB: usize = 3;
    const SHT_NOTE: usize = 7;
    const GLOBAL_OBJECT: usize = 0x11;
    let metadata = metadata(kernel);
    let mut note =
        [fields(&[(7, 4), (metadata.len(), 4), (32, 4)]), b"AMDGPU\0\0".into(), metadata].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    let symbol = fields(&[(1, 4), (GLOBAL_OBJECT, 2), (2, 2), (0, 8), (64, 8)]);
    // Each section's type, link, alignment, size of an entry, and bytes.
    let sections = [
        (SHT_NOTE, 0, 4, 0, note),
        (SHT_PROGBITS, 0, 64, 0, kernel.descriptor.to_bytes().into()),
        (SHT_SYMTAB, 4, 8, 24, [vec![0; 24], symbol].concat()),
        (SHT_STRTAB, 0, 1, 0, b"\0k.kd\0".into()),
    ];

    let (mut file, mut table) = (vec![0; 64], vec![0; 64]);
    for (ty, link, align, entry, bytes) in sections {
        table.extend(fields(&[(0, 4), (ty, 4), (0, 8), (0, 8), (file.len(), 8), (bytes.len(), 8)]));
        table.extend(fields(&[
            (link, 4),
            (usize::from(ty == SHT_SYMTAB), 4),
            (align, 8),
            (entry, 8),
        ]));
        file.extend(bytes);
        file.resize(file.len().next_multiple_of(64), 0);
    }
    let header = [
        b"\x7fELF\x02\x01\x01\x40".into(),
        fields(&[(kernel.version as usize - 2, 8), (1, 2), (224, 2), (1, 4), (0, 8), (0, 8)]),
        fields(&[
            (file.len(), 8),
            (kernel.processor.elf.into(), 4),
            (64, 2),
            (0, 4),
            (64, 2),
            (5, 2),
            (4, 2),
        ]),
    ];
    file[..64].copy_from_slice(&header.concat());
    [file, table].concat()
}

/// A device that runs the code object. Flags of 0 say that each feature is off, or not there.
pub fn device(kernel: &Kernel) -> String {
    let name = kernel.processor.name;
    let features = match name {
        "gfx906" | "gfx90a" | "gfx950" => ":sramecc-:xnack-",
        "gfx1250" => ":sramecc-",
        _ => "",
    };
    format!("{name}{features}")
}
