//! Which conversion each kind takes, and what replaces the kinds that have none.

use super::edit::MapExt;
use super::notes::Notes;
use super::version_change::VersionChange;
use super::{autoscaler, crd, network, simple, webhooks, workloads};
use crate::kube::GroupKind;
use crate::object::{Map, Object, ValueExt, split_api_version};
use crate::schema::lifecycle;
use crate::yaml::{KeyMove, Moves};

struct KindConversion {
    /// Each kind is in the group that it has today.
    kinds: &'static [GroupKind<'static>],
    convert: fn(&mut Map, VersionChange<'_>, &mut Notes),
}

/// A kind with no row has the same fields and defaults in all of its versions.
const CONVERSIONS: &[KindConversion] = &[
    KindConversion {
        kinds: &[GroupKind::new(
            "apiextensions.k8s.io",
            "CustomResourceDefinition",
        )],
        convert: crd::convert,
    },
    KindConversion {
        kinds: &[
            GroupKind::new("apps", "Deployment"),
            GroupKind::new("apps", "DaemonSet"),
            GroupKind::new("apps", "StatefulSet"),
            GroupKind::new("apps", "ReplicaSet"),
        ],
        convert: workloads::controller,
    },
    KindConversion {
        kinds: &[GroupKind::new("batch", "CronJob")],
        convert: workloads::cron_job,
    },
    KindConversion {
        kinds: &[GroupKind::new("autoscaling", "HorizontalPodAutoscaler")],
        convert: autoscaler::convert,
    },
    KindConversion {
        kinds: &[GroupKind::new("networking.k8s.io", "Ingress")],
        convert: network::ingress,
    },
    KindConversion {
        kinds: &[GroupKind::new("discovery.k8s.io", "EndpointSlice")],
        convert: network::endpoint_slice,
    },
    KindConversion {
        kinds: &[
            GroupKind::new(
                "admissionregistration.k8s.io",
                "MutatingWebhookConfiguration",
            ),
            GroupKind::new(
                "admissionregistration.k8s.io",
                "ValidatingWebhookConfiguration",
            ),
        ],
        convert: webhooks::convert,
    },
    KindConversion {
        kinds: &[GroupKind::new("policy", "PodDisruptionBudget")],
        convert: simple::disruption_budget,
    },
    KindConversion {
        kinds: &[
            GroupKind::new("rbac.authorization.k8s.io", "RoleBinding"),
            GroupKind::new("rbac.authorization.k8s.io", "ClusterRoleBinding"),
        ],
        convert: simple::binding,
    },
    KindConversion {
        kinds: &[
            GroupKind::new("authorization.k8s.io", "SubjectAccessReview"),
            GroupKind::new("authorization.k8s.io", "LocalSubjectAccessReview"),
        ],
        convert: simple::access_review,
    },
    KindConversion {
        kinds: &[GroupKind::new(
            "certificates.k8s.io",
            "CertificateSigningRequest",
        )],
        convert: simple::signing_request,
    },
    KindConversion {
        kinds: &[GroupKind::new(
            "flowcontrol.apiserver.k8s.io",
            "PriorityLevelConfiguration",
        )],
        convert: simple::priority_level,
    },
    KindConversion {
        kinds: &[GroupKind::new("node.k8s.io", "RuntimeClass")],
        convert: simple::runtime_class,
    },
    KindConversion {
        kinds: &[GroupKind::new("events.k8s.io", "Event")],
        convert: simple::event,
    },
];

/// Where the conversions move values to, so that a rewrite can take their comments along.
pub const MOVES: Moves = &[
    KeyMove {
        from: "version",
        to: "versions",
    },
    KeyMove {
        from: "validation",
        to: "schema",
    },
    KeyMove {
        from: "subresources",
        to: "subresources",
    },
    KeyMove {
        from: "additionalPrinterColumns",
        to: "additionalPrinterColumns",
    },
    KeyMove {
        from: "JSONPath",
        to: "jsonPath",
    },
    KeyMove {
        from: "webhookClientConfig",
        to: "clientConfig",
    },
    KeyMove {
        from: "conversionReviewVersions",
        to: "conversionReviewVersions",
    },
    KeyMove {
        from: "oneOf",
        to: "anyOf",
    },
    KeyMove {
        from: "backend",
        to: "defaultBackend",
    },
    KeyMove {
        from: "serviceName",
        to: "name",
    },
    KeyMove {
        from: "servicePort",
        to: "name",
    },
    KeyMove {
        from: "servicePort",
        to: "number",
    },
    KeyMove {
        from: "metricName",
        to: "name",
    },
    KeyMove {
        from: "selector",
        to: "selector",
    },
    KeyMove {
        from: "metricSelector",
        to: "selector",
    },
    KeyMove {
        from: "targetValue",
        to: "value",
    },
    KeyMove {
        from: "averageValue",
        to: "averageValue",
    },
    KeyMove {
        from: "targetAverageValue",
        to: "averageValue",
    },
    KeyMove {
        from: "targetAverageUtilization",
        to: "averageUtilization",
    },
    KeyMove {
        from: "assuredConcurrencyShares",
        to: "nominalConcurrencyShares",
    },
    KeyMove {
        from: "group",
        to: "groups",
    },
];

/// What to use in place of a kind that has no successor.
struct KindAlternative {
    kind: GroupKind<'static>,
    advice: &'static str,
}

const ALTERNATIVES: &[KindAlternative] = &[
    KindAlternative {
        kind: GroupKind::new("policy", "PodSecurityPolicy"),
        advice: "use Pod Security Admission: label the namespace `pod-security.kubernetes.io/enforce`",
    },
    KindAlternative {
        kind: GroupKind::new("settings.k8s.io", "PodPreset"),
        advice: "put the settings in the pod template, or inject them with a mutating webhook",
    },
    KindAlternative {
        kind: GroupKind::new("auditregistration.k8s.io", "AuditSink"),
        advice: "use the API server's audit webhook, `--audit-webhook-config-file`",
    },
    KindAlternative {
        kind: GroupKind::new("networking.k8s.io", "ClusterCIDR"),
        advice: "set pod address ranges in the network plugin",
    },
    KindAlternative {
        kind: GroupKind::new("resource.k8s.io", "ResourceClass"),
        advice: "write a DeviceClass",
    },
];

fn current_kind<'k>(api_version: &'k str, kind: &'k str) -> GroupKind<'k> {
    let (group, _) = split_api_version(api_version);
    GroupKind::new(lifecycle::current_group(group, kind), kind)
}

/// Changes everything but `apiVersion`.
pub fn convert(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    let kind = current_kind(change.from, object.field("kind").text());
    if let Some(row) = CONVERSIONS.iter().find(|row| row.kinds.contains(&kind)) {
        (row.convert)(object, change, notes);
    }
}

/// Whether the change goes from an older to a newer version of one kind, with the same meaning.
pub fn can_convert(kind: &str, change: VersionChange<'_>) -> bool {
    // Both of these are still served, so the table of removals does not put them in order.
    if kind == "HorizontalPodAutoscaler"
        && change.from == "autoscaling/v1"
        && change.to == "autoscaling/v2"
    {
        return true;
    }
    match (
        position_in_history(change.from, kind),
        position_in_history(change.to, kind),
    ) {
        (Some(from), Some(to)) => from < to && !is_redesigned(change.from),
        _ => false,
    }
}

fn position_in_history(api_version: &str, kind: &str) -> Option<usize> {
    lifecycle::APIS
        .iter()
        .position(|api| api.api_version == api_version && api.kinds.contains(&kind))
}

/// The alphas of dynamic resource allocation share names with today's kinds, but not their meaning.
pub fn is_redesigned(api_version: &str) -> bool {
    api_version.starts_with("resource.k8s.io/v1alpha")
}

/// What to do about an object that cannot be converted.
pub fn alternative(object: &Object) -> &'static str {
    let kind = current_kind(object.api_version(), object.kind());
    match ALTERNATIVES.iter().find(|row| row.kind == kind) {
        Some(row) => row.advice,
        None => "write it anew for the current API",
    }
}
