//! A step's `rules` file, which tells the scripts what they cannot see in an object. `scripts/main.awk` reads it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::heirs::Heirs;
use crate::data::View;
use crate::drift::Entry;
use crate::ecosystem::kubectl::LAST_APPLIED;
use crate::kube::GroupKind;
use crate::kube::go_json;
use crate::merge::{FieldSet, Layout};
use crate::object::{Object, ValueExt};
use crate::plan::schema_change::SchemaField;
use crate::schema::{Resource, Shape};
use crate::select::pattern::Hop;

/// The keys that lead to a field.
type Route = &'static [&'static str];

/// Fields that the server rewrites by itself, so that undoing a patch leaves them alone.
const SERVER_FIELDS: &[Route] = &[
    &["metadata", "generation"],
    &["metadata", "managedFields"],
    &["metadata", "resourceVersion"],
    &[
        "metadata",
        "annotations",
        "deprecated.daemonset.template.generation",
    ],
];

/// Fields of any object whose change is nobody's edit. A deletion honours finalizers, and so loses nothing by them.
const BOOKKEEPING: &[Route] = &[
    &["metadata", "deletionGracePeriodSeconds"],
    &["metadata", "deletionTimestamp"],
    &["metadata", "finalizers"],
    &["status"],
];

/// A field that Kubernetes' own controllers fill in once an object exists.
struct Filled {
    kind: GroupKind<'static>,
    route: Route,
    when: fn(&Value) -> bool,
}

const FILLED: &[Filled] = &[
    Filled {
        kind: GroupKind::new("apps", "Deployment"),
        route: &[
            "metadata",
            "annotations",
            "deployment.kubernetes.io/revision",
        ],
        when: always,
    },
    Filled {
        kind: GroupKind::core("Pod"),
        route: &["spec", "nodeName"],
        when: always,
    },
    Filled {
        kind: GroupKind::core("Secret"),
        route: &["data"],
        when: is_account_token,
    },
    Filled {
        kind: GroupKind::core("Secret"),
        route: &[
            "metadata",
            "annotations",
            "kubernetes.io/service-account.uid",
        ],
        when: is_account_token,
    },
    Filled {
        kind: GroupKind::core("ServiceAccount"),
        route: &["secrets"],
        when: always,
    },
    Filled {
        kind: GroupKind::new("rbac.authorization.k8s.io", "ClusterRole"),
        route: &["rules"],
        when: is_aggregated,
    },
];

fn always(_: &Value) -> bool {
    true
}

fn is_account_token(secret: &Value) -> bool {
    secret["type"] == "kubernetes.io/service-account-token"
}

fn is_aggregated(role: &Value) -> bool {
    role["aggregationRule"].is_object()
}

pub fn of(entry: &Entry<'_>, resource: Resource<'_>, heirs: &Heirs<'_>) -> Vec<String> {
    let mut lines = vec![rule(
        "deployer",
        &[heirs.usual.operation, heirs.usual.manager],
    )];
    for heir in &heirs.candidates {
        lines.push(rule("candidate", &[heir.operation, heir.manager]));
    }
    if let Some(secret) = entry.desired.filter(|desired| desired.is("", "Secret")) {
        for (key, _) in secret.view().at("stringData").entries() {
            lines.push(rule("text", &[&format!("f:{key}")]));
        }
    }
    for route in SERVER_FIELDS {
        lines.push(rule("server", route));
    }
    if resource.has_status || resource.is_builtin() {
        lines.push(rule("server", &["status"]));
    }
    for route in BOOKKEEPING {
        lines.push(rule("controller", route));
    }
    let object = entry.desired.or(entry.live);
    let body = &*object.map_or(View::NULL, Object::view).value();
    for filled in FILLED {
        if filled.kind == GroupKind::of_identity(&entry.identity) && (filled.when)(body) {
            lines.push(rule("controller", filled.route));
        }
    }
    if let (Some(prediction), Some(live)) = (&entry.prediction, entry.live) {
        let live = live.opened();
        let entries = live.body().at("metadata.managedFields").items();
        let recorded: FieldSet<'_> = entries.iter().map(|entry| &entry["fieldsV1"]).collect();
        let mut lists = BTreeSet::new();
        add_keyed_lists(
            &prediction.live().value(),
            resource.shape,
            &recorded,
            "",
            &mut lists,
        );
        add_keyed_lists(
            &prediction.predicted().value(),
            resource.shape,
            &recorded,
            "",
            &mut lists,
        );
        lines.extend(lists);
    }
    lines
}

/// The lines for the fields that a replacement has and its manifest lacks. No deployer may own those, or its next apply
/// would remove them.
pub fn carried(replacement: &Value, manifest: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for parent in [
        "metadata",
        "metadata.labels",
        "metadata.annotations",
        "spec",
    ] {
        for (key, value) in replacement.at(parent).entries() {
            // kubectl's record is its deployer's own.
            if value.is_object() || manifest.at(parent).get(key).is_some() || key == LAST_APPLIED {
                continue;
            }
            let keys = parent.split('.').chain([key.as_str()]);
            let tokens: Vec<String> = keys.map(|key| key_token(&format!("f:{key}"))).collect();
            lines.push(format!("carried\t{}", tokens.join("\t")));
        }
    }
    lines
}

/// The line for a field that a step adds to a CRD, with its default if that is a scalar.
pub fn added(field: &SchemaField) -> String {
    let default = field
        .default
        .as_ref()
        .filter(|value| !value.is_object() && !value.is_array());
    let mut line = format!(
        "added\t{}",
        default.map(as_kubectl_prints).unwrap_or_default()
    );
    for hop in field.pattern.hops() {
        line.push('\t');
        match hop {
            Hop::Key(key) => line += &key_token(key),
            _ => line.push('*'),
        }
    }
    line
}

fn rule(word: &str, route: &[&str]) -> String {
    let keys: Vec<String> = route.iter().map(|key| key_token(key)).collect();
    format!("{word}\t{}", keys.join("\t"))
}

/// Adds a line for each list whose items have an identity. Where the schema is not at hand, `recorded` shows which.
fn add_keyed_lists(
    value: &Value,
    shape: &Shape,
    recorded: &FieldSet<'_>,
    route: &str,
    lines: &mut BTreeSet<String>,
) {
    for (key, child) in value.entries() {
        if child.is_object() || child.is_array() {
            let inner_route = format!("{route}\t{}", key_token(key));
            add_keyed_lists(
                child,
                shape.child(key),
                &recorded.field(key),
                &inner_route,
                lines,
            );
        }
    }
    if !value.is_array() {
        return;
    }
    let keys = match Layout::of(shape, &[recorded]) {
        Layout::Atomic => return,
        Layout::Set => String::new(),
        Layout::Keyed(keys) => keys.join(","),
    };
    // A CRD chooses these names, and one with a line break must not start a rule of its own.
    if keys.contains(char::is_control) {
        return;
    }
    lines.insert(format!("list\t{keys}{route}"));
    let item_route = format!("{route}\t*");
    for item in value.items() {
        add_keyed_lists(item, shape.item(), &FieldSet::default(), &item_route, lines);
    }
}

fn key_token(key: &str) -> String {
    as_kubectl_prints(&key.into())
}

/// The scripts compare JSON by its spelling, and Go escapes five characters that need no escape.
pub fn as_kubectl_prints(value: &Value) -> String {
    go_json::escape(format!("{value:#}"))
}
