//! Repositories for several clusters.

use super::{config_map, kustomization, names, object, of_kind, with_files};
use crate::support::Scratch;

fn fleet() -> Scratch {
    let scratch = with_files(&[
        ("apps/kustomization.yaml", "resources: [map.yaml]"),
        ("apps/map.yaml", &config_map("shop/web", "site: '${site}'")),
    ]);
    for site in ["east", "west"] {
        let own = kustomization("flux-system", &format!("path: clusters/{site}"));
        scratch.write(
            &format!("clusters/{site}/flux-system/kustomization.yaml"),
            "resources: [sync.yaml]",
        );
        scratch.write(&format!("clusters/{site}/flux-system/sync.yaml"), own);
        let apps = kustomization(
            "apps",
            "path: apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}",
        );
        scratch.write(
            &format!("clusters/{site}/apps.yaml"),
            apps + &config_map("flux-system/vars", &format!("site: {site}")),
        );
    }
    scratch
}

#[test]
fn each_cluster_has_its_own_variables_and_nothing_is_built_twice() {
    let scratch = fleet();
    let sites = |flags: &str| {
        let maps = of_kind(
            &scratch
                .dryrig(&format!("build . --follow --require-all {flags}"), "")
                .exits(0),
            "ConfigMap",
        );
        let web = maps.iter().filter(|map| map["metadata"]["name"] == "web");
        web.map(|map| map["data"]["site"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(sites(""), ["east", "west"]);
    assert_eq!(sites("--cluster clusters/west"), ["west"]);
    scratch
        .dryrig("build . --follow --cluster north", "")
        .refuses(&["clusters/east, clusters/west"]);
}

#[test]
fn one_clusters_variables_never_stand_in_for_anothers() {
    let scratch = fleet();
    let apps = kustomization(
        "apps",
        "path: apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}",
    );
    scratch.write("clusters/west/apps.yaml", apps);
    scratch
        .dryrig("build . --follow --require-all", "")
        .refuses(&["clusters/west/apps.yaml", "${site}"]);
}

#[test]
fn a_dump_picks_its_cluster_only_where_that_is_plain() {
    let scratch = fleet();
    let shared = config_map("shop/web", "site: east");
    scratch
        .dryrig("diff . --follow --live -", &shared)
        .refuses(&["give --cluster"]);

    let only_east = config_map("shop/extra", "");
    scratch.write("clusters/east/extra.yaml", &only_east);
    let live = shared + &only_east;
    scratch
        .dryrig("diff . --follow --live -", &live)
        .exits(1)
        .stderr_has(&["`clusters/east`"])
        .stdout_has(&["2 in sync"]);
    scratch
        .dryrig("plan . --follow --live -", &live)
        .refuses(&["--cluster 'clusters/east'"]);
}

#[test]
fn a_reference_is_met_by_another_unit_of_the_same_cluster() {
    let pod = object(
        "v1",
        "Pod",
        "shop/web",
        "spec: {containers: [{name: web, image: web, envFrom: [{configMapRef: {name: shared}}]}]}",
    );
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(kustomization("a", "path: a") + &kustomization("b", "path: b")),
        ),
        ("a/pod.yaml", &pod),
        ("b/map.yaml", &config_map("shop/shared", "")),
    ]);
    scratch
        .dryrig("validate . --follow", "")
        .exits(0)
        .stdout_has(&["Checked 4 objects: no errors."]);
    scratch.write("b/map.yaml", config_map("shop/other", ""));
    scratch
        .dryrig("validate . --follow", "")
        .stdout_has(&["[missing-reference]"]);
}

#[test]
fn a_child_is_followed_as_its_parent_has_patched_it() {
    let patch = "path: cluster, patches: [{target: {name: app}, patch: '- {op: replace, path: /spec/path, value: new}'}]";
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(kustomization("app", "path: old") + &kustomization("root", patch)),
        ),
        ("old/map.yaml", &config_map("old", "")),
        ("new/map.yaml", &config_map("new", "")),
    ]);
    assert_eq!(
        names(
            &scratch.dryrig("build cluster --follow", "").exits(0),
            "ConfigMap"
        ),
        ["new"]
    );
}
