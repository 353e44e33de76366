//! The keys under `transforms`. Their comments are the descriptions in the config's JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::select::target::Target;

/// Steps to run on the manifests, in the order of these keys.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Transforms {
    /// Files or folders of objects to add, relative to this file.
    pub add: Vec<String>,
    /// Objects to leave out.
    pub drop: Vec<DropRule>,
    /// Strategic merge, JSON merge and JSON patches, applied in order.
    pub patches: Vec<PatchRule>,
    /// Containers to add to pods, after those they have.
    pub sidecars: Vec<SidecarRule>,
    /// Images to replace.
    pub images: Vec<ImageRule>,
    /// Mirrors: each key is a registry, or a path in one, and its value takes its place.
    pub registries: BTreeMap<String, String>,
    /// Labels for every object and pod template. Selectors never change.
    pub labels: BTreeMap<String, String>,
    /// Annotations for every object.
    pub annotations: BTreeMap<String, String>,
    /// Annotations for every pod template.
    pub pod_annotations: BTreeMap<String, String>,
    /// A dump of the object that is to own the others, relative to this file.
    pub owner: Option<String>,
    /// Stamp pod templates with a checksum of their ConfigMaps and Secrets, so that a change replaces the pods.
    /// Default: `true` in an App without `juju`, otherwise `false`.
    pub checksums: Option<bool>,
}

/// Objects to leave out.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DropRule {
    /// Which objects.
    pub target: Target,
    /// Whether matching nothing is allowed.
    #[serde(default)]
    pub optional: bool,
}

/// A patch, and the objects to apply it to.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PatchRule {
    /// Which objects. Without it, the patch's own kind and name say which.
    pub target: Option<Target>,
    /// The patch: a map, a list of JSON Patch operations, or either as YAML text.
    pub patch: Option<Value>,
    /// A file that holds the patch, relative to this file.
    pub path: Option<String>,
    /// By default a list is `json` and a map is `strategic`.
    pub r#type: Option<PatchType>,
    /// Whether it may match nothing, fail a `test` operation, or remove what is not there.
    pub optional: bool,
}

/// How a patch is applied, as for `kubectl patch --type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PatchType {
    Strategic,
    Merge,
    Json,
}

/// Containers and their volumes, and the workloads to add them to.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SidecarRule {
    /// Which workloads; all by default.
    pub target: Target,
    /// Kubernetes containers.
    pub containers: Vec<Value>,
    /// Kubernetes init containers. One with `restartPolicy: Always` runs beside the others, and lets a Job finish.
    pub init_containers: Vec<Value>,
    /// Kubernetes volumes.
    pub volumes: Vec<Value>,
    /// Whether matching nothing is allowed.
    pub optional: bool,
}

/// A new name, tag or digest for one image.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ImageRule {
    /// The image as the manifests have it. With a tag or digest, only that one matches.
    pub name: String,
    /// The name to use instead.
    pub new_name: Option<String>,
    /// The tag to use instead of the old tag and digest.
    pub new_tag: Option<String>,
    /// The digest to use instead of the old tag and digest.
    pub digest: Option<String>,
    /// Whether matching nothing is allowed.
    #[serde(default)]
    pub optional: bool,
}
