//! Pods and their templates. This follows `pkg/api/pod/warnings.go`.

use foldhash::{HashMap, HashSet};

use super::shared::{self, repeats, warn, warn_if_set};
use crate::kube::KubeVersion;
use crate::schema::pods::CONTAINER_LISTS;
use crate::server::node::Node;

const IDLE_ANNOTATIONS: [&str; 3] = [
    "scheduler.alpha.kubernetes.io/critical-pod",
    "security.alpha.kubernetes.io/sysctls",
    "security.alpha.kubernetes.io/unsafe-sysctls",
];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const MATCHES_NO_POD: &str = "has no `labelSelector`, and so matches no pod";

/// `pod` has the `metadata` and the `spec`.
pub fn template(pod: &Node<'_>) {
    let spec = pod.at("spec");
    let containers: Vec<Node<'_>> = CONTAINER_LISTS
        .iter()
        .flat_map(|list| spec.each(list))
        .collect();
    annotations(&pod.at("metadata.annotations"), &spec, &containers);
    scheduling(&spec);
    for volume in spec.each("volumes") {
        shared::volume_source(&volume);
        shared::claim_spec(&volume.at("ephemeral.volumeClaimTemplate.spec"));
        projected_paths(&volume);
    }
    repeats(
        spec.each("hostAliases").map(|alias| alias.at("ip")),
        "repeats an earlier address",
    );
    for secret in spec
        .each("imagePullSecrets")
        .filter(|secret| secret.text_at("name").is_empty())
    {
        warn(&secret, "names no Secret");
    }
    repeats(
        spec.each("imagePullSecrets")
            .map(|secret| secret.at("name")),
        "repeats an earlier name",
    );
    let grace = spec.at("terminationGracePeriodSeconds");
    if grace.number().is_some_and(|seconds| seconds < 0) {
        warn(&grace, "is negative, and counts as 1");
    }
    for each in &containers {
        container(each);
    }
    ports(&containers);
}

fn annotations(annotations: &Node<'_>, spec: &Node<'_>, containers: &[Node<'_>]) {
    for key in IDLE_ANNOTATIONS {
        warn_if_set(
            &annotations.entry(key),
            "this annotation no longer does anything",
        );
    }
    let states = |name: &str, field: &str| {
        let named = containers
            .iter()
            .filter(|container| container.text_at("name") == name);
        named
            .map(|container| container.at("securityContext").has(field))
            .next()
    };
    for (key, entry) in annotations.entries() {
        let lacks_seccomp_field =
            match key.strip_prefix("container.seccomp.security.alpha.kubernetes.io/") {
                Some(name) => states(name, "seccompProfile") == Some(false),
                None => {
                    key == "seccomp.security.alpha.kubernetes.io/pod"
                        && !spec.has("securityContext.seccompProfile")
                }
            };
        if lacks_seccomp_field {
            warn(
                &entry,
                "this annotation no longer does anything; use `seccompProfile`",
            );
        }
        if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/")
            && annotations.release() >= KubeVersion::v1(30)
            && states(name, "appArmorProfile") == Some(false)
            && !spec.has("securityContext.appArmorProfile")
        {
            warn(
                &entry,
                "this annotation is deprecated; use `appArmorProfile`",
            );
        }
    }
}

fn scheduling(spec: &Node<'_>) {
    shared::node_selector(&spec.at("nodeSelector"));
    let on_nodes = spec.at("affinity.nodeAffinity");
    shared::node_terms(
        on_nodes.at(REQUIRED).each("nodeSelectorTerms"),
        "matchExpressions",
    );
    shared::node_terms(on_nodes.each(PREFERRED), "preference.matchExpressions");

    let mut selecting: Vec<Node<'_>> = spec.each("topologySpreadConstraints").collect();
    for constraint in &selecting {
        shared::node_label(
            &constraint.at("topologyKey"),
            constraint.text_at("topologyKey"),
        );
    }
    for side in spec.those_set(["affinity.podAffinity", "affinity.podAntiAffinity"]) {
        selecting.extend(side.each(REQUIRED));
        selecting.extend(
            side.each(PREFERRED)
                .map(|weighted| weighted.at("podAffinityTerm")),
        );
    }
    for term in selecting.iter().filter(|term| !term.has("labelSelector")) {
        warn(term, MATCHES_NO_POD);
    }
}

/// Two files of one volume collide if they have one path, or if one's path is a folder of the other's.
fn projected_paths(volume: &Node<'_>) {
    let mut paths = Vec::new();
    for source in volume.those_set(["configMap", "secret", "downwardAPI"]) {
        paths.extend(source.each("items").map(|item| item.at("path")));
    }
    for projection in volume.each("projected.sources") {
        if projection.count() == 0 {
            warn(&projection, "has no source");
        }
        for (_, source) in projection.entries() {
            paths.extend(
                source
                    .each("items")
                    .map(|item| item.at("path"))
                    .chain(source.get("path")),
            );
        }
    }
    let mut files = HashSet::default();
    let mut folders = HashSet::default();
    for path in paths {
        let file = path.text().trim_end_matches('/');
        let above: Vec<&str> = file
            .match_indices('/')
            .map(|(end, _)| &file[..end])
            .collect();
        if !files.insert(file)
            || folders.contains(file)
            || above.iter().any(|folder| files.contains(folder))
        {
            warn(&path, "overlaps an earlier path of this volume");
        }
        folders.extend(above);
    }
}

fn container(container: &Node<'_>) {
    for side in container.those_set(["resources.requests", "resources.limits"]) {
        for amount in side.those_set(["memory", "ephemeral-storage"]) {
            shared::whole_bytes(&amount);
        }
    }
    let mut seen = HashSet::default();
    for variable in container.each("env") {
        let name = variable.text_at("name");
        if !seen.insert(name) {
            warn(
                &variable,
                format!("hides an earlier variable {name}, which an apply may drop"),
            );
        }
    }
}

fn ports(containers: &[Node<'_>]) {
    // Two host ports may lead to one port of the pod. A port with none overlaps every other.
    let mut on_host: HashMap<(Option<i64>, &str), HashSet<Option<i64>>> = HashMap::default();
    for port in containers
        .iter()
        .flat_map(|container| container.each("ports"))
    {
        let earlier = on_host
            .entry((port.at("containerPort").number(), port.text_at("protocol")))
            .or_default();
        let host_port = port.at("hostPort").number();
        let overlaps = earlier.contains(&None) || (host_port.is_none() && !earlier.is_empty());
        let is_repeat = !earlier.insert(host_port) && !port.has("hostIP");
        if overlaps || is_repeat {
            warn(
                &port,
                "repeats the number and the protocol of an earlier port of this pod",
            );
        }
    }
    if containers
        .first()
        .is_some_and(|first| first.release() >= KubeVersion::v1(33))
    {
        let names = containers
            .iter()
            .flat_map(|container| container.each("ports"))
            .map(|port| port.at("name"));
        repeats(
            names,
            "an earlier port of this pod has this name, and Services and probes find only that one",
        );
    }
}
