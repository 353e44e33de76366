//! A part's ServiceMonitor. Doc comments on these types are the descriptions that editors show.
//!
//! The keys are those of the Prometheus Operator's `monitoring.coreos.com/v1`. What is nested deeper is checked only
//! when its CRD is at hand.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::values::StringMap;

type Fields = Map<String, Value>;

/// It is written out as the ServiceMonitor's spec, without the keys that are dryrig's own.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct MonitorSettings {
    /// The ServiceMonitor's name. Default: the part's.
    #[serde(skip_serializing)]
    #[schemars(!skip_serializing)]
    pub name: Option<String>,
    /// Labels of the ServiceMonitor, such as those by which a Prometheus picks it.
    #[serde(default, skip_serializing)]
    #[schemars(!skip_serializing)]
    pub labels: StringMap,
    /// Annotations of the ServiceMonitor.
    #[serde(default, skip_serializing)]
    #[schemars(!skip_serializing)]
    pub annotations: StringMap,
    /// The entry of `services` to scrape. Default: the part's main Service.
    #[serde(skip_serializing)]
    #[schemars(!skip_serializing)]
    pub service: Option<String>,
    /// What to scrape.
    pub endpoints: Vec<MonitorEndpoint>,
    /// The Service's label whose value becomes the job's name.
    job_label: Option<String>,
    /// Labels of the Service to copy to the metrics.
    target_labels: Option<Vec<String>>,
    /// Labels of the pods to copy to the metrics.
    pod_target_labels: Option<Vec<String>>,
    /// The most samples that one scrape may give.
    sample_limit: Option<u64>,
    /// The most targets that may be scraped.
    target_limit: Option<u64>,
    /// The most labels that a sample may have.
    label_limit: Option<u64>,
    /// The longest name that a label may have.
    label_name_length_limit: Option<u64>,
    /// The longest value that a label may have.
    label_value_length_limit: Option<u64>,
    /// The most dropped targets to keep in memory.
    keep_dropped_targets: Option<u64>,
    /// The largest response to accept, such as 10MB.
    body_size_limit: Option<String>,
    /// Further metadata to attach to the targets.
    attach_metadata: Option<Fields>,
    /// The scrape class to apply.
    scrape_class: Option<String>,
    /// The protocols to offer, the preferred one first.
    scrape_protocols: Option<Vec<String>>,
    /// The protocol to assume when a target names none.
    fallback_scrape_protocol: Option<String>,
    /// Whether to keep a classic histogram that is also offered as a native one.
    scrape_classic_histograms: Option<bool>,
    /// The most buckets that a native histogram may have.
    native_histogram_bucket_limit: Option<u64>,
}

/// One port and path to scrape.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct MonitorEndpoint {
    /// The name of the Service's port.
    pub port: Option<String>,
    /// The name or number of a container's port, in place of `port`.
    target_port: Option<IntOrString>,
    /// The path of the metrics. Default: `/metrics`.
    path: Option<String>,
    /// `http` or `https`. Default: `http`.
    scheme: Option<String>,
    /// Parameters for the URL.
    params: Option<Fields>,
    /// How often to scrape, such as 30s.
    interval: Option<String>,
    /// How long a scrape may take, such as 10s.
    scrape_timeout: Option<String>,
    /// Whether the metrics' own labels win over the target's.
    honor_labels: Option<bool>,
    /// Whether the metrics' own timestamps are kept.
    honor_timestamps: Option<bool>,
    /// Whether metrics with their own timestamps can go stale.
    track_timestamps_staleness: Option<bool>,
    /// Rules for the target's labels.
    relabelings: Option<Vec<Fields>>,
    /// Rules for the samples.
    metric_relabelings: Option<Vec<Fields>>,
    /// The TLS settings.
    tls_config: Option<Fields>,
    /// The `Authorization` header.
    authorization: Option<Fields>,
    /// A user name and password from a Secret.
    basic_auth: Option<Fields>,
    /// The OAuth 2 settings.
    oauth2: Option<Fields>,
    /// A file in Prometheus' pod that holds a token.
    bearer_token_file: Option<String>,
    /// A Secret's key that holds a token.
    bearer_token_secret: Option<Fields>,
    /// The proxy to scrape through.
    proxy_url: Option<String>,
    /// Whether redirects are followed.
    follow_redirects: Option<bool>,
    /// Whether HTTP/2 may be used.
    enable_http2: Option<bool>,
    /// Whether pods that have ended are left out.
    filter_running: Option<bool>,
}
