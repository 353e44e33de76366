//! Converts what a CRD says around its schemas: its versions, their settings and the conversion webhook.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::approval;
use super::repair::UnknownFields;
use super::schema::{self, VersionTraits};
use super::unread::{SCHEMA, drop_unread, drop_unread_below};
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::Shape;
use crate::schema::openapi::KEEP;
use crate::upgrade::codes;
use crate::upgrade::edit::{MapExt, map_in, maps_in};
use crate::upgrade::notes::Notes;
use crate::upgrade::version_change::VersionChange;

const COLUMNS: &str = "additionalPrinterColumns";

/// Something that v1beta1 may say once for all versions, and that v1 says in each.
struct SharedSetting {
    in_spec: &'static str,
    in_version: &'static str,
}

const SHARED: [SharedSetting; 3] = [
    SharedSetting {
        in_spec: "validation",
        in_version: "schema",
    },
    SharedSetting {
        in_spec: "subresources",
        in_version: "subresources",
    },
    SharedSetting {
        in_spec: COLUMNS,
        in_version: COLUMNS,
    },
];

pub fn convert(crd: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    let shape = change
        .target
        .shape_named("apiextensions.v1.CustomResourceDefinition");
    let at = FieldPath::of("spec");
    crd.take("status");
    approval::annotate(crd, notes);
    let Some(spec) = map_in(crd, "spec") else {
        return notes.refuse(
            codes::UNCONVERTIBLE_CRD,
            at,
            "a CRD needs a `spec`, as a map",
        );
    };
    let unknown = if spec.field("preserveUnknownFields") == false {
        UnknownFields::Pruned
    } else {
        UnknownFields::Kept
    };
    if !list_versions(spec, notes) {
        return;
    }
    repair_settings(
        spec,
        unknown,
        shape.child("spec").child("versions").item(),
        notes,
    );
    distribute(spec, unknown, notes);
    if let Some(conversion) = map_in(spec, "conversion") {
        move_webhook(conversion, notes);
    }
    if spec.field("scope").is_zero() {
        spec.set_before("versions", "scope", "Namespaced");
    }
    // An installed CRD stores `true`, and an apply that omits the field leaves it so.
    spec.set_before("versions", "preserveUnknownFields", false);
    drop_unread(crd, shape, &FieldPath::root(), notes);
}

/// Replaces `version` with `versions`, and says whether there is now a list of them.
fn list_versions(spec: &mut Map, notes: &mut Notes) -> bool {
    let version = spec.field("version").clone();
    let versions = spec.field("versions");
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
            codes::UNCONVERTIBLE_CRD,
            FieldPath::of("spec.versions"),
            "a CRD needs `version` as a string, or `versions` as a list of maps",
        );
        return false;
    } else if !version.is_zero() && version != versions[0]["name"] {
        notes.refuse(
            codes::UNCONVERTIBLE_CRD,
            FieldPath::of("spec.version"),
            "this must name the first of `versions`",
        );
    }
    spec.take("version");
    true
}

/// Repairs schemas and columns where they were written, so that each note is given once and at its own line.
fn repair_settings(
    spec: &mut Map,
    unknown: UnknownFields,
    version_shape: &Shape,
    notes: &mut Notes,
) {
    let shares_status = serves_status(spec.field("subresources"));
    let versions = spec.field("versions").items();
    let any_has_status = versions
        .iter()
        .any(|version| serves_status(&version["subresources"]));
    let at = FieldPath::of("spec");
    let shared_traits = VersionTraits {
        unknown,
        has_status: shares_status || any_has_status,
    };
    repair_holder(spec, "validation", shared_traits, version_shape, &at, notes);
    for (index, version) in maps_in(spec.get_mut("versions")) {
        let has_status = shares_status || serves_status(version.field("subresources"));
        let traits = VersionTraits {
            unknown,
            has_status,
        };
        repair_holder(
            version,
            "schema",
            traits,
            version_shape,
            &at.key("versions").index(index),
            notes,
        );
    }
}

fn serves_status(subresources: &Value) -> bool {
    subresources["status"].is_object()
}

/// The holder is the CRD's `spec` or one of its versions, which keep their schemas under different keys.
fn repair_holder(
    holder: &mut Map,
    schema_key: &str,
    traits: VersionTraits,
    version_shape: &Shape,
    at: &FieldPath,
    notes: &mut Notes,
) {
    for (_, column) in maps_in(holder.get_mut(COLUMNS)) {
        column.rename("JSONPath", "jsonPath");
    }
    for SharedSetting { in_version, .. } in SHARED {
        let key = if in_version == "schema" {
            schema_key
        } else {
            in_version
        };
        if let Some(setting) = holder.get_mut(key) {
            drop_unread_below(
                setting,
                version_shape.child(in_version),
                &at.key(key),
                notes,
            );
        }
    }
    let at = at.key(schema_key);
    match holder.get_mut(schema_key) {
        None | Some(Value::Null) => {}
        Some(Value::Object(validation)) => match validation.get_mut(SCHEMA) {
            None | Some(Value::Null) => {}
            Some(Value::Object(root)) => schema::repair(root, traits, &at.key(SCHEMA), notes),
            Some(_) => notes.refuse(codes::UNCONVERTIBLE_CRD, at.key(SCHEMA), "expected a map"),
        },
        Some(_) => notes.refuse(codes::UNCONVERTIBLE_CRD, at, "expected a map"),
    }
}

/// Copies the shared settings into each version, and gives every version a schema.
fn distribute(spec: &mut Map, unknown: UnknownFields, notes: &mut Notes) {
    let mut shared = Vec::new();
    for setting in &SHARED {
        let value = spec.take(setting.in_spec).unwrap_or_default();
        if !value.is_zero() {
            shared.push((setting, value));
        }
    }
    for (index, version) in maps_in(spec.get_mut("versions")) {
        let at = FieldPath::of("spec.versions").index(index);
        for (setting, value) in &shared {
            if !version.field(setting.in_version).is_zero() {
                let message = format!(
                    "no Kubernetes release accepts this together with `spec.{}`",
                    setting.in_spec
                );
                notes.refuse(
                    codes::UNCONVERTIBLE_CRD,
                    at.key(setting.in_version),
                    message,
                );
            }
            version.insert(setting.in_version.into(), value.clone());
        }
        if version.field("schema")[SCHEMA].is_null() {
            if unknown == UnknownFields::Pruned && version.field("served") == true {
                notes.refuse(
                    codes::UNCONVERTIBLE_CRD,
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
    let at = FieldPath::of("spec.conversion");
    if conversion.field("strategy") != "Webhook" {
        for key in ["webhookClientConfig", "conversionReviewVersions"] {
            let value = conversion.take(key).unwrap_or_default();
            if !value.is_zero() {
                notes.refuse(
                    codes::UNCONVERTIBLE_CRD,
                    at.key(key),
                    "no Kubernetes release accepts this without `strategy: Webhook`",
                );
            }
        }
        return;
    }
    let bundle = conversion.field("webhookClientConfig")["caBundle"].text();
    if !bundle.is_empty() && !holds_certificate(bundle) {
        let message =
            "this is no certificate; the CRD is not served until something injects a real bundle";
        notes.note(
            codes::PLACEHOLDER_CA_BUNDLE,
            at.keys("webhookClientConfig.caBundle"),
            message,
        );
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

fn holds_certificate(encoded: &str) -> bool {
    let decoded = BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], ""));
    decoded.is_ok_and(|pem| String::from_utf8_lossy(&pem).contains("BEGIN CERTIFICATE"))
}
