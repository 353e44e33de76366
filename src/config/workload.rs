//! The operator and the workload. Doc comments on these types are the descriptions that editors show.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::core::v1::{Container, LocalObjectReference, Volume};
use k8s_openapi::api::rbac::v1::PolicyRule;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::juju::JujuStorage;
use super::kube::{Exact, OperatorContainer};
use super::network::{IngressSettings, ServiceSettings, ServiceType};
use super::part::PartKeys;
use super::values::{Content, OneOrMany};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Operator {
    /// What runs the pods. Default: `stateful`.
    #[serde(rename = "type")]
    pub workload_type: Option<WorkloadType>,
    /// How many pods to run. Default: 1. With more, set `leaderElection`.
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// Further containers, after the operator's own.
    #[serde(default)]
    pub containers: Vec<Exact<Container>>,
    /// Containers that run first.
    #[serde(default)]
    pub init_containers: Vec<Exact<Container>>,
    /// Settings of the Service, which is rendered whenever a container has ports.
    pub service: Option<ServiceSettings>,
    /// Routes a host name to the Service.
    pub ingress: Option<IngressSettings>,
    /// Whether the pods of a `stateful` operator start one by one. Default: `OrderedReady`.
    pub pod_management_policy: Option<PodManagement>,
    /// How pods are replaced when their template changes.
    pub update_strategy: Option<UpdateStrategy>,
    /// Files for a ConfigMap, and where to mount them; or a list of such sets.
    #[serde(default)]
    pub config: OneOrMany<ConfigFiles>,
    /// A persistent volume.
    pub storage: Option<Storage>,
    /// Volumes that the container's `volumeMounts` name.
    #[serde(default)]
    pub volumes: Vec<Exact<Volume>>,
    /// What the operator may do in its namespace.
    #[serde(default)]
    pub rules: Vec<Exact<PolicyRule>>,
    /// What the operator may do in the whole cluster.
    #[serde(default)]
    pub cluster_rules: Vec<Exact<PolicyRule>>,
    /// Existing Secrets to pull the image with.
    #[serde(default)]
    pub image_pull_secrets: Vec<Exact<LocalObjectReference>>,
    /// Logins from which to make a pull Secret.
    #[serde(default)]
    pub registry_credentials: Vec<RegistryCredential>,
    #[serde(flatten)]
    pub keys: PartKeys,
    // Takes every other key, and refuses those that a container does not have.
    #[serde(flatten)]
    pub main: OperatorContainer,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Workload {
    /// The name of the object that runs the pods and the stem of the others' names, in place of the derived one.
    pub name: Option<String>,
    /// What runs the pods. Default: `job` with `schedule`, `stateful` with `storage`, and otherwise `stateless`.
    #[serde(rename = "type")]
    pub workload_type: Option<WorkloadType>,
    /// How many pods to run. Left out, Kubernetes starts one and an autoscaler is free to change that.
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// When a `job` runs, in cron's format, such as "0 3 * * *". It makes the job a CronJob.
    pub schedule: Option<String>,
    /// The pod's containers, as Kubernetes has them. Their ports become the Service's.
    pub containers: Vec<Exact<Container>>,
    /// Containers that run first.
    #[serde(default)]
    pub init_containers: Vec<Exact<Container>>,
    /// Volumes that the containers' `volumeMounts` name.
    #[serde(default)]
    pub volumes: Vec<Exact<Volume>>,
    /// Persistent volumes: one for each pod if the type is `stateful`, otherwise one that all pods share.
    #[serde(default)]
    pub storage: Vec<Storage>,
    /// Files for a ConfigMap, and where to mount them; or a list of such sets.
    #[serde(default)]
    pub config: OneOrMany<ConfigFiles>,
    /// Settings of the Service, which is rendered whenever a container has ports.
    pub service: Option<ServiceSettings>,
    /// Routes a host name to the Service.
    pub ingress: Option<IngressSettings>,
    /// What the pods may do in their namespace.
    #[serde(default)]
    pub rules: Vec<Exact<PolicyRule>>,
    /// What the pods may do in the whole cluster.
    #[serde(default)]
    pub cluster_rules: Vec<Exact<PolicyRule>>,
    /// Whether the pods get their ServiceAccount's token.
    pub automount_service_account_token: Option<bool>,
    /// Existing Secrets to pull images with.
    #[serde(default)]
    pub image_pull_secrets: Vec<Exact<LocalObjectReference>>,
    /// Logins from which to make pull Secrets.
    #[serde(default)]
    pub registry_credentials: Vec<RegistryCredential>,
    /// Whether the pods of a `stateful` workload start one by one. Default: `OrderedReady`; with `juju`, `Parallel`.
    pub pod_management_policy: Option<PodManagement>,
    /// How pods are replaced when their template changes.
    pub update_strategy: Option<UpdateStrategy>,
    #[serde(flatten)]
    pub keys: PartKeys,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WorkloadType {
    /// A StatefulSet with a headless Service.
    Stateful,
    /// A Deployment.
    Stateless,
    /// A DaemonSet.
    Daemon,
    /// A Job, or with `schedule` a CronJob.
    Job,
}

impl WorkloadType {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Stateful => "StatefulSet",
            Self::Stateless => "Deployment",
            Self::Daemon => "DaemonSet",
            Self::Job => "Job",
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub enum PodManagement {
    OrderedReady,
    Parallel,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct UpdateStrategy {
    /// `RollingUpdate`; or `Recreate` for a `stateless` workload and `OnDelete` for the others.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    strategy_type: Option<String>,
    /// The pace of a rolling update.
    #[serde(skip_serializing_if = "Option::is_none")]
    rolling_update: Option<RollingUpdate>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RollingUpdate {
    /// How many extra pods may run, as a number or a percentage. Not for a `stateful` workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_surge: Option<IntOrString>,
    /// How many pods may be down, as a number or a percentage.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_unavailable: Option<IntOrString>,
    /// The lowest pod ordinal to update. Only for a `stateful` workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    partition: Option<i32>,
}

/// Files that become a ConfigMap and are mounted as a folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ConfigFiles {
    /// Tells several sets apart, and becomes part of the ConfigMap's name.
    pub name: Option<String>,
    /// The folder in which the files appear; or, if `subPath` names one file, that file's path.
    pub mount_path: String,
    /// Each file's name and content. Give either this or `configMap`.
    pub files: Option<BTreeMap<String, Content>>,
    /// The name of a ConfigMap to mount, such as one of `spec.configMaps`.
    pub config_map: Option<String>,
    /// Mounts single files, so that the folder keeps what the image has in it.
    pub sub_path: Option<SubPath>,
    /// The files' permissions, in octal with a leading zero, such as 0755.
    pub mode: Option<i32>,
    /// The containers that mount it. Default: the first of `containers`.
    pub containers: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SubPath {
    /// `true` mounts each file on its own in the folder `mountPath`.
    EachFile(bool),
    /// The name of the one file to mount at `mountPath`.
    OneFile(String),
}

/// A persistent volume.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Storage {
    /// The name of the volume and its claim. Default: `data`.
    pub name: Option<String>,
    /// How much to ask for, such as 20Gi.
    pub size: Quantity,
    /// The StorageClass. Default: the cluster's; required with `juju`.
    pub class: Option<String>,
    /// How it can be mounted. Default: `ReadWriteOnce`.
    #[serde(default)]
    pub access_mode: AccessMode,
    /// Where to mount it. Required, except with `juju`.
    pub mount_path: Option<String>,
    /// Whether the pods may only read it.
    #[serde(default)]
    pub read_only: bool,
    /// The containers that mount it. Default: the first of `containers`.
    pub containers: Option<Vec<String>>,
    /// What a Juju storage pool adds. Only with `spec.juju`.
    pub juju: Option<JujuStorage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[expect(clippy::enum_variant_names, reason = "these are Kubernetes' words")]
pub enum AccessMode {
    #[default]
    ReadWriteOnce,
    ReadWriteOncePod,
    ReadWriteMany,
    ReadOnlyMany,
}

/// A login at an image registry.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegistryCredential {
    /// The registry's host, such as registry.example.com.
    pub registry: String,
    /// The user's name.
    pub username: String,
    /// The password or token.
    pub password: Content,
}

/// The variants of these enums are spelt as Kubernetes spells the values.
macro_rules! display_as_variant {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, out)
            }
        }
    )*};
}

display_as_variant!(AccessMode, PodManagement, ServiceType);
