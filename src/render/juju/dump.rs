//! What a dump says to the questions that Juju asks a cluster. A dump may be partial, so only what it holds counts:
//! each answer is `None` if the dump has no evidence.

use foldhash::{HashMap, HashSet};

use super::scheme;
use crate::kube::{GroupKind, KubeVersion};
use crate::object::{Object, ValueExt};

pub const CLAIM: GroupKind<'_> = GroupKind::core("PersistentVolumeClaim");
pub const CONFIG_MAP: GroupKind<'_> = GroupKind::core("ConfigMap");
pub const STATEFUL_SET: GroupKind<'_> = GroupKind::new("apps", "StatefulSet");
pub const STORAGE_CLASS: GroupKind<'_> = GroupKind::new("storage.k8s.io", "StorageClass");
const INGRESS_CLASS: GroupKind<'_> = GroupKind::new("networking.k8s.io", "IngressClass");
const NAMESPACE: GroupKind<'_> = GroupKind::core("Namespace");
const NODE: GroupKind<'_> = GroupKind::core("Node");
const SERVICE: GroupKind<'_> = GroupKind::core("Service");

#[derive(PartialEq, Eq, Hash)]
struct DumpKey<'d> {
    kind: GroupKind<'d>,
    namespace: Option<&'d str>,
    name: &'d str,
}

/// An app that has an object with legacy labels.
#[derive(PartialEq, Eq, Hash)]
struct LegacyApp<'d> {
    namespace: Option<&'d str>,
    name: &'d str,
}

/// A dump, read once for all Apps.
#[derive(Default)]
pub struct DumpIndex<'d> {
    objects: HashMap<DumpKey<'d>, &'d Object>,
    legacy_apps: HashSet<LegacyApp<'d>>,
    storage_classes: Vec<String>,
    default_ingress_class: Option<&'d str>,
    /// The newest kubelet's. No object holds the server's own release, and no kubelet may be newer than it.
    pub release: Option<KubeVersion>,
}

impl<'d> DumpIndex<'d> {
    pub fn of(objects: &'d [Object]) -> Self {
        let storage_classes = all_of(STORAGE_CLASS, objects).map(|class| class.name().to_owned());
        let default_ingress_classes =
            all_of(INGRESS_CLASS, objects).filter(|class| is_default(class));
        let mut index = Self {
            storage_classes: storage_classes.collect(),
            default_ingress_class: default_ingress_classes.map(Object::name).min(),
            release: all_of(NODE, objects).filter_map(kubelet_release).max(),
            ..Self::default()
        };
        for object in objects {
            index.add(object);
        }
        index
    }

    fn add(&mut self, object: &'d Object) {
        let namespace = object.namespace();
        let key = DumpKey {
            kind: GroupKind::of(object),
            namespace,
            name: object.name(),
        };
        self.objects.entry(key).or_insert(object);
        for label in [scheme::APP, scheme::OPERATOR] {
            if let Some(name) = object.label(label.legacy) {
                self.legacy_apps.insert(LegacyApp { namespace, name });
            }
        }
    }
}

fn all_of<'d>(kind: GroupKind<'static>, objects: &'d [Object]) -> impl Iterator<Item = &'d Object> {
    objects
        .iter()
        .filter(move |object| object.is(kind.group, kind.kind))
}

fn is_default(ingress_class: &Object) -> bool {
    ingress_class.annotation("ingressclass.kubernetes.io/is-default-class") == Some("true")
}

fn kubelet_release(node: &Object) -> Option<KubeVersion> {
    let version = node.body().at("status.nodeInfo.kubeletVersion");
    version.text().parse().ok()
}

/// The part of a dump that one model sees: cluster-scoped objects, and those of its namespace.
#[derive(Clone, Copy)]
pub struct ModelDump<'d> {
    pub index: &'d DumpIndex<'d>,
    pub namespace: &'d str,
}

impl<'d> ModelDump<'d> {
    fn visible_namespaces(self) -> impl Iterator<Item = Option<&'d str>> {
        [Some(self.namespace), None].into_iter()
    }

    pub fn find(self, kind: GroupKind<'_>, name: &str) -> Option<&'d Object> {
        let mut keys = self.visible_namespaces().map(|namespace| DumpKey {
            kind,
            namespace,
            name,
        });
        keys.find_map(|key| self.index.objects.get(&key).copied())
    }

    /// The answer is never `Some(false)`, since the dump may have left the object out.
    pub fn holds(self, kind: GroupKind<'_>, name: &str) -> Option<bool> {
        self.find(kind, name).is_some().then_some(true)
    }

    /// Juju goes by the Namespace. If the dump lacks it, the labels of the app's own objects tell.
    pub fn has_legacy_labels(self, model: &str, app: &str) -> Option<bool> {
        if let Some(namespace) = self.find(NAMESPACE, self.namespace) {
            return Some(namespace.label(scheme::MODEL.current) != Some(model));
        }
        let mut candidates = self.visible_namespaces().map(|namespace| LegacyApp {
            namespace,
            name: app,
        });
        let is_legacy = candidates.any(|candidate| self.index.legacy_apps.contains(&candidate));
        is_legacy.then_some(true)
    }

    pub fn cluster_ip(self, service_name: &str) -> Option<String> {
        let service = self.find(SERVICE, service_name)?;
        match service.body().at("spec.clusterIP").as_str()? {
            "" | "None" => None,
            address => Some(address.to_owned()),
        }
    }

    pub fn first_port(self, service_name: &str) -> Option<i32> {
        let service = self.find(SERVICE, service_name)?;
        let number = service.body().at("spec.ports")[0]["port"].as_i64()?;
        number.try_into().ok()
    }

    pub fn storage_classes(self) -> Option<&'d [String]> {
        let classes = self.index.storage_classes.as_slice();
        (!classes.is_empty()).then_some(classes)
    }

    pub fn default_ingress_class(self) -> Option<&'d str> {
        self.index.default_ingress_class
    }
}
