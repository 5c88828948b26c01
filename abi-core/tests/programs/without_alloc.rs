//! Plans and launches with the `alloc` feature off. without_alloc.rs builds and runs this.

use amdgpu_abi::*;

fn main() {
    let (none, submission) = (Services::new(), Submission::new(64, 16));
    let dispatch = Dispatch::from_blocks([3, 1, 1], [64, 1, 1]).unwrap();
    let args = |count: u32| {
        let values = (0..count).map(|at| Arg { offset: 2 * at, size: 1, kind: ArgKind::Explicit });
        let kind = ArgKind::Hidden(HiddenKind::BlockCountX);
        values.rev().chain([Arg { offset: 2 * count, size: 4, kind }])
    };
    let kernel = |count: u32| KernelInfo::new(CodeObjectVersion::V5, 2 * count + 4);

    let (plan, mut kernarg) = (Plan::new(&kernel(2), args(2), &none).unwrap(), [0xAA; 408]);
    plan.launch(&dispatch, (7u8, 8u8), &none, &submission, &mut kernarg).unwrap();
    assert_eq!(kernarg[..9], [8, 0, 7, 0, 3, 0, 0, 0, 0xAA]);

    let refused = Plan::new(&kernel(200), args(200), &none).unwrap_err();
    assert_eq!(refused, PlanError::NoRoom { room: 160 });
    let plan = Plan::<1024>::with_room(&kernel(200), args(200), &none, &[]).unwrap();
    plan.launch(&dispatch, [9u8; 200], &none, &submission, &mut kernarg).unwrap();
    assert_eq!(kernarg[396..405], [9, 0, 9, 0, 3, 0, 0, 0, 0xAA]);
    println!("launched");
}
