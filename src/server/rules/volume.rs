//! A pod's volumes, and the sources that PersistentVolumes share with them.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::container::downward_references;
use super::text::{driver_name, no_backsteps, projected_path, relative_path};
use super::{metadata, storage};
use crate::kube::syntax::{dns_label, dns_subdomain, require};

use crate::server::node::{Node, no_repeats};

/// Each volume's name, and whether a claim backs it.
pub type Volumes<'a> = IndexMap<&'a str, bool, foldhash::fast::FixedState>;

/// The fields that each source needs.
const REQUIRED: &[(&str, &[&str])] = &[
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("configMap", &["name"]),
    ("csi", &["driver"]),
    ("ephemeral", &["volumeClaimTemplate"]),
    ("flexVolume", &["driver"]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("hostPath", &["path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("local", &["path"]),
    ("nfs", &["server", "path"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("secret", &["secretName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];
const FILE_FIELDS: [&str; 5] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
];

/// `claims` names the volumes that a StatefulSet adds, which replace any of the same name.
pub fn volumes<'a>(spec: &Node<'a>, claims: &[&'a str]) -> Volumes<'a> {
    let mut known: Volumes<'a> = claims.iter().map(|claim| (*claim, true)).collect();
    let own: Vec<_> = spec
        .each("volumes")
        .filter(|volume| !known.contains_key(volume.text_at("name")))
        .collect();
    no_repeats(own.iter().map(|volume| volume.at("name")));
    for volume in own {
        let name = volume.at("name").required().is(dns_label).text();
        known.insert(
            name,
            volume.has("persistentVolumeClaim") || volume.has("ephemeral"),
        );
        // A server with image volumes off drops `image` unread.
        let kinds: Vec<&str> = volume
            .entries()
            .map(|(key, _)| key)
            .filter(|key| !matches!(*key, "name" | "image"))
            .collect();
        volume.at_most_one_of(&kinds);
        kinds
            .into_iter()
            .for_each(|kind| source(kind, &volume.at(kind)));
        volume
            .at("csi")
            .get("nodePublishSecretRef")
            .inspect(|secret| _ = secret.at("name").required().is(dns_subdomain));
    }
    known
}

pub fn source(kind: &str, source: &Node<'_>) {
    REQUIRED
        .iter()
        .filter(|(name, _)| *name == kind)
        .for_each(|(_, fields)| source.requires(fields));
    file_mode(&source.at("defaultMode"));
    match kind {
        "awsElasticBlockStore" | "gcePersistentDisk" => _ = source.at("partition").within(0..=255),
        "cinder" | "storageos" => {
            _ = source
                .get("secretRef")
                .inspect(|secret| secret.requires(&["name"]))
        }
        "configMap" | "secret" => source.each("items").for_each(|item| key_file(&item)),
        "csi" => _ = source.at("driver").is(driver_name),
        "downwardAPI" => source.each("items").for_each(|item| downward_file(&item)),
        "emptyDir" => _ = source.at("sizeLimit").not_negative(),
        "ephemeral" => _ = source.get("volumeClaimTemplate").inspect(claim_template),
        "fc" => fibre_channel(source),
        "flocker" => source.exactly_one_of(&["datasetName", "datasetUUID"]),
        "gitRepo" => _ = source.at("directory").is(relative_path),
        "hostPath" | "local" => _ = source.at("path").is(no_backsteps),
        "iscsi" => iscsi(source),
        "nfs" => {
            _ = source
                .at("path")
                .is(|path| require(path.starts_with('/'), "must be an absolute path"))
        }
        "projected" => projected(source),
        _ => {}
    }
}

fn file_mode(mode: &Node<'_>) {
    let is_wrong = mode
        .number()
        .is_some_and(|bits| !(0..=0o777).contains(&bits));
    mode.fail_if(
        is_wrong,
        "must be from 0 to 0777 (511 in decimal); an octal mode starts with 0",
    );
}

fn key_file(item: &Node<'_>) {
    item.at("key").required();
    item.at("path").required().is(projected_path);
    file_mode(&item.at("mode"));
}

fn downward_file(item: &Node<'_>) {
    item.at("path").required().is(projected_path);
    file_mode(&item.at("mode"));
    item.exactly_one_of(&["fieldRef", "resourceFieldRef"]);
    item.get("resourceFieldRef")
        .inspect(|reference| reference.requires(&["containerName"]));
    downward_references(item, &FILE_FIELDS);
}

fn projected(volume: &Node<'_>) {
    let mut paths = HashSet::default();
    for source in volume.each("sources") {
        source.at_most_one_of(&["secret", "configMap", "downwardAPI", "serviceAccountToken"]);
        for holder in ["secret", "configMap"]
            .into_iter()
            .filter_map(|kind| source.get(kind))
        {
            holder.at("name").required();
            holder.each("items").for_each(|item| key_file(&item));
        }
        source
            .each("downwardAPI.items")
            .for_each(|item| downward_file(&item));
        for item in ["secret.items", "configMap.items", "downwardAPI.items"]
            .into_iter()
            .flat_map(|it| source.each(it))
        {
            item.at("path").fail_if(
                !paths.insert(item.text_at("path")),
                "is already used in this volume",
            );
        }
        if let Some(token) = source.get("serviceAccountToken") {
            token.at("path").required().is(projected_path);
            token.at("expirationSeconds").within(600..=1 << 32);
        }
    }
}

fn claim_template(template: &Node<'_>) {
    let meta = template.at("metadata");
    metadata::labels_and_annotations(&meta);
    for (field, value) in meta.entries() {
        value.nonzero().forbidden_if(
            !matches!(field, "labels" | "annotations"),
            "in an ephemeral volume's claim",
        );
    }
    storage::template_spec(&template.at("spec"));
}

fn fibre_channel(source: &Node<'_>) {
    source.exactly_one_of(&["targetWWNs", "wwids"]);
    if source.has("targetWWNs") {
        source.at("lun").required().within(0..=255);
    }
}

fn iscsi(source: &Node<'_>) {
    let is_name = |name: &str| {
        ["iqn", "eui", "naa"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
    };
    for field in ["iqn", "initiatorName"] {
        source
            .at(field)
            .is(|name| require(is_name(name), "must start with iqn, eui or naa"));
    }
    source.at("lun").within(0..=255);
    let uses_chap = source.is_true("chapAuthDiscovery") || source.is_true("chapAuthSession");
    source
        .at("secretRef")
        .required_if(uses_chap, "for CHAP authentication");
}
