//! Finds ignore rules in the files where people already keep them.

use serde_json::{Value, json};

use super::codes;
use super::overlay::Overlays;
use super::read::decode;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::drift::Settings;
use crate::kube::GroupKind;
use crate::object::{self, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::yaml::{self, Parsed, Source};

const ARGO_KEY: &str = "ignoreDifferences";
const FLUX_KEY: &str = "ignore";

/// A kind of another tool that holds ignore rules.
struct RuleHost {
    kind: GroupKind<'static>,
    /// The path of the map that holds the rules.
    parent: &'static str,
    /// Their key in that map, which is also their key in `spec.drift`.
    key: &'static str,
}

const HOSTS: &[RuleHost] = &[
    RuleHost {
        kind: GroupKind::new("argoproj.io", "Application"),
        parent: "spec",
        key: ARGO_KEY,
    },
    RuleHost {
        kind: GroupKind::new("argoproj.io", "ApplicationSet"),
        parent: "spec.template.spec",
        key: ARGO_KEY,
    },
    RuleHost {
        kind: GroupKind::new("helm.toolkit.fluxcd.io", "HelmRelease"),
        parent: "spec.driftDetection",
        key: FLUX_KEY,
    },
    RuleHost {
        kind: GroupKind::new("kustomize.toolkit.fluxcd.io", "Kustomization"),
        parent: "spec",
        key: FLUX_KEY,
    },
];

impl RuleHost {
    /// A file of rules is often an excerpt, so a document without an `apiVersion` goes by its kind.
    fn describes(&self, document: &Value) -> bool {
        if document["kind"] != self.kind.kind {
            return false;
        }
        let Some(api_version) = document["apiVersion"].as_str() else {
            return true;
        };
        let (group, _) = object::split_api_version(api_version);
        group == self.kind.group
    }
}

/// Rules in the shape of `spec.drift`, not yet decoded.
struct WrittenRules {
    value: Value,
    origin: Origin,
}

/// Reads dryrig Apps, Argo CD and Flux objects, a map like `spec.drift`, or a bare list of either tool's entries.
pub fn read_drift_settings(
    source: Source,
    overlays: &Overlays,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(Settings, Origin)>, Failed> {
    let name = source.name().to_owned();
    // A faulty document does not stop the reading, so that the problems of the later ones show too.
    let mut results = Vec::new();
    for Parsed { document, value } in yaml::read(source, diagnostics)? {
        let mut written = Object::new(value, Origin::new(document));
        if written.kind() == "App" {
            written = overlays.resolve(written, diagnostics)?;
        }
        if let Some(rules) = rules_in(written.body(), written.origin().clone()) {
            let decoded = decode(&rules.value, &rules.origin, diagnostics);
            results.push(decoded.map(|settings| (settings, rules.origin)));
        }
    }
    if results.is_empty() {
        let problem =
            Diagnostic::warning(codes::NO_IGNORE_RULES, "this file holds no ignore rules");
        diagnostics.push(problem.in_file(name));
    }
    results.into_iter().collect()
}

fn rules_in(document: &Value, origin: Origin) -> Option<WrittenRules> {
    let written_at = |path: &str, value: Value| WrittenRules {
        value,
        origin: origin.inside(&FieldPath::of(path)),
    };
    match document["kind"].as_str() {
        Some("App") => {
            let drift = document["spec"].get("drift")?;
            Some(written_at("spec.drift", drift.clone()))
        }
        Some(_) => {
            let host = HOSTS.iter().find(|host| host.describes(document))?;
            let entries = document.at(host.parent).get(host.key)?;
            Some(written_at(host.parent, json!({host.key: entries})))
        }
        None if document.is_array() => Some(rules_in_list(document, origin)),
        None => match document.get("drift") {
            Some(drift) => Some(written_at("drift", drift.clone())),
            None => Some(written_at("", document.clone())),
        },
    }
}

/// Only Flux's entries have `paths`.
fn rules_in_list(entries: &Value, origin: Origin) -> WrittenRules {
    let is_flux = entries[0].get("paths").is_some();
    let key = if is_flux { FLUX_KEY } else { ARGO_KEY };
    WrittenRules {
        value: json!({key: entries}),
        origin: origin.linking(FieldPath::of(key), FieldPath::root()),
    }
}
