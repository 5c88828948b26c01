//! What the kernel wrote back, against what was asked.

use std::fmt::Debug;

use amdgpu_abi::{Dispatch, HiddenKind, Services};

/// The bytes in which each work-item marks itself: 256 by 32 by 8, which is more than the grid.
pub const VISITS: usize = 256 * 32 * 8;

pub type Expected = Vec<(&'static str, Vec<u64>)>;

/// What `report` in kernel.cl should write, in its order.
pub fn expected(
    dispatch: &Dispatch,
    arguments: (u64, u64, u8, u64),
    services: &Services,
) -> Expected {
    let wide = |sizes: [u32; 3]| sizes.map(u64::from).to_vec();
    let service = |kind| vec![services.get(kind).unwrap_or(0)];
    vec![
        ("grid, from the packet", wide(dispatch.grid())),
        ("grid, from the hidden arguments", wide(dispatch.grid())),
        ("group", wide(dispatch.group())),
        ("global offset", dispatch.global_offset().to_vec()),
        ("dimensions", vec![dispatch.dims().into()]),
        ("explicit arguments", vec![arguments.0, arguments.1, arguments.2.into(), arguments.3]),
        ("printf buffer", service(HiddenKind::PrintfBuffer)),
        ("queue", service(HiddenKind::QueuePtr)),
        ("the init kernel ran", vec![1]),
    ]
}

/// Prints a line for each fact, and returns whether all are right.
pub fn compare(
    dispatch: &Dispatch,
    expected: &Expected,
    out: &[u8],
    visits: &[u8],
    text: &str,
) -> bool {
    let mut words =
        out.chunks_exact(8).filter_map(|word| word.try_into().ok()).map(u64::from_le_bytes);
    let mut is_right = true;
    for (name, due) in expected {
        is_right &= line(name, &words.by_ref().take(due.len()).collect(), due);
    }
    let [x, y, z] = dispatch.grid().map(|size| size as usize);
    let is_in_grid = |at: usize| at % 256 < x && at / 256 % 32 < y && at / (256 * 32) < z;
    let astray = (0..VISITS).filter(|&at| (visits[at] == 1) != is_in_grid(at)).count();
    is_right &= line("work-items missing or surplus", astray, 0);
    let [x, y, z] = dispatch.group();
    is_right
        & line(
            "printf",
            text,
            &format!("hello from a group of {x} by {y} by {z}\nthe fini kernel ran\n"),
        )
}

fn line<T: PartialEq + Debug>(name: &str, found: T, due: T) -> bool {
    match found == due {
        true => println!("ok     {name}: {found:?}"),
        false => println!("WRONG  {name}: {found:?}, not {due:?}"),
    }
    found == due
}
