//! A container's environment variables.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use super::codes;
use super::downward;
use super::text::no_backsteps;
use crate::kube::gates::Gate;
use crate::kube::syntax::as_prefix;
use crate::kube::syntax::{Verdict, config_key, dns_label, dns_subdomain, require};
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::server::node::Node;

/// The fields of a pod that a variable can take its value from.
const ENV_FIELDS: [&str; 10] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub fn environment(container: &Node<'_>) {
    for entry in container.each("env") {
        variable(&entry);
    }
    for source in container.each("envFrom") {
        env_from(&source);
    }
}

/// Follows `ValidateEnv` and `validateEnvVarValueFrom`.
fn variable(variable: &Node<'_>) {
    let name = variable.at("name");
    variable_name(name.required());

    let Some(source) = variable.get("valueFrom") else {
        return;
    };
    source.forbidden_if(variable.at("value").is_filled(), "together with `value`");
    source.exactly_one_of(&[
        "fieldRef",
        "resourceFieldRef",
        "configMapKeyRef",
        "secretKeyRef",
        "fileKeyRef",
    ]);
    if let Some(file) = source.get("fileKeyRef") {
        variable_name(file.at("key").required());
        file.at("volumeName").required().is(dns_label);
        file.at("path").required().is(no_backsteps);
    }
    if source.text_at("fieldRef.fieldPath") == "status.hostIPs" {
        source.at("fieldRef.fieldPath").needs_feature(
            Gate::PodHostIPs,
            UNSUPPORTED_VALUE,
            "cannot be status.hostIPs",
        );
    }
    downward::references(&source, &ENV_FIELDS);
    for reference in source.those_set(["configMapKeyRef", "secretKeyRef"]) {
        reference.at("name").required().is(dns_subdomain);
        reference.at("key").required().is(config_key);
    }
}

/// Follows `ValidateEnvFrom`.
fn env_from(source: &Node<'_>) {
    variable_name(&source.at("prefix").nonzero());

    source.exactly_one_of(&["configMapRef", "secretRef"]);
    for reference in source.those_set(["configMapRef", "secretRef"]) {
        // The server checks these as prefixes of names, so one may end in `-`.
        let name = reference.at("name");
        name.required().is(|text| as_prefix(text, dns_subdomain));
    }
}

fn variable_name(name: &Node<'_>) {
    name.is(printable_name);
    if name.is_filled()
        && let Err(rule) = identifier_name(name.text())
    {
        name.needs_feature(
            Gate::RelaxedEnvironmentVariableValidation,
            codes::WRONG_FORMAT,
            rule,
        );
    }
}

fn printable_name(name: &str) -> Verdict {
    let is_printable = name.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    require(
        is_printable && !name.contains('='),
        "must be printable ASCII, with no `=`",
    )
}

fn identifier_name(name: &str) -> Verdict {
    config_key(name)?;
    let starts_with_digit = name.starts_with(|first: char| first.is_ascii_digit());
    require(!starts_with_digit, "must not start with a digit")
}
