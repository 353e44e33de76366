//! Refuses the keys of an App that Juju has no use for. The operator's are refused where it is rendered.

use super::codes::JUJU_UNSUPPORTED_KEY;
use crate::config::{
    ConfigFiles, ConfigPlace, Juju, PartKeys, PodSettings, ServiceSettings, Spec, SubPath,
    Workload, WorkloadType,
};
use crate::render::build::Build;
use crate::render::codes;

/// The fields of a pod that a charm's pod spec can set, beside its labels and annotations.
const POD_FIELDS: [&str; 10] = [
    "activeDeadlineSeconds",
    "dnsPolicy",
    "hostNetwork",
    "hostPID",
    "priority",
    "priorityClassName",
    "readinessGates",
    "restartPolicy",
    "securityContext",
    "terminationGracePeriodSeconds",
];

const PATCH: &str = "to set it anyway, add a patch under `spec.transforms`";
const RESOURCE: &str = "write the object under `spec.resources`";
const OWN_APP: &str = "put it in an App of its own";

/// A key, whether the config sets it, and what to do in its place.
pub struct KeyUse {
    pub key: &'static str,
    pub is_set: bool,
    help: &'static str,
}

impl KeyUse {
    fn of(key: &'static str, is_set: bool, help: &'static str) -> Self {
        Self { key, is_set, help }
    }
}

/// `place` is that of `spec`.
pub fn refuse_unsupported(spec: &Spec, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let labels_help = "`spec.transforms.labels` adds labels to the rendered objects";
    let keys = [
        KeyUse::of("workloads", !spec.workloads.is_empty(), OWN_APP),
        KeyUse::of("bundle", spec.bundle.is_some(), OWN_APP),
        KeyUse::of("labels", !spec.labels.is_empty(), labels_help),
        KeyUse::of(
            "standardLabels",
            spec.standard_labels.is_some(),
            "the objects have Juju's labels, and none of dryrig's",
        ),
        KeyUse::of(
            "podSecurity",
            spec.pod_security.is_some(),
            "Juju's agent runs as root, so its pods cannot meet the profile",
        ),
    ];
    refuse_those_set(&keys, place, build);
    for (entry, place) in place.at("secrets").each(&spec.secrets) {
        if !entry.labels.is_empty() {
            refuse(&place.at("labels"), RESOURCE, build);
        }
    }
    match (&spec.workload, &spec.juju) {
        (Some(workload), _) => check_workload(workload, &place.at("workload"), build),
        (None, Some(juju)) => refuse_placement(juju, &place.at("juju"), build),
        (None, None) => {}
    }
}

/// The keys that every part has, other than `pod`. Juju has none of them.
pub fn part_keys(keys: &PartKeys) -> Vec<KeyUse> {
    let account_help = "`rules` and `clusterRules` give the pods an account, which Juju names";
    vec![
        KeyUse::of("labels", !keys.labels.is_empty(), PATCH),
        KeyUse::of("annotations", !keys.annotations.is_empty(), PATCH),
        KeyUse::of("selector", keys.selector.is_some(), PATCH),
        KeyUse::of("controller", keys.controller.is_some(), PATCH),
        KeyUse::of("headlessService", keys.headless_service.is_some(), PATCH),
        KeyUse::of(
            "serviceAccount",
            keys.service_account.is_some(),
            account_help,
        ),
        KeyUse::of(
            "leaderElection",
            keys.leader_election,
            "grant the use of Leases and Events under `rules`",
        ),
        KeyUse::of("services", !keys.services.is_empty(), RESOURCE),
        KeyUse::of("autoscaling", keys.autoscaling.is_some(), RESOURCE),
        KeyUse::of(
            "disruptionBudget",
            keys.disruption_budget.is_some(),
            RESOURCE,
        ),
        KeyUse::of("networkPolicy", keys.network_policy.is_some(), RESOURCE),
        KeyUse::of("route", keys.route.is_some(), RESOURCE),
        KeyUse::of("monitor", keys.monitor.is_some(), RESOURCE),
        KeyUse::of("webhooks", keys.webhooks.is_some(), RESOURCE),
    ]
}

fn check_workload(workload: &Workload, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let name_help = "Juju names the workload after the app";
    let keys = [
        KeyUse::of("name", workload.name.is_some(), name_help),
        KeyUse::of("schedule", workload.schedule.is_some(), RESOURCE),
    ];
    refuse_those_set(&keys, place, build);
    refuse_those_set(&part_keys(&workload.keys), place, build);
    if workload.workload_type == Some(WorkloadType::Job) {
        let message = "Juju's workload is `stateless`, `stateful` or `daemon`";
        let problem = place.at("type").error(JUJU_UNSUPPORTED_KEY, message);
        build.report(problem.with_help(RESOURCE));
    }
    if let Some(settings) = &workload.keys.pod {
        check_pod(settings, &place.at("pod"), build);
    }
    if let Some(settings) = &workload.service {
        check_service(settings, &place.at("service"), build);
    }
    for (files, place) in workload.config.placed(&place.at("config")) {
        check_files(files, &place, build);
    }
}

fn check_pod(settings: &PodSettings, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let beside = "write it beside `containers`";
    let keys = [
        KeyUse::of("name", settings.name.is_some(), PATCH),
        KeyUse::of("namespace", settings.namespace.is_some(), PATCH),
        KeyUse::of(
            "initContainers",
            !settings.init_containers.is_empty(),
            beside,
        ),
        KeyUse::of("volumes", !settings.volumes.is_empty(), beside),
        KeyUse::of(
            "imagePullSecrets",
            !settings.image_pull_secrets.is_empty(),
            beside,
        ),
    ];
    refuse_those_set(&keys, place, build);
    for key in settings.fields.written.keys() {
        let help = match key.as_str() {
            known if POD_FIELDS.contains(&known) => continue,
            "affinity" | "nodeSelector" => "Juju places pods by `spec.juju.constraints`",
            "automountServiceAccountToken" => beside,
            _ => PATCH,
        };
        refuse(&place.key(key), help, build);
    }
}

fn check_service(settings: &ServiceSettings, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let name_help = "Juju names the Service after the app";
    let keys = [
        KeyUse::of("name", settings.name.is_some(), name_help),
        KeyUse::of("labels", !settings.labels.is_empty(), PATCH),
    ];
    refuse_those_set(&keys, place, build);
    for key in settings.fields.written.keys() {
        refuse(&place.key(key), PATCH, build);
    }
}

fn check_files(files: &ConfigFiles, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    if !matches!(files.sub_path, None | Some(SubPath::EachFile(false))) {
        refuse(&place.at("subPath"), "Juju mounts whole folders", build);
    }
    if let Some(name) = &files.config_map
        && !build.config_maps.contains_key(name)
    {
        let message = "Juju mounts only the ConfigMaps in `spec.configMaps`";
        let problem = place.at("configMap").error(JUJU_UNSUPPORTED_KEY, message);
        let known = build.config_maps.keys().map(String::as_str);
        build.report(problem.suggesting(name, known));
    }
}

fn refuse_placement(juju: &Juju, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let message = "this applies to the workload's pods, and the app has no `workload`";
    if juju.constraints.is_some() {
        build.report(
            place
                .at("constraints")
                .error(codes::INAPPLICABLE_KEY, message),
        );
    }
    if !juju.devices.is_empty() {
        build.report(place.at("devices").error(codes::INAPPLICABLE_KEY, message));
    }
}

fn refuse_those_set(keys: &[KeyUse], parent: &ConfigPlace<'_>, build: &mut Build<'_>) {
    for used in keys.iter().filter(|used| used.is_set) {
        refuse(&parent.key(used.key), used.help, build);
    }
}

fn refuse(key: &ConfigPlace<'_>, help: &str, build: &mut Build<'_>) {
    let message = "Juju has no such setting, so this key does not go with `spec.juju`";
    build.report(key.error(JUJU_UNSUPPORTED_KEY, message).with_help(help));
}
