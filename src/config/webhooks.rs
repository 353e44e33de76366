//! A part's admission and conversion webhooks, and where their certificate comes from.

use k8s_openapi::api::admissionregistration::v1::{MatchCondition, RuleWithOperations};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kube::Exact;
use super::values::Content;

/// Webhooks that these pods serve. dryrig adds their Service, certificate, mount and configurations.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Webhooks {
    /// The container port that serves them, by name or number. Default: the one named `webhook` or `webhook-server`, else 9443.
    pub port: Option<IntOrString>,
    /// Where the serving certificate comes from. Default: `cert-manager`.
    pub certificate: CertificateSource,
    /// The folder in which `tls.crt` and `tls.key` appear. Default: `/tmp/k8s-webhook-server/serving-certs`.
    pub mount_path: Option<String>,
    /// The containers that mount the certificate. Default: the one that has the port, else the first.
    pub containers: Option<Vec<String>>,
    /// Webhooks that accept or refuse a write.
    pub validating: Vec<AdmissionWebhook>,
    /// Webhooks that may change what is written.
    pub mutating: Vec<AdmissionWebhook>,
    /// The webhook that converts custom resources between their versions.
    pub conversion: Option<ConversionWebhook>,
}

/// One admission webhook, with Kubernetes' own fields. `path` stands for its `clientConfig`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AdmissionWebhook {
    /// A name with at least three parts, such as `vwidget.example.com`.
    pub name: String,
    /// The URL path at which it is served, such as `/validate`. Default: `/`.
    pub path: Option<String>,
    /// The operations and resources for which it is called.
    pub rules: Vec<Exact<RuleWithOperations>>,
    /// What happens to a write when the webhook cannot be reached: `Fail` (the default) or `Ignore`.
    pub failure_policy: Option<String>,
    /// Whether the rules also match other versions of a resource: `Equivalent` (the default) or `Exact`.
    pub match_policy: Option<String>,
    /// The labels of the namespaces in which it is called. Default: all namespaces.
    pub namespace_selector: Option<Exact<LabelSelector>>,
    /// The labels of the objects for which it is called. Default: all objects.
    pub object_selector: Option<Exact<LabelSelector>>,
    /// CEL expressions that must all be true for it to be called.
    pub match_conditions: Option<Vec<Exact<MatchCondition>>>,
    /// Whether it changes anything but the object: `None` (the default) or `NoneOnDryRun`.
    pub side_effects: Option<String>,
    /// How long the server waits for it, from 1 to 30. Default: 10.
    pub timeout_seconds: Option<i32>,
    /// The versions of AdmissionReview that it understands. Default: `[v1]`.
    pub admission_review_versions: Option<Vec<String>>,
    /// Whether a mutating webhook is called again after later ones change the object: `Never` (the default) or `IfNeeded`.
    pub reinvocation_policy: Option<String>,
}

/// A conversion webhook, which is written into each of its CRDs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ConversionWebhook {
    /// The names of CRDs from this App's `crds` or `resources`, such as `widgets.example.com`.
    pub crds: Vec<String>,
    /// The URL path at which it is served. Default: `/convert`.
    pub path: Option<String>,
    /// The versions of ConversionReview that it understands. Default: `[v1]`.
    pub conversion_review_versions: Option<Vec<String>>,
}

/// The name of what issues the certificate, or a map with either `issuerRef`, or `secret` and `caBundle`.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum CertificateSource {
    Provider(CertificateProvider),
    Own(OwnCertificate),
}

impl Default for CertificateSource {
    fn default() -> Self {
        Self::Provider(CertificateProvider::CertManager)
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum CertificateProvider {
    /// cert-manager issues a self-signed certificate, and tells the API server to trust it.
    CertManager,
    /// OpenShift's service CA issues the certificate, and tells the API server to trust it.
    Openshift,
}

/// A certificate from an issuer or a Secret of your own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct OwnCertificate {
    /// An existing cert-manager issuer, to use in place of a self-signed one.
    pub issuer_ref: Option<IssuerReference>,
    /// The name of a Secret that holds `tls.crt` and `tls.key`, to use in place of cert-manager.
    pub secret: Option<String>,
    /// The PEM certificate of the authority that signed the one in `secret`.
    pub ca_bundle: Option<Content>,
}

/// A cert-manager issuer.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IssuerReference {
    /// The issuer's name.
    pub name: String,
    /// `Issuer` (the default), `ClusterIssuer`, or the kind of an external issuer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The API group of an external issuer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}
