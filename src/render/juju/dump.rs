//! What a dump says to the questions that Juju asks a cluster. A dump may be partial, so only what it holds counts:
//! each answer is `None` if the dump has no evidence.

use foldhash::{HashMap, HashSet};

use super::scheme;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::render::build::unless_empty;

/// A dump, read once for all Apps.
#[derive(Default)]
pub struct DumpIndex<'d> {
    /// By group, kind, namespace and name.
    objects: HashMap<(&'d str, &'d str, Option<&'d str>, &'d str), &'d Object>,
    /// The namespace and name of each app that has an object with legacy labels.
    legacy_apps: HashSet<(Option<&'d str>, &'d str)>,
    storage_classes: Vec<String>,
    default_ingress_class: Option<&'d str>,
    /// The newest kubelet's. No object holds the server's own release, and no kubelet may be newer than it.
    pub release: Option<KubeVersion>,
}

impl<'d> DumpIndex<'d> {
    pub fn of(objects: &'d [Object]) -> Self {
        let all = |group, kind| objects.iter().filter(move |object| object.is(group, kind));
        let is_default = |class: &&Object| {
            class.annotation("ingressclass.kubernetes.io/is-default-class") == Some("true")
        };
        let kubelet = |node: &Object| {
            node.body()
                .at("status.nodeInfo.kubeletVersion")
                .text()
                .parse()
                .ok()
        };
        let mut index = Self {
            storage_classes: all("storage.k8s.io", "StorageClass")
                .map(|class| class.name().to_owned())
                .collect(),
            default_ingress_class: all("networking.k8s.io", "IngressClass")
                .filter(is_default)
                .map(Object::name)
                .min(),
            release: all("", "Node").filter_map(kubelet).max(),
            ..Self::default()
        };
        for object in objects {
            let namespace = object.namespace();
            index
                .objects
                .entry((object.group(), object.kind(), namespace, object.name()))
                .or_insert(object);
            let apps = [scheme::APP, scheme::OPERATOR]
                .into_iter()
                .filter_map(|key| object.label(key.legacy));
            index.legacy_apps.extend(apps.map(|app| (namespace, app)));
        }
        index
    }
}

/// The part of a dump that one model sees: cluster-scoped objects, and those of its namespace.
#[derive(Clone, Copy)]
pub struct Dump<'d> {
    pub index: &'d DumpIndex<'d>,
    pub namespace: &'d str,
}

impl<'d> Dump<'d> {
    fn places(self) -> impl Iterator<Item = Option<&'d str>> {
        [Some(self.namespace), None].into_iter()
    }

    pub fn find(self, group: &str, kind: &str, name: &str) -> Option<&'d Object> {
        self.places()
            .find_map(|place| self.index.objects.get(&(group, kind, place, name)).copied())
    }

    pub fn holds(self, group: &str, kind: &str, name: &str) -> Option<bool> {
        self.find(group, kind, name).map(|_| true)
    }

    /// Juju goes by the Namespace. If the dump lacks it, the labels of the app's own objects tell.
    pub fn has_legacy_labels(self, model: &str, app: &str) -> Option<bool> {
        match self.find("", "Namespace", self.namespace) {
            Some(namespace) => Some(namespace.label(scheme::MODEL.current) != Some(model)),
            None => self
                .places()
                .any(|place| self.index.legacy_apps.contains(&(place, app)))
                .then_some(true),
        }
    }

    pub fn cluster_ip(self, service: &str) -> Option<String> {
        let address = self
            .find("", "Service", service)?
            .body()
            .at("spec.clusterIP")
            .as_str()?;
        (!matches!(address, "" | "None")).then(|| address.to_owned())
    }

    pub fn first_port(self, service: &str) -> Option<i32> {
        self.find("", "Service", service)?.body().at("spec.ports")[0]["port"]
            .as_i64()?
            .try_into()
            .ok()
    }

    pub fn storage_classes(self) -> Option<Vec<String>> {
        unless_empty(self.index.storage_classes.clone())
    }

    pub fn default_ingress_class(self) -> Option<String> {
        self.index.default_ingress_class.map(str::to_owned)
    }
}
