//! Every flag that picks objects by `KIND/NAME` takes both globs and regular expressions.

use serde_json::{Value, json};

use crate::support::{Scratch, items_of, list, parse_yaml};

const NAMES: [&str; 3] = ["api", "web-1", "web-2"];

/// Each picks `web-1` and `web-2`, and leaves `api`.
const PATTERNS: [&str; 6] = [
    "ConfigMap/web-*",
    "*/web-*",
    "Config*/*-*",
    "ConfigMap/web-.*",
    ".*/web-[0-9]+",
    "Secret|ConfigMap/web-(1|2)",
];

/// A List of ConfigMaps in which someone has set `data.level` by hand.
fn config_maps(level: &str) -> String {
    let edit = json!({"manager": "kubectl-edit", "operation": "Update", "fieldsV1": {"f:data": {"f:level": {}}}});
    let mut objects = Vec::new();
    for name in NAMES {
        let metadata = json!({"name": name, "namespace": "shop", "managedFields": [edit]});
        objects.push(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"level": level}}));
    }
    list(&objects)
}

#[test]
fn drop_takes_both() {
    for pattern in PATTERNS {
        let run = Scratch::new().dryrig(
            &format!("post-render --drop {pattern}"),
            &config_maps("info"),
        );
        let left = run.exits(0).objects();
        assert_eq!(left.len(), 1, "{pattern}");
        assert_eq!(left[0]["metadata"]["name"], "api", "{pattern}");
    }
}

fn states_with(flag: &str) -> Vec<Value> {
    let scratch = Scratch::new();
    scratch.write("live.json", config_maps("debug"));
    let run = scratch.dryrig(
        &format!("diff --live live.json -o json {flag}"),
        &config_maps("info"),
    );
    let report = run.exits(1).json();
    items_of(&report["objects"])
        .iter()
        .map(|entry| entry["state"].clone())
        .collect()
}

#[test]
fn ignore_takes_both() {
    assert_eq!(states_with(""), ["changed"; 3]);
    for pattern in PATTERNS {
        let states = states_with(&format!("--ignore {pattern}:/data/level"));
        assert_eq!(states, ["changed", "in-sync", "in-sync"], "{pattern}");
    }
}

#[test]
fn ignore_manager_takes_both() {
    for pattern in PATTERNS {
        let states = states_with(&format!("--ignore-manager {pattern}:kubectl-edit"));
        assert_eq!(states, ["changed", "in-sync", "in-sync"], "{pattern}");
    }
}

#[test]
fn mask_takes_both_and_the_snapshot_keeps_them() {
    for pattern in PATTERNS {
        let scratch = Scratch::new();
        let update = format!("snapshot a.snap --update --mask {pattern}:/data/level");
        scratch.dryrig(&update, &config_maps("info")).exits(0);
        let stored = parse_yaml(&scratch.read("a.snap"));
        let levels: Vec<&Value> = stored[1..]
            .iter()
            .map(|object| &object["data"]["level"])
            .collect();
        assert_eq!(
            levels,
            ["info", "<dryrig:masked>", "<dryrig:masked>"],
            "{pattern}"
        );

        let only_web_differs = config_maps("debug").replacen("debug", "info", 1);
        scratch
            .dryrig("snapshot a.snap", &only_web_differs)
            .exits(0);
    }
}

#[test]
fn drop_refuses_a_broken_regular_expression() {
    Scratch::new()
        .dryrig("post-render --drop ConfigMap/web-(", &config_maps("info"))
        .refuses_with("invalid-target", &["web-("]);
}

/// A Role's name may hold any character, and these flags have always taken such names.
#[test]
fn the_other_flags_read_a_broken_regular_expression_as_a_glob() {
    assert_eq!(
        states_with("--ignore ConfigMap/web-(:/data"),
        ["changed"; 3]
    );
    assert_eq!(
        states_with("--ignore-manager ConfigMap/web-(:kubectl-edit"),
        ["changed"; 3]
    );
    Scratch::new()
        .dryrig(
            "snapshot a.snap --update --mask ConfigMap/web-(:/data",
            &config_maps("info"),
        )
        .refuses_with("unmatched-mask", &["web-("]);
}
