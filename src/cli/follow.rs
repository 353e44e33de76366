//! The flags of `--follow`, and the settings that they make together with `.dryrig.yaml`.

use std::path::{Path, PathBuf};

use super::git::WorkTree;
use super::invocation::Invocation;
use super::relocation::Relocation;
use super::tree::{real_path, repository_root};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::gitops::FollowSettings;
use crate::kube::KubeVersion;
use crate::object;

const HEADING: &str = "Flux and Argo CD";

#[derive(Default, clap::Args)]
pub struct FollowFlags {
    /// Also build what Flux Kustomizations, HelmReleases, Applications and ApplicationSets point at
    #[arg(long, help_heading = HEADING, conflicts_with = "no_build")]
    pub follow: bool,
    /// A local checkout of another repository that the objects point at; may be repeated
    #[arg(long, value_name = "NAME_OR_URL=DIR", value_parser = parse_source, requires = "follow", help_heading = HEADING)]
    source: Vec<(String, PathBuf)>,
    /// A folder of pulled charts, which `dryrig script charts` fills; may be repeated
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub charts: Vec<PathBuf>,
    /// The value of a Flux variable that is not defined in the repository; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair, requires = "follow", help_heading = HEADING)]
    var: Vec<(String, String)>,
    /// Stand-ins for the ConfigMaps and Secrets that exist only in the cluster, to be read but not deployed; may be repeated
    #[arg(long, value_name = "FILE", requires = "follow", help_heading = HEADING)]
    stand_in: Vec<PathBuf>,
    /// Fail on anything that cannot be followed in full
    #[arg(long, requires = "follow", help_heading = HEADING)]
    pub require_all: bool,
    /// Keep only the objects that are deployed to this cluster
    #[arg(long, value_name = "NAME", requires = "follow", help_heading = HEADING)]
    pub cluster: Option<String>,
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn parse_source(text: &str) -> Result<(String, PathBuf), &'static str> {
    parse_pair(text).map(|(name, folder)| (name, folder.into()))
}

/// What following takes from a command's other flags.
pub struct Shared<'s> {
    pub namespace: Option<&'s str>,
    pub kube_version: KubeVersion,
    pub api_versions: Vec<String>,
    pub uses_kustomize: bool,
}

impl FollowFlags {
    /// The folders of pulled charts, as the user has written them. The flags come first.
    pub fn chart_folders(&self, invocation: &Invocation) -> Vec<PathBuf> {
        let repository = &invocation.repository;
        let usual = repository
            .settings
            .charts
            .iter()
            .map(|folder| repository.outside_path(folder));
        self.charts.iter().cloned().chain(usual).collect()
    }

    pub fn stand_in_files(&self, invocation: &Invocation) -> Vec<PathBuf> {
        let repository = &invocation.repository;
        let usual = repository
            .settings
            .stand_ins
            .iter()
            .map(|file| repository.outside_path(file));
        self.stand_in.iter().cloned().chain(usual).collect()
    }

    pub fn settings(
        &self,
        first_input: &Path,
        shared: Shared<'_>,
        invocation: &Invocation,
        base: Option<&Relocation>,
    ) -> Result<FollowSettings, Diagnostic> {
        let Invocation {
            disk, repository, ..
        } = invocation;
        let (root, origin) = match base {
            Some(base) => (base.to.clone(), base.origin.clone()),
            None => {
                let (root, is_work_tree) = repository_root(first_input, disk)?;
                let origin = is_work_tree.then(|| WorkTree(&root).origin()).flatten();
                (root, origin)
            }
        };
        let own = |path: &Path| {
            real_path(
                &base.map_or(path.to_owned(), |base| base.in_base(path, disk)),
                disk,
            )
        };
        let mut sources = Vec::new();
        let usual = repository
            .settings
            .sources
            .iter()
            .map(|(key, folder)| (key.clone(), repository.outside_path(folder)));
        for (key, folder) in self.source.iter().cloned().chain(usual) {
            disk.require_present(&folder)?;
            sources.push((key, own(&folder)?));
        }
        let mut charts = Vec::new();
        for folder in self.chart_folders(invocation) {
            charts.extend([real_path(&folder, disk)?, own(&folder)?]);
        }
        charts.dedup();
        let in_revision =
            |file: PathBuf| base.map_or(file.clone(), |base| base.in_base(&file, disk));
        let files: Vec<PathBuf> = self
            .stand_in_files(invocation)
            .into_iter()
            .map(in_revision)
            .collect();
        let mut messages = Diagnostics::default();
        let files = disk.sources(&files, &mut messages);
        let stand_ins = files.and_then(|files| object::read_all(files, &mut messages));
        if let Some(problem) = messages
            .into_iter()
            .find(|message| message.severity() == Severity::Error)
        {
            return Err(problem);
        }
        let mut variables = repository.settings.variables.clone();
        variables.extend(self.var.iter().cloned());
        Ok(FollowSettings {
            root,
            origin,
            sources,
            charts,
            variables,
            stand_ins: stand_ins.unwrap_or_default(),
            namespace: shared.namespace.unwrap_or("default").to_owned(),
            kube_version: shared.kube_version,
            api_versions: shared.api_versions,
            uses_kustomize: shared.uses_kustomize,
        })
    }
}
