//! A source of plain files.

use std::path::Path;

use globset::GlobMatcher;
use memchr::memmem;

use super::source::{ArgoSource, Repository};
use crate::diagnostic::Diagnostics;
use crate::gitops::glob::{self, Star};
use crate::gitops::task::{Step, Task, filled};
use crate::kustomize::Files;
use crate::object::{self, Object, ValueExt};
use crate::sources::{files_below, read_files};

pub fn read(
    folder: &Path,
    repository: &Repository<'_>,
    source: &ArgoSource,
    task: &mut Task<'_>,
) -> Step<Vec<Object>> {
    let recurses = source.spec["directory"]["recurse"] == true;
    let include = glob("include", source, task)?;
    let exclude = glob("exclude", source, task)?;
    let mut objects = Vec::new();
    for (inside, real) in files_below(folder, &repository.tree, &|_| recurses)? {
        let ending = inside.extension().unwrap_or_default();
        let is_wanted = ["yaml", "yml", "json", "jsonnet"]
            .iter()
            .any(|known| ending == *known)
            && include.as_ref().is_none_or(|glob| glob.is_match(&inside))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(&inside));
        if !is_wanted {
            continue;
        }
        let file = repository.tree.read(&real)?;
        let holds = |text: &str| memmem::find(file.bytes(), text.as_bytes()).is_some();
        if holds("+argocd:skip-file-rendering") {
            continue;
        }
        if ending == "jsonnet" {
            // A change to one of its libraries must be noticed too.
            for library in source.spec.at("directory.jsonnet.libs").items() {
                read_files(
                    &repository.path(&repository.root, library.text()),
                    &repository.tree,
                )
                .ok();
            }
            let cause = format!("`{}` is Jsonnet, which dryrig does not run", file.name());
            return Err(task.gap(
                &source.field,
                &cause,
                "run it yourself, and pass its output to dryrig",
            ));
        }
        let keys = match ending == "json" {
            true => ["\"apiVersion\":", "\"kind\":", "\"metadata\":"],
            false => ["apiVersion:", "kind:", "metadata:"],
        };
        // A file that does not even look like a manifest is skipped if it is none.
        if keys.into_iter().all(holds) {
            objects.extend(task.passed(|messages| object::read(file, messages))?);
        } else {
            objects.extend(object::read(file, &mut Diagnostics::default()).unwrap_or_default());
        }
    }
    Ok(objects)
}

/// In these, `*` also matches a slash.
fn glob(key: &str, source: &ArgoSource, task: &Task<'_>) -> Step<Option<GlobMatcher>> {
    let Some(pattern) = filled(&source.spec["directory"][key]) else {
        return Ok(None);
    };
    match glob::compile(pattern, Star::MatchesSlashes) {
        Ok(glob) => Ok(Some(glob)),
        Err(cause) => Err(task.fails(&source.field.key("directory").key(key), cause)),
    }
}
