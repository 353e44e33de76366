//! Which rules each built-in kind is held to.

use super::text::{SyntaxCheck, path_segment};
use super::{
    access, admission, autoscaling, claim, cluster, config, crd, devices, endpoints, enums, flow,
    ingress, job, limit_range, metadata, network, pod, quota, service, storage, volume, workload,
};
use crate::kube::GroupKind;
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::object::split_api_version;
use crate::schema::Shape;
use crate::schema::lifecycle::current_group;
use crate::server::node::Node;

const AUTOSCALER: GroupKind<'static> = GroupKind::new("autoscaling", "HorizontalPodAutoscaler");
const LIMIT_RANGE: GroupKind<'static> = GroupKind::core("LimitRange");

/// Checks a built-in object. The kinds with no row, which programs write rather than people, have their labels checked.
pub fn builtin(object: &Node<'_>, shape: &Shape) {
    let kind = group_kind(object);
    let meta = object.at("metadata");
    let Some(rules) = KINDS.iter().find(|rules| rules.kind == kind) else {
        metadata::labels_and_annotations(&meta);
        return;
    };
    // The server names a LimitRange that has no name.
    if kind != LIMIT_RANGE || meta.has("name") {
        metadata::name(&meta, rules.name_syntax);
    }
    metadata::common(&meta);
    if rules.finalizers_need_domain {
        meta.at("finalizers").all(metadata::finalizer_with_domain);
    }
    (rules.check)(object);
    enums::check(object, shape);
}

/// The rule that tells an empty list from an absent one, which the stored form cannot.
pub fn builtin_as_sent(object: &Node<'_>) {
    if group_kind(object) == AUTOSCALER {
        autoscaling::policies_as_sent(object);
    }
}

/// An object that is written for a former group is held to the rules of its present one.
fn group_kind<'a>(object: &Node<'a>) -> GroupKind<'a> {
    let kind = object.text_at("kind");
    let (group, _version) = split_api_version(object.text_at("apiVersion"));
    GroupKind::new(current_group(group, kind), kind)
}

struct KindRules {
    kind: GroupKind<'static>,
    name_syntax: SyntaxCheck,
    /// Whether a finalizer must be under a domain, unless it is one of Kubernetes' own.
    finalizers_need_domain: bool,
    /// The rules for all that is particular to the kind.
    check: fn(&Node<'_>),
}

fn no_rules(_object: &Node<'_>) {}

const KINDS: &[KindRules] = &[
    KindRules {
        kind: GroupKind::core("ConfigMap"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: config::config_map,
    },
    KindRules {
        kind: GroupKind::core("Endpoints"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: endpoints::endpoints,
    },
    KindRules {
        kind: LIMIT_RANGE,
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: limit_range::limit_range,
    },
    KindRules {
        kind: GroupKind::core("Namespace"),
        name_syntax: dns_label,
        finalizers_need_domain: true,
        check: cluster::namespace,
    },
    KindRules {
        kind: GroupKind::core("Node"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: cluster::node,
    },
    KindRules {
        kind: GroupKind::core("PersistentVolume"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: volume::persistent_volume,
    },
    KindRules {
        kind: GroupKind::core("PersistentVolumeClaim"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: claim::claim,
    },
    KindRules {
        kind: GroupKind::core("Pod"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: pod::pod,
    },
    KindRules {
        kind: GroupKind::core("PodTemplate"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: pod::pod_template,
    },
    KindRules {
        kind: GroupKind::core("ReplicationController"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: workload::replication_controller,
    },
    KindRules {
        kind: GroupKind::core("ResourceQuota"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: quota::quota,
    },
    KindRules {
        kind: GroupKind::core("Secret"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: config::secret,
    },
    KindRules {
        kind: GroupKind::core("Service"),
        // The first letter is the Service's own rule, since it depends on the release.
        name_syntax: dns_label,
        finalizers_need_domain: true,
        check: service::service,
    },
    KindRules {
        kind: GroupKind::core("ServiceAccount"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: no_rules,
    },
    KindRules {
        kind: GroupKind::new(
            "admissionregistration.k8s.io",
            "MutatingWebhookConfiguration",
        ),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: admission::webhook_configuration,
    },
    KindRules {
        kind: GroupKind::new("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: admission::policy,
    },
    KindRules {
        kind: GroupKind::new(
            "admissionregistration.k8s.io",
            "ValidatingAdmissionPolicyBinding",
        ),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: admission::policy_binding,
    },
    KindRules {
        kind: GroupKind::new(
            "admissionregistration.k8s.io",
            "ValidatingWebhookConfiguration",
        ),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: admission::webhook_configuration,
    },
    KindRules {
        kind: GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: crd::definition,
    },
    KindRules {
        kind: GroupKind::new("apiregistration.k8s.io", "APIService"),
        name_syntax: path_segment,
        finalizers_need_domain: false,
        check: cluster::api_service,
    },
    KindRules {
        kind: GroupKind::new("apps", "ControllerRevision"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: workload::controller_revision,
    },
    KindRules {
        kind: GroupKind::new("apps", "DaemonSet"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: workload::daemon_set,
    },
    KindRules {
        kind: GroupKind::new("apps", "Deployment"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: workload::deployment,
    },
    KindRules {
        kind: GroupKind::new("apps", "ReplicaSet"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: workload::replica_set,
    },
    KindRules {
        kind: GroupKind::new("apps", "StatefulSet"),
        name_syntax: dns_label,
        finalizers_need_domain: true,
        check: workload::stateful_set,
    },
    KindRules {
        kind: AUTOSCALER,
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: autoscaling::autoscaler,
    },
    KindRules {
        kind: GroupKind::new("batch", "CronJob"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: job::cron_job,
    },
    KindRules {
        kind: GroupKind::new("batch", "Job"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: job::job,
    },
    KindRules {
        kind: GroupKind::new("certificates.k8s.io", "CertificateSigningRequest"),
        name_syntax: path_segment,
        finalizers_need_domain: false,
        check: cluster::signing_request,
    },
    KindRules {
        kind: GroupKind::new("coordination.k8s.io", "Lease"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: cluster::lease,
    },
    KindRules {
        kind: GroupKind::new("discovery.k8s.io", "EndpointSlice"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: endpoints::slice,
    },
    KindRules {
        kind: GroupKind::new("flowcontrol.apiserver.k8s.io", "FlowSchema"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: flow::schema,
    },
    KindRules {
        kind: GroupKind::new("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: flow::priority_level,
    },
    KindRules {
        kind: GroupKind::new("networking.k8s.io", "Ingress"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: ingress::ingress,
    },
    KindRules {
        kind: GroupKind::new("networking.k8s.io", "IngressClass"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: ingress::class,
    },
    KindRules {
        kind: GroupKind::new("networking.k8s.io", "NetworkPolicy"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: network::policy,
    },
    KindRules {
        kind: GroupKind::new("networking.k8s.io", "ServiceCIDR"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: network::service_cidr,
    },
    KindRules {
        kind: GroupKind::new("node.k8s.io", "RuntimeClass"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: false,
        check: cluster::runtime_class,
    },
    KindRules {
        kind: GroupKind::new("policy", "PodDisruptionBudget"),
        name_syntax: path_segment,
        finalizers_need_domain: false,
        check: workload::disruption_budget,
    },
    KindRules {
        kind: GroupKind::new("rbac.authorization.k8s.io", "ClusterRole"),
        name_syntax: path_segment,
        finalizers_need_domain: true,
        check: access::cluster_role,
    },
    KindRules {
        kind: GroupKind::new("rbac.authorization.k8s.io", "ClusterRoleBinding"),
        name_syntax: path_segment,
        finalizers_need_domain: true,
        check: access::cluster_role_binding,
    },
    KindRules {
        kind: GroupKind::new("rbac.authorization.k8s.io", "Role"),
        name_syntax: path_segment,
        finalizers_need_domain: true,
        check: access::role,
    },
    KindRules {
        kind: GroupKind::new("rbac.authorization.k8s.io", "RoleBinding"),
        name_syntax: path_segment,
        finalizers_need_domain: true,
        check: access::role_binding,
    },
    KindRules {
        kind: GroupKind::new("resource.k8s.io", "DeviceClass"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: devices::class,
    },
    KindRules {
        kind: GroupKind::new("resource.k8s.io", "ResourceClaim"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: devices::claim,
    },
    KindRules {
        kind: GroupKind::new("resource.k8s.io", "ResourceClaimTemplate"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: devices::claim_template,
    },
    KindRules {
        kind: GroupKind::new("scheduling.k8s.io", "PriorityClass"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: cluster::priority_class,
    },
    KindRules {
        kind: GroupKind::new("storage.k8s.io", "CSIDriver"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: storage::csi_driver,
    },
    KindRules {
        kind: GroupKind::new("storage.k8s.io", "CSINode"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: storage::csi_node,
    },
    KindRules {
        kind: GroupKind::new("storage.k8s.io", "CSIStorageCapacity"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: storage::capacity,
    },
    KindRules {
        kind: GroupKind::new("storage.k8s.io", "StorageClass"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: storage::class,
    },
    KindRules {
        kind: GroupKind::new("storage.k8s.io", "VolumeAttributesClass"),
        name_syntax: dns_subdomain,
        finalizers_need_domain: true,
        check: storage::attributes_class,
    },
];

#[cfg(test)]
mod tests {
    use super::KINDS;
    use crate::schema::{Catalog, Release};

    #[test]
    fn every_row_names_a_real_kind() {
        let catalog = Catalog::of(&Release::default(), []);
        for rules in KINDS {
            let scope = catalog.scope(rules.kind.group, rules.kind.kind);
            assert!(scope.is_some(), "{:?}", rules.kind);
        }
    }
}
