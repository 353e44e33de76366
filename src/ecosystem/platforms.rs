//! What particular platforms and operators are known to do to the fields of a manifest.

use serde_json::Value;

use super::managers;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};

/// A controller that appends items of its own to a list.
struct Appender {
    /// The start of its field manager's name.
    manager: &'static str,
    is_own_item: fn(&Value) -> bool,
}

const APPENDERS: &[Appender] = &[
    // AKS keeps webhooks away from its own namespaces (cert-manager/cert-manager#5381).
    Appender {
        manager: "admissionsenforcer",
        is_own_item: |item| {
            item["key"] == "control-plane"
                || item["key"].text().starts_with("kubernetes.azure.com/")
        },
    },
    // OpenShift gives each service account a Secret for its own registry. Which controller does so depends on the release.
    Appender {
        manager: "openshift-controller-manager",
        is_own_item: is_registry_secret,
    },
    Appender {
        manager: "openshift.io/image-registry-pull-secrets",
        is_own_item: is_registry_secret,
    },
];

fn is_registry_secret(item: &Value) -> bool {
    item["name"].text().contains("-dockercfg-")
}

/// Whether these are items that a platform adds. `None` if no platform that is known has written the object.
pub fn adds_items(live: &Object, items: &[&Value]) -> Option<bool> {
    let has_written =
        |appender: &&Appender| managers::names(live).any(|name| name.starts_with(appender.manager));
    let appender = APPENDERS.iter().find(has_written)?;
    Some(items.iter().all(|item| (appender.is_own_item)(item)))
}

/// A controller that writes its resources back without their zero values.
struct ZeroDropper {
    group: &'static str,
    kinds: &'static [&'static str],
    /// The fields that are pointers in its Go types, or free-form, so that a zero in them stays and says something.
    kept: &'static [&'static str],
}

const ZERO_DROPPERS: &[ZeroDropper] = &[
    // argoproj/argo-cd#4501
    ZeroDropper {
        group: "argoproj.io",
        kinds: &["Application", "AppProject"],
        kept: &[
            "automated",
            "enabled",
            "limit",
            "orphanedResources",
            "revisionHistoryLimit",
            "warn",
        ],
    },
];

/// Whether the controller of this kind drops this value, which holds nothing but zeros.
pub fn drops_zero(live: &Object, path: &FieldPath, value: &Value) -> bool {
    let is_for_kind =
        |row: &&ZeroDropper| row.group == live.group() && row.kinds.contains(&live.kind());
    let Some(row) = ZERO_DROPPERS.iter().find(is_for_kind) else {
        return false;
    };
    let mut keys = path.segments().iter().filter_map(Segment::as_key);
    let is_free_form = keys.clone().any(|key| key == "valuesObject");
    !is_free_form
        && keys.next_back().is_some_and(|key| !row.kept.contains(&key))
        && !holds_any_key(value, row.kept)
}

fn holds_any_key(value: &Value, keys: &[&str]) -> bool {
    value
        .entries()
        .any(|(key, inner)| keys.contains(&key.as_str()) || holds_any_key(inner, keys))
}
