//! A plan as text, as Markdown and as the JSON report.

use anstyle::Style;
use serde_json::{Value, json};

use super::changes::{Mark, Page};
use super::drift::{change_json, identity_json, left_out, unchecked_removals};
#[cfg(feature = "cli")]
use super::outline::{Item, Outline, Section, code, words};
use super::{counted, operators, problems};
use crate::drift::Entry;
use crate::ecosystem::pgroles::{self, Trigger};
use crate::plan::{Action, Effect, Impact, Plan, Step};

/// The order in which the summary counts them.
const ACTIONS: [Action; 5] = [
    Action::Create,
    Action::Patch,
    Action::Replace,
    Action::Delete,
    Action::Hold,
];

/// One thing that is said under a step, beside its changes.
struct Comment {
    mark: Mark,
    text: String,
}

fn impact_sentence(impact: &Impact) -> String {
    let object = &impact.object;
    match impact.effect {
        Effect::Restarts => "its pods restart".into(),
        Effect::PodsUnchanged => {
            "its running pods stay as they are; only new ones get the change".into()
        }
        Effect::StaleEnvironment => {
            format!("{object} reads it into its environment and does not restart")
        }
        Effect::FilesChange => format!("{object} mounts it and does not restart"),
        Effect::Uses => format!("{object} uses it and does not restart"),
        Effect::Reconciles => format!("{object} uses it, so its operator acts on it again"),
        Effect::Triggers(trigger) => {
            format!("the operator acts on {object}, because {}", cause(trigger))
        }
        Effect::NoTrigger => "this change does not make its operator act".into(),
    }
}

fn cause(trigger: Trigger) -> String {
    match trigger {
        Trigger::Creation => "this object is new".into(),
        Trigger::Generation => "this object's spec changes".into(),
        Trigger::Deletion => "this object is being deleted".into(),
        Trigger::Finalizers => "its finalizers change".into(),
        Trigger::Request => format!("its annotation {} changes", pgroles::REQUESTED_AT),
    }
}

fn comments_on(step: &Step, entry: &Entry<'_>) -> Vec<Comment> {
    let mut comments = Vec::new();
    for impact in &step.impact {
        comments.push(Comment {
            mark: Mark::Context,
            text: format!("impact: {}", impact_sentence(impact)),
        });
    }
    for note in &entry.notes {
        comments.push(Comment {
            mark: Mark::Context,
            text: format!("note: {note}"),
        });
    }
    for warning in &step.warnings {
        comments.push(Comment {
            mark: Mark::Changed,
            text: format!("warning: {warning}"),
        });
    }
    for reason in &step.blocked {
        comments.push(Comment {
            mark: Mark::Removed,
            text: format!("blocked: {reason}"),
        });
    }
    comments
}

fn remark_lines(plan: &Plan<'_>) -> Vec<String> {
    plan.remarks()
        .map(|(remark, entry)| format!("No step for {}: {}", entry.identity, remark.text))
        .collect()
}

fn summary(plan: &Plan<'_>) -> String {
    let mut counts = Vec::new();
    for action in ACTIONS {
        let count = plan
            .steps()
            .filter(|(step, _)| step.action == action)
            .count();
        if count > 0 {
            counts.push(format!("{count} to {}", action.word()));
        }
    }
    if counts.is_empty() {
        return "Plan: nothing to do".into();
    }
    let mut summary = format!("Plan: {}", counts.join(", "));
    if plan.blocked_steps() > 0 {
        summary += &format!("; {} blocked", counted(plan.blocked_steps(), "step"));
    }
    summary
}

fn approval(plan: &Plan<'_>, approved: &str) -> &'static str {
    if approved == plan.digest {
        "These are the approved effects."
    } else {
        "The approval is stale: the effects have changed."
    }
}

pub fn text(plan: &Plan<'_>, approved: Option<&str>, colour: bool) -> String {
    let mut page = Page::new(colour);
    for (number, (step, entry)) in (1..).zip(plan.steps()) {
        let mark = match step.action {
            Action::Create => Mark::Added,
            Action::Patch => Mark::Changed,
            Action::Replace | Action::Delete => Mark::Removed,
            Action::Hold => Mark::Doubtful,
        };
        page.line(
            mark.style().bold(),
            &format!("{number}. {} {}", step.action.word(), entry.identity),
        );
        page.changes(&entry.changes);
        for comment in comments_on(step, entry) {
            page.line(comment.mark.style(), &format!("    {}", comment.text));
        }
    }
    let remarks = remark_lines(plan);
    for remark in &remarks {
        page.line(Mark::Context.style(), remark);
    }
    if plan.steps().next().is_some() || !remarks.is_empty() {
        page.line(Style::new(), "");
    }
    operators::add_to(&mut page, &plan.drift);
    for caveat in unchecked_removals(&plan.drift)
        .into_iter()
        .chain(left_out(&plan.drift))
    {
        page.line(Mark::Context.style(), &caveat);
    }
    page.line(Style::new().bold(), &summary(plan));
    page.line(Style::new(), &format!("Digest: {}", plan.digest));
    if let Some(approved) = approved {
        page.line(Style::new().bold(), approval(plan, approved));
    }
    page.into_text()
}

#[cfg(feature = "cli")]
pub fn outline(plan: &Plan<'_>, approved: Option<&str>) -> Outline {
    let mut items = Vec::new();
    for (number, (step, entry)) in (1..).zip(plan.steps()) {
        let action = step.action.word();
        let state = if step.blocked.is_empty() {
            ""
        } else {
            " (blocked)"
        };
        let title = vec![
            words(format!("{number}. {action} ")),
            code(&entry.identity),
            words(state),
        ];
        // A reader of a report that is cut must still see why a step is blocked.
        let (reasons, others): (Vec<Comment>, Vec<Comment>) = comments_on(step, entry)
            .into_iter()
            .partition(|comment| comment.mark == Mark::Removed);
        let texts = |comments: Vec<Comment>| {
            comments
                .into_iter()
                .map(|comment| comment.text)
                .collect::<Vec<_>>()
        };
        let item = Item {
            names: vec![format!("{action} {}{state}", entry.identity)],
            ..Item::new(Mark::Changed, title)
        };
        items.push(
            item.showing(&[], &texts(reasons))
                .showing(&entry.changes, &texts(others)),
        );
    }
    let mut remarks = remark_lines(plan);
    remarks.extend(unchecked_removals(&plan.drift));
    remarks.extend(left_out(&plan.drift));
    let mut footer = vec![vec![words("Digest: "), code(&plan.digest)]];
    footer.extend(approved.map(|approved| vec![words(approval(plan, approved))]));
    Outline {
        title: vec![words(summary(plan))],
        sections: vec![Section::untitled(
            items,
            &[operators::sentences(&plan.drift), remarks],
        )],
        footer,
    }
}

pub fn json(plan: &Plan<'_>, approved: Option<&str>) -> Value {
    let mut report =
        json!({"version": 1, "digest": plan.digest, "blocked": plan.blocked_steps() > 0});
    if let Some(digest) = approved {
        report["approved"] = (digest == plan.digest).into();
    }
    report["steps"] = plan
        .steps()
        .map(|(step, entry)| step_json(step, entry))
        .collect();
    let mut remarks = Vec::new();
    for (remark, entry) in plan.remarks() {
        let mut object = identity_json(entry);
        object["message"] = remark.text.as_str().into();
        remarks.push(object);
    }
    report["remarks"] = remarks.into();
    report["operatorProblems"] = operators::json(&plan.drift);
    report
}

fn step_json(step: &Step, entry: &Entry<'_>) -> Value {
    let mut object = identity_json(entry);
    object["action"] = step.action.word().into();
    object["changes"] = entry.changes.iter().map(change_json).collect();
    object["impact"] = step.impact.iter().map(impact_json).collect();
    object["warnings"] = entry
        .notes
        .iter()
        .chain(&step.warnings)
        .map(String::as_str)
        .collect();
    object["blocked"] = step.blocked.clone().into();
    object["problems"] = step.problems.iter().map(problems::json_entry).collect();
    object["reversible"] = step.is_reversible.into();
    object
}

fn impact_json(impact: &Impact) -> Value {
    let object = &impact.object;
    let mut entry = json!({"effect": impact.effect.word(), "kind": object.kind, "namespace": object.namespace, "name": object.name});
    if let Effect::Triggers(trigger) = impact.effect {
        entry["trigger"] = trigger.word().into();
    }
    entry
}
