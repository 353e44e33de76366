//! The operators that are not running, as the reports of `diff` and `plan` both show them.

use serde_json::{Value, json};

use super::changes::{Mark, Page};
use crate::drift::{Drift, OperatorTrouble};

fn sentence(found: &OperatorTrouble) -> String {
    let operator = &found.operator;
    let explanation = &found.trouble.explanation;
    let Some(pod) = &found.pod else {
        return format!("The operator {operator} has no ready pod: {explanation}.");
    };
    let state = if found.trouble.is_running {
        "not ready"
    } else {
        "not running"
    };
    format!("The pod {pod} of the operator {operator} is {state}: {explanation}.")
}

pub fn sentences(drift: &Drift<'_>) -> Vec<String> {
    drift.operator_troubles.iter().map(sentence).collect()
}

pub fn add_to(page: &mut Page, drift: &Drift<'_>) {
    for sentence in sentences(drift) {
        page.line(Mark::Changed.style(), &sentence);
    }
}

pub fn json(drift: &Drift<'_>) -> Value {
    drift.operator_troubles.iter().map(trouble_json).collect()
}

fn trouble_json(found: &OperatorTrouble) -> Value {
    let operator = &found.operator;
    let mut entry =
        json!({"kind": operator.kind, "namespace": operator.namespace, "name": operator.name});
    if let Some(pod) = &found.pod {
        entry["pod"] = pod.as_str().into();
    }
    if let Some(container) = &found.trouble.container {
        entry["container"] = container.as_str().into();
    }
    entry["reason"] = found.trouble.reason.as_str().into();
    entry["message"] = sentence(found).into();
    entry
}
