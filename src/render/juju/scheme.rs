//! Juju's labels and annotations, in their current and legacy spellings.

use crate::config::StringMap;
use crate::render::build::{Stamp, map_of, merged};
use crate::render::names::{self, shorten};

/// A label or annotation key.
#[derive(Clone, Copy)]
pub struct Key {
    pub current: &'static str,
    pub legacy: &'static str,
}

const fn key(current: &'static str, legacy: &'static str) -> Key {
    Key { current, legacy }
}

pub const APP: Key = key("app.kubernetes.io/name", "juju-app");
pub const MODEL: Key = key("model.juju.is/name", "juju-model");
pub const OPERATOR: Key = key("operator.juju.is/name", "juju-operator");
pub const STORAGE: Key = key("storage.juju.is/name", "juju-storage");
pub const VERSION: Key = key("juju.is/version", "juju-version");
pub const CHARM_VERSION: Key = key(
    "charm.juju.is/modified-version",
    "juju.io/charm-modified-version",
);
pub const UUID: Key = key("app.juju.is/uuid", "juju-app-uuid");
pub const NO_PREFIX: Key = key(
    "model.juju.is/disable-prefix",
    "juju.io/disable-name-prefix",
);

/// The resource tags that are renamed when they become annotations.
const RENAMED_TAGS: [(&str, Key); 2] = [
    (
        "juju-controller-uuid",
        key("controller.juju.is/id", "juju.io/controller"),
    ),
    ("juju-model-uuid", key("model.juju.is/id", "juju-model")),
];

pub fn managed() -> StringMap {
    map_of(&[("app.kubernetes.io/managed-by", "juju")])
}

pub fn pod_security() -> StringMap {
    map_of(&[
        (
            "apparmor.security.beta.kubernetes.io/pod",
            "runtime/default",
        ),
        ("seccomp.security.beta.kubernetes.io/pod", "docker/default"),
    ])
}

pub struct Scheme<'s> {
    pub is_legacy: bool,
    pub app: &'s str,
    pub model: &'s str,
    pub resource_tags: &'s StringMap,
}

impl Scheme<'_> {
    pub fn spell(&self, key: Key) -> &'static str {
        if self.is_legacy {
            key.legacy
        } else {
            key.current
        }
    }

    pub fn annotation(&self, key: Key, value: &str) -> StringMap {
        map_of(&[(self.spell(key), value)])
    }

    pub fn label(&self, key: Key, value: &str) -> StringMap {
        self.annotation(key, &shorten(value, names::LABEL))
    }

    pub fn as_annotations(&self, tags: &StringMap) -> StringMap {
        let renamed = |tag: &str| {
            RENAMED_TAGS
                .iter()
                .find(|(name, _)| *name == tag)
                .map(|(_, key)| self.spell(*key))
        };
        tags.iter()
            .map(|(tag, value)| (renamed(tag).unwrap_or(tag).to_owned(), value.clone()))
            .collect()
    }

    pub fn app_selector(&self) -> StringMap {
        self.label(APP, self.app)
    }

    pub fn operator_selector(&self) -> StringMap {
        let mut selector = self.label(OPERATOR, self.app);
        if !self.is_legacy {
            selector.insert("operator.juju.is/target".into(), "application".into());
        }
        selector
    }

    /// The stamp of objects that belong to the pods with this selector.
    pub fn stamp(&self, selector: StringMap) -> Stamp {
        let labels = if self.is_legacy {
            selector
        } else {
            merged(&[&selector, &managed()])
        };
        Stamp {
            labels,
            annotations: self.as_annotations(self.resource_tags),
        }
    }

    pub fn app_stamp(&self) -> Stamp {
        self.stamp(self.app_selector())
    }

    /// For cluster-scoped objects.
    pub fn global_stamp(&self) -> Stamp {
        self.stamp(merged(&[
            &self.app_selector(),
            &self.label(MODEL, self.model),
        ]))
    }
}
