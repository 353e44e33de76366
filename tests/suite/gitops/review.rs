//! What a review takes for a change, and what it leads with. The base is a folder here.

use serde_json::{Value, json};

use super::{
    application, claim, config_map, deployment, from_source, kustomization, object, with_files,
};
use crate::support::{Run, Scratch, items_of};

pub fn compare(old: &str, new: &str, flags: &str) -> Run {
    with_files(&[("old.yaml", old), ("new.yaml", new)])
        .dryrig(&format!("diff new.yaml --base old.yaml {flags}"), "")
}

/// Two repositories that start with the same files. The edits go to the newer one, where an empty one removes a file.
fn revisions(files: &[(&str, &str)], edits: &[(&str, &str)]) -> Scratch {
    let scratch = with_files(&[("old/.git/HEAD", ""), ("new/.git/HEAD", "")]);
    for (path, content) in files {
        scratch.write(&format!("old/{path}"), content);
    }
    let kept = files
        .iter()
        .filter(|(path, _)| edits.iter().all(|(edited, _)| edited != path));
    for (path, content) in kept.chain(edits).filter(|(_, content)| !content.is_empty()) {
        scratch.write(&format!("new/{path}"), content);
    }
    scratch
}

fn states(report: &Value) -> Vec<String> {
    let state = |object: &Value| {
        format!(
            "{} {}",
            object["state"].as_str().unwrap(),
            object["name"].as_str().unwrap()
        )
    };
    items_of(&report["objects"]).iter().map(state).collect()
}

#[test]
fn a_respelling_is_no_change_and_nothing_else_is_forgiven() {
    let pod = |fields: &str| {
        object(
            "v1",
            "Pod",
            "web",
            &format!("spec: {{containers: [{{name: a, image: 'a:1', {fields}}}]}}"),
        )
    };
    let old = pod("resources: {limits: {cpu: 0.5}}")
        + &object("v1", "Secret", "db", "stringData: {a: x}");
    let new = object("v1", "Secret", "db", "data: {a: eA==}, type: Opaque")
        + &pod("imagePullPolicy: IfNotPresent, resources: {limits: {cpu: 500m}}");
    compare(&old, &new, "")
        .exits(0)
        .stdout_has(&["No changes from old.yaml: 2 unchanged"]);

    let scaler = object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "web",
        "spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}",
    );
    let report = compare(
        &(deployment("web", "web", "") + &scaler),
        &(deployment("web", "web", "replicas: 2") + &scaler),
        "-o json",
    )
    .exits(1)
    .json();
    assert_eq!(
        report["objects"][0]["changes"],
        json!([{"path": "spec.replicas", "before": 1, "after": 2}])
    );
}

#[test]
fn the_report_leads_with_losses_replaces_new_problems_restarts_and_images() {
    let standing = deployment("broken", "web", "replicas: -1");
    let old = claim("uploads")
        + &deployment("web", "web:1", "")
        + &deployment("db", "db", "")
        + &standing;
    let new = standing
        + &deployment("web", "web:2", "paused: 3")
        + &deployment("db", "db", "").replace("app: web", "app: db");
    let text = compare(&old, &new, "").exits(1).stdout;
    let order = [
        "May lose data\n  PersistentVolumeClaim uploads",
        "Needs a replace\n  Deployment db",
        "New problems\n  error at new.yaml:4",
        "Restarts",
        "web: 1 -> 2",
    ];
    let positions = order.map(|part| {
        text.find(part)
            .unwrap_or_else(|| panic!("{part} is not in {text}"))
    });
    assert!(positions.is_sorted(), "{text}");
    assert!(!text.contains("broken"), "{text}");
}

#[test]
fn an_added_part_is_shown_as_it_is_written() {
    let old = deployment("web", "web", "");
    let report = compare(
        &old,
        &old.replace("}]", "}, {name: side, image: side}]"),
        "-o json",
    )
    .json();
    assert_eq!(
        report["objects"][0]["changes"][0]["after"],
        json!({"name": "side", "image": "side"})
    );
}

#[test]
fn secret_values_stay_masked_in_every_format() {
    let secret = |name: &str, value: &str| {
        object(
            "v1",
            "Secret",
            name,
            &format!("stringData: {{password: {value}}}"),
        )
    };
    let from = "path: app, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    let scratch = revisions(
        &[
            ("cluster/sync.yaml", &kustomization("app", from)),
            (
                "cluster/vars.yaml",
                &secret("flux-system/vars", "hunter2old"),
            ),
            (
                "app/map.yaml",
                &config_map("web", "url: 'db://${password}@db'"),
            ),
        ],
        &[(
            "cluster/vars.yaml",
            &(secret("flux-system/vars", "hunter2new") + &secret("added", "hunter2added")),
        )],
    );
    for format in ["text", "markdown", "html", "json"] {
        let run = scratch
            .dryrig(
                &format!("diff new/cluster --base old/cluster --follow -o {format}"),
                "",
            )
            .exits(1)
            .stdout_has(&["db://***@db"]);
        assert!(
            !run.stdout.contains("hunter2") && !run.stdout.contains("aHVudGVy"),
            "{}",
            run.stdout
        );
    }
    scratch
        .dryrig(
            "diff new/cluster --base old/cluster --follow --show-secrets",
            "",
        )
        .stdout_has(&["hunter2added"]);
}

#[test]
fn a_moved_hash_is_one_changed_object_to_people_and_two_to_programs() {
    let generating =
        |size: u32| format!("configMapGenerator: [{{name: web, literals: [size={size}]}}]");
    let scratch = revisions(
        &[("kustomization.yaml", &generating(1))],
        &[("kustomization.yaml", &generating(2))],
    );
    scratch
        .dryrig("diff new --base old", "")
        .exits(1)
        .stdout_has(&[
            "changed, and was named web-",
            r#"data.size: "1" -> "2""#,
            ": 1 changed",
        ]);
    let report = scratch.dryrig("diff new --base old -o json", "").json();
    assert_eq!(
        [
            &report["objects"][0]["state"],
            &report["objects"][1]["state"]
        ],
        ["removed", "added"]
    );
    assert_eq!(
        report["objects"][1]["replaces"],
        report["objects"][0]["name"]
    );
}

#[test]
fn overlays_are_compared_each_with_its_own_and_a_renamed_one_has_only_moved() {
    let overlay = "resources: [../base]";
    let scratch = revisions(
        &[
            ("base/kustomization.yaml", "resources: [claim.yaml]"),
            ("base/claim.yaml", &claim("data")),
            ("a/kustomization.yaml", overlay),
            ("b/kustomization.yaml", overlay),
            ("c/kustomization.yaml", overlay),
        ],
        &[
            ("a/kustomization.yaml", "resources: []"),
            ("c/kustomization.yaml", ""),
            ("d/kustomization.yaml", overlay),
        ],
    );
    let report = scratch
        .dryrig("diff new --base old -o json", "")
        .exits(1)
        .json();
    assert_eq!(states(&report), ["removed data"]);
    assert_eq!(
        [
            &report["objects"][0]["unit"],
            &report["moved"][0]["formerUnit"]
        ],
        ["new/a", "new/c"]
    );
}

#[test]
fn a_claim_that_moves_between_pruning_units_may_be_lost() {
    let scratch = revisions(
        &[
            ("cluster/sync.yaml", &kustomization("old", "path: app")),
            ("app/claim.yaml", &claim("shop/data")),
        ],
        &[("cluster/sync.yaml", &kustomization("new", "path: app"))],
    );
    scratch
        .dryrig("diff new --base old --follow", "")
        .exits(1)
        .stdout_has(&["May lose data", "flux-system/old may prune it"]);
}

#[test]
fn a_unit_that_is_built_on_one_side_only_is_neither_added_nor_removed() {
    let files: &[(&str, &str)] = &[
        ("outer/sync.yaml", &kustomization("inner", "path: inner")),
        ("inner/claim.yaml", &claim("shop/data")),
    ];
    let (here, elsewhere) = (
        kustomization("outer", "path: outer"),
        from_source("outer", "{kind: OCIRepository, name: far}", "path: outer"),
    );
    let broken = kustomization("outer", "path: nowhere");
    for (old, new) in [(&here, &elsewhere), (&elsewhere, &here), (&broken, &here)] {
        let scratch = revisions(
            &[files, &[("cluster/sync.yaml", old)]].concat(),
            &[("cluster/sync.yaml", new)],
        );
        let report = scratch
            .dryrig("diff new/cluster --base old/cluster --follow -o json", "")
            .exits(1)
            .json();
        assert_eq!(states(&report), ["changed outer"]);
        assert_eq!(report["notCompared"][0]["mayDiffer"], true);
    }
}

fn review(scratch: &Scratch) -> Run {
    scratch.dryrig("diff new --base old --follow --source fleet=new", "")
}

#[test]
fn a_change_to_what_cannot_be_expanded_is_never_no_change() {
    let units = application("tool", "path: tool, plugin: {}", "")
        + &application("other", "path: other, plugin: {}", "");
    let files = [
        ("cluster/apps.yaml", units.as_str()),
        ("tool/input", "1"),
        ("other/input", "1"),
    ];
    review(&revisions(&files, &[]))
        .exits(0)
        .stdout_has(&["No changes", "2 units: give the plugin's output"]);
    review(&revisions(&files, &[("tool/input", "2")]))
        .exits(1)
        .stdout_has(&["could not be compared\n  Application argocd/tool: it needs a plugin, which only Argo CD has\n\n", "Possible changes"]);
}

#[test]
fn a_promotion_to_another_revision_says_that_its_files_were_not_compared() {
    let pinned = |tag: &str| application("web", &format!("path: web, targetRevision: {tag}"), "");
    let scratch = revisions(
        &[
            ("cluster/app.yaml", &pinned("v1")),
            ("web/map.yaml", &config_map("web", "")),
        ],
        &[("cluster/app.yaml", &pinned("v2"))],
    );
    review(&scratch)
        .exits(1)
        .stdout_has(&["it asks for v2 in place of v1"]);
}

#[test]
fn a_folder_that_is_left_behind_is_removed_and_not_added() {
    let kept = kustomization("kept", "path: kept");
    let scratch = revisions(
        &[
            (
                "cluster/sync.yaml",
                &(kustomization("app", "path: app, deletionPolicy: Orphan") + &kept),
            ),
            ("app/claim.yaml", &claim("shop/data")),
            ("kept/map.yaml", &config_map("shop/kept", "")),
        ],
        &[("cluster/sync.yaml", &kept)],
    );
    review(&scratch)
        .exits(1)
        .stdout_has(&["orphans its objects", ": 2 removed, 2 unchanged"]);
    let run = scratch
        .dryrig("build new --follow", "")
        .exits(0)
        .reports("not-deployed", &["new/app/claim.yaml"]);
    assert!(
        !run.stdout.contains("PersistentVolumeClaim"),
        "{}",
        run.stdout
    );
}

#[test]
fn mending_a_clusters_root_adds_and_removes_nothing() {
    let files = [
        (
            "cluster/flux-system/sync.yaml",
            &*kustomization("flux-system", "path: cluster"),
        ),
        (
            "cluster/flux-system/kustomization.yaml",
            "resources: [sync.yaml]",
        ),
        ("cluster/apps.yaml", &kustomization("app", "path: app")),
        ("app/claim.yaml", &claim("shop/data")),
    ];
    let mended = [
        (
            "cluster/flux-system/kustomization.yaml",
            "resources: [sync.yaml]",
        ),
        ("cluster/broken.yaml", ""),
    ];
    for fault in [
        ("cluster/broken.yaml", "a: ["),
        (
            "cluster/flux-system/kustomization.yaml",
            "resources: [typo.yaml]",
        ),
    ] {
        let scratch = revisions(&[&files[..], &[fault]].concat(), &mended);
        let report = scratch
            .dryrig("diff new --base old --follow -o json", "")
            .exits(1)
            .json();
        assert_eq!(states(&report), [""; 0], "{fault:?}");
    }
}

#[test]
fn a_secret_inside_another_object_is_masked() {
    let holder = |value: &str| {
        object(
            "example.com/v1",
            "Bundle",
            "a",
            &format!("spec: {{extra: [{{kind: Secret, stringData: {{key: {value}}}}}]}}"),
        )
    };
    let run = compare(&holder("hunter2old"), &holder("hunter2new"), "").exits(1);
    assert!(!run.stdout.contains("hunter2"), "{}", run.stdout);
}

#[test]
fn a_folders_first_deployer_only_adds() {
    let scratch = revisions(
        &[("app/claim.yaml", &claim("data"))],
        &[(
            "cluster/sync.yaml",
            &kustomization("app", "path: app, targetNamespace: shop"),
        )],
    );
    review(&scratch)
        .exits(1)
        .stdout_has(&["from old: 2 added\n"]);
}

#[test]
fn a_change_cannot_hide_behind_its_own_exclusions() {
    let scratch = revisions(
        &[("a.yaml", &claim("a")), ("b.yaml", &claim("b"))],
        &[("b.yaml", ""), (".dryrig.yaml", "exclude: [b.yaml]")],
    );
    review(&scratch)
        .exits(1)
        .stdout_has(&[".dryrig.yaml: its exclusions"]);
}

/// A StatefulSet with one claim template, and these further fields in its `spec`.
fn stateful_set(image: &str, template: &str, fields: &str) -> String {
    let spec = format!(
        "spec: {{
  selector: {{matchLabels: {{app: db}}}},
  template: {{metadata: {{labels: {{app: db}}}}, spec: {{containers: [{{name: db, image: '{image}'}}]}}}},
  volumeClaimTemplates: [{{
    metadata: {{name: {template}}},
    spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}],
  {fields}}}"
    );
    object("apps/v1", "StatefulSet", "db", &spec)
}

#[test]
fn a_renamed_claim_template_leaves_its_data_behind() {
    let [old, new] = ["data", "disk"].map(|template| stateful_set("db:1", template, ""));
    compare(&old, &new, "")
        .exits(1)
        .stdout_has(&["May lose data", "claims named data"]);
}

#[test]
fn pods_that_keep_their_old_template_are_named() {
    let strategy = "updateStrategy: {type: OnDelete}";
    let [old, new] = ["db:1", "db:2"].map(|image| stateful_set(image, "data", strategy));
    let run = compare(&old, &new, "")
        .exits(1)
        .stdout_has(&["Pods that do not restart", "OnDelete"]);
    assert!(!run.stdout.contains("Restarts") && !run.stdout.contains("lose data"));
}

#[test]
fn naming_the_class_of_an_older_claim_gets_a_warning() {
    let with_fields = |fields: &str| {
        let spec = format!(
            "spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}, {fields}}}"
        );
        object("v1", "PersistentVolumeClaim", "data", &spec)
    };
    let named = with_fields("storageClassName: fast");
    compare(&with_fields(""), &named, "")
        .exits(1)
        .stdout_has(&["New problems", "another class by default"]);
    let unchanged = compare(&named, &named, "").exits(0);
    assert!(!unchanged.stdout.contains("New problems"));
}

#[test]
fn a_new_problem_in_a_base_names_every_overlay() {
    let files = [
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", &deployment("web", "web", "")),
        (
            "dev/kustomization.yaml",
            "{namespace: dev, resources: [../base]}",
        ),
        (
            "prod/kustomization.yaml",
            "{namespace: prod, resources: [../base]}",
        ),
    ];
    revisions(
        &files,
        &[("base/web.yaml", &deployment("web", "web", "replicas: -1"))],
    )
    .dryrig("diff new --base old", "")
    .exits(1)
    .stdout_has(&["New problems", ", in new/dev, new/prod"]);
}

#[test]
fn notes_name_the_flag_that_a_repository_calls_for() {
    let scratch = with_files(&[
        ("cluster/sync.yaml", &kustomization("app", "path: app")),
        ("app/map.yaml", &config_map("shop/web", "")),
    ]);
    scratch
        .dryrig("validate .", "")
        .exits(0)
        .stderr_has(&["add --follow"]);
    let followed = scratch.dryrig("validate . --follow", "").exits(0);
    assert!(!followed.stderr.contains("add --follow"));
    followed.stderr_has(&["note: ", "no CRD for"]);

    scratch.write("broken/kustomization.yaml", "resources: [absent.yaml]");
    scratch
        .dryrig("diff . --base app", "")
        .refuses(&["absent.yaml", "--exclude"]);
}
