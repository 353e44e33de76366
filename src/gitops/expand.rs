//! Turns one Flux or Argo CD object into a unit.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashSet;

use super::codes::{DEPLOYER_FAILS, NOT_EXPANDED};
use super::context::Context;
use super::known::{Answer, Key, Known};
use super::pointer::PointerKind;
use super::task::{Findings, Step, Stop, Task};
use super::{argo, field_types, flux};
use crate::diagnostic::Diagnostics;
use crate::ecosystem::placement::{Placeholders, Placement, Shortfall};
use crate::fingerprint::{Fingerprint, Fingerprinter};
use crate::kube::go_json;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::sources::{Recording, WantedChart};
use crate::yaml::Source;

pub struct FollowedUnit {
    /// That of the object which points at it, such as `HelmRelease shop/web`.
    pub name: String,
    pub objects: Vec<Object>,
    pub placement: Placement,
    pub messages: Diagnostics,
    pub has_failed: bool,
    pub missing_charts: Vec<WantedChart>,
}

/// An object that has been met, and not yet followed.
pub struct Pending {
    pub key: Key,
    pub kind: PointerKind,
    pub parent: String,
    pub root: String,
    pub depth: usize,
}

pub fn expand(
    next: &Pending,
    known: &Known<'_>,
    context: &Context<'_>,
) -> (FollowedUnit, Vec<Answer>) {
    let (entries, answer) = known.find(next.key.clone());
    let entry = entries
        .first()
        .expect("an object is stored before it is met");
    let placement = Placement {
        parent: Some(next.parent.clone()),
        root: next.root.clone(),
        destination: next.key.destination.clone(),
        ..Placement::default()
    };
    let recording = Recording::of(context.tree);
    let mut task = Task {
        context: &context.reading_through(&recording),
        known,
        object: &entry.object,
        key: &next.key,
        findings: Findings {
            placement,
            answers: vec![answer],
            read_placeholders: entry.placeholders,
            ..Findings::default()
        },
    };
    let outcome = field_types::check(&task).and_then(|()| match next.kind {
        PointerKind::Kustomization => flux::kustomization(&mut task),
        PointerKind::HelmRelease => flux::release(&mut task),
        PointerKind::Application => argo::application(&mut task),
        PointerKind::ApplicationSet => argo::application_set(&mut task),
        PointerKind::ResourceSet => Err(task.gap(
            &FieldPath::of("spec"),
            "dryrig does not render its templates",
            "give what `flux-operator build resourceset` prints as an input",
        )),
    });
    context.programs.unit_built();
    let outcome = outcome.map_err(|stop| excused(stop, &task));
    let answers = std::mem::take(&mut task.findings.answers);
    let mut unit = unit_of(entry.object.subject().to_string(), outcome, task.findings);
    if unit.placement.lacks_objects {
        unit.placement.inputs = Some(fingerprint(&answers, recording.take(), context));
    }
    (unit, answers)
}

fn unit_of(name: String, outcome: Step<Vec<Object>>, findings: Findings) -> FollowedUnit {
    let Findings {
        mut placement,
        mut messages,
        missing_charts,
        read_placeholders,
        ..
    } = findings;
    placement.placeholders = match read_placeholders {
        Placeholders::InText if placement.chart.is_some() => Placeholders::Anywhere,
        read => read.max(placement.placeholders),
    };
    let has_failed = matches!(outcome, Err(Stop::Fails(_)));
    let mut objects = outcome.unwrap_or_else(|stop| {
        placement.lacks_objects = true;
        messages.push(match stop {
            Stop::Gap(warning) => warning,
            Stop::Fails(problem) if problem.is(DEPLOYER_FAILS) => problem,
            Stop::Fails(problem) => problem.in_unit(&name),
        });
        Vec::new()
    });
    let gap = messages
        .as_slice()
        .iter()
        .find(|message| message.is(NOT_EXPANDED));
    placement.shortfall = gap.map(|gap| Shortfall {
        cause: gap.message().to_owned(),
        remedy: gap.help().unwrap_or_default().to_owned(),
    });
    fill_namespaces(&mut objects, placement.namespace.as_deref());
    FollowedUnit {
        name,
        objects,
        placement,
        messages,
        has_failed,
        missing_charts,
    }
}

/// A hash of the objects and the files that a unit has read.
fn fingerprint(answers: &[Answer], files: HashSet<PathBuf>, context: &Context<'_>) -> Fingerprint {
    let mut inputs = Fingerprinter::default();
    for body in answers.iter().flat_map(|answer| &answer.bodies) {
        for part in ["spec", "data", "stringData"] {
            inputs.add(go_json::encode(&body[part]));
        }
    }
    for file in BTreeSet::from_iter(files) {
        inputs.add(
            context
                .tree
                .read(&file)
                .map(Source::into_bytes)
                .unwrap_or_default(),
        );
    }
    inputs.finish()
}

/// A failure says nothing about the deployer if a placeholder has stood for one of its inputs.
fn excused(stop: Stop, task: &Task<'_>) -> Stop {
    match stop {
        Stop::Fails(problem) if task.findings.read_placeholders == Placeholders::InText => {
            let cause = format!(
                "it holds a variable that is not known, and fails without it: {}",
                problem.message()
            );
            task.gap(
                &FieldPath::of("spec"),
                &cause,
                "give the variable with --var NAME=VALUE",
            )
        }
        stop => stop,
    }
}

fn fill_namespaces(objects: &mut [Object], namespace: Option<&str>) {
    let Some(namespace) = namespace else {
        return;
    };
    for object in objects
        .iter_mut()
        .filter(|object| object.namespace().is_none())
    {
        if let Some(metadata) = object.body_mut().map_at("metadata") {
            metadata.insert("namespace".into(), namespace.into());
        }
    }
}
