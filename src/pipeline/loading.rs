//! From a request to its units, for the commands that know units.

use super::apps::AppRendering;
use super::desired::Desired;
use super::request::Request;
use super::steps;
use super::target::ClusterInputs;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::Loader;
use crate::render::Checks;

/// The caller finishes the overlays, once it has read every App that it needs.
pub fn load(
    request: Request,
    target: &ClusterInputs,
    loader: &dyn Loader,
    checks: Checks,
    diagnostics: &mut Diagnostics,
) -> Result<(Desired, Overlays), Failed> {
    let overlays = Overlays::new(request.environment).watching(request.watch);
    let desired = {
        let rendering = AppRendering {
            overlays: &overlays,
            further_steps: &steps::on_rendered(&request.steps, &overlays, loader),
            loader,
            checks,
        };
        Desired::load(
            request.inputs,
            request.folders,
            &rendering,
            &target.cluster(),
            diagnostics,
        )?
    };
    Ok((desired, overlays))
}
