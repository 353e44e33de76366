//! Finds and reads `.dryrig.yaml`.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::explain;
use super::relocation::Relocation;
use super::tree::DiskTree;
use crate::config::RepositorySettings;
use crate::diagnostic::{Diagnostics, Failed, OrReport};
use crate::object::Origin;
use crate::path::FieldPath;
use crate::sources::work_tree_of;

pub const SETTINGS_FILE: &str = ".dryrig.yaml";

/// The default is for a run that has no such file.
#[derive(Clone, Default)]
pub struct Repository {
    pub settings: RepositorySettings,
    pub origin: Origin,
    /// The file's folder, as messages name it.
    folder: PathBuf,
    /// The same with its links resolved.
    pub real_folder: PathBuf,
    /// In a base, the newer revision's folder, since the charts and other repositories lie around that one.
    newer_folder: Option<PathBuf>,
    /// In a base, whether its own settings would make other files count than the newer ones do.
    pub selects_other_inputs: bool,
}

impl Repository {
    /// The file is at the root of the work tree that holds `input`. Outside git it is in that folder, or in the working one.
    pub fn around(
        input: &Path,
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let here = Path::new(".");
        let start = input
            .ancestors()
            .chain([here])
            .find(|folder| disk.is_folder(folder));
        let Some(Ok(tree)) = start.map(|folder| DiskTree::at(folder, disk)) else {
            return Ok(Self::default());
        };
        let candidates = match work_tree_of(tree.root(), &tree) {
            Some(root) => vec![root],
            None => vec![tree.root(), tree.working_folder()],
        };
        for real_folder in candidates {
            let file = tree.shortest_path(&real_folder.join(SETTINGS_FILE));
            if disk.is_file(&file) {
                let repository = Self::parsed(&file, real_folder, disk, diagnostics)?;
                repository.check(disk, diagnostics)?;
                return Ok(repository);
            }
        }
        Ok(Self::default())
    }

    /// A base is built with its own values and variables. The rest says how to check, and is as in the newer revision.
    pub fn in_base(newer: &Self, relocation: &Relocation, disk: &Disk) -> Self {
        let has_file = !newer.real_folder.as_os_str().is_empty();
        let real_folder = if has_file {
            relocation.in_base(&newer.real_folder, disk)
        } else {
            relocation.to.clone()
        };
        let file = real_folder.join(SETTINGS_FILE);
        let mut base = Self {
            real_folder,
            newer_folder: Some(newer.folder.clone()),
            ..newer.clone()
        };
        let own = Self::parsed(&file, &base.real_folder, disk, &mut Diagnostics::default());
        let inputs_of = |settings: &RepositorySettings| {
            (
                settings.exclude.clone(),
                settings.sources.clone(),
                settings.stand_ins.clone(),
            )
        };
        base.selects_other_inputs = own
            .as_ref()
            .map(|own| inputs_of(&own.settings))
            .unwrap_or_default()
            != inputs_of(&newer.settings);
        if let Ok(own) = own {
            base.settings.helm = own.settings.helm;
            base.settings.variables.extend(own.settings.variables);
            base.folder = own.folder;
        }
        base
    }

    fn parsed(
        file: &Path,
        real_folder: &Path,
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let source = disk.read_file(file).or_report(diagnostics)?;
        let (settings, origin) = RepositorySettings::read(source, diagnostics)?;
        Ok(Self {
            settings,
            origin,
            folder: file.with_file_name(""),
            real_folder: real_folder.to_owned(),
            newer_folder: None,
            selects_other_inputs: false,
        })
    }

    /// Reports the codes and paths that do not exist, with their lines.
    fn check(&self, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<(), Failed> {
        let settings = &self.settings;
        let mut problems = Vec::new();
        for (key, names) in [("allow", &settings.allow), ("deny", &settings.deny)] {
            for (index, name) in names.iter().enumerate() {
                problems.extend(
                    explain::code_book()
                        .find(name)
                        .err()
                        .map(|problem| (FieldPath::of(key).index(index), problem)),
                );
            }
        }
        let mut paths: Vec<(FieldPath, &String)> = Vec::new();
        paths.extend(
            settings
                .crds
                .iter()
                .enumerate()
                .map(|(index, path)| (FieldPath::of("crds").index(index), path)),
        );
        for (chart, own) in &settings.helm {
            let field = FieldPath::of("helm").key(chart);
            paths.extend(
                own.values
                    .iter()
                    .enumerate()
                    .map(|(index, path)| (field.key("values").index(index), path)),
            );
            paths.push((field, chart));
        }
        for (field, path) in paths {
            problems.extend(
                disk.require_present(&self.path(path))
                    .err()
                    .map(|problem| (field, problem)),
            );
        }
        for (field, problem) in problems {
            diagnostics.push(self.origin.placed(problem, &field));
        }
        diagnostics.check()
    }

    /// The same for a path that git need not track.
    pub fn outside_path(&self, written: &str) -> PathBuf {
        self.newer_folder
            .as_ref()
            .unwrap_or(&self.folder)
            .join(written)
    }

    /// A path of the file, from the working folder.
    pub fn path(&self, written: &str) -> PathBuf {
        self.folder.join(written)
    }
}
