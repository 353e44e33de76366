//! What the API server would refuse, and what the objects need that nothing provides.

pub mod codes;
mod context;
mod destinations;
mod needs;
mod references;

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Severity};
use crate::object::{Object, find_duplicates};
use crate::path::FieldPath;
use crate::schema::Catalog;
use crate::server::{Checked, Checker};
pub use context::Context;
use references::Providers;

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 64;

/// Every problem of these objects, in input order. A field that a CRD would prune is a warning.
pub fn validate(objects: &[Object], context: Context<'_>) -> Diagnostics {
    validate_with(objects, context, Severity::Warning)
}

/// As [`validate`], with the severity of a pruned field chosen.
pub fn validate_with(objects: &[Object], context: Context<'_>, pruned: Severity) -> Diagnostics {
    let catalog = Catalog::new(objects.iter().chain(context.crds).chain(context.live));
    let checker = Checker::new(&catalog, context.kube_version, pruned);
    let providers = Providers::new(objects, context);
    let check = |object| check_one(object, &checker, &providers);
    let results: Vec<Checked> = if objects.len() < PARALLEL_FROM {
        objects.iter().map(check).collect()
    } else {
        objects.par_iter().map(check).collect()
    };

    let mut problems = gap_warnings(objects, &results);
    for checked in results {
        problems.extend(checked.problems);
    }
    let identified = objects
        .iter()
        .map(|object| (catalog.identity(object, context.namespace), object));
    problems.extend(find_duplicates(identified));
    problems.extend(destinations::collisions(objects, context));
    in_input_order(problems, objects)
}

fn check_one<'o>(object: &'o Object, checker: &Checker<'_>, providers: &Providers<'o>) -> Checked {
    let mut checked = checker.check(object);
    checked.problems.extend(providers.missing_for(object));
    checked
}

/// The objects of one API version and kind that were not checked in full.
struct UncheckedKind<'a> {
    first: &'a Object,
    /// What was left out for the first of them.
    gap: &'a Diagnostic,
    count: usize,
}

impl UncheckedKind<'_> {
    /// A warning about the first object as a whole, which points at its `kind`.
    fn warning(&self) -> Diagnostic {
        let mut message = self.gap.message().to_owned();
        if self.count > 1 {
            message += &format!(" (here and in {} more of this kind)", self.count - 1);
        }
        // A diagnostic is known by its code's name alone.
        let code = Code {
            name: self.gap.code(),
            comment: "",
        };
        let at_kind = self.first.warning(code, &FieldPath::of("kind"), message);
        let warning = at_kind.on_field(FieldPath::root());
        match self.gap.help() {
            Some(help) => warning.with_help(help),
            None => warning,
        }
    }
}

/// One warning for each kind of object that was not checked in full, placed at the first of them.
fn gap_warnings(objects: &[Object], results: &[Checked]) -> Vec<Diagnostic> {
    let mut kinds = IndexMap::new();
    for (object, checked) in objects.iter().zip(results) {
        let Some(gap) = &checked.gap else {
            continue;
        };
        let entry = kinds.entry((object.api_version(), object.kind()));
        let unchecked = entry.or_insert(UncheckedKind {
            first: object,
            gap,
            count: 0,
        });
        unchecked.count += 1;
    }
    kinds.values().map(UncheckedKind::warning).collect()
}

fn in_input_order(mut problems: Vec<Diagnostic>, objects: &[Object]) -> Diagnostics {
    if problems.len() > 1 {
        let positions = file_positions(objects);
        problems.sort_by_cached_key(|problem| {
            let file_position = problem.file().and_then(|file| positions.get(file));
            (file_position, problem.line())
        });
    }
    let mut ordered = Diagnostics::default();
    ordered.extend(problems);
    ordered
}

/// For each file, the position of its first object.
fn file_positions(objects: &[Object]) -> HashMap<&str, usize> {
    let mut positions = HashMap::default();
    for (position, object) in objects.iter().enumerate() {
        if let Some(document) = object.origin().document() {
            positions.entry(document.input().name()).or_insert(position);
        }
    }
    positions
}
