//! Fields that name another object by `apiVersion` and `kind`, and so must follow it to its new version.

use super::Outdated;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::{Trail, visit_route};

/// The API group that holds the reference, and the route to it, where `*` is every list item.
const ROUTES: &[(&str, &str)] = &[
    ("autoscaling", "spec.scaleTargetRef"),
    ("autoscaling", "spec.metrics.*.object.describedObject"),
    ("autoscaling", "spec.metrics.*.object.target"),
    ("autoscaling.k8s.io", "spec.targetRef"),
    ("keda.sh", "spec.scaleTargetRef"),
    ("argoproj.io", "spec.workloadRef"),
    ("flagger.app", "spec.targetRef"),
    ("flagger.app", "spec.autoscalerRef"),
    ("flagger.app", "spec.ingressRef"),
];
const IN_ANY_OBJECT: &str = "metadata.ownerReferences.*";

/// The references that name a removed version of a kind which still exists.
pub fn outdated(object: &Object, target: KubeVersion) -> Vec<Outdated> {
    let group = object.group();
    let routes = ROUTES
        .iter()
        .filter(|(holder, _)| *holder == group)
        .map(|(_, route)| *route);
    let mut found = Vec::new();
    for route in routes.chain([IN_ANY_OBJECT]) {
        visit_route(
            object.body(),
            route,
            &Trail::Root,
            &mut |reference, trail| {
                let path = || trail.key("apiVersion").path();
                found.extend(Outdated::find(
                    reference["apiVersion"].text(),
                    reference["kind"].text(),
                    target,
                    path,
                ));
            },
        );
    }
    found.retain(|reference| reference.successor.is_some());
    found
}

pub fn follow(object: &mut Object, target: KubeVersion) {
    for Outdated {
        path, successor, ..
    } in outdated(object, target)
    {
        path.get_mut(object.body_mut())
            .into_iter()
            .for_each(|slot| *slot = successor.into());
    }
}
