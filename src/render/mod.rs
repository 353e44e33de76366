//! Turns App configs into manifests.
//!
//! Every stage runs even after errors, on whatever could be read, so that one run reports all of a config's problems.

mod build;
mod controller;
mod files;
mod juju;
mod names;
mod network;
mod pod;
mod rbac;
mod resources;
mod secrets;
mod standard;
mod storage;
mod unit;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::config::Place;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, Location, Severity};
use crate::kube::KubeVersion;
use crate::object::{self, Identity, Loader, Object, Origin};
use crate::path::FieldPath;
use crate::schema::{Catalog, order};
use crate::{drift, transform, validate};
pub use build::lead_with;
use juju::DumpIndex;
use unit::Unit;

/// What rendering needs to know beside the configs.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    /// Overrides each config's own.
    pub namespace: Option<&'c str>,
    /// Overrides each config's own.
    pub kube_version: Option<KubeVersion>,
    /// CRDs that something else installs.
    pub crds: &'c [Object],
    /// Existing objects, which answer the questions that Juju asks a cluster.
    pub live: &'c [Object],
    pub loader: &'c dyn Loader,
}

/// Manifests, and what the configs among their inputs said about them.
#[derive(Default)]
pub struct Rendered {
    pub objects: Vec<Object>,
    /// The namespace of the Apps, if they share one.
    pub namespace: Option<String>,
    /// The oldest release that the Apps are meant for.
    pub kube_version: Option<KubeVersion>,
    /// Each App's `spec.drift`, and where it stands.
    pub drift: Vec<(drift::Settings, Origin)>,
}

/// The objects of these Apps in install order, if an API server would accept them all.
pub fn render(
    apps: &[Object],
    context: Context<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Rendered, Failed> {
    Draft::of(apps, context, diagnostics).validated(diagnostics)
}

/// Rendered Apps whose objects can still be changed.
pub struct Draft<'d> {
    units: Vec<Unit<'d>>,
    /// Every CRD at hand, whoever installs it.
    crds: Vec<Object>,
    context: Context<'d>,
}

impl<'d> Draft<'d> {
    pub fn of(apps: &'d [Object], context: Context<'d>, diagnostics: &mut Diagnostics) -> Self {
        let has_juju = apps.iter().any(|app| !app.body()["spec"]["juju"].is_null());
        let dump = DumpIndex::of(if has_juju { context.live } else { &[] });
        let mut units: Vec<Unit<'d>> = apps
            .iter()
            .filter_map(|app| Unit::read(app, context, &dump, diagnostics))
            .collect();
        let given = context
            .crds
            .iter()
            .chain(context.live)
            .filter(|object| object.is_crd());
        let crds: Vec<Object> = units
            .iter()
            .flat_map(Unit::crds)
            .chain(given)
            .cloned()
            .collect();
        let catalog = Catalog::new(&crds);
        for unit in &mut units {
            unit.render(
                &catalog,
                Context {
                    crds: &crds,
                    ..context
                },
                &dump,
                diagnostics,
            );
        }
        let objects = units.iter().flat_map(|unit| &unit.objects);
        diagnostics.extend(object::find_duplicates(
            objects.map(|object| (catalog.identity(object, None), object)),
        ));
        Self {
            units,
            crds,
            context,
        }
    }

    /// Runs further steps on the objects of all Apps at once. What they add counts as part of the last App.
    pub fn change(&mut self, steps: impl FnOnce(&mut Vec<Object>, transform::Context<'_>)) {
        let (namespace, catalog) = (self.namespace(), Catalog::new(&self.crds));
        let (mut objects, mut owners) = (Vec::new(), HashMap::<Identity, usize>::default());
        for (index, unit) in self.units.iter_mut().enumerate() {
            owners.extend(
                unit.objects
                    .iter()
                    .map(|object| (catalog.identity(object, None), index)),
            );
            objects.append(&mut unit.objects);
        }
        let kube_version = self.units.iter().map(|unit| unit.kube_version).min();
        let loader = self.context.loader;
        steps(
            &mut objects,
            transform::Context {
                namespace: namespace.as_deref(),
                kube_version,
                crds: &self.crds,
                loader,
            },
        );
        let Some(last) = self.units.len().checked_sub(1) else {
            return;
        };
        for object in objects {
            let owner = owners
                .get(&catalog.identity(&object, None))
                .copied()
                .unwrap_or(last);
            self.units[owner].objects.push(object);
        }
    }

    /// The result, after reporting what an API server would refuse in it.
    pub fn validated(mut self, diagnostics: &mut Diagnostics) -> Result<Rendered, Failed> {
        let namespace = self.namespace();
        self.units.iter_mut().for_each(Unit::add_checksums);
        self.units
            .iter()
            .for_each(|unit| unit.check_drift_rules(diagnostics));
        let mut objects = Vec::new();
        for kube_version in self
            .units
            .iter()
            .map(|unit| unit.kube_version)
            .collect::<BTreeSet<_>>()
        {
            let units = self
                .units
                .iter_mut()
                .filter(|unit| unit.kube_version == kube_version);
            let mut batch: Vec<Object> = units
                .flat_map(|unit| std::mem::take(&mut unit.objects))
                .collect();
            order::sort(&mut batch);
            let (namespace, live) = (namespace.as_deref(), self.context.live);
            let found = validate::validate(
                &batch,
                validate::Context {
                    kube_version,
                    namespace,
                    crds: &self.crds,
                    live,
                },
            );
            report_new(self.without_promised(found), diagnostics);
            objects.append(&mut batch);
        }
        self.finish(objects, diagnostics)
    }

    /// The result, for a caller that checks it in its own way.
    pub fn unvalidated(mut self, diagnostics: &mut Diagnostics) -> Result<Rendered, Failed> {
        self.units.iter_mut().for_each(Unit::add_checksums);
        let objects = self
            .units
            .iter_mut()
            .flat_map(|unit| std::mem::take(&mut unit.objects))
            .collect();
        self.finish(objects, diagnostics)
    }

    /// Validation warns of references to what is not among the objects, even where the config says that it exists.
    fn without_promised(&self, found: Diagnostics) -> Vec<Diagnostic> {
        let promised = LazyCell::new(|| {
            let places = self.units.iter().flat_map(Unit::promises);
            places
                .filter_map(|place| place.origin().locate(&FieldPath::root()))
                .map(|at| spot(&at))
                .collect::<HashSet<_>>()
        });
        let is_promised = |message: &Diagnostic| {
            message
                .location()
                .is_some_and(|at| promised.contains(&spot(at)))
        };
        found
            .into_iter()
            .filter(|message| message.severity() == Severity::Error || !is_promised(message))
            .collect()
    }

    fn finish(
        self,
        mut objects: Vec<Object>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Rendered, Failed> {
        put_in_reading_order(diagnostics);
        diagnostics.check()?;
        order::sort(&mut objects);
        Ok(Rendered {
            objects,
            namespace: self.namespace(),
            kube_version: self.units.iter().map(|unit| unit.kube_version).min(),
            drift: self.units.into_iter().map(Unit::into_drift).collect(),
        })
    }

    fn namespace(&self) -> Option<String> {
        let first = self.units.first()?.namespace.clone();
        first.filter(|first| {
            self.units
                .iter()
                .all(|unit| unit.namespace.as_ref() == Some(first))
        })
    }
}

/// Adds a later stage's messages, without those that follow from errors already reported: any at the same place, and
/// all warnings, which may be about a stand-in.
fn report_new(found: impl IntoIterator<Item = Diagnostic>, diagnostics: &mut Diagnostics) {
    let place = |message: &Diagnostic| message.location().map(spot);
    let is_error = |message: &Diagnostic| message.severity() == Severity::Error;
    let faulted: HashSet<_> = diagnostics
        .as_slice()
        .iter()
        .filter(|it| is_error(it))
        .filter_map(place)
        .collect();
    let mut seen = HashSet::default();
    diagnostics.extend(found.into_iter().filter(|message| {
        let Some(place) = place(message) else {
            return true;
        };
        // One key may reach several objects, and fail in each of them.
        (faulted.is_empty() || (is_error(message) && !faulted.contains(&place)))
            && seen.insert((place, message.message().to_owned()))
    }));
}

fn spot(location: &Location) -> (String, Option<usize>, usize) {
    (location.file.clone(), location.line, location.column)
}

fn put_in_reading_order(diagnostics: &mut Diagnostics) {
    let mut messages: Vec<Diagnostic> = std::mem::take(diagnostics).into_iter().collect();
    messages.sort_by(|a, b| (a.file(), a.line()).cmp(&(b.file(), b.line())));
    diagnostics.extend(messages);
}

fn needs_namespace(place: &Place<'_>, what: &str) -> Diagnostic {
    place
        .error(
            Code::UNSORTED,
            format!("{what} needs to know the namespace"),
        )
        .with_help("set `metadata.namespace`, or pass `--namespace`")
}
