//! What the folders among a command's inputs have given.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::codes::TEMPLATE_NOT_CHECKED;
use super::kustomizations::Attempt;
use crate::data::Form;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::object::{self, Object};
use crate::pipeline::coverage::Coverage;
use crate::pipeline::folder_inputs::{BuiltUnit, FolderInputs, UnitKind};
use crate::sources::WantedChart;
use crate::yaml::{self, Provenance, Source};

#[derive(Default)]
pub struct Gathered {
    pub units: Vec<BuiltUnit>,
    /// Configs, and Apps that stand for bundles.
    pub apps: Vec<Source>,
    pub loose: Vec<Source>,
    /// Where the loose files are, by their names. One that the user has named is not here.
    pub real_paths: HashMap<String, PathBuf>,
    pub unused_components: Vec<PathBuf>,
    pub missing_charts: Vec<WantedChart>,
    /// Files of values in a chart's folder that it was rendered without.
    pub unused_values: Vec<PathBuf>,
    pub templates: Vec<Source>,
    /// The YAML that is no manifest.
    pub others: Vec<Source>,
    /// The messages that are about no single unit.
    pub messages: Diagnostics,
    pub coverage: Coverage,
    /// The work trees, or failing those the folders, in which further CRDs may lie.
    pub repositories: Vec<PathBuf>,
}

/// What a command does with a manifest that is a template.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Templates {
    /// A check can say that it has left one out.
    Warn,
    /// In any other result, objects would be missing.
    Refuse,
}

impl Gathered {
    pub(super) fn add_unit(&mut self, unit: BuiltUnit) {
        self.coverage.count(&unit);
        self.units.push(unit);
    }

    pub fn is_empty(&self) -> bool {
        let has_files =
            !self.apps.is_empty() || !self.loose.is_empty() || !self.templates.is_empty();
        self.units.is_empty() && !has_files && self.coverage.failed == 0
    }

    pub fn extend(&mut self, other: Self) {
        self.units.extend(other.units);
        self.apps.extend(other.apps);
        self.loose.extend(other.loose);
        self.real_paths.extend(other.real_paths);
        self.unused_components.extend(other.unused_components);
        self.missing_charts.extend(other.missing_charts);
        self.unused_values.extend(other.unused_values);
        self.templates.extend(other.templates);
        self.others.extend(other.others);
        self.messages.extend(other.messages);
        self.coverage.add(&other.coverage);
        self.repositories.extend(other.repositories);
    }

    /// Takes a file that the user has named for a loose one, so that it can be followed.
    pub fn add_file(&mut self, source: Source) {
        self.coverage.loose_files += 1;
        self.loose.push(source);
    }

    fn report_templates(&mut self, templates: Templates) {
        let severity = match templates {
            Templates::Warn => Severity::Warning,
            Templates::Refuse => Severity::Error,
        };
        for template in std::mem::take(&mut self.templates) {
            let problem = Diagnostic::new(
                TEMPLATE_NOT_CHECKED,
                severity,
                "this manifest is a template, and is in no chart",
            );
            self.messages.push(
                problem
                    .with_help("leave it out with --exclude")
                    .in_file(template.name()),
            );
        }
    }

    /// For a command that keeps units apart.
    pub fn into_inputs(mut self, templates: Templates) -> FolderInputs {
        self.report_templates(templates);
        let real_paths = &self.real_paths;
        let form = Form::for_input(self.loose.iter().map(|file| file.bytes().len()).sum());
        let read = |source: Source| {
            let name = source.name().to_owned();
            let found_at = real_paths.get(&name).cloned();
            Attempt::of(|messages| object::read_all_as([source], form, messages)).into_unit(
                name,
                UnitKind::File,
                found_at,
            )
        };
        let loose: Vec<BuiltUnit> = match self.loose.len() {
            0..=3 => self.loose.into_iter().map(read).collect(),
            _ => self.loose.into_par_iter().map(read).collect(),
        };
        self.coverage.loose_files = 0;
        for file in &loose {
            self.coverage.count(file);
        }
        FolderInputs {
            units: self.units,
            apps: self.apps,
            loose,
            messages: self.messages,
            coverage: self.coverage,
            unused_components: self.unused_components,
            missing_charts: self.missing_charts,
            unused_values: self.unused_values,
            ..FolderInputs::default()
        }
    }

    /// For a command that takes one stream. Loose files stay as they are written.
    pub fn into_sources(mut self, diagnostics: &mut Diagnostics) -> Result<Vec<Source>, Failed> {
        self.report_templates(Templates::Refuse);
        let built = FolderInputs {
            units: self.units,
            messages: self.messages,
            ..FolderInputs::default()
        };
        let mut sources = unit_sources(built, diagnostics)?;
        sources.extend(self.apps.into_iter().chain(self.loose));
        Ok(sources)
    }
}

/// Each unit and each loose file as one text. It fails if any of them has.
pub fn unit_sources(
    mut inputs: FolderInputs,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Source>, Failed> {
    let messages = inputs.take_messages();
    let outcome = messages.check();
    diagnostics.extend(messages);
    outcome?;
    let units = inputs.units.into_iter().chain(inputs.loose);
    Ok(units
        .map(|unit| source_of(unit.name, &unit.objects))
        .collect())
}

/// Built objects as text, whose messages still point at the files that wrote them.
fn source_of(name: String, objects: &[Object]) -> Source {
    let mut text = String::new();
    let mut origins: Vec<Arc<dyn Provenance>> = Vec::with_capacity(objects.len());
    for object in objects {
        if !origins.is_empty() {
            text.push_str("---\n");
        }
        yaml::emit(&object.view().value(), &mut text);
        origins.push(Arc::new(object.origin().clone()));
    }
    Source::built(name, text, origins)
}
