//! What `--live` makes of a dump's folder, and what the script is told of the inputs.

use serde_json::{Value, json};

use crate::support::{Scratch, items_of, list};

const MANIFESTS: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: bank}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key}}
---
{apiVersion: example.org/v1, kind: Lamp, metadata: {name: hall}}
";

const RECORD: &str = "dryrigDump 1
namespace shop
serves - ConfigMap
serves - Secret
serves-no-others
listed - ConfigMap shop objects/configmaps.json
failed - Secret shop
";

fn dump_of(release: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("live/dryrig-dump.txt", RECORD);
    scratch.write(
        "live/server/version",
        json!({"gitVersion": release}).to_string(),
    );
    let kept = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kept", "namespace": "shop"}});
    scratch.write("live/objects/configmaps.json", list(&[kept]));
    scratch
}

fn states(scratch: &Scratch) -> Vec<Value> {
    let report = scratch
        .dryrig("diff --live live -o json", MANIFESTS)
        .exits(1)
        .json();
    items_of(&report["objects"])
        .iter()
        .map(|entry| entry["state"].clone())
        .collect()
}

#[test]
fn only_what_was_listed_or_is_not_served_can_be_missing() {
    let scratch = dump_of("v1.34.1");
    assert_eq!(
        states(&scratch),
        ["in-sync", "missing", "unknown", "unknown", "missing"]
    );
    let text = scratch
        .dryrig("diff --live live", MANIFESTS)
        .stdout_has(&["2 objects (ConfigMap 1, Secret 1)"])
        .stdout;
    assert!(!text.contains("Secret shop/key"), "{text}");
    let plan = scratch.dryrig("plan --live live -o json", MANIFESTS).json();
    let secret = items_of(&plan["steps"])
        .iter()
        .find(|step| step["kind"] == "Secret")
        .unwrap();
    assert_eq!(secret["action"], "hold");
}

#[test]
fn a_file_that_was_taken_out_or_emptied_lists_nothing() {
    let scratch = dump_of("v1.34.1");
    let file = scratch.write("live/objects/configmaps.json", "");
    assert_eq!(states(&scratch)[..2], ["unknown", "unknown"]);
    std::fs::remove_file(file).unwrap();
    assert_eq!(states(&scratch)[..2], ["unknown", "unknown"]);
}

#[test]
fn a_record_that_cannot_be_trusted_is_refused_at_its_line() {
    let scratch = dump_of("v1.34.1");
    for (record, place) in [
        ("dryrigDump 2\n", "dryrig-dump.txt:1"),
        (
            "dryrigDump 1\nlisted - Secret - ../other.json\n",
            "dryrig-dump.txt:2",
        ),
    ] {
        scratch.write("live/dryrig-dump.txt", record);
        scratch
            .dryrig("diff --live live", MANIFESTS)
            .refuses(&[place, "unreadable-dump-record"]);
    }
}

#[test]
fn the_dumps_release_beats_the_repositorys_but_not_the_flag() {
    let scratch = dump_of("v1.29.4-eks-1a2b");
    scratch.write(".dryrig.yaml", "kubeVersion: '1.33'");
    let service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], trafficDistribution: PreferClose}}";
    scratch
        .dryrig("validate --live live", service)
        .exits(1)
        .stdout_has(&["Kubernetes 1.29 does not have"]);
    scratch
        .dryrig("validate --live live --kube-version 1.31", service)
        .exits(0);
}

#[test]
fn a_newer_release_is_checked_with_its_own_schemas() {
    let scratch = dump_of("v1.45.0");
    let manifest = |field: &str| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, field: true})
            .to_string()
    };
    scratch
        .dryrig("validate --live live", &manifest("seeled"))
        .exits(0)
        .stdout_has(&["may be new in 1.45"]);

    let type_of = |name: &str| json!({"$ref": format!("#/components/schemas/io.k8s.{name}")});
    let create = json!({
        "x-kubernetes-group-version-kind": {"group": "", "version": "v1", "kind": "ConfigMap"},
        "requestBody": {"content": {"*/*": {"schema": type_of("api.core.v1.ConfigMap")}}},
    });
    let fields = json!({
        "apiVersion": {"type": "string"}, "kind": {"type": "string"}, "sealed": {"type": "boolean"},
        "metadata": {"default": {}, "allOf": [type_of("apimachinery.pkg.apis.meta.v1.ObjectMeta")]},
    });
    let document = json!({
        "paths": {"/api/v1/namespaces/{namespace}/configmaps": {"post": create}},
        "components": {"schemas": {"io.k8s.api.core.v1.ConfigMap": {"type": "object", "properties": fields}}},
    });
    scratch.write("live/server/schemas/v1", document.to_string());
    scratch
        .dryrig("validate --live live", &manifest("sealed"))
        .exits(0)
        .stdout_has(&["no errors."]);
    scratch
        .dryrig("validate --live live", &manifest("seeled"))
        .exits(1)
        .stdout_has(&["did you mean `sealed`"]);
}

#[test]
fn the_script_asks_for_the_inputs_kinds_and_keeps_their_text_out() {
    let scratch = Scratch::new();
    let hostile = "---\n{apiVersion: 'a.b/v1;touch x', kind: 'K$(id)', metadata: {name: a}}\n\
        ---\n{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: '`id`'}}";
    let script = scratch
        .dryrig(
            "script dump - -n shop --to it's",
            &format!("{MANIFESTS}{hostile}"),
        )
        .exits(0);
    let script = script.stdout_has(&[
        "save_kind example.org Lamp v1 \"shop\"\n",
        "save_kind - ResourceQuota - \"bank shop\"\n",
        r"usual_folder='it'\''s'",
    ]);
    assert!(
        !script.stdout.contains("touch")
            && !script.stdout.contains("id`")
            && !script.stdout.contains("$(id)")
    );
}

#[test]
fn what_a_refused_list_hides_is_said() {
    let scratch = dump_of("v1.34.1");
    let new_map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}";
    scratch
        .dryrig("validate --live live", new_map)
        .stdout_has(&["checked in full"]);
    scratch.write(
        "live/dryrig-dump.txt",
        format!("{RECORD}serves - ResourceQuota\nfailed - ResourceQuota shop\n"),
    );
    scratch
        .dryrig("validate --live live", new_map)
        .exits(0)
        .stdout_has(&["is not known: ResourceQuota", "partly"]);
    scratch
        .dryrig("upgrade --check live", "")
        .exits(0)
        .stderr_has(&["Helm releases in them were not checked"]);
}

#[test]
fn an_upgrade_check_does_not_take_an_emptied_file_for_an_empty_list() {
    let scratch = dump_of("v1.34.1");
    scratch.write(
        "live/dryrig-dump.txt",
        format!("{RECORD}all-kinds\n").replace(
            "failed - Secret shop",
            "listed - Secret shop objects/secrets.json",
        ),
    );
    scratch.write("live/objects/secrets.json", "\n");
    scratch
        .dryrig("upgrade --check live", "")
        .stderr_has(&["Helm releases in them were not checked"]);
}

#[test]
fn an_empty_list_that_kubectl_prints_as_an_item_is_no_object() {
    let scratch = dump_of("v1.30.3");
    let empty =
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "3"}});
    scratch.write("live/objects/configmaps.json", list(&[empty]));
    assert_eq!(states(&scratch)[..2], ["missing", "missing"]);
}
