//! Fields that name another object by `apiVersion` and `kind`, and so must follow it to its new version.

use serde_json::Value;

use super::outdated::Outdated;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::{Trail, visit_route};

/// The references that any kind of one API group may hold.
struct GroupReferences {
    group: &'static str,
    /// In a route, `*` is every list item.
    routes: &'static [&'static str],
}

const REFERENCES: &[GroupReferences] = &[
    GroupReferences {
        group: "autoscaling",
        routes: &[
            "spec.scaleTargetRef",
            "spec.metrics.*.object.describedObject",
            "spec.metrics.*.object.target",
        ],
    },
    GroupReferences {
        group: "autoscaling.k8s.io",
        routes: &["spec.targetRef"],
    },
    GroupReferences {
        group: "keda.sh",
        routes: &["spec.scaleTargetRef"],
    },
    GroupReferences {
        group: "argoproj.io",
        routes: &["spec.workloadRef"],
    },
    GroupReferences {
        group: "flagger.app",
        routes: &["spec.targetRef", "spec.autoscalerRef", "spec.ingressRef"],
    },
];
const IN_ANY_OBJECT: &str = "metadata.ownerReferences.*";

/// The references that name a removed version of a kind which still exists.
pub fn outdated(object: &Object, target: KubeVersion) -> Vec<Outdated> {
    let group = object.group();
    let row = REFERENCES.iter().find(|row| row.group == group);
    let routes = row.map(|row| row.routes).unwrap_or_default();
    let mut found = Vec::new();
    let mut visit = |reference: &Value, trail: &Trail<'_>| {
        let api_version = reference["apiVersion"].text();
        let path = || trail.key("apiVersion").path();
        if let Some(outdated) = Outdated::find(api_version, reference["kind"].text(), target, path)
            && outdated.successor.is_some()
        {
            found.push(outdated);
        }
    };
    for route in routes.iter().chain(&[IN_ANY_OBJECT]) {
        visit_route(object.body(), route, &Trail::Root, &mut visit);
    }
    found
}

pub fn follow(object: &mut Object, target: KubeVersion) {
    for reference in outdated(object, target) {
        if let Some(api_version) = reference.path.get_mut(object.body_mut()) {
            *api_version = reference.successor.into();
        }
    }
}
