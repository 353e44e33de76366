//! `validate`: what an API server would refuse.

use std::cmp::Ordering;

use std::path::Path;

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::codes;
use super::coverage::Coverage;
use super::desired::{Desired, Unit, cluster_of};
use super::folder_inputs::cluster_name;
use super::loading::load;
use super::problem_list::joined;
use super::request::{Request, WhenEmpty};
use super::target::ClusterInputs;
use super::{overlaps, rival_crds};

use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity, Subject};
use crate::ecosystem::placement::{Placeholders, holds_placeholder};
use crate::object::{Loader, Object};
use crate::render::{self, Checks};
use crate::schema::Release;
use crate::schema::codes::UNKNOWN_FIELD;
use crate::server::{Cluster, is_consulted};
use crate::validate::{self, Checked, Predecessors, UnitToCheck};

pub struct Validation {
    /// First what the folders have to say, and then each unit's problems in input order.
    pub problems: Vec<Diagnostic>,
    pub object_count: usize,
    pub coverage: Coverage,
}

/// What becomes of the objects and the compiled schemas. Freeing them takes a tenth of a run.
#[derive(Clone, Copy)]
pub enum Teardown {
    Freed,
    /// For a process that is about to end.
    #[cfg(feature = "cli")]
    LeftToExit,
}

impl Teardown {
    fn end<T>(self, value: T) {
        match self {
            Self::Freed => drop(value),
            #[cfg(feature = "cli")]
            Self::LeftToExit => std::mem::forget(value),
        }
    }
}

impl Validation {
    pub fn checked_in_full(&self) -> usize {
        self.object_count - self.coverage.shortfalls.objects
    }

    pub fn has_errors(&self) -> bool {
        self.problems
            .iter()
            .any(|problem| problem.severity() == Severity::Error)
    }
}

pub fn validate(
    request: Request,
    loader: &dyn Loader,
    teardown: Teardown,
    diagnostics: &mut Diagnostics,
) -> Result<Validation, Failed> {
    let (target, desired) = load_to_check(request, loader, diagnostics)?;
    let cluster = cluster_for(&desired, &target);
    let validation = conclude(
        &desired,
        &Predecessors::default(),
        &target,
        &cluster,
        diagnostics,
    );
    teardown.end(cluster);
    teardown.end((target, desired));
    validation
}

pub fn load_to_check(
    mut request: Request,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<(ClusterInputs, Desired), Failed> {
    let target = ClusterInputs::take_from(&mut request, diagnostics)?;
    let when_empty = request.when_empty;
    let (desired, overlays) = load(
        request,
        &target,
        loader,
        Checks::ReportedByCaller,
        diagnostics,
    )?;
    let desired = desired.with_encryption_marked();
    overlays.finish(diagnostics)?;
    if desired.objects().next().is_none()
        && when_empty == WhenEmpty::Refuse
        && desired.coverage.failed == 0
    {
        let problem = Diagnostic::error(codes::NO_OBJECTS, "there are no objects to check");
        return Err(
            diagnostics.fail(problem.with_help("check the command that should have printed them"))
        );
    }
    Ok((target, desired))
}

/// The verdict on loaded inputs, with the notes that go with it.
pub fn conclude<'o>(
    desired: &'o Desired,
    predecessors: &Predecessors<'_>,
    target: &ClusterInputs,
    cluster: &Cluster<'o>,
    diagnostics: &mut Diagnostics,
) -> Result<Validation, Failed> {
    let validation = judge(desired, predecessors, cluster, diagnostics);
    target.check_schemas(diagnostics)?;
    let versions = desired
        .units
        .iter()
        .filter_map(|unit| unit.content.kube_version);
    diagnostics.extend(inexact_release(
        cluster.clone().at_version(versions.min()).release(),
    ));
    Ok(validation)
}

/// The target, with the CRDs of all units and of their repository.
pub fn cluster_for<'o>(desired: &'o Desired, target: &'o ClusterInputs) -> Cluster<'o> {
    target
        .cluster()
        .with_fallback_crds(&desired.crds)
        .with_crds_of(desired.objects())
        .supplied_with(supplied(desired))
}

/// The kind and the name of each object that admission may look for, and that some unit of the run may create.
fn supplied(desired: &Desired) -> impl Iterator<Item = (&str, &str)> {
    let consulted = desired.objects().filter(|object| is_consulted(object));
    let creators = desired
        .placements()
        .filter(|placement| placement.creates_namespace);
    let targets = creators.filter_map(|placement| placement.namespace.as_deref());
    let named = consulted.map(|object| (object.kind(), object.name()));
    named.chain(targets.map(|namespace| ("Namespace", namespace)))
}

/// Notes go to `diagnostics`.
pub fn judge<'o>(
    desired: &'o Desired,
    predecessors: &Predecessors<'_>,
    cluster: &Cluster<'o>,
    diagnostics: &mut Diagnostics,
) -> Validation {
    let results = check_units(&desired.units, predecessors, cluster);
    let mut coverage = desired.coverage.clone();
    for checked in &results {
        coverage.shortfalls.add(checked.gaps.shortfalls);
    }
    let mut messages = desired.messages.clone();
    messages.extend(rival_crds::warnings(desired));
    messages.extend(overlaps::find(&desired.units).warnings);
    cluster.policy().judge_messages(&mut messages);
    let (notes, mut problems): (Vec<Diagnostic>, Vec<Diagnostic>) = messages
        .into_iter()
        .partition(|message| message.severity() == Severity::Note);
    diagnostics.extend(notes);
    problems.extend(joined(&desired.units, results, cluster, diagnostics));
    Validation {
        problems,
        object_count: desired.objects().count(),
        coverage,
    }
}

/// Followed units that go to one cluster may refer to one another. Any other unit stands alone.
fn check_units<'o>(
    units: &'o [Unit],
    predecessors: &Predecessors<'_>,
    cluster: &Cluster<'o>,
) -> Vec<Checked<'o>> {
    let mut by_cluster: IndexMap<&str, Vec<usize>> = IndexMap::new();
    let mut groups = Vec::new();
    for (number, unit) in units.iter().enumerate() {
        match &unit.placement {
            Some(placement) => by_cluster
                .entry(cluster_name(Some(placement)))
                .or_default()
                .push(number),
            None => groups.push(vec![number]),
        }
    }
    groups.extend(by_cluster.into_values());
    let check = |group: &Vec<usize>| {
        check_together(
            &group
                .iter()
                .map(|number| &units[*number])
                .collect::<Vec<_>>(),
            predecessors,
            cluster,
        )
    };
    let results: Vec<Vec<Checked<'_>>> = match groups.len() {
        1 => groups.iter().map(check).collect(),
        _ => groups.par_iter().map(check).collect(),
    };
    let mut numbered: Vec<_> = groups
        .into_iter()
        .flatten()
        .zip(results.into_iter().flatten())
        .collect();
    numbered.sort_by_key(|(number, _)| *number);
    numbered.into_iter().map(|(_, checked)| checked).collect()
}

fn to_check(unit: &Unit) -> UnitToCheck<'_> {
    let placement = unit.placement.as_ref();
    UnitToCheck {
        objects: &unit.content.objects,
        folders: &unit.folders,
        has_variables: placement.is_some_and(|placement| {
            placement.placeholders != Placeholders::None || placement.is_undeployed
        }),
        may_be_applied_client_side: placement
            .is_none_or(|placement| placement.parent.is_none() || placement.applies_client_side),
    }
}

fn check_together<'o>(
    units: &[&'o Unit],
    predecessors: &Predecessors<'_>,
    cluster: &Cluster<'o>,
) -> Vec<Checked<'o>> {
    let each: Vec<UnitToCheck<'o>> = units.iter().copied().map(to_check).collect();
    let all: Vec<&Object> = each.iter().flat_map(|unit| unit.objects).collect();
    let mut cluster = cluster_of(&units[0].content, cluster.clone());
    // Another unit's CRD for the same kind may be of another release.
    if units[0].name.is_some() || !units[0].folders.is_empty() {
        cluster = cluster.with_crds_of(all.iter().copied());
    }
    let mut results = validate::check(&each, &all, predecessors, &cluster);
    for (unit, checked) in units.iter().zip(&mut results) {
        for together in deployed_together(unit) {
            checked
                .problems
                .extend(validate::clashes(&together, &cluster));
        }
        if !unit.content.findings.is_empty() {
            checked.problems = render::with_app_findings(
                std::mem::take(&mut checked.problems),
                unit.content.findings.clone(),
            );
        }
        if to_check(unit).has_variables {
            drop_those_about_placeholders(&mut checked.problems, &unit.content.objects);
        }
    }
    results
}

/// Drops each problem whose field holds a variable that is not known, since its value may well be right.
fn drop_those_about_placeholders(problems: &mut Vec<Diagnostic>, objects: &[Object]) {
    if problems.is_empty() {
        return;
    }
    // Of two objects with one name, the first counts.
    let by_subject: HashMap<Subject, &Object> = objects
        .iter()
        .rev()
        .map(|object| (object.subject(), object))
        .collect();
    problems.retain(|problem| {
        let Some(object) = problem
            .subject()
            .and_then(|subject| by_subject.get(subject))
        else {
            return true;
        };
        let body = object.view().value();
        problem.is(UNKNOWN_FIELD) || !problem.path().get(&body).is_some_and(holds_placeholder)
    });
}

/// Loose manifests in two folders may be for two clusters, so they cannot clash.
fn deployed_together(unit: &Unit) -> Vec<Vec<&Object>> {
    let mut objects = unit.content.objects.iter();
    if unit.folders.is_empty() {
        return vec![objects.collect()];
    }
    let mut by_folder: IndexMap<&Path, Vec<&Object>> = IndexMap::new();
    for (folder, count) in &unit.folders {
        by_folder
            .entry(folder)
            .or_default()
            .extend(objects.by_ref().take(*count));
    }
    by_folder.into_values().collect()
}

/// The note for a target that is older or newer than all whose schemas are at hand.
fn inexact_release(release: &Release) -> Option<Diagnostic> {
    let target = release.version();
    let known = release.schema_version();
    let message = match target.cmp(&known) {
        Ordering::Equal => return None,
        Ordering::Less => format!(
            "fields are checked against {known}, so one that {target} does not have yet is not reported"
        ),
        Ordering::Greater => format!(
            "fields are checked against {known}; for those of {target}, pass a folder from `dryrig script dump` to --live"
        ),
    };
    Some(Diagnostic::new(
        codes::RELEASE_NOT_EXACT,
        Severity::Note,
        message,
    ))
}
