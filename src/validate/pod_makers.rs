//! Signs that a namespace will have pods, Services or labels which no manifest shows.

use crate::data::View;
use crate::ecosystem::{operators, pgroles};
use crate::kube::GroupKind;
use crate::object::Object;
use crate::schema::lifecycle;

/// The labels that controllers give to a pod beside those of its template.
pub const CONTROLLER_LABELS: &[&str] = &[
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-completion-index",
    "batch.kubernetes.io/job-name",
    "controller-revision-hash",
    "controller-uid",
    "deploymentconfig",
    "job-name",
    "pod-template-generation",
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "statefulset.kubernetes.io/pod-name",
];

/// API groups whose resources only configure something that runs already.
const PASSIVE_GROUPS: &[&str] = &[
    "autoscaling.k8s.io",
    "bitnami.com",
    "cert-manager.io",
    "cilium.io",
    "console.openshift.io",
    "external-secrets.io",
    "networking.istio.io",
    "route.openshift.io",
    "secrets-store.csi.x-k8s.io",
    "security.istio.io",
    "security.openshift.io",
    "traefik.io",
];

/// Such kinds in groups that also have others.
const PASSIVE_KINDS: &[GroupKind<'static>] = &[
    GroupKind::new("gateway.networking.k8s.io", "BackendTLSPolicy"),
    GroupKind::new("gateway.networking.k8s.io", "GRPCRoute"),
    GroupKind::new("gateway.networking.k8s.io", "HTTPRoute"),
    GroupKind::new("gateway.networking.k8s.io", "ReferenceGrant"),
    GroupKind::new("gateway.networking.k8s.io", "TCPRoute"),
    GroupKind::new("gateway.networking.k8s.io", "TLSRoute"),
    GroupKind::new("gateway.networking.k8s.io", "UDPRoute"),
    GroupKind::new("keda.sh", "ScaledObject"),
    GroupKind::new("keda.sh", "TriggerAuthentication"),
    GroupKind::new("monitoring.coreos.com", "AlertmanagerConfig"),
    GroupKind::new("monitoring.coreos.com", "PodMonitor"),
    GroupKind::new("monitoring.coreos.com", "Probe"),
    GroupKind::new("monitoring.coreos.com", "PrometheusRule"),
    GroupKind::new("monitoring.coreos.com", "ScrapeConfig"),
    GroupKind::new("monitoring.coreos.com", "ServiceMonitor"),
    GroupKind::new("monitoring.googleapis.com", "PodMonitoring"),
    GroupKind::new("operator.victoriametrics.com", "VMPodScrape"),
    GroupKind::new("operator.victoriametrics.com", "VMRule"),
    GroupKind::new("operator.victoriametrics.com", "VMServiceScrape"),
    pgroles::POLICY,
];

/// Whether this is a custom resource from which an operator may make pods and Services.
pub fn may_make_pods(object: &Object) -> bool {
    let kind = GroupKind::of(object);
    let is_passive = lifecycle::is_builtin_group(kind.group)
        || PASSIVE_GROUPS.contains(&kind.group)
        || PASSIVE_KINDS.contains(&kind)
        || operators::is_azure(kind.group);
    !is_passive
}

/// Whether the platform runs pods of its own in this namespace.
pub fn is_platform_namespace(name: &str) -> bool {
    name == "kube-system" || name.starts_with("openshift-")
}

/// Rights of which any one lets a program do something to pods.
pub struct Power {
    groups: &'static [&'static str],
    resources: &'static [&'static str],
    verbs: &'static [&'static str],
}

/// A database labels its pods to mark its leader.
pub const LABELLING_PODS: Power = Power {
    groups: &[""],
    resources: &["pods"],
    verbs: &["patch", "update"],
};

pub const STARTING_PODS: Power = Power {
    groups: &["", "apps", "batch"],
    resources: &["daemonsets", "deployments", "jobs", "pods", "statefulsets"],
    verbs: &["create"],
};

impl Power {
    pub fn is_granted_by(&self, role: &Object) -> bool {
        let has_any = |list: View<'_>, wanted: &[&str]| {
            let mut names = list.items().map(View::text);
            names.any(|name| name == "*" || wanted.contains(&name))
        };
        role.view().at("rules").items().any(|rule| {
            has_any(rule.at("apiGroups"), self.groups)
                && has_any(rule.at("resources"), self.resources)
                && has_any(rule.at("verbs"), self.verbs)
        })
    }
}
