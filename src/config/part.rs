//! Keys that the operator and every workload share. Doc comments on these types are the descriptions that editors show.

use std::collections::BTreeMap;

use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscalerSpec;
use k8s_openapi::api::core::v1::{Container, LocalObjectReference, PodSpec, Volume};
use k8s_openapi::api::networking::v1::NetworkPolicySpec;
use k8s_openapi::api::policy::v1::PodDisruptionBudgetSpec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::kube::Exact;
use super::monitor::MonitorSettings;
use super::network::{HeadlessService, RouteSettings, ServiceSettings};
use super::spec_fields::{ControllerFields, PartialSpec, SpecFields};
use super::values::{StringMap, strictly};
use super::webhooks::Webhooks;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PartKeys {
    /// Labels for this part's objects. Those of its pods go under `pod`.
    pub labels: StringMap,
    /// Annotations for the object that runs the pods. Those of the pods go under `pod`.
    pub annotations: StringMap,
    /// The labels by which the pods are selected, in place of the derived ones. A selector cannot change once installed.
    pub selector: Option<StringMap>,
    /// The pods' labels, annotations and other fields, such as `securityContext`, `affinity` and `tolerations`.
    pub pod: Option<PodSettings>,
    /// The pods' ServiceAccount, and the existing roles to bind it to.
    #[serde(deserialize_with = "strictly")]
    pub service_account: Option<AccountSettings>,
    /// Whether the pods may hold Leases and record Events, so that several replicas can elect a leader.
    pub leader_election: bool,
    /// Other fields of the Deployment, StatefulSet, DaemonSet, Job or CronJob, such as `minReadySeconds` or `backoffLimit`.
    pub controller: Option<ControllerFields>,
    /// Further Services for the same pods. Each is named after the part and its key.
    pub services: BTreeMap<String, ServiceSettings>,
    /// The name or the settings of the Service that gives a `stateful` part's pods their DNS names.
    pub headless_service: Option<HeadlessService>,
    /// A HorizontalPodAutoscaler's spec, without its target. It takes the place of `replicas`.
    pub autoscaling: Option<Companion<HorizontalPodAutoscalerSpec>>,
    /// A PodDisruptionBudget's spec, without its selector.
    pub disruption_budget: Option<Companion<PodDisruptionBudgetSpec>>,
    /// A NetworkPolicy's spec, without its pod selector. An empty one lets no traffic in.
    pub network_policy: Option<Companion<NetworkPolicySpec>>,
    /// A Gateway API HTTPRoute to the Service.
    #[serde(deserialize_with = "strictly")]
    pub route: Option<RouteSettings>,
    /// A Prometheus Operator ServiceMonitor for the Service.
    #[serde(deserialize_with = "strictly")]
    pub monitor: Option<MonitorSettings>,
    /// Admission and conversion webhooks that the pods serve, with their Service and certificate.
    #[serde(deserialize_with = "strictly")]
    pub webhooks: Option<Webhooks>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct PodSettings {
    /// The pod template's own name. Pods never get it, but some charts set one, and an installed Job's cannot change.
    pub name: Option<String>,
    /// The pod template's own namespace, which likewise has no effect on the pods.
    pub namespace: Option<String>,
    /// Labels for the pods, beside those of the selector.
    pub labels: StringMap,
    /// Annotations for the pods.
    pub annotations: StringMap,
    /// Containers that run first, before the part's own `initContainers`.
    pub init_containers: Vec<Exact<Container>>,
    /// Volumes beside the part's own `volumes`, which win if they have the same name.
    pub volumes: Vec<Exact<Volume>>,
    /// Existing pull Secrets, beside the part's own `imagePullSecrets`.
    pub image_pull_secrets: Vec<Exact<LocalObjectReference>>,
    // Takes every other key, and refuses those that a pod does not have.
    #[serde(flatten)]
    pub fields: SpecFields<PodSpec>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AccountSettings {
    /// The account's name. Default: the part's. Parts that name one account share it, and so one another's rights.
    pub name: Option<String>,
    /// `false` uses an account that exists already, and renders none.
    pub create: Option<bool>,
    /// Labels of the account.
    pub labels: StringMap,
    /// Annotations of the account, such as the cloud role that it stands for.
    pub annotations: StringMap,
    /// Whether pods get the account's token unless they say otherwise.
    pub automount_service_account_token: Option<bool>,
    /// Existing pull Secrets for every pod that uses the account.
    pub image_pull_secrets: Vec<Exact<LocalObjectReference>>,
    /// Existing roles to grant to the account.
    pub bind: Vec<BoundRole>,
}

/// An existing role.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoundRole {
    /// Which kind of role it is.
    pub kind: RoleKind,
    /// The role's name.
    pub name: String,
    /// The one namespace in which it is granted. Default: the app's, unless the scope is `cluster`.
    pub namespace: Option<String>,
    /// Where it is granted. Default: `cluster` for a ClusterRole without `namespace`, otherwise `namespace`.
    pub scope: Option<GrantScope>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum RoleKind {
    Role,
    ClusterRole,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GrantScope {
    /// In the whole cluster, by a ClusterRoleBinding.
    Cluster,
    /// In one namespace, by a RoleBinding.
    Namespace,
}

// An object that accompanies a part's pods: its metadata, and the fields of its spec.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "S: PartialSpec")]
#[schemars(bound = "S: PartialSpec", deny_unknown_fields, inline)]
pub struct Companion<S> {
    /// The object's name. Default: the part's.
    pub name: Option<String>,
    /// Labels of the object.
    #[serde(default)]
    pub labels: StringMap,
    /// Annotations of the object.
    #[serde(default)]
    pub annotations: StringMap,
    // Takes every other key, and refuses those that the spec does not have.
    #[serde(flatten)]
    pub fields: SpecFields<S>,
}
