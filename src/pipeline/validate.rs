//! `validate`: what an API server would refuse.

use super::codes;
use super::desired::{Desired, cluster_of};
use super::request::{Request, WhenEmpty};
use super::steps;
use super::target::ClusterInputs;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::object::Loader;
use crate::schema::Release;

pub struct Validation {
    /// In input order.
    pub problems: Vec<Diagnostic>,
    pub object_count: usize,
}

impl Validation {
    pub fn has_errors(&self) -> bool {
        self.problems
            .iter()
            .any(|problem| problem.severity() == Severity::Error)
    }
}

pub fn validate(
    request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Validation, Failed> {
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let cluster = target.cluster();
    let desired = Desired::load(
        request.inputs,
        &cluster,
        loader,
        |objects, cluster, diagnostics| {
            steps::run_on_rendered(&request.steps, objects, cluster, loader, diagnostics)
        },
        diagnostics,
    )?;
    let unit = desired.into_one_unit();
    if unit.objects.is_empty() && request.when_empty == WhenEmpty::Refuse {
        let problem = Diagnostic::error(codes::NO_OBJECTS, "there are no objects to check");
        return Err(
            diagnostics.fail(problem.with_help("check the command that should have printed them"))
        );
    }
    let cluster = cluster_of(&unit, cluster);
    diagnostics.extend(newer_schemas(cluster.release()));
    Ok(Validation {
        problems: crate::validate::validate(&unit.objects, &cluster),
        object_count: unit.objects.len(),
    })
}

/// The note for a target that lacks some of the fields that are checked against.
fn newer_schemas(release: &Release) -> Option<Diagnostic> {
    let target = release.version();
    let known = release.schema_version();
    if target >= known {
        return None;
    }
    let message = format!(
        "fields are checked against {known}, so one that {target} does not have yet is not reported"
    );
    Some(Diagnostic::new(
        codes::RELEASE_NOT_EXACT,
        Severity::Note,
        message,
    ))
}
