//! A write that the server would refuse stops a plan halfway, and after a replace's delete it loses the object.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::recreate;
use super::steps::{Action, Step};
use crate::data::Form;
use crate::diagnostic::{Code, Diagnostic, Severity, Subject};
use crate::drift::{Drift, Entry, in_place_of};
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::codes::UNKNOWN_FIELD;
use crate::server::admission_codes::{QUOTA_VIOLATION, REFUSED_PODS, UNDECIDED_POLICY};
use crate::server::codes::{API_TOO_NEW, REMOVED_API};
use crate::server::{Admission, Ledger, Previous, Write};
use crate::validate;

const REFUSED: &str = "the server would refuse it";
/// A diff has notes of its own for these.
const ALREADY_NOTED: [Code; 3] = [API_TOO_NEW, REMOVED_API, UNKNOWN_FIELD];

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
                let mut old = prediction.live().value().into_owned();
                if let Some(status) = entry.live?.view().get("status") {
                    old["status"] = status.value().into_owned();
                }
                if let Some(uid) = entry.live?.view().at("metadata").get("uid") {
                    old["metadata"]["uid"] = uid.value().into_owned();
                }
                Some(Self {
                    new: in_place_of(desired, recreate::patched(prediction)),
                    old: Some(in_place_of(desired, old)),
                })
            }
            Action::Delete | Action::Hold => None,
        }
    }

    fn pack(&mut self) {
        self.new.pack();
        if let Some(old) = &mut self.old {
            old.pack();
        }
    }
}

/// The answers to these steps, which are taken in their order. A step that writes nothing gets none.
fn admissions(
    steps: &[(Action, &Entry<'_>)],
    drift: &Drift<'_>,
) -> Vec<Option<(StepWrite, Admission)>> {
    if steps.is_empty() {
        return Vec::new();
    }
    let placed = drift.cluster.clone().in_namespace(Some(drift.namespace));
    let desired: Vec<&Object> = drift
        .entries
        .iter()
        .filter_map(|entry| entry.desired)
        .collect();
    let cluster = validate::with_admission_of(&desired, &placed);
    let admit = |(action, entry): &(Action, &Entry<'_>)| {
        let mut write = StepWrite::of(*action, entry)?;
        let previous = match (&write.old, entry.live) {
            (Some(old), _) => Previous::Stored(old),
            (None, Some(replaced)) => Previous::Replaced(replaced),
            (None, None) => Previous::None,
        };
        let admission = cluster.admit(Write::of(&write.new.opened(), previous));
        let mut sides = [entry.desired, entry.live].into_iter().flatten();
        if sides.any(|side| side.form() == Form::Packed) {
            write.pack();
        }
        Some((write, admission))
    };
    let mut answers: Vec<Option<(StepWrite, Admission)>> = steps.par_iter().map(admit).collect();
    let mut ledger = Ledger::of(&cluster);
    for (write, admission) in answers.iter_mut().flatten() {
        ledger.enter(&write.new, admission);
    }
    answers
}

/// Says in the notes of a diff what the server would refuse of the writes that end the drift, and what it would fill in.
pub fn note(drift: &mut Drift<'_>) {
    let mut places = Vec::new();
    let mut steps = Vec::new();
    for (place, entry) in drift
        .entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| !entry.has_encrypted_side())
    {
        if let Some(action) = Action::that_writes(entry) {
            places.push(place);
            steps.push((action, entry));
        }
    }
    for (place, answer) in places.into_iter().zip(admissions(&steps, drift)) {
        let Some((_, admission)) = answer else {
            continue;
        };
        let notes = &mut drift.entries[place].notes;
        let reported = admission
            .problems
            .iter()
            .filter(|problem| !ALREADY_NOTED.iter().any(|code| problem.is(*code)));
        notes.extend(reported.filter_map(remark));
        for filled in admission.filled {
            notes.push(format!(
                "{} would set `{}` to {}",
                filled.source, filled.path, filled.value
            ));
        }
    }
}

/// What a diff or a plan says of a problem. The warnings that it leaves out are for `validate`.
fn remark(problem: &Diagnostic) -> Option<String> {
    match problem.severity() {
        Severity::Error => Some(format!("{REFUSED}: {}", described(problem))),
        _ if problem.is(REFUSED_PODS)
            || problem.is(UNDECIDED_POLICY)
            || problem.is(QUOTA_VIOLATION) =>
        {
            Some(described(problem))
        }
        _ => None,
    }
}

pub fn block(steps: &mut [Step], drift: &Drift<'_>, desired: &[Object]) {
    let policy = drift.cluster.policy();
    let mut written = Vec::new();
    let mut replaced = Vec::new();
    let actions: Vec<_> = steps
        .iter()
        .map(|step| (step.action, &drift.entries[step.entry]))
        .collect();
    for (step, answer) in steps.iter_mut().zip(admissions(&actions, drift)) {
        let Some((write, admission)) = answer else {
            continue;
        };
        for problem in admission.problems {
            if problem.severity() == Severity::Error {
                block_for(step, problem, REFUSED);
            } else {
                step.warnings.extend(remark(&problem));
            }
        }
        written.push(write.new);
        replaced.extend(write.old);
    }

    // An operator's own webhook refuses two resources that would write over one another.
    let standing = validate::collisions(&replaced, &drift.cluster);
    let standing: HashSet<_> = standing.iter().map(key_of).collect();
    let mut collisions = policy.judge_findings(validate::collisions(&written, &drift.cluster));
    collisions.retain(|problem| !standing.contains(&key_of(problem)));
    for (position, problem) in with_steps(collisions, steps, drift) {
        block_for(&mut steps[position], problem, REFUSED);
    }

    // Validation's other warnings, such as a missing Secret, matter to a plan only if the user has denied them.
    if policy.denied.is_empty() {
        return;
    }
    let mut denied = validate::validate(desired, &drift.cluster);
    denied.retain(|problem| policy.denies(problem));
    for (position, problem) in with_steps(denied, steps, drift) {
        let step = &mut steps[position];
        if !step
            .problems
            .iter()
            .any(|other| key_of(other) == key_of(&problem))
        {
            block_for(step, problem, "it has a problem that is denied");
        }
    }
}

/// What makes two problems the same one.
fn key_of(problem: &Diagnostic) -> (Option<&Subject>, &str, &FieldPath) {
    (problem.subject(), problem.code(), problem.path())
}

/// Each problem that is about the object of a step, with the position of the first such step.
fn with_steps(
    problems: Vec<Diagnostic>,
    steps: &[Step],
    drift: &Drift<'_>,
) -> Vec<(usize, Diagnostic)> {
    if problems.is_empty() {
        return Vec::new();
    }
    let mut positions: HashMap<Subject, usize> = HashMap::default();
    for (position, step) in steps.iter().enumerate() {
        if let Some(desired) = drift.entries[step.entry].desired {
            positions.entry(desired.subject()).or_insert(position);
        }
    }
    let placed = |problem: Diagnostic| Some((*positions.get(problem.subject()?)?, problem));
    problems.into_iter().filter_map(placed).collect()
}

fn block_for(step: &mut Step, problem: Diagnostic, verdict: &str) {
    if problem.severity() != Severity::Error {
        return;
    }
    step.blocked
        .push(format!("{verdict}: {}", described(&problem)));
    step.problems.push(problem);
}

/// A problem on one line, with its field, its place and its code.
fn described(problem: &Diagnostic) -> String {
    let mut text = String::new();
    if !problem.path().is_root() {
        text += &format!("{}: ", problem.field_path());
    }
    text += problem.message();
    if let Some(location) = problem.location() {
        text += &format!(" ({location})");
    }
    format!("{text} [{}]", problem.code())
}
