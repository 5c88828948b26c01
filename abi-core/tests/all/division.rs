//! A block's counts and remainders, which come from a table of reciprocals, against plain division.

use amdgpu_abi::{Dispatch, HiddenKind, Services};

#[test]
fn every_group_size_divides_the_grids_where_rounding_could_show() {
    for group in 1..=1024 {
        let last = u32::MAX / group * group;
        let edges = [group, 1 << 16, 1 << 31, last - group, last, u32::MAX];
        let grids = edges.into_iter().flat_map(|edge| [edge - 1, edge, edge.saturating_add(1)]);
        for grid in grids.filter(|&grid| grid > 0) {
            let dispatch = Dispatch::from_grid([grid, 1, 1], [group, 1, 1]).unwrap();
            let got = [HiddenKind::BlockCountX, HiddenKind::RemainderX]
                .map(|kind| kind.value(&dispatch, &Services::new()));
            assert_eq!(got, [grid / group, grid % group].map(u64::from), "{grid} / {group}");
        }
    }
}
