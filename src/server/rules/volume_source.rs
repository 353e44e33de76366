//! The sources of a volume, which pods and PersistentVolumes share.
//!
//! These rules follow the functions that `validateVolumeSource` calls in `pkg/apis/core/validation/validation.go`.

use foldhash::HashSet;

use super::text::{driver_name, no_backsteps, projected_path, relative_path};
use super::{claim, codes, downward};
use crate::kube::syntax::{Verdict, require};
use crate::server::node::Node;

/// The fields of a pod that a file can take its content from.
const FILE_FIELDS: [&str; 5] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
];

/// Checks the source that stands under a field such as `nfs`.
pub fn check(field: &str, source: &Node<'_>) {
    source.requires(required_fields(field));
    file_mode(&source.at("defaultMode"));
    match field {
        "awsElasticBlockStore" | "gcePersistentDisk" => {
            source.at("partition").within(0..=255);
        }
        "cinder" | "storageos" => {
            if let Some(secret) = source.get("secretRef") {
                secret.at("name").required();
            }
        }
        "configMap" | "secret" => key_files(source),
        "csi" => {
            source.at("driver").is(driver_name);
        }
        "downwardAPI" => downward_files(source),
        "emptyDir" => {
            source.at("sizeLimit").not_negative();
        }
        "ephemeral" => {
            if let Some(template) = source.get("volumeClaimTemplate") {
                claim::ephemeral_template(&template);
            }
        }
        "fc" => fibre_channel(source),
        "flocker" => source.exactly_one_of(&["datasetName", "datasetUUID"]),
        "gitRepo" => {
            source.at("directory").is(relative_path);
        }
        "hostPath" | "local" => {
            source.at("path").is(no_backsteps);
        }
        "iscsi" => iscsi(source),
        "nfs" => {
            source.at("path").is(absolute_path);
        }
        "projected" => projected(source),
        _ => {}
    }
}

fn required_fields(source_field: &str) -> &'static [&'static str] {
    match source_field {
        "awsElasticBlockStore" | "cinder" | "portworxVolume" => &["volumeID"],
        "azureDisk" => &["diskName", "diskURI"],
        "azureFile" => &["secretName", "shareName"],
        "cephfs" => &["monitors"],
        "configMap" => &["name"],
        "csi" | "flexVolume" => &["driver"],
        "ephemeral" => &["volumeClaimTemplate"],
        "gcePersistentDisk" => &["pdName"],
        "gitRepo" => &["repository"],
        "glusterfs" => &["endpoints", "path"],
        "hostPath" | "local" => &["path"],
        "iscsi" => &["targetPortal", "iqn"],
        "nfs" => &["server", "path"],
        "persistentVolumeClaim" => &["claimName"],
        "photonPersistentDisk" => &["pdID"],
        "quobyte" => &["registry", "volume"],
        "rbd" => &["monitors", "image"],
        "scaleIO" => &["gateway", "system", "volumeName"],
        "secret" => &["secretName"],
        "storageos" => &["volumeName"],
        "vsphereVolume" => &["volumePath"],
        _ => &[],
    }
}

fn absolute_path(path: &str) -> Verdict {
    require(path.starts_with('/'), "must be an absolute path")
}

fn file_mode(mode: &Node<'_>) {
    if let Some(bits) = mode.number()
        && !(0..=0o777).contains(&bits)
    {
        mode.fail_as(
            codes::OUT_OF_RANGE,
            "must be from 0 to 0777 (511 in decimal); an octal mode starts with 0",
        );
    }
}

/// Follows `validateKeyToPath`, for each file that is made from a key of a Secret or ConfigMap.
fn key_files(source: &Node<'_>) {
    for file in source.each("items") {
        file.at("key").required();
        file.at("path").required().is(projected_path);
        file_mode(&file.at("mode"));
    }
}

/// Follows `validateDownwardAPIVolumeFile`, for each file.
fn downward_files(source: &Node<'_>) {
    for file in source.each("items") {
        file.at("path").required().is(projected_path);
        file_mode(&file.at("mode"));
        file.exactly_one_of(&["fieldRef", "resourceFieldRef"]);
        if let Some(reference) = file.get("resourceFieldRef") {
            reference.at("containerName").required();
        }
        downward::references(&file, &FILE_FIELDS);
    }
}

/// Follows `validateProjectionSources`.
fn projected(volume: &Node<'_>) {
    let mut paths = HashSet::default();
    for source in volume.each("sources") {
        source.at_most_one_of(&["secret", "configMap", "downwardAPI", "serviceAccountToken"]);
        for reference in source.those_set(["secret", "configMap"]) {
            reference.at("name").required();
            key_files(&reference);
        }
        downward_files(&source.at("downwardAPI"));

        for files in source.those_set(["secret.items", "configMap.items", "downwardAPI.items"]) {
            for file in files.items() {
                let path = file.at("path");
                if !paths.insert(path.text()) {
                    path.fail_as(codes::DUPLICATE_ITEM, "is already used in this volume");
                }
            }
        }

        if let Some(token) = source.get("serviceAccountToken") {
            token.at("path").required().is(projected_path);
            token.at("expirationSeconds").within(600..=1 << 32);
        }
    }
}

/// Follows `validateFCVolumeSource`.
fn fibre_channel(source: &Node<'_>) {
    source.exactly_one_of(&["targetWWNs", "wwids"]);
    if source.has("targetWWNs") {
        source.at("lun").required().within(0..=255);
    }
}

/// Follows `validateISCSIVolumeSource`.
fn iscsi(source: &Node<'_>) {
    source.at("iqn").is(iscsi_name);
    source.at("initiatorName").is(iscsi_name);
    source.at("lun").within(0..=255);
    if source.is_true("chapAuthDiscovery") || source.is_true("chapAuthSession") {
        source
            .at("secretRef")
            .required_here("for CHAP authentication");
    }
}

fn iscsi_name(name: &str) -> Verdict {
    const PREFIXES: [&str; 3] = ["iqn", "eui", "naa"];
    let has_prefix = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    require(has_prefix, "must start with iqn, eui or naa")
}
