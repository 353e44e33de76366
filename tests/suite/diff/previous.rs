//! Removals without `managedFields`, and objects that are no longer wanted.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::helpers::{config_map, diff, entries, secret};
use crate::support::{Scratch, list};

/// A ConfigMap of the app `shop`, whose uid is `uid-NAME`.
fn config(name: &str, fields: Value) -> Value {
    let mut config = config_map(fields);
    let metadata = json!({"name": name, "uid": format!("uid-{name}"), "labels": {"app": "shop"}});
    json_patch::merge(&mut config["metadata"], &metadata);
    config
}

/// The Secret in which Helm keeps one revision of a release.
fn release_secret(revision: u32, status: &str, content: &[u8]) -> Value {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(content).unwrap();
    // Helm encodes the record once, and a Secret encodes its values again.
    let record = BASE64_STANDARD.encode(gzip.finish().unwrap());
    let version = revision.to_string();
    secret(json!({
        "metadata": {
            "name": format!("sh.helm.release.v1.shop.v{revision}"),
            "labels": {"owner": "helm", "name": "shop", "status": status, "version": version},
        },
        "type": "helm.sh/release.v1",
        "data": {"release": BASE64_STANDARD.encode(record)},
    }))
}

/// The record of a revision that installed the ConfigMap of this name.
fn installing(name: &str) -> Vec<u8> {
    let manifest = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");
    let record = json!({"namespace": "shop", "manifest": manifest});
    record.to_string().into_bytes()
}

#[test]
fn removals_need_evidence_and_the_report_says_when_there_is_none() {
    let old = [config("a", json!({"data": {"gone": "1"}}))];
    let new = [config("a", json!({}))];
    diff(&new, &old, &[])
        .exits(0)
        .stdout_has(&["Removed fields were not checked on 1 object"]);

    let scratch = Scratch::new();
    let previous = scratch.write("previous.json", list(&old));
    let found = entries(&new, &old, &["--previous", &previous]);
    assert_eq!(found[0]["evidence"], "previous");
    assert_eq!(
        found[0]["changes"],
        json!([{"path": "data.gone", "live": "1"}])
    );

    let mut annotated = old.clone();
    annotated[0]["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        old[0].to_string().into();
    let found = entries(&new, &annotated, &[]);
    assert_eq!(found[0]["evidence"], "lastApplied");
    assert_eq!(found[0]["patch"], json!({"data": null}));
}

#[test]
fn the_deployed_helm_revision_is_the_previous_one() {
    let records = [
        release_secret(9, "superseded", &installing("b")),
        release_secret(10, "deployed", &installing("c")),
        release_secret(11, "failed", &installing("d")),
    ];
    let scratch = Scratch::new();
    let previous = scratch.write("releases.json", list(&records));
    let live = ["a", "b", "c", "d"].map(|name| config(name, json!({})));
    let found = entries(&live[..1], &live, &["--previous", &previous]);
    assert_eq!(found.len(), 2);
    assert_eq!(found[1]["name"], "c");
    assert_eq!(found[1]["state"], "extra");
}

#[test]
fn a_release_that_decompresses_past_the_limit_is_refused() {
    let scratch = Scratch::new();
    let bomb = release_secret(1, "deployed", &vec![b' '; 65 << 20]);
    let previous = scratch.write("bomb.json", list(&[bomb]));
    let live = [config("a", json!({}))];
    diff(&live, &live, &["--previous", &previous])
        .refuses_with("unreadable-helm-release", &["bomb.json", "64 MiB"]);
}

fn owned_by(uid: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"kind": "ConfigMap", "name": "a", "uid": uid}]}})
}

#[test]
fn selected_objects_are_extra_unless_owned_by_uid_or_elsewhere() {
    let live = [
        config("a", json!({})),
        config("child", owned_by("uid-a")),
        config("orphan-of-a-namesake", owned_by("an-earlier-uid")),
        config("elsewhere", json!({"metadata": {"namespace": "staging"}})),
    ];
    let found = entries(&live[..1], &live, &["-l", "app=shop"]);
    assert_eq!(found.len(), 2);
    assert_eq!(found[1]["name"], "orphan-of-a-namesake");
    diff(&live[..1], &live, &["-l", ""]).refuses(&["--selector"]);
}
