//! The config of `post-render`: a file, or the object that configures a KRM function.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::app::App;
use super::codes;
use super::overlay::Overlays;
use super::read::decode;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{Object, Origin};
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
    /// Reads bare settings, an App, or the `spec` of an object of any other kind. It also returns where they stand.
    pub fn read(
        value: &Value,
        written: &Origin,
        overlays: &Overlays,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Self, Origin), Failed> {
        if value.get("kind").is_none() {
            let settings = decode(value, written, diagnostics)?;
            return Ok((settings, written.clone()));
        }
        let spec = FieldPath::of("spec");
        if value["kind"] == "App" {
            let app = Object::new(value.clone(), written.clone());
            let app = overlays.resolve(app, diagnostics)?;
            let config = decode(app.body(), app.origin(), diagnostics)?;
            return Ok((Self::of_app(config), app.origin().inside(&spec)));
        }
        let spec_origin = written.inside(&spec);
        for key in ["data", "transforms"] {
            if value.get(key).is_some() {
                let message = "in an object with a `kind`, the steps go under `spec.transforms`";
                let problem = written.error(codes::MISPLACED_STEPS, &FieldPath::of(key), message);
                return Err(diagnostics.fail(problem));
            }
        }
        let settings = match &value["spec"] {
            Value::Null => Self::default(),
            spec => decode(spec, &spec_origin, diagnostics)?,
        };
        Ok((settings, spec_origin))
    }

    fn of_app(app: App) -> Self {
        Self {
            namespace: app.metadata.namespace,
            kube_version: app.spec.kube_version.map(|release| release.to_string()),
            transforms: app.spec.transforms,
        }
    }
}
