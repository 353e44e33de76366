//! The parts of a ClusterServiceVersion that say what to install. The rest of it describes the operator to people.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::config::ConfigPlace;
use crate::object::Map;

/// Where the Deployments and permissions stand in a ClusterServiceVersion.
pub const INSTALL: &str = "spec.install.spec";
pub const WEBHOOKS: &str = "spec.webhookdefinitions";

#[derive(Deserialize, JsonSchema)]
pub struct Csv {
    pub metadata: CsvMetadata,
    pub spec: CsvSpec,
}

#[derive(Deserialize, JsonSchema)]
pub struct CsvMetadata {
    pub name: String,
    #[serde(default)]
    pub annotations: Map,
}

#[derive(Deserialize, JsonSchema)]
pub struct CsvSpec {
    pub install: Install,
    #[serde(default, rename = "installModes")]
    pub install_modes: Vec<InstallMode>,
    #[serde(default, rename = "customresourcedefinitions")]
    pub crds: ApiList,
    #[serde(default, rename = "apiservicedefinitions")]
    pub api_services: ApiList,
    #[serde(default, rename = "webhookdefinitions")]
    pub webhooks: Vec<WebhookDefinition>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Install {
    pub strategy: Option<String>,
    pub spec: InstallSpec,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct InstallSpec {
    pub deployments: Vec<DeploymentEntry>,
    pub permissions: Vec<Permission>,
    pub cluster_permissions: Vec<Permission>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DeploymentEntry {
    pub name: String,
    #[serde(default)]
    pub label: Map,
    pub spec: Map,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Permission {
    pub service_account_name: String,
    pub rules: Option<Vec<Value>>,
}

impl Permission {
    pub const DEFAULT_ACCOUNT: &str = "default";

    pub fn account(&self) -> &str {
        if self.service_account_name.is_empty() {
            Self::DEFAULT_ACCOUNT
        } else {
            &self.service_account_name
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct InstallMode {
    #[serde(rename = "type")]
    pub name: String,
    #[serde(default)]
    pub supported: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ApiList {
    pub owned: Vec<ApiEntry>,
    pub required: Vec<ApiEntry>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ApiEntry {
    pub name: String,
    pub kind: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebhookDefinition {
    #[serde(rename = "type")]
    pub definition_type: DefinitionType,
    #[serde(default)]
    pub generate_name: String,
    pub deployment_name: String,
    pub container_port: Option<i32>,
    pub target_port: Option<IntOrString>,
    pub webhook_path: Option<String>,
    #[serde(default)]
    pub admission_review_versions: Vec<String>,
    #[serde(default, rename = "conversionCRDs")]
    pub conversion_crds: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub enum DefinitionType {
    #[serde(rename = "ValidatingAdmissionWebhook")]
    Validating,
    #[serde(rename = "MutatingAdmissionWebhook")]
    Mutating,
    #[serde(rename = "ConversionWebhook")]
    Conversion,
}

impl WebhookDefinition {
    pub fn name(&self) -> &str {
        let name = &self.generate_name;
        name.strip_suffix('-').unwrap_or(name)
    }

    /// Despite its name, `containerPort` is the port of the Service.
    pub fn service_port(&self) -> i32 {
        self.container_port.filter(|port| *port > 0).unwrap_or(443)
    }
}

impl Csv {
    pub fn supports(&self, mode: &str) -> bool {
        self.supported_modes().any(|supported| supported == mode)
    }

    pub fn supported_modes(&self) -> impl Iterator<Item = &str> {
        let modes = self.spec.install_modes.iter();
        modes
            .filter(|mode| mode.supported)
            .map(|mode| mode.name.as_str())
    }

    /// Each Deployment with its place, given the place of the whole.
    pub fn deployments<'o>(
        &self,
        root: &ConfigPlace<'o>,
    ) -> Vec<(&DeploymentEntry, ConfigPlace<'o>)> {
        let list = root.at(INSTALL).at("deployments");
        list.each(&self.spec.install.spec.deployments).collect()
    }

    /// Each webhook definition with its place, given the place of the whole.
    pub fn webhooks<'o>(
        &self,
        root: &ConfigPlace<'o>,
    ) -> Vec<(&WebhookDefinition, ConfigPlace<'o>)> {
        root.at(WEBHOOKS).each(&self.spec.webhooks).collect()
    }
}
