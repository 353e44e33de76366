//! A new pod takes its overhead, and more of its node selector and tolerations, from its RuntimeClass.

use serde_json::Value;

use super::pod_amounts::amounts;
use super::request::{POD, Request};
use super::tolerations;
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::admission_codes::{CLASS_CONFLICT, MISSING_CLASS};
use crate::server::surroundings::{Consulted, RUNTIME_CLASS};
use crate::server::write::{Admission, Filled};

pub fn merge(request: &Request<'_>, pod: &mut Value, admission: &mut Admission) {
    if !request.creates(POD) {
        return;
    }
    let Some(name) = pod.at("spec.runtimeClassName").as_str() else {
        if !pod.at("spec.overhead").is_zero() {
            conflict(
                FieldPath::of("spec.overhead"),
                "can only come from a RuntimeClass, and the pod names none".into(),
                admission,
            );
        }
        return;
    };
    let Some(class) = request.global(RUNTIME_CLASS, name) else {
        let absence = request.absence(MISSING_CLASS, RUNTIME_CLASS, name);
        admission.problems.extend(
            absence.map(|problem| problem.on_field(FieldPath::of("spec.runtimeClassName"))),
        );
        return;
    };
    set_overhead(class, pod, admission);
    merge_scheduling(class, pod, admission);
}

fn conflict(path: FieldPath, message: String, admission: &mut Admission) {
    admission
        .problems
        .push(Diagnostic::error(CLASS_CONFLICT, message).on_field(path));
}

fn note(path: FieldPath, value: &Value, class: &Consulted, admission: &mut Admission) {
    let value = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    admission.filled.push(Filled {
        path,
        value,
        source: format!("RuntimeClass {}", class.name()),
    });
}

fn set_overhead(class: &Consulted, pod: &mut Value, admission: &mut Admission) {
    let path = FieldPath::of("spec.overhead");
    let fixed = class.body.at("overhead.podFixed");
    let stated = pod.at("spec.overhead");
    if !stated.is_zero() {
        if amounts(stated) != amounts(fixed) {
            conflict(
                path,
                format!(
                    "must be left out, or be the overhead of RuntimeClass {}",
                    class.name()
                ),
                admission,
            );
        }
    } else if !fixed.is_zero()
        && let Some(spec) = pod.map_at("spec")
    {
        spec.insert("overhead".into(), fixed.clone());
        note(path, fixed, class, admission);
    }
}

fn merge_scheduling(class: &Consulted, pod: &mut Value, admission: &mut Admission) {
    for (key, value) in class.body.at("scheduling.nodeSelector").entries() {
        let path = FieldPath::of("spec.nodeSelector").key(key);
        let Some(selector) = pod.map_at("spec.nodeSelector") else {
            return;
        };
        match selector.insert(key.clone(), value.clone()) {
            None => note(path, value, class, admission),
            Some(stated) if stated == *value => {}
            Some(_) => conflict(
                path,
                format!(
                    "disagrees with RuntimeClass {}, which asks for {value}",
                    class.name()
                ),
                admission,
            ),
        }
    }
    for toleration in class.body.at("scheduling.tolerations").items() {
        let stated = pod.at("spec.tolerations").items();
        if !stated.contains(toleration) {
            note(
                FieldPath::of("spec.tolerations").index(stated.len()),
                toleration,
                class,
                admission,
            );
            tolerations::append(pod, toleration.clone());
        }
    }
}
