//! A container's environment variables.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use super::downward;
use crate::kube::KubeVersion;
use crate::kube::syntax::as_prefix;
use crate::kube::syntax::{Verdict, config_key, dns_subdomain, require};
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
    name.required()
        .is(|text| variable_name(text, variable.release()));

    let Some(source) = variable.get("valueFrom") else {
        return;
    };
    source.forbidden_if(variable.at("value").is_filled(), "together with `value`");
    // A server with that feature off drops `fileKeyRef` unread.
    if !source.has("fileKeyRef") {
        source.exactly_one_of(&[
            "fieldRef",
            "resourceFieldRef",
            "configMapKeyRef",
            "secretKeyRef",
        ]);
    }
    downward::references(&source, &ENV_FIELDS);
    for reference in source.those_set(["configMapKeyRef", "secretKeyRef"]) {
        reference.at("name").required().is(dns_subdomain);
        reference.at("key").required().is(config_key);
    }
}

/// Follows `ValidateEnvFrom`.
fn env_from(source: &Node<'_>) {
    let prefix = source.at("prefix").nonzero();
    prefix.is(|text| variable_name(text, source.release()));

    source.exactly_one_of(&["configMapRef", "secretRef"]);
    for reference in source.those_set(["configMapRef", "secretRef"]) {
        // The server checks these as prefixes of names, so one may end in `-`.
        let name = reference.at("name");
        name.required().is(|text| as_prefix(text, dns_subdomain));
    }
}

fn variable_name(name: &str, release: KubeVersion) -> Verdict {
    if release >= KubeVersion::v1(32) {
        let is_printable = name.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        return require(
            is_printable && !name.contains('='),
            "must be printable ASCII, with no `=`",
        );
    }
    config_key(name)?;
    let starts_with_digit = name.starts_with(|first: char| first.is_ascii_digit());
    require(!starts_with_digit, "must not start with a digit")
}
