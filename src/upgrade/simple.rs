//! Kinds whose versions differ in a field or two.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use serde_json::{Value, json};

use super::codes;
use super::edit::{MapExt, map_below, map_in, maps_in};
use super::notes::Notes;
use super::version_change::VersionChange;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

/// An empty selector chose no pod, and in v1 chooses all. This is the server's own spelling of the old meaning.
pub fn disruption_budget(object: &mut Map, _: VersionChange<'_>, notes: &mut Notes) {
    let Some(selector) = map_below(object, "spec.selector") else {
        return;
    };
    if selector.field("matchLabels").is_zero() && selector.field("matchExpressions").is_zero() {
        let never = json!({"key": "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match", "operator": "Exists"});
        selector.insert("matchExpressions".into(), json!([never]));
        let message = "an empty selector chose no pod but in v1 chooses all, so it now asks for a label that no pod has";
        notes.note(
            codes::VALUE_RESPELT,
            FieldPath::of("spec.selector"),
            message,
        );
    }
}

/// In v1alpha1 a subject had an `apiVersion`, and the user `*` meant everyone who is logged in.
pub fn binding(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    if change.old_version() != "v1alpha1" {
        return;
    }
    for (index, subject) in maps_in(object.get_mut("subjects")) {
        subject.take("apiVersion");
        if subject.field("kind") == "User" && subject.field("name") == "*" {
            subject.insert("kind".into(), "Group".into());
            subject.insert("name".into(), "system:authenticated".into());
            notes.note(
                codes::VALUE_RESPELT,
                FieldPath::of("subjects").index(index),
                "the user `*` is now the group `system:authenticated`",
            );
        }
    }
}

pub fn access_review(object: &mut Map, _: VersionChange<'_>, _: &mut Notes) {
    if let Some(spec) = map_in(object, "spec") {
        spec.rename("group", "groups");
    }
}

pub fn signing_request(object: &mut Map, _: VersionChange<'_>, notes: &mut Notes) {
    let Some(spec) = map_in(object, "spec") else {
        return;
    };
    spec.fill("usages", json!(["digital signature", "key encipherment"]));
    remove_repeated_usages(spec);
    let has_signer = !matches!(
        spec.field("signerName").text(),
        "" | "kubernetes.io/legacy-unknown"
    );
    if has_signer {
        return;
    }
    let at = FieldPath::of("spec.signerName");
    let Some(signer) = built_in_signer(spec) else {
        let message =
            "v1 needs a signer, and no built-in one issues this kind of certificate; name yours";
        notes.refuse(codes::CONVERSION_NEEDS_INPUT, at, message);
        return;
    };
    spec.insert("signerName".into(), signer.into());
    notes.warn(
        codes::SIGNER_INFERRED,
        at,
        format!("set to `{signer}`, going by the request's subject and usages: v1 needs a signer"),
    );
}

fn remove_repeated_usages(spec: &mut Map) {
    if let Some(Value::Array(usages)) = spec.get_mut("usages") {
        let mut seen = HashSet::default();
        usages.retain(|usage| seen.insert(usage.text().to_owned()));
    }
}

/// The signer of Kubernetes' own that issues this kind of certificate.
fn built_in_signer(spec: &Map) -> Option<&'static str> {
    let usages = spec.field("usages").items();
    let is_for_client = usages.iter().any(|usage| usage == "client auth");
    let is_for_server = usages.iter().any(|usage| usage == "server auth");
    let is_for_node = is_from_node(spec.field("request").text());
    if is_for_client && !is_for_server {
        if is_for_node {
            Some("kubernetes.io/kube-apiserver-client-kubelet")
        } else {
            Some("kubernetes.io/kube-apiserver-client")
        }
    } else if is_for_server && !is_for_client && is_for_node {
        Some("kubernetes.io/kubelet-serving")
    } else {
        None
    }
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
pub fn priority_level(object: &mut Map, change: VersionChange<'_>, _: &mut Notes) {
    const SHARES: &str = "nominalConcurrencyShares";
    const MEANS_ZERO: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
    if !matches!(change.new_version(), "v1beta3" | "v1") {
        return;
    }
    let means_zero = match map_below(object, "metadata.annotations") {
        Some(annotations) => annotations.take(MEANS_ZERO).is_some(),
        None => false,
    };
    let Some(limited) = map_below(object, "spec.limited") else {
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
pub fn runtime_class(object: &mut Map, change: VersionChange<'_>, _: &mut Notes) {
    if change.old_version() == "v1alpha1"
        && let Some(Value::Object(mut spec)) = object.take("spec")
    {
        spec.rename("runtimeHandler", "handler");
        object.extend(spec);
    }
}

/// v1 checks on create what v1beta1 did not. Who reported an event, and when, cannot be made up.
pub fn event(object: &mut Map, _: VersionChange<'_>, notes: &mut Notes) {
    for key in [
        "eventTime",
        "reportingController",
        "reportingInstance",
        "action",
        "reason",
        "type",
    ] {
        if object.field(key).is_zero() {
            notes.refuse(
                codes::CONVERSION_NEEDS_INPUT,
                FieldPath::of(key),
                "events.k8s.io/v1 needs this field",
            );
        }
    }
    if let Some(series) = map_in(object, "series") {
        series.take("state");
    }
    for key in [
        "deprecatedCount",
        "deprecatedFirstTimestamp",
        "deprecatedLastTimestamp",
        "deprecatedSource",
    ] {
        let removed = object.take(key).unwrap_or_default();
        if !removed.is_zero() {
            notes.note(
                codes::OBSOLETE_FIELD_REMOVED,
                FieldPath::of(key),
                "removed: events.k8s.io/v1 refuses it in a new event",
            );
        }
    }
}
