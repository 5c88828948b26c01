//! A loaded image against the one that lld writes for the same address.

use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::{CodeObject, Flaw};
use anyhow::{Context as _, Result, ensure};

use super::{Context, none_of};
use crate::tools::{AMDGCN, Run};

const SOURCE: &str = r#"
int data[5] = {1, 2, 3, 4, 5};
int zeroed[3000];
_Alignas(1024) const double constants[] = {0.5, 1.5};
static int private_data[] = {6, 7};
__attribute__((visibility("default"))) long shared = -1;
int twice(int x) { return 2 * x + private_data[x & 1]; }
int (*function)(int) = twice;
void *pointers[] = {&data[3], zeroed + 2999, private_data + 1, &shared, 0, pointers, "text"};
const void *const fixed[] = {constants + 1, (char *)&shared - 16};
struct __attribute__((packed)) { char c; int *p; } odd = {9, data};
"#;

/// The sections that a program reads. The others say how to load it.
const DATA: [&str; 5] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss"];

/// Each way to link that AMD's loader cannot use, and a word of what `check` must say.
const UNUSABLE: [(&str, &str); 4] = [
    ("-z rel", "-z rel"),
    ("-z pack-relative-relocs", "pack-relative-relocs"),
    ("--pack-dyn-relocs=android", "--pack-dyn-relocs"),
    ("--pack-dyn-relocs=relr --use-android-relr-tags", "--pack-dyn-relocs"),
];

pub fn run(Context { clangs, scratch, .. }: &Context) -> Result<String> {
    let (source, mut faults, mut images) = (scratch.write("data.c", SOURCE)?, Vec::new(), 0);
    for clang in clangs {
        let compile = clang
            .run(AMDGCN)
            .words("-mcpu=gfx90a -O2 -fPIC -fvisibility=protected -c")
            .arg(&source);
        let object = compile.make(scratch, "data.o")?;
        let link = |options: &str| -> Result<PathBuf> {
            Run::new("ld.lld-22", "-shared").words(options).arg(&object).make(scratch, "data.co")
        };
        for address in [0x10_0000, 0x7f12_3456_7000, 0xffff_f000] {
            let fixed = link(&format!("-Bsymbolic --apply-dynamic-relocs --image-base={address}"))?;
            let found = compare(&fs::read(link("-Bsymbolic")?)?, &fixed, address)?;
            faults.extend(found.iter().map(|fault| format!("{clang} at {address:#x}: {fault}")));
            images += 1;
        }
        for (options, word) in UNUSABLE {
            let bytes = fs::read(link(options)?)?;
            let object = CodeObject::parse(&bytes)?;
            let refusal = object.load_into(&mut vec![0; object.load_size()?], 0).err();
            let refusal = refusal.filter(|error| error.to_string().contains(word));
            let flaw = refusal.map(Flaw::Unloadable);
            if !object.check().iter().any(|finding| Some(&finding.flaw) == flaw.as_ref()) {
                faults.push(format!("{clang}: a link with {options} is not refused by name"));
            }
        }
    }
    none_of(faults)?;
    Ok(format!("the data and the variables of {images} images match lld's"))
}

/// How `bytes`, loaded at `address`, differ from the file that lld has `fixed` there.
fn compare(bytes: &[u8], fixed: &Path, address: u64) -> Result<Vec<String>> {
    let (object, theirs) = (CodeObject::parse(bytes)?, fs::read(fixed)?);
    let mut image = vec![0xAA; object.load_size()?];
    object.load_into(&mut image, address)?;
    let hex = |text: &str| u64::from_str_radix(text, 16);

    let (sections, mut faults) = (Run::new("llvm-readelf-22", "-S").arg(fixed).text()?, Vec::new());
    for name in DATA {
        let line = sections.lines().find_map(|line| line.split_once(&format!("] {name} ")));
        let words: Vec<_> =
            line.with_context(|| format!("no {name}"))?.1.split_whitespace().collect();
        let (start, offset, size) = (hex(words[1])? - address, hex(words[2])?, hex(words[3])?);
        let expected = match words[0] {
            "NOBITS" => vec![0; size as usize],
            _ => theirs[offset as usize..][..size as usize].to_vec(),
        };
        if image.get(start as usize..(start + size) as usize) != Some(&expected) {
            faults.push(format!("{name} differs"));
        }
    }

    let symbols = Run::new("llvm-nm-22", "-D -P --defined-only").arg(fixed).text()?;
    let mut listed = Vec::new();
    for line in symbols.lines().filter(|line| !line.contains(" T ")) {
        let [name, _, value, size] = line.split_whitespace().collect::<Vec<_>>()[..].try_into()?;
        listed.push((Some(hex(value)? - address), name, hex(size)?));
    }
    listed.sort();
    ensure!(!listed.is_empty(), "llvm-nm lists no variable");
    let ours = object.variables()?.iter().map(|it| (it.address, &*it.name, it.size));
    if !ours.clone().eq(listed.iter().copied()) {
        faults.push(format!("the variables are {:?}, not {listed:?}", ours.collect::<Vec<_>>()));
    }
    Ok(faults)
}
