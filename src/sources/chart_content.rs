//! A chart's files in memory, where values and dependencies can be added without touching the user's.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::GzDecoder;
use foldhash::HashSet;

use super::charts::description;
use super::codes::CHART_FAILS;
use super::shelf::{Shelf, WantedChart};
use super::surroundings::{ChartContent, FileTree};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kustomize::Found;
use crate::limits;
use crate::object::ValueExt;
use crate::path::clean;
use crate::yaml;

/// Charts that take one another with `file://`. Helm itself would never end on a circle.
const MOST_NESTED_CHARTS: usize = 8;

/// Each file at any depth, as its path from `folder` and its real one. `enters` says which folders to go into.
pub fn files_below(
    folder: &Path,
    tree: &dyn FileTree,
    enters: &dyn Fn(&Path) -> bool,
) -> Result<Vec<(PathBuf, PathBuf)>, Diagnostic> {
    let mut files = Vec::new();
    let mut entered = HashSet::default();
    let mut pending = vec![(folder.to_owned(), folder.to_owned())];
    while let Some((path, real)) = pending.pop() {
        for entry in tree.list(&path, &real)? {
            let inside = entry
                .path
                .strip_prefix(folder)
                .unwrap_or(&entry.path)
                .to_owned();
            match entry.found? {
                Found::File(real) => files.push((inside, real)),
                Found::Folder(real)
                    if !inside.ends_with(".git")
                        && enters(&inside)
                        && entered.insert(real.clone()) =>
                {
                    pending.push((entry.path, real));
                }
                _ => {}
            }
        }
    }
    files.sort();
    Ok(files)
}

pub fn read_files(folder: &Path, tree: &dyn FileTree) -> Result<ChartContent, Diagnostic> {
    let mut content = ChartContent::new();
    for (inside, real) in files_below(folder, tree, &|_| true)? {
        content.insert(inside, tree.read(&real)?.into_bytes());
    }
    Ok(content)
}

/// The regular files of a `.tgz`. A path that would lead outside it is left out.
pub fn read_archive(file: &Path, tree: &dyn FileTree) -> Result<ChartContent, Diagnostic> {
    let source = tree.read(file)?;
    let unpack = || -> io::Result<ChartContent> {
        let limited = GzDecoder::new(source.bytes()).take(limits::RELEASE_BYTES as u64);
        let mut content = ChartContent::new();
        for entry in tar::Archive::new(limited).entries()? {
            let mut entry = entry?;
            let path = clean(&entry.path()?);
            let stays_inside = path
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            if stays_inside && entry.header().entry_type().is_file() {
                let mut bytes = vec![0; (entry.size() as usize).min(limits::RELEASE_BYTES)];
                entry.read_exact(&mut bytes)?;
                content.insert(path, bytes);
            }
        }
        Ok(content)
    };
    unpack().map_err(|error| {
        let limit = limits::in_mib(limits::RELEASE_BYTES);
        let message = format!("this is no .tgz archive of at most {limit} of files: {error}");
        Diagnostic::error(CHART_FAILS, message).in_file(source.name())
    })
}

/// Adds what `helm dependency build` would, as far as it is at hand. Returns the dependencies that are not.
pub fn supply_dependencies(
    content: &mut ChartContent,
    folder: &Path,
    shelf: &Shelf,
    tree: &dyn FileTree,
) -> Result<Vec<WantedChart>, Diagnostic> {
    supply(content, folder, shelf, tree, MOST_NESTED_CHARTS)
}

fn supply(
    content: &mut ChartContent,
    folder: &Path,
    shelf: &Shelf,
    tree: &dyn FileTree,
    levels_left: usize,
) -> Result<Vec<WantedChart>, Diagnostic> {
    let own = Shelf::read(&[folder.join("charts")], tree);
    let mut missing = Vec::new();
    for wanted in dependencies(folder, content, tree) {
        if own.find(&wanted).is_some() {
            continue;
        }
        let local = wanted
            .url
            .as_deref()
            .and_then(|url| url.strip_prefix("file://"));
        let found = match (local, shelf.find(&wanted)) {
            (Some(path), _) if levels_left > 0 => tree.find(&clean(&folder.join(path)), folder)?,
            (None, Some(chart)) if chart.is_archive => Found::File(chart.path.clone()),
            (None, Some(chart)) if levels_left > 0 => Found::Folder(chart.path.clone()),
            _ => Found::Nothing,
        };
        let place = Path::new("charts").join(wanted.name.replace(['.', '\\'], "-"));
        match found {
            Found::File(archive) => {
                content.insert(
                    place.with_extension("tgz"),
                    tree.read(&archive)?.into_bytes(),
                );
            }
            Found::Folder(inner) => {
                let mut files = read_files(&inner, tree)?;
                missing.extend(supply(&mut files, &inner, shelf, tree, levels_left - 1)?);
                content.extend(
                    files
                        .into_iter()
                        .map(|(path, bytes)| (place.join(path), bytes)),
                );
            }
            // Helm says best what is wrong with one that should be in the repository.
            Found::Nothing if local.is_some() || wanted.url.is_none() => {}
            Found::Nothing => missing.push(wanted),
        }
    }
    Ok(missing)
}

/// A version in `Chart.lock` wins over the range in `Chart.yaml`.
fn dependencies(folder: &Path, content: &ChartContent, tree: &dyn FileTree) -> Vec<WantedChart> {
    let lock = content.get(Path::new("Chart.lock")).and_then(|bytes| {
        let documents = yaml::read(
            yaml::Source::new("", bytes.clone()),
            &mut Diagnostics::default(),
        )
        .ok()?;
        documents.into_iter().next().map(|parsed| parsed.value)
    });
    let listing = lock.unwrap_or_else(|| description(folder, tree));
    let mut wanted = Vec::new();
    for dependency in listing["dependencies"].items() {
        let url = dependency["repository"]
            .as_str()
            .filter(|url| !url.is_empty());
        wanted.push(WantedChart::in_repository(
            dependency["name"].text(),
            dependency["version"].text(),
            url,
        ));
    }
    wanted
}
