//! A write that the server would refuse stops a plan halfway, and after a replace's delete it loses the object.

use serde_json::Value;

use super::recreate;
use super::steps::{Action, Step};
use crate::diagnostic::{Diagnostic, Severity};
use crate::drift::{Drift, Entry};
use crate::object::{Object, ValueExt};
use crate::validate;

const REFUSED: &str = "the server would refuse it";

/// What one step sends to the server.
pub struct StepWrite {
    pub new: Object,
    /// The object that it updates, with its status.
    pub old: Option<Object>,
}

impl StepWrite {
    /// What is created is as written, and what is patched is as it will be. Messages place both in the manifest.
    pub fn of(action: Action, entry: &Entry<'_>) -> Option<Self> {
        let desired = entry.desired?;
        match action {
            Action::Create | Action::Replace => Some(Self {
                new: desired.clone(),
                old: None,
            }),
            Action::Patch => {
                let prediction = entry.prediction.as_ref()?;
                let mut old = prediction.live.clone();
                if let Some(status) = entry.live?.body().get("status") {
                    old["status"] = status.clone();
                }
                Some(Self {
                    new: in_place_of(desired, recreate::patched(prediction)),
                    old: Some(in_place_of(desired, old)),
                })
            }
            Action::Delete | Action::Hold => None,
        }
    }
}

fn in_place_of(desired: &Object, mut content: Value) -> Object {
    if let Some(namespace) = desired.namespace()
        && let Some(metadata) = content.map_at("metadata")
    {
        metadata.insert("namespace".into(), namespace.into());
    }
    Object::new(content, desired.origin().clone())
}

pub fn block(steps: &mut [Step], drift: &Drift<'_>, desired: &[Object]) {
    let policy = drift.cluster.policy();
    let mut written = Vec::new();
    let mut replaced = Vec::new();
    for step in steps.iter_mut() {
        let Some(write) = StepWrite::of(step.action, &drift.entries[step.entry]) else {
            continue;
        };
        for problem in drift.cluster.admit(&write.new, write.old.as_ref()).problems {
            block_for(step, problem, REFUSED);
        }
        written.push(write.new);
        replaced.extend(write.old);
    }

    // An operator's own webhook refuses two resources that would write over one another.
    let standing = validate::collisions(&replaced, &drift.cluster);
    for problem in policy.judge_findings(validate::collisions(&written, &drift.cluster)) {
        if !standing.iter().any(|other| is_same(other, &problem))
            && let Some(step) = step_about(&problem, steps, drift)
        {
            block_for(step, problem, REFUSED);
        }
    }

    // Validation's other warnings, such as a missing Secret, matter to a plan only if the user has denied them.
    if policy.denied.is_empty() {
        return;
    }
    for problem in validate::validate(desired, &drift.cluster) {
        if policy.denies(&problem)
            && let Some(step) = step_about(&problem, steps, drift)
            && !step.problems.iter().any(|other| is_same(other, &problem))
        {
            block_for(step, problem, "it has a problem that is denied");
        }
    }
}

fn is_same(one: &Diagnostic, other: &Diagnostic) -> bool {
    one.subject() == other.subject() && one.code() == other.code() && one.path() == other.path()
}

fn step_about<'s>(
    problem: &Diagnostic,
    steps: &'s mut [Step],
    drift: &Drift<'_>,
) -> Option<&'s mut Step> {
    let subject = problem.subject()?;
    steps.iter_mut().find(|step| {
        let desired = drift.entries[step.entry].desired;
        desired.is_some_and(|desired| desired.subject() == *subject)
    })
}

fn block_for(step: &mut Step, problem: Diagnostic, verdict: &str) {
    if problem.severity() != Severity::Error {
        return;
    }
    let mut reason = format!("{verdict}: ");
    if !problem.path().is_root() {
        reason += &format!("{}: ", problem.field_path());
    }
    reason += problem.message();
    if let Some(location) = problem.location() {
        reason += &format!(" ({location})");
    }
    step.blocked.push(format!("{reason} [{}]", problem.code()));
    step.problems.push(problem);
}
