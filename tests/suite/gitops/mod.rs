//! Following Flux and Argo CD objects, and reviewing a change.

mod argo;
mod charts;
mod clusters;
mod flux;
mod git;
mod reports;
mod review;
mod sets;
mod workflows;

use serde_json::{Value, json};

use crate::support::{Run, Scratch};

const REPOSITORY: &str = "https://example.com/acme/fleet";

fn with_files(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (path, content) in files {
        scratch.write(path, content);
    }
    scratch
}

/// `fields` are further entries of a flow map.
fn object(api_version: &str, kind: &str, name: &str, fields: &str) -> String {
    let metadata = match name.split_once('/') {
        Some((namespace, name)) => json!({"name": name, "namespace": namespace}),
        None => json!({"name": name}),
    };
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {metadata}, {fields}}}\n")
}

fn config_map(name: &str, data: &str) -> String {
    object("v1", "ConfigMap", name, &format!("data: {{{data}}}"))
}

fn deployment(name: &str, image: &str, spec: &str) -> String {
    let template = format!(
        "{{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: '{image}'}}]}}}}"
    );
    let spec =
        format!("spec: {{selector: {{matchLabels: {{app: web}}}}, template: {template}, {spec}}}");
    object("apps/v1", "Deployment", name, &spec)
}

fn claim(name: &str) -> String {
    let spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    object("v1", "PersistentVolumeClaim", name, spec)
}

/// A Flux Kustomization of this repository.
fn kustomization(name: &str, spec: &str) -> String {
    from_source(name, "{kind: GitRepository, name: flux-system}", spec)
}

fn from_source(name: &str, source: &str, spec: &str) -> String {
    let spec = format!("spec: {{prune: true, sourceRef: {source}, {spec}}}");
    object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        &format!("flux-system/{name}"),
        &spec,
    )
}

fn helm_release(name: &str, spec: &str) -> String {
    object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        name,
        &format!("spec: {{{spec}}}"),
    )
}

fn application(name: &str, source: &str, destination: &str) -> String {
    let spec = format!(
        "spec: {{source: {{repoURL: '{REPOSITORY}', {source}}}, destination: {{{destination}}}}}"
    );
    object(
        "argoproj.io/v1alpha1",
        "Application",
        &format!("argocd/{name}"),
        &spec,
    )
}

/// The objects of one kind that a run has printed.
fn of_kind(run: &Run, kind: &str) -> Vec<Value> {
    run.objects()
        .into_iter()
        .filter(|object| object["kind"] == kind)
        .collect()
}

fn names(run: &Run, kind: &str) -> Vec<String> {
    let name = |object: Value| object["metadata"]["name"].as_str().unwrap().to_owned();
    let mut names: Vec<String> = of_kind(run, kind).into_iter().map(name).collect();
    names.sort();
    names
}
