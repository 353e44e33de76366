//! Juju's labels and annotations, in their current and legacy spellings.

use crate::config::StringMap;
use crate::render::names::{self, shorten};
use crate::render::stamp::{MetadataStamp, map_of, merged};

/// A label or annotation key.
#[derive(Clone, Copy)]
pub struct JujuKey {
    pub current: &'static str,
    pub legacy: &'static str,
}

pub const APP: JujuKey = JujuKey {
    current: "app.kubernetes.io/name",
    legacy: "juju-app",
};
pub const MODEL: JujuKey = JujuKey {
    current: "model.juju.is/name",
    legacy: "juju-model",
};
pub const OPERATOR: JujuKey = JujuKey {
    current: "operator.juju.is/name",
    legacy: "juju-operator",
};
pub const STORAGE: JujuKey = JujuKey {
    current: "storage.juju.is/name",
    legacy: "juju-storage",
};
pub const VERSION: JujuKey = JujuKey {
    current: "juju.is/version",
    legacy: "juju-version",
};
pub const CHARM_VERSION: JujuKey = JujuKey {
    current: "charm.juju.is/modified-version",
    legacy: "juju.io/charm-modified-version",
};
pub const UUID: JujuKey = JujuKey {
    current: "app.juju.is/uuid",
    legacy: "juju-app-uuid",
};
pub const NO_PREFIX: JujuKey = JujuKey {
    current: "model.juju.is/disable-prefix",
    legacy: "juju.io/disable-name-prefix",
};
const CONTROLLER_ID: JujuKey = JujuKey {
    current: "controller.juju.is/id",
    legacy: "juju.io/controller",
};
const MODEL_ID: JujuKey = JujuKey {
    current: "model.juju.is/id",
    legacy: "juju-model",
};

/// The label that marks an object as Juju's.
pub fn managed() -> StringMap {
    map_of(&[("app.kubernetes.io/managed-by", "juju")])
}

/// The annotations that Juju gives every pod.
pub fn pod_security() -> StringMap {
    map_of(&[
        (
            "apparmor.security.beta.kubernetes.io/pod",
            "runtime/default",
        ),
        ("seccomp.security.beta.kubernetes.io/pod", "docker/default"),
    ])
}

/// The labels and annotations of one app, in the spelling that its model uses.
pub struct LabelScheme<'s> {
    pub is_legacy: bool,
    pub app: &'s str,
    pub model: &'s str,
    pub resource_tags: &'s StringMap,
}

impl LabelScheme<'_> {
    pub fn spell(&self, key: JujuKey) -> &'static str {
        if self.is_legacy {
            key.legacy
        } else {
            key.current
        }
    }

    pub fn annotation(&self, key: JujuKey, value: &str) -> StringMap {
        map_of(&[(self.spell(key), value)])
    }

    pub fn label(&self, key: JujuKey, value: &str) -> StringMap {
        self.annotation(key, &shorten(value, names::LABEL))
    }

    pub fn as_annotations(&self, tags: &StringMap) -> StringMap {
        let mut annotations = StringMap::new();
        for (tag, value) in tags {
            let key = match tag.as_str() {
                "juju-controller-uuid" => self.spell(CONTROLLER_ID),
                "juju-model-uuid" => self.spell(MODEL_ID),
                other => other,
            };
            annotations.insert(key.to_owned(), value.clone());
        }
        annotations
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
    pub fn stamp(&self, selector: StringMap) -> MetadataStamp {
        let labels = if self.is_legacy {
            selector
        } else {
            merged(&[&selector, &managed()])
        };
        MetadataStamp {
            labels,
            annotations: self.as_annotations(self.resource_tags),
        }
    }

    pub fn app_stamp(&self) -> MetadataStamp {
        self.stamp(self.app_selector())
    }

    /// The stamp of cluster-scoped objects.
    pub fn global_stamp(&self) -> MetadataStamp {
        let model = self.label(MODEL, self.model);
        self.stamp(merged(&[&self.app_selector(), &model]))
    }
}
