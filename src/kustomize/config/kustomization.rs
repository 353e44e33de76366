//! The kustomization file.

use serde::Deserialize;
use serde_json::Value;

use super::decode::{Strictness, decode};
use super::parts::{
    FieldSpecConfig, GeneratorConfig, GeneratorOptions, Image, Metadata, Pairs, PatchConfig,
    Replacement, Replicas, Var,
};
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::tree::{Outcome, Place};
use crate::object::ValueExt;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kustomization {
    api_version: String,
    kind: String,
    /// It has no effect, but must be well formed.
    #[serde(rename = "metadata")]
    _metadata: Metadata,
    pub openapi: Pairs,
    pub resources: Vec<String>,
    pub bases: Vec<String>,
    pub components: Vec<String>,
    pub configurations: Vec<String>,
    pub crds: Vec<String>,
    pub config_map_generator: Vec<GeneratorConfig>,
    pub secret_generator: Vec<GeneratorConfig>,
    pub generator_options: GeneratorOptions,
    pub generators: Vec<String>,
    pub patches_strategic_merge: Vec<String>,
    pub patches: Vec<PatchConfig>,
    pub namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub labels: Vec<Labels>,
    pub common_labels: Pairs,
    pub common_annotations: Pairs,
    pub patches_json6902: Vec<PatchConfig>,
    pub replicas: Vec<Replicas>,
    pub images: Vec<Image>,
    pub image_tags: Vec<Image>,
    pub replacements: Vec<Replacement>,
    pub transformers: Vec<String>,
    pub validators: Vec<String>,
    pub vars: Vec<Var>,
    pub sort_options: Option<SortOptions>,
    pub build_metadata: Vec<String>,
    pub helm_charts: Vec<Value>,
    pub helm_chart_inflation_generator: Vec<Value>,
    pub helm_globals: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Labels {
    pub pairs: Pairs,
    pub include_selectors: bool,
    pub include_templates: bool,
    pub fields: Vec<FieldSpecConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SortOptions {
    pub order: String,
    pub legacy_sort_options: Option<KindOrder>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KindOrder {
    pub order_first: Vec<String>,
    pub order_last: Vec<String>,
}

impl Kustomization {
    /// `place` is where the value is written.
    pub fn of(value: &Value, place: &Place) -> Outcome<Self> {
        if let Some(index) = value["patches"].items().iter().position(Value::is_string) {
            let message = "kustomize 5 no longer takes a bare file name here";
            let problem = place
                .key("patches")
                .index(index)
                .error(INVALID_KUSTOMIZATION, message);
            return Err(problem.with_help("write `- path: FILE`"));
        }
        let kustomization: Self = decode(value, place, Strictness::Full)?;
        if !value.entries().any(|(key, value)| is_setting(key, value)) {
            let problem = place.error(
                INVALID_KUSTOMIZATION,
                "this kustomization is empty, which kustomize refuses",
            );
            return Err(problem.with_help("`resources: []` builds to nothing"));
        }
        kustomization.check_type(place)?;
        for (index, generator) in kustomization.config_map_generator.iter().enumerate() {
            if generator.secret_type.is_some() {
                let field = place.key("configMapGenerator").index(index).key("type");
                return Err(field.error(INVALID_KUSTOMIZATION, "only a Secret has a type"));
            }
        }
        Ok(kustomization)
    }

    pub fn is_component(&self) -> bool {
        self.kind == "Component"
    }

    /// The config of a plugin can name further files.
    pub fn has_plugins(&self) -> bool {
        !self.generators.is_empty() || !self.transformers.is_empty() || !self.validators.is_empty()
    }

    /// Every text in it that may be the path of a file or of a chart.
    pub fn named_paths(&self) -> Vec<&str> {
        let lists = [
            &self.resources,
            &self.bases,
            &self.configurations,
            &self.crds,
            &self.generators,
            &self.transformers,
            &self.validators,
            &self.patches_strategic_merge,
        ];
        let mut paths: Vec<&str> = lists.into_iter().flatten().map(String::as_str).collect();
        paths.extend(
            self.patches
                .iter()
                .chain(&self.patches_json6902)
                .map(|patch| patch.path.as_str()),
        );
        paths.extend(
            self.replacements
                .iter()
                .map(|replacement| replacement.path.as_str()),
        );
        paths.extend(self.openapi.get("path").map(String::as_str));
        for generator in self
            .config_map_generator
            .iter()
            .chain(&self.secret_generator)
        {
            paths.extend(
                generator
                    .files
                    .iter()
                    .filter_map(|file| file.rsplit('=').next()),
            );
            paths.extend(
                generator
                    .envs
                    .iter()
                    .chain([&generator.env])
                    .map(String::as_str),
            );
        }
        if !self.helm_charts.is_empty() {
            paths.push(self.helm_globals["chartHome"].as_str().unwrap_or("charts"));
        }
        for chart in &self.helm_charts {
            paths.push(chart["valuesFile"].text());
            paths.extend(
                chart["additionalValuesFiles"]
                    .items()
                    .iter()
                    .map(Value::text),
            );
        }
        paths.retain(|path| !path.is_empty());
        paths
    }

    fn check_type(&self, place: &Place) -> Outcome<()> {
        let api_version = match self.kind.as_str() {
            "" | "Kustomization" => "kustomize.config.k8s.io/v1beta1",
            "Component" => "kustomize.config.k8s.io/v1alpha1",
            _ => {
                let message = "this must be `Kustomization` or `Component`";
                return Err(place.key("kind").error(INVALID_KUSTOMIZATION, message));
            }
        };
        if self.api_version.is_empty() || self.api_version == api_version {
            return Ok(());
        }
        let message = format!("this must be `{api_version}`");
        Err(place
            .key("apiVersion")
            .error(INVALID_KUSTOMIZATION, message))
    }
}

/// Whether a field keeps its kustomization from counting as empty.
fn is_setting(key: &str, value: &Value) -> bool {
    match key.to_ascii_lowercase().as_str() {
        "apiversion" | "kind" => false,
        // These are moved to other fields before kustomize looks.
        "bases" | "imagetags" | "helmchartinflationgenerator" => !value.is_zero(),
        _ => !value.is_null() && value != "",
    }
}
