//! An OLM bundle that an App installs, and the user's settings for its Deployments.

use k8s_openapi::api::core::v1::{
    Affinity, EnvFromSource, EnvVar, ResourceRequirements, Toleration, Volume, VolumeMount,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::kube::Exact;
use super::values::{OneOrMany, StringMap};
use super::webhooks::CertificateSource;
use crate::object::{Object, ValueExt};

/// An operator bundle in OLM's `registry+v1` format, which is rendered to plain manifests.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Bundle {
    /// The bundle's folder, relative to the config. It holds `manifests/` and `metadata/`, or else the manifests themselves.
    pub path: String,
    /// The namespaces that the operator watches: `all`, `own`, or a list of names. Default: `all` if the bundle supports
    /// that, else `own`. `--watch` overrides it.
    pub watch: Option<OneOrMany<String>>,
    /// Where the certificate of the bundle's webhooks comes from. Default: `cert-manager`.
    #[serde(default)]
    pub certificate: CertificateSource,
    /// Settings for all of the bundle's Deployments, as under a Subscription's `spec.config`.
    #[serde(default)]
    pub config: DeploymentSettings,
}

/// Settings for a bundle's Deployments. Those of a container go to every main container.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DeploymentSettings {
    /// Variables, each of which replaces the bundle's own of that name.
    pub env: Vec<Exact<EnvVar>>,
    /// Further ConfigMaps and Secrets to read variables from.
    pub env_from: Vec<Exact<EnvFromSource>>,
    /// Volumes, each of which replaces the bundle's own of that name.
    pub volumes: Vec<Exact<Volume>>,
    /// Mounts, each of which replaces the bundle's own of that name.
    pub volume_mounts: Vec<Exact<VolumeMount>>,
    /// Further tolerations.
    pub tolerations: Vec<Exact<Toleration>>,
    /// Requests and limits, which replace the bundle's as a whole.
    pub resources: Option<Exact<ResourceRequirements>>,
    /// A node selector, which replaces the bundle's as a whole.
    pub node_selector: Option<StringMap>,
    /// Each of its three sections replaces the bundle's own. An empty section removes that, and `{}` removes all three.
    pub affinity: Option<Exact<Affinity>>,
    /// Annotations for the Deployments and their pods. The bundle's own win a clash.
    pub annotations: StringMap,
}

/// The value of `--watch`, in the form of the key that it overrides.
#[derive(Clone)]
pub struct WatchChoice(Value);

impl WatchChoice {
    /// A last comma makes a list of one, for a namespace that is called `all` or `own`.
    #[cfg(feature = "cli")]
    pub fn parse(text: &str) -> Result<Self, String> {
        if text == "all" || text == "own" {
            return Ok(Self(text.into()));
        }
        let list = text.strip_suffix(',').unwrap_or(text);
        let names: Result<Vec<String>, String> = list
            .split(',')
            .map(crate::kube::syntax::parse_namespace)
            .collect();
        match names {
            Ok(names) => Ok(Self(names.into())),
            Err(rule) => Err(format!(
                "give `all`, `own`, or namespaces with commas between them: {rule}"
            )),
        }
    }

    /// Says whether the App has a bundle.
    pub fn write_into(&self, app: &mut Object) -> bool {
        let has_bundle = app.body().at("spec.bundle").is_object();
        if has_bundle {
            app.body_mut()["spec"]["bundle"]["watch"] = self.0.clone();
        }
        has_bundle
    }
}
