//! Assembles a pod, remembering where in the config each of its parts was written.

use k8s_openapi::api::core::v1::{
    Container, LocalObjectReference, PersistentVolumeClaim, PodSpec, Volume, VolumeMount,
};

use super::build::Build;
use crate::config::{Exact, Place};
use crate::diagnostic::Code;
use crate::path::FieldPath;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Init,
    Main,
}

#[derive(Default)]
pub struct Pod<'o> {
    pub spec: PodSpec,
    /// A StatefulSet's claim templates.
    pub claims: Vec<PersistentVolumeClaim>,
    /// From the fields of the controller that will hold the pod.
    pub links: Vec<(FieldPath, Place<'o>)>,
}

impl<'o> Pod<'o> {
    /// `first_mounts` go before the container's own.
    pub fn add_container(
        &mut self,
        stage: Stage,
        container: Container,
        first_mounts: &[VolumeMount],
        place: Place<'o>,
    ) {
        let at = self.containers(stage).len();
        let own_mounts = container.volume_mounts.clone().unwrap_or_default();
        let volume_mounts = (!first_mounts.is_empty()).then(|| first_mounts.to_vec());
        self.containers(stage).push(Container {
            volume_mounts,
            ..container
        });
        for (mount, written) in place.at("volumeMounts").each(&own_mounts) {
            self.add_mount((stage, at), mount.clone(), written);
        }
        self.links.push((container_path(stage, at), place));
    }

    pub fn add_volume(&mut self, volume: Volume, place: Place<'o>) {
        let volumes = self.spec.volumes.get_or_insert_default();
        self.links
            .push((spec_path("volumes").index(volumes.len()), place));
        volumes.push(volume);
    }

    /// The config's own list of volumes.
    pub fn add_volumes(&mut self, volumes: &[Exact<Volume>], place: &Place<'o>) {
        for (volume, place) in place.each(volumes) {
            self.add_volume(Volume::clone(volume), place);
        }
    }

    pub fn add_claim_template(&mut self, claim: PersistentVolumeClaim, place: &Place<'o>) {
        let path = FieldPath::of("spec.volumeClaimTemplates").index(self.claims.len());
        self.links.extend(
            super::storage::CLAIM_KEYS
                .iter()
                .map(|(field, key)| (path.keys(field), place.at(key))),
        );
        self.links.push((path, place.clone()));
        self.claims.push(claim);
    }

    pub fn add_pull_secret(&mut self, name: &str, place: Place<'o>) {
        let secrets = self.spec.image_pull_secrets.get_or_insert_default();
        self.links
            .push((spec_path("imagePullSecrets").index(secrets.len()), place));
        secrets.push(LocalObjectReference { name: name.into() });
    }

    /// The config's own list of pull Secrets.
    pub fn add_pull_secrets(&mut self, secrets: &[Exact<LocalObjectReference>], place: &Place<'o>) {
        for (secret, place) in place.each(secrets) {
            self.add_pull_secret(&secret.name, place);
        }
    }

    /// Mounts a volume in the named containers, or else in the first main one.
    pub fn mount(
        &mut self,
        mount: &VolumeMount,
        names: Option<&[String]>,
        place: &Place<'o>,
        build: &mut Build<'_>,
    ) {
        let Some(names) = names else {
            return self.add_mount((Stage::Main, 0), mount.clone(), place.clone());
        };
        for (name, written) in place.at("containers").each(names) {
            let found = self
                .named_containers()
                .find(|(known, _)| known == name)
                .map(|(_, slot)| slot);
            match found {
                Some(slot) => self.add_mount(slot, mount.clone(), place.clone()),
                None => {
                    let problem = written.error(
                        Code::UNSORTED,
                        format!("there is no container `{}`", name.escape_debug()),
                    );
                    build.report(
                        problem.suggesting(name, self.named_containers().map(|(known, _)| known)),
                    );
                }
            }
        }
    }

    fn named_containers(&self) -> impl Iterator<Item = (&str, (Stage, usize))> {
        let init = self.spec.init_containers.as_deref().unwrap_or_default();
        [
            (Stage::Main, self.spec.containers.as_slice()),
            (Stage::Init, init),
        ]
        .into_iter()
        .flat_map(|(stage, list)| {
            list.iter()
                .enumerate()
                .map(move |(at, container)| (container.name.as_str(), (stage, at)))
        })
    }

    fn add_mount(&mut self, (stage, at): (Stage, usize), mount: VolumeMount, place: Place<'o>) {
        let Some(container) = self.containers(stage).get_mut(at) else {
            return;
        };
        let mounts = container.volume_mounts.get_or_insert_default();
        let path = container_path(stage, at)
            .key("volumeMounts")
            .index(mounts.len());
        mounts.push(mount);
        self.links.push((path, place));
    }

    fn containers(&mut self, stage: Stage) -> &mut Vec<Container> {
        match stage {
            Stage::Init => self.spec.init_containers.get_or_insert_default(),
            Stage::Main => &mut self.spec.containers,
        }
    }
}

pub fn mount_of(volume: &str, path: &str) -> VolumeMount {
    VolumeMount {
        name: volume.into(),
        mount_path: path.into(),
        ..VolumeMount::default()
    }
}

fn spec_path(key: &str) -> FieldPath {
    FieldPath::of("spec.template.spec").key(key)
}

fn container_path(stage: Stage, index: usize) -> FieldPath {
    spec_path(if stage == Stage::Init {
        "initContainers"
    } else {
        "containers"
    })
    .index(index)
}
