//! A part's pod, with the files, claims and pull Secret that it mounts.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, Container, PodAffinityTerm, PodSpec, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use serde_json::{Map, Value, json};

use crate::config::{self, AccessMode, PodSettings, StringMap, WorkloadType};
use crate::render::build::Build;
use crate::render::files::FileSet;
use crate::render::part::Part;
use crate::render::pod::{ContainerStage, PodDraft, mount_of};
use crate::render::stamp::{MetadataStamp, merged};
use crate::render::storage::{self, StorageEntry};
use crate::render::{codes, names, registry};

pub fn assemble(part: &Part<'_>, build: &mut Build<'_>) -> PodDraft {
    let mut pod = as_written(part);
    fill_in_selectors(&mut pod.spec, &part.selector);
    add_logins(part, &mut pod, build);
    add_files(part, &mut pod, build);
    for entry in &part.storage {
        add_storage(part, entry, &mut pod, build);
    }
    pod
}

/// The pods' labels and annotations.
pub fn metadata(part: &Part<'_>, pod: &mut PodDraft, build: &mut Build<'_>) -> ObjectMeta {
    let no_settings = PodSettings::default();
    let settings = part.keys.pod.as_ref().unwrap_or(&no_settings);
    let place = part.place.at("pod");
    for (key, value) in &settings.labels {
        if part
            .selector
            .get(key)
            .is_some_and(|selected| selected != value)
        {
            let message = "the selector has another value for this label";
            let problem = place
                .at("labels")
                .key(key)
                .error(codes::DUPLICATE_ENTRY, message);
            build.report(problem.with_help("remove it here, or set the part's `selector`"));
        }
    }
    if part.keys.pod.is_some() {
        pod.links.add("spec.template.metadata", &place);
    }
    let stamp = MetadataStamp {
        labels: merged(&[&settings.labels, &part.selector]),
        annotations: settings.annotations.clone(),
    };
    ObjectMeta {
        name: settings.name.clone(),
        namespace: settings.namespace.clone(),
        ..stamp.unnamed()
    }
}

/// The keys of a part that go into its pod unchanged.
fn as_written(part: &Part<'_>) -> PodDraft {
    let place = &part.place;
    let mut pod = PodDraft::with_settings(part.keys.pod.as_ref(), &place.at("pod"));
    pod.add_containers(
        ContainerStage::Init,
        part.init_containers,
        &place.at("initContainers"),
    );
    for (container, place) in &part.containers {
        pod.add_container(
            ContainerStage::Main,
            Container::clone(container),
            &[],
            place,
        );
    }
    pod.add_volumes(part.volumes, &place.at("volumes"));
    pod.add_pull_secrets(part.image_pull_secrets, &place.at("imagePullSecrets"));
    if let Some(settings) = &part.keys.pod {
        pod.add_missing_from(settings, &place.at("pod"));
    }
    if part.automount_token.is_some() {
        pod.spec.automount_service_account_token = part.automount_token;
    }
    pod
}

/// A rule for spreading pods does nothing without a selector, so one that has none is about the part's own pods.
fn fill_in_selectors(pod: &mut PodSpec, selector: &StringMap) {
    let own_pods = || LabelSelector {
        match_labels: Some(selector.clone()),
        match_expressions: None,
    };
    for constraint in pod.topology_spread_constraints.iter_mut().flatten() {
        constraint.label_selector.get_or_insert_with(own_pods);
    }
    for term in anti_affinity_terms(pod) {
        term.label_selector.get_or_insert_with(own_pods);
    }
}

fn anti_affinity_terms(pod: &mut PodSpec) -> Vec<&mut PodAffinityTerm> {
    let affinity = pod.affinity.as_mut();
    let Some(rules) = affinity.and_then(|affinity| affinity.pod_anti_affinity.as_mut()) else {
        return Vec::new();
    };
    let required = &mut rules.required_during_scheduling_ignored_during_execution;
    let preferred = &mut rules.preferred_during_scheduling_ignored_during_execution;
    let mut terms: Vec<&mut PodAffinityTerm> = required.iter_mut().flatten().collect();
    for weighted in preferred.iter_mut().flatten() {
        terms.push(&mut weighted.pod_affinity_term);
    }
    terms
}

/// All logins go into one pull Secret.
fn add_logins(part: &Part<'_>, pod: &mut PodDraft, build: &mut Build<'_>) {
    if part.registry_credentials.is_empty() {
        return;
    }
    let place = part.place.at("registryCredentials");
    let mut auths = Map::new();
    for login in registry::logins(part.registry_credentials, &place, build) {
        let entry = json!({
            "username": login.username,
            "password": login.password,
            "auth": STANDARD.encode(format!("{}:{}", login.username, login.password)),
        });
        auths.insert(login.registry.to_owned(), entry);
    }
    let auths = Value::Object(auths);
    let name = format!("{}-registry", part.name);
    let secret = registry::render_pull_secret(&name, &auths, &part.stamp, &place, build);
    pod.add_pull_secret(&secret, &place);
}

fn add_files(part: &Part<'_>, pod: &mut PodDraft, build: &mut Build<'_>) {
    for (config, place) in part.config.placed(&part.place.at("config")) {
        let name = match &config.name {
            Some(set) => format!("{}-{set}-config", part.name),
            None => format!("{}-config", part.name),
        };
        let source = ConfigMapVolumeSource {
            default_mode: config.mode,
            ..ConfigMapVolumeSource::default()
        };
        let files = FileSet {
            config,
            place,
            name,
        };
        files.render(source, &part.stamp, pod, build);
    }
}

fn add_storage(
    part: &Part<'_>,
    entry: &StorageEntry<'_, '_>,
    pod: &mut PodDraft,
    build: &mut Build<'_>,
) {
    if entry.config.juju.is_some() {
        let key = entry.place.at("juju");
        build.report(key.error(codes::INAPPLICABLE_KEY, "this key needs `spec.juju`"));
    }
    let class = entry.config.class.clone();
    if part.workload_type == WorkloadType::Stateful {
        // A claim template can never be changed, so it gets no labels.
        let metadata = MetadataStamp::default().named(entry.name);
        storage::add_claim_template(pod, entry.claim(metadata, class), &entry.place);
    } else {
        if runs_several_pods(part) {
            warn_if_unshareable(entry, build);
        }
        let claim_name = format!("{}-{}", part.name, entry.name);
        let metadata = build.metadata(&part.stamp, &claim_name, names::OBJECT);
        entry.share(&entry.claim(metadata, class), entry.name, pod, build);
    }
    mount_storage(entry, pod, build);
}

fn runs_several_pods(part: &Part<'_>) -> bool {
    part.workload_type == WorkloadType::Daemon
        || part.keys.autoscaling.is_some()
        || part.replicas.unwrap_or(1) > 1
}

fn warn_if_unshareable(entry: &StorageEntry<'_, '_>, build: &mut Build<'_>) {
    let mode = entry.config.access_mode;
    if matches!(mode, AccessMode::ReadWriteMany | AccessMode::ReadOnlyMany) {
        return;
    }
    let message = format!("all pods share this claim, but {mode} lets only one node mount it");
    let help = "use `accessMode: ReadWriteMany`, or `type: stateful` for a claim for each pod";
    let key = entry.place.at("accessMode");
    build.report(
        key.warning(codes::UNSHAREABLE_CLAIM, message)
            .with_help(help),
    );
}

fn mount_storage(entry: &StorageEntry<'_, '_>, pod: &mut PodDraft, build: &mut Build<'_>) {
    let Some(path) = &entry.config.mount_path else {
        let key = entry.place.at("mountPath");
        build.report(key.error(config::codes::MISSING_KEY, "this key is required"));
        return;
    };
    let mount = VolumeMount {
        read_only: entry.config.read_only.then_some(true),
        ..mount_of(entry.name, path)
    };
    pod.mount(
        &mount,
        entry.config.containers.as_deref(),
        &entry.place,
        build,
    );
}
