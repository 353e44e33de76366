//! Loads both revisions, and compares their objects and their problems.

use super::base::Base;
use super::{problems, units};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::ecosystem::secret_texts::SecretTexts;
use crate::gitops::codes::NOT_EXPANDED;
use crate::object::Loader;
use crate::pipeline::codes::NO_OBJECTS;
use crate::pipeline::coverage::Coverage;
use crate::pipeline::desired::Desired;
use crate::pipeline::loading::load;
use crate::pipeline::request::Request;
use crate::pipeline::target::ClusterInputs;
use crate::pipeline::validate::{Validation, cluster_for, conclude, judge, load_to_check};
use crate::render::Checks;
use crate::review::{self, Review, Secrecy};
use crate::server::codes::IMMUTABLE_FIELD;
use crate::validate::Predecessors;

pub struct Reviewed {
    pub review: Review,
    pub base_name: String,
    /// That of the newer revision.
    pub coverage: Coverage,
}

/// Both revisions are meant for the target of the newer one's request.
pub fn review(
    mut request: Request,
    base_request: Request,
    base: Base<'_>,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Reviewed, Failed> {
    let shows_secrets = request.compare.shows_secrets;
    let target = ClusterInputs::take_from(&mut request, diagnostics)?;
    let new = load_newer(request, &target, loader, diagnostics)?;
    let old = load_older(base_request, &target, &base, diagnostics)?;
    if old.objects().chain(new.objects()).next().is_none() {
        let problem = Diagnostic::error(NO_OBJECTS, "neither revision has any objects");
        return Err(diagnostics
            .fail(problem.with_help("check the path, and the name that --cluster gives")));
    }
    let base_naming = |name: &str| base.counterpart(name);
    let (old_cluster, new_cluster) = (cluster_for(&old, &target), cluster_for(&new, &target));
    let with_all_crds = old_cluster
        .clone()
        .with_fallback_crds(&new.crds)
        .with_crds_of(new.objects());
    let secret_texts = SecretTexts::of_units(old.placements().chain(new.placements()));
    let secrecy = (!shows_secrets).then_some(Secrecy(secret_texts));
    let [old_units, new_units] = units::of_both(&old, &base_naming, &new);
    let mut review = review::compare(&old_units, &new_units, &with_all_crds, secrecy.as_ref());

    let before = judge(
        &old,
        &Predecessors::default(),
        &old_cluster,
        &mut Diagnostics::default(),
    );
    let predecessors =
        Predecessors::of(review::successions(&old_units, &new_units, &with_all_crds));
    let mut after = judge(&new, &predecessors, &new_cluster, diagnostics);
    // The review shows each of these as an object that must be replaced.
    after
        .problems
        .retain(|problem| !problem.is(IMMUTABLE_FIELD));
    target.check_schemas(diagnostics)?;
    diagnostics.extend(
        after
            .problems
            .iter()
            .filter(|problem| is_gap_of_note(problem, &review))
            .cloned(),
    );
    let change = problems::compare(&before.problems, &base_naming, &after.problems);
    review.new_problems = change.introduced;
    // The errors of a base that has failed are not those of objects.
    review.mended_problems = if old.coverage.failed == 0 {
        change.mended
    } else {
        0
    };
    review.uncompared.extend(base.doubts);
    if let Some(secrecy) = &secrecy {
        secrecy.mask_names(&mut review);
    }
    Ok(Reviewed {
        review,
        base_name: base.name.to_owned(),
        coverage: after.coverage,
    })
}

/// `validate --base`: each object that the base has too is judged as an update of it.
pub fn validate_change(
    request: Request,
    base_request: Request,
    base: &Base<'_>,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Validation, Failed> {
    let (target, new) = load_to_check(request, loader, diagnostics)?;
    let old = load_older(base_request, &target, base, diagnostics)?;
    let [old_units, new_units] = units::of_both(&old, &|name| base.counterpart(name), &new);
    let cluster = cluster_for(&new, &target);
    let successions = review::successions(&old_units, &new_units, &cluster);
    conclude(
        &new,
        &Predecessors::of(successions),
        &target,
        &cluster,
        diagnostics,
    )
}

fn load_newer(
    request: Request,
    target: &ClusterInputs,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Failed> {
    let (desired, overlays) = load(
        request,
        target,
        loader,
        Checks::ReportedByCaller,
        diagnostics,
    )?;
    if desired.messages.has_errors() {
        diagnostics.extend(desired.messages);
        return Err(Failed);
    }
    if desired.objects().next().is_some() {
        overlays.finish(diagnostics)?;
    }
    Ok(desired)
}

/// Its warnings would mostly repeat those of the newer revision, and are left out.
fn load_older(
    request: Request,
    target: &ClusterInputs,
    base: &Base<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Failed> {
    let mut messages = Diagnostics::default();
    let Ok((desired, _)) = load(
        request,
        target,
        base.loader,
        Checks::ReportedByCaller,
        &mut messages,
    ) else {
        diagnostics.extend(messages.into_iter().map(|message| base.relabelled(message)));
        return Err(Failed);
    };
    diagnostics.extend(base.failures(&desired.messages));
    diagnostics.check()?;
    Ok(desired)
}

/// The report names each unit that could not be expanded, so only one that this change touches also gets a warning.
fn is_gap_of_note(problem: &Diagnostic, review: &Review) -> bool {
    let name = problem
        .subject()
        .map(ToString::to_string)
        .unwrap_or_default();
    let is_touched = || {
        review
            .uncompared
            .iter()
            .any(|unit| unit.may_differ && unit.unit == name)
    };
    problem.is(NOT_EXPANDED) && (problem.severity() == Severity::Error || is_touched())
}
