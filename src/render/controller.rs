//! The StatefulSet, Deployment or DaemonSet that runs a pod.

use k8s_openapi::api::apps::v1::{
    DaemonSet, DaemonSetSpec, Deployment, DeploymentSpec, StatefulSet, StatefulSetSpec,
};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};

use super::build::{Build, to_value, unless_empty};
use super::links::FieldLinks;
use super::pod::PodDraft;
use super::stamp::MetadataStamp;
use super::{codes, names};
use crate::config::{
    ConfigPlace, PodManagement, StringMap, UpdateStrategy, Workload, WorkloadType,
};
use crate::object::Origin;

pub struct Controller<'c> {
    pub workload_type: WorkloadType,
    pub name: &'c str,
    pub stamp: MetadataStamp,
    pub selector: StringMap,
    pub pod_metadata: ObjectMeta,
    pub replicas: Option<i32>,
    pub revision_history_limit: Option<i32>,
    pub update_strategy: Option<&'c UpdateStrategy>,
    /// The headless Service. Only a StatefulSet has one.
    pub service_name: String,
    /// Only a StatefulSet has this.
    pub pod_management: Option<PodManagement>,
}

impl Controller<'_> {
    pub fn render(self, pod: PodDraft, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
        let origin = self.origin(pod.links, place);
        let metadata = build.metadata(&self.stamp, self.name, name_limit(self.workload_type));
        let selector = LabelSelector {
            match_labels: Some(self.selector),
            ..LabelSelector::default()
        };
        let template = PodTemplateSpec {
            metadata: Some(self.pod_metadata),
            spec: Some(pod.spec),
        };
        let body = match self.workload_type {
            WorkloadType::Stateful => {
                let spec = StatefulSetSpec {
                    replicas: self.replicas,
                    revision_history_limit: self.revision_history_limit,
                    selector,
                    template,
                    service_name: self.service_name.into(),
                    pod_management_policy: self.pod_management.map(|policy| policy.to_string()),
                    volume_claim_templates: unless_empty(pod.claim_templates),
                    ..StatefulSetSpec::default()
                };
                let stateful_set = StatefulSet {
                    metadata,
                    spec: Some(spec),
                    status: None,
                };
                build.add(&stateful_set, origin)
            }
            WorkloadType::Stateless => {
                let spec = DeploymentSpec {
                    replicas: self.replicas,
                    revision_history_limit: self.revision_history_limit,
                    selector,
                    template,
                    ..DeploymentSpec::default()
                };
                let deployment = Deployment {
                    metadata,
                    spec: Some(spec),
                    status: None,
                };
                build.add(&deployment, origin)
            }
            WorkloadType::Daemon => {
                let spec = DaemonSetSpec {
                    revision_history_limit: self.revision_history_limit,
                    selector,
                    template,
                    ..DaemonSetSpec::default()
                };
                let daemon_set = DaemonSet {
                    metadata,
                    spec: Some(spec),
                    status: None,
                };
                build.add(&daemon_set, origin)
            }
        };
        // The strategy stays untyped, so that a key which this kind lacks is reported by validation rather than dropped.
        if let Some(strategy) = self.update_strategy {
            body["spec"][strategy_field(self.workload_type)] = to_value(strategy);
        }
    }

    fn origin(&self, mut links: FieldLinks, place: &ConfigPlace<'_>) -> Origin {
        let strategy = format!("spec.{}", strategy_field(self.workload_type));
        links.add(&strategy, &place.at("updateStrategy"));
        links.add("spec.replicas", &place.at("replicas"));
        links.add("spec.template.spec.containers", &place.at("containers"));
        links.into_origin(place)
    }
}

fn strategy_field(workload_type: WorkloadType) -> &'static str {
    match workload_type {
        WorkloadType::Stateless => "strategy",
        WorkloadType::Stateful | WorkloadType::Daemon => "updateStrategy",
    }
}

pub fn name_limit(workload_type: WorkloadType) -> usize {
    match workload_type {
        WorkloadType::Stateful => names::STATEFUL_SET,
        WorkloadType::Stateless | WorkloadType::Daemon => names::OBJECT,
    }
}

/// The workload's type as written or implied, after reporting the keys that this type has no use for.
pub fn type_of(
    workload: &Workload,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> WorkloadType {
    let workload_type = match workload.workload_type {
        Some(written) => written,
        None if workload.storage.is_empty() => WorkloadType::Stateless,
        None => WorkloadType::Stateful,
    };
    if workload_type == WorkloadType::Daemon && workload.replicas.is_some() {
        let message = "a `daemon` runs one pod on each node, so it has no replicas";
        build.report(place.at("replicas").error(codes::INAPPLICABLE_KEY, message));
    }
    if workload_type != WorkloadType::Stateful && workload.pod_management_policy.is_some() {
        let key = place.at("podManagementPolicy");
        let message = "only a `stateful` workload has this key";
        build.report(key.error(codes::INAPPLICABLE_KEY, message));
    }
    workload_type
}
