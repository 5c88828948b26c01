//! What stops a whole code object from loading, and where its header, label and metadata disagree.

use amdgpu_abi::CodeObjectVersion;

use crate::check::flaw::Flaw;
use crate::check::loading;
use crate::formats::msgpack::MetadataValue;
use crate::image::Image;
use crate::object::code_object::CodeObject;
use crate::services::hostcall::Transport;
use crate::target::Target;

pub fn flaws(object: &CodeObject) -> Vec<Flaw> {
    let mut flaws = Vec::from_iter((!object.is_linked()).then_some(Flaw::Unlinked));
    flaws.extend(runs_nowhere(object).map(Flaw::RunsNowhere));
    flaws.extend(loading::flaws(object));
    flaws.extend(metadata(object));
    flaws.extend(Transport::Stack.check(object).err().map(|_| Flaw::OtherTransport));
    flaws
}

/// As in `ExecutableImpl::LoadCodeObject` of AMD's HSA runtime.
fn runs_nowhere(object: &CodeObject) -> Option<&'static str> {
    let (flags, is_generic) =
        (object.tables.elf.flags(), object.target().members().next().is_some());
    match (flags as u8, flags >> 24) {
        (0, _) => Some("its ELF header names no processor"),
        (_, 0) if is_generic => Some("it is generic code of generic version 0"),
        _ if is_generic && object.version() < CodeObjectVersion::V6 => {
            Some("it is generic code, which needs code object version 6")
        }
        _ => None,
    }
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
