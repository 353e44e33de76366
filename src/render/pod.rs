//! Assembles a pod, remembering where in the config each of its parts was written.

use k8s_openapi::api::core::v1::{
    Container, EmptyDirVolumeSource, LocalObjectReference, PersistentVolumeClaim, PodSpec, Volume,
    VolumeMount,
};

use super::build::Build;
use super::codes;
use super::links::FieldLinks;
use crate::config::{ConfigPlace, Exact, PodSettings};
use crate::diagnostic::Diagnostic;
use crate::path::FieldPath;

/// One of a pod's two lists of containers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContainerStage {
    Init,
    Main,
}

/// Where a container stands in its pod.
#[derive(Clone, Copy)]
struct ContainerSlot {
    stage: ContainerStage,
    index: usize,
}

impl ContainerSlot {
    const FIRST_MAIN: Self = Self {
        stage: ContainerStage::Main,
        index: 0,
    };

    fn path(self) -> FieldPath {
        let list = match self.stage {
            ContainerStage::Init => "initContainers",
            ContainerStage::Main => "containers",
        };
        spec_path(list).index(self.index)
    }
}

#[derive(Default)]
pub struct PodDraft {
    pub spec: PodSpec,
    /// A StatefulSet's claim templates.
    pub claim_templates: Vec<PersistentVolumeClaim>,
    /// The links start at the fields of the controller that will hold the pod.
    pub links: FieldLinks,
}

impl PodDraft {
    /// A pod with the fields and init containers of a part's `pod` key. [`Self::add_missing_from`] adds the rest.
    pub fn with_settings(settings: Option<&PodSettings>, place: &ConfigPlace<'_>) -> Self {
        let mut pod = Self::default();
        let Some(settings) = settings else {
            return pod;
        };
        pod.spec = settings.fields.typed();
        for key in settings.fields.written.keys() {
            pod.links.add_path(spec_path(key), &place.key(key));
        }
        let list = place.at("initContainers");
        pod.add_containers(ContainerStage::Init, &settings.init_containers, &list);
        pod
    }

    /// Adds the volumes and pull Secrets of a `pod` key, except those of a name that the pod has by now.
    pub fn add_missing_from(&mut self, settings: &PodSettings, place: &ConfigPlace<'_>) {
        let own_volumes = self.spec.volumes.clone().unwrap_or_default();
        for (volume, place) in place.at("volumes").each(&settings.volumes) {
            if !own_volumes.iter().any(|own| own.name == volume.name) {
                self.add_volume(Volume::clone(volume), &place);
            }
        }
        let own_secrets = self.spec.image_pull_secrets.clone().unwrap_or_default();
        for (secret, place) in place
            .at("imagePullSecrets")
            .each(&settings.image_pull_secrets)
        {
            if !own_secrets.contains(secret) {
                self.add_pull_secret(&secret.name, &place);
            }
        }
    }

    /// `first_mounts` go before the container's own.
    pub fn add_container(
        &mut self,
        stage: ContainerStage,
        mut container: Container,
        first_mounts: &[VolumeMount],
        place: &ConfigPlace<'_>,
    ) {
        let own_mounts = container.volume_mounts.take().unwrap_or_default();
        if !first_mounts.is_empty() {
            container.volume_mounts = Some(first_mounts.to_vec());
        }
        let containers = self.containers_mut(stage);
        let slot = ContainerSlot {
            stage,
            index: containers.len(),
        };
        containers.push(container);
        for (mount, written) in place.at("volumeMounts").each(&own_mounts) {
            self.add_mount(slot, mount, &written);
        }
        self.links.add_path(slot.path(), place);
    }

    /// Adds one of the config's own lists of containers, as it is.
    pub fn add_containers(
        &mut self,
        stage: ContainerStage,
        containers: &[Exact<Container>],
        list: &ConfigPlace<'_>,
    ) {
        for (container, place) in list.each(containers) {
            self.add_container(stage, Container::clone(container), &[], &place);
        }
    }

    pub fn add_volume(&mut self, volume: Volume, place: &ConfigPlace<'_>) {
        let volumes = self.spec.volumes.get_or_insert_default();
        let field = spec_path("volumes").index(volumes.len());
        volumes.push(volume);
        self.links.add_path(field, place);
    }

    /// Adds the config's own list of volumes.
    pub fn add_volumes(&mut self, volumes: &[Exact<Volume>], list: &ConfigPlace<'_>) {
        for (volume, place) in list.each(volumes) {
            self.add_volume(Volume::clone(volume), &place);
        }
    }

    pub fn add_pull_secret(&mut self, name: &str, place: &ConfigPlace<'_>) {
        let secrets = self.spec.image_pull_secrets.get_or_insert_default();
        let field = spec_path("imagePullSecrets").index(secrets.len());
        secrets.push(LocalObjectReference { name: name.into() });
        self.links.add_path(field, place);
    }

    /// Adds the config's own list of pull Secrets.
    pub fn add_pull_secrets(
        &mut self,
        secrets: &[Exact<LocalObjectReference>],
        list: &ConfigPlace<'_>,
    ) {
        for (secret, place) in list.each(secrets) {
            self.add_pull_secret(&secret.name, &place);
        }
    }

    /// Mounts a volume in the named containers, or else in the first main one.
    pub fn mount(
        &mut self,
        mount: &VolumeMount,
        container_names: Option<&[String]>,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let Some(names) = container_names else {
            self.add_mount(ContainerSlot::FIRST_MAIN, mount, place);
            return;
        };
        for (name, written) in place.at("containers").each(names) {
            match self.slot_of(name) {
                Some(slot) => self.add_mount(slot, mount, place),
                None => build.report(self.unknown_container(name, &written)),
            }
        }
    }

    fn slot_of(&self, name: &str) -> Option<ContainerSlot> {
        for stage in [ContainerStage::Main, ContainerStage::Init] {
            let containers = self.containers(stage);
            if let Some(index) = containers
                .iter()
                .position(|container| container.name == name)
            {
                return Some(ContainerSlot { stage, index });
            }
        }
        None
    }

    fn unknown_container(&self, name: &str, place: &ConfigPlace<'_>) -> Diagnostic {
        let main = self.containers(ContainerStage::Main);
        let init = self.containers(ContainerStage::Init);
        let known = main
            .iter()
            .chain(init)
            .map(|container| container.name.as_str());
        let message = format!("there is no container `{}`", name.escape_debug());
        place
            .error(codes::UNKNOWN_CONTAINER, message)
            .suggesting(name, known)
    }

    fn add_mount(&mut self, slot: ContainerSlot, mount: &VolumeMount, place: &ConfigPlace<'_>) {
        // A pod without containers is left for validation to report.
        let Some(container) = self.containers_mut(slot.stage).get_mut(slot.index) else {
            return;
        };
        let mounts = container.volume_mounts.get_or_insert_default();
        let field = slot.path().key("volumeMounts").index(mounts.len());
        mounts.push(mount.clone());
        self.links.add_path(field, place);
    }

    fn containers(&self, stage: ContainerStage) -> &[Container] {
        match stage {
            ContainerStage::Init => self.spec.init_containers.as_deref().unwrap_or_default(),
            ContainerStage::Main => &self.spec.containers,
        }
    }

    fn containers_mut(&mut self, stage: ContainerStage) -> &mut Vec<Container> {
        match stage {
            ContainerStage::Init => self.spec.init_containers.get_or_insert_default(),
            ContainerStage::Main => &mut self.spec.containers,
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

/// Mounts one file of a volume.
pub fn file_mount(volume: &str, file: &str, path: &str) -> VolumeMount {
    VolumeMount {
        sub_path: Some(file.into()),
        ..mount_of(volume, path)
    }
}

pub fn empty_dir(name: &str, source: EmptyDirVolumeSource) -> Volume {
    Volume {
        name: name.into(),
        empty_dir: Some(source),
        ..Volume::default()
    }
}

fn spec_path(key: &str) -> FieldPath {
    FieldPath::of("spec.template.spec").key(key)
}
