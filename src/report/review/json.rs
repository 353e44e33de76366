//! The JSON report of a review.

use serde_json::{Value, json};

use crate::merge::{Change, ChangeKind};
use crate::pipeline::review::Reviewed;
use crate::report::{coverage, problems};
use crate::review::{
    Concern, ConcernKind, ObjectChange, ObjectState, Review, Uncompared, VersionMove,
};

pub fn json(reviewed: &Reviewed) -> Value {
    let review = &reviewed.review;
    let mut objects = Vec::new();
    let mut moved = Vec::new();
    for (position, object) in review.objects.iter().enumerate() {
        let entry = object_json(object, concerns_of(review, position));
        match (&object.former_name, object.state) {
            (_, ObjectState::Moved) => moved.push(entry),
            (Some(former_name), _) => objects.extend(as_replacement(entry, former_name)),
            _ => objects.push(entry),
        }
    }
    let total = review.unchanged + review.objects.len() - review.count(ObjectState::Removed);
    json!({
        "version": 1,
        "objects": objects,
        "moved": moved,
        "unchanged": review.unchanged,
        "images": review.images.iter().map(move_json).collect::<Value>(),
        "charts": review.charts.iter().map(move_json).collect::<Value>(),
        "problems": review.new_problems.iter().map(problems::json_entry).collect::<Value>(),
        "notCompared": review.uncompared.iter().map(uncompared_json).collect::<Value>(),
        "summary": coverage::json(&reviewed.coverage, total),
    })
}

/// Concerns are in the order of their objects.
fn concerns_of(review: &Review, position: usize) -> &[Concern] {
    let start = review
        .concerns
        .partition_point(|concern| concern.object < position);
    &review.concerns[start
        ..review
            .concerns
            .partition_point(|concern| concern.object <= position)]
}

fn object_json(object: &ObjectChange, concerns: &[Concern]) -> Value {
    let cause = |kind: ConcernKind| {
        concerns
            .iter()
            .find(|concern| concern.kind == kind)
            .map(|concern| &concern.cause)
    };
    let mut entry = json!({
        "apiVersion": object.api_version,
        "kind": object.identity.kind,
        "namespace": object.identity.namespace,
        "name": object.identity.name,
        "unit": object.unit,
        "cluster": object.cluster,
        "state": object.state.word(),
        "changes": object.changes.iter().map(change_json).collect::<Value>(),
        "replace": cause(ConcernKind::Replace).is_some(),
        "restarts": cause(ConcernKind::Restart).is_some(),
        "dataLoss": cause(ConcernKind::DataLoss),
    });
    if let Some(unit) = &object.former_unit {
        entry["formerUnit"] = unit.as_str().into();
    }
    entry
}

/// To a cluster, a generated object with a new hash is a new object, and the old one goes.
fn as_replacement(mut added: Value, former_name: &str) -> [Value; 2] {
    let mut removed = added.clone();
    removed["name"] = former_name.into();
    removed["state"] = ObjectState::Removed.word().into();
    removed["changes"] = json!([]);
    added["state"] = ObjectState::Added.word().into();
    added["replaces"] = former_name.into();
    [removed, added]
}

fn change_json(change: &Change) -> Value {
    let mut entry =
        json!({"path": change.path.to_string(), "before": change.live, "after": change.desired});
    if change.kind == ChangeKind::Order {
        entry["reordered"] = true.into();
    }
    if change.immutable {
        entry["immutable"] = true.into();
    }
    entry
}

fn move_json(moved: &VersionMove) -> Value {
    json!({"name": moved.name, "before": moved.before, "after": moved.after, "users": moved.users})
}

fn uncompared_json(unit: &Uncompared) -> Value {
    json!({
        "unit": unit.unit,
        "cluster": unit.cluster,
        "cause": unit.cause,
        "help": unit.remedy,
        "mayDiffer": unit.may_differ,
    })
}
