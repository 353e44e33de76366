//! The top of the config. Doc comments on these types are the descriptions that editors show.

use std::str::FromStr;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::bundle::Bundle;
use super::defaults::Defaults;
use super::environments::Environment;
use super::juju::Juju;
use super::pod_security::PodSecurity;
use super::values::{ConfigMaps, StringMap};
use super::workload::{Operator, Workload};
use crate::drift;
use crate::kube::KubeVersion;
use crate::object::Object;
use crate::transform::Transforms;

pub const API_VERSION: &str = "dryrig/v1";

/// Whether an object is meant as a config, even if its version or kind is wrong.
pub fn is_app(object: &Object) -> bool {
    object.group() == "dryrig"
}

/// One application, which `dryrig render` turns into Kubernetes manifests.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "dryrig App")]
pub struct App {
    /// The version of the config format.
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    /// Always `App`.
    #[serde(rename = "kind")]
    _kind: AppKind,
    /// The app's name and namespace.
    pub metadata: Metadata,
    /// What the app consists of.
    pub spec: Spec,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
enum ApiVersion {
    #[serde(rename = "dryrig/v1")]
    V1,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
enum AppKind {
    App,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metadata {
    /// Lower-case letters, digits and `-`. The names of the objects derive from it.
    pub name: String,
    /// The namespace of the objects. `--namespace` overrides it.
    pub namespace: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Spec {
    /// A controller of custom resources: a container's own keys, such as `image`, and those for what it needs.
    pub operator: Option<Operator>,
    /// The app's pods, with their Service, Ingress, storage and files.
    pub workload: Option<Workload>,
    /// Further workloads, such as workers and jobs. The objects of each are named after the app and its key.
    pub workloads: BTreeMap<String, Workload>,
    /// Settings that the operator and every workload start from.
    pub defaults: Option<Defaults>,
    /// Changes to this config, by name. `--env` chooses one.
    pub environments: BTreeMap<String, Environment>,
    /// An operator's OLM bundle, to render as plain manifests.
    pub bundle: Option<Bundle>,
    /// The Pod Security profile that every pod must meet. `restricted` also fills in what that profile asks for.
    pub pod_security: Option<PodSecurity>,
    /// ConfigMaps that any part may use: each one's name, and under it its keys and their content.
    pub config_maps: ConfigMaps,
    /// Labels for every object, but not for pods. `transforms.labels` reaches those too.
    pub labels: StringMap,
    /// `false` leaves dryrig's own `app.kubernetes.io` labels off the objects. Pods keep those of their selector.
    pub standard_labels: Option<bool>,
    /// CustomResourceDefinitions to install. v1beta1 is upgraded for Kubernetes 1.22 and later.
    pub crds: Vec<ManifestSource>,
    /// CustomResourceDefinitions that something else installs, as with `--crds`. They are read but not rendered.
    pub external_crds: Vec<ManifestSource>,
    /// Custom resources and objects of any other kind. Each gets the app's labels and, if its kind has one, namespace.
    pub resources: Vec<ManifestSource>,
    /// Secret values. Those with one `name` make up one Secret.
    pub secrets: Vec<SecretEntry>,
    /// If present, the objects get Juju's names, labels, annotations and pods.
    pub juju: Option<Juju>,
    /// The Kubernetes release to render for, in quotes, such as "1.34". `--kube-version` overrides it.
    #[serde(deserialize_with = "parsed")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub kube_version: Option<KubeVersion>,
    /// Steps to run on the rendered objects, patches among them.
    pub transforms: Transforms,
    /// How `dryrig diff` and `dryrig plan` compare the app with a cluster.
    pub drift: drift::Settings,
}

/// Reads a string with the type's own parser.
pub(super) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    text.map(|text| text.parse().map_err(serde::de::Error::custom))
        .transpose()
}

/// The path of a file or folder of manifests, relative to the config, or one object written in place.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Manifests")]
pub enum ManifestSource {
    Path(String),
    Inline(Map<String, Value>),
}

/// One value and where it goes. Give exactly one of `value`, `file` and `env`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretEntry {
    /// The name of the Secret.
    pub name: String,
    /// The key in that Secret.
    pub key: String,
    /// The value itself.
    pub value: Option<String>,
    /// A file that holds the value, relative to the config. Its bytes are used as they are, a last newline included.
    pub file: Option<String>,
    /// An environment variable that holds the value.
    pub env: Option<String>,
    /// The Secret's type, such as `kubernetes.io/tls`. One of its entries is enough to set it. Default: `Opaque`.
    #[serde(rename = "type")]
    pub secret_type: Option<String>,
    /// Labels of the Secret. One of its entries is enough to set them.
    #[serde(default)]
    pub labels: StringMap,
    /// Annotations of the Secret. One of its entries is enough to set them.
    #[serde(default)]
    pub annotations: StringMap,
}
