//! Persistent volume claims, standalone or as a StatefulSet's templates.

use foldhash::HashSet;
use k8s_openapi::api::core::v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimVolumeSource, Volume,
    VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::build::Build;
use super::codes;
use super::links::FieldLinks;
use super::pod::PodDraft;
use crate::config::{self, ConfigPlace, Storage};
use crate::kube::{quantity, syntax};
use crate::path::FieldPath;

/// One entry of `storage`, checked. A faulty entry is reported and still used, so that its other problems show too.
pub struct StorageEntry<'s, 'o> {
    pub config: &'s Storage,
    pub place: ConfigPlace<'o>,
    pub name: &'s str,
    /// The size as the server spells it.
    pub size: Quantity,
}

impl<'s, 'o> StorageEntry<'s, 'o> {
    /// Checks an operator's only entry.
    pub fn check(config: &'s Storage, place: ConfigPlace<'o>, build: &mut Build<'_>) -> Self {
        Self::check_beside(&mut HashSet::default(), config, place, build)
    }

    /// Checks a workload's list of entries.
    pub fn check_all(
        configs: &'s [Storage],
        list: &ConfigPlace<'o>,
        build: &mut Build<'_>,
    ) -> Vec<Self> {
        let mut taken_names = HashSet::default();
        let mut entries = Vec::new();
        for (config, place) in list.each(configs) {
            entries.push(Self::check_beside(&mut taken_names, config, place, build));
        }
        entries
    }

    fn check_beside(
        taken_names: &mut HashSet<&'s str>,
        config: &'s Storage,
        place: ConfigPlace<'o>,
        build: &mut Build<'_>,
    ) -> Self {
        let name = config.name.as_deref().unwrap_or("data");
        if let Err(rule) = syntax::dns_label(name) {
            build.report(place.at("name").error(codes::UNUSABLE_NAME, rule));
        } else if !taken_names.insert(name) {
            let message = format!("there already is storage named `{name}`");
            build.report(place.at("name").error(codes::DUPLICATE_ENTRY, message));
        }
        let size = match canonical_size(&config.size) {
            Ok(size) => size,
            Err(rule) => {
                build.report(place.at("size").error(config::codes::INVALID_VALUE, rule));
                Quantity("1".into())
            }
        };
        Self {
            config,
            place,
            name,
            size,
        }
    }

    pub fn claim(
        &self,
        metadata: ObjectMeta,
        storage_class_name: Option<String>,
    ) -> PersistentVolumeClaim {
        let resources = VolumeResourceRequirements {
            requests: Some([("storage".to_owned(), self.size.clone())].into()),
            limits: None,
        };
        let spec = PersistentVolumeClaimSpec {
            access_modes: Some(vec![self.config.access_mode.to_string()]),
            resources: Some(resources),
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
        volume_name: &str,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        let mut links = FieldLinks::default();
        link_claim(&mut links, &FieldPath::root(), &self.place);
        build.add(claim, links.into_origin(&self.place));

        let source = PersistentVolumeClaimVolumeSource {
            claim_name: claim.metadata.name.clone().unwrap_or_default(),
            read_only: self.config.read_only.then_some(true),
        };
        let volume = Volume {
            name: volume_name.into(),
            persistent_volume_claim: Some(source),
            ..Volume::default()
        };
        pod.add_volume(volume, &self.place);
    }
}

/// Gives each pod of a StatefulSet a claim of its own.
pub fn add_claim_template(
    pod: &mut PodDraft,
    claim: PersistentVolumeClaim,
    place: &ConfigPlace<'_>,
) {
    let path = FieldPath::of("spec.volumeClaimTemplates").index(pod.claim_templates.len());
    link_claim(&mut pod.links, &path, place);
    pod.links.add_path(path, place);
    pod.claim_templates.push(claim);
}

/// Links the fields of the claim at this path to the keys of its entry.
fn link_claim(links: &mut FieldLinks, claim: &FieldPath, entry: &ConfigPlace<'_>) {
    links.add_path(claim.keys("metadata.name"), &entry.at("name"));
    links.add_path(claim.keys("metadata.annotations"), &entry.at("juju.tags"));
    links.add_path(claim.keys("spec.resources"), &entry.at("size"));
    links.add_path(claim.keys("spec.storageClassName"), &entry.at("class"));
    links.add_path(claim.keys("spec.accessModes"), &entry.at("accessMode"));
}

fn canonical_size(Quantity(written): &Quantity) -> Result<Quantity, &'static str> {
    let size: quantity::Quantity = written.parse()?;
    if size.nanos() <= 0 {
        return Err("must be more than zero");
    }
    Ok(Quantity(size.to_string()))
}
