//! Each container, written from its documented layout.

use md5::{Digest, Md5};

use super::{list, map, number, text, words};

/// A bundle whose `count` entries all point at the one `image`.
pub fn bundle(count: usize, image: &[u8]) -> Vec<u8> {
    let id = b"hip-amdgcn-amd-amdhsa--gfx90a";
    let start = 32 + count * (24 + id.len());
    let entry = [&words(&[start, image.len(), id.len()])[..], id].concat();
    [b"__CLANG_OFFLOAD_BUNDLE__", &words(&[count])[..], &entry.repeat(count), image].concat()
}

/// A bundle of one translation unit, with these `kernels` for each of the `targets`.
pub fn unit(targets: &str, kernels: &str) -> Vec<u8> {
    let ids: Vec<_> =
        targets.split(' ').map(|target| format!("hipv4-amdgcn-amd-amdhsa--{target}")).collect();
    let start = 32 + ids.iter().map(|id| 24 + id.len()).sum::<usize>();
    let (mut table, mut images) =
        ([b"__CLANG_OFFLOAD_BUNDLE__", &words(&[ids.len()])[..]].concat(), Vec::new());
    for (target, id) in targets.split(' ').zip(ids) {
        let image = super::built(target, kernels);
        table.extend(
            [&words(&[start + images.len(), image.len(), id.len()]), id.as_bytes()].concat(),
        );
        images.extend(image);
    }
    [table, images].concat()
}

pub fn hash(plain: &[u8]) -> Vec<u8> {
    Md5::digest(plain)[..8].into()
}

pub fn zstd(plain: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(plain, 1).unwrap()
}

/// A version 3 zstd bundle that claims to expand to `claimed` bytes.
pub fn compressed(plain: &[u8], claimed: usize) -> Vec<u8> {
    with_payload(plain, claimed, &zstd(plain))
}

pub fn with_payload(plain: &[u8], claimed: usize, payload: &[u8]) -> Vec<u8> {
    [b"CCOB\x03\0\x01\0", &words(&[32 + payload.len(), claimed])[..], &hash(plain), payload]
        .concat()
}

/// A version 1 offload binary.
pub fn offload_binary(target: &str, kernels: &str) -> Vec<u8> {
    offload_binary_of(target, &super::built(target, kernels))
}

/// The same around any `image`.
pub fn offload_binary_of(target: &str, image: &[u8]) -> Vec<u8> {
    let strings = format!("triple\0amdgcn-amd-amdhsa\0arch\0{target}\0");
    let (start, size) = (104 + strings.len(), image.len());
    let header = words(&[start + size, 32, 40, 1, 72, 2, start, size, 104, 111, 129, 134]);
    [b"\x10\xff\x10\xad\x01\0\0\0", &header[..], strings.as_bytes(), image].concat()
}

/// An ELF file for x86-64 with these sections.
pub fn host(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let names: Vec<u8> = sections
        .iter()
        .flat_map(|(name, _)| [b"\0", name.as_bytes()].concat())
        .chain([0])
        .collect();
    let (mut body, mut table, mut name) = (Vec::new(), vec![0; 64], 1);
    for (index, (title, data)) in sections.iter().chain([&("", &names[..])]).enumerate() {
        let (kind, title_at) = if index == sections.len() { (3, 0) } else { (1, name) };
        table.extend(words(&[title_at | kind << 32, 0, 0, 64 + body.len(), data.len(), 0, 1, 0]));
        body.extend(*data);
        name += title.len() + 1;
    }
    let counts =
        [64, 0, 0, 64, sections.len() as u16 + 2, sections.len() as u16 + 1].map(u16::to_le_bytes);
    let start = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0\x01\0\0\0";
    [&start[..], &words(&[0, 0, 64 + body.len()]), &[0; 4], counts.as_flattened(), &body, &table]
        .concat()
}

/// A COFF object of the "big" flavour, with one section.
pub fn big_coff(name: &[u8; 8], data: &[u8]) -> Vec<u8> {
    let class = b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";
    let halves = |numbers: &[usize]| {
        numbers.iter().flat_map(|&n| (n as u32).to_le_bytes()).collect::<Vec<_>>()
    };
    let header =
        [&b"\0\0\xff\xff\x02\0\x64\x86\0\0\0\0"[..], class, &halves(&[0, 0, 0, 0, 1, 0, 0])]
            .concat();
    [&header[..], name, &halves(&[0, 0, data.len(), 96, 0, 0, 0, 0x4000_0040]), data].concat()
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let member = |(name, data): &(&str, &[u8])| {
        let header = format!("{:48}{:<10}`\n", format!("{name}/"), data.len());
        [header.as_bytes(), data, &b"\n"[..data.len() % 2]].concat()
    };
    b"!<arch>\n".iter().copied().chain(members.iter().flat_map(member)).collect()
}

/// A kpack archive for one `target`. Each entry is a key, and the kernels of its code object.
pub fn kpack(target: &str, entries: &[(&str, &str)], compress: bool) -> Vec<u8> {
    let (mut data, mut toc, mut blobs) = (Vec::new(), Vec::new(), Vec::new());
    data.extend(&(entries.len() as u32).to_le_bytes()[..if compress { 4 } else { 0 }]);
    for (ordinal, (key, kernels)) in entries.iter().enumerate() {
        let image = super::built(target, kernels);
        toc.push((
            *key,
            map(&[(
                target,
                map(&[("ordinal", number(ordinal)), ("original_size", number(image.len()))]),
            )]),
        ));
        blobs.push(map(&[("offset", number(64 + data.len())), ("size", number(image.len()))]));
        let frame = zstd(&image);
        data.extend(if compress {
            [&(frame.len() as u32).to_le_bytes(), &frame[..]].concat()
        } else {
            image
        });
    }
    let table = map(&[
        ("gfx_arches", list(&[text(target)])),
        ("toc", map(&toc)),
        ("compression_scheme", text(if compress { "zstd-per-kernel" } else { "none" })),
        ("blobs", list(&blobs)),
        ("zstd_offset", number(64)),
        ("zstd_size", number(data.len())),
    ]);
    [&b"KPAK\x01\0\0\0"[..], &words(&[64 + data.len()]), &[0; 48], &data, &table].concat()
}

/// A zip file, with every member deflated.
pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for (name, data) in members {
        let (mut deflated, mut crc) = (
            flate2::write::DeflateEncoder::new(Vec::new(), Default::default()),
            flate2::Crc::new(),
        );
        std::io::Write::write_all(&mut deflated, data).unwrap();
        crc.update(data);
        let deflated = deflated.finish().unwrap();
        let sizes = [crc.sum(), deflated.len() as u32, data.len() as u32, name.len() as u32]
            .map(u32::to_le_bytes);
        let shared = [b"\x14\0\0\0\x08\0\0\0\x21\0", sizes.as_flattened()].concat();
        let offset = (body.len() as u32).to_le_bytes();
        directory.extend(
            [&b"PK\x01\x02\x14\0"[..], &shared, &[0; 10], &offset, name.as_bytes()].concat(),
        );
        body.extend([&b"PK\x03\x04"[..], &shared, name.as_bytes(), &deflated].concat());
    }
    let end = [0, members.len() as u32 * 0x10001, directory.len() as u32, body.len() as u32]
        .map(u32::to_le_bytes);
    [&body, &directory, &b"PK\x05\x06"[..], end.as_flattened(), &[0; 2]].concat()
}

/// A ustar header. `kind` is its type flag, and `link` the target of a link.
pub fn tar_header(name: &str, kind: u8, link: &str, size: usize) -> Vec<u8> {
    let (mode, time, kind) = ("0000644\0".repeat(3), 0, char::from(kind));
    let fields =
        format!("{name:\0<100}{mode}{size:011o}\0{time:011o}\0{:8}{kind}{link:\0<100}", "");
    let mut header = format!("{:\0<512}", fields + "ustar\x0000").into_bytes();
    let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
    header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    header
}

pub fn tar_entry(name: &str, kind: u8, link: &str, data: &[u8]) -> Vec<u8> {
    let padding = &[0; 511][..data.len().wrapping_neg() % 512];
    [&tar_header(name, kind, link, data.len()), data, padding].concat()
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let entries = members.iter().map(|(name, data)| tar_entry(name, b'0', "", data));
    entries.chain([vec![0; 1024]]).collect::<Vec<_>>().concat()
}
