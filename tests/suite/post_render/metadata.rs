//! Labels, annotations, owners and checksums.

use serde_json::{Value, json};

use super::{fixture, pod_of, post_render, settled, with_file};
use crate::support::{Scratch, find, parse_yaml};

const OWNER: &str = "fixtures/post-render/owner.yaml";

#[test]
fn labels_and_annotations_reach_their_places_in_every_workload() {
    let input = fixture("post-render/workloads.yaml");
    let objects = settled(
        &[
            "--label=team=red",
            "--annotation=note=a=b",
            "--pod-annotation=scrape=true",
        ],
        &input,
    )
    .objects();
    for (after, before) in objects.iter().zip(parse_yaml(&input)) {
        let own = &after["metadata"];
        let pod = &pod_of(after)["metadata"];
        assert_eq!(own["labels"]["team"], "red", "{after}");
        assert_eq!(pod["labels"]["team"], "red", "{after}");
        assert_eq!(own["annotations"]["note"], "a=b", "{after}");
        assert_eq!(pod["annotations"]["scrape"], "true", "{after}");
        let is_pod = after["kind"] == "Pod";
        assert_eq!(own["annotations"].get("scrape").is_some(), is_pod);
        assert_eq!(pod["annotations"].get("note").is_some(), is_pod);
        for fixed in ["selector", "volumeClaimTemplates"] {
            assert_eq!(after["spec"][fixed], before["spec"][fixed]);
        }
    }
    assert_eq!(
        find(&objects, "CronJob", "app")["spec"]["jobTemplate"]["metadata"]["labels"]["team"],
        "red"
    );
}

#[test]
fn a_template_never_stops_matching_a_selector() {
    let input = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}, matchExpressions: [{key: canary, operator: DoesNotExist}]}
  template: {metadata: {labels: {app: web, tier: front, team: red}}}
---
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {tier: front}}}
---
{apiVersion: v1, kind: Service, metadata: {name: red, namespace: elsewhere}, spec: {selector: {team: red}}}
";
    let run = settled(
        &[
            "--label=app=x",
            "--label=canary=x",
            "--label=tier=x",
            "--label=team=x",
        ],
        input,
    );
    let web = &run.objects()[0];
    assert_eq!(
        pod_of(web)["metadata"]["labels"],
        json!({"app": "web", "tier": "front", "team": "x"})
    );
    assert_eq!(
        web["metadata"]["labels"],
        json!({"app": "x", "canary": "x", "tier": "x", "team": "x"})
    );
    assert_eq!(run.count_of("label-breaks-selector"), 3, "{}", run.stderr);
    assert!(run.stderr.contains("Service front"), "{}", run.stderr);
}

#[test]
fn a_label_stays_out_of_an_implied_selector() {
    struct Implied<'a> {
        api_version: &'a str,
        kind: &'a str,
        selector: Value,
    }
    let cases = [
        Implied {
            api_version: "v1",
            kind: "ReplicationController",
            selector: json!({"app": "web"}),
        },
        Implied {
            api_version: "extensions/v1beta1",
            kind: "Deployment",
            selector: json!({"matchLabels": {"app": "web"}}),
        },
    ];
    for Implied {
        api_version,
        kind,
        selector,
    } in cases
    {
        let template = json!({"metadata": {"labels": {"app": "web"}}});
        let input =
            json!({"apiVersion": api_version, "kind": kind, "spec": {"template": template}})
                .to_string();
        let spec = &settled(&["--label=team=red", "--label=app=x"], &input).objects()[0]["spec"];
        assert_eq!(spec["selector"], selector);
        assert_eq!(
            spec["template"]["metadata"]["labels"],
            json!({"app": "web", "team": "red"})
        );
    }
}

#[test]
fn what_the_server_would_refuse_as_metadata_is_refused() {
    let input = fixture("post-render/shop.yaml");
    post_render(&["--label", "a b=c"], &input).refuses_with("invalid-metadata-rule", &["`a b`"]);
    post_render(&["--annotation", "=c"], &input).refuses_with("invalid-metadata-rule", &[]);
    post_render(
        &[
            "--annotation",
            "postrenderer.helm.sh/postrender-filename=_x",
        ],
        &input,
    )
    .refuses_with("invalid-metadata-rule", &["postrender-filename"]);
    post_render(
        &["--label", "a=b"],
        "apiVersion: v1\nkind: Secret\nmetadata:\n  labels: [a]\n",
    )
    .refuses_with("wrong-type", &["<stdin>:4"]);
}

fn object(api_version: &str, kind: &str, metadata: Value) -> String {
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}).to_string()
}

/// The metadata of the only object, after the steps.
#[track_caller]
fn metadata_after(flags: &[&str], input: String) -> Value {
    settled(flags, &input).objects()[0]["metadata"].take()
}

#[test]
fn an_owner_is_a_reference_where_kubernetes_allows_one() {
    let reference = json!([{
        "apiVersion": "example.com/v1", "kind": "Shop", "name": "main", "uid": "6f1c1a52-8d0e-4b7a-9c35-2f6f3f0f7a11",
        "controller": true, "blockOwnerDeletion": true,
    }]);
    assert_eq!(
        metadata_after(
            &["--owner", OWNER],
            object("v1", "Secret", json!({"name": "a"}))
        )["ownerReferences"],
        reference
    );
    struct Outsider<'a> {
        flags: &'a [&'a str],
        input: String,
    }
    let cases = [
        Outsider {
            flags: &["--owner", OWNER, "-n", "other"],
            input: object("v1", "Secret", json!({})),
        },
        Outsider {
            flags: &["--owner", OWNER],
            input: object("v1", "Secret", json!({"namespace": "other"})),
        },
        Outsider {
            flags: &["--owner", OWNER],
            input: object("v1", "Namespace", json!({"namespace": "demo"})),
        },
        Outsider {
            flags: &["--owner", OWNER],
            input: object(
                "v1",
                "Secret",
                json!({"annotations": {"helm.sh/resource-policy": " Keep "}}),
            ),
        },
    ];
    for Outsider { flags, input } in cases {
        let metadata = metadata_after(flags, input);
        assert_eq!(
            metadata["annotations"]["operator-sdk/primary-resource"],
            "demo/main"
        );
        assert_eq!(
            metadata["annotations"]["operator-sdk/primary-resource-type"],
            "Shop.example.com"
        );
        assert_eq!(metadata.get("ownerReferences"), None);
    }
    let hook = json!({"annotations": {"helm.sh/hook": "pre-delete"}});
    assert_eq!(
        metadata_after(&["--owner", OWNER], object("batch/v1", "Job", hook.clone())),
        hook
    );
}

#[test]
fn a_cluster_scoped_owner_is_referred_to_by_all_but_itself_and_kept_objects() {
    let folder = Scratch::new();
    let owner = folder.write(
        "owner.yaml",
        object("v1", "Namespace", json!({"name": "shop", "uid": "1"})),
    );
    let stamped =
        |kind, metadata| metadata_after(&["--owner", &owner], object("v1", kind, metadata));

    let volume = stamped("PersistentVolume", json!({}));
    assert_eq!(volume["ownerReferences"][0]["uid"], "1");
    let itself = stamped("Namespace", json!({"name": "shop"}));
    assert_eq!(itself, json!({"name": "shop"}));
    let kept = stamped(
        "Secret",
        json!({"annotations": {"helm.sh/resource-policy": "keep"}}),
    );
    assert_eq!(
        kept["annotations"]["operator-sdk/primary-resource"],
        "/shop"
    );
    assert_eq!(
        kept["annotations"]["operator-sdk/primary-resource-type"],
        "Namespace"
    );
}

#[test]
fn an_owner_is_never_guessed() {
    let widget = object("example.com/v1", "Widget", json!({"name": "a"}));
    post_render(&["--owner", OWNER], &widget).refuses_with("owned-scope-unknown", &["--crds"]);
    let crd =
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
        spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}}";
    let stamped = with_file(crd, |crds| {
        settled(&["--owner", OWNER, "--crds", crds], &widget)
    })
    .objects();
    assert_eq!(stamped[0]["metadata"]["ownerReferences"][0]["name"], "main");

    let owned = object(
        "v1",
        "Secret",
        json!({"ownerReferences": [{"kind": "Job", "name": "b", "uid": "2", "controller": true}]}),
    );
    post_render(&["--owner", OWNER], &owned).refuses_with("already-controlled", &["Job b"]);
    post_render(&["--owner", "fixtures/post-render/policy.yaml"], &owned)
        .refuses_with("invalid-owner", &["metadata.uid", "kubectl get"]);
    post_render(&["--owner", "fixtures/post-render/shop.yaml"], &owned)
        .refuses_with("invalid-owner", &["4 objects"]);
}

fn checksum_with(secret: &str) -> Value {
    let input = format!(
        "apiVersion: v1\nkind: Secret\n{secret}\n---
apiVersion: apps/v1
kind: Deployment
spec: {{template: {{spec: {{containers: [{{env: [{{name: P, valueFrom: {{secretKeyRef: {{name: db, key: used}}}}}}]}}]}}}}}}"
    );
    let objects = settled(&["--checksums", "-n", "shop"], &input).objects();
    pod_of(&objects[1])["metadata"]["annotations"]["dryrig/config-checksum"].clone()
}

#[test]
fn a_checksum_follows_only_what_the_pod_sees() {
    let first = checksum_with("metadata: {name: db}\nstringData: {used: a}");
    // Pinned: another value would restart every user's pods.
    assert_eq!(
        first,
        "ccefd93109feabf8d0988b71e3c06872b7fa1a10875a17199093db0deb49ddf0"
    );
    assert_eq!(
        checksum_with(
            "metadata: {name: db, namespace: shop, labels: {a: b}}\ndata: {used: YQ==, other: Yg==}"
        ),
        first
    );
    assert_ne!(
        checksum_with("metadata: {name: db}\ndata: {used: YQ==}\nstringData: {used: b}"),
        first
    );
    assert_eq!(
        checksum_with("metadata: {name: db, namespace: other}\nstringData: {used: a}"),
        Value::Null
    );
}

#[test]
fn a_job_gets_no_checksum_since_its_template_cannot_change() {
    let input = fixture("post-render/shop.yaml");
    assert!(
        settled(&["--checksums"], &input)
            .stdout
            .contains("dryrig/config-checksum")
    );
    let job = input.replace("apps/v1\nkind: Deployment", "batch/v1\nkind: Job");
    assert_eq!(settled(&["--checksums"], &job).stdout, job);
}
