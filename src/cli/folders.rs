//! The flags that say how folders are read, and the reading of a command's paths with them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;

use super::codes;
use super::input::STDIN;
use super::invocation::Invocation;
use super::programs::RealPrograms;
use super::progress::Progress;
use super::tree::DiskTree;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport, Severity};
use crate::kube::KubeVersion;
use crate::path::{FieldPath, clean};
use crate::pipeline::codes::INVALID_OPTION;
use crate::pipeline::gather::codes::FOLDER_SEARCHED;
use crate::pipeline::gather::{
    AppFolders, ChartSettings, Exclusions, GatherRequest, Gathered, Templates, gather,
};
use crate::pipeline::{Coverage, FolderInputs, TargetRequest};
use crate::report::coverage;
use crate::yaml::Source;

#[derive(Default, clap::Args)]
pub struct FolderFlags {
    /// Read a folder's .yaml, .yml and .json files as they are, and build nothing
    #[arg(long, help_heading = "Folders", conflicts_with_all = ["exclude", "use_kustomize", "values", "set", "release"])]
    pub no_build: bool,
    /// Leave these paths out of a search, written as in a .gitignore; may be repeated
    #[arg(long, value_name = "PATTERN", help_heading = "Folders")]
    exclude: Vec<String>,
    /// Build kustomizations with the real kustomize, which may use the network and Helm
    #[arg(long, help_heading = "Folders")]
    use_kustomize: bool,
    /// A further flag for the real kustomize, such as --enable-alpha-plugins; may be repeated
    #[arg(
        long,
        value_name = "FLAG",
        allow_hyphen_values = true,
        requires = "use_kustomize",
        help_heading = "Folders"
    )]
    kustomize_arg: Vec<OsString>,
    /// File of values for a chart; may be repeated
    #[arg(long, value_name = "FILE", help_heading = "Folders")]
    values: Vec<PathBuf>,
    /// A value for a chart, as for Helm; may be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Folders")]
    set: Vec<String>,
    /// Name of a chart's release [default: release-name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), help_heading = "Folders")]
    release: Option<String>,
}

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
        }
    }

    fn has_chart_flags(&self) -> bool {
        !self.values.is_empty() || !self.set.is_empty() || self.release.is_some()
    }
}

impl PathReader<'_> {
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
        let folders = match first_tree.filter(|_| self.is_for_check) {
            Some(tree) => gathered.into_inputs_with_crds(
                templates,
                &self.exclusions(&tree, diagnostics)?,
                &tree,
            ),
            None => gathered.into_inputs(templates),
        };
        Ok(Inputs { named, folders })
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
        let programs = RealPrograms {
            disk,
            kustomize_arguments: &self.flags.kustomize_arg,
            progress: Progress::start(),
        };
        let request = GatherRequest {
            tree,
            programs: &programs,
            apps,
            exclusions: &self.exclusions(tree, diagnostics)?,
            uses_kustomize: self.flags.use_kustomize,
            looks_beyond_build: self.is_for_check,
            chart_settings: &|chart| self.chart_settings(chart),
            namespace: self.namespace,
            bundle_namespace: self.bundle_namespace,
            kube_version: self.kube_version,
        };
        let gathered = gather(tree.root(), &request);
        if gathered.is_empty() {
            return Err(diagnostics.fail(
                nothing_found(&gathered.coverage)
                    .in_file(tree.usual_path(tree.root()).display().to_string()),
            ));
        }
        Ok(gathered)
    }

    /// A flag's pattern counts from the searched folder and from the working one.
    fn exclusions(
        &self,
        tree: &DiskTree<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Exclusions, Failed> {
        let repository = &self.invocation.repository;
        let mut exclusions = Exclusions::default();
        for folder in [tree.root(), tree.working_folder()] {
            if let Err((_, cause)) = exclusions.add(folder, &self.flags.exclude) {
                return Err(diagnostics.fail(Diagnostic::error(
                    INVALID_OPTION,
                    format!("--exclude: {cause}"),
                )));
            }
        }
        if let Err((position, cause)) =
            exclusions.add(&repository.real_folder, &repository.settings.exclude)
        {
            let field = FieldPath::of("exclude").index(position);
            return Err(diagnostics.fail(repository.origin.error(INVALID_OPTION, &field, cause)));
        }
        Ok(exclusions)
    }

    /// The repository's settings for the chart, and then the flags, which win by coming later.
    fn chart_settings(&self, chart: &Path) -> ChartSettings {
        let repository = &self.invocation.repository;
        let mut own = repository.settings.helm.iter();
        let own = own.find(|(folder, _)| clean(&repository.real_folder.join(folder)) == chart);
        let own = own.map(|(_, own)| own.clone()).unwrap_or_default();
        let own_values = own.values.iter().map(|file| repository.path(file));
        ChartSettings {
            release: self.flags.release.clone().or(own.release),
            values: own_values
                .chain(self.flags.values.iter().cloned())
                .collect(),
            set: [own.set, self.flags.set.clone()].concat(),
        }
    }

    fn require_chart(
        &self,
        coverage: &Coverage,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        if self.flags.has_chart_flags() && coverage.charts == 0 && coverage.failed == 0 {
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
    let is_worth_saying = found.searched > 0 && !sentences.is_empty();
    is_worth_saying.then(|| Diagnostic::new(FOLDER_SEARCHED, Severity::Note, sentences.join(" ")))
}
