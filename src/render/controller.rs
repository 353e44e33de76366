//! The StatefulSet, Deployment, DaemonSet, Job or CronJob that runs a pod.

use k8s_openapi::api::apps::v1::{
    DaemonSet, DaemonSetSpec, Deployment, DeploymentSpec, StatefulSet, StatefulSetSpec,
};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PodTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use serde_json::{Value, json};

use super::build::{Build, to_value, unless_empty};
use super::links::FieldLinks;
use super::pod::PodDraft;
use super::stamp::MetadataStamp;
use super::{codes, names};
use crate::config::{
    self, ConfigPlace, ControllerFields, PodManagement, StringMap, UpdateStrategy, Workload,
    WorkloadType,
};
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::FieldPath;

/// Where a CronJob has the spec of its Jobs.
const JOB_SPEC: &str = "spec.jobTemplate.spec";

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
    /// It makes a Job a CronJob.
    pub schedule: Option<&'c str>,
    /// The part's `controller` key.
    pub fields: Option<&'c ControllerFields>,
}

impl Controller<'_> {
    /// Renders it under a name that is shortened as its kind needs.
    pub fn render(self, pod: PodDraft, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
        let name = &names::shorten(self.name, name_limit(self.workload_type));
        Controller { name, ..self }.render_as_named(pod, place, build);
    }

    pub fn render_as_named(
        self,
        mut pod: PodDraft,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        if self.workload_type == WorkloadType::Job {
            // A pod's own default, `Always`, is refused in a Job. With `Never`, a failed pod keeps its logs.
            pod.spec
                .restart_policy
                .get_or_insert_with(|| "Never".into());
        }
        let metadata = build.metadata(&self.stamp, self.name, names::UNLIMITED);
        let template = PodTemplateSpec {
            metadata: Some(self.pod_metadata.clone()),
            spec: Some(pod.spec),
        };
        let mut body = self.body(metadata, template, pod.claim_templates);
        let mut links = pod.links;
        self.link_keys(&mut links, place);
        self.add_fields(&mut body, &mut links, &place.at("controller"), build);

        let body = build.add(&body, links.into_origin(place));
        // The strategy stays untyped, so that a key which this kind lacks is reported by validation rather than dropped.
        if let Some(strategy) = self.update_strategy
            && let Some(field) = strategy_field(self.workload_type)
        {
            body["spec"][field] = to_value(strategy);
        }
    }

    fn is_cron_job(&self) -> bool {
        self.workload_type == WorkloadType::Job && self.schedule.is_some()
    }

    fn body(
        &self,
        metadata: ObjectMeta,
        template: PodTemplateSpec,
        claim_templates: Vec<PersistentVolumeClaim>,
    ) -> Value {
        let selector = LabelSelector {
            match_labels: Some(self.selector.clone()),
            ..LabelSelector::default()
        };
        match self.workload_type {
            WorkloadType::Stateful => {
                let spec = StatefulSetSpec {
                    replicas: self.replicas,
                    revision_history_limit: self.revision_history_limit,
                    selector,
                    template,
                    service_name: self.service_name.clone().into(),
                    pod_management_policy: self.pod_management.map(|policy| policy.to_string()),
                    volume_claim_templates: unless_empty(claim_templates),
                    ..StatefulSetSpec::default()
                };
                to_value(&StatefulSet {
                    metadata,
                    spec: Some(spec),
                    status: None,
                })
            }
            WorkloadType::Stateless => {
                let spec = DeploymentSpec {
                    replicas: self.replicas,
                    revision_history_limit: self.revision_history_limit,
                    selector,
                    template,
                    ..DeploymentSpec::default()
                };
                to_value(&Deployment {
                    metadata,
                    spec: Some(spec),
                    status: None,
                })
            }
            WorkloadType::Daemon => {
                let spec = DaemonSetSpec {
                    revision_history_limit: self.revision_history_limit,
                    selector,
                    template,
                    ..DaemonSetSpec::default()
                };
                to_value(&DaemonSet {
                    metadata,
                    spec: Some(spec),
                    status: None,
                })
            }
            WorkloadType::Job => job_body(&metadata, &template, self.schedule),
        }
    }

    fn link_keys(&self, links: &mut FieldLinks, place: &ConfigPlace<'_>) {
        if let Some(field) = strategy_field(self.workload_type) {
            links.add_path(
                FieldPath::of("spec").key(field),
                &place.at("updateStrategy"),
            );
        }
        links.add("metadata.annotations", &place.at("annotations"));
        links.add("spec.replicas", &place.at("replicas"));
        links.add("spec.selector", &place.at("selector"));
        links.add("spec.serviceName", &place.at("headlessService"));
        links.add("spec.template.spec.containers", &place.at("containers"));
        if self.is_cron_job() {
            links.move_spec_to(JOB_SPEC);
            links.add("spec.schedule", &place.at("schedule"));
        }
    }

    /// Adds the fields of the `controller` key, which stands at `place`.
    fn add_fields(
        &self,
        body: &mut Value,
        links: &mut FieldLinks,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let Some(fields) = self.fields else {
            return;
        };
        for (key, value) in &fields.written {
            let written = place.key(key);
            match self.field_of(key, value) {
                Some(field) => set_field(body, field, value, &written, links),
                None => build.report(self.inapplicable(key, value, &written)),
            }
        }
    }

    /// Where a key of `controller` goes, if this kind has it. Both of a CronJob's specs have `suspend`, where its own is meant.
    fn field_of<'k>(&self, key: &'k str, value: &Value) -> Option<ControllerField<'k>> {
        let is_own = config::controller_takes(self.workload_type.kind(), key, value);
        if !self.is_cron_job() {
            return is_own.then_some(ControllerField {
                holder: "spec",
                key,
            });
        }
        if key == config::JOB_METADATA {
            return Some(ControllerField {
                holder: "spec.jobTemplate",
                key: "metadata",
            });
        }
        if config::controller_takes("CronJob", key, value) {
            return Some(ControllerField {
                holder: "spec",
                key,
            });
        }
        is_own.then_some(ControllerField {
            holder: JOB_SPEC,
            key,
        })
    }

    fn inapplicable(&self, key: &str, value: &Value, place: &ConfigPlace<'_>) -> Diagnostic {
        let kind = if self.is_cron_job() {
            "CronJob"
        } else {
            self.workload_type.kind()
        };
        let problem = place.error(
            codes::INAPPLICABLE_KEY,
            format!("a {kind} has no such field"),
        );
        if kind == "Job" && config::controller_takes("CronJob", key, value) {
            return problem.with_help("a CronJob has it; give the job a `schedule`");
        }
        problem
    }
}

struct ControllerField<'k> {
    /// The path of the map that holds it.
    holder: &'static str,
    key: &'k str,
}

fn set_field(
    body: &mut Value,
    field: ControllerField<'_>,
    value: &Value,
    written: &ConfigPlace<'_>,
    links: &mut FieldLinks,
) {
    let path = FieldPath::of(field.holder).key(field.key);
    let Some(holder) = body.map_at(field.holder) else {
        return;
    };
    // Only claim templates can be there already, made from `storage`. The written ones go after those.
    if let Some(Value::Array(claims)) = holder.get_mut(field.key) {
        for (claim, place) in written.each(value.items()) {
            links.add_path(path.index(claims.len()), &place);
            claims.push(claim.clone());
        }
    } else {
        links.add_path(path, written);
        holder.insert(field.key.to_owned(), value.clone());
    }
}

fn job_body(metadata: &ObjectMeta, template: &PodTemplateSpec, schedule: Option<&str>) -> Value {
    let job_spec = json!({"template": template});
    let Some(schedule) = schedule else {
        return json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job_spec});
    };
    let spec = json!({"schedule": schedule, "jobTemplate": {"spec": job_spec}});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec})
}

fn strategy_field(workload_type: WorkloadType) -> Option<&'static str> {
    match workload_type {
        WorkloadType::Stateless => Some("strategy"),
        WorkloadType::Stateful | WorkloadType::Daemon => Some("updateStrategy"),
        WorkloadType::Job => None,
    }
}

/// A Job's name is cut later, when it gets its hash.
pub fn name_limit(workload_type: WorkloadType) -> usize {
    match workload_type {
        WorkloadType::Stateful => names::STATEFUL_SET,
        WorkloadType::Stateless | WorkloadType::Daemon | WorkloadType::Job => names::OBJECT,
    }
}

/// The workload's type as written or implied.
pub fn implied_type(workload: &Workload) -> WorkloadType {
    match workload.workload_type {
        Some(written) => written,
        None if workload.schedule.is_some() => WorkloadType::Job,
        None if workload.storage.is_empty() => WorkloadType::Stateless,
        None => WorkloadType::Stateful,
    }
}

/// As [`implied_type`], after reporting the keys that this type has no use for.
pub fn type_of(
    workload: &Workload,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> WorkloadType {
    let workload_type = implied_type(workload);
    check_keys(
        workload_type,
        workload.replicas,
        workload.pod_management_policy,
        place,
        build,
    );
    workload_type
}

pub fn check_keys(
    workload_type: WorkloadType,
    replicas: Option<i32>,
    pod_management: Option<PodManagement>,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) {
    let why_no_replicas = match workload_type {
        WorkloadType::Daemon => Some("a `daemon` runs one pod on each node, so it has no replicas"),
        WorkloadType::Job => {
            Some("a `job` has no replicas; `controller.parallelism` runs several pods")
        }
        WorkloadType::Stateful | WorkloadType::Stateless => None,
    };
    if let Some(message) = why_no_replicas
        && replicas.is_some()
    {
        build.report(place.at("replicas").error(codes::INAPPLICABLE_KEY, message));
    }
    if workload_type != WorkloadType::Stateful && pod_management.is_some() {
        let key = place.at("podManagementPolicy");
        let message = "only a `stateful` workload has this key";
        build.report(key.error(codes::INAPPLICABLE_KEY, message));
    }
}
