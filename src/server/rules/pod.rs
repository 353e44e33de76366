//! Pods and pod templates.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::container::{self, all_containers};
use super::text::{ip, unpadded};
use super::{addresses, codes, metadata, resources, scheduling, security, volume};
use crate::kube::gates::Gate;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain, qualified_name, require};
use crate::server::node::{Node, no_repeats};

const APPARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

/// What makes pods from a template, as far as that changes the rules.
#[derive(Clone, Copy)]
pub enum PodOwner<'a> {
    /// It adds a volume for each of its claim templates, and overwrites `hostname` and `subdomain`.
    StatefulSet { claims: &'a [&'a str] },
    /// The pod is made as it is written.
    Other,
}

/// Follows `ValidatePodCreate`.
pub fn pod(pod: &Node<'_>) {
    let spec = pod.at("spec");
    annotations(&pod.at("metadata.annotations"), &spec);
    pod_spec(&spec, PodOwner::Other);
    for container in all_containers(&spec) {
        container.at("image").is(unpadded);
    }
    for volume in spec.each("volumes").filter(|volume| volume.has("image")) {
        volume.at("image.reference").required();
    }
    if spec.at("schedulingGates").is_filled() {
        let node_name = spec.at("nodeName").nonzero();
        node_name.forbidden("while there are scheduling gates");
    }
}

/// Follows `ValidatePodTemplate`.
pub fn pod_template(object: &Node<'_>) {
    template(&object.at("template"), PodOwner::Other);
}

/// Follows `ValidatePodTemplateSpec`.
pub fn template(template: &Node<'_>, owner: PodOwner<'_>) {
    let spec = template.at("spec");
    metadata::labels_and_annotations(&template.at("metadata"));
    annotations(&template.at("metadata.annotations"), &spec);
    pod_spec(&spec, owner);
}

/// Follows `ValidatePodSpec`.
fn pod_spec(spec: &Node<'_>, owner: PodOwner<'_>) {
    spec.at("containers").required();
    let ephemeral = spec.at("ephemeralContainers").nonzero();
    ephemeral.forbidden("until the pod runs");
    no_repeats(all_containers(spec).map(|container| container.at("name")));

    let added_claims = match owner {
        PodOwner::StatefulSet { claims } => claims,
        PodOwner::Other => &[],
    };
    let volumes = volume::volumes(spec, added_claims);
    container::containers(spec, &volumes);
    container::init_containers(spec, &volumes);
    resources::pod(spec);
    security::pod(spec);
    scheduling::pod(spec);

    for field in ["serviceAccountName", "nodeName", "priorityClassName"] {
        spec.at(field).nonzero().is(dns_subdomain);
    }
    spec.at("runtimeClassName").is(dns_subdomain);
    if matches!(owner, PodOwner::Other) {
        spec.at("hostname").nonzero().is(dns_label);
        spec.at("subdomain").nonzero().is(dns_label);
    }
    spec.at("activeDeadlineSeconds").within(1..=i32::MAX.into());
    for gate in spec.each("readinessGates") {
        gate.at("conditionType").required().is(qualified_name);
    }
    for alias in spec.each("hostAliases") {
        addresses::strict_ip(alias.at("ip").required().is(ip));
        alias.at("hostnames").all(dns_subdomain);
    }
    host_name_override(spec);
    dns_config(spec);
}

/// Follows `validatePodHostName`.
fn host_name_override(spec: &Node<'_>) {
    let Some(name) = spec.get("hostnameOverride") else {
        return;
    };
    name.forbidden_if(
        spec.is_true("setHostnameAsFQDN"),
        "together with `setHostnameAsFQDN`",
    );
    name.forbidden_if(spec.is_true("hostNetwork"), "together with `hostNetwork`");
    name.is(dns_subdomain)
        .is(|text| require(text.len() <= 64, "must be at most 64 characters"));
}

/// Follows `validatePodDNSConfig`.
fn dns_config(spec: &Node<'_>) {
    let servers = spec.at("dnsConfig.nameservers");
    if spec.text_at("dnsPolicy") == "None" {
        servers.required_here("with `dnsPolicy: None`");
    }
    servers.at_most(3).all(ip);
    for server in servers.items() {
        addresses::strict_ip(&server);
    }

    let searches = spec.at("dnsConfig.searches");
    searches.at_most(32);
    searches.all(search_domain);
    for domain in searches.items() {
        let name = domain.text();
        if let Err(rule) = dns_subdomain(name.strip_suffix('.').unwrap_or(name)) {
            domain.needs_feature(Gate::RelaxedDNSSearchValidation, codes::WRONG_FORMAT, rule);
        }
    }
    // The server measures the domains with a space between each two.
    let with_spaces: usize = searches.items().map(|domain| domain.text().len() + 1).sum();
    if with_spaces.saturating_sub(1) > 2048 {
        searches.fail_as(
            codes::WRONG_LENGTH,
            "must be at most 2048 characters in all",
        );
    } else if searches.count() > 6 || with_spaces.saturating_sub(1) > 256 {
        searches.needs_feature(
            Gate::ExpandedDNSConfig,
            codes::WRONG_LENGTH,
            "must have at most 6 domains and 256 characters",
        );
    }

    for option in spec.each("dnsConfig.options") {
        option.at("name").required();
    }
}

fn search_domain(domain: &str) -> Verdict {
    let name = domain.strip_suffix('.').unwrap_or(domain);

    if domain == "." {
        return Ok(());
    }
    let labels: Vec<String> = name.split('.').map(without_underscores).collect();
    dns_subdomain(&labels.join("."))
}

/// A label of a search domain may start with `_`, and may have one wherever it could have `-`.
fn without_underscores(label: &str) -> String {
    label.strip_prefix('_').unwrap_or(label).replace('_', "-")
}

/// Follows `ValidatePodSpecificAnnotations`. These are the annotations that the server itself reads.
fn annotations(annotations: &Node<'_>, spec: &Node<'_>) {
    let names = LazyCell::new(|| container_names(spec));
    for (key, value) in annotations.entries() {
        if let Some(name) = key.strip_prefix(APPARMOR_PREFIX) {
            if !names.contains(name) {
                value.fail_as(
                    codes::UNDECLARED_NAME,
                    "the key names no container of this pod",
                );
            }
            value.nonzero().is(profile_name);
        } else if key == POD_SECCOMP || key.starts_with(CONTAINER_SECCOMP_PREFIX) {
            if value.text() != "docker/default" {
                value.is(profile_name);
            }
        } else if key == DELETION_COST {
            value.is(deletion_cost);
        }
    }
}

fn container_names<'a>(spec: &Node<'a>) -> HashSet<&'a str> {
    all_containers(spec)
        .map(|container| container.text_at("name"))
        .collect()
}

fn profile_name(profile: &str) -> Verdict {
    let is_built_in = matches!(profile, "runtime/default" | "unconfined");
    require(
        is_built_in || profile.starts_with("localhost/"),
        "must be `runtime/default`, `unconfined` or `localhost/NAME`",
    )
}

fn deletion_cost(cost: &str) -> Verdict {
    let is_plain = cost == "0" || !cost.starts_with(['+', '0']);
    require(
        is_plain && cost.parse::<i32>().is_ok(),
        "must be a whole number that fits in 32 bits",
    )
}
