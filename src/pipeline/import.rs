//! `import`: manifests to an App config.

use std::collections::BTreeMap;

use super::codes;
use super::desired::FOLDER_CONFIG;
use super::render::render;
use super::request::Request;
use super::upgrade::removed_kinds;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Policy, Severity};
use crate::import::codes::ROUND_TRIP_FAILED;
use crate::import::{self, ConfigFolder, Summary};
use crate::object::{self, Object};
use crate::schema::Release;
use crate::server::Cluster;
use crate::upgrade;
use crate::yaml::Source;

/// A config that is known to render back to its input.
pub struct Imported {
    pub config: String,
    /// The files that the config names, by their paths from its folder.
    pub files: BTreeMap<String, Vec<u8>>,
    pub summary: Summary,
}

/// `name` is the App's, if the user has chosen one.
pub fn import(
    request: Request,
    name: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Imported, Failed> {
    let removed = removed_kinds(&request);
    let target = request.target;
    let input = object::read_all(request.inputs, diagnostics);
    let given_crds = object::read_all(target.crds, diagnostics)?;
    // The namespace goes into the objects. As the cluster's, it would win over that of every App.
    let cluster = Cluster::new(&Release::default(), &given_crds, &[], &request.policy)
        .at_version(target.kube_version);

    let mut prepared = import::remove_cluster_state(input?, diagnostics)?;
    upgrade::upgrade(
        &mut prepared.objects,
        cluster.release(),
        removed,
        diagnostics,
    );
    diagnostics.check()?;
    if prepared.objects.is_empty() {
        return Err(diagnostics.fail(nothing_to_import(prepared.left_out.len())));
    }
    let crds = prepared.objects.iter().filter(|object| object.is_crd());
    let own_crds: Vec<Object> = crds.cloned().collect();
    let cluster = cluster.with_crds_of(&own_crds);
    import::settle(
        &mut prepared,
        target.namespace.as_deref(),
        &cluster,
        diagnostics,
    )?;

    let objects = prepared.objects;
    let converted = import::convert(&objects, name, &given_crds, &cluster, diagnostics);
    check_round_trip(
        &converted.config,
        &converted.files,
        &objects,
        &cluster,
        diagnostics,
    )?;
    Ok(Imported {
        config: converted.config,
        files: converted.files.into_files(),
        summary: Summary {
            left_out: prepared.left_out,
            ..converted.summary
        },
    })
}

fn nothing_to_import(left_out: usize) -> Diagnostic {
    let problem = Diagnostic::error(codes::NO_OBJECTS, "the input holds no objects to import");
    if left_out == 0 {
        return problem.with_help("check the command that should have printed them");
    }
    problem.with_help(
        "controllers or Kubernetes make all that it holds; dump the workloads, and not their pods",
    )
}

/// Renders the very text that is to be written, as `dryrig render` will with no flags but the user's `--allow`.
fn check_round_trip(
    config: &str,
    files: &ConfigFolder,
    objects: &[Object],
    cluster: &Cluster<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    let request = Request {
        inputs: vec![Source::new(FOLDER_CONFIG, config)],
        policy: Policy {
            allowed: cluster.policy().allowed.clone(),
            denied: Vec::new(),
        },
        ..Request::default()
    };
    let mut problems = Diagnostics::default();
    let message = match render(request, files, &mut problems) {
        Ok(rendered) => match import::first_mismatch(objects, &rendered.objects, cluster) {
            None => return Ok(()),
            Some(mismatch) => format!("the config does not render back to the input: {mismatch}"),
        },
        Err(Failed) => {
            let problems = problems.into_iter();
            diagnostics.extend(problems.filter(|problem| problem.severity() == Severity::Error));
            "the config that was made of the input does not render".to_owned()
        }
    };
    let problem = Diagnostic::error(ROUND_TRIP_FAILED, message);
    Err(diagnostics.fail(problem.with_help("nothing was written; please report this")))
}
