//! The StatefulSet, Deployment or DaemonSet that runs a pod.

use k8s_openapi::api::apps::v1::{
    DaemonSet, DaemonSetSpec, Deployment, DeploymentSpec, StatefulSet, StatefulSetSpec,
};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};

use super::build::{Build, Stamp, linked, to_value, unless_empty};
use super::names;
use super::pod::Pod;
use crate::config::{Place, PodManagement, StringMap, UpdateStrategy, Workload, WorkloadType};
use crate::diagnostic::Code;
use crate::path::FieldPath;

pub struct Controller<'c> {
    pub kind: WorkloadType,
    pub name: &'c str,
    pub stamp: Stamp,
    pub selector: StringMap,
    /// The metadata of its pods.
    pub template: ObjectMeta,
    pub replicas: Option<i32>,
    pub revision_history_limit: Option<i32>,
    pub update_strategy: Option<&'c UpdateStrategy>,
    /// Only a StatefulSet has this and the next.
    pub service_name: String,
    pub pod_management: Option<PodManagement>,
}

impl Controller<'_> {
    pub fn render<'o>(self, pod: Pod<'o>, place: &Place<'o>, build: &mut Build<'_>) {
        let Self {
            kind,
            replicas,
            revision_history_limit,
            ..
        } = self;
        let metadata = build.metadata(&self.stamp, self.name, name_limit(kind));
        let selector = LabelSelector {
            match_labels: Some(self.selector),
            ..LabelSelector::default()
        };
        let template = PodTemplateSpec {
            metadata: Some(self.template),
            spec: Some(pod.spec),
        };
        let strategy_field = if kind == WorkloadType::Stateless {
            "strategy"
        } else {
            "updateStrategy"
        };
        let keys = [
            (strategy_field, "updateStrategy"),
            ("replicas", "replicas"),
            ("template.spec.containers", "containers"),
        ];
        let links = keys.map(|(field, key)| (FieldPath::of("spec").keys(field), place.at(key)));
        let origin = linked(place, pod.links.into_iter().chain(links));
        let body = match kind {
            WorkloadType::Stateful => {
                let spec = StatefulSetSpec {
                    replicas,
                    revision_history_limit,
                    selector,
                    template,
                    service_name: self.service_name.into(),
                    pod_management_policy: self.pod_management.map(|policy| policy.to_string()),
                    volume_claim_templates: unless_empty(pod.claims),
                    ..StatefulSetSpec::default()
                };
                build.add(
                    &StatefulSet {
                        metadata,
                        spec: spec.into(),
                        status: None,
                    },
                    origin,
                )
            }
            WorkloadType::Stateless => {
                let spec = DeploymentSpec {
                    replicas,
                    revision_history_limit,
                    selector,
                    template,
                    ..Default::default()
                };
                build.add(
                    &Deployment {
                        metadata,
                        spec: spec.into(),
                        status: None,
                    },
                    origin,
                )
            }
            WorkloadType::Daemon => {
                let spec = DaemonSetSpec {
                    revision_history_limit,
                    selector,
                    template,
                    ..DaemonSetSpec::default()
                };
                build.add(
                    &DaemonSet {
                        metadata,
                        spec: spec.into(),
                        status: None,
                    },
                    origin,
                )
            }
        };
        // Untyped, so that a key which this kind lacks is reported by validation rather than dropped.
        if let Some(strategy) = self.update_strategy {
            body["spec"][strategy_field] = to_value(strategy);
        }
    }
}

pub fn name_limit(kind: WorkloadType) -> usize {
    if kind == WorkloadType::Stateful {
        names::STATEFUL_SET
    } else {
        names::OBJECT
    }
}

/// The workload's type as written or implied, after reporting the keys that this type has no use for.
pub fn type_of(workload: &Workload, place: &Place<'_>, build: &mut Build<'_>) -> WorkloadType {
    let implied = if workload.storage.is_empty() {
        WorkloadType::Stateless
    } else {
        WorkloadType::Stateful
    };
    let kind = workload.workload_type.unwrap_or(implied);
    if kind == WorkloadType::Daemon && workload.replicas.is_some() {
        build.report(place.at("replicas").error(
            Code::UNSORTED,
            "a `daemon` runs one pod on each node, so it has no replicas",
        ));
    }
    if kind != WorkloadType::Stateful && workload.pod_management_policy.is_some() {
        build.report(
            place
                .at("podManagementPolicy")
                .error(Code::UNSORTED, "only a `stateful` workload has this key"),
        );
    }
    kind
}
