//! What the API server would refuse, and what the objects need that nothing provides.

mod destinations;
mod references;

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Severity};
use crate::kube::KubeVersion;
use crate::object::{Object, find_duplicates};
use crate::path::FieldPath;
use crate::schema::Catalog;
use crate::server::{Checked, Checker};
use references::Providers;

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 64;

/// What is known about the cluster that the objects are meant for.
#[derive(Clone, Copy, Default)]
pub struct Context<'o> {
    pub kube_version: KubeVersion,
    pub namespace: Option<&'o str>,
    /// CRDs that are not among the objects.
    pub crds: &'o [Object],
    /// Existing objects, which may provide what the objects refer to.
    pub live: &'o [Object],
}

/// Every problem of these objects, in input order. A field that a CRD would prune is a warning.
pub fn validate(objects: &[Object], context: Context<'_>) -> Diagnostics {
    validate_with(objects, context, Severity::Warning)
}

/// As [`validate`], with the severity of a pruned field chosen.
pub fn validate_with(objects: &[Object], context: Context<'_>, pruned: Severity) -> Diagnostics {
    let catalog = Catalog::new(objects.iter().chain(context.crds).chain(context.live));
    let checker = Checker::new(&catalog, context.kube_version, pruned);
    let providers = Providers::new(objects, context);
    let check = |object| {
        let mut checked = checker.check(object);
        checked.problems.extend(providers.missing_for(object));
        checked
    };
    let results: Vec<Checked> = if objects.len() < PARALLEL_FROM {
        objects.iter().map(check).collect()
    } else {
        objects.par_iter().map(check).collect()
    };
    let mut problems = gaps(objects, &results);
    problems.extend(results.into_iter().flat_map(|checked| checked.problems));
    problems.extend(find_duplicates(
        objects
            .iter()
            .map(|object| (catalog.identity(object, context.namespace), object)),
    ));
    problems.extend(destinations::collisions(objects, context));
    in_input_order(problems, objects)
}

/// One warning for each kind of object that was not checked in full, placed at the first of them.
fn gaps(objects: &[Object], results: &[Checked]) -> Vec<Diagnostic> {
    let mut kinds: IndexMap<_, (&Object, &Diagnostic, usize)> = IndexMap::new();
    for (object, gap) in objects
        .iter()
        .zip(results)
        .filter_map(|(object, it)| Some((object, it.gap.as_ref()?)))
    {
        kinds
            .entry((object.api_version(), object.kind()))
            .or_insert((object, gap, 0))
            .2 += 1;
    }
    let warning = |(object, gap, count): (&Object, &Diagnostic, usize)| {
        let others = if count > 1 {
            format!(" (here and in {} more of this kind)", count - 1)
        } else {
            String::new()
        };
        let warning = object.warning(
            Code::UNSORTED,
            &FieldPath::of("kind"),
            format!("{}{others}", gap.message()),
        );
        gap.help()
            .into_iter()
            .fold(warning.on_field(FieldPath::root()), Diagnostic::with_help)
    };
    kinds.into_values().map(warning).collect()
}

fn in_input_order(mut problems: Vec<Diagnostic>, objects: &[Object]) -> Diagnostics {
    if problems.len() > 1 {
        let mut files: HashMap<&str, usize> = HashMap::default();
        for (position, document) in objects
            .iter()
            .filter_map(|object| object.origin().document())
            .enumerate()
        {
            files.entry(document.input().name()).or_insert(position);
        }
        problems.sort_by_cached_key(|problem| {
            (
                problem.file().and_then(|file| files.get(file)),
                problem.line(),
            )
        });
    }
    let mut ordered = Diagnostics::default();
    ordered.extend(problems);
    ordered
}
