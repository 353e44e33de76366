//! Persistent volume claims, standalone or as a StatefulSet's templates.

use k8s_openapi::api::core::v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimVolumeSource, Volume,
    VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::build::{Build, made_from};
use super::pod::Pod;
use crate::config::{Place, Storage};
use crate::diagnostic::Code;
use crate::kube::{quantity, syntax};

/// The key that each field of a claim comes from.
pub const CLAIM_KEYS: &[(&str, &str)] = &[
    ("metadata.name", "name"),
    ("metadata.annotations", "juju.tags"),
    ("spec.resources", "size"),
    ("spec.storageClassName", "class"),
    ("spec.accessModes", "accessMode"),
];

/// One entry of `storage`, checked.
pub struct Disk<'d, 'o> {
    pub config: &'d Storage,
    pub place: Place<'o>,
    pub name: &'d str,
    /// Spelt as the server stores it.
    pub size: Quantity,
}

impl<'d, 'o> Disk<'d, 'o> {
    /// A faulty entry is reported and still returned, so that its other problems show too.
    pub fn all(entries: Vec<(&'d Storage, Place<'o>)>, build: &mut Build<'_>) -> Vec<Self> {
        let mut seen = foldhash::HashSet::default();
        let check = |(config, place): (&'d Storage, Place<'o>)| {
            let name = config.name.as_deref().unwrap_or("data");
            if let Err(rule) = syntax::dns_label(name) {
                build.report(place.at("name").error(Code::UNSORTED, rule));
            } else if !seen.insert(name) {
                build.report(place.at("name").error(
                    Code::UNSORTED,
                    format!("there already is storage named `{name}`"),
                ));
            }
            let size = match config.size.0.parse::<quantity::Quantity>() {
                Ok(size) if size.nanos() > 0 => size.to_string(),
                parsed => {
                    build.report(place.at("size").error(
                        Code::UNSORTED,
                        parsed.err().unwrap_or("must be more than zero"),
                    ));
                    "1".to_owned()
                }
            };
            Self {
                config,
                place,
                name,
                size: Quantity(size),
            }
        };
        entries.into_iter().map(check).collect()
    }

    pub fn claim(
        &self,
        metadata: ObjectMeta,
        storage_class_name: Option<String>,
    ) -> PersistentVolumeClaim {
        let requests = Some([("storage".to_owned(), self.size.clone())].into());
        let spec = PersistentVolumeClaimSpec {
            access_modes: Some(vec![self.config.access_mode.to_string()]),
            resources: Some(VolumeResourceRequirements {
                requests,
                limits: None,
            }),
            storage_class_name,
            ..PersistentVolumeClaimSpec::default()
        };
        PersistentVolumeClaim {
            metadata,
            spec: Some(spec),
            status: None,
        }
    }

    /// Renders a claim that all pods share, and gives the pod a volume for it.
    pub fn share(
        &self,
        claim: &PersistentVolumeClaim,
        volume: &str,
        pod: &mut Pod<'o>,
        build: &mut Build<'_>,
    ) {
        build.add(claim, made_from(&self.place, CLAIM_KEYS));
        let source = PersistentVolumeClaimVolumeSource {
            claim_name: claim.metadata.name.clone().unwrap_or_default(),
            read_only: self.config.read_only.then_some(true),
        };
        let volume = Volume {
            name: volume.into(),
            persistent_volume_claim: Some(source),
            ..Volume::default()
        };
        pod.add_volume(volume, self.place.clone());
    }
}
