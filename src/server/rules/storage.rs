//! Claims, PersistentVolumes, storage classes and CSI drivers.

use super::metadata::selector;
use super::text::{caseless_qualified_name, driver_name};
use super::{scheduling, volume};
use crate::kube::syntax::{dns_label, dns_subdomain, qualified_name};
use crate::server::node::Node;

pub fn claim(claim: &Node<'_>) {
    let spec = claim.at("spec");
    request(&spec);
    // A lone `dataSource` of a kind that it never supported is dropped unread, though not from a template.
    let kind = (
        spec.text_at("dataSource.apiGroup"),
        spec.text_at("dataSource.kind"),
    );
    if spec.has("dataSourceRef")
        || matches!(
            kind,
            ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
        )
    {
        data_sources(&spec);
    }
}

pub fn template_spec(spec: &Node<'_>) {
    request(spec);
    data_sources(spec);
}

fn request(spec: &Node<'_>) {
    access_modes(&spec.at("accessModes"));
    selector(&spec.at("selector"));
    spec.at("resources.requests.storage").required().positive();
    for field in ["storageClassName", "volumeAttributesClassName"] {
        spec.at(field).nonzero().is(dns_subdomain);
    }
}

fn data_sources(spec: &Node<'_>) {
    let (old, new) = (spec.at("dataSource"), spec.at("dataSourceRef"));
    [&old, &new]
        .into_iter()
        .filter(|source| source.is_set())
        .for_each(data_source);
    let differs = ["apiGroup", "kind", "name"]
        .into_iter()
        .any(|field| old.text_at(field) != new.text_at(field));
    old.fail_if(
        old.is_set() && new.is_set() && differs,
        "must be the same as `dataSourceRef`",
    );
}

fn data_source(source: &Node<'_>) {
    source.requires(&["kind", "name"]);
    let is_claim = source.text_at("kind") == "PersistentVolumeClaim";
    source
        .at("apiGroup")
        .nonzero()
        .required_if(!is_claim, "unless the kind is PersistentVolumeClaim")
        .is(dns_subdomain);
}

fn access_modes(modes: &Node<'_>) {
    for mode in modes.required().items() {
        mode.one_of(&[
            "ReadWriteOnce",
            "ReadOnlyMany",
            "ReadWriteMany",
            "ReadWriteOncePod",
        ]);
    }
    let is_mixed = modes.holds("ReadWriteOncePod")
        && modes.items().any(|mode| mode.text() != "ReadWriteOncePod");
    modes.fail_if(
        is_mixed,
        "cannot hold ReadWriteOncePod together with another mode",
    );
}

pub fn persistent_volume(object: &Node<'_>) {
    const SETTINGS: [&str; 3] = ["capacity", "claimRef", "nodeAffinity"];
    let spec = object.at("spec");
    access_modes(&spec.at("accessModes"));
    spec.at("capacity.storage").required().positive();
    spec.at("capacity")
        .fail_if(spec.at("capacity").count() > 1, "must hold `storage` alone");
    spec.at("storageClassName").nonzero().is(dns_subdomain);
    spec.at("volumeAttributesClassName")
        .is(dns_subdomain)
        .forbidden_if(!spec.has("csi"), "without `csi`");
    let sources = spec
        .entries()
        .filter(|(key, field)| field.value().is_object() && !SETTINGS.contains(key));
    let kinds: Vec<&str> = sources.map(|(kind, _)| kind).collect();
    spec.fail_if(
        !spec.at_most_one_of(&kinds),
        "must have a source, such as `csi`, `nfs` or `hostPath`",
    );
    kinds
        .into_iter()
        .for_each(|kind| volume::source(kind, &spec.at(kind)));
    if spec
        .at("nodeAffinity")
        .required_if(spec.has("local"), "for a local volume")
        .is_set()
    {
        scheduling::node_selector(spec.at("nodeAffinity.required").required());
    }
    if let Some(csi) = spec.get("csi") {
        csi.at("volumeHandle").required();
        let secrets = [
            "controllerPublishSecretRef",
            "controllerExpandSecretRef",
            "nodePublishSecretRef",
            "nodeExpandSecretRef",
        ];
        for secret in secrets.into_iter().filter_map(|field| csi.get(field)) {
            secret.at("name").required().is(dns_subdomain);
            secret.at("namespace").required().is(dns_label);
        }
    }
    let wipes_host = spec.text_at("hostPath.path") == "/"
        && spec.text_at("persistentVolumeReclaimPolicy") == "Recycle";
    spec.at("persistentVolumeReclaimPolicy")
        .fail_if(wipes_host, "cannot be Recycle for the host's `/`");
}

pub fn class(class: &Node<'_>) {
    class
        .at("provisioner")
        .required()
        .is(caseless_qualified_name);
    class
        .at("reclaimPolicy")
        .nonzero()
        .one_of(&["Delete", "Retain"]);
    parameters(&class.at("parameters"));
    let topologies = class.at("allowedTopologies");
    for term in topologies
        .unique_by("expressions", |term| Some(term.value()))
        .items()
    {
        for expression in term
            .at("matchLabelExpressions")
            .required()
            .unique("key")
            .items()
        {
            expression.at("key").required().is(qualified_name);
            expression.at("values").required().unique("");
        }
    }
}

fn parameters(parameters: &Node<'_>) {
    parameters
        .at_most(512)
        .fail_if(parameters.entry("").is_set(), "must not have an empty key");
}

pub fn attributes_class(class: &Node<'_>) {
    class
        .at("driverName")
        .required()
        .is(caseless_qualified_name);
    parameters(class.at("parameters").nonzero().required());
}

pub fn csi_driver(driver: &Node<'_>) {
    let spec = driver.at("spec");
    spec.at("fsGroupPolicy")
        .one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
    for mode in spec.each("volumeLifecycleModes") {
        mode.one_of(&["Ephemeral", "Persistent"]);
    }
    for request in spec
        .at("tokenRequests")
        .unique_by("audience", |it| Some(it.text_at("audience")))
        .items()
    {
        request.at("expirationSeconds").within(600..=1 << 32);
    }
}

pub fn csi_node(node: &Node<'_>) {
    for driver in node.at("spec.drivers").unique("name").items() {
        driver.at("name").required().is(driver_name);
        driver.at("nodeID").required().at_most(256);
        driver.at("allocatable.count").not_negative();
        driver.at("topologyKeys").unique("").all(qualified_name);
    }
}

pub fn capacity(capacity: &Node<'_>) {
    selector(&capacity.at("nodeTopology"));
    capacity.at("storageClassName").required().is(dns_subdomain);
    capacity.at("capacity").not_negative();
}
