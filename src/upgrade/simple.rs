//! Kinds whose versions differ in a field or two.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use serde_json::{Value, json};

use super::edit::{MapExt, map_in, maps_in};
use super::kinds::Step;
use super::notes::Notes;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

/// An empty selector chose no pod, and in v1 chooses all. This is the server's own spelling of the old meaning.
pub fn disruption_budget(object: &mut Map, _: Step<'_>, notes: &mut Notes) {
    let Some(selector) = map_in(object, "spec").and_then(|spec| map_in(spec, "selector")) else {
        return;
    };
    if selector.field("matchLabels").is_zero() && selector.field("matchExpressions").is_zero() {
        let never = json!({"key": "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match", "operator": "Exists"});
        selector.insert("matchExpressions".into(), json!([never]));
        let message = "an empty selector chose no pod but in v1 chooses all, so it now asks for a label that no pod has";
        notes.note(FieldPath::of("spec.selector"), message);
    }
}

/// In v1alpha1 a subject had an `apiVersion`, and the user `*` meant everyone who is logged in.
pub fn binding(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    for (index, subject) in maps_in(
        object
            .get_mut("subjects")
            .filter(|_| step.old_version() == "v1alpha1"),
    ) {
        subject.take("apiVersion");
        if subject.field("kind") == "User" && subject.field("name") == "*" {
            subject.insert("kind".into(), "Group".into());
            subject.insert("name".into(), "system:authenticated".into());
            notes.note(
                FieldPath::of("subjects").index(index),
                "the user `*` is now the group `system:authenticated`",
            );
        }
    }
}

pub fn access_review(object: &mut Map, _: Step<'_>, _: &mut Notes) {
    map_in(object, "spec")
        .into_iter()
        .for_each(|spec| spec.rename("group", "groups"));
}

pub fn signing_request(object: &mut Map, _: Step<'_>, notes: &mut Notes) {
    let Some(spec) = map_in(object, "spec") else {
        return;
    };
    spec.fill("usages", json!(["digital signature", "key encipherment"]));
    let mut usages = HashSet::default();
    if let Some(Value::Array(listed)) = spec.get_mut("usages") {
        listed.retain(|usage| usages.insert(usage.text().to_owned()));
    }
    if !matches!(
        spec.field("signerName").text(),
        "" | "kubernetes.io/legacy-unknown"
    ) {
        return;
    }
    let (at, is_node) = (
        FieldPath::of("spec.signerName"),
        is_from_node(spec.field("request").text()),
    );
    let signer = match (
        usages.contains("client auth"),
        usages.contains("server auth"),
        is_node,
    ) {
        (true, false, true) => "kubernetes.io/kube-apiserver-client-kubelet",
        (false, true, true) => "kubernetes.io/kubelet-serving",
        (true, false, false) => "kubernetes.io/kube-apiserver-client",
        _ => {
            return notes
                .refuse(at, "v1 needs a signer, and no built-in one issues this kind of certificate; name yours");
        }
    };
    spec.insert("signerName".into(), signer.into());
    notes.warn(
        at,
        format!("set to `{signer}`, going by the request's subject and usages: v1 needs a signer"),
    );
}

/// Whether a PEM request names the organisation of kubelets, which its DER holds as plain text.
fn is_from_node(request: &str) -> bool {
    let pem = BASE64_STANDARD
        .decode(request.replace(['\r', '\n'], ""))
        .unwrap_or_default();
    let body: String = String::from_utf8_lossy(&pem)
        .lines()
        .filter(|line| !line.starts_with('-'))
        .collect();
    BASE64_STANDARD
        .decode(body)
        .is_ok_and(|der| memchr::memmem::find(&der, b"system:nodes").is_some())
}

/// Before v1, zero shares meant the default of 30, unless v1beta3's annotation said otherwise.
pub fn priority_level(object: &mut Map, step: Step<'_>, _: &mut Notes) {
    const SHARES: &str = "nominalConcurrencyShares";
    const MEANS_ZERO: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
    if !matches!(step.new_version(), "v1beta3" | "v1") {
        return;
    }
    let annotations =
        map_in(object, "metadata").and_then(|metadata| map_in(metadata, "annotations"));
    let means_zero = annotations
        .and_then(|annotations| annotations.take(MEANS_ZERO))
        .is_some();
    let Some(limited) = map_in(object, "spec").and_then(|spec| map_in(spec, "limited")) else {
        return;
    };
    limited.rename("assuredConcurrencyShares", SHARES);
    if means_zero {
        limited.fill(SHARES, 0);
    } else if limited.field(SHARES) == 0 {
        limited.insert(SHARES.into(), 30.into());
    }
}

/// v1alpha1 kept its fields in a `spec`.
pub fn runtime_class(object: &mut Map, step: Step<'_>, _: &mut Notes) {
    if step.old_version() == "v1alpha1"
        && let Some(Value::Object(mut spec)) = object.take("spec")
    {
        spec.rename("runtimeHandler", "handler");
        object.extend(spec);
    }
}

/// v1 checks on create what v1beta1 did not. Who reported an event, and when, cannot be made up.
pub fn event(object: &mut Map, _: Step<'_>, notes: &mut Notes) {
    for key in [
        "eventTime",
        "reportingController",
        "reportingInstance",
        "action",
        "reason",
        "type",
    ] {
        if object.field(key).is_zero() {
            notes.refuse(FieldPath::of(key), "events.k8s.io/v1 needs this field");
        }
    }
    map_in(object, "series").and_then(|series| series.take("state"));
    for key in [
        "deprecatedCount",
        "deprecatedFirstTimestamp",
        "deprecatedLastTimestamp",
        "deprecatedSource",
    ] {
        if object.take(key).is_some_and(|value| !value.is_zero()) {
            notes.note(
                FieldPath::of(key),
                "removed: events.k8s.io/v1 refuses it in a new event",
            );
        }
    }
}
