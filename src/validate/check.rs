//! Puts each object through admission, and then looks at what the objects need of one another.

use rayon::prelude::*;

use super::encrypted_links::HiddenLinks;
use super::gaps::Gaps;
use super::inventory::Inventory;
use super::references::Providers;
use super::{
    backends, containers, destinations, encrypted, report_order, scale_targets, selectors,
};
use crate::diagnostic::{Diagnostic, Severity};
use crate::ecosystem::sops;
use crate::object::{Object, find_duplicates};
use crate::server::{Admission, Cluster};

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 64;

/// Every problem of these objects that the user has not allowed, in input order.
pub fn validate(objects: &[Object], cluster: &Cluster<'_>) -> Vec<Diagnostic> {
    validate_among(objects, objects, cluster)
}

/// Like [`validate`] for some objects of an `input`, all of which count as existing.
pub fn validate_among(
    objects: &[Object],
    input: &[Object],
    cluster: &Cluster<'_>,
) -> Vec<Diagnostic> {
    let cluster = cluster.with_crds_of(objects);
    let checked = check(&[objects], &Vec::from_iter(input), &cluster).remove(0);
    let mut problems = Gaps::warnings_of_all(vec![checked.gaps]).concat();
    problems.extend(checked.problems);
    problems.extend(clashes(&objects.iter().collect::<Vec<_>>(), &cluster));
    report_order::sort(&mut problems, objects);
    cluster.policy().judge_findings(problems)
}

/// What is wrong with each object, in no order, and what could not be checked.
#[derive(Default)]
pub struct Checked<'o> {
    pub problems: Vec<Diagnostic>,
    pub gaps: Gaps<'o>,
}

/// One result for each unit. All of `input` counts as existing, and the cluster must already have the CRDs among it.
pub fn check<'o>(
    units: &[&'o [Object]],
    input: &[&Object],
    cluster: &Cluster<'_>,
) -> Vec<Checked<'o>> {
    let providers = Providers::new(input, cluster);
    let inventory = Inventory::new(input, cluster);
    let hidden_links = HiddenLinks::among(input, cluster);
    let check = |object| {
        let is_encrypted = sops::is_encrypted(object);
        let mut admission = if is_encrypted {
            encrypted::admit(object, cluster)
        } else {
            cluster.admit(object, None)
        };
        let hides_its_links = is_encrypted && encrypted::hides_settings(object);
        // What a faulty object points at may be the fault itself.
        let is_refused = admission
            .problems
            .iter()
            .any(|problem| problem.severity() == Severity::Error);
        if !is_refused && !hides_its_links {
            admission
                .problems
                .extend(selectors::unmatched(object, &inventory));
            admission
                .problems
                .extend(scale_targets::missing(object, &inventory));
            admission
                .problems
                .extend(backends::missing(object, &inventory));
            admission.problems.extend(containers::unmet_names(object));
        }
        admission.problems.extend(providers.missing_for(object));
        admission
            .problems
            .retain(|problem| !hidden_links.may_settle(problem, object));
        admission
    };
    let objects: Vec<&Object> = units.iter().copied().flatten().collect();
    let admissions: Vec<Admission> = if objects.len() < PARALLEL_FROM {
        objects.into_iter().map(check).collect()
    } else {
        objects.into_par_iter().map(check).collect()
    };

    let mut admissions = admissions.into_iter();
    let mut results = Vec::new();
    for unit in units {
        let mut checked = Checked::default();
        for (object, admission) in unit.iter().zip(admissions.by_ref()) {
            checked.problems.extend(admission.problems);
            if let Some(gap) = admission.gap {
                checked.gaps.add(object, gap);
            }
        }
        results.push(checked);
    }
    results
}

/// What keeps these objects from standing in one cluster together.
pub fn clashes(objects: &[&Object], cluster: &Cluster<'_>) -> Vec<Diagnostic> {
    let identified = objects
        .iter()
        .filter(|object| sops::encrypted_identity(object).is_none())
        .map(|object| (cluster.identity(object), *object));
    let mut problems = find_duplicates(identified);
    problems.extend(destinations::collisions(objects.iter().copied(), cluster));
    problems
}
