//! `render`: Apps to manifests.

use super::codes;
use super::desired::{Unit, resolved};
use super::request::Request;
use super::steps;
use super::target::ClusterInputs;
use crate::config;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{self, Loader};
use crate::render::Checks;

/// The Apps' objects in install order, if an API server would accept them all. There is at least one.
pub fn render(
    request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Unit, Failed> {
    let apps = object::read_all(request.inputs, diagnostics);
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let apps = apps?;
    if apps.is_empty() {
        let message = format!("the input holds no {} App", config::API_VERSION);
        return Err(diagnostics.fail(Diagnostic::error(codes::NO_OBJECTS, message)));
    }
    let overlays = Overlays::new(request.environment).watching(request.watch);
    let cluster = target.cluster();
    let apps = resolved(apps, &overlays, &cluster, diagnostics)?;
    let rendered = crate::render::render(
        &apps,
        &cluster,
        loader,
        |objects, cluster, diagnostics| {
            steps::run_on_rendered(
                &request.steps,
                objects,
                &overlays,
                cluster,
                loader,
                diagnostics,
            )
        },
        Checks::Validate,
        diagnostics,
    )?;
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
