//! Pods and pod templates.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::text::{ip, unpadded};
use super::{container, metadata, resources, scheduling, security, volume};
use crate::kube::KubeVersion;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain, qualified_name, require};
use crate::server::node::{Node, no_repeats};

pub fn pod(pod: &Node<'_>) {
    let spec = pod.at("spec");
    annotations(&pod.at("metadata.annotations"), &spec);
    pod_spec(&spec, None);
    for container in containers(&spec) {
        container.at("image").is(unpadded);
    }
    spec.at("nodeName").nonzero().forbidden_if(
        spec.at("schedulingGates").is_filled(),
        "while there are scheduling gates",
    );
}

pub fn pod_template(object: &Node<'_>) {
    template(&object.at("template"), None);
}

/// `claims` is set for a StatefulSet, and names the volumes that it adds.
pub fn template(template: &Node<'_>, claims: Option<&[&str]>) {
    metadata::labels_and_annotations(&template.at("metadata"));
    annotations(&template.at("metadata.annotations"), &template.at("spec"));
    pod_spec(&template.at("spec"), claims);
}

pub fn containers<'a>(spec: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    spec.each("containers").chain(spec.each("initContainers"))
}

fn pod_spec(spec: &Node<'_>, claims: Option<&[&str]>) {
    spec.at("containers").required();
    spec.at("ephemeralContainers")
        .nonzero()
        .forbidden_if(true, "until the pod runs");
    no_repeats(containers(spec).map(|container| container.at("name")));
    let volumes = volume::volumes(spec, claims.unwrap_or_default());
    container::containers(spec, &volumes);
    resources::pod(spec);
    security::pod(spec);
    scheduling::pod(spec);
    for field in ["serviceAccountName", "nodeName", "priorityClassName"] {
        spec.at(field).nonzero().is(dns_subdomain);
    }
    spec.at("runtimeClassName").is(dns_subdomain);
    // A StatefulSet overwrites both.
    for field in ["hostname", "subdomain"]
        .into_iter()
        .filter(|_| claims.is_none())
    {
        spec.at(field).nonzero().is(dns_label);
    }
    spec.at("activeDeadlineSeconds").within(1..=i32::MAX.into());
    for gate in spec.each("readinessGates") {
        gate.at("conditionType").required().is(qualified_name);
    }
    for alias in spec.each("hostAliases") {
        alias.at("ip").required().is(ip);
        alias.at("hostnames").all(dns_subdomain);
    }
    dns(spec);
}

fn dns(spec: &Node<'_>) {
    let servers = spec.at("dnsConfig.nameservers");
    servers
        .required_if(
            spec.text_at("dnsPolicy") == "None",
            "with `dnsPolicy: None`",
        )
        .at_most(3)
        .all(ip);
    let searches = spec.at("dnsConfig.searches");
    searches
        .at_most(32)
        .all(|domain| search_domain(domain, spec.release()));
    let length: usize = searches.items().map(|domain| domain.text().len() + 1).sum();
    searches.fail_if(length > 2049, "must be at most 2048 characters in all");
    spec.each("dnsConfig.options")
        .for_each(|option| option.requires(&["name"]));
}

fn search_domain(domain: &str, release: KubeVersion) -> Verdict {
    let name = domain.strip_suffix('.').unwrap_or(domain);
    if release < KubeVersion::v1(33) {
        return dns_subdomain(name);
    }
    let labels: Vec<_> = name
        .split('.')
        .map(|label| label.strip_prefix('_').unwrap_or(label).replace('_', "-"))
        .collect();
    if domain == "." {
        Ok(())
    } else {
        dns_subdomain(&labels.join("."))
    }
}

/// The annotations that the server itself reads.
fn annotations(annotations: &Node<'_>, spec: &Node<'_>) {
    let names = LazyCell::new(|| {
        containers(spec)
            .map(|container| container.text_at("name"))
            .collect::<HashSet<_>>()
    });
    for (key, value) in annotations.entries() {
        if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
            value
                .fail_if(
                    !names.contains(name),
                    "the key names no container of this pod",
                )
                .is(apparmor_profile);
        } else if key == "seccomp.security.alpha.kubernetes.io/pod"
            || key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
        {
            value.is(|profile| {
                if profile == "docker/default" {
                    Ok(())
                } else {
                    named_profile(profile)
                }
            });
        } else if key == "controller.kubernetes.io/pod-deletion-cost" {
            value.is(|cost| {
                let is_plain = cost == "0" || !cost.starts_with(['+', '0']);
                require(
                    is_plain && cost.parse::<i32>().is_ok(),
                    "must be a whole number that fits in 32 bits",
                )
            });
        }
    }
}

fn apparmor_profile(profile: &str) -> Verdict {
    if profile.is_empty() {
        Ok(())
    } else {
        named_profile(profile)
    }
}

fn named_profile(profile: &str) -> Verdict {
    let holds =
        matches!(profile, "runtime/default" | "unconfined") || profile.starts_with("localhost/");
    require(
        holds,
        "must be `runtime/default`, `unconfined` or `localhost/NAME`",
    )
}
