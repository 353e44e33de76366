//! How server-side apply merges each field, and what an apply comes to own.

mod probe;
mod server;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, dryrig};

#[test]
fn an_apply_keeps_the_uid_in_a_bound_volumes_claim_reference() {
    let volume = json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "media"},
        "spec": {
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteMany"],
            "nfs": {"server": "nfs.example.com", "path": "/media"},
            "claimRef": {"namespace": "default", "name": "media"},
        },
    });
    let live = "--live=fixtures/merge/bound-volume.yaml";
    let manager = "--field-manager=argocd-controller";
    let args = ["diff", "-", live, "--mode=apply", manager];
    dryrig(&args, volume.to_string()).exits(0);
}

fn widget(spec: &Value) -> Value {
    json!({
        "apiVersion": "example.com/v1", "kind": "Widget",
        "metadata": {"name": "w", "namespace": "demo"},
        "spec": spec,
    })
}

fn diff_widget(desired: &Value, live: &Value, previous: Option<&Value>) -> Run {
    let scratch = Scratch::new();
    let live = scratch.write("live.json", live.to_string());
    let previous = previous.map(|sent| scratch.write("previous.json", sent.to_string()));
    let mut args = vec!["diff", "-", "--crds=fixtures/merge/widgets.yaml"];
    args.extend(["--live", &live]);
    if let Some(previous) = &previous {
        args.extend(["--previous", previous]);
    }
    dryrig(&args, desired.to_string())
}

#[test]
fn an_empty_set_that_is_sent_again_is_no_removal() {
    for spec in [json!({"features": [], "size": 1}), json!({"features": []})] {
        let sent = widget(&spec);
        diff_widget(&sent, &sent, Some(&sent)).exits(0);

        // Unlike an apply, an update owns the empty list.
        let mut updated = sent.clone();
        let fields = json!({"f:spec": {".": {}, "f:features": {}}});
        updated["metadata"]["managedFields"] =
            json!([{"manager": "helm", "operation": "Update", "fieldsV1": fields}]);
        diff_widget(&sent, &updated, None).exits(0);
    }
}

#[test]
fn a_set_that_is_emptied_loses_its_items() {
    let before = widget(&json!({"features": ["fast"], "size": 1}));
    let after = widget(&json!({"features": [], "size": 1}));
    let run = diff_widget(&after, &before, Some(&before)).exits(1);
    assert!(run.stdout.contains("fast"), "{}", run.stdout);
}
