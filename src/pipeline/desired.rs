//! The one way to load inputs: manifests as they are, Apps rendered, and what folders have been built to.

use std::path::{Path, PathBuf};

use super::apps::{AppRendering, Noting};
use super::codes;
use super::coverage::Coverage;
use super::folder_inputs::FolderInputs;
use crate::config;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::ecosystem::placement::Placement;
use crate::ecosystem::sops;

use crate::object::{self, Object};

use crate::render::Rendered;
use crate::server::Cluster;
use crate::yaml::Source;

/// A folder with a file of this name stands for that file, since the others in it are what the config includes.
pub const FOLDER_CONFIG: &str = "dryrig.yaml";

/// What loading gives.
pub struct Desired {
    pub units: Vec<Unit>,
    /// CRDs from elsewhere in the repository.
    pub crds: Vec<Object>,
    /// The folders' warnings, and an error for each of their units that is missing here.
    pub messages: Diagnostics,
    pub coverage: Coverage,
    /// The names of the folders and files that a search has found, and that a deployer leads to.
    #[cfg(feature = "cli")]
    pub absorbed: Vec<String>,
}

/// Objects that are deployed together, with what their source says about their cluster and their drift.
pub struct Unit {
    /// The manifests and the Apps that are named as files make one unit, which has no name. The loose manifests join it.
    pub name: Option<String>,
    pub content: Rendered,
    /// If its folders may be deployed apart, the folder and the length of each run of its objects.
    pub folders: Vec<(PathBuf, usize)>,
    /// Each unit but those of Apps has one with `--follow`.
    pub placement: Option<Placement>,
    #[cfg_attr(
        not(feature = "cli"),
        allow(dead_code, reason = "only a review goes on after a failure")
    )]
    pub has_failed: bool,
}

impl Desired {
    /// It fails only if one of `named` does. What fails among the folders is in `messages`.
    pub fn load(
        named: Vec<Source>,
        mut folders: FolderInputs,
        rendering: &AppRendering<'_>,
        cluster: &Cluster<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let mut objects = object::read_all_lean(named, diagnostics)?;
        let mut apps: Vec<Object> = objects
            .extract_if(.., |object| config::is_app(object))
            .collect();
        for file in &mut folders.loose {
            apps.extend(file.objects.extract_if(.., |object| config::is_app(object)));
        }
        let loader = Noting::of(rendering.loader);
        let rendering = AppRendering {
            loader: &loader,
            ..*rendering
        };
        let found_apps = std::mem::take(&mut folders.apps);
        let mut messages = folders.take_messages();
        let mut rendered = Rendered::default();
        let mut units = Vec::new();
        if !apps.is_empty() || !found_apps.is_empty() {
            let cluster = cluster.with_crds_of(objects.iter().chain(folders.objects()));
            if !apps.is_empty() {
                rendered = rendering.render(apps, &cluster, diagnostics)?;
            }
            let count = found_apps.len();
            let each = rendering.render_each(
                found_apps,
                &cluster.with_crds_of(&rendered.objects),
                &mut messages,
            );
            units.extend(
                each.into_iter()
                    .map(|(name, content)| Unit::named(name, content)),
            );
            folders.coverage.apps += units.len();
            folders.coverage.failed += count - units.len();
        }
        units.extend(folders.units.into_iter().map(|built| Unit {
            placement: built.placement,
            has_failed: built.has_failed,
            ..Unit::named(built.name, Rendered::of(built.objects))
        }));

        let mut runs = vec![(PathBuf::new(), objects.len())];
        for file in folders.loose {
            // What an App includes is not loose.
            if loader.has_loaded(&file.name) {
                folders.coverage.loose_files -= usize::from(!file.has_failed);
                continue;
            }
            runs.push((Path::new(&file.name).with_file_name(""), file.objects.len()));
            objects.extend(file.objects);
        }
        runs.push((PathBuf::new(), rendered.objects.len()));
        objects.append(&mut rendered.objects);
        // A folder of nothing but manifests is applied as a whole. Among other units, each folder may be for another cluster.
        if units.is_empty() && folders.coverage.failed == 0 {
            runs.clear();
        }
        units.push(Unit {
            name: None,
            content: Rendered {
                objects,
                ..rendered
            },
            folders: runs,
            placement: None,
            has_failed: false,
        });
        Ok(Self {
            units,
            crds: folders.crds,
            messages,
            coverage: folders.coverage,
            #[cfg(feature = "cli")]
            absorbed: folders.absorbed,
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.units.iter().flat_map(|unit| &unit.content.objects)
    }

    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.units.iter().filter_map(|unit| unit.placement.as_ref())
    }

    /// For a command that judges what a deployer would send, and so must not take ciphertext for a value.
    #[must_use]
    pub fn with_encryption_marked(mut self) -> Self {
        for unit in &mut self.units {
            unit.content
                .objects
                .iter_mut()
                .for_each(sops::mark_encrypted_files);
        }
        self
    }

    /// All units as one, for a command that needs them all. The first unit that names a namespace or a version decides.
    pub fn into_whole(self, diagnostics: &mut Diagnostics) -> Result<Rendered, Failed> {
        let outcome = self.messages.check();
        diagnostics.extend(self.messages);
        outcome?;
        let mut units = self.units.into_iter().map(|unit| unit.content);
        let mut whole = units.next().unwrap_or_default();
        for unit in units {
            whole.objects.extend(unit.objects);
            whole.drift.extend(unit.drift);
            whole.findings.extend(unit.findings);
            whole.namespace = whole.namespace.or(unit.namespace);
            whole.kube_version = whole.kube_version.or(unit.kube_version);
        }
        Ok(whole)
    }
}

impl Unit {
    fn named(name: String, content: Rendered) -> Self {
        Self {
            name: Some(name),
            content,
            folders: Vec::new(),
            placement: None,
            has_failed: false,
        }
    }
}

/// The cluster that a unit goes to. An App has already let the request's namespace and version win over its own.
pub fn cluster_of<'o>(unit: &'o Rendered, cluster: Cluster<'o>) -> Cluster<'o> {
    cluster
        .in_namespace(unit.namespace.as_deref())
        .at_version(unit.kube_version)
}

pub fn config_stands_for_folder(config: &str) -> Diagnostic {
    let message = "this config stands for its folder; files that it does not name are not read";
    Diagnostic::new(codes::CONFIG_STANDS_FOR_FOLDER, Severity::Note, message).in_file(config)
}
