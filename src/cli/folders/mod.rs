//! Reads a command's paths, building the folders among them.

mod settings;

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::advice;
use super::codes;
use super::folder_flags::FolderFlags;
use super::follow::{FollowFlags, Shared};
use super::input::STDIN;
use super::invocation::Invocation;
use super::programs::RealPrograms;
use super::progress::Progress;
use super::relocation::Relocation;
use super::tree::DiskTree;
use crate::config;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport, Severity};
use crate::kube::KubeVersion;
use crate::pipeline::codes::INVALID_OPTION;
use crate::pipeline::gather::codes::FOLDER_SEARCHED;
use crate::pipeline::gather::{
    AppFolders, FollowRequest, GatherRequest, Gathered, Templates, add_repository_crds, follow,
    gather, hidden_by_config, keep_cluster,
};
use crate::pipeline::{Coverage, FolderInputs, TargetRequest};
use crate::report::coverage;
use crate::sources::Reuse;
use crate::yaml::Source;

/// Reads the paths of one command.
pub struct PathReader<'r> {
    flags: &'r FolderFlags,
    invocation: &'r Invocation,
    namespace: Option<&'r str>,
    kube_version: KubeVersion,
    /// The namespace for a bundle, if the command can do with any.
    pub bundle_namespace: Option<&'r str>,
    /// A check also looks for CRDs in the whole repository, and for what a kustomization leaves out.
    pub is_for_check: bool,
    following: Option<&'r FollowFlags>,
    /// The folders of pulled charts.
    charts: Vec<PathBuf>,
    stand_ins: Vec<PathBuf>,
    /// It is there when two revisions are read.
    reuse: Option<&'r Reuse>,
    /// It is there while the older of them is read.
    base: Option<&'r Relocation>,
}

/// What a command's paths hold.
#[derive(Default)]
pub struct Inputs {
    /// Files, and the configs and bundles that folders stand for.
    pub named: Vec<Source>,
    pub folders: FolderInputs,
}

impl FolderFlags {
    pub fn reader<'r>(
        &'r self,
        target: &'r TargetRequest,
        invocation: &'r Invocation,
    ) -> PathReader<'r> {
        PathReader {
            flags: self,
            invocation,
            namespace: target.namespace.as_deref(),
            kube_version: target
                .kube_version
                .or(target.usual_version)
                .unwrap_or(KubeVersion::CATALOG),
            bundle_namespace: None,
            is_for_check: false,
            following: None,
            charts: Vec::new(),
            stand_ins: FollowFlags::default().stand_in_files(invocation),
            reuse: None,
            base: None,
        }
    }
}

impl<'r> PathReader<'r> {
    #[must_use]
    pub fn following(self, flags: &'r FollowFlags) -> Self {
        Self {
            following: flags.follow.then_some(flags),
            charts: flags.chart_folders(self.invocation),
            stand_ins: flags.stand_in_files(self.invocation),
            ..self
        }
    }

    /// For one of two revisions, either of which may hold nothing.
    #[must_use]
    pub fn of_revision(self, reuse: &'r Reuse, base: Option<&'r Relocation>) -> Self {
        Self {
            reuse: Some(reuse),
            base,
            ..self
        }
    }

    /// For a command that renders Apps and knows units.
    pub fn inputs(
        &self,
        paths: &[PathBuf],
        templates: Templates,
        diagnostics: &mut Diagnostics,
    ) -> Result<Inputs, Failed> {
        let disk = &self.invocation.disk;
        let mut named = Vec::new();
        let mut gathered = Gathered::default();
        let mut first_tree = None;
        let mut outcome = Ok(());
        for path in paths {
            let mut read = || {
                if self.is_for_check
                    && self.base.is_none()
                    && self.builds(path)
                    && disk.config_in(path).is_some()
                {
                    let tree = DiskTree::at(path, disk).or_report(diagnostics)?;
                    let exclusions = self.exclusions(&tree, diagnostics)?;
                    diagnostics.extend(hidden_by_config(tree.root(), &exclusions, &tree));
                }
                if !self.builds(path) || disk.config_in(path).is_some() {
                    named.extend(disk.desired_sources_with(
                        std::slice::from_ref(path),
                        self.bundle_namespace,
                        diagnostics,
                    )?);
                    return Ok(());
                }
                let tree = DiskTree::at(path, disk).or_report(diagnostics)?;
                let mut found = self.gather(&tree, AppFolders::Rendered, diagnostics)?;
                if found.coverage.searched == 0 {
                    named.append(&mut found.apps);
                }
                gathered.extend(found);
                first_tree.get_or_insert(tree);
                Ok(())
            };
            outcome = read().and(outcome);
        }
        outcome?;
        self.require_chart(&gathered.coverage, diagnostics)?;
        if self.following.is_some() {
            // Only a config needs to stay as the user has named it.
            let is_config = |source: &Source| {
                source.is_generated()
                    || memmem::find(source.bytes(), config::API_VERSION.as_bytes()).is_some()
            };
            for source in named.extract_if(.., |source| !is_config(source)) {
                gathered.add_file(source);
            }
        }
        let mut repositories = std::mem::take(&mut gathered.repositories);
        repositories.dedup();
        let mut folders = gathered.into_inputs(templates);
        if let (Some(flags), Some(first)) = (self.following, paths.first()) {
            self.follow(&mut folders, flags, first, &mut repositories)
                .or_report(diagnostics)?;
            first_tree = first_tree.or(DiskTree::at(Path::new("."), disk).ok());
        }
        if let Some(tree) = first_tree.filter(|_| self.is_for_check) {
            add_repository_crds(
                &mut folders,
                &repositories,
                &self.exclusions(&tree, diagnostics)?,
                &tree,
            );
        }
        if self.is_for_check && self.base.is_none() {
            let advice = advice::after_search(&folders, self.following.is_some());
            folders.messages.extend(advice);
        }
        Ok(Inputs { named, folders })
    }

    fn follow(
        &self,
        inputs: &mut FolderInputs,
        flags: &FollowFlags,
        first: &Path,
        repositories: &mut Vec<PathBuf>,
    ) -> Result<(), Diagnostic> {
        let disk = &self.invocation.disk;
        let shared = Shared {
            namespace: self.namespace,
            kube_version: self.kube_version,
            api_versions: self.api_versions(),
            uses_kustomize: self.flags.use_kustomize && !disk.is_confined(),
        };
        let settings = flags.settings(first, shared, self.invocation, self.base)?;
        let tree = match first.is_relative() && self.base.is_none() {
            true => DiskTree::at(Path::new("."), disk)?,
            false => DiskTree::at(&settings.root, disk)?,
        };
        let own_reuse = Reuse::default();
        let request = FollowRequest {
            settings: &settings,
            tree: &tree,
            programs: &self.programs(),
            reuse: self.reuse.unwrap_or(&own_reuse),
            requires_all: flags.require_all || self.invocation.repository.settings.require_all,
        };
        follow(inputs, &request);
        if repositories.is_empty() {
            repositories.push(settings.root);
        }
        let kept = flags
            .cluster
            .as_ref()
            .map(|name| keep_cluster(inputs, name, &|folder| self.own(folder)));
        // One of two revisions may well lack the cluster.
        kept.filter(|_| self.reuse.is_none()).unwrap_or(Ok(()))
    }

    fn programs(&self) -> RealPrograms<'r> {
        RealPrograms {
            disk: &self.invocation.disk,
            kustomize_arguments: &self.flags.kustomize_arg,
            progress: Progress::start(),
        }
    }

    fn api_versions(&self) -> Vec<String> {
        [
            &self.invocation.repository.settings.api_versions[..],
            &self.flags.api_versions,
        ]
        .concat()
    }

    /// The revision's own copy of a file that a flag names.
    fn own(&self, path: &Path) -> PathBuf {
        self.base.map_or(path.to_owned(), |base| {
            base.in_base(path, &self.invocation.disk)
        })
    }

    /// For a command that takes one stream of manifests, in the order of the paths.
    pub fn sources(
        &self,
        paths: &[PathBuf],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        let mut total = Coverage::default();
        let sources = self.counted_sources(paths, &mut total, diagnostics)?;
        self.require_chart(&total, diagnostics)?;
        diagnostics.extend(search_note(&total));
        Ok(sources)
    }

    /// The same for a flag's paths, beside the command's own.
    pub fn further_sources(
        &self,
        paths: &[PathBuf],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        self.counted_sources(paths, &mut Coverage::default(), diagnostics)
    }

    fn counted_sources(
        &self,
        paths: &[PathBuf],
        total: &mut Coverage,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        let mut sources = Vec::new();
        let mut outcome = Ok(());
        for path in paths {
            let read = match self.folder(path, diagnostics) {
                Ok(Some(gathered)) => {
                    total.add(&gathered.coverage);
                    gathered.into_sources(diagnostics)
                }
                Ok(None) => self.invocation.disk.read_input(path).or_report(diagnostics),
                Err(Failed) => Err(Failed),
            };
            outcome = read.map(|found| sources.extend(found)).and(outcome);
        }
        outcome.map(|()| sources)
    }

    /// What a folder holds for a command that renders no Apps. `None` for a path that is read as it is.
    pub fn folder(
        &self,
        path: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Gathered>, Failed> {
        if !self.builds(path) {
            return Ok(None);
        }
        let tree = DiskTree::at(path, &self.invocation.disk).or_report(diagnostics)?;
        self.gather(&tree, AppFolders::Plain, diagnostics).map(Some)
    }

    fn builds(&self, path: &Path) -> bool {
        !self.flags.no_build && path != Path::new(STDIN) && self.invocation.disk.is_folder(path)
    }

    fn gather(
        &self,
        tree: &DiskTree<'_>,
        apps: AppFolders,
        diagnostics: &mut Diagnostics,
    ) -> Result<Gathered, Failed> {
        let disk = &self.invocation.disk;
        if self.flags.use_kustomize && disk.is_confined() {
            let message = "--use-kustomize cannot be confined, since the real program can read and run anything";
            return Err(diagnostics.fail(Diagnostic::error(INVALID_OPTION, message)));
        }
        for file in &self.flags.values {
            disk.require_present(file).or_report(diagnostics)?;
        }
        let programs = self.programs();
        let request = GatherRequest {
            tree,
            programs: &programs,
            apps,
            exclusions: &self.exclusions(tree, diagnostics)?,
            uses_kustomize: self.flags.use_kustomize,
            reuse: self.reuse,
            looks_beyond_build: self.is_for_check && self.following.is_none(),
            chart_settings: &|chart| self.chart_settings(chart),
            namespace: self.namespace,
            bundle_namespace: self.bundle_namespace,
            kube_version: self.kube_version,
        };
        let gathered = gather(tree.root(), &request);
        if gathered.is_empty() && self.reuse.is_none() {
            return Err(diagnostics.fail(
                nothing_found(&gathered.coverage)
                    .in_file(tree.usual_path(tree.root()).display().to_string()),
            ));
        }
        Ok(gathered)
    }

    fn require_chart(
        &self,
        coverage: &Coverage,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        if self.flags.has_chart_flags()
            && coverage.charts == 0
            && coverage.failed == 0
            && self.base.is_none()
        {
            let message = "--values, --set and --release are for charts, and the input has none";
            return Err(diagnostics.fail(Diagnostic::error(INVALID_OPTION, message)));
        }
        Ok(())
    }
}

fn nothing_found(coverage: &Coverage) -> Diagnostic {
    let passed_over = coverage::sentences(coverage);
    if passed_over.is_empty() {
        return Diagnostic::error(
            codes::EMPTY_FOLDER,
            "this folder holds no .yaml, .yml or .json file",
        );
    }
    let problem = Diagnostic::error(
        codes::EMPTY_FOLDER,
        "this folder holds no manifest, kustomization or chart",
    );
    problem.with_help(format!(
        "{} With --no-build, every file is read.",
        passed_over.join(" ")
    ))
}

/// What a search has found, for a command whose output is not a report.
pub fn search_note(found: &Coverage) -> Option<Diagnostic> {
    let sentences = coverage::sentences(found);
    let is_worth_saying =
        found.searched + found.followed + found.unexpanded > 0 && !sentences.is_empty();
    is_worth_saying.then(|| Diagnostic::new(FOLDER_SEARCHED, Severity::Note, sentences.join(" ")))
}
