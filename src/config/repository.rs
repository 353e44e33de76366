//! `.dryrig.yaml`: the settings that a whole repository shares.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::app::parsed;
use super::codes;
use super::read::decode;
use super::schema;
use crate::diagnostic::{Diagnostics, Failed};
use crate::drift;
use crate::kube::KubeVersion;
use crate::object::Origin;
use crate::path::FieldPath;
use crate::server::pod_security::Profile;
use crate::yaml::{self, Source};

/// A repository's settings for dryrig. Paths start at this file's folder. Flags, variables and an App's own keys win over them.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = ".dryrig.yaml")]
pub struct RepositorySettings {
    /// The Kubernetes release of the clusters, in quotes, such as "1.34".
    #[serde(deserialize_with = "parsed")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub kube_version: Option<KubeVersion>,
    /// The feature gates that the clusters have set, such as `HPAScaleToZero: true`.
    pub feature_gates: BTreeMap<String, bool>,
    /// The Pod Security level of namespaces that have no label of their own, as for `--pod-security`.
    #[serde(deserialize_with = "parsed")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub pod_security: Option<Profile>,
    /// Files and folders of CRDs or JSON schemas, as for `--crds`.
    pub crds: Vec<String>,
    /// Whether `validate` fails on a kind that has no schema, as with `--require-schemas`.
    pub require_schemas: bool,
    /// Paths that a search leaves out, written as in a .gitignore.
    pub exclude: Vec<String>,
    /// The codes of problems that are not reported.
    pub allow: Vec<String>,
    /// The codes of problems that are errors.
    pub deny: Vec<String>,
    /// What `diff` and `plan` leave as it is live.
    pub drift: drift::Settings,
    /// How to render the repository's own charts, by the folder of each.
    pub helm: BTreeMap<String, OwnChart>,
    /// The folder of the charts that `--follow` renders, as for `--charts`.
    pub charts: Option<String>,
    /// The APIs that charts find in the cluster, such as `monitoring.coreos.com/v1`, as for `--api-versions`.
    pub api_versions: Vec<String>,
    /// The folders that stand for other repositories, by name or URL, as for `--source`.
    pub sources: BTreeMap<String, String>,
    /// Files of ConfigMaps and Secrets that stand in for the cluster's, as for `--stand-in`.
    pub stand_ins: Vec<String>,
    /// Whether `--follow` fails on what it cannot expand, as with `--require-all`.
    pub require_all: bool,
    /// The values of Flux variables that only the cluster has, as for `--var`.
    pub variables: BTreeMap<String, String>,
}

/// What `helm template` is given for one chart.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OwnChart {
    /// The name of the release.
    pub release: Option<String>,
    /// Files of values, of which a later one wins.
    pub values: Vec<String>,
    /// Single values as KEY=VALUE, which win over the files.
    pub set: Vec<String>,
}

impl RepositorySettings {
    /// It also returns where they are written. A file with nothing in it sets nothing.
    pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<(Self, Origin), Failed> {
        let mut documents = yaml::read(source, diagnostics)?.into_iter();
        let Some(first) = documents.next() else {
            return Ok(Default::default());
        };
        if let Some(second) = documents.next() {
            let origin = Origin::new(second.document);
            return Err(diagnostics.fail(origin.error(
                codes::INVALID_VALUE,
                &FieldPath::root(),
                "the settings must be one document",
            )));
        }
        let origin = Origin::new(first.document);
        Ok((decode(&first.value, &origin, diagnostics)?, origin))
    }

    pub fn json_schema() -> Value {
        schema::of::<Self>()
    }
}
