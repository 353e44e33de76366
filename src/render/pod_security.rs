//! `spec.podSecurity`: fills in what the profile needs where a pod leaves it out, and reports what still breaks it.

use serde_json::{Value, json};

use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::{self, CONTAINER_LISTS};
use crate::server::admission_codes::POD_SECURITY_VIOLATION;
use crate::server::pod_security::{self, Level, Violation};

/// Pods have had a field for their seccomp profile since this release.
const SECCOMP_FIELD_SINCE: KubeVersion = KubeVersion::v1(19);

/// Holds every pod among these objects to a profile, and returns an error for each field that breaks it.
pub fn enforce(level: Level, version: KubeVersion, objects: &mut [Object]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for object in objects {
        let Some(workload) = pods::workload(object) else {
            continue;
        };
        // A Rollout may borrow a Deployment's template. Any other workload without one is left for validation to report.
        if !object.body().at(workload.template)["spec"].is_object() {
            continue;
        }
        if level == Level::Restricted
            && let Some(template) = object.body_mut().at_mut(workload.template)
        {
            restrict(template, version);
        }
        let template = object.body().at(workload.template);
        let found =
            pod_security::violations(level, version, &template["metadata"], &template["spec"]);
        for violation in causes(found) {
            let path = FieldPath::of(workload.template).join(violation.path.segments());
            let message = format!("`podSecurity: {level}` {}", violation.rule);
            errors.push(object.error(POD_SECURITY_VIOLATION, &path, message));
        }
    }
    errors
}

/// A field stays unset only where a stated one rules it out, so mending the stated ones mends the others too.
fn causes(mut violations: Vec<Violation>) -> Vec<Violation> {
    if violations.iter().any(|violation| !violation.is_omission) {
        violations.retain(|violation| !violation.is_omission);
    }
    violations
}

/// Nothing is filled in that would contradict the pod, so that it is still valid, and starts, if its violations are allowed.
fn restrict(template: &mut Value, version: KubeVersion) {
    let takes_seccomp = version >= SECCOMP_FIELD_SINCE && !has_other_seccomp_annotation(template);
    let spec = &mut template["spec"];
    require_non_root(spec);
    // The server refuses the other settings in a Windows pod.
    if spec.at("os.name") == "windows" {
        return;
    }
    if takes_seccomp {
        fill(
            spec,
            "securityContext",
            "seccompProfile",
            json!({"type": "RuntimeDefault"}),
        );
    }
    for_each_container(spec, restrict_container);
}

/// The server refuses a pod whose field disagrees with this older annotation.
fn has_other_seccomp_annotation(template: &Value) -> bool {
    let profile = &template.at("metadata.annotations")["seccomp.security.alpha.kubernetes.io/pod"];
    !matches!(profile.text(), "" | "runtime/default" | "docker/default")
}

/// The kubelet does not start a container that has both `runAsUser: 0` and `runAsNonRoot`.
fn require_non_root(spec: &mut Value) {
    let pod_user = spec.at("securityContext.runAsUser").as_i64();
    let is_root = |container: &Value| {
        let own_user = container.at("securityContext.runAsUser").as_i64();
        own_user.or(pod_user) == Some(0)
    };
    let mut containers = CONTAINER_LISTS.iter().flat_map(|list| spec[list].items());
    if !containers.any(is_root) {
        fill(spec, "securityContext", "runAsNonRoot", true.into());
        return;
    }
    for_each_container(spec, |container| {
        if !is_root(container) {
            fill(container, "securityContext", "runAsNonRoot", true.into());
        }
    });
}

fn restrict_container(container: &mut Value) {
    let context = &container["securityContext"];
    if context["privileged"] == true {
        return;
    }
    // This capability always lets a process gain privileges.
    let mut added = context.at("capabilities.add").items().iter();
    let always_escalates = added.any(|name| matches!(name.text(), "SYS_ADMIN" | "CAP_SYS_ADMIN"));
    if !always_escalates {
        fill(
            container,
            "securityContext",
            "allowPrivilegeEscalation",
            false.into(),
        );
    }
    fill(
        container,
        "securityContext.capabilities",
        "drop",
        json!(["ALL"]),
    );
}

fn for_each_container(spec: &mut Value, change: impl Fn(&mut Value)) {
    for list in CONTAINER_LISTS {
        let Some(containers) = spec.get_mut(list) else {
            continue;
        };
        for container in containers.items_mut() {
            change(container);
        }
    }
}

/// Sets a key of the map at `path`, unless it has a value. Something other than a map is left for validation to report.
fn fill(holder: &mut Value, path: &str, key: &str, value: Value) {
    let Some(map) = holder.map_at(path) else {
        return;
    };
    let slot = map.entry(key).or_insert(Value::Null);
    // The server does not tell an empty list from none.
    if slot.is_null() || slot.as_array().is_some_and(Vec::is_empty) {
        *slot = value;
    }
}
