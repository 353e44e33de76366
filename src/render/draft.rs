//! Renders several Apps together, and validates what comes out.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::app::AppDraft;
use super::context::Context;
use super::juju::DumpIndex;
use super::messages::{put_in_reading_order, report_new};
use super::promises;
use crate::diagnostic::{Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::object::{self, Identity, Object, Origin};
use crate::schema::{Catalog, order};
use crate::{drift, transform, validate};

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
    apps: Vec<AppDraft<'d>>,
    /// Every CRD at hand, whoever installs it.
    crds: Vec<Object>,
    context: Context<'d>,
}

impl<'d> Draft<'d> {
    pub fn of(configs: &'d [Object], context: Context<'d>, diagnostics: &mut Diagnostics) -> Self {
        // Only Juju asks questions of a dump, so no other App pays for the index.
        let dump = if configs.iter().any(uses_juju) {
            DumpIndex::of(context.live)
        } else {
            DumpIndex::default()
        };

        // All Apps are read before any is rendered, since one may hold the CRD of another's resources.
        let mut apps = Vec::new();
        for config in configs {
            if let Some(app) = AppDraft::read(config, context, &dump, diagnostics) {
                apps.push(app);
            }
        }
        let crds = all_crds(&apps, context);
        let catalog = Catalog::new(&crds);
        let with_all_crds = Context {
            crds: &crds,
            ..context
        };
        for app in &mut apps {
            app.render(&catalog, with_all_crds, &dump, diagnostics);
        }

        let objects = apps.iter().flat_map(|app| &app.objects);
        let identified = objects.map(|object| (catalog.identity(object, None), object));
        diagnostics.extend(object::find_duplicates(identified));
        Self {
            apps,
            crds,
            context,
        }
    }

    /// Runs further steps on the objects of all Apps at once. What they add counts as part of the last App.
    pub fn change(&mut self, steps: impl FnOnce(&mut Vec<Object>, transform::Context<'_>)) {
        let catalog = Catalog::new(&self.crds);
        let mut objects = Vec::new();
        let mut owners = HashMap::<Identity, usize>::default();
        for (index, app) in self.apps.iter_mut().enumerate() {
            for object in &app.objects {
                owners.insert(catalog.identity(object, None), index);
            }
            objects.append(&mut app.objects);
        }

        let namespace = self.shared_namespace();
        let context = transform::Context {
            namespace: namespace.as_deref(),
            kube_version: self.oldest_release(),
            crds: &self.crds,
            loader: self.context.loader,
        };
        steps(&mut objects, context);

        let Some(last_app) = self.apps.len().checked_sub(1) else {
            return;
        };
        for object in objects {
            let identity = catalog.identity(&object, None);
            let owner = owners.get(&identity).copied().unwrap_or(last_app);
            self.apps[owner].objects.push(object);
        }
    }

    /// The result, after reporting what an API server would refuse in it.
    pub fn validated(mut self, diagnostics: &mut Diagnostics) -> Result<Rendered, Failed> {
        for app in &mut self.apps {
            app.add_checksums();
            app.check_drift_rules(diagnostics);
        }
        let releases: BTreeSet<KubeVersion> =
            self.apps.iter().map(|app| app.kube_version).collect();
        let mut objects = Vec::new();
        for release in releases {
            let mut batch = self.take_objects_for(release);
            self.validate(&batch, release, diagnostics);
            objects.append(&mut batch);
        }
        self.finish(objects, diagnostics)
    }

    /// The result, for a caller that checks it in its own way.
    pub fn unvalidated(mut self, diagnostics: &mut Diagnostics) -> Result<Rendered, Failed> {
        let mut objects = Vec::new();
        for app in &mut self.apps {
            app.add_checksums();
            objects.append(&mut app.objects);
        }
        self.finish(objects, diagnostics)
    }

    /// Takes the objects of the Apps that are meant for this release, in install order.
    fn take_objects_for(&mut self, release: KubeVersion) -> Vec<Object> {
        let mut objects = Vec::new();
        for app in &mut self.apps {
            if app.kube_version == release {
                objects.append(&mut app.objects);
            }
        }
        order::sort(&mut objects);
        objects
    }

    fn validate(&self, objects: &[Object], release: KubeVersion, diagnostics: &mut Diagnostics) {
        let namespace = self.shared_namespace();
        let context = validate::Context {
            kube_version: release,
            namespace: namespace.as_deref(),
            crds: &self.crds,
            live: self.context.live,
        };
        let found = validate::validate(objects, context);
        let promises = self.apps.iter().flat_map(AppDraft::promises);
        report_new(promises::without_promised(found, promises), diagnostics);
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
            namespace: self.shared_namespace(),
            kube_version: self.oldest_release(),
            drift: self.apps.into_iter().map(AppDraft::into_drift).collect(),
        })
    }

    fn shared_namespace(&self) -> Option<String> {
        let first = &self.apps.first()?.namespace;
        if self.apps.iter().all(|app| app.namespace == *first) {
            first.clone()
        } else {
            None
        }
    }

    fn oldest_release(&self) -> Option<KubeVersion> {
        self.apps.iter().map(|app| app.kube_version).min()
    }
}

fn uses_juju(config: &Object) -> bool {
    !config.body()["spec"]["juju"].is_null()
}

/// The Apps' own CRDs, then those that were given, then the live ones.
fn all_crds(apps: &[AppDraft<'_>], context: Context<'_>) -> Vec<Object> {
    let own = apps.iter().flat_map(AppDraft::crds);
    let outside_objects = context.crds.iter().chain(context.live);
    let outside = outside_objects.filter(|object| object.is_crd());
    own.chain(outside).cloned().collect()
}
