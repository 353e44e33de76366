//! What a search builds, passes over and leaves out.

use serde_json::json;

use super::{WIDGET, WIDGET_CRD, config_map, repository};
use crate::support::{Scratch, items_of};

#[test]
fn each_unit_is_checked_alone_and_the_rest_is_counted() {
    let scratch = repository();
    for cluster in ["staging", "production"] {
        scratch.write(&format!("clusters/{cluster}/map.yaml"), config_map("loose"));
    }
    scratch.write("values.yaml", "kind: DaemonSet\nreplicas: 2\n");
    scratch.write("package.json", "{\"name\": \"a\"}");
    scratch.write(".gitignore", "out/\n");
    scratch.write("out/broken.yaml", "apiVersion: [\nkind:");
    scratch.write("old/broken.yaml", "apiVersion: [\nkind:");
    scratch.write(
        "part/kustomization.yaml",
        "kind: Component\nnamePrefix: a-\n",
    );
    scratch.write(
        "apps/web/dryrig.yaml",
        "apiVersion: dryrig/v1\nkind: App\nmetadata: {name: web}\nspec: {resources: [map.yaml]}\n",
    );
    scratch.write("apps/web/map.yaml", config_map("included"));
    let run = scratch.dryrig("validate . --exclude old", "").exits(0);
    assert_eq!(
        run.stdout,
        "Built 2 kustomizations and 1 App.\nRead 2 loose manifest files.\n\
         Passed over 2 files with no manifest and 2 ignored paths.\nLeft out 1 Component that nothing uses.\n\
         Checked 5 objects: no errors. All were checked in full.\n"
    );
    let summary = &scratch
        .dryrig("validate . --exclude ./old -o json", "")
        .json()["summary"];
    assert_eq!(
        summary["built"],
        json!({"kustomizations": 2, "charts": 0, "apps": 1})
    );

    // An ignored folder that is named is read all the same.
    scratch
        .dryrig("validate out", "")
        .refuses(&["out/broken.yaml"]);
}

#[test]
fn a_folder_of_nothing_but_manifests_is_one_unit() {
    let scratch = Scratch::new();
    scratch.write("a/map.yaml", config_map("twice"));
    scratch.write("b/map.yaml", config_map("twice"));
    scratch
        .dryrig("validate .", "")
        .exits(1)
        .stdout_has(&["[duplicate-object]"]);
}

#[test]
fn a_unit_that_fails_hides_no_other_and_a_shared_fault_is_reported_once() {
    let scratch = repository();
    scratch.write("base/map.yaml", config_map("Not_A_Name"));
    scratch.write("broken/kustomization.yaml", "resources: [gone.yaml]\n");
    scratch.write("loose/bad.yaml", "apiVersion: v1\nkind: [\n");
    let report = scratch.dryrig("validate . -o json", "").exits(2).json();
    let found: Vec<_> = items_of(&report["problems"])
        .iter()
        .map(|problem| json!([problem["file"], problem["units"]]))
        .collect();
    let expected = [
        json!(["./broken/kustomization.yaml", null]),
        json!(["./loose/bad.yaml", null]),
        json!(["./base/map.yaml", ["./production", "./staging"]]),
    ];
    assert_eq!(found, expected);
    assert_eq!(report["summary"]["unchecked"]["failed"], 2);

    scratch.dryrig("validate .", "").refuses(&[
        "broken/gone.yaml",
        "Not_A_Name",
        "Left out 2 inputs that failed.",
    ]);

    // Any other result would lack objects.
    for command in [
        "build .",
        "post-render .",
        "upgrade --check .",
        "diff . --live base/map.yaml",
        "plan . --live base/map.yaml",
    ] {
        scratch.dryrig(command, "").refuses(&["broken/gone.yaml"]);
    }
}

#[test]
fn a_manifest_that_nothing_lists_gets_a_warning() {
    let scratch = repository();
    scratch.write("base/forgotten.yaml", config_map("forgotten"));
    scratch.write("base/values.yaml", "replicas: 2\n");
    scratch.dryrig("validate .", "").exits(0).stdout_has(&[
        "base/forgotten.yaml",
        "[unlisted-manifest]",
        "1 manifest that nothing lists",
    ]);
    let built = scratch
        .dryrig("build staging", "")
        .exits(0)
        .stderr_has(&["base/forgotten.yaml"]);
    assert_eq!(built.objects().len(), 1);
    assert!(!built.stderr.contains("values.yaml"));

    // A kustomization further up can list it.
    scratch.write("kustomization.yaml", "resources: [base/forgotten.yaml]\n");
    assert_eq!(scratch.dryrig("build staging", "").exits(0).stderr, "");
}

#[test]
fn only_a_check_may_leave_out_a_template() {
    let scratch = repository();
    scratch.write("ansible/map.yaml", config_map("{{ name }}"));
    scratch
        .dryrig("validate .", "")
        .exits(0)
        .stdout_has(&["[template-not-checked]", "Left out 1 template."]);
    scratch
        .dryrig("build .", "")
        .refuses(&["ansible/map.yaml", "--exclude"]);
    scratch
        .dryrig("build . --exclude ansible", "")
        .exits(0)
        .stderr_has(&["Built 2 kustomizations."]);
}

#[test]
fn a_crd_anywhere_in_the_repository_counts() {
    let scratch = repository();
    scratch.write("base/map.yaml", WIDGET);
    scratch
        .dryrig("validate staging", "")
        .exits(0)
        .stdout_has(&["Only partly checked 1 object with no schema."]);
    scratch
        .dryrig("validate staging --require-schemas", "")
        .exits(1);
    scratch.write("operators/chart/Chart.yaml", "name: chart\n");
    scratch.write("operators/chart/crds/widget.yaml", WIDGET_CRD);
    scratch
        .dryrig("validate staging", "")
        .exits(1)
        .stdout_has(&["spec.size", "base/map.yaml:4"]);
}

#[test]
fn a_unit_goes_by_its_own_crd_before_another_units() {
    let scratch = repository();
    scratch.write("base/map.yaml", WIDGET);
    for (overlay, size) in [("production", "integer"), ("staging", "string")] {
        scratch.write(
            &format!("{overlay}/kustomization.yaml"),
            "resources: [../base, crd.yaml]\n",
        );
        scratch.write(
            &format!("{overlay}/crd.yaml"),
            WIDGET_CRD.replace("integer", size),
        );
    }
    let report = scratch.dryrig("validate . -o json", "").exits(1).json();
    assert_eq!(report["problems"][0]["units"], json!(["./production"]));
}

#[test]
fn diff_compares_what_an_overlay_builds_and_no_build_the_files() {
    let scratch = repository();
    scratch.write(
        "production/kustomization.yaml",
        "resources: [../base]\nnamePrefix: prod-\n",
    );
    let live = config_map("prod-shared");
    scratch.dryrig("diff production --live -", &live).exits(0);
    scratch
        .dryrig("diff staging --live - --previous production", &live)
        .exits(1)
        .stdout_has(&["prod-shared"]);
    scratch
        .dryrig("build production --no-build", "")
        .refuses(&["[empty-folder]"]);
    assert_eq!(
        scratch.dryrig("build base --no-build", "").exits(0).stdout,
        config_map("shared")
    );
}

#[test]
fn a_folder_with_nothing_to_deploy_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("values.yaml", "replicas: 2\n");
    scratch
        .dryrig("validate .", "")
        .refuses(&["[empty-folder]", "1 file with no manifest"]);
}

#[test]
fn a_file_that_a_plugin_may_read_is_not_called_unlisted() {
    let scratch = repository();
    scratch.write("secret/kustomization.yaml", "generators: [decrypt.yaml]\n");
    scratch.write(
        "secret/decrypt.yaml",
        "{apiVersion: example.com/v1, kind: Decrypt, metadata: {name: a}, files: [map.yaml]}",
    );
    scratch.write("secret/map.yaml", config_map("encrypted"));
    let run = scratch.dryrig("validate .", "").refuses(&[
        "is a plugin",
        "1 manifest beside a kustomization that was not read in full",
    ]);
    assert!(
        !run.stderr.contains("[unlisted-manifest]"),
        "{}",
        run.stderr
    );
}

#[test]
fn what_a_kustomization_at_the_root_leaves_out_is_named() {
    let scratch = Scratch::new();
    scratch.write("kustomization.yaml", "resources: [own/map.yaml]\n");
    scratch.write("own/map.yaml", config_map("own"));
    scratch.write("other/kustomization.yaml", "resources: [map.yaml]\n");
    scratch.write("other/map.yaml", config_map("other"));
    scratch.write("loose/map.yaml", config_map("loose"));
    scratch
        .dryrig("validate .", "")
        .exits(0)
        .stdout_has(&["`./loose/map.yaml` and 1 more", "Left out 2 paths below"]);
}

#[test]
fn a_misnamed_kustomization_gets_a_warning() {
    let scratch = repository();
    scratch.write("new/kustomisation.yaml", "resources: [../base]\n");
    scratch
        .dryrig("validate .", "")
        .stdout_has(&["name it `kustomization.yaml`"]);
}

#[test]
fn a_choice_between_two_different_crds_is_reported() {
    let scratch = Scratch::new();
    let files = [
        ("a", WIDGET_CRD.to_owned()),
        (
            "b",
            WIDGET_CRD.replace("served: true", "served: true\n    deprecated: true"),
        ),
        ("c", WIDGET.to_owned()),
    ];
    for (folder, content) in files {
        scratch.write(
            &format!("{folder}/kustomization.yaml"),
            "resources: [a.yaml]\n",
        );
        scratch.write(&format!("{folder}/a.yaml"), content);
    }
    scratch
        .dryrig("validate .", "")
        .stdout_has(&["differs from ./a/a.yaml:1", "[rival-crds]"]);
}

#[test]
fn converting_in_place_warns_of_a_target_that_no_longer_matches() {
    let scratch = Scratch::new();
    scratch.write(
        "base/budget.yaml",
        "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n\
         spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}\n",
    );
    scratch.write(
        "prod/kustomization.yaml",
        "patches:\n- target: {version: v1beta1}\n- target: {version: v1beta1, kind: CronJob}\n",
    );
    let run = scratch.dryrig("upgrade --in-place .", "").exits(0);
    assert_eq!(run.count_of("stale-target"), 1);
    run.stderr_has(&["prod/kustomization.yaml:2:"]);
}

#[test]
fn a_snapshot_takes_a_folder() {
    let scratch = Scratch::new();
    scratch.write("app/map.yaml", config_map("web"));
    scratch.write("app/kustomization.yaml", "resources: [map.yaml]\n");
    scratch
        .dryrig("snapshot app.snap app --update", "")
        .exits(0);
    scratch.write(
        "app/kustomization.yaml",
        "resources: [map.yaml]\nnamePrefix: a-\n",
    );
    scratch
        .dryrig("snapshot app.snap app", "")
        .exits(1)
        .stdout_has(&["a-web"]);
}

#[test]
fn a_secret_generated_from_encrypted_files_is_never_written() {
    let scratch = Scratch::new();
    let ciphertext = "ENC[AES256_GCM,data:eA==,iv:aXY=,tag:dGFn,type:str]";
    scratch.write(
        "app/db.env",
        format!("password={ciphertext}\nsops_mac={ciphertext}\n"),
    );
    scratch.write(
        "app/kustomization.yaml",
        "secretGenerator: [{name: db, envs: [db.env], options: {disableNameSuffixHash: true}}]\n",
    );
    let live = "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}, data: {password: eA==}}";
    scratch
        .dryrig("diff app --live -", live)
        .exits(0)
        .stdout_has(&["SOPS has encrypted it"]);
    scratch
        .dryrig("plan app --live -", &live.replace("db", "other"))
        .exits(1)
        .stdout_has(&["1. hold Secret"]);
}
