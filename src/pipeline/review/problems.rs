//! Tells the problems that a change introduces from those that were there before.

use foldhash::HashMap;

use super::base::{Naming, own_path};
use crate::diagnostic::{Diagnostic, Severity};
use crate::gitops::codes::NOT_EXPANDED;
use crate::path::Segment;

pub struct ProblemChange {
    pub introduced: Vec<Diagnostic>,
    pub mended: usize,
}

pub fn compare(
    before: &[Diagnostic],
    base_naming: Naming<'_>,
    after: &[Diagnostic],
) -> ProblemChange {
    let mut standing: HashMap<String, usize> = HashMap::default();
    for problem in before.iter().filter(|problem| is_fault(problem)) {
        *standing
            .entry(identity_of(problem, base_naming))
            .or_default() += 1;
    }
    let mut introduced = Vec::new();
    for problem in after.iter().filter(|problem| is_fault(problem)) {
        match standing.get_mut(&identity_of(problem, &own_path)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => introduced.push(problem.clone()),
        }
    }
    ProblemChange {
        introduced,
        mended: standing.into_values().sum(),
    }
}

/// That a kind went unchecked is said of its first object, which any change can make another.
fn is_fault(problem: &Diagnostic) -> bool {
    let is_gap = problem.code().starts_with("unchecked-") && problem.severity() != Severity::Error;
    !is_gap && !problem.is(NOT_EXPANDED)
}

/// What stays the same while lines and list items move. A message that names another place cannot be part of it.
fn identity_of(problem: &Diagnostic, naming: Naming<'_>) -> String {
    let code = problem.code();
    let keys: Vec<&str> = problem
        .path()
        .segments()
        .iter()
        .filter_map(Segment::as_key)
        .collect();
    let names_place = [".yaml", ".yml", ".json"]
        .iter()
        .any(|ending| problem.message().contains(ending));
    match problem.subject() {
        Some(subject) if names_place => format!("{code} {subject} {keys:?}"),
        Some(subject) => format!("{code} {subject} {keys:?} {}", problem.message()),
        None => format!(
            "{code} {} {keys:?}",
            naming(problem.file().unwrap_or_default()).display()
        ),
    }
}
