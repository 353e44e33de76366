//! Juju's claims and StorageClasses.

use k8s_openapi::api::core::v1::{
    EmptyDirVolumeSource, PersistentVolumeClaim, PersistentVolumeClaimSpec,
};
use k8s_openapi::api::storage::v1::StorageClass;
use serde_json::Value;

use super::model::{Model, looks_legacy};
use super::scripts::DATA_DIR;
use super::{dump, scheme};
use crate::config::{
    self, ConfigPlace, Exact, JujuStorage, Operator, Provider, Storage, StringMap, WorkloadType,
};
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::links::FieldLinks;
use crate::render::names::{self, shorten};
use crate::render::pod::{PodDraft, empty_dir, mount_of};
use crate::render::stamp::{MetadataStamp, copy_unless_empty, merged};
use crate::render::storage::{StorageEntry, add_claim_template};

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

/// What a Juju storage pool adds to this storage.
fn pool_of(storage: &Storage) -> &JujuStorage {
    storage.juju.as_ref().unwrap_or(&NO_POOL)
}

impl Model<'_> {
    /// Adds the operator's claim template, from its `storage` or from an existing claim.
    pub(super) fn add_charm_storage(
        &self,
        operator: &Operator,
        mount_path: &str,
        operator_place: &ConfigPlace<'_>,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        let name = if looks_legacy(&self.operator_name) {
            shorten(&format!("{}-operator-volume", build.app), names::LABEL)
        } else {
            "charm".to_owned()
        };
        let place;
        let claim = match &operator.storage {
            Some(storage) => {
                place = operator_place.at("storage");
                let entry = StorageEntry::check(storage, place.clone(), build);
                Some(self.charm_claim(&entry, &name, build))
            }
            None => {
                place = self.place.at("existingClaim");
                self.existing_claim(&name, build)
            }
        };
        if let Some(claim) = claim {
            add_claim_template(pod, claim, &place);
            pod.mount(&mount_of(&name, mount_path), None, &place, build);
        }
    }

    fn charm_claim(
        &self,
        entry: &StorageEntry<'_, '_>,
        name: &str,
        build: &mut Build<'_>,
    ) -> PersistentVolumeClaim {
        for key in keys_that_juju_decides(entry.config) {
            let message = "Juju decides this for the operator's storage";
            build.report(entry.place.at(key).error(codes::JUJU_FIXED_KEY, message));
        }
        let annotations = self.scheme.as_annotations(&pool_of(entry.config).tags);
        let stamp = MetadataStamp::default().annotated(&annotations);
        let class = self.storage_class(entry, "Delete", build);
        entry.claim(stamp.named(name), class)
    }

    /// Juju copies the whole claim. What binds it to one volume is left out, or no new claim could ever bind.
    fn existing_claim(&self, name: &str, build: &mut Build<'_>) -> Option<PersistentVolumeClaim> {
        let mut stamp = MetadataStamp::default();
        let mut spec = match &self.config.existing_claim {
            Some(spec) => PersistentVolumeClaimSpec::clone(spec),
            None => {
                let live = self.dump.find(dump::CLAIM, name)?;
                stamp.labels = unbound_entries(live.body().at("metadata.labels"));
                stamp.annotations = unbound_entries(live.body().at("metadata.annotations"));
                read_claim_spec(live, build)?
            }
        };
        spec.volume_name = None;
        Some(PersistentVolumeClaim {
            metadata: stamp.named(name),
            spec: Some(spec),
            status: None,
        })
    }

    /// Adds and mounts the workload's storage.
    pub(super) fn add_filesystems(
        &self,
        entries: &[StorageEntry<'_, '_>],
        workload_type: WorkloadType,
        uuid: &str,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        let is_stateful = workload_type == WorkloadType::Stateful;
        for (index, entry) in entries.iter().enumerate() {
            let is_claim = pool_of(entry.config).provider == Provider::Kubernetes;
            let is_shared_claim = is_claim && !is_stateful;
            if entry.config.read_only && !is_shared_claim {
                let key = entry.place.at("readOnly");
                let message = "Juju ignores this, except on a claim that all pods share";
                build.report(key.warning(codes::JUJU_IGNORED_KEY, message));
            }

            let full_name = if !is_claim {
                format!("{}-{index}", entry.name)
            } else if is_stateful && looks_legacy(&self.workload_name) {
                format!("juju-{}-{index}", entry.name)
            } else {
                format!("{}-{uuid}", entry.name)
            };
            let name = shorten(&full_name, names::LABEL);
            if is_claim {
                self.add_claim(entry, &name, workload_type, pod, build);
            } else {
                pod.add_volume(empty_dir(&name, empty_dir_source(entry)), &entry.place);
            }

            let path = match &entry.config.mount_path {
                Some(path) => path.clone(),
                None => format!("{DATA_DIR}/storage/fs/{}/{}/{index}", build.app, entry.name),
            };
            let containers = entry.config.containers.as_deref();
            pod.mount(&mount_of(&name, &path), containers, &entry.place, build);
        }
    }

    fn add_claim(
        &self,
        entry: &StorageEntry<'_, '_>,
        name: &str,
        workload_type: WorkloadType,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        let name_label = self.scheme.label(scheme::STORAGE, entry.name);
        let name_annotation = self.scheme.annotation(scheme::STORAGE, entry.name);
        let tags = self.scheme.as_annotations(&pool_of(entry.config).tags);
        let stamp = MetadataStamp {
            labels: merged(&[&name_label, &scheme::managed()]),
            annotations: merged(&[&tags, &name_annotation]),
        };
        let class = self.storage_class(entry, "Retain", build);
        if workload_type == WorkloadType::Stateful {
            add_claim_template(pod, entry.claim(stamp.named(name), class), &entry.place);
        } else {
            let claim = entry.claim(build.metadata(&stamp, name, names::OBJECT), class);
            entry.share(&claim, name, pod, build);
        }
    }

    /// The model's own class if it exists, else the plain one, else a new one. It is `None` after an error.
    fn storage_class(
        &self,
        entry: &StorageEntry<'_, '_>,
        reclaim_policy: &str,
        build: &mut Build<'_>,
    ) -> Option<String> {
        let key = entry.place.at("class");
        let Some(plain) = &entry.config.class else {
            let message = "with `spec.juju` this key is required";
            return build.refuse(key.error(config::codes::MISSING_KEY, message));
        };
        let own = shorten(&format!("{}-{plain}", self.namespace), names::OBJECT);
        let configured = self.config.storage_classes.as_deref();
        let known = configured.or(self.dump.storage_classes());
        let existing = known.unwrap_or_default();

        if existing.contains(&own) || is_class_rendered(&own, build) {
            return Some(own);
        }
        if existing.contains(plain) {
            return Some(plain.clone());
        }
        if let Some(provisioner) = &pool_of(entry.config).provisioner {
            self.render_storage_class(entry, &own, provisioner, reclaim_policy, build);
            return Some(own);
        }
        // With nothing known about the cluster's classes, the config is taken at its word.
        if known.is_none() {
            return Some(plain.clone());
        }
        let message = format!("the cluster has no StorageClass {own} or {plain}");
        let help = "name one that exists, or set `juju.provisioner` here to render one";
        let problem = key.error(codes::JUJU_MISSING_STORAGE_CLASS, message);
        build.refuse(problem.with_help(help))
    }

    fn render_storage_class(
        &self,
        entry: &StorageEntry<'_, '_>,
        name: &str,
        provisioner: &str,
        reclaim_policy: &str,
        build: &mut Build<'_>,
    ) {
        let labels = self.scheme.label(scheme::MODEL, self.scheme.model);
        let class = StorageClass {
            metadata: MetadataStamp::of_labels(labels).named(name),
            provisioner: provisioner.to_owned(),
            parameters: copy_unless_empty(&pool_of(entry.config).parameters),
            reclaim_policy: Some(reclaim_policy.into()),
            ..StorageClass::default()
        };
        let mut links = FieldLinks::default();
        links.add("metadata.name", &entry.place.at("class"));
        links.add("provisioner", &entry.place.at("juju.provisioner"));
        links.add("parameters", &entry.place.at("juju.parameters"));
        build.add(&class, links.into_origin(&entry.place));
    }
}

/// The keys that this storage sets, of those that an operator's storage may not.
fn keys_that_juju_decides(storage: &Storage) -> Vec<&'static str> {
    let mut keys = Vec::new();
    if storage.name.is_some() {
        keys.push("name");
    }
    if storage.mount_path.is_some() {
        keys.push("mountPath");
    }
    if storage.read_only {
        keys.push("readOnly");
    }
    if storage.containers.is_some() {
        keys.push("containers");
    }
    if pool_of(storage).provider != Provider::Kubernetes {
        keys.push("juju.provider");
    }
    keys
}

fn empty_dir_source(entry: &StorageEntry<'_, '_>) -> EmptyDirVolumeSource {
    let pool = pool_of(entry.config);
    let medium = match pool.provider {
        Provider::Tmpfs => Some(pool.medium.as_deref().unwrap_or("Memory").to_owned()),
        Provider::Rootfs | Provider::Kubernetes => None,
    };
    EmptyDirVolumeSource {
        medium,
        size_limit: Some(entry.size.clone()),
    }
}

fn is_class_rendered(name: &str, build: &Build<'_>) -> bool {
    let mut objects = build.objects.iter();
    objects.any(|object| GroupKind::of(object) == dump::STORAGE_CLASS && object.name() == name)
}

fn read_claim_spec(claim: &Object, build: &mut Build<'_>) -> Option<PersistentVolumeClaimSpec> {
    let origin = claim.origin().inside(&FieldPath::of("spec"));
    let spec: Exact<PersistentVolumeClaimSpec> =
        config::decode(&claim.body()["spec"], &origin, &mut build.diagnostics).ok()?;
    Some(PersistentVolumeClaimSpec::clone(&spec))
}

/// The labels or annotations of a live claim that a new claim may have too.
fn unbound_entries(map: &Value) -> StringMap {
    let mut kept = StringMap::new();
    for (key, value) in map.entries() {
        if !BOUND_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) {
            kept.insert(key.clone(), value.text().to_owned());
        }
    }
    kept
}
