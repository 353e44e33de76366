//! Takes one bundle through its stages.

use super::contents::{Contents, Folder};
use super::csv::Csv;
use super::installation::Installation;
use super::watch::Watched;
use super::webhooks::WebhookServer;
use super::{check, dependencies, deployments, manifests, mounts, permissions, prune, settings};
use crate::config::bundle::Bundle;
use crate::config::{self, ConfigMaps, ConfigPlace};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{Loader, Object};
use crate::render::build::Build;
use crate::render::codes::APP_NEEDS_NAMESPACE;
use crate::render::messages::report_new;
use crate::render::pod_editor::PodEditor;
use crate::render::webhooks::Authority;
use crate::schema::Release;
use crate::server::Cluster;

/// The objects of the bundle that the key at `place` names, each in its namespace. `cluster` has the App's namespace
/// and version.
pub fn read(
    bundle: &Bundle,
    place: &ConfigPlace<'_>,
    cluster: &Cluster<'_>,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Vec<Object> {
    let mut build = Build {
        app: "",
        namespace: cluster.namespace(),
        kube_version: cluster.version(),
        config_maps: &ConfigMaps::default(),
        loader,
        objects: Vec::new(),
        diagnostics: Diagnostics::default(),
    };
    let objects = make_objects(bundle, place, cluster.release(), &mut build);
    report_new(build.diagnostics, diagnostics);
    objects.unwrap_or_default()
}

fn make_objects(
    bundle: &Bundle,
    place: &ConfigPlace<'_>,
    release: &Release,
    build: &mut Build<'_>,
) -> Result<Vec<Object>, Failed> {
    let authority = Authority::of(&bundle.certificate, &place.at("certificate"), build);
    let folder = Folder {
        path: &bundle.path,
        place: place.at("path"),
        loader: build.loader,
    };
    let diagnostics = &mut build.diagnostics;
    let contents = folder.read(diagnostics)?;
    let csv = read_csv(&contents, diagnostics)?;
    let Some(namespace) = build.namespace else {
        return Err(diagnostics.fail(needs_namespace(bundle, place)));
    };
    let root = ConfigPlace::root(contents.csv.origin());
    let watched = match &bundle.watch {
        Some(watch) => Watched::asked(watch, namespace, &place.at("watch")),
        None => Ok(Watched::by_default(&csv, namespace)),
    };
    let watched = watched.map_err(|problem| diagnostics.fail(problem))?;
    diagnostics.extend(watched.word_in_list(namespace, &place.at("watch")));
    diagnostics.extend(watched.check(&csv, namespace, &root).err());

    let installation = Installation {
        csv: &csv,
        contents: &contents,
        root,
        namespace,
        watched,
        release,
    };
    dependencies::report(&installation, diagnostics);
    let mut objects = manifests::objects(&installation, diagnostics);
    objects.extend(permissions::objects(&installation));
    for (entry, written) in csv.deployments(&installation.root) {
        let mut editor = PodEditor::of(deployments::object(entry, &written, &installation));
        if let Some(server) = WebhookServer::of(entry, &authority, &installation) {
            mounts::mount_certificate(&mut editor, server.endpoint.secret(), &server.origin());
            server.render(&mut objects, diagnostics);
        }
        settings::apply(&bundle.config, &place.at("config"), &mut editor);
        objects.push(editor.finish());
    }
    for object in &mut objects {
        prune::drop_unknown_fields(object, release, diagnostics);
    }
    Ok(objects)
}

/// Fails if the bundle is one that OLM refuses.
fn read_csv(contents: &Contents, diagnostics: &mut Diagnostics) -> Result<Csv, Failed> {
    let csv = config::decode(contents.csv.body(), contents.csv.origin(), diagnostics)?;
    let mut problems = Diagnostics::default();
    check::check(&csv, contents, &mut problems);
    let verdict = problems.check();
    diagnostics.extend(problems);
    verdict.map(|()| csv)
}

fn needs_namespace(bundle: &Bundle, place: &ConfigPlace<'_>) -> Diagnostic {
    // A bundle that the command line names has no config.
    if place.file().is_empty() {
        let message = format!(
            "the bundle {} needs a namespace to be installed in",
            bundle.path
        );
        return Diagnostic::error(APP_NEEDS_NAMESPACE, message).with_help("pass `--namespace`");
    }
    let problem = place.error(APP_NEEDS_NAMESPACE, "a bundle needs to know the namespace");
    problem.with_help("set `metadata.namespace`, or pass `--namespace`")
}
