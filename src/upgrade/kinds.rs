//! Which conversion each kind takes, and what replaces the kinds that have none.

use super::edit::MapExt;
use super::notes::Notes;
use super::{autoscaler, crd, network, simple, webhooks, workloads};
use crate::kube::KubeVersion;
use crate::object::{Map, ValueExt, split_api_version};
use crate::schema::lifecycle;
use crate::yaml::Moves;

/// From one API version of a kind to a later one.
#[derive(Clone, Copy)]
pub struct Step<'v> {
    pub from: &'v str,
    pub to: &'v str,
    pub target: KubeVersion,
}

impl Step<'_> {
    pub fn old_version(&self) -> &str {
        split_api_version(self.from).1
    }

    pub fn new_version(&self) -> &str {
        split_api_version(self.to).1
    }
}

type Conversion = fn(&mut Map, Step<'_>, &mut Notes);

/// A kind with no row has the same fields and defaults in all of its versions.
const CONVERSIONS: &[(&[&str], Conversion)] = &[
    (&["CustomResourceDefinition"], |crd, _, notes| {
        crd::convert(crd, notes)
    }),
    (
        &["Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"],
        workloads::controller,
    ),
    (&["CronJob"], workloads::cron_job),
    (&["HorizontalPodAutoscaler"], autoscaler::convert),
    (&["Ingress"], network::ingress),
    (&["EndpointSlice"], network::endpoint_slice),
    (
        &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
        webhooks::convert,
    ),
    (&["PodDisruptionBudget"], simple::disruption_budget),
    (&["RoleBinding", "ClusterRoleBinding"], simple::binding),
    (
        &["SubjectAccessReview", "LocalSubjectAccessReview"],
        simple::access_review,
    ),
    (&["CertificateSigningRequest"], simple::signing_request),
    (&["PriorityLevelConfiguration"], simple::priority_level),
    (&["RuntimeClass"], simple::runtime_class),
    (&["Event"], simple::event),
];

/// Where the conversions move values to, so that a rewrite can take their comments along.
pub const MOVES: Moves = &[
    ("version", "versions"),
    ("validation", "schema"),
    ("subresources", "subresources"),
    ("additionalPrinterColumns", "additionalPrinterColumns"),
    ("JSONPath", "jsonPath"),
    ("webhookClientConfig", "clientConfig"),
    ("conversionReviewVersions", "conversionReviewVersions"),
    ("oneOf", "anyOf"),
    ("backend", "defaultBackend"),
    ("serviceName", "name"),
    ("servicePort", "name"),
    ("servicePort", "number"),
    ("metricName", "name"),
    ("selector", "selector"),
    ("metricSelector", "selector"),
    ("targetValue", "value"),
    ("averageValue", "averageValue"),
    ("targetAverageValue", "averageValue"),
    ("targetAverageUtilization", "averageUtilization"),
    ("assuredConcurrencyShares", "nominalConcurrencyShares"),
    ("group", "groups"),
];

const ALTERNATIVES: &[(&str, &str)] = &[
    (
        "PodSecurityPolicy",
        "use Pod Security Admission: label the namespace `pod-security.kubernetes.io/enforce`",
    ),
    (
        "PodPreset",
        "put the settings in the pod template, or inject them with a mutating webhook",
    ),
    (
        "AuditSink",
        "use the API server's audit webhook, `--audit-webhook-config-file`",
    ),
    (
        "ClusterCIDR",
        "set pod address ranges in the network plugin",
    ),
    ("ResourceClass", "write a DeviceClass"),
];

/// Changes everything but `apiVersion`.
pub fn convert(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    let kind = object.field("kind").text();
    if let Some((_, conversion)) = CONVERSIONS.iter().find(|(kinds, _)| kinds.contains(&kind)) {
        conversion(object, step, notes);
    }
}

/// Whether a step goes from an older to a newer version of one kind.
pub fn leads(kind: &str, step: Step<'_>) -> bool {
    if (kind, step.from, step.to)
        == (
            "HorizontalPodAutoscaler",
            "autoscaling/v1",
            "autoscaling/v2",
        )
    {
        return true;
    }
    let age = |version: &str| {
        lifecycle::APIS
            .iter()
            .position(|api| api.api_version == version && api.kinds.contains(&kind))
    };
    matches!((age(step.from), age(step.to)), (Some(from), Some(to)) if from < to)
        && !is_redesigned(step.from)
}

/// The alphas of dynamic resource allocation share names with today's kinds, but not their meaning.
pub fn is_redesigned(api_version: &str) -> bool {
    api_version.starts_with("resource.k8s.io/v1alpha")
}

/// What to do about a kind that cannot be converted.
pub fn alternative(kind: &str) -> &'static str {
    ALTERNATIVES
        .iter()
        .find(|(gone, _)| *gone == kind)
        .map_or("write it anew for the current API", |(_, advice)| advice)
}
