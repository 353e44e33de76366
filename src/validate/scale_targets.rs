//! Autoscalers whose workload does not exist.

use super::codes;
use super::inventory::Inventory;
use super::whereabouts::searched_places;
use crate::diagnostic::Diagnostic;
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

struct Autoscaler {
    kind: GroupKind<'static>,
    /// The field with the `kind` and `name` of its target, which is in the same namespace.
    target: &'static str,
}

const AUTOSCALERS: [Autoscaler; 3] = [
    Autoscaler {
        kind: GroupKind::new("autoscaling", "HorizontalPodAutoscaler"),
        target: "spec.scaleTargetRef",
    },
    Autoscaler {
        kind: GroupKind::new("autoscaling.k8s.io", "VerticalPodAutoscaler"),
        target: "spec.targetRef",
    },
    Autoscaler {
        kind: GroupKind::new("keda.sh", "ScaledObject"),
        target: "spec.scaleTargetRef",
    },
];

/// Only KEDA lets the kind be left out.
const DEFAULT_KIND: &str = "Deployment";

pub fn missing<'o>(object: &'o Object, inventory: &Inventory<'o>) -> Option<Diagnostic> {
    let own_kind = GroupKind::of(object);
    let autoscaler = AUTOSCALERS.iter().find(|row| row.kind == own_kind)?;
    let target = object.body().at(autoscaler.target);
    let kind = target["kind"].as_str().unwrap_or(DEFAULT_KIND);
    let name = target["name"].as_str()?;
    let home = inventory.home_of(object);

    let namesakes = inventory.workloads.named(name, home);
    if namesakes.iter().any(|workload| workload.kind() == kind) || !inventory.is_complete_for(home)
    {
        return None;
    }
    let searched = searched_places(inventory.cluster);
    let message = format!("there is no {kind} {name:?} in {searched}, so nothing is scaled");
    let path = FieldPath::of(autoscaler.target);
    let Some(namesake) = namesakes.first() else {
        return Some(object.warning(codes::MISSING_SCALE_TARGET, &path.key("name"), message));
    };
    let warning = object.warning(codes::MISSING_SCALE_TARGET, &path.key("kind"), message);
    Some(warning.with_help(format!(
        "the workload of that name is a {}",
        namesake.kind()
    )))
}
