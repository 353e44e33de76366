//! Builds one kustomization on top of its bases, in kustomize's order of operations.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::build_metadata::{ORIGIN, Record, Trail};
use super::codes::{INVALID_KUSTOMIZATION, KUSTOMIZE_PATH};
use super::config::{Placed, placed};
use super::files::{Files, Folder, Found};
use super::generators::{Generated, GeneratedKind, generate};
use super::graph::{Entry, Graph, LayerFile};
use super::resource::{Names, Resource, read_resources};
use super::schema::Schema;
use super::specs::{Specs, specs_of_definitions};
use super::transformers::{self, Context, DeclaredVar};
use super::tree::{self, Outcome, Place, Text};
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits;

/// With fewer files than this, starting threads costs more than it saves.
const PARALLEL_FILES: usize = 8;

/// All that a kustomization hands to the one that includes it.
#[derive(Clone, Default)]
pub struct Accumulated {
    pub resources: Vec<Resource>,
    pub specs: Option<Arc<Specs>>,
    pub vars: Vec<DeclaredVar>,
    pub warnings: Diagnostics,
    /// The text that has been read for it.
    pub bytes: usize,
}

/// An error, and the layer in which it arose.
#[derive(Clone)]
pub struct Failure {
    pub problem: Diagnostic,
    pub layer: usize,
}

pub struct Accumulator<'a> {
    pub graph: &'a Graph,
    pub files: &'a dyn Files,
    pub schema: Schema,
    /// Whether an `openapi` field has chosen the schema, so that later ones are passed over.
    pub is_schema_chosen: bool,
    /// The layers that are built already.
    pub finished: &'a HashMap<usize, Result<Accumulated, Failure>>,
}

impl Accumulator<'_> {
    pub fn base(&self, layer: usize, trail: &Trail) -> Result<Accumulated, Failure> {
        if let Some(finished) = self.finished.get(&layer) {
            return finished.clone();
        }
        let mut held = Accumulated::default();
        self.run(layer, trail, &mut held)?;
        Ok(held)
    }

    /// A component runs on all that its parent holds, and a base on nothing.
    fn run(&self, layer: usize, trail: &Trail, held: &mut Accumulated) -> Result<(), Failure> {
        let own = &self.graph.layers[layer];
        let file = own.file.as_ref().map_err(|problem| Failure {
            problem: problem.clone(),
            layer,
        })?;
        let run = LayerRun {
            accumulator: self,
            file,
            trail,
            context: Context {
                folder: Folder {
                    files: self.files,
                    path: &own.folder,
                },
                schema: &self.schema,
            },
        };
        run.all_stages(held).map_err(|stop| match stop {
            Stop::Here(problem) => Failure { problem, layer },
            Stop::Inside(failure) => failure,
        })
    }
}

enum Stop {
    Here(Diagnostic),
    Inside(Failure),
}

impl From<Diagnostic> for Stop {
    fn from(problem: Diagnostic) -> Self {
        Self::Here(problem)
    }
}

struct LayerRun<'r> {
    accumulator: &'r Accumulator<'r>,
    file: &'r LayerFile,
    trail: &'r Trail,
    context: Context<'r>,
}

impl LayerRun<'_> {
    fn all_stages(&self, held: &mut Accumulated) -> Result<(), Stop> {
        let LayerFile {
            settings, place, ..
        } = self.file;
        held.warnings.extend(self.file.warnings.clone());
        self.refuse_what_needs_kustomize()?;
        self.add_entries(&self.file.resources.iter().collect::<Vec<_>>(), held)?;
        self.add_specs(held)?;
        self.generate(held)?;
        for entry in &self.file.components {
            let layer = self.included_layer(entry, true)?;
            self.accumulator
                .run(layer, &self.trail.on_to(&entry.text), held)
                .map_err(Stop::Inside)?;
            Resource::require_distinct(&held.resources, |_| entry.place.clone())?;
            held.specs = held
                .specs
                .as_ref()
                .map(|specs| Specs::joined(None, specs))
                .transpose()?;
        }
        self.transform(held)?;
        self.validate(held)?;
        for entry in placed(&settings.vars, place, "vars") {
            let var = transformers::declare_var(&entry, &mut held.resources)?;
            transformers::join_vars(&mut held.vars, [var])?;
        }
        Ok(())
    }

    fn refuse_what_needs_kustomize(&self) -> Outcome<()> {
        let LayerFile {
            settings, place, ..
        } = self.file;
        for (key, charts) in [
            ("helmCharts", &settings.helm_charts),
            (
                "helmChartInflationGenerator",
                &settings.helm_chart_inflation_generator,
            ),
        ] {
            if !charts.is_empty() {
                return Err(place
                    .key(key)
                    .needs_kustomize("dryrig does not inflate charts inside a kustomization"));
            }
        }
        if settings.openapi.contains_key("path") && !self.accumulator.is_schema_chosen {
            let message = "this schema would take over in the middle of a build";
            return Err(place.key("openapi").needs_kustomize(message));
        }
        Ok(())
    }

    /// The layer of an entry that must name a folder.
    fn included_layer(&self, entry: &Entry, wants_component: bool) -> Outcome<usize> {
        let graph = self.accumulator.graph;
        entry.found.as_ref().map_err(Diagnostic::clone)?;
        let Some(link) = graph.link(entry) else {
            return Err(entry
                .place
                .error(KUSTOMIZE_PATH, "this must be the path of a folder"));
        };
        match &graph.layers[link.layer].file {
            Err(problem) if problem.file().is_none() => {
                Err(entry.place.error(KUSTOMIZE_PATH, problem.message()))
            }
            Ok(file) if file.settings.is_component() != wants_component => {
                let message = match wants_component {
                    true => "`components` takes only a kustomization with `kind: Component`",
                    false => "this is a Component, which belongs under `components`",
                };
                Err(entry.place.error(INVALID_KUSTOMIZATION, message))
            }
            _ => Ok(link.layer),
        }
    }

    /// Adds files and bases.
    fn add_entries(&self, entries: &[&Entry], held: &mut Accumulated) -> Result<(), Stop> {
        let is_file = |entry: &&&Entry| matches!(entry.found, Ok(Found::File(_)));
        let read = |entry: &&Entry| match &entry.found {
            Ok(Found::File(path)) => Some(self.read_file(entry, path)),
            _ => None,
        };
        let files: Vec<Option<Outcome<Accumulated>>> = match entries.iter().filter(is_file).count()
        {
            ..PARALLEL_FILES => entries.iter().map(read).collect(),
            _ => entries.par_iter().map(read).collect(),
        };
        // For each entry, how many objects there are once it has been added.
        let mut ends = Vec::with_capacity(entries.len());
        for (entry, file) in entries.iter().zip(files) {
            let added = match file {
                Some(file) => file?,
                None => {
                    let layer = self.included_layer(entry, false)?;
                    self.accumulator
                        .base(layer, &self.trail.on_to(&entry.text))
                        .map_err(Stop::Inside)?
                }
            };
            held.absorb(added, &entry.place)?;
            ends.push(held.resources.len());
        }
        if entries.is_empty() {
            return Ok(());
        }
        let entry_of = |position: usize| {
            entries[ends.partition_point(|end| *end <= position)]
                .place
                .clone()
        };
        Ok(Resource::require_distinct(&held.resources, entry_of)?)
    }

    fn read_file(&self, entry: &Entry, path: &std::path::Path) -> Outcome<Accumulated> {
        let text = Text::of_file(self.context.folder.read_found(path, &entry.place)?)?;
        let mut read = Accumulated {
            bytes: text.content.len(),
            ..Accumulated::default()
        };
        read.resources = read_resources(text, self.context.schema, &mut read.warnings)?;
        self.trail
            .on_to(&entry.text)
            .mark_read(&mut read.resources)?;
        Ok(read)
    }

    fn add_specs(&self, held: &mut Accumulated) -> Outcome<()> {
        let LayerFile {
            settings, place, ..
        } = self.file;
        let read =
            |entry: &Placed<&String>| self.context.folder.read_text(entry.value, &entry.place);
        let mut own = Vec::new();
        for entry in placed(&settings.configurations, place, "configurations") {
            own.push(Specs::read(read(&entry)?, &mut held.warnings)?);
        }
        let mut specs = Specs::completed(held.specs.take(), &own)?;
        for entry in placed(&settings.crds, place, "crds") {
            let (definitions, written) = tree::read_data(read(&entry)?, &mut held.warnings)?;
            specs = Specs::joined(
                Some(specs),
                &Arc::new(specs_of_definitions(&definitions, &written)?),
            )?;
        }
        held.specs = Some(specs);
        Ok(())
    }

    /// The record for one of this file's own fields.
    fn record(&self, plugin: &str) -> Option<Record> {
        self.trail.on_to(self.file.name).record_of_field(plugin)
    }

    fn generate(&self, held: &mut Accumulated) -> Result<(), Stop> {
        let LayerFile {
            settings, place, ..
        } = self.file;
        let Context { folder, schema } = self.context;
        let lists = [
            (
                GeneratedKind::ConfigMap,
                &settings.config_map_generator,
                "configMapGenerator",
                "ConfigMapGenerator",
            ),
            (
                GeneratedKind::Secret,
                &settings.secret_generator,
                "secretGenerator",
                "SecretGenerator",
            ),
        ];
        let mut names = Names::default();
        for (kind, configs, key, plugin) in lists {
            for entry in placed(configs, place, key) {
                let shared = Placed {
                    value: &settings.generator_options,
                    place: place.key("generatorOptions"),
                };
                let generated =
                    generate(kind, &entry, &shared, folder, schema, &mut held.warnings)?;
                held.add_generated(generated, &mut names, self.record(plugin))?;
            }
        }
        for config in self.plugin_configs(&self.file.generators, &mut held.warnings)? {
            let generated =
                transformers::generator_of_plugin(&config, self.context, &mut held.warnings)?;
            held.add_generated(generated, &mut names, Record::of_plugin(&config))?;
        }
        Ok(())
    }

    /// The configs that are written in place come first, and then those of files and folders.
    fn plugin_configs(
        &self,
        entries: &[Entry],
        warnings: &mut Diagnostics,
    ) -> Result<Vec<Resource>, Stop> {
        let mut configs = Accumulated::default();
        let mut paths = Vec::new();
        for entry in entries {
            match read_resources(
                Text::inline(&entry.text, &entry.place),
                self.context.schema,
                warnings,
            ) {
                Ok(mut inline) => {
                    self.trail.on_to(self.file.name).mark_read(&mut inline)?;
                    configs.resources.extend(inline);
                    Resource::require_distinct(&configs.resources, |_| entry.place.clone())?;
                }
                Err(problem) if entry.text.contains('\n') => return Err(problem.into()),
                Err(_) => paths.push(entry),
            }
        }
        self.add_entries(&paths, &mut configs)?;
        warnings.extend(configs.warnings);
        Ok(configs.resources)
    }

    fn transform(&self, held: &mut Accumulated) -> Result<(), Stop> {
        let file = Placed {
            value: &self.file.settings,
            place: self.file.place.clone(),
        };
        let specs = held.specs.clone().unwrap_or_default();
        let mut steps =
            transformers::steps_of_fields(file, &specs, self.context, &mut held.warnings)?;
        // `buildMetadata` records each step by itself.
        if !self.trail.is_kept() {
            steps = transformers::join_runs(steps);
        }
        for named in steps {
            named.step.apply(&mut held.resources, &mut held.warnings)?;
            held.mark_transformed(self.record(named.plugin))?;
        }
        for config in self.plugin_configs(&self.file.transformers, &mut held.warnings)? {
            for step in transformers::steps_of_plugin(&config, self.context, &mut held.warnings)? {
                step.apply(&mut held.resources, &mut held.warnings)?;
            }
            held.mark_transformed(Record::of_plugin(&config))?;
        }
        Ok(())
    }

    /// Only plugins that are not built in are of any use as validators.
    fn validate(&self, held: &mut Accumulated) -> Result<(), Stop> {
        let configs = self.plugin_configs(&self.file.validators, &mut held.warnings)?;
        if configs.is_empty() {
            return Ok(());
        }
        Err(self
            .file
            .place
            .key("validators")
            .needs_kustomize("dryrig does not run validators")
            .into())
    }
}

impl Accumulated {
    /// `entry` is what has brought `added` in.
    fn absorb(&mut self, added: Self, entry: &Place) -> Outcome<()> {
        self.count(added.bytes, entry)?;
        self.resources.extend(added.resources);
        self.warnings.extend(added.warnings);
        if let Some(specs) = &added.specs {
            self.specs = Some(Specs::joined(self.specs.take(), specs)?);
        }
        transformers::join_vars(&mut self.vars, added.vars)
    }

    fn count(&mut self, bytes: usize, cause: &Place) -> Outcome<()> {
        self.bytes += bytes;
        if self.bytes <= limits::BUILD_BYTES {
            return Ok(());
        }
        let message = format!(
            "with this entry, the build is larger than the limit of {}",
            limits::in_mib(limits::BUILD_BYTES)
        );
        Err(cause.error(LIMIT_EXCEEDED, message))
    }

    fn add_generated(
        &mut self,
        mut generated: Generated,
        names: &mut Names,
        record: Option<Record>,
    ) -> Outcome<()> {
        self.count(generated.bytes, &generated.resource.body.place)?;
        if let Some(record) = record {
            record.mark_generated(&mut generated.resource)?;
        }
        generated.add_to(&mut self.resources, names, ORIGIN)
    }

    fn mark_transformed(&mut self, record: Option<Record>) -> Outcome<()> {
        match record {
            Some(record) => record.mark_transformed(&mut self.resources, &mut self.warnings),
            None => Ok(()),
        }
    }
}
