//! Reads one folder: as the kustomization or the chart that it is, or by searching it.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::beyond_build;
use super::classify::{FileKind, classify};
use super::gathered::Gathered;
use super::kustomizations::{Attempt, build_with_program, roots_among};
use super::unlisted::{Standing, Usage, misnamed_warning, unlisted_warning};
pub use super::walk::AppFolders;
use super::walk::{Findings, FolderKind, FoundFile, is_manifest_name, kind_of, walk};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::kube::KubeVersion;
use crate::kustomize::{Forest, Found};
use crate::object::Object;
use crate::pipeline::desired::FOLDER_CONFIG;
use crate::pipeline::folder_inputs::UnitKind;
use crate::render::bundle;
use crate::sources::{self, ChartOutput, ChartSettings, Recording, Reuse, Shelf, WantedChart};
use crate::sources::{Exclusions, IgnoreFiles};
use crate::sources::{FileTree, HelmCall, Programs, work_tree_of};
use crate::yaml::Source;

pub struct GatherRequest<'r> {
    pub tree: &'r dyn FileTree,
    pub programs: &'r dyn Programs,
    pub apps: AppFolders,
    pub exclusions: &'r Exclusions,
    pub uses_kustomize: bool,
    /// What another revision has built.
    pub reuse: Option<&'r Reuse>,
    /// Whether to look below a named kustomization for what its build leaves out.
    pub looks_beyond_build: bool,
    /// Gives the settings for the chart in a folder.
    pub chart_settings: &'r (dyn Fn(&Path) -> ChartSettings + Sync),
    pub namespace: Option<&'r str>,
    /// The namespace for a bundle, if the command can do with any.
    pub bundle_namespace: Option<&'r str>,
    pub kube_version: KubeVersion,
}

/// `folder` has its links resolved.
pub fn gather(folder: &Path, request: &GatherRequest<'_>) -> Gathered {
    let tree = request.tree;
    let named = vec![folder.to_owned()];
    let kind = kind_of(folder, request.apps, tree);
    let mut findings = Findings::default();
    match kind {
        FolderKind::App => findings.apps = named,
        FolderKind::Bundle => findings.bundles = named,
        FolderKind::Kustomization => findings.kustomizations = named,
        FolderKind::Chart => findings.charts = named,
        FolderKind::Plain => findings = walk(folder, request.apps, request.exclusions, tree),
    }
    let mut run = Gathering {
        request,
        folder,
        is_search: kind == FolderKind::Plain,
        usage: Usage::default(),
        gathered: Gathered::default(),
    };
    run.gathered
        .repositories
        .push(work_tree_of(folder, tree).unwrap_or(folder).to_owned());
    run.gathered.coverage.searched = usize::from(run.is_search);
    run.gathered.coverage.ignored = findings.ignored;
    run.gathered.coverage.failed = findings.failures.len();
    run.gathered.messages.extend(findings.failures);
    run.apps(&findings.apps, &findings.bundles);
    findings
        .files
        .extend(run.kustomizations(&findings.kustomizations));
    run.charts(&findings.charts);
    run.files(findings.files);
    run.unannotated_bundle(folder);
    run.gathered
}

/// To be compared with another revision, a chart is read first, so that Helm need not run twice on the same files.
fn render_chart(
    chart: &Path,
    settings: &ChartSettings,
    request: &GatherRequest<'_>,
    missing: &mut Vec<WantedChart>,
    messages: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let tree = request.tree;
    let mut call = HelmCall::of_settings(chart, settings, request.namespace, request.kube_version);
    if request.reuse.is_some() || !settings.dependency_folders.is_empty() {
        let mut content = sources::read_files(chart, tree).or_report(messages)?;
        let shelf = Shelf::read(&settings.dependency_folders, tree);
        *missing =
            sources::supply_dependencies(&mut content, chart, &shelf, tree).or_report(messages)?;
        call.content = Some(content);
    }
    call.render(tree, request.programs, request.reuse, messages)
        .map(ChartOutput::into_objects)
}

/// Whether a chart's file is named like `values-prod.yaml`, which Helm reads only when it is asked to.
fn is_further_values(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.contains("values") && !matches!(&*name, "values.yaml" | "values.schema.json")
}

struct Gathering<'g> {
    request: &'g GatherRequest<'g>,
    folder: &'g Path,
    is_search: bool,
    usage: Usage,
    gathered: Gathered,
}

impl Gathering<'_> {
    fn fail(&mut self, problem: Diagnostic) {
        self.gathered.coverage.failed += 1;
        self.gathered.messages.push(problem);
    }

    fn apps(&mut self, configs: &[PathBuf], bundles: &[PathBuf]) {
        let tree = self.request.tree;
        for folder in configs {
            match tree.read(&folder.join(FOLDER_CONFIG)) {
                Ok(config) => self.gathered.apps.push(config),
                Err(problem) => self.fail(problem),
            }
        }
        for folder in bundles {
            self.gathered.apps.push(bundle::app_for(
                Path::new(&tree.name(folder)),
                self.request.bundle_namespace,
            ));
        }
    }

    /// Outside a search, it returns the files beside the kustomizations that it has read.
    fn kustomizations(&mut self, found: &[PathBuf]) -> Vec<FoundFile> {
        let GatherRequest { tree, programs, .. } = *self.request;
        let recording = Recording::of(tree);
        let forest = Forest::read(found, &recording);
        let roots = if self.is_search {
            roots_among(found, &forest)
        } else {
            found.to_vec()
        };
        programs.expect_units(roots.len());
        let attempts = match self.request.uses_kustomize {
            true => build_with_program(&roots, tree, programs),
            false => self.build_in_process(&roots, &forest),
        };
        for (root, attempt) in roots.iter().zip(attempts) {
            if attempt.objects.is_err() || self.request.uses_kustomize {
                self.usage.add_unbuilt(root, &forest);
            }
            self.add_unit(root, UnitKind::Kustomization, attempt);
        }
        let used: HashSet<&Path> = roots
            .iter()
            .flat_map(|root| forest.folders_used_by(root))
            .collect();
        let unused = found
            .iter()
            .filter(|folder| !used.contains(folder.as_path()));
        self.gathered.unused_components = unused.cloned().collect();
        self.gathered.coverage.unused_components = self.gathered.unused_components.len();
        let mut all: Vec<&Path> = used
            .into_iter()
            .chain(found.iter().map(PathBuf::as_path))
            .collect();
        all.sort();
        all.dedup();
        self.usage.add(&all, &forest);
        self.usage.add_paths(recording.take());
        // After a failure, or with the real program, it is not known what plugins' configs have read.
        if self.is_search || self.request.uses_kustomize || self.gathered.coverage.failed > 0 {
            return Vec::new();
        }
        if let ([root], true) = (found, self.request.looks_beyond_build) {
            let below = walk(root, self.request.apps, self.request.exclusions, tree);
            let unread = beyond_build::unread(below, &all, &self.usage, tree);
            self.gathered.coverage.beyond_build = unread.len();
            self.gathered
                .messages
                .extend(beyond_build::warning(root, &unread, tree));
        }
        all.iter()
            .flat_map(|folder| self.files_in(folder))
            .collect()
    }

    fn build_in_process(&self, roots: &[PathBuf], forest: &Forest<'_>) -> Vec<Attempt> {
        let programs = self.request.programs;
        let on_built = || programs.unit_built();
        let name_of = |root: &Path| {
            root.strip_prefix(self.folder)
                .unwrap_or(root)
                .display()
                .to_string()
        };
        let built = match self.request.reuse {
            Some(reuse) => reuse.build(forest, roots, &name_of, &on_built),
            None => forest.build(roots, &on_built),
        };
        built.into_iter().map(Attempt::of_build).collect()
    }

    fn add_unit(&mut self, folder: &Path, kind: UnitKind, attempt: Attempt) {
        let found_at = self.is_search.then(|| folder.to_owned());
        self.gathered
            .add_unit(attempt.into_unit(self.request.tree.name(folder), kind, found_at));
    }

    fn files_in(&self, folder: &Path) -> Vec<FoundFile> {
        let mut files = Vec::new();
        for entry in self.request.tree.list(folder, folder).unwrap_or_default() {
            if let Ok(Found::File(real)) = entry.found
                && is_manifest_name(&entry.path)
                && !self.request.exclusions.excludes(&entry.path, false)
            {
                files.push(FoundFile {
                    path: entry.path,
                    real,
                });
            }
        }
        files
    }

    fn charts(&mut self, found: &[PathBuf]) {
        let request = self.request;
        let mut charts: Vec<&PathBuf> = found.iter().collect();
        if self.is_search {
            let mut unwanted = HashSet::default();
            for chart in found {
                let description = sources::description(chart, request.tree);
                unwanted.extend(sources::local_dependencies(chart, &description));
                unwanted.extend((description["type"] == "library").then(|| chart.clone()));
            }
            charts.retain(|chart| !unwanted.contains(*chart) && !self.usage.covers(chart));
        }
        request.programs.expect_units(charts.len());
        let settings: Vec<ChartSettings> = charts
            .iter()
            .map(|chart| (request.chart_settings)(chart))
            .collect();
        let render = |(chart, settings): (&&PathBuf, &ChartSettings)| {
            let mut missing = Vec::new();
            let attempt = Attempt::of(|messages| {
                render_chart(chart, settings, request, &mut missing, messages)
            });
            request.programs.unit_built();
            (attempt, missing)
        };
        let attempts: Vec<(Attempt, Vec<WantedChart>)> = match charts.len() {
            0 | 1 => charts.iter().zip(&settings).map(render).collect(),
            _ => charts.par_iter().zip(&settings).map(render).collect(),
        };
        if request.reuse.is_some() {
            for (chart, settings) in charts.iter().zip(&settings) {
                let mut files = self.files_in(chart);
                files.retain(|file| {
                    is_further_values(&file.path) && !settings.values.contains(&file.real)
                });
                self.gathered
                    .unused_values
                    .extend(files.into_iter().map(|file| file.real));
            }
        }
        for (chart, (attempt, missing)) in charts.iter().zip(attempts) {
            self.gathered.missing_charts.extend(missing);
            self.add_unit(chart, UnitKind::Chart, attempt);
        }
    }

    fn files(&mut self, mut files: Vec<FoundFile>) {
        let tree = self.request.tree;
        files.retain(|file| self.usage.standing_of(file) != Standing::Listed);
        let read = |file: &FoundFile| {
            tree.read(&file.path)
                .map(|source| (classify(&source), source))
        };
        let read: Vec<Result<(FileKind, Source), Diagnostic>> = match files.len() {
            0..=15 => files.iter().map(read).collect(),
            _ => files.par_iter().map(read).collect(),
        };
        let mut folders = HashSet::default();
        for (file, read) in files.iter().zip(&read) {
            if matches!(read, Ok((FileKind::Manifest, _)))
                && self.usage.standing_of(file) == Standing::Unlisted
            {
                folders.extend(file.real.parent());
            }
        }
        self.usage.add_from_above(&folders, tree);
        for (file, read) in files.iter().zip(read) {
            match read {
                Ok((kind, source)) => self.file(file, kind, source),
                Err(problem) if self.is_search => self.fail(problem),
                Err(_) => {}
            }
        }
    }

    fn file(&mut self, file: &FoundFile, kind: FileKind, source: Source) {
        let standing = self.usage.standing_of(file);
        let is_ignored = !self.is_search
            && standing == Standing::Unlisted
            && kind != FileKind::Other
            && self.is_ignored_by_git(file);
        let gathered = &mut self.gathered;
        match (kind, standing) {
            (_, Standing::Listed) => {}
            _ if is_ignored => {}
            (FileKind::Other, _) if !self.is_search => {}
            (FileKind::Other, _) => {
                gathered
                    .messages
                    .extend(misnamed_warning(&file.path, source.name()));
                gathered.coverage.other_files += 1;
                gathered.others.push(source);
            }
            (_, Standing::Unknown) => gathered.coverage.perhaps_unlisted += 1,
            (_, Standing::Unlisted) => {
                gathered.coverage.unlisted += 1;
                gathered.messages.push(unlisted_warning(source.name()));
            }
            (FileKind::Template, Standing::Loose) => {
                gathered.coverage.templates += 1;
                gathered.templates.push(source);
            }
            (FileKind::Manifest, Standing::Loose) => {
                gathered.coverage.loose_files += 1;
                gathered
                    .real_paths
                    .insert(source.name().to_owned(), file.real.clone());
                gathered.loose.push(source);
            }
        }
    }

    /// For a file that no search has come upon.
    fn is_ignored_by_git(&self, file: &FoundFile) -> bool {
        let tree = self.request.tree;
        let folder = file.path.parent().unwrap_or(&file.path);
        let mut ignore_files = IgnoreFiles::above(folder, work_tree_of(folder, tree), tree);
        ignore_files.enter(folder, folder, ".gitignore", tree);
        ignore_files.ignores(&file.path, false)
    }

    /// An older bundle has no annotations, and is known by its ClusterServiceVersion.
    fn unannotated_bundle(&mut self, folder: &Path) {
        let gathered = &mut self.gathered;
        let has_only_files =
            gathered.units.is_empty() && gathered.apps.is_empty() && gathered.coverage.failed == 0;
        if self.request.apps == AppFolders::Plain || !self.is_search || !has_only_files {
            return;
        }
        let name = PathBuf::from(self.request.tree.name(folder));
        let files: Vec<&Source> = gathered
            .loose
            .iter()
            .chain(&gathered.templates)
            .chain(&gathered.others)
            .collect();
        if bundle::is_bundle(&name, &files) {
            *gathered = Gathered {
                apps: vec![bundle::app_for(&name, self.request.bundle_namespace)],
                ..Gathered::default()
            };
        }
    }
}
