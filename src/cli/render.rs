//! `dryrig render`.

use std::path::PathBuf;

use super::flags::Cluster;
use super::input;
use super::output::Outcome;
use crate::config;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::Object;
use crate::render::{self, Rendered};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    Err(diagnostics.fail(Diagnostic::error("this command is not built yet")))
}

/// Objects to compare or check, and the namespace and drift settings that go with them.
pub type Desired = Rendered;

/// The objects in these inputs, followed by what the Apps among them render to.
pub fn desired(paths: &[PathBuf], cluster: &Cluster, diagnostics: &mut Diagnostics) -> Result<Desired, Failed> {
    desired_given(paths, cluster, &[], diagnostics)
}

/// Like [`desired`], with a dump that answers the questions of Apps that have `spec.juju`.
pub fn desired_given(
    paths: &[PathBuf],
    cluster: &Cluster,
    live: &[Object],
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Failed> {
    let mut objects = input::objects(paths, diagnostics)?;
    let apps: Vec<Object> = objects.extract_if(.., |object| config::is_app(object)).collect();
    if apps.is_empty() {
        return Ok(Desired { objects, namespace: cluster.namespace.clone(), drift: Vec::new() });
    }
    let crds: Vec<Object> = objects.iter().filter(|object| object.is_crd()).chain(&cluster.crds).cloned().collect();
    let rendered = render::render(&apps, render::Context { crds: &crds, ..context(cluster, live) }, diagnostics)?;
    objects.extend(rendered.objects);
    Ok(Desired { objects, ..rendered })
}

fn context<'c>(cluster: &'c Cluster, live: &'c [Object]) -> render::Context<'c> {
    let Cluster { namespace, kube_version, crds } = cluster;
    render::Context { namespace: namespace.as_deref(), kube_version: *kube_version, crds, live, loader: &input::Disk }
}
