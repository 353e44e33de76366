//! `build`: what a deployer would apply, unvalidated.

use super::loading::load;

use super::overlaps;
use super::render::empty_result;
use super::request::Request;
use super::target::ClusterInputs;

use crate::diagnostic::{Diagnostics, Failed};
use crate::object::Loader;
use crate::render::{Checks, Rendered};

/// It gives no objects only where a kustomization or a chart is meant to give none.
pub fn build(
    mut request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Rendered, Failed> {
    let target = ClusterInputs::take_from(&mut request, diagnostics)?;
    let has_built = !request.folders.units.is_empty();
    let (mut desired, overlays) =
        load(request, &target, loader, Checks::LeftToCaller, diagnostics)?;
    overlaps::keep_deployed(&mut desired.units, diagnostics);
    let whole = desired.into_whole(diagnostics)?;
    target.check_schemas(diagnostics)?;
    overlays.finish(diagnostics)?;
    if whole.objects.is_empty() && !has_built {
        return Err(diagnostics.fail(empty_result()));
    }
    Ok(whole)
}
