//! A pod as the checks see it, and what they find in it.

use serde_json::Value;

use crate::kube::KubeVersion;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::schema::pods::CONTAINER_LISTS;

/// One field by which a pod breaks a profile.
#[derive(Debug)]
pub struct Violation {
    /// It starts at the pod, with `metadata` or `spec`.
    pub path: FieldPath,
    /// What the profile asks, as the rest of a sentence that starts with its name, such as "forbids host ports".
    pub rule: String,
    /// Whether the pod leaves out a field that the profile needs, as opposed to stating a value that it forbids.
    pub is_omission: bool,
}

/// A value in a pod, which is null if the pod does not set it.
#[derive(Clone)]
pub struct Field<'p> {
    pub value: &'p Value,
    path: FieldPath,
}

impl<'p> Field<'p> {
    /// The field below this one, by a literal such as `securityContext.runAsUser`.
    pub fn at(&self, dotted: &str) -> Self {
        Self {
            value: self.value.at(dotted),
            path: self.path.keys(dotted),
        }
    }

    /// The entry of a map whose key may have dots in it.
    pub fn key(&self, key: &str) -> Self {
        Self {
            value: &self.value[key],
            path: self.path.key(key),
        }
    }

    pub fn items(&self) -> Vec<Self> {
        let mut items = Vec::new();
        for (index, value) in self.value.items().iter().enumerate() {
            let path = self.path.index(index);
            items.push(Self { value, path });
        }
        items
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    pub fn text(&self) -> &'p str {
        self.value.text()
    }

    pub fn breaks(&self, rule: impl Into<String>) -> Violation {
        Violation {
            path: self.path.clone(),
            rule: rule.into(),
            is_omission: !self.is_set(),
        }
    }
}

pub struct Pod<'p> {
    /// The version of the profile that it is held to.
    pub version: KubeVersion,
    pub annotations: Field<'p>,
    pub spec: Field<'p>,
    /// Init and ephemeral containers are among them.
    pub containers: Vec<Field<'p>>,
}

impl<'p> Pod<'p> {
    pub fn new(version: KubeVersion, metadata: &'p Value, spec: &'p Value) -> Self {
        let annotations = Field {
            value: &metadata["annotations"],
            path: FieldPath::of("metadata.annotations"),
        };
        let spec = Field {
            value: spec,
            path: FieldPath::of("spec"),
        };
        let mut containers = Vec::new();
        for list in CONTAINER_LISTS {
            containers.extend(spec.at(list).items());
        }
        Self {
            version,
            annotations,
            spec,
            containers,
        }
    }

    /// One setting of each container's security context.
    pub fn container_settings(&self, setting: &str) -> Vec<Field<'p>> {
        self.containers
            .iter()
            .map(|container| container.at("securityContext").at(setting))
            .collect()
    }

    pub fn own_setting(&self, setting: &str) -> Field<'p> {
        self.spec.at("securityContext").at(setting)
    }

    /// One setting of the pod's own security context, and then of each container's.
    pub fn all_settings(&self, setting: &str) -> Vec<Field<'p>> {
        let mut settings = vec![self.own_setting(setting)];
        settings.extend(self.container_settings(setting));
        settings
    }

    /// Windows has no such settings, and from 1.25 the restricted profile does not ask for them there.
    pub fn is_spared_linux_settings(&self) -> bool {
        self.version >= KubeVersion::v1(25) && self.spec.value.at("os.name") == "windows"
    }

    /// Follows `relaxPolicyForUserNamespacePod`. Before 1.35 that was behind a gate which was off.
    pub fn is_spared_by_user_namespace(&self) -> bool {
        self.version >= KubeVersion::v1(35) && self.spec.value["hostUsers"] == false
    }
}
