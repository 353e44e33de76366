//! Holds a pod to the profiles that its namespace names, and checks the labels with which a Namespace does so.

use serde_json::Value;

use super::request::{POD, Request};
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::schema::pods::CONTAINER_LISTS;
use crate::server::admission_codes::{POD_SECURITY_VIOLATION, POD_SECURITY_WARNING};
use crate::server::pod_security::{self, Profile};
use crate::server::rule_codes::UNSUPPORTED_VALUE;
use crate::server::surroundings::NAMESPACE;
use crate::server::write::Admission;

const LABEL_PREFIX: &str = "pod-security.kubernetes.io/";
/// Before this release the plugin was off.
const ON_SINCE: KubeVersion = KubeVersion::v1(23);

pub fn enforce(request: &Request<'_>, body: &Value, admission: &mut Admission) {
    if request.kind == NAMESPACE && request.cluster.version() >= ON_SINCE {
        check_labels(body, request.old, admission);
    }
    if request.kind != POD || request.old.is_some_and(|old| has_same_images(body, old)) {
        return;
    }
    let namespace = request.namespace.unwrap_or_default();
    let labelled = labelled_profile(request, "enforce");
    let enforced = labelled
        .or(request.cluster.pod_security())
        .unwrap_or_default();
    let enforcer = match labelled {
        Some(_) => format!("Namespace {namespace} enforces"),
        None => "the cluster enforces".into(),
    };
    let refusals = breaches(enforced, body, request);
    for (path, rule) in &refusals {
        let problem = Diagnostic::error(
            POD_SECURITY_VIOLATION,
            format!("{enforcer} Pod Security `{enforced}`, which {rule}"),
        );
        admission.problems.push(problem.on_field(path.clone()));
    }

    let warned_of = labelled_profile(request, "warn").unwrap_or_default();
    for (path, rule) in breaches(warned_of, body, request) {
        if refusals.iter().all(|(refused, _)| *refused != path) {
            let message =
                format!("Namespace {namespace} warns of Pod Security `{warned_of}`, which {rule}");
            admission
                .problems
                .push(Diagnostic::warning(POD_SECURITY_WARNING, message).on_field(path));
        }
    }
}

fn labelled_profile(request: &Request<'_>, mode: &str) -> Option<Profile> {
    let namespace = request
        .namespace_object()
        .filter(|_| request.cluster.version() >= ON_SINCE)?;
    let labels = namespace.body.at("metadata.labels");
    let level = labels[format!("{LABEL_PREFIX}{mode}")].as_str()?;
    let version = labels[format!("{LABEL_PREFIX}{mode}-version")].as_str();
    Profile::of(level, version.unwrap_or("latest")).ok()
}

fn breaches(profile: Profile, pod: &Value, request: &Request<'_>) -> Vec<(FieldPath, String)> {
    let Some(level) = profile.level else {
        return Vec::new();
    };
    let release = request.cluster.version();
    let version = profile
        .version
        .map_or(release, |pinned| pinned.min(release));
    let found = pod_security::violations(level, version, &pod["metadata"], &pod["spec"]);
    found
        .into_iter()
        .map(|violation| (violation.path, violation.rule))
        .collect()
}

/// An update is looked at only if it changes an image or the set of containers.
fn has_same_images(new: &Value, old: &Value) -> bool {
    CONTAINER_LISTS.iter().all(|list| {
        let [own, others] = [new, old].map(|pod| {
            pod["spec"][list]
                .items()
                .iter()
                .map(|container| &container["image"])
        });
        own.eq(others)
    })
}

fn check_labels(namespace: &Value, old: Option<&Value>, admission: &mut Admission) {
    for (key, value) in namespace.at("metadata.labels").entries() {
        let verdict = match key.strip_prefix(LABEL_PREFIX) {
            _ if old.is_some_and(|old| old.at("metadata.labels")[key] == *value) => continue,
            Some("enforce" | "audit" | "warn") => Profile::of(value.text(), "latest"),
            Some("enforce-version" | "audit-version" | "warn-version") => {
                Profile::of("privileged", value.text())
            }
            _ => continue,
        };
        if let Err(rule) = verdict {
            let path = FieldPath::of("metadata.labels").key(key);
            admission
                .problems
                .push(Diagnostic::error(UNSUPPORTED_VALUE, rule).on_field(path));
        }
    }
}
