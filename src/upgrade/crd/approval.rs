//! Kubernetes' own groups need an annotation that links to their review, or admits that there was none.

use serde_json::Value;

use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::upgrade::codes;
use crate::upgrade::edit::MapExt;
use crate::upgrade::notes::Notes;

const APPROVAL: &str = "api-approved.kubernetes.io";

pub fn annotate(crd: &mut Map, notes: &mut Notes) {
    let group = crd.field("spec")["group"].text();
    let approval = crd.field("metadata")["annotations"][APPROVAL].text();
    let is_protected = is_in_domain(group, "k8s.io") || is_in_domain(group, "kubernetes.io");
    if !is_protected || approval.starts_with("unapproved") || is_url(approval) {
        return;
    }
    let reason = if approval.is_empty() {
        "converted from v1beta1"
    } else {
        approval
    };
    let value = format!("unapproved, {reason}");
    let metadata = crd.entry("metadata").or_insert(Value::Null);
    if let Some(annotations) = metadata.map_at("annotations") {
        annotations.insert(APPROVAL.into(), value.into());
        let at = FieldPath::of("metadata.annotations").key(APPROVAL);
        let message = "set to `unapproved`: v1 needs this annotation in Kubernetes' own groups";
        notes.note(codes::CRD_MARKED_UNAPPROVED, at, message);
    }
}

fn is_in_domain(group: &str, domain: &str) -> bool {
    group
        .strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Whether the text has a scheme and a host.
fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else {
        return false;
    };
    let host = rest.split(['/', '?']).next().unwrap_or_default();
    let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    is_scheme && !host.is_empty() && !host.contains(char::is_whitespace)
}
