//! A pod's volumes, and PersistentVolumes.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use indexmap::IndexMap;

use super::{claim, codes, scheduling, volume_source};
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::server::node::{Node, no_repeats};

/// A pod's volumes by name.
pub type Volumes<'a> = IndexMap<&'a str, Backing, foldhash::fast::FixedState>;

/// What stands behind a volume. Only a claim can serve as a block device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backing {
    Claim,
    Other,
}

/// The maps in a PersistentVolume's spec that are not its source.
const NOT_SOURCES: [&str; 3] = ["capacity", "claimRef", "nodeAffinity"];

const CSI_SECRETS: [&str; 4] = [
    "controllerPublishSecretRef",
    "controllerExpandSecretRef",
    "nodePublishSecretRef",
    "nodeExpandSecretRef",
];

/// Follows `ValidateVolumes`. `claims` names the volumes that a StatefulSet adds, which replace any of the same name.
pub fn volumes<'a>(spec: &Node<'a>, claims: &[&'a str]) -> Volumes<'a> {
    let mut known: Volumes<'a> = claims.iter().map(|name| (*name, Backing::Claim)).collect();
    let own: Vec<Node<'a>> = spec
        .each("volumes")
        .filter(|volume| !known.contains_key(volume.text_at("name")))
        .collect();
    no_repeats(own.iter().map(|volume| volume.at("name")));
    for volume in own {
        pod_volume(&volume);
        known.insert(volume.text_at("name"), backing(&volume));
    }
    known
}

fn backing(volume: &Node<'_>) -> Backing {
    if volume.has("persistentVolumeClaim") || volume.has("ephemeral") {
        Backing::Claim
    } else {
        Backing::Other
    }
}

/// Follows `validateVolumeSource`.
fn pod_volume(volume: &Node<'_>) {
    volume.at("name").required().is(dns_label);

    let source_fields: Vec<&str> = volume
        .entries()
        .map(|(field, _)| field)
        .filter(|field| *field != "name")
        .collect();
    volume.at_most_one_of(&source_fields);
    for field in source_fields {
        volume_source::check(field, &volume.at(field));
    }
    if let Some(secret) = volume.get("csi.nodePublishSecretRef") {
        secret.at("name").required().is(dns_subdomain);
    }
}

/// Follows `ValidatePersistentVolumeSpec`.
pub fn persistent_volume(object: &Node<'_>) {
    let spec = object.at("spec");
    claim::access_modes(&spec.at("accessModes"));

    let capacity = spec.at("capacity");
    capacity.at("storage").required().positive();
    if capacity.count() > 1 {
        capacity.fail("must hold `storage` alone");
    }

    spec.at("storageClassName").nonzero().is(dns_subdomain);
    let attributes_class = spec.at("volumeAttributesClassName");
    attributes_class.is(dns_subdomain);
    attributes_class.forbidden_if(!spec.has("csi"), "without `csi`");

    persistent_source(&spec);
    node_affinity(&spec);
    if let Some(csi) = spec.get("csi") {
        persistent_csi(&csi);
    }

    let reclaim_policy = spec.at("persistentVolumeReclaimPolicy");
    if reclaim_policy.text() == "Recycle" && spec.text_at("hostPath.path") == "/" {
        reclaim_policy.fail_as(
            codes::FORBIDDEN_FIELD,
            "cannot be Recycle for the host's `/`",
        );
    }
}

fn persistent_source(spec: &Node<'_>) {
    let mut source_fields = Vec::new();
    for (field, value) in spec.entries() {
        if value.value().is_object() && !NOT_SOURCES.contains(&field) {
            source_fields.push(field);
        }
    }
    if source_fields.is_empty() {
        spec.fail_as(
            codes::MISSING_FIELD,
            "must have a source, such as `csi`, `nfs` or `hostPath`",
        );
    }
    spec.at_most_one_of(&source_fields);
    for field in source_fields {
        volume_source::check(field, &spec.at(field));
    }
}

/// Follows `validateVolumeNodeAffinity`.
fn node_affinity(spec: &Node<'_>) {
    let affinity = spec.at("nodeAffinity");
    affinity.required_if(spec.has("local"), "for a local volume");
    if affinity.is_set() {
        let selector = affinity.at("required");
        selector.required();
        scheduling::node_selector(&selector);
    }
}

/// Follows `validateCSIPersistentVolumeSource`.
fn persistent_csi(csi: &Node<'_>) {
    csi.at("volumeHandle").required();
    for secret in csi.those_set(CSI_SECRETS) {
        secret.at("name").required().is(dns_subdomain);
        secret.at("namespace").required().is(dns_label);
    }
}
