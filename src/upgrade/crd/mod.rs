//! CustomResourceDefinition, from v1beta1 to v1.
//!
//! Two rules decide every repair. Safe: a resource that was valid stays valid and is stored whole.
//! Tight: as much validation is kept as that allows.

mod extensions;
mod junctors;
mod keywords;
mod schema;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::edit::{MapExt, map_in, maps_in};
use super::notes::Notes;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::KEEP;
use crate::schema::{Shape, shape_named};
use schema::{Rules, Unknown};

const APPROVAL: &str = "api-approved.kubernetes.io";
const SCHEMA: &str = "openAPIV3Schema";
const COLUMNS: &str = "additionalPrinterColumns";
/// What v1beta1 may say once for all versions, and the key in a version that says it in v1.
const SHARED: [(&str, &str); 3] = [
    ("validation", "schema"),
    ("subresources", "subresources"),
    (COLUMNS, COLUMNS),
];

pub fn convert(crd: &mut Map, notes: &mut Notes) {
    let at = FieldPath::of("spec");
    crd.take("status");
    approve(crd, notes);
    let Some(spec) = map_in(crd, "spec") else {
        return notes.refuse(at, "a CRD needs a `spec`, as a map");
    };
    let unknown = if spec.field("preserveUnknownFields") == false {
        Unknown::Pruned
    } else {
        Unknown::Kept
    };
    if !list_versions(spec, notes) {
        return;
    }
    repair_settings(spec, unknown, notes);
    distribute(spec, unknown, notes);
    if let Some(conversion) = map_in(spec, "conversion") {
        move_webhook(conversion, notes);
    }
    if spec.field("scope").is_zero() {
        spec.set_before("versions", "scope", "Namespaced");
    }
    // An installed CRD stores `true`, and an apply that omits the field leaves it so.
    spec.set_before("versions", "preserveUnknownFields", false);
    drop_unread(
        crd,
        &shape_named("apiextensions.v1.CustomResourceDefinition"),
        &FieldPath::root(),
        notes,
    );
}

/// Kubernetes' own groups need an annotation that links to their review, or admits that there was none.
fn approve(crd: &mut Map, notes: &mut Notes) {
    let group = crd.field("spec")["group"].text();
    let is_below = |domain: &str| {
        group
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let approval = crd.field("metadata")["annotations"][APPROVAL].text();
    let has_host = |(scheme, rest): (&str, &str)| {
        let host = rest.split(['/', '?']).next().unwrap_or_default();
        let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b));
        is_scheme && !host.is_empty() && !host.contains(char::is_whitespace)
    };
    let is_valid =
        approval.starts_with("unapproved") || approval.split_once("://").is_some_and(has_host);
    if is_valid || !(is_below("k8s.io") || is_below("kubernetes.io")) {
        return;
    }
    let value = format!(
        "unapproved, {}",
        if approval.is_empty() {
            "converted from v1beta1"
        } else {
            approval
        }
    );
    if let Some(annotations) = crd
        .entry("metadata")
        .or_insert(Value::Null)
        .map_at("annotations")
    {
        annotations.insert(APPROVAL.into(), value.into());
        let message = "set to `unapproved`: v1 needs this annotation in Kubernetes' own groups";
        notes.note(FieldPath::of("metadata.annotations").key(APPROVAL), message);
    }
}

/// Replaces `version` with `versions`, and says whether there is now a list of them.
fn list_versions(spec: &mut Map, notes: &mut Notes) -> bool {
    let (version, versions) = (spec.field("version").clone(), spec.field("versions"));
    if versions.is_zero() && !version.text().is_empty() {
        spec.take("versions");
        // Where the schema stood, the change reads as little more than an indent.
        let anchor = if spec.has("validation") {
            "validation"
        } else {
            "version"
        };
        spec.set_after(
            anchor,
            "versions",
            json!([{"name": version, "served": true, "storage": true}]),
        );
    } else if versions.items().is_empty() || !versions.items().iter().all(Value::is_object) {
        notes.refuse(
            FieldPath::of("spec.versions"),
            "a CRD needs `version` as a string, or `versions` as a list of maps",
        );
        return false;
    } else if !version.is_zero() && version != versions[0]["name"] {
        notes.refuse(
            FieldPath::of("spec.version"),
            "this must name the first of `versions`",
        );
    }
    spec.take("version");
    true
}

/// Repairs schemas and columns where they were written, so that each note is given once and at its own line.
fn repair_settings(spec: &mut Map, unknown: Unknown, notes: &mut Notes) {
    let serves_status = |holder: &Value| holder["status"].is_object();
    let shared_status = serves_status(spec.field("subresources"));
    let any_status = spec
        .field("versions")
        .items()
        .iter()
        .any(|version| serves_status(&version["subresources"]));
    let at = FieldPath::of("spec");
    repair_holder(
        spec,
        "validation",
        Rules {
            unknown,
            has_status: shared_status || any_status,
        },
        &at,
        notes,
    );
    for (index, version) in maps_in(spec.get_mut("versions")) {
        let rules = Rules {
            unknown,
            has_status: shared_status || serves_status(version.field("subresources")),
        };
        repair_holder(
            version,
            "schema",
            rules,
            &at.key("versions").index(index),
            notes,
        );
    }
}

fn repair_holder(
    holder: &mut Map,
    schema_key: &str,
    rules: Rules,
    at: &FieldPath,
    notes: &mut Notes,
) {
    for (_, column) in maps_in(holder.get_mut(COLUMNS)) {
        column.rename("JSONPath", "jsonPath");
    }
    let version = shape_named("apiextensions.v1.CustomResourceDefinitionVersion");
    for (key, in_version) in [
        (schema_key, "schema"),
        ("subresources", "subresources"),
        (COLUMNS, COLUMNS),
    ] {
        if let Some(setting) = holder.get_mut(key) {
            drop_unread_below(setting, version.child(in_version), &at.key(key), notes);
        }
    }
    let at = at.key(schema_key);
    match holder.get_mut(schema_key) {
        None | Some(Value::Null) => {}
        Some(Value::Object(validation)) => match validation.get_mut(SCHEMA) {
            None | Some(Value::Null) => {}
            Some(Value::Object(root)) => schema::repair(root, rules, &at.key(SCHEMA), notes),
            Some(_) => notes.refuse(at.key(SCHEMA), "expected a map"),
        },
        Some(_) => notes.refuse(at, "expected a map"),
    }
}

/// Copies the shared settings into each version, and gives every version a schema.
fn distribute(spec: &mut Map, unknown: Unknown, notes: &mut Notes) {
    let shared = SHARED.map(|(key, _)| spec.take(key).filter(|setting| !setting.is_zero()));
    for (index, version) in maps_in(spec.get_mut("versions")) {
        let at = FieldPath::of("spec.versions").index(index);
        for ((top, key), setting) in SHARED.iter().zip(&shared) {
            let Some(setting) = setting else { continue };
            if !version.field(key).is_zero() {
                notes.refuse(
                    at.key(key),
                    format!("no Kubernetes release accepts this together with `spec.{top}`"),
                );
            }
            version.insert((*key).into(), setting.clone());
        }
        if version.field("schema")[SCHEMA].is_null() {
            if unknown == Unknown::Pruned && version.field("served") == true {
                notes.refuse(
                    at,
                    "with `preserveUnknownFields: false`, every served version needs a schema",
                );
            }
            version.insert(
                "schema".into(),
                json!({SCHEMA: {"type": "object", KEEP: true}}),
            );
        }
    }
}

fn move_webhook(conversion: &mut Map, notes: &mut Notes) {
    const KEYS: [&str; 2] = ["webhookClientConfig", "conversionReviewVersions"];
    let at = FieldPath::of("spec.conversion");
    if conversion.field("strategy") != "Webhook" {
        for key in KEYS
            .into_iter()
            .filter(|key| conversion.take(key).is_some_and(|value| !value.is_zero()))
        {
            notes.refuse(
                at.key(key),
                "no Kubernetes release accepts this without `strategy: Webhook`",
            );
        }
        return;
    }
    let bundle = conversion.field("webhookClientConfig")["caBundle"].text();
    if !bundle.is_empty() && !pem_holds(bundle, "BEGIN CERTIFICATE") {
        let message =
            "this is no certificate; the CRD is not served until something injects a real bundle";
        notes.note(at.keys("webhookClientConfig.caBundle"), message);
    }
    // Never `v1`: the webhook may not speak it.
    if conversion.field("conversionReviewVersions").is_zero() {
        conversion.insert("conversionReviewVersions".into(), json!(["v1beta1"]));
    }
    conversion.rename("webhookClientConfig", "webhook.clientConfig");
    conversion.rename(
        "conversionReviewVersions",
        "webhook.conversionReviewVersions",
    );
}

fn pem_holds(encoded: &str, label: &str) -> bool {
    let decoded = BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], ""));
    decoded.is_ok_and(|pem| String::from_utf8_lossy(&pem).contains(label))
}

/// Old servers dropped unknown fields unread, and today's kubectl fails on them. Schemas have rules of their own.
fn drop_unread(map: &mut Map, shape: &Shape, at: &FieldPath, notes: &mut Notes) {
    let Some(object) = shape.object() else { return };
    map.retain(|key, value| match object.child(key) {
        None => {
            notes.note(at.key(key), keywords::UNREAD);
            false
        }
        Some(shape) => {
            if key != SCHEMA && key != "managedFields" {
                drop_unread_below(value, shape, &at.key(key), notes);
            }
            true
        }
    });
}

fn drop_unread_below(value: &mut Value, shape: &Shape, at: &FieldPath, notes: &mut Notes) {
    match value {
        Value::Object(map) => drop_unread(map, shape, at, notes),
        list => maps_in(Some(list))
            .for_each(|(index, item)| drop_unread(item, shape.item(), &at.index(index), notes)),
    }
}
