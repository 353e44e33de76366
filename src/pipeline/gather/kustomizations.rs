//! Picks the kustomizations that nothing else uses, and builds them.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kustomize::codes::KUSTOMIZE_FAILS;
use crate::kustomize::{Built, Files, Forest};
use crate::object::{self, Object};
use crate::pipeline::folder_inputs::{BuiltUnit, UnitKind};
use crate::sources::Programs;
use crate::yaml::Source;

/// The objects of one unit, and what its build had to say.
pub struct Attempt {
    pub objects: Result<Vec<Object>, Failed>,
    pub messages: Diagnostics,
}

impl Attempt {
    pub fn of(make: impl FnOnce(&mut Diagnostics) -> Result<Vec<Object>, Failed>) -> Self {
        let mut messages = Diagnostics::default();
        let objects = make(&mut messages);
        Self { objects, messages }
    }

    pub fn into_unit(self, name: String, kind: UnitKind, found_at: Option<PathBuf>) -> BuiltUnit {
        BuiltUnit {
            messages: self.messages,
            has_failed: self.objects.is_err(),
            found_at,
            ..BuiltUnit::new(name, kind, self.objects.unwrap_or_default())
        }
    }

    pub fn of_build(built: Built) -> Self {
        Self::of(|messages| {
            messages.extend(built.warnings);
            built.objects.map_err(|problem| messages.fail(problem))
        })
    }
}

/// Those of `found` that no other uses. A Component never counts, since it is meant for a parent.
pub fn roots_among(found: &[PathBuf], forest: &Forest<'_>) -> Vec<PathBuf> {
    let candidates: Vec<&PathBuf> = found
        .iter()
        .filter(|folder| !forest.is_component(folder))
        .collect();
    let mut included = HashSet::default();
    for folder in &candidates {
        included.extend(forest.folders_used_by(folder).into_iter().skip(1));
    }
    let (mut roots, others): (Vec<&PathBuf>, Vec<&PathBuf>) = candidates
        .into_iter()
        .partition(|folder| !included.contains(folder.as_path()));
    // The members of a cycle all use one another. One of them must be built, so that the cycle is reported.
    let mut reached: HashSet<&Path> = roots
        .iter()
        .flat_map(|root| forest.folders_used_by(root))
        .collect();
    for folder in others {
        if !reached.contains(folder.as_path()) {
            reached.extend(forest.folders_used_by(folder));
            roots.push(folder);
        }
    }
    roots.sort();
    roots.into_iter().cloned().collect()
}

pub fn build_with_program(
    roots: &[PathBuf],
    files: &dyn Files,
    programs: &dyn Programs,
) -> Vec<Attempt> {
    let build = |root: &PathBuf| {
        let name = files.name(root);
        let attempt = Attempt::of(|messages| match programs.kustomize_build(root) {
            Ok(Ok(printed)) => {
                object::read_all([Source::new(format!("{name} (built)"), printed)], messages)
            }
            Ok(Err(complaint)) => {
                let cause = complaint
                    .split_once("Error: ")
                    .map_or(complaint.as_str(), |(_, cause)| cause);
                let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
                Err(messages.fail(
                    Diagnostic::error(KUSTOMIZE_FAILS, format!("kustomize says: {cause}"))
                        .in_file(name),
                ))
            }
            Err(problem) => Err(messages.fail(problem)),
        });
        programs.unit_built();
        attempt
    };
    roots.par_iter().map(build).collect()
}
