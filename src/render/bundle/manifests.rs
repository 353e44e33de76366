//! The manifests that a bundle holds beside its ClusterServiceVersion.

use super::codes;
use super::installation::Installation;
use super::prune;
use crate::diagnostic::Diagnostics;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// The kinds that go into the install namespace whatever they say, as in operator-registry's `supported_resources.go`.
const NAMESPACED_KINDS: [&str; 11] = [
    "ConfigMap",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PodMonitor",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
    "ServiceMonitor",
];

/// The other kinds that a bundle may hold.
const CLUSTER_KINDS: [&str; 9] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "ConsoleCLIDownload",
    "ConsoleLink",
    "ConsolePlugin",
    "ConsoleQuickStart",
    "ConsoleYAMLSample",
    "CustomResourceDefinition",
    "PriorityClass",
];

/// OLM leaves the namespace of this kind as it is written.
const AUTOSCALER: &str = "VerticalPodAutoscaler";

pub fn objects(installation: &Installation<'_>, diagnostics: &mut Diagnostics) -> Vec<Object> {
    let mut objects = Vec::new();
    for written in &installation.contents.manifests {
        let mut body = written.body().clone();
        prune::drop_server_fields(&mut body);
        let kind = written.kind();
        let is_unplaced_autoscaler = kind == AUTOSCALER && written.namespace().is_none();
        if NAMESPACED_KINDS.contains(&kind) || is_unplaced_autoscaler {
            if let Some(metadata) = body.map_at("metadata") {
                metadata.insert("namespace".into(), installation.namespace.into());
            }
        } else if CLUSTER_KINDS.contains(&kind) {
            body.take_at("metadata.namespace");
        } else if kind != AUTOSCALER {
            let message = "a bundle may not hold this kind";
            let problem = written.error(
                codes::UNSUPPORTED_IN_BUNDLE,
                &FieldPath::of("kind"),
                message,
            );
            let help =
                "move it out of the bundle; to read a folder as plain manifests, name its files";
            diagnostics.push(problem.with_help(help));
            continue;
        }
        // The new origin has none of the file's text, whose comments would make no sense in a new order.
        let mut object = Object::new(body, written.origin().inside(&FieldPath::root()));
        place_subjects(&mut object, installation, diagnostics);
        objects.push(object);
    }
    objects
}

/// A bundle cannot know its namespace, so a binding for one of its accounts either names none or guesses one.
fn place_subjects(
    binding: &mut Object,
    installation: &Installation<'_>,
    diagnostics: &mut Diagnostics,
) {
    if !binding.kind().ends_with("RoleBinding") {
        return;
    }
    let subjects = binding.body()["subjects"].items().to_vec();
    for (index, subject) in subjects.iter().enumerate() {
        if subject["kind"] != "ServiceAccount"
            || !is_own_account(subject["name"].text(), installation)
        {
            continue;
        }
        let namespace = &subject["namespace"];
        if namespace.is_zero() {
            binding.body_mut()["subjects"][index]["namespace"] = installation.namespace.into();
        } else if namespace != installation.namespace {
            let field = FieldPath::of("subjects").index(index).key("namespace");
            let message = format!(
                "the operator's account is in {}, so it does not get these rights",
                installation.namespace
            );
            diagnostics.push(binding.warning(codes::BUNDLE_BINDS_ELSEWHERE, &field, message));
        }
    }
}

fn is_own_account(name: &str, installation: &Installation<'_>) -> bool {
    let spec = &installation.csv.spec.install.spec;
    let mut permissions = spec.permissions.iter().chain(&spec.cluster_permissions);
    let mut manifests = installation.contents.manifests.iter();
    permissions.any(|entry| entry.account() == name)
        || manifests.any(|object| object.is("", "ServiceAccount") && object.name() == name)
}
