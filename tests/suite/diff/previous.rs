//! Removals without `managedFields`, and objects that are no longer wanted.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{diff, entries, object};
use crate::support::{Scratch, list};

fn config(name: &str, fields: Value) -> Value {
    let mut config = object("v1", "ConfigMap", fields);
    json_patch::merge(
        &mut config,
        &json!({"metadata": {"name": name, "uid": format!("uid-{name}"), "labels": {"app": "shop"}}}),
    );
    config
}

fn release(revision: u32, status: &str, content: &[u8]) -> Value {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(content).unwrap();
    let labels =
        json!({"owner": "helm", "name": "shop", "status": status, "version": revision.to_string()});
    let data =
        json!({"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(gzip.finish().unwrap()))});
    let metadata =
        json!({"name": format!("sh.helm.release.v1.shop.v{revision}"), "labels": labels});
    object(
        "v1",
        "Secret",
        json!({"metadata": metadata, "type": "helm.sh/release.v1", "data": data}),
    )
}

#[test]
fn removals_need_evidence_and_the_report_says_when_there_is_none() {
    let (old, new) = (
        [config("a", json!({"data": {"gone": "1"}}))],
        [config("a", json!({}))],
    );
    assert!(
        diff(&new, &old, &[])
            .exits(0)
            .stdout
            .contains("Removed fields were not checked on 1 object")
    );

    let scratch = Scratch::new();
    let found = entries(
        &new,
        &old,
        &["--previous", &scratch.write("previous.json", list(&old))],
    );
    assert_eq!(
        (&found[0]["evidence"], &found[0]["changes"]),
        (
            &json!("previous"),
            &json!([{"path": "data.gone", "live": "1"}])
        )
    );

    let mut annotated = old.clone();
    annotated[0]["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        old[0].to_string().into();
    let found = entries(&new, &annotated, &[]);
    assert_eq!(
        (&found[0]["evidence"], &found[0]["patch"]),
        (&json!("lastApplied"), &json!({"data": null}))
    );
}

#[test]
fn the_deployed_helm_revision_is_the_previous_one() {
    let manifest = |name: &str| json!({"namespace": "shop", "manifest": format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")});
    let revisions = [
        (9, "superseded", "b"),
        (10, "deployed", "c"),
        (11, "failed", "d"),
    ];
    let records = revisions.map(|(number, status, name)| {
        release(number, status, manifest(name).to_string().as_bytes())
    });
    let (live, scratch) = (
        ["a", "b", "c", "d"].map(|name| config(name, json!({}))),
        Scratch::new(),
    );
    let found = entries(
        &live[..1],
        &live,
        &[
            "--previous",
            &scratch.write("releases.json", list(&records)),
        ],
    );
    assert_eq!(
        (
            found.as_array().unwrap().len(),
            &found[1]["name"],
            &found[1]["state"]
        ),
        (2, &json!("c"), &json!("extra"))
    );
}

#[test]
fn a_release_that_decompresses_past_the_limit_is_refused() {
    let (live, scratch) = ([config("a", json!({}))], Scratch::new());
    let previous = scratch.write(
        "bomb.json",
        list(&[release(1, "deployed", &vec![b' '; 65 << 20])]),
    );
    diff(&live, &live, &["--previous", &previous]).refuses(&["bomb.json", "limit of 64 MiB"]);
}

#[test]
fn selected_objects_are_extra_unless_owned_by_uid_or_elsewhere() {
    let owned_by = |uid: &str| json!({"metadata": {"ownerReferences": [{"kind": "ConfigMap", "name": "a", "uid": uid}]}});
    let live = [
        config("a", json!({})),
        config("child", owned_by("uid-a")),
        config("orphan-of-a-namesake", owned_by("an-earlier-uid")),
        config("elsewhere", json!({"metadata": {"namespace": "staging"}})),
    ];
    let found = entries(&live[..1], &live, &["-l", "app=shop"]);
    assert_eq!(
        (found.as_array().unwrap().len(), &found[1]["name"]),
        (2, &json!("orphan-of-a-namesake"))
    );
    diff(&live[..1], &live, &["-l", ""]).refuses(&["selector is empty"]);
}
