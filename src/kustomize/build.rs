//! Builds many kustomizations at once: side by side, and each shared base only once.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::accumulate::{Accumulated, Accumulator, Failure};
use super::build_metadata::Trail;
use super::codes::INVALID_KUSTOMIZATION;
use super::files::{Files, Folder, Found};
use super::finish::finish;
use super::graph::{Graph, LayerFile, Survey};
use super::schema::Schema;
use super::tree::{self, Outcome};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::fingerprint::{Fingerprint, Fingerprinter};
use crate::object::Object;
use crate::path::clean;

/// The one release whose schema kustomize has.
const BUILT_IN_SCHEMA: &str = "v1.21.2";

/// Some folders with kustomizations, and all that those include.
pub struct Forest<'f> {
    graph: Graph,
    files: &'f dyn Files,
}

/// What one kustomization gives.
#[derive(Clone)]
pub struct Built {
    pub objects: Result<Vec<Object>, Diagnostic>,
    pub warnings: Diagnostics,
}

type Finished = HashMap<usize, Result<Accumulated, Failure>>;

impl<'f> Forest<'f> {
    /// `folders` have their links resolved, and so must those that are asked about later.
    pub fn read(folders: &[PathBuf], files: &'f dyn Files) -> Self {
        Self {
            graph: Graph::read(folders, files),
            files,
        }
    }

    fn layer(&self, folder: &Path) -> usize {
        self.graph
            .layer_of(folder)
            .expect("the forest was read from this folder")
    }

    pub fn is_component(&self, folder: &Path) -> bool {
        let file = &self.graph.layers[self.layer(folder)].file;
        file.as_ref().is_ok_and(|file| file.settings.is_component())
    }

    pub fn has_plugins(&self, folder: &Path) -> bool {
        let file = &self.graph.layers[self.layer(folder)].file;
        file.as_ref().is_ok_and(|file| file.settings.has_plugins())
    }

    /// The folders that a build of this one reads, itself first.
    pub fn folders_used_by(&self, folder: &Path) -> Vec<&Path> {
        let reached = self.graph.reached_from(self.layer(folder));
        reached
            .keys()
            .map(|layer| self.graph.layers[*layer].folder.as_path())
            .collect()
    }

    /// The paths of the files and the charts that this folder's own kustomization names. `None` if it cannot be read.
    pub fn paths_named_by(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let layer = &self.graph.layers[self.layer(folder)];
        let settings = &layer.file.as_ref().ok()?.settings;
        let named = settings.named_paths().into_iter();
        Some(named.map(|path| clean(&folder.join(path))).collect())
    }

    /// A hash of `name` and of all that a build of this folder reads. `None` if that is known only by building it.
    pub fn fingerprint(&self, folder: &Path, name: &str) -> Option<Fingerprint> {
        let mut inputs = Fingerprinter::default();
        inputs.add(name);
        for used in self.folders_used_by(folder) {
            if self.has_plugins(used) {
                return None;
            }
            let mut paths = self.paths_named_by(used)?;
            match self.files.edited_kustomization(used) {
                Some(edited) => inputs.add(edited.value.to_string()),
                None => paths
                    .push(used.join(self.graph.layers[self.layer(used)].file.as_ref().ok()?.name)),
            }
            for path in paths {
                match self.files.find(&path, used).ok()? {
                    Found::File(file) => inputs.add(self.files.read(&file).ok()?.bytes()),
                    Found::Folder(_) => inputs.add("\0folder"),
                    Found::Nothing => inputs.add("\0nothing"),
                }
            }
        }
        Some(inputs.finish())
    }

    /// `on_built` is called once for each root, as soon as it is done.
    pub fn build(&self, roots: &[PathBuf], on_built: &(dyn Fn() + Sync)) -> Vec<Built> {
        let mut survey = Survey::new(&self.graph, self.files);
        let mut starts = Vec::new();
        for root in roots {
            let layer = self.layer(root);
            starts.push(survey.check(layer).and_then(|()| self.start(layer)));
        }
        let ordinary = starts.iter().flatten().filter(|start| start.shares_bases());
        let finished = self.build_bases(ordinary.map(|start| start.layer), &survey);
        let build = |start: Outcome<Start<'_>>| {
            let mut warnings = Diagnostics::default();
            let objects = start.and_then(|start| self.build_root(&start, &finished, &mut warnings));
            on_built();
            Built { objects, warnings }
        };
        match starts.len() {
            1 => starts.into_iter().map(build).collect(),
            _ => starts.into_par_iter().map(build).collect(),
        }
    }

    fn start(&self, layer: usize) -> Outcome<Start<'_>> {
        let file = self.graph.layers[layer]
            .file
            .as_ref()
            .map_err(Diagnostic::clone)?;
        Ok(Start {
            layer,
            file,
            schema: self.chosen_schema(layer)?,
            trail: Trail::starting(!file.settings.build_metadata.is_empty()),
        })
    }

    /// The first `openapi` that kustomize meets holds for the whole build. This finds one that it meets before any object.
    fn chosen_schema(&self, layer: usize) -> Outcome<Option<Schema>> {
        let own = &self.graph.layers[layer];
        let Ok(file) = &own.file else {
            return Ok(None);
        };
        let place = file.place.key("openapi");
        let version = file.settings.openapi.get("version").map(String::as_str);
        match (file.settings.openapi.get("path"), version) {
            (Some(path), None) => {
                let folder = Folder {
                    files: self.files,
                    path: &own.folder,
                };
                let (document, _) = tree::read_data(
                    folder.read_text(path, &place.key("path"))?,
                    &mut Diagnostics::default(),
                )?;
                Ok(Some(Schema::custom(document)))
            }
            (None, Some(BUILT_IN_SCHEMA)) => Ok(Some(Schema::default())),
            (None, None | Some("")) => match file
                .resources
                .first()
                .and_then(|entry| self.graph.link(entry))
            {
                Some(first) => self.chosen_schema(first.layer),
                None => Ok(None),
            },
            _ => Err(place.error(
                INVALID_KUSTOMIZATION,
                format!("this takes either a `path` or `version: {BUILT_IN_SCHEMA}`"),
            )),
        }
    }

    /// Builds the bases of these roots in rounds, so that each finds its own bases done.
    fn build_bases(&self, roots: impl Iterator<Item = usize>, survey: &Survey<'_>) -> Finished {
        let mut seen = HashSet::default();
        let mut rounds: Vec<Vec<usize>> = Vec::new();
        let mut pending: Vec<usize> = roots.collect();
        while let Some(layer) = pending.pop() {
            for link in self
                .graph
                .links(layer)
                .filter(|link| seen.insert(link.layer))
            {
                pending.push(link.layer);
                // A component's result depends on its parent, so it runs for each.
                if !self.is_component(&self.graph.layers[link.layer].folder) {
                    let height = survey.extents[&link.layer].height;
                    rounds.resize(rounds.len().max(height), Vec::new());
                    rounds[height - 1].push(link.layer);
                }
            }
        }
        let mut finished = Finished::default();
        for round in rounds {
            let accumulator = self.accumulator(None, &finished);
            let build = |layer: &usize| (*layer, accumulator.base(*layer, &Trail::default()));
            let results: Vec<_> = match round.len() {
                0..=2 => round.iter().map(build).collect(),
                _ => round.par_iter().map(build).collect(),
            };
            finished.extend(results);
        }
        finished
    }

    fn accumulator<'a>(
        &'a self,
        schema: Option<&Schema>,
        finished: &'a Finished,
    ) -> Accumulator<'a> {
        Accumulator {
            graph: &self.graph,
            files: self.files,
            schema: schema.cloned().unwrap_or_default(),
            is_schema_chosen: schema.is_some(),
            finished,
        }
    }

    fn build_root(
        &self,
        start: &Start<'_>,
        shared: &Finished,
        warnings: &mut Diagnostics,
    ) -> Outcome<Vec<Object>> {
        let none = Finished::default();
        let finished = if start.shares_bases() { shared } else { &none };
        match self
            .accumulator(start.schema.as_ref(), finished)
            .base(start.layer, &start.trail)
        {
            Ok(held) => finish(held, start.file, warnings),
            Err(Failure { problem, layer }) if layer == start.layer => Err(problem),
            Err(Failure { problem, layer }) => {
                let chain = format!(
                    "the chain is {}",
                    self.graph.chain(start.layer, layer, self.files)
                );
                let help = problem
                    .help()
                    .map_or(chain.clone(), |help| format!("{help}; {chain}"));
                Err(problem.with_help(help))
            }
        }
    }
}

/// A root, with what it decides for its whole build.
struct Start<'s> {
    layer: usize,
    file: &'s LayerFile,
    schema: Option<Schema>,
    trail: Trail,
}

impl Start<'_> {
    /// Whether its bases give what they give to any other root.
    fn shares_bases(&self) -> bool {
        self.schema.is_none() && !self.trail.is_kept()
    }
}
