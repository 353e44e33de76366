//! What a dump says to the questions that Juju asks a cluster. A dump may be partial, so only what it holds counts:
//! each answer is `None` if the dump has no evidence.

use super::scheme;
use crate::catalog::KubeVersion;
use crate::object::{Object, ValueExt};

#[derive(Clone, Copy)]
pub struct Dump<'d> {
    pub objects: &'d [Object],
    pub namespace: &'d str,
}

impl<'d> Dump<'d> {
    fn all(self, group: &str, kind: &str) -> impl Iterator<Item = &'d Object> {
        self.here().filter(move |object| object.is(group, kind))
    }

    /// Cluster-scoped objects, and those of the namespace.
    fn here(self) -> impl Iterator<Item = &'d Object> {
        self.objects.iter().filter(move |object| object.namespace().is_none_or(|it| it == self.namespace))
    }

    pub fn find(self, group: &str, kind: &str, name: &str) -> Option<&'d Object> {
        self.all(group, kind).find(|object| object.name() == name)
    }

    pub fn holds(self, group: &str, kind: &str, name: &str) -> Option<bool> {
        self.find(group, kind, name).map(|_| true)
    }

    /// Juju goes by the Namespace. If the dump lacks it, the labels of the app's own objects tell.
    pub fn has_legacy_labels(self, model: &str, app: &str) -> Option<bool> {
        let is_legacy =
            |object: &Object| [scheme::APP, scheme::OPERATOR].iter().any(|key| object.label(key.legacy) == Some(app));
        match self.find("", "Namespace", self.namespace) {
            Some(namespace) => Some(namespace.label(scheme::MODEL.current) != Some(model)),
            None => self.here().any(is_legacy).then_some(true),
        }
    }

    pub fn cluster_ip(self, service: &str) -> Option<String> {
        let address = self.find("", "Service", service)?.body().at("spec.clusterIP").as_str()?;
        (!matches!(address, "" | "None")).then(|| address.to_owned())
    }

    pub fn first_port(self, service: &str) -> Option<i32> {
        self.find("", "Service", service)?.body().at("spec.ports")[0]["port"].as_i64()?.try_into().ok()
    }

    pub fn storage_classes(self) -> Option<Vec<String>> {
        let names = self.all("storage.k8s.io", "StorageClass").map(|class| class.name().to_owned());
        crate::render::build::unless_empty(names.collect())
    }

    pub fn default_ingress_class(self) -> Option<String> {
        let is_default =
            |class: &&Object| class.annotation("ingressclass.kubernetes.io/is-default-class") == Some("true");
        self.all("networking.k8s.io", "IngressClass").filter(is_default).map(|class| class.name().to_owned()).min()
    }
}

/// The newest kubelet's release. No object holds the server's own, and no kubelet may be newer than it.
pub fn release(objects: &[Object]) -> Option<KubeVersion> {
    let nodes = objects.iter().filter(|object| object.is("", "Node"));
    nodes.filter_map(|node| node.body().at("status.nodeInfo.kubeletVersion").text().parse().ok()).max()
}
