//! What the folders among a command's inputs have given.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::codes::TEMPLATE_NOT_CHECKED;
use super::crds::crds_for;
use super::ignores::Exclusions;
use super::kustomizations::Attempt;
use super::surroundings::FileTree;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::object::{self, Object};
use crate::pipeline::folder_inputs::{BuiltUnit, Coverage, FolderInputs, LooseFile};
use crate::yaml::{self, Provenance, Source};

#[derive(Default)]
pub struct Gathered {
    pub units: Vec<BuiltUnit>,
    /// Configs, and Apps that stand for bundles.
    pub apps: Vec<Source>,
    pub loose: Vec<Source>,
    pub templates: Vec<Source>,
    /// The YAML that is no manifest.
    pub others: Vec<Source>,
    /// Warnings, and an error for each thing that could not be built or read.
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
    pub(super) fn add_unit(&mut self, name: String, attempt: Attempt) {
        self.messages.extend(attempt.messages);
        match attempt.objects {
            Ok(objects) => self.units.push(BuiltUnit::new(name, objects)),
            Err(Failed) => self.coverage.failed += 1,
        }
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
        self.templates.extend(other.templates);
        self.others.extend(other.others);
        self.messages.extend(other.messages);
        self.coverage.add(&other.coverage);
        self.repositories.extend(other.repositories);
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
        let read = |source: Source| {
            let name = source.name().to_owned();
            (
                name,
                Attempt::of(|messages| object::read_all([source], messages)),
            )
        };
        let attempts: Vec<(String, Attempt)> = match self.loose.len() {
            0..=3 => self.loose.into_iter().map(read).collect(),
            _ => self.loose.into_par_iter().map(read).collect(),
        };
        let mut loose = Vec::new();
        for (name, attempt) in attempts {
            self.messages.extend(attempt.messages);
            match attempt.objects {
                Ok(objects) => loose.push(LooseFile { name, objects }),
                Err(Failed) => self.coverage.failed += 1,
            }
        }
        FolderInputs {
            units: self.units,
            apps: self.apps,
            loose,
            crds: Vec::new(),
            messages: self.messages.distinct(),
            coverage: self.coverage,
        }
    }

    /// As [`Self::into_inputs`], with the repository's CRDs for the kinds that lack one.
    pub fn into_inputs_with_crds(
        mut self,
        templates: Templates,
        exclusions: &Exclusions,
        tree: &dyn FileTree,
    ) -> FolderInputs {
        let mut repositories = std::mem::take(&mut self.repositories);
        repositories.dedup();
        let mut inputs = self.into_inputs(templates);
        for root in repositories {
            let found = crds_for(inputs.objects(), &root, exclusions, tree);
            inputs.crds.extend(found);
        }
        inputs
    }

    /// For a command that takes one stream. Loose files stay as they are written.
    pub fn into_sources(mut self, diagnostics: &mut Diagnostics) -> Result<Vec<Source>, Failed> {
        self.report_templates(Templates::Refuse);
        let outcome = self.messages.check();
        diagnostics.extend(self.messages.distinct());
        outcome?;
        let built = self
            .units
            .into_iter()
            .map(|unit| source_of(unit.name, &unit.objects));
        Ok(built.chain(self.apps).chain(self.loose).collect())
    }
}

/// Built objects as text, whose messages still point at the files that wrote them.
fn source_of(name: String, objects: &[Object]) -> Source {
    let mut text = String::new();
    let mut origins: Vec<Arc<dyn Provenance>> = Vec::with_capacity(objects.len());
    for object in objects {
        if !origins.is_empty() {
            text.push_str("---\n");
        }
        yaml::emit(object.body(), &mut text);
        origins.push(Arc::new(object.origin().clone()));
    }
    Source::built(name, text, origins)
}
