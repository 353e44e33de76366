//! Finds the chart of a release, in a repository or among those that the user has pulled.

use std::path::{Path, PathBuf};

use super::task::{Step, Task};
use crate::diagnostic::Diagnostics;
use crate::ecosystem::placement::ChartVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::sources::{self, ChartContent, ChartOutput, FileTree, HelmCall, WantedChart};

const PULL_HELP: &str = "give a folder that holds it with --charts; `dryrig script charts` prints the commands that fill one";

pub struct Chart {
    path: PathBuf,
    /// It is `None` for an archive that Helm can take as it is.
    content: Option<ChartContent>,
}

impl Chart {
    pub fn from_shelf(task: &mut Task<'_>, wanted: WantedChart, field: &FieldPath) -> Step<Self> {
        let context = task.context;
        let Some(found) = context.shelf.find(&wanted) else {
            return Err(not_at_hand(task, vec![wanted], field));
        };
        // The chart's repository may have a higher version in the range by now.
        if wanted.is_range() {
            task.note_revision(&wanted.version);
            task.findings.missing_charts.push(wanted);
        }
        if !found.is_archive {
            return Self::from_folder(task, &found.path, context.tree, field);
        }
        task.findings.placement.chart = Some(ChartVersion {
            name: found.name.clone(),
            version: found.version.clone(),
        });
        Ok(Self {
            path: found.path.clone(),
            content: None,
        })
    }

    pub fn from_folder(
        task: &mut Task<'_>,
        folder: &Path,
        tree: &dyn FileTree,
        field: &FieldPath,
    ) -> Step<Self> {
        let description = sources::description(folder, tree);
        let [name, version] = ["name", "version"].map(|key| description[key].text().to_owned());
        task.findings.placement.chart = Some(ChartVersion { name, version });
        let mut content = sources::read_files(folder, tree)?;
        let missing =
            sources::supply_dependencies(&mut content, folder, &task.context.shelf, tree)?;
        if !missing.is_empty() {
            return Err(not_at_hand(task, missing, field));
        }
        Ok(Self {
            path: folder.to_owned(),
            content: Some(content),
        })
    }

    /// The chart's files, to be read or changed.
    pub fn content(&mut self, task: &Task<'_>) -> Step<&mut ChartContent> {
        if self.content.is_none() {
            let archived = sources::read_archive(&self.path, task.context.tree)?;
            // An archive holds one folder, which is named after the chart.
            let inside = archived
                .into_iter()
                .map(|(path, bytes)| (path.iter().skip(1).collect(), bytes));
            self.content = Some(inside.collect());
        }
        Ok(self.content.get_or_insert_default())
    }

    pub fn into_call(self, release: &str, namespace: &str, task: &Task<'_>) -> HelmCall {
        let settings = task.context.settings;
        let mut call = HelmCall::new(&self.path, release, namespace, settings.kube_version);
        call.content = self.content;
        call.arguments.extend(
            settings
                .api_versions
                .iter()
                .map(|api| format!("--api-versions={api}")),
        );
        call
    }
}

pub fn render(call: &HelmCall, task: &mut Task<'_>) -> Step<ChartOutput> {
    let context = task.context;
    task.passed(|messages: &mut Diagnostics| {
        call.render(
            context.tree,
            context.programs,
            Some(context.reuse),
            messages,
        )
    })
}

fn not_at_hand(
    task: &mut Task<'_>,
    wanted: Vec<WantedChart>,
    field: &FieldPath,
) -> super::task::Stop {
    let named = |chart: &WantedChart| {
        format!(
            "`{}`",
            format!("{} {}", chart.name, chart.version).trim_end()
        )
    };
    let names: Vec<String> = wanted.iter().map(named).collect();
    task.findings.missing_charts.extend(wanted);
    task.gap(
        field,
        &format!("the chart {} was not found", names.join(" and ")),
        PULL_HELP,
    )
}

/// The events of an object that is a Helm hook.
pub fn hook_events(object: &Object) -> Option<impl Iterator<Item = &str>> {
    Some(
        object
            .annotation(crate::ecosystem::markers::HELM_HOOK)?
            .split(',')
            .map(str::trim),
    )
}
