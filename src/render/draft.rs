//! Renders several Apps together, and validates what comes out.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::app::AppDraft;
use super::juju::DumpIndex;
use super::messages::{put_in_reading_order, report_new, with_app_findings};
use super::{crossings, known_kinds, pod_security, promises};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::kube::KubeVersion;
use crate::object::{self, Identity, Loader, Object, Origin};
use crate::schema::order;
use crate::server::Cluster;
use crate::server::codes::IMMUTABLE_FIELD;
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
    /// With [`Checks::ReportedByCaller`], the problems that only the configs can show.
    pub findings: Vec<Diagnostic>,
}

impl Rendered {
    /// Manifests that no config has said anything about.
    pub fn of(objects: Vec<Object>) -> Self {
        Self {
            objects,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    /// Whatever an API server would refuse in the result is an error.
    Validate,
    /// The caller checks the result in its own way. A pod that breaks its App's `podSecurity` is still an error.
    LeftToCaller,
    /// The caller validates the result, and reports the Apps' own findings together with its own.
    ReportedByCaller,
}

/// The objects of these Apps in install order.
///
/// The cluster's namespace and version, where it has them, override each App's own. `further_steps` may change the
/// objects of all Apps at once, after each App's own steps.
pub fn render(
    configs: &[Object],
    cluster: &Cluster<'_>,
    loader: &dyn Loader,
    further_steps: impl FnOnce(&mut Vec<Object>, &Cluster<'_>, &mut Diagnostics),
    checks: Checks,
    diagnostics: &mut Diagnostics,
) -> Result<Rendered, Failed> {
    // Only Juju asks questions of a dump, so no other App pays for the index.
    let dump = if configs.iter().any(uses_juju) {
        DumpIndex::of(cluster.live())
    } else {
        DumpIndex::default()
    };

    // All Apps are read before any is rendered, since one may hold the CRD of another's resources.
    let mut draft = Draft { apps: Vec::new() };
    for config in configs {
        draft
            .apps
            .extend(AppDraft::read(config, cluster, loader, &dump, diagnostics));
    }
    let own_crds: Vec<Object> = draft
        .apps
        .iter()
        .flat_map(AppDraft::crds)
        .cloned()
        .collect();
    let cluster = cluster.with_crds_of(&own_crds);
    for app in &mut draft.apps {
        app.render(&cluster, loader, &dump, diagnostics);
    }
    let objects = draft.apps.iter().flat_map(|app| &app.objects);
    let identified = objects.map(|object| (cluster.catalog().identity(object, None), object));
    diagnostics.extend(object::find_duplicates(identified));

    let namespace = draft.shared_namespace();
    let kube_version = draft.apps.iter().map(|app| app.kube_version).min();
    let cluster = cluster
        .in_namespace(namespace.as_deref())
        .at_version(kube_version);
    draft.change(&cluster, |objects| {
        further_steps(objects, &cluster, diagnostics)
    });
    let mut findings = Vec::new();
    for app in &mut draft.apps {
        findings.extend(app.finish());
    }
    let mut objects = match checks {
        Checks::Validate => {
            findings.extend(draft.crossings());
            draft.take_validated(std::mem::take(&mut findings), &cluster, diagnostics)
        }
        Checks::LeftToCaller => {
            let violations = std::mem::take(&mut findings);
            report_new(cluster.policy().judge_findings(violations), diagnostics);
            draft.take_objects(|_| true)
        }
        Checks::ReportedByCaller => {
            findings.extend(draft.crossings());
            findings = cluster.policy().judge_findings(findings);
            draft.take_objects(|_| true)
        }
    };

    put_in_reading_order(diagnostics);
    diagnostics.check()?;
    order::sort(&mut objects);
    let drift = draft.apps.into_iter().map(AppDraft::into_drift).collect();
    Ok(Rendered {
        objects,
        namespace,
        kube_version,
        drift,
        findings,
    })
}

/// Rendered Apps whose objects can still be changed.
struct Draft<'d> {
    apps: Vec<AppDraft<'d>>,
}

impl Draft<'_> {
    /// Runs further steps on the objects of all Apps at once. What they add counts as part of the last App.
    fn change(&mut self, cluster: &Cluster<'_>, steps: impl FnOnce(&mut Vec<Object>)) {
        let catalog = cluster.catalog();
        let mut owners = HashMap::<Identity, usize>::default();
        for (index, app) in self.apps.iter().enumerate() {
            for object in &app.objects {
                owners.insert(catalog.identity(object, None), index);
            }
        }
        let mut objects = self.take_objects(|_| true);
        steps(&mut objects);

        let Some(last_app) = self.apps.len().checked_sub(1) else {
            return;
        };
        for object in objects {
            let identity = catalog.identity(&object, None);
            let owner = owners.get(&identity).copied().unwrap_or(last_app);
            self.apps[owner].objects.push(object);
        }
    }

    /// The warnings that only the configs can give.
    fn crossings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut neighbours = Vec::new();
        for app in &self.apps {
            let metadata = &app.config.metadata;
            if let Some(effective) = &app.namespace {
                let origin = app.root.origin();
                let namespaces = crossings::Namespaces {
                    base: origin.base_namespace(),
                    configured: metadata.namespace.as_deref(),
                    effective,
                };
                warnings.extend(crossings::namespace_left_behind(&namespaces, &app.objects));
            }
            let place = app.root.at("spec");
            warnings.extend(crossings::unexposed_sidecar_ports(
                &app.config.spec,
                &place,
                &app.objects,
            ));
            warnings.extend(crossings::missed_ports(
                &app.config.spec,
                &place,
                &app.objects,
            ));
            neighbours.push(crossings::Neighbour {
                name: &metadata.name,
                namespace: app.namespace.as_deref(),
                objects: &app.objects,
                has_checksums: app.takes_checksums(),
            });
        }
        warnings.extend(crossings::config_without_checksum(&neighbours));
        warnings
    }

    /// Takes all objects, and reports `findings` together with what the release that each is meant for would refuse.
    fn take_validated(
        &mut self,
        findings: Vec<Diagnostic>,
        cluster: &Cluster<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Object> {
        for app in &self.apps {
            app.check_drift_rules(diagnostics);
        }
        let versions: BTreeSet<KubeVersion> =
            self.apps.iter().map(|app| app.kube_version).collect();
        let mut objects = Vec::new();
        let mut batches = BTreeMap::new();
        for version in versions {
            let mut batch = self.take_objects(|app| app.kube_version == version);
            order::sort(&mut batch);
            batches.insert(version, objects.len()..objects.len() + batch.len());
            objects.append(&mut batch);
        }

        let mut found = Vec::new();
        for (version, batch) in batches {
            let cluster = cluster.clone().at_version(Some(version));
            found.extend(validate::validate_among(
                &objects[batch],
                &objects,
                &cluster,
            ));
        }
        found.retain(|finding| !known_kinds::is_expected_gap(finding));
        // The manifests are right even so. It takes a replace to deploy them, which is for `plan` to say.
        for finding in found
            .iter_mut()
            .filter(|finding| finding.is(IMMUTABLE_FIELD))
        {
            *finding = finding.clone().with_severity(Severity::Warning);
        }
        let promises = self.apps.iter().flat_map(AppDraft::promises);
        let found = promises::without_promised(found, promises);
        let findings = cluster.policy().judge_findings(findings);
        report_new(with_app_findings(found, findings), diagnostics);
        objects
    }

    fn take_objects(&mut self, is_chosen: impl Fn(&AppDraft<'_>) -> bool) -> Vec<Object> {
        let mut objects = Vec::new();
        for app in &mut self.apps {
            if is_chosen(app) {
                objects.append(&mut app.objects);
            }
        }
        objects
    }

    fn shared_namespace(&self) -> Option<String> {
        let first = &self.apps.first()?.namespace;
        if self.apps.iter().all(|app| app.namespace == *first) {
            first.clone()
        } else {
            None
        }
    }
}

impl AppDraft<'_> {
    /// Does what must follow every step, since any of them may change a pod, a ConfigMap or a Job. It returns the
    /// violations of `podSecurity`.
    fn finish(&mut self) -> Vec<Diagnostic> {
        let mut violations = Vec::new();
        if let Some(profile) = self.config.spec.pod_security {
            violations =
                pod_security::enforce(profile.level(), self.kube_version, &mut self.objects);
        }
        if self.takes_checksums() {
            transform::add_checksums(&mut self.objects, self.namespace.as_deref());
        }
        self.job_names.add_hashes(&mut self.objects);
        violations
    }

    /// Juju's pods get one only as a step, if `transforms` asks for it.
    fn takes_checksums(&self) -> bool {
        let spec = &self.config.spec;
        spec.juju.is_none() && spec.transforms.checksums != Some(false)
    }
}

fn uses_juju(config: &Object) -> bool {
    !config.body()["spec"]["juju"].is_null()
}
