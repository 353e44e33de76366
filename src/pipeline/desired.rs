//! The one way to load inputs: manifests as they are, and Apps rendered.

use super::codes;
use crate::config;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::object::{self, Loader, Object};
use crate::render::{self, Checks, Rendered};
use crate::server::Cluster;
use crate::yaml::Source;

/// A folder with a file of this name stands for that file, since the others in it are what the config includes.
pub const FOLDER_CONFIG: &str = "dryrig.yaml";

/// What loading gives.
pub struct Desired {
    units: Vec<Unit>,
}

/// Objects that are deployed together, with what their source says about their cluster and their drift.
///
/// The loose manifests are one unit. All Apps together are another, since one may hold the CRD of another's resources.
pub type Unit = Rendered;

impl Desired {
    /// `further_steps` runs on what the Apps render to.
    pub fn load(
        inputs: Vec<Source>,
        overlays: &Overlays,
        cluster: &Cluster<'_>,
        loader: &dyn Loader,
        further_steps: impl FnOnce(&mut Vec<Object>, &Cluster<'_>, &mut Diagnostics),
        checks: Checks,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let mut objects = object::read_all(inputs, diagnostics)?;
        let apps: Vec<Object> = objects
            .extract_if(.., |object| config::is_app(object))
            .collect();
        if apps.is_empty() {
            return Ok(Self {
                units: vec![Unit {
                    objects,
                    ..Unit::default()
                }],
            });
        }
        let apps = resolved(apps, overlays, cluster, diagnostics)?;
        let cluster = cluster.with_crds_of(&objects);
        let rendered = render::render(&apps, &cluster, loader, further_steps, checks, diagnostics)?;
        Ok(Self {
            units: vec![
                Unit {
                    objects,
                    ..Unit::default()
                },
                rendered,
            ],
        })
    }

    /// All units as one, for a command that has one cluster. The first unit that names a namespace or a version decides.
    pub fn into_one_unit(self) -> Unit {
        let mut units = self.units.into_iter();
        let mut whole = units.next().unwrap_or_default();
        for unit in units {
            whole.objects.extend(unit.objects);
            whole.drift.extend(unit.drift);
            whole.findings.extend(unit.findings);
            whole.namespace = whole.namespace.or(unit.namespace);
            whole.kube_version = whole.kube_version.or(unit.kube_version);
        }
        whole
    }
}

/// These Apps with their environment and defaults merged in, ready to render.
pub fn resolved(
    apps: Vec<Object>,
    overlays: &Overlays,
    cluster: &Cluster<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let mut problems = Diagnostics::default();
    let mut results = Vec::new();
    for app in apps {
        results.push(overlays.resolve(app, &mut problems));
    }
    for problem in problems {
        diagnostics.push(render::with_key_advice(problem, cluster.release()));
    }
    results.into_iter().collect()
}

/// The cluster that a unit goes to. An App has already let the request's namespace and version win over its own.
pub fn cluster_of<'o>(unit: &'o Unit, cluster: Cluster<'o>) -> Cluster<'o> {
    cluster
        .in_namespace(unit.namespace.as_deref())
        .at_version(unit.kube_version)
}

pub fn config_stands_for_folder(config: &str) -> Diagnostic {
    let message = "this config stands for its folder; files that it does not name are not read";
    Diagnostic::new(codes::CONFIG_STANDS_FOR_FOLDER, Severity::Note, message).in_file(config)
}
