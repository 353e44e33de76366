//! The git generator: a row for each folder, or for each file's content.

use std::path::{Path, PathBuf};

use globset::GlobMatcher;
use serde_json::{Value, json};

use super::functions::normalized;
use super::source::Repository;
use super::template::{Row, Syntax, flattened};
use crate::gitops::glob::{self, Star};
use crate::gitops::task::{Step, Task, filled};
use crate::gitops::values;
use crate::kustomize::{Files, Found};
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::sources::{FileTree, files_below};

pub fn rows(git: &Value, syntax: Syntax, task: &Task<'_>, field: &FieldPath) -> Step<Vec<Row>> {
    let repository = Repository::at(git["repoURL"].text(), task, field)?;
    let generator = Generator { git, syntax };
    let mut rows = Vec::new();
    if git["directories"].is_zero() {
        let patterns = Patterns::of(&git["files"], Star::MatchesSlashes, task, field)?;
        for (inside, real) in files_below(&repository.root, &repository.tree, &|folder| {
            patterns.may_hold(folder)
        })? {
            if patterns.select(&inside) {
                let content = rows_in(repository.tree.read(&real)?.into_bytes());
                let content = content.map_err(|cause| {
                    task.fails(
                        field,
                        format!("`{}` cannot be read: {cause}", inside.display()),
                    )
                })?;
                let folder = inside.parent().unwrap_or(&inside);
                rows.extend(content.into_iter().map(|row| {
                    generator.with_path(row, folder, inside.file_name().map(Path::new))
                }));
            }
        }
    } else {
        let patterns = Patterns::of(&git["directories"], Star::StopsAtSlashes, task, field)?;
        let mut folders = Vec::new();
        list_folders(Path::new(""), &repository, &patterns, &mut folders)?;
        rows.extend(
            folders
                .iter()
                .map(|folder| generator.with_path(Row::new(), folder, None)),
        );
    }
    for row in &mut rows {
        if git["values"].is_object() {
            let values =
                json!({"values": syntax.render(&git["values"], row, task, &field.key("values"))?});
            row.extend(generator.in_syntax(values.as_object().cloned().unwrap_or_default()));
        }
    }
    Ok(rows)
}

struct Patterns {
    /// Each with the folder that all of its matches are in.
    included: Vec<(GlobMatcher, PathBuf)>,
    excluded: Vec<GlobMatcher>,
}

impl Patterns {
    fn of(entries: &Value, star: Star, task: &Task<'_>, field: &FieldPath) -> Step<Self> {
        let mut patterns = Self {
            included: Vec::new(),
            excluded: Vec::new(),
        };
        for entry in entries.items() {
            let pattern = entry["path"].text().trim_start_matches("./");
            let glob = glob::compile(pattern, star).map_err(|cause| task.fails(field, cause))?;
            if entry["exclude"] == true {
                patterns.excluded.push(glob);
            } else {
                patterns.included.push((
                    glob,
                    pattern
                        .split('/')
                        .take_while(|part| !part.contains(['*', '?', '[', '{']))
                        .collect(),
                ));
            }
        }
        Ok(patterns)
    }

    fn may_hold(&self, folder: &Path) -> bool {
        self.included
            .iter()
            .any(|(_, start)| folder.starts_with(start) || start.starts_with(folder))
    }

    fn select(&self, path: &Path) -> bool {
        self.included.iter().any(|(glob, _)| glob.is_match(path))
            && !self.excluded.iter().any(|glob| glob.is_match(path))
    }
}

fn list_folders(
    inside: &Path,
    repository: &Repository<'_>,
    patterns: &Patterns,
    found: &mut Vec<PathBuf>,
) -> Step<()> {
    let folder = crate::path::clean(&repository.root.join(inside));
    for entry in repository.tree.list(&folder, &folder)? {
        let name = entry.path.file_name().unwrap_or_default();
        let inner = inside.join(name);
        let is_folder = matches!(&entry.found, Ok(Found::Folder(real)) if *real == entry.path);
        if is_folder && !name.to_string_lossy().starts_with('.') && patterns.may_hold(&inner) {
            found.extend(patterns.select(&inner).then(|| inner.clone()));
            list_folders(&inner, repository, patterns, found)?;
        }
    }
    Ok(())
}

/// A map is one row, and a list of maps is many.
fn rows_in(content: Vec<u8>) -> Result<Vec<Row>, String> {
    match values::parse(content)? {
        Value::Null => Ok(vec![Row::new()]),
        Value::Object(row) => Ok(vec![row]),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            Ok(items.iter().filter_map(Value::as_object).cloned().collect())
        }
        _ => Err("it is neither a map nor a list of maps".to_owned()),
    }
}

struct Generator<'g> {
    git: &'g Value,
    syntax: Syntax,
}

impl Generator<'_> {
    fn in_syntax(&self, row: Row) -> Row {
        if self.syntax.is_go {
            row
        } else {
            flattened(&row)
        }
    }

    fn with_path(&self, row: Row, folder: &Path, file_name: Option<&Path>) -> Row {
        let mut segments: Vec<String> = folder
            .iter()
            .map(|part| part.to_string_lossy().into_owned())
            .collect();
        if segments.is_empty() {
            segments.push(".".to_owned());
        }
        let basename = &segments[segments.len() - 1];
        let mut path = json!({"basename": basename, "basenameNormalized": normalized(basename)});
        if let Some(name) = file_name.map(Path::to_string_lossy) {
            path["filenameNormalized"] = normalized(&name).into();
            path["filename"] = name.into();
        }
        let mut row = self.in_syntax(row);
        let prefix = filled(&self.git["pathParamPrefix"]);
        if self.syntax.is_go {
            path["path"] = segments.join("/").into();
            path["segments"] = segments.into();
            match prefix {
                Some(prefix) => row.insert(prefix.to_owned(), json!({"path": path})),
                None => row.insert("path".to_owned(), path),
            };
            return row;
        }
        let key = prefix.map_or("path".to_owned(), |prefix| format!("{prefix}.path"));
        row.extend(
            path.entries()
                .map(|(part, value)| (format!("{key}.{part}"), value.clone())),
        );
        row.extend(
            segments
                .iter()
                .enumerate()
                .map(|(index, part)| (format!("{key}[{index}]"), part.as_str().into())),
        );
        row.insert(key, segments.join("/").into());
        row
    }
}
