//! Builds that would never end, or would fill the memory.

use crate::support::Scratch;

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}";

#[test]
fn a_cycle_shows_its_files() {
    let scratch = Scratch::new();
    for (folder, base) in [("a", "b"), ("b", "c"), ("c", "b")] {
        scratch.write(
            &format!("{folder}/kustomization.yaml"),
            format!("resources: [../{base}]\n"),
        );
    }
    let chain = "a/kustomization.yaml -> b/kustomization.yaml -> c/kustomization.yaml -> b/kustomization.yaml";
    scratch
        .dryrig("build a", "")
        .refuses(&["[kustomize-cycle]", "c/kustomization.yaml:1:", chain]);

    // With no overlay left, every member of the cycle is used by another.
    scratch
        .dryrig("validate . --exclude a", "")
        .refuses(&["[kustomize-cycle]"]);
}

#[test]
fn a_folder_cannot_include_one_that_contains_it() {
    let scratch = Scratch::new();
    scratch.write("app/kustomization.yaml", "resources: []\n");
    scratch.write("app/prod/kustomization.yaml", "resources: [..]\n");
    scratch
        .dryrig("build app/prod", "")
        .refuses(&["this folder contains `app/prod`"]);
}

#[test]
fn a_base_that_multiplies_is_refused_before_it_is_built() {
    let scratch = Scratch::new();
    for level in 0..40 {
        let next = level + 1;
        scratch.write(
            &format!("{level}/kustomization.yaml"),
            "resources: [a, b]\n",
        );
        for side in ["a", "b"] {
            scratch.write(
                &format!("{level}/{side}/kustomization.yaml"),
                format!("resources: [../../{next}]\nnamePrefix: {side}\n"),
            );
        }
    }
    scratch.write("40/kustomization.yaml", "resources: [map.yaml]\n");
    scratch.write("40/map.yaml", MAP);
    scratch.dryrig("build 0", "").refuses(&[
        "limit of 10000 times",
        "0/kustomization.yaml -> 0/a/kustomization.yaml -> 1/",
    ]);
    assert_eq!(scratch.dryrig("build 35", "").exits(0).objects().len(), 32);
}

#[test]
fn a_long_chain_is_refused() {
    let scratch = Scratch::new();
    for level in 0..120 {
        scratch.write(
            &format!("{level}/kustomization.yaml"),
            format!("resources: [../{}]\n", level + 1),
        );
    }
    scratch.write(
        "120/kustomization.yaml",
        "configMapGenerator: [{name: a}]\n",
    );
    scratch
        .dryrig("build 0", "")
        .refuses(&["limit of 100 levels"]);
    scratch.dryrig("build 21", "").exits(0);
}

#[test]
fn an_object_cannot_be_doubled_for_ever() {
    let scratch = Scratch::new();
    scratch.write("map.yaml", MAP);
    let copies: String = (0..60)
        .map(|number| format!("    - {{op: copy, from: /data, path: /data/copy{number}}}\n"))
        .collect();
    scratch.write(
        "kustomization.yaml",
        format!("resources: [map.yaml]\npatches:\n- target: {{name: a}}\n  patch: |\n{copies}"),
    );
    scratch
        .dryrig("build", "")
        .refuses(&["limit of 16 MiB", "[limit-exceeded]"]);

    let doubling = "- source: {name: a, fieldPath: data.a}\n  targets: [{select: {name: a}, fieldPaths: [data.a], options: {delimiter: ',', index: -1}}]\n";
    scratch.write(
        "kustomization.yaml",
        format!(
            "resources: [map.yaml]\nreplacements:\n{}",
            doubling.repeat(60)
        ),
    );
    scratch.dryrig("build", "").refuses(&["limit of 16 MiB"]);
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_out_of_the_folder_and_a_base_not_out_of_a_confinement() {
    let scratch = Scratch::new();
    scratch.write("outside/kustomization.yaml", "resources: [map.yaml]\n");
    let outside = scratch.write("outside/map.yaml", MAP);
    scratch.write("repo/linked/kustomization.yaml", "resources: [map.yaml]\n");
    std::os::unix::fs::symlink(outside, scratch.path("repo/linked/map.yaml")).unwrap();
    scratch
        .dryrig("build repo/linked", "")
        .refuses(&["this is `outside/map.yaml`", "[kustomize-path]"]);

    scratch.write(
        "repo/app/kustomization.yaml",
        "resources: [../../outside]\n",
    );
    scratch.dryrig("build repo/app", "").exits(0);
    scratch
        .dryrig("build repo/app --confine repo", "")
        .refuses(&["[path-not-allowed]", "repo/app/kustomization.yaml:1:"]);
    scratch
        .dryrig("build repo/app --confine repo --use-kustomize", "")
        .refuses(&["cannot be confined"]);
}
