//! One view of an App's operator and workloads, whose keys differ a little, with their names and labels worked out.

use k8s_openapi::api::core::v1::{Container, LocalObjectReference, Volume};
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::build::Build;
use super::labels::{self, AppLabels};
use super::stamp::MetadataStamp;
use super::storage::StorageEntry;
use super::{codes, controller, names};
use crate::config::{
    ConfigFiles, ConfigPlace, Exact, IngressSettings, OneOrMany, Operator, PartKeys, PodManagement,
    RegistryCredential, ServiceSettings, Spec, StringMap, UpdateStrategy, Workload, WorkloadType,
};
use crate::kube::syntax;

const OPERATOR: &str = "operator";
const WORKLOAD: &str = "workload";

/// The operator, the workload, or an entry of `workloads`.
pub struct Part<'c> {
    pub place: ConfigPlace<'c>,
    /// The stem of its objects' names, not yet shortened.
    pub name: String,
    /// Whether the config gave that name.
    pub is_named: bool,
    pub is_operator: bool,
    pub workload_type: WorkloadType,
    /// The labels that pick its pods.
    pub selector: StringMap,
    /// The labels of its objects.
    pub stamp: MetadataStamp,
    pub replicas: Option<i32>,
    pub schedule: Option<&'c str>,
    /// The main containers, each with its place.
    pub containers: Vec<(&'c Container, ConfigPlace<'c>)>,
    pub init_containers: &'c [Exact<Container>],
    pub volumes: &'c [Exact<Volume>],
    pub storage: Vec<StorageEntry<'c, 'c>>,
    pub config: &'c OneOrMany<ConfigFiles>,
    pub service: Option<&'c ServiceSettings>,
    pub ingress: Option<&'c IngressSettings>,
    pub rules: &'c [Exact<PolicyRule>],
    pub cluster_rules: &'c [Exact<PolicyRule>],
    pub automount_token: Option<bool>,
    pub image_pull_secrets: &'c [Exact<LocalObjectReference>],
    pub registry_credentials: &'c [RegistryCredential],
    pub pod_management: Option<PodManagement>,
    pub update_strategy: Option<&'c UpdateStrategy>,
    pub keys: &'c PartKeys,
}

impl<'c> Part<'c> {
    /// The parts of the `spec` at this place: the operator, the workload, and then the others by name.
    pub fn all(
        spec: &'c Spec,
        place: &ConfigPlace<'c>,
        app_labels: &AppLabels,
        build: &mut Build<'_>,
    ) -> Vec<Self> {
        let mut parts = Vec::new();
        if let Some(operator) = &spec.operator {
            parts.push(Self::of_operator(
                operator,
                place.at(OPERATOR),
                app_labels,
                build,
            ));
        }
        if let Some(workload) = &spec.workload {
            parts.push(Self::of_workload(
                WORKLOAD,
                workload,
                place.at(WORKLOAD),
                app_labels,
                build,
            ));
        }
        for (key, workload) in &spec.workloads {
            let place = place.at("workloads").key(key);
            match check_workload_key(key) {
                Ok(()) => parts.push(Self::of_workload(key, workload, place, app_labels, build)),
                Err(rule) => build.report(place.error(codes::UNUSABLE_NAME, rule)),
            }
        }
        parts
    }

    fn of_operator(
        operator: &'c Operator,
        place: ConfigPlace<'c>,
        app_labels: &AppLabels,
        build: &mut Build<'_>,
    ) -> Self {
        let keys = &operator.keys;
        let workload_type = operator_type(operator, &place, build);
        let runs_one_pod = workload_type != WorkloadType::Daemon && keys.autoscaling.is_none();
        let mut containers = vec![(&operator.main.container, place.clone())];
        containers.extend(placed_containers(&operator.containers, &place));
        let mut storage = Vec::new();
        if let Some(entry) = &operator.storage {
            storage.push(StorageEntry::check(entry, place.at("storage"), build));
        }
        Self {
            name: format!("{}-{OPERATOR}", build.app),
            is_named: false,
            is_operator: true,
            workload_type,
            selector: selector_of(OPERATOR, keys, &place, app_labels, build),
            stamp: stamp_of(OPERATOR, keys, &place, app_labels, build),
            replicas: operator.replicas.or(runs_one_pod.then_some(1)),
            schedule: None,
            containers,
            init_containers: &operator.init_containers,
            volumes: &operator.volumes,
            storage,
            config: &operator.config,
            service: operator.service.as_ref(),
            ingress: operator.ingress.as_ref(),
            rules: &operator.rules,
            cluster_rules: &operator.cluster_rules,
            automount_token: None,
            image_pull_secrets: &operator.image_pull_secrets,
            registry_credentials: &operator.registry_credentials,
            pod_management: operator.pod_management_policy,
            update_strategy: operator.update_strategy.as_ref(),
            keys,
            place,
        }
    }

    fn of_workload(
        component: &str,
        workload: &'c Workload,
        place: ConfigPlace<'c>,
        app_labels: &AppLabels,
        build: &mut Build<'_>,
    ) -> Self {
        let keys = &workload.keys;
        let given_name = checked_name(workload, &place, build);
        let derived_name = match component {
            WORKLOAD => build.app.to_owned(),
            _ => format!("{}-{component}", build.app),
        };
        Self {
            name: given_name.map_or(derived_name, str::to_owned),
            is_named: given_name.is_some(),
            is_operator: false,
            workload_type: controller::implied_type(workload),
            selector: selector_of(component, keys, &place, app_labels, build),
            stamp: stamp_of(component, keys, &place, app_labels, build),
            replicas: workload.replicas,
            schedule: workload.schedule.as_deref(),
            containers: placed_containers(&workload.containers, &place),
            init_containers: &workload.init_containers,
            volumes: &workload.volumes,
            storage: StorageEntry::check_all(&workload.storage, &place.at("storage"), build),
            config: &workload.config,
            service: workload.service.as_ref(),
            ingress: workload.ingress.as_ref(),
            rules: &workload.rules,
            cluster_rules: &workload.cluster_rules,
            automount_token: workload.automount_service_account_token,
            image_pull_secrets: &workload.image_pull_secrets,
            registry_credentials: &workload.registry_credentials,
            pod_management: workload.pod_management_policy,
            update_strategy: workload.update_strategy.as_ref(),
            keys,
            place,
        }
    }

    /// The kind of the object that runs the pods.
    pub fn controller_kind(&self) -> &'static str {
        if self.workload_type == WorkloadType::Job && self.schedule.is_some() {
            return "CronJob";
        }
        self.workload_type.kind()
    }

    /// The name of that object. A Job's gets its hash later.
    pub fn controller_name(&self) -> String {
        if self.is_named {
            return self.name.clone();
        }
        let limit = match self.controller_kind() {
            "CronJob" => names::CRON_JOB,
            _ => controller::name_limit(self.workload_type),
        };
        names::shorten(&self.name, limit)
    }
}

fn check_workload_key(key: &str) -> Result<(), &'static str> {
    if key == OPERATOR || key == WORKLOAD {
        return Err("this name belongs to the key of the same name under `spec`");
    }
    syntax::dns_label(key)
}

fn operator_type(
    operator: &Operator,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> WorkloadType {
    if operator.workload_type == Some(WorkloadType::Job) {
        let problem = place
            .at("type")
            .error(codes::INAPPLICABLE_KEY, "an operator cannot be a job");
        build.report(problem.with_help("put a job under `workloads`"));
        return WorkloadType::Stateless;
    }
    operator.workload_type.unwrap_or(WorkloadType::Stateful)
}

/// A faulty name is reported once, and not used.
fn checked_name<'w>(
    workload: &'w Workload,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> Option<&'w str> {
    let name = workload.name.as_deref()?;
    match syntax::dns_subdomain(name) {
        Ok(()) => Some(name),
        Err(rule) => build.refuse(place.at("name").error(codes::UNUSABLE_NAME, rule)),
    }
}

fn placed_containers<'c>(
    containers: &'c [Exact<Container>],
    part: &ConfigPlace<'c>,
) -> Vec<(&'c Container, ConfigPlace<'c>)> {
    let placed = part.at("containers").each(containers);
    placed
        .map(|(container, place)| (&**container, place))
        .collect()
}

fn selector_of(
    component: &str,
    keys: &PartKeys,
    place: &ConfigPlace<'_>,
    app_labels: &AppLabels,
    build: &mut Build<'_>,
) -> StringMap {
    match &keys.selector {
        Some(given) => labels::checked(given, &place.at("selector"), build),
        None => app_labels.selector_of(component),
    }
}

fn stamp_of(
    component: &str,
    keys: &PartKeys,
    place: &ConfigPlace<'_>,
    app_labels: &AppLabels,
    build: &mut Build<'_>,
) -> MetadataStamp {
    let own = labels::checked(&keys.labels, &place.at("labels"), build);
    app_labels.stamp_of(component).labelled(&own)
}
