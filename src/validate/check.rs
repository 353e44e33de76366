//! Puts each object through admission, and then looks at what the objects need of one another.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::encrypted_links::HiddenLinks;
use super::gaps::Gaps;
use super::inventory::Inventory;
use super::references::Providers;
use super::writes::{Deployment, Predecessors};
use super::{
    backends, claim_class, containers, destinations, encrypted, report_order, scale_targets,
    selectors, setting, size,
};
use crate::diagnostic::Diagnostic;
use crate::ecosystem::sops;
use crate::object::{Object, find_duplicates};
use crate::server::{Admission, Cluster, Ledger, is_consulted};

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 64;
/// The server's answers take memory until they are added up, so only this many wait at a time.
const BATCH_OBJECTS: usize = 1024;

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
    let unit = UnitToCheck {
        objects,
        folders: &[],
        has_variables: false,
        may_be_applied_client_side: true,
    };
    let checked = check(
        &[unit],
        &Vec::from_iter(input),
        &Predecessors::default(),
        &cluster,
    )
    .remove(0);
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

/// The objects of one unit, with what is known of how they are deployed.
pub struct UnitToCheck<'o> {
    pub objects: &'o [Object],
    /// If its folders may be meant for several clusters, the folder and the length of each run of its objects.
    pub folders: &'o [(PathBuf, usize)],
    /// Whether a `${NAME}` stands for a variable that is not known.
    pub has_variables: bool,
    pub may_be_applied_client_side: bool,
}

impl<'o> UnitToCheck<'o> {
    /// Each object with its folder, which is empty unless the folders are apart.
    fn placed_objects(&self) -> impl Iterator<Item = (&'o Path, &'o Object)> {
        let runs = self.folders.iter();
        let folders =
            runs.flat_map(|(folder, count)| std::iter::repeat_n(folder.as_path(), *count));
        folders
            .chain(std::iter::repeat(Path::new("")))
            .zip(self.objects)
    }
}

/// One result for each unit. All of `input` counts as existing, and the cluster must already have the CRDs among it.
pub fn check<'o>(
    units: &[UnitToCheck<'o>],
    input: &[&Object],
    predecessors: &Predecessors<'_>,
    cluster: &Cluster<'_>,
) -> Vec<Checked<'o>> {
    let links = Links::among(input, cluster);
    let shared = setting::with_admission_of(input, &setting::with_assumed_namespace(cluster));
    let by_folder = clusters_of_folders(units, &shared);
    let mut jobs = Vec::new();
    for (number, unit) in units.iter().enumerate() {
        jobs.extend(
            unit.placed_objects()
                .map(|(folder, object)| (number, folder, object)),
        );
    }
    let judge = |(number, folder, manifest): &(usize, &Path, &Object)| {
        let unit = &units[*number];
        let cluster = &by_folder[*folder];
        let predecessor = predecessors.get(manifest);
        let manifest = &*manifest.opened();
        let mut admission = Deployment {
            manifest,
            has_variables: unit.has_variables,
            predecessor,
            cluster,
        }
        .admit();
        admission.gaps.extend(setting::unplaced(manifest, cluster));
        admission
            .problems
            .extend(size::problem(manifest, unit.may_be_applied_client_side));
        admission
            .problems
            .extend(predecessor.and_then(|old| claim_class::newly_named(manifest, old)));
        links.check(manifest, &mut admission);
        admission
    };

    let mut ledgers: IndexMap<&Path, Ledger<'_>> = by_folder
        .iter()
        .map(|(folder, cluster)| (*folder, Ledger::of(cluster)))
        .collect();
    let mut results: Vec<Checked<'o>> = units.iter().map(|_| Checked::default()).collect();
    for batch in jobs.chunks(BATCH_OBJECTS) {
        let admissions: Vec<Admission> = if batch.len() < PARALLEL_FROM {
            batch.iter().map(judge).collect()
        } else {
            batch.par_iter().map(judge).collect()
        };
        for ((number, folder, object), mut admission) in batch.iter().zip(admissions) {
            ledgers[*folder].enter(object, &mut admission);
            results[*number].gaps.add(object, &admission);
            results[*number].problems.append(&mut admission.problems);
        }
    }
    results
}

/// Where two folders each have a Namespace or a policy of one name, each folder goes by its own.
fn clusters_of_folders<'o, 'c>(
    units: &[UnitToCheck<'o>],
    shared: &Cluster<'c>,
) -> IndexMap<&'o Path, Cluster<'c>> {
    let mut consulted: IndexMap<&Path, Vec<&Object>> = IndexMap::new();
    for (folder, object) in units.iter().flat_map(UnitToCheck::placed_objects) {
        consulted
            .entry(folder)
            .or_default()
            .extend(is_consulted(object).then_some(object));
    }
    let is_alone = consulted.len() == 1;
    let cluster_with = |own: Vec<&Object>| {
        if is_alone || own.is_empty() {
            shared.clone()
        } else {
            setting::with_admission_of(&own, shared)
        }
    };
    consulted
        .into_iter()
        .map(|(folder, own)| (folder, cluster_with(own)))
        .collect()
}

/// What the objects of an input need of one another.
struct Links<'l> {
    providers: Providers<'l>,
    inventory: Inventory<'l>,
    hidden: HiddenLinks<'l>,
}

impl<'l> Links<'l> {
    fn among(input: &[&'l Object], cluster: &'l Cluster<'l>) -> Self {
        Self {
            providers: Providers::new(input, cluster),
            inventory: Inventory::new(input, cluster),
            hidden: HiddenLinks::among(input, cluster),
        }
    }

    fn check(&self, object: &Object, admission: &mut Admission) {
        let hides_its_links = sops::is_encrypted(object) && encrypted::hides_settings(object);
        // What a faulty object points at may be the fault itself.
        let is_sound = !admission.is_refused() && !hides_its_links;
        let problems = &mut admission.problems;
        if is_sound {
            problems.extend(selectors::unmatched(object, &self.inventory));
            problems.extend(scale_targets::missing(object, &self.inventory));
            problems.extend(backends::missing(object, &self.inventory));
            problems.extend(containers::unmet_names(object));
        }
        problems.extend(self.providers.missing_for(object));
        problems.retain(|problem| !self.hidden.may_settle(problem, object));
    }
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
