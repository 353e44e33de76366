//! The config of `post-render`: a file, or the object that configures a KRM function.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{App, decode};
use crate::diagnostic::{Code, Diagnostics, Failed};
use crate::object::Origin;
use crate::path::FieldPath;
use crate::transform::Transforms;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct StepSettings {
    pub namespace: Option<String>,
    pub kube_version: Option<String>,
    pub transforms: Transforms,
}

impl StepSettings {
    /// From bare settings, an App, or the `spec` of an object of any other kind. Also returns where they stand.
    pub fn read(
        value: &Value,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Self, Origin), Failed> {
        if value.get("kind").is_none() {
            return Ok((decode(value, written, diagnostics)?, written.clone()));
        }
        let spec = written.inside(&FieldPath::of("spec"));
        if value["kind"] == "App" {
            let App {
                metadata,
                spec: app,
                ..
            } = decode(value, written, diagnostics)?;
            let kube_version = app.kube_version.map(|release| release.to_string());
            return Ok((
                Self {
                    namespace: metadata.namespace,
                    kube_version,
                    transforms: app.transforms,
                },
                spec,
            ));
        }
        if let Some(key) = ["data", "transforms"]
            .into_iter()
            .find(|key| value.get(key).is_some())
        {
            let problem = written.error(
                Code::UNSORTED,
                &FieldPath::of(key),
                "in an object with a `kind`, the steps go under `spec.transforms`",
            );
            return Err(diagnostics.fail(problem));
        }
        match &value["spec"] {
            Value::Null => Ok((Self::default(), spec)),
            settings => Ok((decode(settings, &spec, diagnostics)?, spec)),
        }
    }
}
