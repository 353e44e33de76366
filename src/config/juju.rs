//! Juju's inputs. Doc comments on these types are the descriptions that editors show.

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::kube::Exact;
use super::values::{Content, StringMap};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Juju {
    /// The model's name. Default: the namespace.
    pub model: Option<String>,
    /// The agent's version, such as 3.1.6.
    pub version: String,
    /// The image that holds the agent, jujud-operator.
    pub agent_image: String,
    /// Whether the agent's image is pulled with the existing Secret `juju-image-pull-secret`.
    #[serde(default)]
    pub private_agent_image: bool,
    /// The folder that holds the operator's `agents` folder. Default: /var/lib/juju.
    pub agent_path: Option<String>,
    /// The model's resource tags, which become annotations.
    #[serde(default)]
    pub resource_tags: StringMap,
    /// Feature flags for the operator.
    #[serde(default)]
    pub feature_flags: Vec<String>,
    /// The operator's agent.conf.
    pub agent_conf: Option<Content>,
    /// The operator's operator.yaml.
    pub operator_info: Option<Content>,
    /// The `metadata.generation` of the operator's ConfigMap.
    #[serde(default)]
    pub config_map_generation: u32,
    /// How often the charm has been changed.
    #[serde(default)]
    pub charm_modified_version: u32,
    /// What the workload's pods ask of their nodes, as with `juju deploy --constraints`.
    pub constraints: Option<Constraints>,
    /// Devices, such as GPUs, for each of the workload's containers.
    #[serde(default)]
    pub devices: Vec<Device>,
    /// Whether the model uses the old label and annotation keys. `--live` answers it from the Namespace.
    pub legacy_labels: Option<bool>,
    /// Whether the app uses the old object names. `--live` answers it from the StatefulSet `juju-operator-APP`.
    pub legacy_names: Option<bool>,
    /// The cluster IP of the operator's Service. `--live` answers it.
    #[serde(rename = "operatorServiceIP")]
    pub operator_service_ip: Option<String>,
    /// The app's eight hexadecimal digits, which are part of its claims' names. `--live` answers it from the workload.
    #[serde(rename = "appUUID")]
    pub app_uuid: Option<String>,
    /// Whether the operator's ConfigMap exists, so that `agentConf` may be left out. `--live` answers it.
    pub existing_config_map: Option<bool>,
    /// The spec of the existing claim `charm`, which an operator without `storage` takes over. `--live` answers it.
    pub existing_claim: Option<Exact<PersistentVolumeClaimSpec>>,
    /// Whether the workload exists as a StatefulSet, which makes it `stateful` whatever its type. `--live` answers it.
    pub existing_stateful_set: Option<bool>,
    /// The names of the cluster's StorageClasses. `--live` answers it.
    pub storage_classes: Option<Vec<String>>,
    /// The name of the cluster's default IngressClass. `--live` answers it.
    pub default_ingress_class: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Constraints {
    /// The memory that the first container requests: a number of MiB, or a size such as 512M or 2G, where 1G is 1024M.
    pub mem: Option<MemorySize>,
    /// The CPU that the first container requests, in thousandths of a core. Juju calls it `cpu-power`.
    pub cpu_power: Option<u32>,
    /// Juju ignores this on Kubernetes, so it only draws a warning. Use `cpuPower`.
    pub cores: Option<u32>,
    /// The nodes' architecture.
    pub arch: Option<Architecture>,
    /// Required affinities, each as KEY=VALUE. A key may start with `node.`, `pod.` or `anti-pod.`, and then `^` for "not".
    pub tags: Vec<String>,
    /// The availability zones in which the pods may run.
    pub zones: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum MemorySize {
    Mebibytes(u32),
    WithUnit(String),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    Amd64,
    Arm64,
    Ppc64el,
    S390x,
}

/// One kind of device.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Device {
    /// The name under which nodes offer it, such as nvidia.com/gpu.
    #[serde(rename = "type")]
    pub device_type: String,
    /// How many each container gets. Default: 1.
    #[schemars(range(min = 1))]
    pub count: Option<u32>,
    /// What else the device must be.
    #[serde(default)]
    pub attributes: DeviceAttributes,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DeviceAttributes {
    /// The model of GPU, as the nodes' label `accelerator` gives it.
    pub gpu: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JujuStorage {
    /// What provides the storage. Default: `kubernetes`.
    pub provider: Provider,
    /// The medium of `tmpfs` storage. Default: `Memory`.
    pub medium: Option<String>,
    /// The provisioner of a StorageClass to render if the cluster lacks `class`.
    pub provisioner: Option<String>,
    /// The parameters of that StorageClass.
    pub parameters: StringMap,
    /// The storage's own resource tags, which become annotations of its claim.
    pub tags: StringMap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// A persistent volume claim.
    #[default]
    Kubernetes,
    /// An empty folder on the node's disk.
    Rootfs,
    /// An empty folder in memory.
    Tmpfs,
}
