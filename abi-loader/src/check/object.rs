//! What stops a whole code object from loading, and where its header, label and metadata disagree.

use std::collections::HashSet;

use amdgpu_abi::CodeObjectVersion;
use foldhash::fast::RandomState;
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian as LE, elf};

use crate::check::flaw::Flaw;
use crate::formats::elf::{Damage, filled_places};
use crate::formats::msgpack::MetadataValue;
use crate::image::Image;
use crate::object::code_object::CodeObject;
use crate::object::symbols::{Symbol, is_undefined};
use crate::target::Target;

pub fn flaws(object: &CodeObject) -> Vec<Flaw> {
    let mut flaws = Vec::from_iter((!object.is_linked()).then_some(Flaw::Unlinked));
    flaws.extend(runs_nowhere(object).map(Flaw::RunsNowhere));
    let truncated = truncated(object);
    // Its symbols may be what is cut off, and that is then no news.
    match symbols(object) {
        Ok(found) => flaws.extend(found),
        Err(cause) => flaws.extend(truncated.is_none().then_some(Flaw::Damaged(cause))),
    }
    flaws.extend(truncated);
    flaws.extend(metadata(object));
    flaws
}

/// As in `ExecutableImpl::LoadCodeObject` of AMD's HSA runtime.
fn runs_nowhere(object: &CodeObject) -> Option<&'static str> {
    let (flags, is_generic) =
        (object.tables.elf.flags(), object.target().members().next().is_some());
    match (flags as u8, flags >> 24) {
        (0, _) => Some("its ELF header names no processor"),
        (_, 0) if is_generic => Some("it is generic code of generic version 0"),
        _ => None,
    }
}

fn truncated(object: &CodeObject) -> Option<Flaw> {
    let elf = &object.tables.elf;
    let segments = elf.header.program_headers(LE, elf.bytes).unwrap_or_default();
    let ends = filled_places(elf.sections().unwrap_or_default(), segments)
        .map(|(offset, size)| offset.saturating_add(size));
    let (size, end) = (elf.bytes.len(), ends.max()?);
    (end > size as u64).then_some(Flaw::Truncated { size, end })
}

fn symbols(object: &CodeObject) -> Result<Vec<Flaw>, Damage> {
    let (symbols, is_linked) = (object.tables.symbols()?, object.is_linked());
    let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    // Compilers leave LDS variables undefined in the table. Only a relocation makes a loader look one up.
    let undefined =
        symbols.named(|symbol| is_undefined(symbol) && symbol.st_bind() != elf::STB_WEAK)?;
    let mut undefined: Vec<_> =
        undefined.into_iter().filter(|(_, name)| !name.is_empty()).collect();
    if !undefined.is_empty() {
        let used: HashSet<_, RandomState> = object
            .tables
            .elf
            .relocations()?
            .map(|relocation| relocation.r_sym(LE, false))
            .collect();
        undefined.retain(|(index, _)| used.contains(index));
    }
    let mut flaws: Vec<_> = undefined
        .into_iter()
        .map(|(_, name)| Flaw::UndefinedSymbol { name: text(name), is_linked })
        .collect();

    let elf = &object.tables.elf;
    let is_cut = |symbol: &Symbol| {
        elf.bytes_from(symbol).map_or(0, <[u8]>::len) < symbol.st_size(LE) as usize
    };
    let mut functions = symbols
        .all
        .iter()
        .filter(|symbol| symbol.st_type() == elf::STT_FUNC && !is_undefined(symbol));
    flaws.extend(
        functions.any(is_cut).then_some(Flaw::Damaged("the machine code of a function is cut off")),
    );

    let described: HashSet<_, RandomState> =
        object.kernels().iter().map(|kernel| kernel.symbol).collect();
    let data =
        symbols.named(|symbol| !is_undefined(symbol) && symbol.st_type() != elf::STT_FUNC)?;
    let orphans =
        data.into_iter().filter(|(_, name)| name.ends_with(b".kd") && !described.contains(name));
    flaws.extend(orphans.map(|(_, name)| Flaw::DescriptorWithoutMetadata(text(name))));
    Ok(flaws)
}

fn metadata(object: &CodeObject) -> Vec<Flaw> {
    let (version, header) = (object.version(), object.target());
    let mut flaws = Vec::new();
    let stated = object.get("amdhsa.version").and_then(|value| {
        let mut numbers = value.items()?.map(MetadataValue::number);
        Some([numbers.next()??, numbers.next()??])
    });
    // From AMDGPUMetadata.h in LLVM. A later version may well have a later one.
    let due = version.number().min(5).saturating_sub(3).into();
    match stated {
        None => {
            flaws.extend(object.metadata_notes().next().map(|_| Flaw::MissingKey("amdhsa.version")))
        }
        Some(stated) if stated != [1, due] && version <= CodeObjectVersion::V6 => {
            flaws.push(Flaw::MetadataVersionDiffers { stated, version: version.number() });
        }
        Some(_) => {}
    }
    let named = object
        .get("amdhsa.target")
        .and_then(|value| std::str::from_utf8(value.text()?).ok()?.parse().ok());
    let differs = |metadata: &Target| !is_same(metadata, header, version);
    flaws.extend(
        named
            .filter(differs)
            .map(|metadata| Flaw::MetadataTargetDiffers { metadata, header: header.clone() }),
    );
    flaws
}

pub fn label(image: &Image) -> Option<Flaw> {
    let id = image.location().label().filter(|id| id.contains("-amdhsa-"))?;
    let (label, header): (Target, _) = (id.parse().ok()?, image.target().clone());
    let runs = header.runs_on(&label).is_ok();
    // An offload binary may give its triple alone, or call its image generic.
    let names_one = label.processor().starts_with("gfx");
    (names_one && !is_same(&label, &header, image.version())).then_some(Flaw::LabelDiffers {
        label,
        header,
        runs,
    })
}

/// Version 3's header cannot say that a feature may be either way, so its ids leave features out.
fn is_same(id: &Target, header: &Target, version: CodeObjectVersion) -> bool {
    id.processor() == header.processor()
        && (version < CodeObjectVersion::V4
            || (id.sramecc(), id.xnack()) == (header.sramecc(), header.xnack()))
}
