//! Juju's claims and StorageClasses.

use k8s_openapi::api::core::v1::{
    EmptyDirVolumeSource, PersistentVolumeClaim, PersistentVolumeClaimSpec,
};
use k8s_openapi::api::storage::v1::StorageClass;

use super::{DATA_DIR, Model, empty_dir, looks_legacy, scheme};
use crate::config::{self, Exact, JujuStorage, Place, Provider, Storage, StringMap, WorkloadType};
use crate::diagnostic::Code;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::render::build::{Build, Stamp, made_from, merged};
use crate::render::names::{self, shorten};
use crate::render::pod::{Pod, mount_of};
use crate::render::storage::Disk;

/// Annotations that tie a claim to its volume, or to the tool that applied it.
const BOUND_PREFIXES: [&str; 4] = [
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "kubectl.kubernetes.io/",
];

static NO_POOL: JujuStorage = JujuStorage {
    provider: Provider::Kubernetes,
    medium: None,
    provisioner: None,
    parameters: StringMap::new(),
    tags: StringMap::new(),
};

fn pool(storage: &Storage) -> &JujuStorage {
    storage.juju.as_ref().unwrap_or(&NO_POOL)
}

impl<'m> Model<'m> {
    /// The operator's claim template, from its `storage` or from an existing claim, mounted at `agents`.
    pub(super) fn add_charm_storage(
        &self,
        storage: Option<&Storage>,
        agents: &str,
        place: &Place<'m>,
        pod: &mut Pod<'m>,
        build: &mut Build<'_>,
    ) {
        let name = if looks_legacy(&self.operator_name) {
            format!("{}-operator-volume", build.app)
        } else {
            "charm".into()
        };
        let name = shorten(&name, names::LABEL);
        let (claim, place) = match Disk::all(
            storage.map(|it| (it, place.clone())).into_iter().collect(),
            build,
        )
        .pop()
        {
            Some(disk) => (Some(self.charm_claim(&disk, &name, build)), disk.place),
            None => (
                self.existing_claim(&name, build),
                self.place.at("existingClaim"),
            ),
        };
        if let Some(claim) = claim {
            pod.add_claim_template(claim, &place);
            pod.mount(&mount_of(&name, agents), None, &place, build);
        }
    }

    fn charm_claim(
        &self,
        disk: &Disk<'_, '_>,
        name: &str,
        build: &mut Build<'_>,
    ) -> PersistentVolumeClaim {
        let storage = disk.config;
        let fixed = [
            ("name", storage.name.is_some()),
            ("mountPath", storage.mount_path.is_some()),
            ("readOnly", storage.read_only),
            ("containers", storage.containers.is_some()),
            (
                "juju.provider",
                pool(storage).provider != Provider::Kubernetes,
            ),
        ];
        for (key, _) in fixed.iter().filter(|(_, is_set)| *is_set) {
            build.report(disk.place.at(key).error(
                Code::UNSORTED,
                "Juju decides this for the operator's storage",
            ));
        }
        let stamp = Stamp::default().annotated(&self.scheme.as_annotations(&pool(storage).tags));
        disk.claim(stamp.named(name), self.storage_class(disk, "Delete", build))
    }

    /// Juju copies the whole claim. What binds it to one volume is left out, or no new claim could ever bind.
    fn existing_claim(&self, name: &str, build: &mut Build<'_>) -> Option<PersistentVolumeClaim> {
        let (spec, stamp) = match &self.config.existing_claim {
            Some(spec) => (PersistentVolumeClaimSpec::clone(spec), Stamp::default()),
            None => read_claim(self.dump.find("", "PersistentVolumeClaim", name)?, build)?,
        };
        let spec = PersistentVolumeClaimSpec {
            volume_name: None,
            ..spec
        };
        Some(PersistentVolumeClaim {
            metadata: stamp.named(name),
            spec: Some(spec),
            status: None,
        })
    }

    pub(super) fn add_filesystems(
        &self,
        disks: &[Disk<'_, 'm>],
        (kind, uuid): (WorkloadType, &str),
        pod: &mut Pod<'m>,
        build: &mut Build<'_>,
    ) {
        for (index, disk) in disks.iter().enumerate() {
            let name = match (pool(disk.config).provider, kind) {
                (Provider::Kubernetes, WorkloadType::Stateful)
                    if looks_legacy(&self.workload_name) =>
                {
                    format!("juju-{}-{index}", disk.name)
                }
                (Provider::Kubernetes, _) => format!("{}-{uuid}", disk.name),
                _ => format!("{}-{index}", disk.name),
            };
            let name = shorten(&name, names::LABEL);
            self.add_filesystem(disk, &name, kind, pod, build);
            let default_path =
                || format!("{DATA_DIR}/storage/fs/{}/{}/{index}", build.app, disk.name);
            let mount = mount_of(
                &name,
                &disk.config.mount_path.clone().unwrap_or_else(default_path),
            );
            pod.mount(
                &mount,
                disk.config.containers.as_deref(),
                &disk.place,
                build,
            );
        }
    }

    fn add_filesystem(
        &self,
        disk: &Disk<'_, 'm>,
        name: &str,
        kind: WorkloadType,
        pod: &mut Pod<'m>,
        build: &mut Build<'_>,
    ) {
        let pool = pool(disk.config);
        if disk.config.read_only
            && (kind == WorkloadType::Stateful || pool.provider != Provider::Kubernetes)
        {
            build.report(disk.place.at("readOnly").warning(
                Code::UNSORTED,
                "Juju ignores this, except on a claim that all pods share",
            ));
        }
        if pool.provider != Provider::Kubernetes {
            let medium = (pool.provider == Provider::Tmpfs)
                .then(|| pool.medium.clone().unwrap_or_else(|| "Memory".into()));
            let source = EmptyDirVolumeSource {
                medium,
                size_limit: Some(disk.size.clone()),
            };
            return pod.add_volume(empty_dir(name, source), disk.place.clone());
        }
        let stamp = Stamp {
            labels: merged(&[
                &self.scheme.label(scheme::STORAGE, disk.name),
                &scheme::managed(),
            ]),
            annotations: merged(&[
                &self.scheme.as_annotations(&pool.tags),
                &self.scheme.annotation(scheme::STORAGE, disk.name),
            ]),
        };
        let class = self.storage_class(disk, "Retain", build);
        if kind == WorkloadType::Stateful {
            pod.add_claim_template(disk.claim(stamp.named(name), class), &disk.place);
        } else {
            disk.share(
                &disk.claim(build.metadata(&stamp, name, names::OBJECT), class),
                name,
                pod,
                build,
            );
        }
    }

    /// The model's own class if it exists, else the plain one, else a new one. `None` after an error.
    fn storage_class(
        &self,
        disk: &Disk<'_, '_>,
        reclaim_policy: &str,
        build: &mut Build<'_>,
    ) -> Option<String> {
        let (key, pool) = (disk.place.at("class"), pool(disk.config));
        let Some(class) = &disk.config.class else {
            return build
                .refuse(key.error(Code::UNSORTED, "with `spec.juju` this key is required"));
        };
        let own = shorten(&format!("{}-{class}", self.namespace), names::OBJECT);
        let known = self
            .config
            .storage_classes
            .clone()
            .or_else(|| self.dump.storage_classes());
        let is_rendered =
            |object: &Object| object.is("storage.k8s.io", "StorageClass") && object.name() == own;
        let exists = |name| known.as_ref().is_some_and(|known| known.contains(name));
        match &pool.provisioner {
            _ if exists(&own) || build.objects.iter().any(is_rendered) => Some(own),
            _ if exists(class) => Some(class.clone()),
            Some(provisioner) => {
                let new = StorageClass {
                    metadata: Stamp::of_labels(self.scheme.label(scheme::MODEL, self.scheme.model))
                        .named(&own),
                    provisioner: provisioner.clone(),
                    parameters: Some(pool.parameters.clone())
                        .filter(|parameters| !parameters.is_empty()),
                    reclaim_policy: Some(reclaim_policy.into()),
                    ..StorageClass::default()
                };
                let keys = [
                    ("metadata.name", "class"),
                    ("provisioner", "juju.provisioner"),
                    ("parameters", "juju.parameters"),
                ];
                build.add(&new, made_from(&disk.place, &keys));
                Some(own)
            }
            None if known.is_none() => Some(class.clone()),
            None => {
                let problem = key.error(
                    Code::UNSORTED,
                    format!("the cluster has no StorageClass {own} or {class}"),
                );
                build.refuse(problem.with_help(
                    "name one that exists, or set `juju.provisioner` here to render one",
                ))
            }
        }
    }
}

fn read_claim(claim: &Object, build: &mut Build<'_>) -> Option<(PersistentVolumeClaimSpec, Stamp)> {
    let origin = claim.origin().inside(&FieldPath::of("spec"));
    let spec: Exact<PersistentVolumeClaimSpec> =
        config::decode(&claim.body()["spec"], &origin, &mut build.diagnostics).ok()?;
    let [labels, annotations] = ["labels", "annotations"].map(|map| {
        let entries = claim.body()["metadata"][map].entries();
        let kept =
            entries.filter(|(key, _)| !BOUND_PREFIXES.iter().any(|prefix| key.starts_with(prefix)));
        kept.map(|(key, value)| (key.clone(), value.text().to_owned()))
            .collect()
    });
    Some((
        PersistentVolumeClaimSpec::clone(&spec),
        Stamp {
            labels,
            annotations,
        },
    ))
}
