//! The ways in: shared bytes, several devices, lent threads, folders and limits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::common::{
    archive, compressed, contents, errors, fixture, listed, unit, with_payload, zip, zstd,
};
use amdgpu_abi_loader::{CodeObject, ErrorKind, Module, Options, Target, Walk, limits};

fn device(id: &str) -> Target {
    id.parse().unwrap()
}

fn names(module: &Module) -> Vec<&str> {
    module.kernels().map(|kernel| kernel.kernel().name()).collect()
}

#[test]
fn shared_bytes_are_not_copied_and_last_as_long_as_a_module() {
    let bytes: Arc<[u8]> = fixture("library.so").into();
    let module = Module::from_shared(bytes.clone(), &device("gfx90a")).unwrap();
    let image = module.objects()[0].image();
    assert_eq!(image.bytes().as_ptr(), bytes[image.location().file_offset()..].as_ptr());
    assert!(Arc::strong_count(&bytes) > 1);
    drop(module);
    assert_eq!(Arc::strong_count(&bytes), 1);
}

#[test]
fn one_reading_serves_several_devices() {
    let plain = unit("gfx90a gfx1100", "k");
    let bytes = compressed(&plain, plain.len());
    // The limit lets the bundle expand only once.
    let file = Options::new().max_total(plain.len() as u64).borrow(&bytes);
    let modules = Module::for_devices(&file, &["gfx1100", "gfx942", "gfx90a"].map(device), None);
    let taken = |module: Result<Module, _>| match module {
        Ok(module) => module.objects()[0].image().target().to_string(),
        Err(error) => amdgpu_abi_loader::Error::no_match(&error).map_or("other", |_| "none").into(),
    };
    assert_eq!(
        modules.unwrap().into_iter().map(taken).collect::<Vec<_>>(),
        ["gfx1100", "none", "gfx90a"]
    );
}

#[test]
fn threads_start_on_the_largest_bundle() {
    // A skippable frame makes a bundle larger, and changes nothing in it.
    let bundle = |(name, size): (&str, u32)| {
        let plain = unit("gfx90a", name);
        let skipped = [&b"\x50\x2a\x4d\x18"[..], &size.to_le_bytes(), &vec![0; size as usize]];
        with_payload(&plain, plain.len(), &[zstd(&plain), skipped.concat()].concat())
    };
    let bytes = [("middle", 300_000), ("small", 200_000), ("large", 400_000)].map(bundle).concat();
    let (started, mut listed) = (Mutex::new(Vec::new()), Vec::new());
    let work = |_: &_, object: &CodeObject| {
        let name = object.kernels()[0].name().to_owned();
        started.lock().unwrap().push(name.clone());
        name
    };
    let walk = Walk { threads: Some(&|count, job| (0..count).for_each(job)), ..Walk::default() };
    let Ok(()) = walk.run(&[Options::new().borrow(&bytes)], work, |listing| {
        listed = listing.objects;
        Ok::<_, std::convert::Infallible>(())
    });
    assert_eq!(*started.lock().unwrap(), ["large", "middle", "small"]);
    assert_eq!(listed, ["middle", "small", "large"]);
}

#[test]
fn threads_change_neither_the_order_nor_the_first_error() {
    let bundle = |name: &str| {
        let plain = unit("gfx90a", name);
        compressed(&plain, plain.len())
    };
    // A file of a few small bundles is not worth a thread.
    let expected: Vec<_> = (0..300).map(|number| format!("k{number}")).collect();
    let mut bundles: Vec<_> = expected.iter().map(|name| bundle(name)).collect();
    let jobs = AtomicUsize::new(0);
    let spawned = |count, job: &(dyn Fn(usize) + Sync)| {
        jobs.fetch_add(count, Relaxed);
        std::thread::scope(|scope| {
            (0..count).rev().for_each(|at| drop(scope.spawn(move || job(at))))
        });
    };
    let idle = |_, _: &(dyn Fn(usize) + Sync)| {};
    let open = |bytes: &[u8], threads| {
        Module::for_devices(&Options::new().borrow(bytes), &[device("gfx90a")], threads)?.remove(0)
    };
    let all = [Some(&spawned as _), Some(&idle as _), None];
    for threads in all {
        assert_eq!(names(&open(&bundles.concat(), threads).unwrap()), expected);
    }
    assert_eq!(jobs.load(Relaxed), 300);
    bundles[1][24] ^= 1;
    bundles[4][24] ^= 1;
    for error in all.map(|threads| open(&bundles.concat(), threads).unwrap_err()) {
        assert_eq!(
            (error.kind(), error.location().file_offset()),
            (&ErrorKind::WrongHash, bundles[0].len())
        );
    }
}

#[test]
fn a_setting_that_is_left_out_is_open_only_on_request() {
    let bytes = unit("gfx90a:xnack+", "k");
    let open = |options: Options| Module::new(&options.borrow(&bytes), &device("gfx90a"));
    assert!(open(Options::new()).unwrap_err().no_match().is_some());
    assert_eq!(
        open(Options::new().any_setting(true)).unwrap().coverage().targets,
        [device("gfx90a:xnack+")]
    );
}

#[cfg(unix)]
#[test]
fn a_file_in_a_folder_counts_once_however_many_links_lead_to_it() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("lib"), root.path().join("outside"));
    for (path, name) in [(&folder, "inner"), (&outside, "outer")] {
        std::fs::create_dir(path).unwrap();
        std::fs::write(path.join("lib.so.1"), unit("gfx90a", name)).unwrap();
    }
    let links = [
        ("lib.so", "lib.so.1"),
        ("a", "../outside"),
        ("b", "../outside/lib.so.1"),
        ("up", ".."),
        ("nowhere", "absent"),
    ];
    links.iter().for_each(|(name, to)| std::os::unix::fs::symlink(to, folder.join(name)).unwrap());
    let (images, errors) = listed(&Options::new().open(&folder).unwrap());
    let files = images.iter().map(|image| image.location().file().rsplit_once("/lib/").unwrap().1);
    assert_eq!((files.collect::<Vec<_>>(), errors), (vec!["a/lib.so.1", "lib.so.1"], vec![]));
}

/// A loop of links and a path that is too long stop even root, whom permissions do not.
#[cfg(unix)]
#[test]
fn a_link_or_a_subfolder_that_cannot_be_read_is_named() {
    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    std::fs::write(at("good"), unit("gfx90a", "k")).unwrap();
    std::os::unix::fs::symlink("loop", at("loop")).unwrap();
    std::fs::create_dir(at("deep")).unwrap();
    for _ in 0..24 {
        std::fs::create_dir(at("outer")).unwrap();
        std::fs::rename(at("deep"), at("outer").join("d".repeat(200))).unwrap();
        std::fs::rename(at("outer"), at("deep")).unwrap();
    }
    let file = Options::new().open(&root).unwrap();
    let (images, errors) = listed(&file);
    assert_eq!((images.len(), errors.len()), (1, 2));
    for (error, name) in errors.iter().zip(["deep/d", "loop"]) {
        assert!(error.location().file().starts_with(at(name).to_str().unwrap()), "{error}");
        assert!(matches!(error.kind(), ErrorKind::Io(..)), "{error}");
    }
    assert!(Module::new(&file, &device("gfx90a")).is_err());
}

#[test]
fn containers_nest_up_to_the_limit() {
    let nested = |depth| {
        (1..depth).fold(unit("gfx90a", "k"), |inner, level: usize| match level % 3 {
            0 => zip(&[("z", &inner)]),
            1 => archive(&[("a", &inner)]),
            _ => zstd(&inner),
        })
    };
    assert_eq!(contents(&nested(limits::DEPTH)), ["gfx90a v6 k"]);
    assert!(matches!(errors(&nested(limits::DEPTH + 1))[0].kind(), ErrorKind::Limit(_)));
}

#[test]
fn a_long_member_name_and_a_large_stated_size_are_refused_at_once() {
    let name = "n".repeat(limits::MEMBER_NAME + 1);
    let error = &errors(&zip(&[(&name, &unit("gfx90a", "k"))]))[0];
    assert!(matches!(error.kind(), ErrorKind::Limit(_)), "{error}");
    let frame =
        [&b"\x28\xb5\x2f\xfd\xc0\x00"[..], &(9u64 << 30).to_le_bytes(), b"\x01\0\0"].concat();
    assert!(
        errors(&frame)[0].to_string().ends_with("past the limit of 8 GiB"),
        "{:?}",
        errors(&frame)
    );
}
