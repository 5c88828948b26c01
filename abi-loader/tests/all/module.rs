//! The code for one device: which units it has, and which kernel a name means.

use std::path::Path;

use crate::common::{self, FIXTURES, built, fixture, host, kpack, offload_binary, unit, zip};
use amdgpu_abi_loader::{ErrorKind, LookupError, Module, ModuleKernel};

fn load(bytes: &[u8], device: &str) -> Module {
    Module::from_bytes(bytes, &device.parse().unwrap()).unwrap()
}

/// Each code object as its target and kernels, and then the first line of the coverage.
fn summary(module: &Module) -> String {
    let object = |parsed: &amdgpu_abi_loader::ParsedImage| {
        let names: String =
            parsed.object().kernels().iter().map(|kernel| format!(" {}", kernel.name())).collect();
        format!("{}{names}; ", parsed.image().target())
    };
    module.objects().iter().map(object).collect::<String>()
        + module.coverage().to_string().lines().next().unwrap()
}

#[test]
fn a_module_is_owned_and_shared() {
    let module =
        Module::open(format!("{FIXTURES}/library.so"), &"gfx90a".parse().unwrap()).unwrap();
    let module = std::thread::spawn(|| std::sync::Arc::new(module)).join().unwrap();
    let (other, by_symbol) = (module.kernel("other").unwrap(), module.kernel("saxpy.kd").unwrap());
    assert_eq!((other.object_index(), by_symbol.object_index(), by_symbol.name()), (1, 0, "saxpy"));
    assert_eq!(other.image().bytes(), module.objects()[1].image().bytes());
    assert_eq!(module.kernel("absent").unwrap_err().to_string(), "no kernel \"absent\"");
    assert!(
        module
            .kernel("stage")
            .unwrap_err()
            .to_string()
            .ends_with("such as \"_ZN4demo5stageIfEEvPT_i\"")
    );
    assert_eq!(
        (module.kernels().count(), module.needs().to_string()),
        (6, "hidden_hostcall_buffer".into())
    );
    let error = Module::open("absent.so", &"gfx90a".parse().unwrap()).unwrap_err();
    assert!(
        error.to_string().starts_with("absent.so: ") && matches!(error.kind(), ErrorKind::Io(..))
    );
}

#[test]
fn a_unit_with_no_code_is_reported_and_the_rest_is_usable() {
    let module = load(&fixture("units.so"), "gfx1100");
    assert!(
        module
            .coverage()
            .to_string()
            .starts_with("1 of 2 units has no code for gfx1100\n  section .hip_fatbin")
    );
    assert!(module.kernel("first").is_ok());
    for name in ["second", "second.kd"] {
        let expected = format!("kernel {name:?} has no code for gfx1100; it was built for gfx90a");
        assert_eq!(module.kernel(name).unwrap_err().to_string(), expected);
    }
    assert!(load(&fixture("units.so"), "gfx90a").coverage().is_complete());

    for bitcode in ["bitcode-sections.o", "bitcode.o"] {
        let archive =
            common::archive(&[("a.o", &fixture("hip-host.o")), ("b.o", &fixture(bitcode))]);
        let module = load(&archive, "gfx90a");
        assert!(module.coverage().missing[0].to_string().ends_with("not linked yet"));
        assert!(matches!(
            module.kernel("other"),
            Err(LookupError::NotFound { is_whole: false, .. })
        ));
    }
}

#[test]
fn a_unit_that_is_only_bitcode_is_missing_beside_the_code_of_its_section() {
    let missing = |bitcode_for: &[&str]| {
        let bitcode = |target: &&str| common::offload_binary_of(target, b"BC\xc0\xde and so on");
        let entries =
            [offload_binary("gfx90a", "a")].into_iter().chain(bitcode_for.iter().map(bitcode));
        let padded = |entry: Vec<u8>| {
            [&entry[..], &[0; 8][..entry.len().next_multiple_of(8) - entry.len()]].concat()
        };
        let section: Vec<u8> = entries.flat_map(padded).collect();
        load(&host(&[(".llvm.offloading", &section)]), "gfx90a").coverage().missing.len()
    };
    assert_eq!(missing(&["gfx90a"]), 1);
    assert_eq!(missing(&["gfx1100", "gfx1100", "gfx1100"]), 2);
    // That is the same unit, for another target.
    assert_eq!(missing(&["gfx1100"]), 0);
}

#[test]
fn a_member_that_cannot_be_opened_leaves_the_coverage_incomplete() {
    let lz4 = b"\x04\x22\x4d\x18\x64\x40\xa7 and so on";
    let module = load(&zip(&[("a.co", &built("gfx90a", "a")), ("b.co.lz4", lz4)]), "gfx90a");
    let missing: Vec<_> =
        module.coverage().missing.iter().map(|unit| unit.location.file()).collect();
    assert_eq!(missing, ["b.co.lz4"]);
}

#[test]
fn where_no_units_are_marked_the_kernels_decide() {
    let check = |images: &[(&str, &str)], device: &str, expected: &str| {
        for make in [offload_binary, built] {
            let bytes: Vec<u8> =
                images.iter().flat_map(|(target, kernels)| make(target, kernels)).collect();
            assert_eq!(summary(&load(&bytes, device)), expected);
        }
    };
    let whole = "every unit has code for";
    check(
        &[("gfx1100", "a"), ("gfx11-generic", "b")],
        "gfx1100",
        &format!("gfx1100 a; gfx11-generic b; {whole} gfx1100"),
    );
    check(
        &[("gfx1100", "a"), ("gfx11-generic", "b")],
        "gfx1101",
        "gfx11-generic b; 1 of 2 units has no code for gfx1101",
    );
    let builds = [("gfx9-generic", "k"), ("gfx906:xnack+", "k"), ("gfx906:xnack-", "k")];
    check(&builds, "gfx906:xnack-", &format!("gfx906:xnack- k; {whole} gfx906:xnack-"));
    check(&builds, "gfx900", &format!("gfx9-generic k; {whole} gfx900"));
    check(
        &[("gfx1100", "a"), ("gfx11-generic", "a b")],
        "gfx1100",
        &format!("gfx1100 a; gfx11-generic a b; {whole} gfx1100"),
    );
    check(
        &[("gfx1100", ""), ("gfx11-generic", ""), ("gfx90a", "")],
        "gfx1100",
        &format!("gfx1100; {whole} gfx1100"),
    );
    check(
        &[("gfx90a", "a"), ("gfx906", "b c"), ("gfx908", "c b")],
        "gfx90a",
        "gfx90a a; 1 of 2 units has no code for gfx90a",
    );

    let target_of = |bytes: [Vec<u8>; 2]| {
        load(&bytes.concat(), "gfx1100").kernel("a").map(|k| k.image().target().to_string())
    };
    assert_eq!(
        target_of([built("gfx11-generic", "a b"), built("gfx1100", "a")]).unwrap(),
        "gfx1100"
    );
    assert!(target_of([built("gfx11-generic", "a:4"), built("gfx1100", "a:8")]).is_err());
    assert!(target_of([unit("gfx11-generic", "a"), unit("gfx1100", "a")]).is_err());
}

#[test]
fn different_kernels_of_one_name_are_for_the_caller_to_choose() {
    let module = load(&fixture("units.so"), "gfx90a");
    let name = |part: &str| {
        module.kernels().map(|kernel| kernel.name()).find(|name| name.contains(part)).unwrap()
    };
    assert_eq!(module.kernel(name("alike")).unwrap().object_index(), 0);
    for differing in ["other_code", "other_data", "_ZL4step6ExtentPi"] {
        assert!(matches!(module.kernel(name(differing)), Err(LookupError::Ambiguous { .. })));
    }
    let error = module.kernel(name("other_arguments")).unwrap_err().to_string();
    assert!(
        error.contains("object 0 (gfx90a, arguments of [4] bytes)")
            && error.contains("object 1 (gfx90a, arguments of [32] bytes)"),
        "{error}"
    );
    let ends: Vec<_> =
        module.kernels_named(name("other_arguments")).map(|kernel| kernel.explicit_end()).collect();
    assert_eq!(ends, [4, 32]);
}

#[test]
fn init_and_fini_kernels_are_listed_for_every_unit() {
    let module = load(
        &[unit("gfx90a", "a up:init down:fini"), unit("gfx90a", "up:init b")].concat(),
        "gfx90a",
    );
    let place = |kernel: ModuleKernel| (kernel.object_index(), kernel.name().to_owned());
    assert_eq!(
        module.init_kernels().map(place).collect::<Vec<_>>(),
        [(0, "up".into()), (1, "up".into())]
    );
    assert_eq!(module.fini_kernels().map(place).collect::<Vec<_>>(), [(0, "down".into())]);
}

/// A split library of the kernels `a` and `b`. As kpack numbers code objects for each target, both are `#0`
/// for gfx90a.
fn installation() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("lib/split.so", fixture("kpack.o")),
        (
            ".kpack/x_gfx90a.kpack",
            kpack("gfx90a", &[("lib/other#0", "z"), ("lib/split#0", "a")], false),
        ),
        (".kpack/x_gfx90a:xnack-.kpack", kpack("gfx90a:xnack-", &[("lib/split#0", "b")], true)),
        (
            ".kpack/x_gfx1100.kpack",
            kpack("gfx1100", &[("lib/split#0", "a"), ("lib/split#1", "b")], true),
        ),
        (".kpack/x_gfx12-generic.kpack", kpack("gfx12-generic", &[("lib/split#0", "a")], false)),
    ]
}

fn install(root: &Path, files: &[(&str, Vec<u8>)]) {
    for (name, bytes) in files {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), bytes).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn a_split_library_leads_to_its_archives() {
    let (root, files) = (tempfile::tempdir().unwrap(), installation());
    let open = |name: &str, device: &str| {
        Module::open(root.path().join(name), &device.parse().unwrap())
            .map_or_else(|error| error.to_string(), |module| summary(&module))
    };
    install(root.path(), &files[..1]);
    assert!(
        open("lib/split.so", "gfx90a")
            .contains("its device package is missing: no archive at ../.kpack/x_@GFXARCH@.kpack")
    );
    install(root.path(), &files[4..]);
    assert_eq!(
        open("lib/split.so", "gfx1201"),
        "gfx12-generic a; 1 of 2 units has no code for gfx1201"
    );

    install(
        root.path(),
        &[(".kpack/x_gfx1201.kpack", kpack("gfx1201", &[("lib/split#0", "a")], false))],
    );
    assert_eq!(open("lib/split.so", "gfx1201"), "gfx1201 a; 1 of 2 units has no code for gfx1201");

    install(root.path(), &files);
    std::os::unix::fs::symlink("lib/split.so", root.path().join("link")).unwrap();
    assert_eq!(open("link", "gfx1100"), "gfx1100 a; gfx1100 b; every unit has code for gfx1100");
    assert_eq!(
        open("link", "gfx90a:xnack-"),
        "gfx90a a; gfx90a:xnack- b; every unit has code for gfx90a:xnack-"
    );
    assert_eq!(
        open("link", "gfx90a:xnack+"),
        "gfx90a a; 1 of 2 units has no code for gfx90a:xnack+"
    );
    assert!(open("link", "gfx942").contains("its device package for gfx942 is missing"));
    assert_eq!(
        open(".kpack/x_gfx90a.kpack", "gfx90a"),
        "gfx90a z; gfx90a a; every unit has code for gfx90a"
    );

    // A damaged archive matters to whoever needs it.
    install(root.path(), &[(".kpack/x_gfx90a.kpack", b"a secret".into())]);
    assert!(
        open("link", "gfx90a:xnack-")
            .ends_with("kpack archive x_gfx90a.kpack: it is no kpack archive")
    );
    assert!(open("link", "gfx1100").ends_with("every unit has code for gfx1100"));
}

#[test]
fn a_marker_in_pe_or_in_a_zip_is_followed_too() {
    let marker = |path: &str| {
        let paths = common::list(&[common::number(1), common::text(path)]);
        [
            common::map(&[
                ("kpack_search_paths", paths),
                ("kernel_name", common::text("lib/split")),
            ]),
            vec![0; 9],
        ]
        .concat()
    };
    let (root, mut files) = (tempfile::tempdir().unwrap(), installation());
    files[0].1 = common::big_coff(b".kpackrf", &marker("../.kpack/x_gfx1100.kpack"));
    let members: Vec<_> = files
        .iter()
        .map(|(name, bytes)| (*name, &bytes[..]))
        .take(4)
        .filter(|file| !file.0.contains("90a"))
        .collect();
    let wheel = zip(&members);
    let location = common::images(&wheel)[0].location().clone();
    assert_eq!(location.file(), "lib/split.so");
    assert!(
        location.to_string().starts_with("kpack archive x_gfx1100.kpack > entry lib/split#0"),
        "{location}"
    );

    // A path is data: a device or a folder there is no archive, and is not opened.
    for path in ["/dev/zero", "/", "."] {
        install(root.path(), &[("lib.so", host(&[(".rocm_kpack_ref", &marker(path))]))]);
        let error =
            Module::open(root.path().join("lib.so"), &"gfx90a".parse().unwrap()).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::NoDevicePackage(_)), "{error}");
    }
}
