//! Flux Kustomizations.

use serde_json::json;

use super::{
    config_map, deployment, from_source, kustomization, names, object, of_kind, with_files,
};
use crate::support::find;

const BUILD: &str = "build cluster --follow";

#[test]
fn a_folder_with_no_kustomization_gives_its_yaml_and_its_built_subfolders() {
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(kustomization("apps", "path: ./apps") + &kustomization("self", "path: ./cluster")),
        ),
        ("apps/.hidden/a.yml", &config_map("hidden", "")),
        ("apps/b.json", &config_map("json", "")),
        ("apps/cloudbuild.yaml", "steps: []"),
        (
            "apps/web/kustomization.yaml",
            "resources: [listed.yaml, ../../shared.yaml]",
        ),
        ("apps/web/listed.yaml", &config_map("listed", "")),
        ("apps/web/unlisted.yaml", &config_map("unlisted", "")),
        ("shared.yaml", &config_map("above", "")),
    ]);
    let run = scratch.dryrig(BUILD, "").exits(0);
    assert_eq!(names(&run, "ConfigMap"), ["above", "hidden", "listed"]);
    assert_eq!(names(&run, "Kustomization"), ["apps", "self"]);

    // Any rule switches the default exclusions off, and the last rule that fits decides.
    scratch.write(".sourceignore", "/apps/\n!/apps/web/\n!cloudbuild.yaml\n");
    scratch.write("apps/cloudbuild.yaml", config_map("build", ""));
    assert_eq!(
        names(&scratch.dryrig(BUILD, "").exits(0), "ConfigMap"),
        ["above", "build", "listed"]
    );
}

#[test]
fn the_spec_is_written_into_the_folders_own_kustomization() {
    let spec = "path: app, namePrefix: eu-, targetNamespace: shop, images: [{name: web, newName: mirror/web}], \
                commonMetadata: {labels: {team: red}},\n  \
                patches: [{target: {name: web}, patch: '- {op: add, path: /spec/replicas, value: -1}'}]";
    let scratch = with_files(&[
        ("cluster/sync.yaml", &kustomization("app", spec)),
        (
            "app/kustomization.yaml",
            "resources: [web.yaml]\nnamePrefix: own-\nimages: [{name: web, newTag: v2}]",
        ),
        ("app/web.yaml", &deployment("web", "web:v1", "")),
    ]);
    let objects = scratch.dryrig(BUILD, "").exits(0).objects();
    let web = find(&objects, "Deployment", "eu-web");
    assert_eq!(
        web["metadata"],
        json!({"name": "eu-web", "namespace": "shop", "labels": {"team": "red"}})
    );
    assert_eq!(
        web["spec"]["template"]["metadata"]["labels"],
        json!({"app": "web"})
    );
    assert_eq!(
        web["spec"]["template"]["spec"]["containers"][0]["image"],
        "mirror/web:v2"
    );
    scratch
        .dryrig("validate cluster --follow", "")
        .exits(1)
        .stdout_has(&["spec.replicas", "cluster/sync.yaml:3:"]);
}

#[test]
fn variables_come_from_units_that_are_built_later_and_can_change_a_type() {
    let from = "path: app, postBuild: {substitute: {size: '3'}, substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: none, optional: true}]}";
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(kustomization("app", from) + &kustomization("outer", "path: outer")),
        ),
        ("outer/sync.yaml", &kustomization("vars", "path: vars")),
        (
            "vars/vars.yaml",
            &config_map("flux-system/vars", "size: '1', tag: v7"),
        ),
        (
            "app/web.yaml",
            &deployment("web", "web:${tag}", "replicas: '${size}'"),
        ),
    ]);
    let web = of_kind(
        &scratch
            .dryrig("build cluster --follow --require-all", "")
            .exits(0),
        "Deployment",
    )
    .remove(0);
    assert_eq!(web["spec"]["replicas"], 3);
    assert_eq!(
        web["spec"]["template"]["spec"]["containers"][0]["image"],
        "web:v7"
    );
}

#[test]
fn a_variable_that_only_the_cluster_has_is_never_empty_and_never_planned() {
    let from = "path: app, postBuild: {substituteFrom: [{kind: Secret, name: private}]}";
    let scratch = with_files(&[
        ("cluster/sync.yaml", &kustomization("app", from)),
        (
            "app/all.yaml",
            &(deployment("shop/web", "web", "replicas: '${size:=1}'")
                + &config_map("shop/plain", "")),
        ),
        ("live.yaml", &deployment("shop/web", "web", "replicas: 5")),
    ]);
    let run = scratch
        .dryrig(BUILD, "")
        .exits(0)
        .reports("not-expanded", &["flux-system/private", "--var"]);
    assert_eq!(
        of_kind(&run, "Deployment")[0]["spec"]["replicas"],
        "${size:=1}"
    );
    scratch
        .dryrig("validate cluster --follow", "")
        .exits(0)
        .stdout_has(&["1 unit that could not be expanded"]);
    scratch
        .dryrig("build cluster --follow --require-all", "")
        .refuses(&["${size}"]);

    let run = scratch
        .dryrig("plan cluster --follow --live live.yaml", "")
        .exits(0);
    assert!(!run.stdout.contains("Deployment"), "{}", run.stdout);
    run.stdout_has(&["1 object with an unknown variable"]);
    scratch
        .dryrig(
            "plan cluster --follow --live live.yaml --prune -l app=web",
            "",
        )
        .refuses(&["--prune would delete"]);

    scratch.write(".dryrig.yaml", "variables: {size: '4'}");
    let replicas = |flags: &str| {
        of_kind(
            &scratch
                .dryrig(&format!("{BUILD} --require-all {flags}"), "")
                .exits(0),
            "Deployment",
        )[0]["spec"]["replicas"]
            .clone()
    };
    assert_eq!([replicas(""), replicas("--var size=6")], [4, 6]);
}

#[test]
fn what_flux_would_fail_on_is_an_error_that_hides_no_other_unit() {
    let units = kustomization("lost", "path: nowhere")
        + &kustomization("script", "path: script, postBuild: {substitute: {a: b}}")
        + &kustomization("web", "path: web");
    let scratch = with_files(&[
        ("cluster/sync.yaml", &units),
        (
            "script/map.yaml",
            &config_map("script", "run: 'echo ${list[@]}'"),
        ),
        ("web/web.yaml", &deployment("web", "web", "replicas: -1")),
    ]);
    scratch.dryrig("validate cluster --follow", "").refuses(&[
        "has no folder `nowhere`",
        "script/map.yaml:2:",
        "spec.replicas",
    ]);
}

#[test]
fn another_repository_is_read_only_from_the_folder_that_stands_for_it() {
    let source = object(
        "source.toolkit.fluxcd.io/v1",
        "GitRepository",
        "flux-system/team",
        "spec: {url: 'ssh://git@example.com/acme/team'}",
    );
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(source + &from_source("team", "{kind: GitRepository, name: team}", "path: deploy")),
        ),
        ("deploy/map.yaml", &config_map("ours", "")),
        ("other/deploy/map.yaml", &config_map("theirs", "")),
    ]);
    let run = scratch
        .dryrig(BUILD, "")
        .exits(0)
        .reports("not-expanded", &["--source team=DIR"]);
    assert_eq!(names(&run, "ConfigMap"), [""; 0]);
    for key in [
        "team",
        "flux-system/team",
        "https://example.com/acme/team.git",
    ] {
        assert_eq!(
            names(
                &scratch
                    .dryrig(&format!("{BUILD} --source {key}=other"), "")
                    .exits(0),
                "ConfigMap"
            ),
            ["theirs"]
        );
    }
}

#[test]
fn a_generated_artifact_holds_what_is_copied_into_it() {
    let copies = "[{from: '@own/apps/{app}/**', to: '@artifact/deploy/', exclude: ['*.draft.yaml']}, \
                  {from: '@own/extra.yaml', to: '@artifact/deploy/map.yaml', strategy: Merge}]";
    let spec = format!(
        "spec: {{sources: [{{alias: own, kind: GitRepository, name: flux-system}}], pathPattern: '@own/apps/{{app}}', \
         artifacts: [{{name: 'app-{{app}}', copy: {copies}}}]}}"
    );
    let generator = object(
        "source.extensions.fluxcd.io/v1beta1",
        "ArtifactGenerator",
        "flux-system/apps",
        &spec,
    );
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(generator
                + &from_source(
                    "web",
                    "{kind: ExternalArtifact, name: app-web}",
                    "path: deploy",
                )),
        ),
        ("apps/web/map.yaml", &config_map("web", "a: own, b: own")),
        ("apps/web/next.draft.yaml", &config_map("draft", "")),
        ("apps/db/map.yaml", &config_map("db", "")),
        ("extra.yaml", "data: {b: merged}"),
    ]);
    let maps = of_kind(
        &scratch
            .dryrig("build cluster --follow --require-all", "")
            .exits(0),
        "ConfigMap",
    );
    assert_eq!(maps.len(), 1);
    assert_eq!(maps[0]["data"], json!({"a": "own", "b": "merged"}));
}

#[test]
fn a_units_ignore_rules_hold_for_its_own_objects_only() {
    let units =
        kustomization("a", "path: a, ignore: [{paths: [/data]}]") + &kustomization("b", "path: b");
    let live =
        units.clone() + &config_map("shop/a", "size: live") + &config_map("shop/b", "size: live");
    let scratch = with_files(&[
        ("cluster/sync.yaml", &units),
        ("a/map.yaml", &config_map("shop/a", "size: new")),
        ("b/map.yaml", &config_map("shop/b", "size: new")),
    ]);
    scratch
        .dryrig("diff cluster --follow --live -", &live)
        .exits(1)
        .stdout_has(&["ConfigMap shop/b: changed", "1 changed, 3 in sync"]);
}

#[test]
fn an_upgrade_check_sees_what_is_followed() {
    let scratch = with_files(&[
        ("cluster/sync.yaml", &kustomization("app", "path: app")),
        (
            "app/web.yaml",
            &deployment("web", "web", "").replace("apps/v1", "apps/v1beta2"),
        ),
    ]);
    scratch.dryrig("upgrade --check cluster", "").exits(0);
    scratch
        .dryrig("upgrade --check cluster --follow", "")
        .exits(1)
        .stdout_has(&["app/web.yaml:2:"]);
}

#[test]
fn a_value_from_a_secret_is_masked_and_one_from_a_stand_in_is_never_planned() {
    let secret = object(
        "v1",
        "Secret",
        "flux-system/vars",
        "stringData: {token: hunter2new}",
    );
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &kustomization(
                "app",
                "path: app, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}",
            ),
        ),
        (
            "app/map.yaml",
            &config_map("shop/web", "url: 'db://${token}@db'"),
        ),
        (
            "live.yaml",
            &config_map("shop/web", "url: 'db://hunter2old@db'"),
        ),
        ("secret.yaml", &secret),
    ]);
    for command in ["diff", "plan"] {
        let run = scratch
            .dryrig(
                &format!("{command} cluster secret.yaml --follow --live live.yaml -o json"),
                "",
            )
            .stdout_has(&["*** (live)"]);
        assert!(!run.stdout.contains("hunter2"), "{}", run.stdout);
    }
    scratch
        .dryrig(
            "build cluster --follow --require-all --stand-in secret.yaml",
            "",
        )
        .exits(0)
        .stdout_has(&["db://hunter2new@db"]);
    let plan = scratch
        .dryrig(
            "plan cluster --follow --stand-in secret.yaml --live live.yaml",
            "",
        )
        .exits(0)
        .stdout;
    assert!(
        !plan.contains("ConfigMap") && !plan.contains("Secret"),
        "{plan}"
    );
}

#[test]
fn two_units_that_disagree_about_an_object_get_a_warning() {
    let scratch = with_files(&[
        (
            "cluster/sync.yaml",
            &(kustomization("a", "path: a") + &kustomization("b", "path: b")),
        ),
        ("a/map.yaml", &config_map("shop/web", "size: small")),
        ("b/map.yaml", &config_map("shop/web", "size: large")),
    ]);
    scratch
        .dryrig("validate . --follow", "")
        .stdout_has(&["define this object differently"]);
    scratch.write("b/map.yaml", config_map("shop/web", "size: small"));
    assert_eq!(
        names(&scratch.dryrig(BUILD, "").exits(0), "ConfigMap"),
        ["web"]
    );
}

#[test]
fn a_stand_in_is_no_input_and_a_variable_for_a_secret_is_masked() {
    let scratch = with_files(&[
        (
            "sync.yaml",
            &kustomization(
                "app",
                "path: app, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}",
            ),
        ),
        ("app/map.yaml", &config_map("shop/web", "pin: 'x${pin}'")),
        ("stand-in.yaml", &config_map("flux-system/made-up", "")),
        (".dryrig.yaml", "standIns: [stand-in.yaml]"),
    ]);
    let run = scratch
        .dryrig(
            "plan . --follow --live - --var pin=123456",
            &config_map("shop/web", "pin: x654321"),
        )
        .exits(0);
    assert!(
        ["made-up", "x123456", "x654321"]
            .iter()
            .all(|text| !run.stdout.contains(text)),
        "{}",
        run.stdout
    );
    run.stdout_has(&["data.pin: *** (live)"]);
}

#[test]
fn a_field_of_the_wrong_type_does_not_pass_for_an_absent_one() {
    let scratch = with_files(&[(
        "cluster/sync.yaml",
        &kustomization("app", "path: cluster, patches: {a: b}"),
    )]);
    scratch
        .dryrig(BUILD, "")
        .refuses(&["spec.patches: expected a list"]);
}
