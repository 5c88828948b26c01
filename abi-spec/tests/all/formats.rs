//! The specs of earlier releases open, and mean what they meant.

use amdgpu_abi_spec::{Model, diff};

#[test]
fn each_released_spec_gives_the_layouts_of_today() {
    let today = Model::built_in().unwrap();
    for text in [include_str!("../format-1.yaml"), include_str!("../format-2.yaml")] {
        let released = Model::parse("released.yaml", text).unwrap();
        let changes = diff(&released, &today).into_iter().map(|change| change.to_string());
        let moved: Vec<_> = changes
            .filter(|change| change.starts_with("breaking: layout") || change.contains(": moved"))
            .collect();
        assert_eq!(moved, [""; 0]);
        assert_eq!(released.layouts[1].record.fields.len(), 23);
    }
}

#[test]
fn format_2_keeps_its_rules() {
    let released = Model::parse("released.yaml", include_str!("../format-2.yaml")).unwrap();
    let (packet, when) = released.other_packets().next().unwrap();
    assert_eq!(packet.name, "cluster_packet");
    assert_eq!(
        when.to_string(),
        "((cluster_dims_x != 0) || (cluster_dims_y != 0)) || (cluster_dims_z != 0)"
    );
    let limits: Vec<_> = released.limits().map(|limit| &limit.name).collect();
    assert_eq!(limits, ["lds_limit", "wave_scratch_limit", "lacks_clusters"]);
    assert_eq!(released.processors[0].limits["lds_limit"], 32768);
}
