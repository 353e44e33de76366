//! The kustomizations that some folders lead to, read once each, and what is wrong with how they include one another.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::Value;

use super::codes::{KUSTOMIZE_CYCLE, KUSTOMIZE_PATH};
use super::config::{Kustomization, Placed, placed};
use super::files::{FILE_NAMES, Files, Folder, Found, KustomizationFile};
use super::tree::{self, Outcome, Place, Text};
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits;
use crate::object::Origin;

/// A folder with a kustomization.
pub struct Layer {
    pub folder: PathBuf,
    pub file: Outcome<LayerFile>,
}

pub struct LayerFile {
    /// Such as `kustomization.yaml`.
    pub name: &'static str,
    pub settings: Kustomization,
    pub place: Place,
    pub resources: Vec<Entry>,
    pub components: Vec<Entry>,
    pub generators: Vec<Entry>,
    pub transformers: Vec<Entry>,
    pub validators: Vec<Entry>,
    pub warnings: Diagnostics,
}

/// An item of a list that can name folders.
pub struct Entry {
    pub text: String,
    pub place: Place,
    /// An error here counts only if the text is not a plugin's config either.
    pub found: Outcome<Found>,
}

/// One layer's way to another.
#[derive(Clone, Copy)]
pub struct Link<'g> {
    pub entry: &'g Entry,
    pub layer: usize,
}

pub struct Graph {
    pub layers: Vec<Layer>,
    by_folder: HashMap<PathBuf, usize>,
}

impl Layer {
    fn read(folder: PathBuf, files: &dyn Files) -> Self {
        let file = LayerFile::read(Folder {
            files,
            path: &folder,
        });
        Self { folder, file }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let lists = self.file.iter().flat_map(|file| {
            [
                &file.resources,
                &file.components,
                &file.generators,
                &file.transformers,
                &file.validators,
            ]
        });
        lists.flatten()
    }
}

impl LayerFile {
    fn read(folder: Folder<'_>) -> Outcome<Self> {
        let mut warnings = Diagnostics::default();
        let (name, value, place) = match folder.files.edited_kustomization(folder.path) {
            Some(edited) => (
                FILE_NAMES[0],
                edited.value.clone(),
                Place::at(Origin::traced(edited.origin.clone())),
            ),
            None => read_file(folder, &mut warnings)?,
        };
        let settings =
            Kustomization::of(&value, &place).map_err(|problem| match problem.file() {
                Some(_) => problem,
                None => problem.in_file(folder.files.name(&folder.path.join(name))),
            })?;
        let entries = |texts: &[String], key: &str| {
            let entry = |Placed { value, place }: Placed<&String>| Entry {
                text: value.clone(),
                found: if value.contains('\n') {
                    Ok(Found::Nothing)
                } else {
                    folder.find(value, &place)
                },
                place,
            };
            placed(texts, &place, key)
                .into_iter()
                .map(entry)
                .collect::<Vec<Entry>>()
        };
        let mut resources = entries(&settings.resources, "resources");
        resources.extend(entries(&settings.bases, "bases"));
        Ok(Self {
            name,
            resources,
            components: entries(&settings.components, "components"),
            generators: entries(&settings.generators, "generators"),
            transformers: entries(&settings.transformers, "transformers"),
            validators: entries(&settings.validators, "validators"),
            settings,
            place,
            warnings,
        })
    }
}

/// A folder's kustomization, for a deployer to edit.
pub fn read_kustomization(path: &Path, files: &dyn Files) -> Outcome<KustomizationFile> {
    let (_, value, place) = read_file(Folder { files, path }, &mut Diagnostics::default())?;
    Ok(KustomizationFile {
        value,
        origin: place.origin(),
    })
}

fn read_file(
    folder: Folder<'_>,
    warnings: &mut Diagnostics,
) -> Outcome<(&'static str, Value, Place)> {
    let (name, path) = only_file(folder)?;
    let (value, place) = tree::read_data(Text::of_file(folder.files.read(&path)?)?, warnings)?;
    Ok((name, value, place))
}

fn only_file(folder: Folder<'_>) -> Outcome<(&'static str, PathBuf)> {
    let mut found = Vec::new();
    for name in FILE_NAMES {
        if let Found::File(path) = folder.files.find(&folder.path.join(name), folder.path)? {
            found.push((name, path));
        }
    }
    let message = match found.pop() {
        Some(_) if !found.is_empty() => "has more than one kustomization file",
        Some((_, path)) if !path.starts_with(folder.path) => {
            "has a kustomization file that is a link to another folder"
        }
        Some(only) => return Ok(only),
        None => "has no kustomization file",
    };
    Err(Diagnostic::error(
        KUSTOMIZE_PATH,
        format!("the folder `{}` {message}", folder.files.name(folder.path)),
    ))
}

impl Graph {
    /// `folders` have their links resolved.
    pub fn read(folders: &[PathBuf], files: &dyn Files) -> Self {
        let mut graph = Self {
            layers: Vec::new(),
            by_folder: HashMap::default(),
        };
        let mut named = folders.to_vec();
        while !named.is_empty() {
            let mut unread = Vec::new();
            for folder in named {
                if !graph.by_folder.contains_key(&folder) {
                    graph
                        .by_folder
                        .insert(folder.clone(), graph.by_folder.len());
                    unread.push(folder);
                }
            }
            let read = |folder| Layer::read(folder, files);
            let layers: Vec<Layer> = match unread.len() {
                0..=3 => unread.into_iter().map(read).collect(),
                _ => unread.into_par_iter().map(read).collect(),
            };
            named = layers
                .iter()
                .flat_map(Layer::entries)
                .filter_map(folder_of)
                .map(Path::to_owned)
                .collect();
            graph.layers.extend(layers);
        }
        graph
    }

    pub fn layer_of(&self, folder: &Path) -> Option<usize> {
        self.by_folder.get(folder).copied()
    }

    pub fn link<'g>(&self, entry: &'g Entry) -> Option<Link<'g>> {
        let layer = self.layer_of(folder_of(entry)?)?;
        Some(Link { entry, layer })
    }

    pub fn links(&self, layer: usize) -> impl Iterator<Item = Link<'_>> {
        self.layers[layer]
            .entries()
            .filter_map(|entry| self.link(entry))
    }

    /// The layers that a build of `root` reads, nearest first, each with the link by which it is first reached.
    pub fn reached_from(
        &self,
        root: usize,
    ) -> indexmap::IndexMap<usize, Option<(usize, Link<'_>)>> {
        let mut reached = indexmap::IndexMap::from([(root, None)]);
        let mut pending = VecDeque::from([root]);
        while let Some(layer) = pending.pop_front() {
            for link in self.links(layer) {
                if !reached.contains_key(&link.layer) {
                    reached.insert(link.layer, Some((layer, link)));
                    pending.push_back(link.layer);
                }
            }
        }
        reached
    }

    /// The files from one layer's to another's, with arrows between them.
    pub fn chain(&self, from: usize, to: usize, files: &dyn Files) -> String {
        let reached = self.reached_from(from);
        let mut layers = vec![to];
        while let Some(Some((before, _))) = layers.last().and_then(|last| reached.get(last)) {
            layers.push(*before);
        }
        let names: Vec<String> = layers
            .iter()
            .rev()
            .map(|layer| self.file_name(*layer, files))
            .collect();
        names.join(" -> ")
    }

    pub fn file_name(&self, layer: usize, files: &dyn Files) -> String {
        let Layer { folder, file } = &self.layers[layer];
        match file {
            Ok(file) => files.name(&folder.join(file.name)),
            Err(_) => files.name(folder),
        }
    }
}

fn folder_of(entry: &Entry) -> Option<&Path> {
    match &entry.found {
        Ok(Found::Folder(folder)) => Some(folder),
        _ => None,
    }
}

/// How much a build of a layer takes in.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The length of its longest chain of kustomizations.
    pub height: usize,
    /// Its folders, each counted as often as it is included.
    folders: usize,
}

/// Measures layers before anything is built, so that a cycle or a base that multiplies is refused at once.
pub struct Survey<'s> {
    graph: &'s Graph,
    files: &'s dyn Files,
    pub extents: HashMap<usize, Extent>,
    /// The layers on the way to the one being measured.
    chain: Vec<usize>,
}

impl<'s> Survey<'s> {
    pub fn new(graph: &'s Graph, files: &'s dyn Files) -> Self {
        Self {
            graph,
            files,
            extents: HashMap::default(),
            chain: Vec::new(),
        }
    }

    pub fn check(&mut self, root: usize) -> Outcome<()> {
        self.chain.clear();
        self.measure(root).map(drop)
    }

    fn measure(&mut self, layer: usize) -> Outcome<Extent> {
        if let Some(extent) = self.extents.get(&layer) {
            return Ok(*extent);
        }
        self.chain.push(layer);
        self.refuse_enclosing(layer)?;
        let mut extent = Extent {
            height: 1,
            folders: 1,
        };
        for link in self.graph.links(layer) {
            if self.chain.len() >= limits::KUSTOMIZATION_DEPTH {
                return Err(self.too_deep(link));
            }
            let inner = self.measure(link.layer)?;
            extent.height = extent.height.max(inner.height + 1);
            extent.folders += inner.folders;
            if extent.height > limits::KUSTOMIZATION_DEPTH {
                return Err(self.too_deep(link));
            }
            if extent.folders > limits::INCLUDED_FOLDERS {
                let message = format!(
                    "with this entry, bases are included more often than the limit of {} times",
                    limits::INCLUDED_FOLDERS
                );
                return Err(self.with_chain(
                    link.entry.place.error(LIMIT_EXCEEDED, message),
                    &self.heaviest_from(link.layer),
                ));
            }
        }
        self.chain.pop();
        self.extents.insert(layer, extent);
        Ok(extent)
    }

    fn too_deep(&self, link: Link<'_>) -> Diagnostic {
        let message = format!(
            "kustomizations nest deeper than the limit of {} levels",
            limits::KUSTOMIZATION_DEPTH
        );
        self.with_chain(
            link.entry.place.error(LIMIT_EXCEEDED, message),
            &[link.layer],
        )
    }

    /// The chain from a measured layer along the bases that take in most.
    fn heaviest_from(&self, layer: usize) -> Vec<usize> {
        let heaviest = |layer: &usize| {
            let inner = self.graph.links(*layer).map(|link| link.layer);
            inner.max_by_key(|inner| self.extents.get(inner).map(|extent| extent.folders))
        };
        std::iter::successors(Some(layer), heaviest).collect()
    }

    /// Fails if the layer leads to its own folder, or to one that contains it.
    fn refuse_enclosing(&self, layer: usize) -> Outcome<()> {
        let graph = self.graph;
        let own = &graph.layers[layer].folder;
        let reached = graph.reached_from(layer);
        for inner in reached.keys() {
            let Some(link) = graph
                .links(*inner)
                .find(|link| own.starts_with(&graph.layers[link.layer].folder))
            else {
                continue;
            };
            let mut rest = vec![link.layer];
            let mut last = *inner;
            while let Some(Some((before, _))) = reached.get(&last) {
                rest.insert(0, last);
                last = *before;
            }
            let message = if link.layer == layer {
                "this entry leads back to a kustomization that includes it".to_owned()
            } else {
                format!(
                    "this folder contains `{}`, which is being built",
                    self.files.name(own)
                )
            };
            return Err(self.with_chain(link.entry.place.error(KUSTOMIZE_CYCLE, message), &rest));
        }
        Ok(())
    }

    fn with_chain(&self, problem: Diagnostic, rest: &[usize]) -> Diagnostic {
        let names: Vec<String> = self
            .chain
            .iter()
            .chain(rest)
            .map(|layer| self.graph.file_name(*layer, self.files))
            .collect();
        problem.with_help(format!("the chain is {}", names.join(" -> ")))
    }
}
