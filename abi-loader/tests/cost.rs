//! Work and memory grow no faster than the job. Both are counted at the allocator, and nothing is timed.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use amdgpu_abi_loader::{ErrorKind, File, Options, Walk, limits};
use common::{built, host, kpack, list, map, text, zip};

#[derive(Clone, Copy, Default, Debug)]
struct Cost {
    allocations: usize,
    held: isize,
    peak: isize,
}

thread_local!(static COST: Cell<Cost> = const { Cell::new(Cost { allocations: 0, held: 0, peak: 0 }) });

struct Counting;

// SAFETY: each call is passed to `System` unchanged, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Cost { allocations, held, peak } = COST.get();
        let held = held + layout.size() as isize;
        COST.set(Cost { allocations: allocations + 1, held, peak: peak.max(held) });
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        COST.set(Cost { held: COST.get().held - layout.size() as isize, ..COST.get() });
        // SAFETY: `alloc` had the pointer from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What it takes to walk `file`, which has this many code objects. Parts are opened in batches, as for
/// threads, and all on this one.
fn cost(file: File, objects: usize) -> Cost {
    let here = |count, job: &(dyn Fn(usize) + Sync)| (0..count).for_each(job);
    let mut found = 0;
    COST.set(Cost::default());
    let walked = Walk { threads: Some(&here), ..Walk::default() }.run(
        &[file],
        |_, _| (),
        |listing| {
            found += listing.objects.len();
            listing.errors.into_iter().next().map_or(Ok(()), Err)
        },
    );
    assert_eq!((walked, found), (Ok(()), objects));
    COST.get()
}

fn split_library(name: &str, units: usize) -> Vec<u8> {
    let paths = list(&[text("x_@GFXARCH@.kpack")]);
    let marker = map(&[("kpack_search_paths", paths), ("kernel_name", text(name))]);
    host(&[(".rocm_kpack_ref", &marker), (".hipFatBinSegment", &vec![0; 24 * units])])
}

#[test]
fn libraries_that_share_a_kpack_archive_take_linear_work() {
    let [few, many] = [100, 400].map(|count| {
        let keys: Vec<_> = (0..count).map(|number| format!("lib{number}#0")).collect();
        let entries: Vec<_> = keys.iter().map(|key| (key.as_str(), "k")).collect();
        let names = keys.iter().map(|key| key.trim_end_matches("#0"));
        let mut files: Vec<_> = names.map(|name| (name, split_library(name, 1))).collect();
        files.push(("x_gfx90a.kpack", kpack("gfx90a", &entries, false)));
        let folder = tempfile::tempdir().unwrap();
        files
            .iter()
            .for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        let wheel = zip(&files.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>());
        [Options::new().open(&folder).unwrap(), Options::new().borrow(&wheel)]
            .map(|file| cost(file, count).allocations)
    });
    assert!(many[0] < 5 * few[0] && many[1] < 5 * few[1], "{few:?} {many:?}");
}

#[test]
fn a_library_that_claims_too_many_units_is_refused_before_its_archives_are_read() {
    let archive = kpack("gfx90a", &[("lib#0", "k")], false);
    let errors = |units| {
        common::errors(&zip(&[("lib", &split_library("lib", units)), ("x_gfx90a.kpack", &archive)]))
    };
    assert_eq!(errors(limits::SPLIT_UNITS), []);
    let cause = "it claims 32769 translation units, past the limit of 32768";
    assert_eq!(*errors(limits::SPLIT_UNITS + 1)[0].kind(), ErrorKind::Limit(cause.into()));
}

/// Each member is too small for pages of its own, which the allocator would not see.
fn peak_of(package: impl Fn(&[(&str, &[u8])]) -> Vec<u8>, count: usize, size: usize) -> isize {
    let member = [built("gfx90a", "k"), vec![0; size]].concat();
    cost(Options::new().borrow(&package(&vec![("m", &member[..]); count])), count).peak
}

#[test]
fn the_members_of_a_zip_are_not_all_in_memory() {
    let peak = peak_of(zip, 1000, 16 << 10);
    assert!(peak < 2 << 20, "{peak} of 16 MB");
}

#[cfg(feature = "tar")]
#[test]
fn the_memory_for_a_compressed_tar_file_does_not_grow_with_it() {
    let tarball = |members: &[(&str, &[u8])]| {
        let member = common::zstd(&common::tar_entry("m", b'0', "", members[0].1));
        [member.repeat(members.len()), common::zstd(&[0; 1024])].concat()
    };
    let [small, large] = [40, 120].map(|count| peak_of(tarball, count, 1 << 20));
    assert!(large < small + (1 << 20), "{small} {large}");
}
