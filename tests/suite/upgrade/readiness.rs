//! What `upgrade --check` sees beyond the `apiVersion` of a manifest.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{Run, Scratch, dryrig, list};

const OLD_BUDGET: &str =
    "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n";

fn check(release: &str, objects: &[Value]) -> Run {
    dryrig(
        &["upgrade", "--check", "--kube-version", release],
        list(objects),
    )
}

fn revision(number: u8, status: &str, manifest: &str) -> Value {
    let release = json!({"namespace": "shop", "manifest": manifest}).to_string();
    let labels = json!({"name": "web", "version": number.to_string(), "status": status});
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": format!("sh.helm.release.v1.web.v{number}"), "namespace": "shop", "labels": labels},
        "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(release))},
    })
}

#[test]
fn only_the_deployed_revision_of_a_helm_release_counts() {
    let current = OLD_BUDGET.replace("v1beta1", "v1");
    let old_is_deployed = [
        revision(1, "deployed", OLD_BUDGET),
        revision(2, "failed", &current),
    ];
    check("1.25", &old_is_deployed)
        .exits(1)
        .stdout_has(&["PodDisruptionBudget shop/web: in the Helm release web, policy/v1beta1"]);
    check("1.24", &old_is_deployed).exits(0);
    check(
        "1.25",
        &[
            revision(1, "superseded", OLD_BUDGET),
            revision(2, "deployed", &current),
        ],
    )
    .exits(0);
}

#[test]
fn a_dump_shows_the_version_that_was_last_applied() {
    let budget = |metadata: Value| json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata});
    let record = json!({"kubectl.kubernetes.io/last-applied-configuration": r#"{"apiVersion":"policy/v1beta1"}"#});
    check(
        "1.25",
        &[budget(json!({"name": "a", "annotations": record}))],
    )
    .exits(1)
    .stdout_has(&["that kubectl last applied"]);
    let written = |operation: &str| {
        budget(
            json!({"name": "a", "managedFields": [{"manager": "flux", "operation": operation, "apiVersion": "policy/v1beta1"}]}),
        )
    };
    check("1.25", &[written("Apply")])
        .exits(1)
        .stdout_has(&["that flux last applied"]);
    check("1.25", &[written("Update")]).exits(0);
}

#[test]
fn a_custom_resource_needs_a_served_version_and_is_warned_of_a_deprecated_one() {
    let versions = json!([
        {"name": "v1", "served": true}, {"name": "v1beta1", "served": true, "deprecated": true}, {"name": "v1alpha1", "served": false},
    ]);
    let spec = json!({"group": "example.org", "scope": "Cluster", "names": {"kind": "Lamp"}, "versions": versions});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "lamps.example.org"}, "spec": spec});
    let with = |version: &str| {
        check(
            "1.34",
            &[
                crd.clone(),
                json!({"apiVersion": format!("example.org/{version}"), "kind": "Lamp", "metadata": {"name": "a"}}),
            ],
        )
    };
    assert_eq!(with("v1").exits(0).stderr, "");
    with("v1beta1")
        .exits(0)
        .stderr_has(&["deprecated-api", "example.org/v1beta1 Lamp is deprecated"]);
    for version in ["v1alpha1", "v0"] {
        with(version)
            .exits(1)
            .stdout_has(&["does not serve", "it serves v1, v1beta1"]);
    }
}

#[test]
fn an_api_that_a_later_release_removes_gets_a_warning() {
    let run = dryrig(
        &["upgrade", "--check", "--kube-version", "1.24"],
        OLD_BUDGET,
    );
    run.exits(0).stderr_has(&[
        "is removed in Kubernetes 1.25; use policy/v1",
        "deprecated-api",
    ]);
}

#[test]
fn a_template_fails_the_check_unless_it_asks_for_the_release() {
    let scratch = Scratch::new();
    let check = |template: &str| {
        scratch.write("budget.yaml", template);
        scratch.dryrig("upgrade --check budget.yaml", "")
    };
    let template = OLD_BUDGET.replace("{name: web}", "\n  name: {{ .Release.Name }}");
    check(&format!(
        "{{{{- if .Values.budget }}}}\n{template}{{{{- end }}}}\n"
    ))
    .exits(1)
    .stdout_has(&["budget.yaml:2: PodDisruptionBudget: in a template"]);
    check(&format!(
        "{{{{- if .Capabilities.APIVersions.Has \"policy/v1beta1\" }}}}\n{template}{{{{- end }}}}\n"
    ))
    .exits(0);
}

#[test]
fn the_servers_own_objects_are_its_own_to_convert() {
    let flow = |annotations: Value| {
        let metadata = json!({"name": "a", "uid": "1", "annotations": annotations});
        json!({"apiVersion": "flowcontrol.apiserver.k8s.io/v1beta2", "kind": "FlowSchema", "metadata": metadata})
    };
    check(
        "1.29",
        &[flow(json!({"apf.kubernetes.io/autoupdate-spec": "true"}))],
    )
    .exits(0);
    check("1.29", &[flow(json!({}))]).exits(1);
}
