//! Keys that hold the fields of a Kubernetes spec, without those that dryrig fills in.

use std::borrow::Cow;
use std::marker::PhantomData;

use k8s_openapi::api::apps::v1::{DaemonSetSpec, DeploymentSpec, StatefulSetSpec};
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscalerSpec;
use k8s_openapi::api::batch::v1::{CronJobSpec, JobSpec};
use k8s_openapi::api::core::v1::{PodSpec, ServiceSpec};
use k8s_openapi::api::networking::v1::NetworkPolicySpec;
use k8s_openapi::api::policy::v1::PodDisruptionBudgetSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::kube::unknown_key;
use crate::object::ValueExt;

/// A Kubernetes spec of which a config may write a part.
pub trait PartialSpec: DeserializeOwned + Serialize + JsonSchema {
    /// The fields that dryrig fills in, or that have a key of their own.
    const LEFT_OUT: &'static [&'static str];
}

impl PartialSpec for PodSpec {
    const LEFT_OUT: &'static [&'static str] = &[
        "containers",
        "imagePullSecrets",
        "initContainers",
        "serviceAccount",
        "serviceAccountName",
        "volumes",
    ];
}

impl PartialSpec for ServiceSpec {
    const LEFT_OUT: &'static [&'static str] = &[
        "externalIPs",
        "externalName",
        "loadBalancerIP",
        "loadBalancerSourceRanges",
        "ports",
        "selector",
        "type",
    ];
}

impl PartialSpec for HorizontalPodAutoscalerSpec {
    const LEFT_OUT: &'static [&'static str] = &["scaleTargetRef"];
}

impl PartialSpec for PodDisruptionBudgetSpec {
    const LEFT_OUT: &'static [&'static str] = &["selector"];
}

impl PartialSpec for NetworkPolicySpec {
    const LEFT_OUT: &'static [&'static str] = &["podSelector"];
}

impl PartialSpec for DeploymentSpec {
    const LEFT_OUT: &'static [&'static str] = &["replicas", "selector", "strategy", "template"];
}

impl PartialSpec for StatefulSetSpec {
    const LEFT_OUT: &'static [&'static str] = &[
        "podManagementPolicy",
        "replicas",
        "selector",
        "serviceName",
        "template",
        "updateStrategy",
    ];
}

impl PartialSpec for DaemonSetSpec {
    const LEFT_OUT: &'static [&'static str] = &["selector", "template", "updateStrategy"];
}

impl PartialSpec for JobSpec {
    const LEFT_OUT: &'static [&'static str] = &["manualSelector", "selector", "template"];
}

impl PartialSpec for CronJobSpec {
    const LEFT_OUT: &'static [&'static str] = &["jobTemplate", "schedule"];
}

/// Whether a spec takes this value under this key, with nothing unknown at any depth.
fn takes<S: PartialSpec>(key: &str, value: &Value) -> bool {
    if S::LEFT_OUT.contains(&key) {
        return false;
    }
    is_kept_whole::<S>(&Value::from_iter([(key, value.clone())]))
}

fn is_kept_whole<T: DeserializeOwned + Serialize>(written: &Value) -> bool {
    let kept = T::deserialize(written).and_then(serde_json::to_value);
    kept.is_ok_and(|kept| unknown_key(written, &kept).is_none())
}

/// The keys of a map that have a value, if `is_taken` holds for each.
fn read_fields<'de, D: Deserializer<'de>>(
    deserializer: D,
    is_taken: fn(&str, &Value) -> bool,
) -> Result<Map<String, Value>, D::Error> {
    let mut fields = Map::deserialize(deserializer)?;
    for (key, value) in &fields {
        // An empty key goes this way too: the schema then says whether it is known, and so as good as left out.
        if value.is_null() || !is_taken(key, value) {
            let message = format!("the key `{key}` is unknown or has the wrong type");
            return Err(D::Error::custom(message));
        }
    }
    fields.values_mut().for_each(remove_nulls);
    Ok(fields)
}

/// Takes the keys without a value out of every map, at any depth.
pub fn remove_nulls(value: &mut Value) {
    value.items_mut().iter_mut().for_each(remove_nulls);
    if let Some(map) = value.as_object_mut() {
        map.retain(|_, child| !child.is_null());
        map.values_mut().for_each(remove_nulls);
    }
}

/// The schemas of the fields that a config may write.
fn properties_of<S: PartialSpec>(generator: &mut SchemaGenerator) -> Map<String, Value> {
    let whole = S::json_schema(generator).to_value();
    let mut properties = Map::new();
    for (key, schema) in whole["properties"].entries() {
        if !S::LEFT_OUT.contains(&key.as_str()) {
            properties.insert(key.clone(), schema.clone());
        }
    }
    properties
}

/// Fields of the spec `S`, as they were written. Validation reports a required one that is missing.
pub struct SpecFields<S> {
    pub written: Map<String, Value>,
    spec: PhantomData<S>,
}

impl<S> Default for SpecFields<S> {
    fn default() -> Self {
        Self {
            written: Map::new(),
            spec: PhantomData,
        }
    }
}

impl<S: PartialSpec> SpecFields<S> {
    /// The spec, with empty values for the required fields that were left out.
    pub fn typed(&self) -> S {
        S::deserialize(&self.written).expect("each field was read as part of this spec")
    }
}

impl<'de, S: PartialSpec> Deserialize<'de> for SpecFields<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self {
            written: read_fields(deserializer, takes::<S>)?,
            spec: PhantomData,
        })
    }
}

impl<S: PartialSpec> JsonSchema for SpecFields<S> {
    fn schema_name() -> Cow<'static, str> {
        format!("FieldsOf{}", S::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "properties": properties_of::<S>(generator)})
    }
}

/// The key under `controller` for the metadata of a CronJob's Jobs.
pub const JOB_METADATA: &str = "jobMetadata";

/// Fields of the spec of any kind that runs pods. Which of them apply depends on the part's type.
#[derive(Default)]
pub struct ControllerFields {
    pub written: Map<String, Value>,
}

/// Whether the spec of this kind has the field. A CronJob's does not include those of its Job.
pub fn controller_takes(kind: &str, key: &str, value: &Value) -> bool {
    match kind {
        "Deployment" => takes::<DeploymentSpec>(key, value),
        "StatefulSet" => takes::<StatefulSetSpec>(key, value),
        "DaemonSet" => takes::<DaemonSetSpec>(key, value),
        "Job" => takes::<JobSpec>(key, value),
        "CronJob" if key == JOB_METADATA => is_kept_whole::<ObjectMeta>(value),
        "CronJob" => takes::<CronJobSpec>(key, value),
        _ => false,
    }
}

fn any_controller_takes(key: &str, value: &Value) -> bool {
    ["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"]
        .iter()
        .any(|kind| controller_takes(kind, key, value))
}

impl<'de> Deserialize<'de> for ControllerFields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = read_fields(deserializer, any_controller_takes)?;
        Ok(Self { written })
    }
}

impl JsonSchema for ControllerFields {
    fn schema_name() -> Cow<'static, str> {
        "ControllerFields".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        // Of two descriptions of one field, the later stays.
        let mut properties = properties_of::<DaemonSetSpec>(generator);
        properties.extend(properties_of::<StatefulSetSpec>(generator));
        properties.extend(properties_of::<DeploymentSpec>(generator));
        properties.extend(properties_of::<CronJobSpec>(generator));
        properties.extend(properties_of::<JobSpec>(generator));
        let job_metadata = json!({
            "description": "The labels and annotations of the Jobs that a CronJob makes.",
            "allOf": [generator.subschema_for::<ObjectMeta>()],
        });
        properties.insert(JOB_METADATA.into(), job_metadata);
        json_schema!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}
