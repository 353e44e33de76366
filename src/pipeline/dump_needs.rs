//! `script dump`: what a cluster has to be asked for, to judge some inputs against it.

use std::collections::{BTreeMap, BTreeSet};

use super::codes::NO_OBJECTS;
use super::request::Request;
use super::validate::load_to_check;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::kube::GroupKind;
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::object::{Loader, Object};
use crate::schema::{Scope, lifecycle};
use crate::server::CONSULTED;

/// What drift and the checks of references read in each namespace, whether or not the input has such objects.
const READ_BESIDE: [GroupKind<'static>; 8] = [
    GroupKind::core("ConfigMap"),
    GroupKind::core("PersistentVolumeClaim"),
    GroupKind::core("Pod"),
    // Helm keeps its releases in Secrets.
    GroupKind::core("Secret"),
    GroupKind::core("Service"),
    GroupKind::core("ServiceAccount"),
    GroupKind::new("autoscaling", "HorizontalPodAutoscaler"),
    GroupKind::new("keda.sh", "ScaledObject"),
];

/// Among namespaces, it stands for that of kubectl's context. The script has a variable of this name.
const CONTEXT_NAMESPACE: &str = "$usual_namespace";

/// Every other name in it is a DNS name or a kind, and so is plain text to a shell.
pub struct DumpNeeds {
    /// By group and kind.
    pub kinds: BTreeMap<(String, String), KindNeed>,
    pub namespaces: BTreeSet<String>,
    /// That of the objects which name none. Without one, they go to the namespace of kubectl's context.
    pub usual_namespace: Option<String>,
    /// The built-in API versions of the input.
    pub api_versions: BTreeSet<String>,
}

#[derive(Default)]
pub struct KindNeed {
    /// The input's, since only the cluster can convert some kinds.
    pub version: Option<String>,
    /// Those in which it is needed, if the kind has namespaces.
    pub namespaces: BTreeSet<String>,
}

/// A unit that fails leaves a warning, since a dump for the others is still of use.
pub fn dump_needs(
    request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<DumpNeeds, Failed> {
    let (target, desired) = load_to_check(request, loader, diagnostics)?;
    let failures = desired
        .messages
        .as_slice()
        .iter()
        .filter(|message| message.severity() > Severity::Note);
    diagnostics.extend(failures.map(|failure| failure.clone().with_severity(Severity::Warning)));
    let of_units = desired
        .units
        .iter()
        .find_map(|unit| unit.content.namespace.as_deref());
    let cluster = target.cluster().with_crds_of(desired.objects());
    let mut needs = DumpNeeds {
        kinds: BTreeMap::new(),
        namespaces: BTreeSet::new(),
        usual_namespace: cluster
            .namespace()
            .or(of_units)
            .filter(|name| dns_label(name).is_ok())
            .map(str::to_owned),
        api_versions: BTreeSet::new(),
    };
    for unit in &desired.units {
        let usual = unit
            .content
            .namespace
            .clone()
            .or(needs.usual_namespace.clone());
        for object in unit
            .content
            .objects
            .iter()
            .filter(|object| has_plain_names(object))
        {
            let namespace = match object.namespace().or(usual.as_deref()) {
                _ if cluster.catalog().scope(object.group(), object.kind())
                    == Some(Scope::Cluster) =>
                {
                    None
                }
                Some(name) => dns_label(name).is_ok().then_some(name),
                None => Some(CONTEXT_NAMESPACE),
            };
            needs.add(object, namespace.map(str::to_owned));
        }
    }
    if needs.kinds.is_empty() {
        return Err(diagnostics.fail(Diagnostic::error(
            NO_OBJECTS,
            "there are no objects to take a dump for",
        )));
    }
    let crds = GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition");
    for kind in CONSULTED.into_iter().chain(READ_BESIDE).chain([crds]) {
        let need = needs
            .kinds
            .entry((kind.group.into(), kind.kind.into()))
            .or_default();
        need.namespaces.clone_from(&needs.namespaces);
    }
    Ok(needs)
}

/// No server has a kind with any other name, so such an object needs nothing.
fn has_plain_names(object: &Object) -> bool {
    (object.group().is_empty() || dns_subdomain(object.group()).is_ok())
        && dns_label(object.version()).is_ok()
        && dns_label(&object.kind().to_ascii_lowercase()).is_ok()
}

impl DumpNeeds {
    fn add(&mut self, object: &Object, namespace: Option<String>) {
        let group = lifecycle::current_group(object.group(), object.kind());
        let need = self
            .kinds
            .entry((group.into(), object.kind().into()))
            .or_default();
        if lifecycle::is_builtin_group(group) {
            self.api_versions.insert(object.api_version().into());
        } else {
            need.version.get_or_insert_with(|| object.version().into());
        }

        need.namespaces.extend(namespace.clone());
        self.namespaces.extend(namespace);
    }
}
