//! A plan as text, as Markdown and as the JSON report.

use anstyle::Style;
use serde_json::{Value, json};

use super::changes::{Mark, Page};
use super::drift::{caveat, change_json, identity_json};
use super::{counted, markdown};
use crate::drift::Entry;
use crate::plan::{Action, Effect, Impact, Plan, Step};

const ACTIONS: [Action; 5] = [
    Action::Create,
    Action::Patch,
    Action::Replace,
    Action::Delete,
    Action::Hold,
];

fn sentence(Impact { object, effect }: &Impact) -> String {
    match effect {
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
    }
}

/// What is said under a step, beside its changes.
fn remarks_on(step: &Step, entry: &Entry<'_>) -> Vec<(Mark, String)> {
    let impact = step
        .impact
        .iter()
        .map(|impact| (Mark::Context, format!("impact: {}", sentence(impact))));
    let notes = entry
        .notes
        .iter()
        .map(|note| (Mark::Context, format!("note: {note}")));
    let warnings = step
        .warnings
        .iter()
        .map(|warning| (Mark::Changed, format!("warning: {warning}")));
    impact
        .chain(notes)
        .chain(warnings)
        .chain(
            step.blocked
                .iter()
                .map(|reason| (Mark::Removed, format!("blocked: {reason}"))),
        )
        .collect()
}

fn summary(plan: &Plan<'_>) -> String {
    let count = |action: Action| {
        plan.steps()
            .filter(|(step, _)| step.action == action)
            .count()
    };
    let counts: Vec<String> = ACTIONS
        .into_iter()
        .filter(|action| count(*action) > 0)
        .map(|action| format!("{} to {}", count(action), action.word()))
        .collect();
    match (counts.join(", "), plan.blocked_steps()) {
        (counts, _) if counts.is_empty() => "Plan: nothing to do".into(),
        (counts, 0) => format!("Plan: {counts}"),
        (counts, blocked) => format!("Plan: {counts}; {} blocked", counted(blocked, "step")),
    }
}

fn approval(plan: &Plan<'_>, approved: Option<&str>) -> Option<&'static str> {
    approved.map(|digest| {
        if digest == plan.digest {
            "These are the approved effects."
        } else {
            "The approval is stale: the effects have changed."
        }
    })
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
        remarks_on(step, entry)
            .iter()
            .for_each(|(mark, text)| page.line(mark.style(), &format!("    {text}")));
    }
    for (remark, entry) in plan.remarks() {
        page.line(
            Mark::Context.style(),
            &format!("No step for {}: {}", entry.identity, remark.text),
        );
    }
    if plan.steps().next().is_some() || plan.remarks().next().is_some() {
        page.line(Style::new(), "");
    }
    caveat(&plan.drift)
        .iter()
        .for_each(|caveat| page.line(Mark::Context.style(), caveat));
    page.line(Style::new().bold(), &summary(plan));
    page.line(Style::new(), &format!("Digest: {}", plan.digest));
    approval(plan, approved)
        .iter()
        .for_each(|verdict| page.line(Style::new().bold(), verdict));
    page.into_text()
}

pub fn markdown(plan: &Plan<'_>, approved: Option<&str>) -> String {
    let mut page = format!("### {}\n\n", summary(plan));
    for (number, (step, entry)) in (1..).zip(plan.steps()) {
        let state = if step.blocked.is_empty() {
            ""
        } else {
            " (blocked)"
        };
        page += &format!(
            "#### {number}. {} {}{state}\n\n",
            step.action.word(),
            markdown::code(&entry.identity.to_string())
        );
        page += &markdown::block(
            &entry.changes,
            &remarks_on(step, entry)
                .into_iter()
                .map(|(_, text)| text)
                .collect::<Vec<_>>(),
        );
    }
    let remarks: Vec<String> = plan
        .remarks()
        .map(|(remark, entry)| format!("No step for {}: {}", entry.identity, remark.text))
        .collect();
    page += &markdown::block(
        &[],
        &[remarks, Vec::from_iter(caveat(&plan.drift))].concat(),
    );
    let ending = [format!("Digest: `{}`", plan.digest)]
        .into_iter()
        .chain(approval(plan, approved).map(Into::into));
    page + &ending.collect::<Vec<_>>().join("\n\n") + "\n"
}

pub fn json(plan: &Plan<'_>, approved: Option<&str>) -> Value {
    let impact = |Impact { object, effect }: &Impact| json!({"effect": effect.word(), "kind": object.kind, "namespace": object.namespace, "name": object.name});
    let step = |(step, entry): (&Step, &Entry<'_>)| {
        let mut object = identity_json(entry);
        object["action"] = step.action.word().into();
        object["changes"] = entry.changes.iter().map(change_json).collect();
        object["impact"] = step.impact.iter().map(impact).collect();
        object["warnings"] = entry
            .notes
            .iter()
            .chain(&step.warnings)
            .map(String::as_str)
            .collect();
        object["blocked"] = step.blocked.clone().into();
        object
    };
    let mut report =
        json!({"version": 1, "digest": plan.digest, "blocked": plan.blocked_steps() > 0});
    if let Some(digest) = approved {
        report["approved"] = (digest == plan.digest).into();
    }
    report["steps"] = plan.steps().map(step).collect();
    let remarks = plan.remarks().map(|(remark, entry)| {
        let mut object = identity_json(entry);
        object["message"] = remark.text.as_str().into();
        object
    });
    report["remarks"] = remarks.collect();
    report
}
