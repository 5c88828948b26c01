//! A code object's image, and its variables.

use crate::common::{bundle, fixture};
use amdgpu_abi_loader::{CodeObject, Flaw, LoadError, Module, VariableError};

const ADDRESS: u64 = 0x7f12_3456_7000;
/// These are as `llvm-readelf` shows `relocations.co`: the variable `slots`, the relocation for its
/// first 8 bytes, which is against `target` at 0x620 plus 4, and the last program header that loads.
const SLOTS: usize = 0x600;
const RELOCATION: usize = 0x2f0 + 3 * 24;
const SEGMENT: usize = 64 + 3 * 56;

fn resolve(name: &str) -> Option<u64> {
    [("outside", 0xabcd_0000_0000), ("optional", 0)].iter().find(|it| it.0 == name).map(|it| it.1)
}

fn patched(offset: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = fixture("relocations.co");
    bytes[offset..][..new.len()].copy_from_slice(new);
    bytes
}

/// The image, after a check that a failure wrote nothing and a success wrote no more.
fn load(bytes: &[u8], address: u64) -> Result<Vec<u8>, LoadError> {
    let (object, mut memory) = (CodeObject::parse(bytes).unwrap(), vec![0xAA; 0x1000]);
    let size =
        object.load_into_with(&mut memory, address, resolve).and_then(|()| object.load_size());
    let rest = memory.split_off(size.clone().unwrap_or(0));
    assert!(rest.iter().all(|&byte| byte == 0xAA));
    size.map(|_| memory)
}

#[test]
fn an_image_has_its_segments_and_zeroes_elsewhere() {
    let bytes = fixture("relocations.co");
    let image = load(&bytes, ADDRESS).unwrap();
    assert_eq!(image.len(), 0x670);
    assert_eq!((&image[..0x350], &image[0x550..0x600]), (&bytes[..0x350], &bytes[0x350..0x400]));
    assert_eq!((&image[0x350..0x550], &image[0x628..]), (&[0; 0x200][..], &[0; 0x48][..]));
    let expected = [
        *b"\x24\x76\x56\x34\x12\x7f\0\0", // ABS64 of its own symbol
        *b"\x30\x76\x56\x34\x12\x7f\0\0", // RELATIVE64
        *b"\x10\0\0\0\xcd\xab\0\0",       // ABS64 of the caller's
        *b"\0\0\0\0\0\0\0\0",             // a weak one, null on purpose
        *b"\x88\x77\x66\x55\x44\x33\x22\x11",
    ];
    assert_eq!(&image[SLOTS..][..40], expected.as_flattened());
}

#[test]
fn each_type_of_relocation_writes_its_bytes() {
    for (kind, expected) in [
        (1, b"\x24\x76\x56\x34\xee\xee\xee\xee"), // ABS32_LO
        (2, b"\x12\x7f\0\0\xee\xee\xee\xee"),     // ABS32_HI
        (3, b"\x24\x76\x56\x34\x12\x7f\0\0"),     // ABS64
        (6, b"\x24\x76\x56\x34\xee\xee\xee\xee"), // ABS32
        (13, b"\x04\x70\x56\x34\x12\x7f\0\0"),    // RELATIVE64, which has no symbol
    ] {
        let mut bytes = patched(RELOCATION + 8, &[kind]);
        bytes[0x400..0x408].fill(0xee);
        assert_eq!(&load(&bytes, ADDRESS).unwrap()[SLOTS..][..8], expected, "type {kind}");
    }
    let negative = patched(RELOCATION + 16, &(-0x621i64).to_le_bytes());
    assert_eq!(load(&negative, 1 << 32).unwrap()[SLOTS..][..8], *b"\xff\xff\xff\xff\0\0\0\0");
}

#[test]
fn what_will_not_load_is_refused_and_check_says_the_same() {
    for (bytes, expected) in [
        (patched(RELOCATION + 8, &[4]), "the relocation at 0x600 is of type 4"),
        (patched(RELOCATION + 8, &[0]), "the relocation at 0x600 is of type 0"),
        (patched(RELOCATION, &[0x69]), "r_offset is in no segment"),
        (patched(RELOCATION, &[0, 4]), "r_offset is in no segment"),
        (patched(RELOCATION + 12, &[99]), "symbol is in no segment"),
        (patched(SEGMENT + 16, &[0xff, 5]), "segments overlap"),
        (patched(SEGMENT + 40, &[8]), "p_filesz is more than its p_memsz"),
        (patched(SEGMENT + 47, &[0xff]), "past the limit of 1 TiB"),
        (patched(56, &[0]), "e_phnum is 0"),
        (patched(16, &[2]), "e_type"),
        (fixture("relocations-packed.co"), "without `-z pack-relative-relocs`"),
    ] {
        let error = load(&bytes, ADDRESS).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(CodeObject::parse(&bytes).unwrap().check()[0].flaw, Flaw::Unloadable(error));
    }
    assert_eq!(load(&fixture("v5.o"), ADDRESS), Err(LoadError::NotShared));
}

#[test]
fn the_memory_the_address_and_the_symbols_must_do() {
    let bytes = fixture("relocations.co");
    for address in [ADDRESS + 0x80, u64::MAX - 0xff] {
        let expected = LoadError::BadAddress { address, size: 0x670, align: 256 };
        assert_eq!(load(&bytes, address), Err(expected));
    }
    let (object, mut memory) = (CodeObject::parse(&bytes).unwrap(), [0xAA; 0x670]);
    let short = object.load_into_with(&mut memory[1..], ADDRESS, resolve);
    assert_eq!(short, Err(LoadError::TooShort { needed: 0x670, given: 0x66f }));
    let undefined = |name: &str| Err(LoadError::UndefinedSymbol(name.into()));
    assert_eq!(object.load_into(&mut memory, ADDRESS), undefined("optional"));
    let only_weak = |name: &str| (name == "optional").then_some(0);
    assert_eq!(object.load_into_with(&mut memory, ADDRESS, only_weak), undefined("outside"));
    assert_eq!(memory, [0xAA; 0x670]);
    let found: Vec<_> = object.check().iter().map(ToString::to_string).collect();
    assert_eq!(found, ["undefined symbol optional", "undefined symbol outside"]);
}

#[test]
fn variables_are_where_the_image_has_them() {
    let bytes = fixture("variables.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let all = object.variables().unwrap().iter().filter(|it| !it.name.starts_with("__hip_cuid"));
    let all: Vec<_> = all.map(|it| (&*it.name, it.size)).collect();
    assert_eq!(all, [("scale", 4), ("counter", 4), ("pointer", 8), ("zeroed", 400)]);

    let mut image = vec![0xAA; object.load_size().unwrap()];
    object.load_into(&mut image, ADDRESS).unwrap();
    let address = |name| object.variable(name).unwrap().address.unwrap();
    let at = |name| &image[address(name) as usize..];
    assert_eq!(
        (&at("counter")[..4], &at("scale")[..4]),
        (&b"\x07\0\0\0"[..], &b"\0\0\x20\x40"[..])
    );
    assert_eq!(at("pointer")[..8], (ADDRESS + address("zeroed") + 12).to_le_bytes());
    assert_eq!(at("zeroed")[..400], [0; 400]);
    assert_eq!(object.variable("count.kd"), Err(VariableError::NotFound("count.kd".into())));

    // The size of `target`, which is the last symbol.
    let outside = patched(0x200 + 4 * 24 + 16, &[0x51]);
    let error = CodeObject::parse(&outside).unwrap().variables().unwrap_err();
    assert_eq!(error, VariableError::Unreadable("a variable is in no segment"));
}

#[test]
fn a_module_finds_a_variable_that_one_unit_has() {
    let units =
        ["relocations.co", "variables.co", "relocations.co"].map(|it| bundle(1, &fixture(it)));
    let module = Module::from_bytes(&units.concat(), &"gfx90a".parse().unwrap()).unwrap();
    let (index, counter) = module.variable("counter").unwrap();
    assert_eq!((index, counter.size, module.variables().unwrap().len()), (1, 4, 9));
    assert_eq!(
        module.variable("slots").unwrap_err().to_string(),
        "variable \"slots\" is ambiguous: code objects [0, 2] each have their own"
    );
    assert_eq!(module.variable("count").unwrap_err().to_string(), "no variable \"count\"");
}
