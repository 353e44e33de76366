//! What `upgrade --check` finds in the objects of some files, be they manifests or a dump.

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::drift;
use crate::ecosystem::kubectl::LAST_APPLIED;
use crate::ecosystem::managers;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::lifecycle;
use crate::server::Cluster;
use crate::upgrade::codes::DEPRECATED_API;
use crate::upgrade::{self, Finding, Outdated, Unserved};

/// Built-in APIs that are deprecated with no end in sight, each with the release that said so and what to use.
const DEPRECATED_FOR_GOOD: [(&str, u16, &str); 2] = [
    (
        "ComponentStatus",
        19,
        "the components' own health endpoints",
    ),
    ("Endpoints", 33, "discovery.k8s.io/v1 EndpointSlice"),
];

/// What can be converted where it is written.
pub fn written(objects: &[&Object], cluster: &Cluster<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for object in objects {
        for outdated in upgrade::outdated(object, cluster.version()) {
            findings.push(Finding::new(
                object,
                cluster.identity(object).namespace,
                outdated,
            ));
        }
    }
    findings
}

/// What a dump shows to have been deployed with a removed API, and so to need converting where it came from.
pub fn deployed(
    objects: &[&Object],
    cluster: &Cluster<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for object in objects {
        if let Some((outdated, source)) = outdated_when_applied(object, cluster.version()) {
            let finding = Finding::new(object, cluster.identity(object).namespace, outdated);
            findings.push(Finding {
                found_in: Some(source),
                ..finding
            });
        }
    }
    for record in drift::current_releases(objects) {
        let Ok(manifests) = drift::manifests_of_release(record, diagnostics) else {
            continue;
        };
        let name = record.label("name").unwrap_or(record.name());
        for finding in written(&Vec::from_iter(&manifests), cluster) {
            findings.push(Finding {
                location: record.origin().locate(&FieldPath::of("metadata.name")),
                found_in: Some(format!("the Helm release {name}")),
                ..finding
            });
        }
    }
    findings
}

/// A removed version in kubectl's record of the last manifest, or else in the server's record of an apply.
fn outdated_when_applied(live: &Object, target: KubeVersion) -> Option<(Outdated, String)> {
    let find = |api_version: &Value, path: FieldPath| {
        let differs = api_version != live.api_version();
        Outdated::find(api_version.text(), live.kind(), target, || path).filter(|_| differs)
    };
    let recorded = live
        .annotation(LAST_APPLIED)
        .and_then(|record| serde_json::from_str::<Value>(record).ok());
    if let Some(outdated) = recorded.and_then(|manifest| {
        find(
            &manifest["apiVersion"],
            FieldPath::of("metadata.annotations").key(LAST_APPLIED),
        )
    }) {
        return Some((outdated, "the manifest that kubectl last applied".into()));
    }
    let entries = managers::entries(live).iter().enumerate();
    entries
        .filter(|(_, entry)| entry["operation"] == "Apply")
        .find_map(|(index, entry)| {
            let path = FieldPath::of("metadata.managedFields")
                .index(index)
                .key("apiVersion");
            let source = format!("the manifest that {} last applied", entry["manager"].text());
            Some((find(&entry["apiVersion"], path)?, source))
        })
}

/// The custom resources whose CRD does not serve their version.
pub fn unserved(objects: &[&Object], cluster: &Cluster<'_>) -> Vec<Unserved> {
    let check = |object: &&Object| {
        let kind = cluster
            .catalog()
            .custom_kind(object.group(), object.kind())?;
        let served = kind.versions().iter().filter(|version| version.served);
        let served: Vec<String> = served.map(|version| version.name.clone()).collect();
        let is_served = served.iter().any(|version| version == object.version());
        (!is_served).then(|| Unserved::new(object, cluster.identity(object).namespace, served))
    };
    objects.iter().filter_map(check).collect()
}

/// A warning for an object whose API the target still serves, and has deprecated.
pub fn deprecation(object: &Object, cluster: &Cluster<'_>) -> Option<Diagnostic> {
    let message = match cluster.catalog().custom_kind(object.group(), object.kind()) {
        Some(kind) => kind
            .deprecation(object.version())
            .filter(|_| unserved(&[object], cluster).is_empty())?,
        None => builtin_deprecation(object, cluster.version())?,
    };
    Some(object.warning(DEPRECATED_API, &FieldPath::of("apiVersion"), message))
}

fn builtin_deprecation(object: &Object, target: KubeVersion) -> Option<String> {
    let (api_version, kind) = (object.api_version(), object.kind());
    // The control plane makes Endpoints for every Service, and a dump holds those.
    let is_written = !object.is_stored();
    if let Some((_, since, successor)) = DEPRECATED_FOR_GOOD
        .iter()
        .find(|(name, ..)| object.is("", name))
    {
        let since = KubeVersion::v1(*since);
        return (is_written && since <= target)
            .then(|| format!("{api_version} {kind} is deprecated since {since}; use {successor}"));
    }
    let removed = lifecycle::find(api_version, kind)
        .filter(|api| api.is_served_by(target))?
        .removed?;
    let advice = match lifecycle::newest_served(object.group(), kind, removed) {
        Some(successor) if successor.since <= target => format!("use {}", successor.api_version),
        Some(successor) => format!(
            "{} takes its place from {}",
            successor.api_version, successor.since
        ),
        None => "it has no successor".into(),
    };
    Some(format!(
        "{api_version} {kind} is removed in Kubernetes {removed}; {advice}"
    ))
}
