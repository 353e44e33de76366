//! `render`: Apps to manifests.

use super::apps::AppRendering;
use super::codes;
use super::request::Request;
use super::steps;
use super::target::ClusterInputs;
use crate::config;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{self, Loader};
use crate::render::{Checks, Rendered};

/// The Apps' objects in install order, if an API server would accept them all. There is at least one.
pub fn render(
    request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Rendered, Failed> {
    let apps = object::read_all(request.inputs, diagnostics);
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let apps = apps?;
    if apps.is_empty() {
        let message = format!("the input holds no {} App", config::API_VERSION);
        return Err(diagnostics.fail(Diagnostic::error(codes::NO_OBJECTS, message)));
    }
    let overlays = Overlays::new(request.environment).watching(request.watch);
    let rendering = AppRendering {
        overlays: &overlays,
        further_steps: &steps::on_rendered(&request.steps, &overlays, loader),
        loader,
        checks: Checks::Validate,
    };
    let rendered = rendering.render(apps, &target.cluster(), diagnostics)?;
    target.check_schemas(diagnostics)?;
    overlays.finish(diagnostics)?;
    if rendered.objects.is_empty() {
        return Err(diagnostics.fail(empty_result()));
    }
    Ok(rendered)
}

pub fn empty_result() -> Diagnostic {
    let message = "the result has no objects, which Helm, Argo CD and Flux would take as \"delete everything\"";
    Diagnostic::error(codes::NO_OBJECTS, message)
}
