//! The server's rules for built-in kinds, beyond their types. They read an object's stored form, as the server's do.

mod access;
mod admission;
mod autoscaling;
mod cluster;
mod config;
mod container;
mod crd;
mod cron;
mod devices;
mod enums;
mod flow;
mod ingress;
mod job;
pub mod metadata;
mod network;
mod pod;
mod resources;
mod scheduling;
mod security;
mod service;
mod storage;
mod text;
mod volume;
mod workload;

use super::node::Node;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain};
use crate::schema::Shape;
pub use text::{kind_name, path_segment};

pub type Syntax = fn(&str) -> Verdict;
type Rules = fn(&Node<'_>);

/// A built-in kind, the syntax of its names, and its rules.
const KINDS: &[(&str, Syntax, Rules)] = &[
    ("APIService", path_segment, cluster::api_service),
    ("CSIDriver", dns_subdomain, storage::csi_driver),
    ("CSINode", dns_subdomain, storage::csi_node),
    ("CSIStorageCapacity", dns_subdomain, storage::capacity),
    (
        "CertificateSigningRequest",
        path_segment,
        cluster::signing_request,
    ),
    ("ClusterRole", path_segment, access::cluster_role),
    ("ClusterRoleBinding", path_segment, access::binding),
    ("ConfigMap", dns_subdomain, config::config_map),
    (
        "ControllerRevision",
        dns_subdomain,
        workload::controller_revision,
    ),
    ("CronJob", dns_subdomain, job::cron_job),
    ("CustomResourceDefinition", dns_subdomain, crd::definition),
    ("DaemonSet", dns_subdomain, workload::daemon_set),
    ("Deployment", dns_subdomain, workload::deployment),
    ("DeviceClass", dns_subdomain, devices::class),
    ("EndpointSlice", dns_subdomain, network::endpoint_slice),
    ("Endpoints", dns_subdomain, network::endpoints),
    ("FlowSchema", dns_subdomain, flow::schema),
    (
        "HorizontalPodAutoscaler",
        dns_subdomain,
        autoscaling::autoscaler,
    ),
    ("Ingress", dns_subdomain, ingress::ingress),
    ("IngressClass", dns_subdomain, ingress::class),
    ("Job", dns_subdomain, job::job),
    ("Lease", dns_subdomain, cluster::lease),
    ("LimitRange", dns_subdomain, resources::limit_range),
    (
        "MutatingWebhookConfiguration",
        dns_subdomain,
        admission::webhooks,
    ),
    ("Namespace", dns_label, cluster::namespace),
    ("NetworkPolicy", dns_subdomain, network::policy),
    ("Node", dns_subdomain, cluster::node),
    (
        "PersistentVolume",
        dns_subdomain,
        storage::persistent_volume,
    ),
    ("PersistentVolumeClaim", dns_subdomain, storage::claim),
    ("Pod", dns_subdomain, pod::pod),
    (
        "PodDisruptionBudget",
        path_segment,
        workload::disruption_budget,
    ),
    ("PodTemplate", dns_subdomain, pod::pod_template),
    ("PriorityClass", dns_subdomain, cluster::priority_class),
    (
        "PriorityLevelConfiguration",
        dns_subdomain,
        flow::priority_level,
    ),
    ("ReplicaSet", dns_subdomain, workload::replica_set),
    (
        "ReplicationController",
        dns_subdomain,
        workload::replication_controller,
    ),
    ("ResourceClaim", dns_subdomain, devices::claim),
    (
        "ResourceClaimTemplate",
        dns_subdomain,
        devices::claim_template,
    ),
    ("ResourceQuota", dns_subdomain, resources::quota),
    ("Role", path_segment, access::role),
    ("RoleBinding", path_segment, access::binding),
    ("RuntimeClass", dns_subdomain, cluster::runtime_class),
    ("Secret", dns_subdomain, config::secret),
    // The first letter is the Service's own rule, since it depends on the release.
    ("Service", dns_label, service::service),
    ("ServiceAccount", dns_subdomain, |_| {}),
    ("ServiceCIDR", dns_subdomain, network::service_cidr),
    ("StatefulSet", dns_label, workload::stateful_set),
    ("StorageClass", dns_subdomain, storage::class),
    (
        "ValidatingAdmissionPolicy",
        dns_subdomain,
        admission::policy,
    ),
    (
        "ValidatingAdmissionPolicyBinding",
        dns_subdomain,
        admission::policy_binding,
    ),
    (
        "ValidatingWebhookConfiguration",
        dns_subdomain,
        admission::webhooks,
    ),
    (
        "VolumeAttributesClass",
        dns_subdomain,
        storage::attributes_class,
    ),
];

/// The kinds whose finalizers need no domain.
const ANY_FINALIZER: [&str; 10] = [
    "APIService",
    "CustomResourceDefinition",
    "Lease",
    "MutatingWebhookConfiguration",
    "PodDisruptionBudget",
    "RuntimeClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "CertificateSigningRequest",
];

/// Checks a built-in object. The kinds with no row, which programs write rather than people, have their labels checked.
pub fn builtin(object: &Node<'_>, shape: &Shape) {
    let (kind, meta) = (object.text_at("kind"), object.at("metadata"));
    let Some((_, name_syntax, rules)) = KINDS.iter().find(|(known, ..)| *known == kind) else {
        return metadata::labels_and_annotations(&meta);
    };
    // The server names a LimitRange that has no name.
    if kind != "LimitRange" || meta.has("name") {
        metadata::name(&meta, *name_syntax);
    }
    metadata::common(&meta);
    if !ANY_FINALIZER.contains(&kind) {
        meta.at("finalizers").all(metadata::finalizer_with_domain);
    }
    rules(object);
    enums::check(object, shape);
}

/// The rule that tells an empty list from an absent one, which the stored form cannot.
pub fn builtin_as_sent(object: &Node<'_>) {
    if object.text_at("kind") == "HorizontalPodAutoscaler" {
        autoscaling::policies_as_sent(object);
    }
}
