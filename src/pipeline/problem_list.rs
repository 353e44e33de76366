//! Joins the problems of all units into one list.

use foldhash::{HashMap, HashSet};

use super::desired::Unit;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::object::Object;
use crate::path::Segment;
use crate::server::Cluster;
use crate::server::codes::UNCHECKED_WITHOUT_CRD;
use crate::validate::{self, Checked, Gaps};

/// The problems of all units. One in a base that several share, and a kind with no schema, are each reported once.
/// What is only worth knowing goes to `notes`.
pub fn joined(
    units: &[Unit],
    results: Vec<Checked<'_>>,
    cluster: &Cluster<'_>,
    notes: &mut Diagnostics,
) -> Vec<Diagnostic> {
    let (found, gaps): (Vec<Vec<Diagnostic>>, Vec<Gaps<'_>>) = results
        .into_iter()
        .map(|checked| (checked.problems, checked.gaps))
        .unzip();
    // Following has read these objects, which few repositories have the CRDs of. So each kind gets only a note.
    let followed: HashSet<&str> = units
        .iter()
        .filter(|unit| unit.placement.is_some())
        .filter_map(|unit| unit.name.as_deref())
        .collect();
    let is_about_followed = |gap: &Diagnostic| {
        gap.is(UNCHECKED_WITHOUT_CRD)
            && gap
                .subject()
                .is_some_and(|subject| followed.contains(subject.to_string().as_str()))
    };
    let mut all: Vec<Diagnostic> = Vec::new();
    // Where in `all` a problem is, and in which unit it was last seen.
    let mut seen: HashMap<String, (usize, usize)> = HashMap::default();
    for (number, (own, mut problems)) in found
        .into_iter()
        .zip(Gaps::warnings_of_all(gaps))
        .enumerate()
    {
        let unit = &units[number];
        let is_excused =
            |gap: &mut Diagnostic| is_about_followed(gap) && !cluster.policy().denies(gap);
        let excused = problems.extract_if(.., is_excused);
        notes.extend(excused.map(|gap| gap.with_severity(Severity::Note)));
        problems.extend(own);
        validate::put_in_input_order(&mut problems, &unit.content.objects);
        drop_repeats_of_defaults(&mut problems, &unit.content.objects);
        for problem in cluster.policy().judge_findings(problems) {
            let Some(name) = &unit.name else {
                all.push(problem);
                continue;
            };
            let (position, last_unit) = seen
                .entry(cause_of(&problem))
                .or_insert((all.len(), number));
            if *last_unit == number {
                all.push(problem.in_unit(name));
            } else {
                all[*position].add_unit(name);
                *last_unit = number;
            }
        }
    }
    all
}

/// What makes two problems one thing to mend.
fn cause_of(problem: &Diagnostic) -> String {
    let field = problem.path().segments().last().and_then(Segment::as_key);
    let place = problem
        .location()
        .map(|place| format!("{place}:{}", place.column));
    format!("{place:?}: {field:?}: {}", problem.message())
}

/// A line of an App's defaults reaches each of its parts, and is still only one line to mend.
fn drop_repeats_of_defaults(problems: &mut Vec<Diagnostic>, objects: &[Object]) {
    let merged_files: HashSet<&str> = objects
        .iter()
        .filter(|object| object.origin().is_merged())
        .filter_map(|object| Some(object.origin().document()?.input().name()))
        .collect();
    let mut reported = HashSet::default();
    problems.retain(|problem| match problem.file() {
        Some(file) if merged_files.contains(file) => reported.insert(cause_of(problem)),
        _ => true,
    });
}
