//! The ways to reach a part's pods. Doc comments on these types are the descriptions that editors show.

use k8s_openapi::api::core::v1::{ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::kube::Exact;
use super::spec_fields::SpecFields;
use super::values::StringMap;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct ServiceSettings {
    /// `false` leaves the Service out.
    pub enabled: Option<bool>,
    /// The Service's name, in place of the derived one.
    pub name: Option<String>,
    /// How the Service is exposed. Default: `ClusterIP`.
    #[serde(rename = "type")]
    pub service_type: ServiceType,
    /// The Service's ports. Default: one for each port of the containers, with the same number.
    pub ports: Vec<Exact<ServicePort>>,
    /// Labels of the Service.
    pub labels: StringMap,
    /// Annotations of the Service.
    pub annotations: StringMap,
    /// Addresses of nodes that also accept the Service's traffic.
    #[serde(rename = "externalIPs")]
    pub external_ips: Option<Vec<String>>,
    /// The address to ask a load balancer for.
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: Option<String>,
    /// The address ranges that a load balancer lets in.
    pub load_balancer_source_ranges: Option<Vec<String>>,
    /// The host name that an `ExternalName` Service stands for.
    pub external_name: Option<String>,
    // Takes every other key, and refuses those that a Service does not have.
    #[serde(flatten)]
    pub fields: SpecFields<ServiceSpec>,
}

/// The headless Service's name, or its settings. With `enabled: false` and a `name`, one that exists is used.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum HeadlessService {
    Name(String),
    Settings(Box<ServiceSettings>),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub enum ServiceType {
    #[default]
    ClusterIP,
    NodePort,
    LoadBalancer,
    ExternalName,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct IngressSettings {
    /// The host name, such as shop.example.com.
    pub host: String,
    /// The path prefix. Default: `/`.
    pub path: Option<String>,
    /// The IngressClass. Default: the cluster's; with `juju`, `nginx`.
    pub class: Option<String>,
    /// The name or number of the Service's port. Default: its first.
    pub port: Option<IntOrString>,
    /// The Secret that holds the host's certificate.
    pub tls_secret: Option<String>,
    /// Annotations of the Ingress.
    #[serde(default)]
    pub annotations: StringMap,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RouteSettings {
    /// The HTTPRoute's name. Default: the part's.
    pub name: Option<String>,
    /// Labels of the HTTPRoute.
    #[serde(default)]
    pub labels: StringMap,
    /// Annotations of the HTTPRoute.
    #[serde(default)]
    pub annotations: StringMap,
    /// The Gateways that the route attaches to.
    pub parent_refs: Vec<RouteParent>,
    /// The host names, such as shop.example.com. Default: all that the Gateway serves.
    #[serde(default)]
    pub hostnames: Vec<String>,
    /// The entry of `services` that gets the traffic. Default: the part's main Service.
    pub service: Option<String>,
    /// The name or number of the Service's port. Default: its first.
    pub port: Option<IntOrString>,
    /// The route's rules. Default: one for all requests.
    #[serde(default)]
    pub rules: Vec<RouteRule>,
}

/// A Gateway, or one of its listeners.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RouteParent {
    /// The parent's API group. Default: `gateway.networking.k8s.io`.
    group: Option<String>,
    /// The parent's kind. Default: `Gateway`.
    kind: Option<String>,
    /// The parent's name.
    name: String,
    /// The parent's namespace. Default: the app's.
    namespace: Option<String>,
    /// The name of one listener. Default: all that allow the route.
    section_name: Option<String>,
    /// The port of the listeners.
    #[schemars(range(min = 1, max = 65535))]
    port: Option<u16>,
}

/// A rule as the Gateway API has it.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RouteRule {
    /// The rule's name.
    name: Option<String>,
    /// The requests that it applies to. Default: all.
    matches: Option<Vec<Map<String, Value>>>,
    /// What is done to those requests and their responses.
    filters: Option<Vec<Map<String, Value>>>,
    /// Where the requests go. Default: the part's Service, unless a filter redirects them.
    backend_refs: Option<Vec<Map<String, Value>>>,
    /// How long a request may take.
    timeouts: Option<Map<String, Value>>,
    /// When a request is tried again.
    retry: Option<Map<String, Value>>,
    /// How a client keeps reaching the same pod.
    session_persistence: Option<Map<String, Value>>,
}
