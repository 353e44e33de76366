//! `build`: what a deployer would apply, unvalidated.

use super::apps::AppRendering;
use super::desired::Desired;
use super::render::empty_result;
use super::request::Request;
use super::target::ClusterInputs;
use super::{overlaps, steps};
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::Loader;
use crate::render::{Checks, Rendered};

/// It gives no objects only where a kustomization or a chart is meant to give none.
pub fn build(
    request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Rendered, Failed> {
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let overlays = Overlays::new(request.environment).watching(request.watch);
    let rendering = AppRendering {
        overlays: &overlays,
        further_steps: &steps::on_rendered(&request.steps, &overlays, loader),
        loader,
        checks: Checks::LeftToCaller,
    };
    let has_built = !request.folders.units.is_empty();
    let mut desired = Desired::load(
        request.inputs,
        request.folders,
        &rendering,
        &target.cluster(),
        diagnostics,
    )?;
    overlaps::keep_deployed(&mut desired.units, diagnostics);
    let whole = desired.into_whole(diagnostics)?;
    target.check_schemas(diagnostics)?;
    overlays.finish(diagnostics)?;
    if whole.objects.is_empty() && !has_built {
        return Err(diagnostics.fail(empty_result()));
    }
    Ok(whole)
}
