//! The warnings that several kinds have in common.

use foldhash::HashSet;

use crate::diagnostic::Diagnostic;
use crate::server::admission_codes::SERVER_WARNING;
use crate::server::node::Node;

/// Each with what to use in its place.
const DEPRECATED_NODE_LABELS: [(&str, &str); 6] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    (
        "beta.kubernetes.io/instance-type",
        "node.kubernetes.io/instance-type",
    ),
    (
        "failure-domain.beta.kubernetes.io/region",
        "topology.kubernetes.io/region",
    ),
    (
        "failure-domain.beta.kubernetes.io/zone",
        "topology.kubernetes.io/zone",
    ),
    (
        "node-role.kubernetes.io/master",
        "node-role.kubernetes.io/control-plane",
    ),
];

const RETIRED_VOLUME_SOURCES: [&str; 9] = [
    "cephfs",
    "flocker",
    "gitRepo",
    "glusterfs",
    "photonPersistentDisk",
    "quobyte",
    "rbd",
    "scaleIO",
    "storageos",
];

pub fn warn(node: &Node<'_>, message: impl Into<String>) {
    node.report(Diagnostic::warning(SERVER_WARNING, message));
}

pub fn warn_if_set(node: &Node<'_>, message: &str) {
    if node.is_set() {
        warn(node, message);
    }
}

pub fn node_label(node: &Node<'_>, label: &str) {
    if let Some((_, successor)) = DEPRECATED_NODE_LABELS.iter().find(|(old, _)| *old == label) {
        warn(
            node,
            format!("the label {label} is deprecated; use {successor}"),
        );
    }
}

pub fn node_selector(selector: &Node<'_>) {
    for (label, entry) in selector.entries() {
        node_label(&entry, label);
    }
}

/// `field` is the list of each term that holds its requirements.
pub fn node_terms<'a>(terms: impl Iterator<Item = Node<'a>>, field: &'a str) {
    for requirement in terms.flat_map(|term| term.each(field)) {
        node_label(&requirement.at("key"), requirement.text_at("key"));
    }
}

pub fn volume_source(holder: &Node<'_>) {
    for source in holder.those_set(RETIRED_VOLUME_SOURCES) {
        warn(
            &source,
            "this kind of volume is deprecated, and most nodes no longer mount it",
        );
    }
}

/// `400m` of memory is 0.4 bytes, and is most often a slip for `400M`.
pub fn whole_bytes(amount: &Node<'_>) {
    if amount
        .amount()
        .is_some_and(|nanos| nanos % 1_000_000_000 != 0)
    {
        let warning = Diagnostic::warning(SERVER_WARNING, "is not a whole number of bytes");
        amount.report(warning.with_help("`m` means a thousandth of a byte; mebibytes are `Mi`"));
    }
}

pub fn claim_spec(spec: &Node<'_>) {
    whole_bytes(&spec.at("resources.requests.storage"));
    whole_bytes(&spec.at("resources.limits.storage"));
}

/// Warns at each node whose text an earlier one has.
pub fn repeats<'a>(nodes: impl Iterator<Item = Node<'a>>, message: &str) {
    let mut seen = HashSet::default();
    for node in nodes {
        if node.is_filled() && !seen.insert(node.text()) {
            warn(&node, message);
        }
    }
}
