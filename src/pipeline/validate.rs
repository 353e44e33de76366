//! `validate`: what an API server would refuse.

use foldhash::HashSet;

use super::codes;
use super::desired::{Desired, cluster_of};
use super::request::{Request, WhenEmpty};
use super::steps;
use super::target::ClusterInputs;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::object::{Loader, Object};
use crate::path::Segment;
use crate::render::{self, Checks};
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
    let overlays = Overlays::new(request.environment).watching(request.watch);
    let desired = Desired::load(
        request.inputs,
        &overlays,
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
        Checks::ReportedByCaller,
        diagnostics,
    )?;
    overlays.finish(diagnostics)?;
    let unit = desired.into_one_unit();
    if unit.objects.is_empty() && request.when_empty == WhenEmpty::Refuse {
        let problem = Diagnostic::error(codes::NO_OBJECTS, "there are no objects to check");
        return Err(
            diagnostics.fail(problem.with_help("check the command that should have printed them"))
        );
    }
    let cluster = cluster_of(&unit, cluster);
    diagnostics.extend(newer_schemas(cluster.release()));
    let mut problems = crate::validate::validate(&unit.objects, &cluster);
    target.check_schemas(diagnostics)?;
    if !unit.findings.is_empty() {
        problems = render::with_app_findings(problems, unit.findings.clone());
        crate::validate::put_in_input_order(&mut problems, &unit.objects);
    }
    drop_repeats_of_defaults(&mut problems, &unit.objects);
    Ok(Validation {
        problems,
        object_count: unit.objects.len(),
    })
}

/// A line of an App's defaults reaches each of its parts, and is still only one line to mend.
fn drop_repeats_of_defaults(problems: &mut Vec<Diagnostic>, objects: &[Object]) {
    let merged_files: HashSet<&str> = objects
        .iter()
        .filter(|object| object.origin().is_merged())
        .filter_map(|object| Some(object.origin().document()?.input().name()))
        .collect();
    let mut reported = HashSet::default();
    problems.retain(|problem| match problem.location() {
        Some(place) if merged_files.contains(place.file.as_str()) => {
            let field = problem.path().segments().last().and_then(Segment::as_key);
            let cause = format!("{place}:{}: {field:?}: {}", place.column, problem.message());
            reported.insert(cause)
        }
        _ => true,
    });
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
