//! What the flags and the repository's settings together say about a search and about a chart.

use std::path::Path;

use super::PathReader;
use crate::cli::tree::{DiskTree, real_path};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::path::{FieldPath, clean};
use crate::pipeline::codes::INVALID_OPTION;
use crate::sources::{ChartSettings, Exclusions};

impl PathReader<'_> {
    /// A flag's pattern counts from the searched folder and from the working one.
    pub(super) fn exclusions(
        &self,
        tree: &DiskTree<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Exclusions, Failed> {
        let repository = &self.invocation.repository;
        let mut exclusions = Exclusions::default();
        for folder in [tree.root(), &self.own(tree.working_folder())] {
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
        // Pulled charts are rendered by the releases that name them, and stand-ins are never deployed.
        for path in self.charts.iter().chain(&self.stand_ins) {
            exclusions.add_path(
                real_path(&self.own(path), &self.invocation.disk).or_report(diagnostics)?,
            );
        }
        Ok(exclusions)
    }

    /// The repository's settings for the chart, and then the flags, which win by coming later.
    pub(super) fn chart_settings(&self, chart: &Path) -> ChartSettings {
        let repository = &self.invocation.repository;
        let mut own = repository.settings.helm.iter();
        let own = own.find(|(folder, _)| clean(&repository.real_folder.join(folder)) == chart);
        let own = own.map(|(_, own)| own.clone()).unwrap_or_default();
        let own_values = own.values.iter().map(|file| repository.path(file));
        let pulled = self
            .charts
            .iter()
            .filter_map(|folder| real_path(folder, &self.invocation.disk).ok());
        let newer = self
            .base
            .and_then(|base| base.in_newer(&chart.join("charts")));
        ChartSettings {
            release: self.flags.release.clone().or(own.release),
            values: own_values
                .chain(self.flags.values.iter().cloned())
                .map(|file| real_path(&self.own(&file), &self.invocation.disk).unwrap_or(file))
                .collect(),
            set: [own.set, self.flags.set.clone()].concat(),
            api_versions: self.api_versions(),
            dependency_folders: pulled.chain(newer).collect(),
        }
    }
}
