//! Finds ignore rules in the files where people already keep them.

use serde_json::{Value, json};

use super::decode;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::drift::Settings;
use crate::object::{Origin, ValueExt};
use crate::path::FieldPath;
use crate::yaml::{self, Parsed, Source};

/// (kind, where its rules are, their key there).
const HOSTS: &[(&str, &str, &str)] = &[
    ("Application", "spec", "ignoreDifferences"),
    ("ApplicationSet", "spec.template.spec", "ignoreDifferences"),
    ("HelmRelease", "spec.driftDetection", "ignore"),
    ("Kustomization", "spec", "ignore"),
];

/// From dryrig Apps, Argo CD and Flux objects, a map like `spec.drift`, or a bare list of either tool's entries.
pub fn read_drift_settings(
    source: Source,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(Settings, Origin)>, Failed> {
    let name = source.name().to_owned();
    let mut found = Vec::new();
    for Parsed { document, value } in yaml::read(source, diagnostics)? {
        if let Some((settings, written)) = settings_in(&value, Origin::new(document)) {
            found
                .push(decode(&settings, &written, diagnostics).map(|settings| (settings, written)));
        }
    }
    if found.is_empty() {
        diagnostics.push(
            Diagnostic::warning(Code::UNSORTED, "this file holds no ignore rules").in_file(name),
        );
    }
    found.into_iter().collect()
}

fn settings_in(value: &Value, origin: Origin) -> Option<(Value, Origin)> {
    let inside = |path: &str| origin.inside(&FieldPath::of(path));
    match value["kind"].as_str() {
        Some("App") => Some((value["spec"].get("drift")?.clone(), inside("spec.drift"))),
        Some(kind) => {
            let (_, parent, key) = HOSTS.iter().find(|(host, ..)| *host == kind)?;
            Some((json!({*key: value.at(parent).get(key)?}), inside(parent)))
        }
        None if value.is_array() => {
            let key = if value[0].get("paths").is_some() {
                "ignore"
            } else {
                "ignoreDifferences"
            };
            Some((
                json!({key: value}),
                origin.linking(FieldPath::of(key), FieldPath::root()),
            ))
        }
        None => Some(value.get("drift").map_or_else(
            || (value.clone(), inside("")),
            |drift| (drift.clone(), inside("drift")),
        )),
    }
}
