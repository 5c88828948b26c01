//! Kernels of one name count as one only on evidence.

use crate::common::{self, fixture, unit};
use amdgpu_abi_loader::Module;

fn load(units: &[Vec<u8>]) -> Module {
    Module::from_bytes(&units.concat(), &"gfx90a".parse().unwrap()).unwrap()
}

#[test]
fn kernels_with_no_code_to_compare_are_one_only_by_their_names() {
    let names = "plain _ZL5local6Extent _Z6sharedIL4Mode2EEvv";
    let module = load(&[unit("gfx90a", names), unit("gfx90a", &format!("{names} more"))]);
    let is_found: Vec<_> = names.split(' ').map(|name| module.kernel(name).is_ok()).collect();
    assert_eq!(is_found, [false, false, true]);
}

#[test]
fn two_libraries_may_each_define_a_name() {
    let (a, b) = (unit("gfx90a", "_Z4initPi a"), unit("gfx90a", "_Z4initPi b"));
    assert!(load(&[common::zip(&[("a", &a), ("b", &b)])]).kernel("_Z4initPi").is_err());
    assert!(load(&[a, b]).kernel("_Z4initPi").is_ok());
}

#[test]
fn every_kernel_of_a_repeated_object_is_found() {
    let names: Vec<_> = (0..5000).map(|number| format!("k{number}")).collect();
    let module = load(&vec![unit("gfx90a", &names.join(" ")); 2]);
    assert_eq!(module.objects().len(), 2);
    assert!(names.iter().all(|name| module.kernel(name).unwrap().object_index() == 0));

    // This kernel reads a table of its unit.
    let library = load(&[fixture("units.so")]);
    let kernel = library.kernels().find(|kernel| kernel.name().contains("other_data")).unwrap();
    let module = load(&vec![common::bundle(1, kernel.image().bytes()); 2]);
    assert_eq!(module.kernels_named(kernel.name()).count(), 2);
    assert!(module.kernel(kernel.name()).is_ok());
}
