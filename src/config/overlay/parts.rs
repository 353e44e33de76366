//! Puts an App's `defaults` under each of its parts.

use super::merge::merge;
use super::node::{Effect, Node};
use super::route::Route;

/// An init container has these only if it is a sidecar, with `restartPolicy: Always`.
const LONG_RUNNING_ONLY: [&str; 5] = [
    "lifecycle",
    "livenessProbe",
    "readinessProbe",
    "resizePolicy",
    "startupProbe",
];

/// The pod's fields for which a part also has a key of its own.
const ALSO_ON_PART: [&str; 4] = [
    "automountServiceAccountToken",
    "imagePullSecrets",
    "initContainers",
    "volumes",
];

/// Returns whether there was a part to take them.
pub fn apply_defaults(defaults: &Node, spec: &mut Node) -> bool {
    let uses_juju = spec.get("juju").is_some_and(|juju| !juju.is_removal());
    let Some(entries) = spec.entries_mut() else {
        return false;
    };
    let mut parts = Vec::new();
    for (key, node) in entries {
        match key.as_str() {
            _ if node.is_removal() => {}
            // Juju's operator is fixed, and would refuse nearly every default.
            "operator" if uses_juju => {}
            "operator" => {
                if let Some(container) = present(defaults, "container") {
                    put_under(container.clone(), node, &Route::part());
                }
                parts.push(node);
            }
            "workload" => parts.push(node),
            "workloads" => {
                let named = node.entries_mut().into_iter().flatten();
                parts.extend(named.map(|(_, part)| part));
            }
            _ => {}
        }
    }
    parts.retain(|part| !part.is_removal());
    let has_parts = !parts.is_empty();
    for part in parts {
        if let Some(pod) = present(defaults, "pod") {
            apply_pod(pod.clone(), part);
        }
        if let Some(account) = present(defaults, "serviceAccount") {
            apply_account(account.clone(), part);
        }
        if let Some(container) = present(defaults, "container") {
            apply_container(container, part);
        }
    }
    has_parts
}

fn present<'n>(map: &'n Node, key: &str) -> Option<&'n Node> {
    map.get(key).filter(|node| !node.is_removal())
}

fn apply_pod(mut pod: Node, part: &mut Node) {
    let takes_defaults = part
        .get("pod")
        .is_none_or(|own| own.effect == Effect::Merge);
    // The part's own word wins, whichever of the two keys it has used.
    for key in ALSO_ON_PART {
        if takes_defaults
            && part.get(key).is_some()
            && let Some(default) = pod.take(key)
        {
            put_under_key(default, part, key);
        }
    }
    put_under_key(pod, part, "pod");
}

fn apply_account(mut account: Node, part: &mut Node) {
    // An account that exists already is only named, so what describes a rendered one is not for it.
    if *part.scalar_at("serviceAccount.create") == false
        && let Some(entries) = account.entries_mut()
    {
        entries.retain(|key, _| key == "name");
    }
    put_under_key(account, part, "serviceAccount");
}

fn apply_container(default: &Node, part: &mut Node) {
    if let Some(containers) = part.get_mut("containers") {
        let route = Route::part().key("containers");
        for container in containers.items_mut() {
            if !container.is_removal() {
                put_under(default.clone(), container, &route);
            }
        }
    }
    apply_to_init_containers(default, part);
    if let Some(pod) = part.get_mut("pod") {
        apply_to_init_containers(default, pod);
    }
}

fn apply_to_init_containers(default: &Node, holder: &mut Node) {
    let Some(containers) = holder.get_mut("initContainers") else {
        return;
    };
    let route = Route::part().key("initContainers");
    for container in containers.items_mut() {
        if container.is_removal() {
            continue;
        }
        let mut default = default.clone();
        if container.scalar_at("restartPolicy") != "Always" {
            for key in LONG_RUNNING_ONLY {
                default.take(key);
            }
        }
        put_under(default, container, &route);
    }
}

/// For a part or a container, which stays where it was declared. If it replaces anything, that is the base's.
fn put_under(mut default: Node, declared: &mut Node, route: &Route) {
    if runs_another_command(declared, &default) {
        default.take("args");
    }
    let mut upper = declared.clone();
    upper.effect = Effect::Merge;
    declared.content = merge(default, upper, route).content;
}

/// The default arguments are meant for the default command, as an image's are for its entrypoint.
fn runs_another_command(container: &Node, default: &Node) -> bool {
    let own = container.scalar_at("command");
    let usual = default.scalar_at("command");
    !own.is_null() && !usual.is_null() && own != usual
}

fn put_under_key(default: Node, part: &mut Node, key: &str) {
    let Some(entries) = part.entries_mut() else {
        return;
    };
    let merged = match entries.get(key) {
        Some(own) => merge(default, own.clone(), &Route::part().key(key)),
        None => default,
    };
    entries.insert(key.to_owned(), merged);
}
