//! A new pod takes its priority from its class, and a cluster has at most one default class.

use serde_json::Value;

use super::request::{POD, Request};
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::admission_codes::{CLASS_CONFLICT, MISSING_CLASS};
use crate::server::surroundings::{Consulted, PRIORITY_CLASS};
use crate::server::write::{Admission, Filled};

/// The server makes these itself.
const SYSTEM_CLASSES: [(&str, i64); 2] = [
    ("system-cluster-critical", 2_000_000_000),
    ("system-node-critical", 2_000_001_000),
];
const USUAL_PREEMPTION: &str = "PreemptLowerPriority";

struct Priority<'c> {
    /// Empty if the pod has no class.
    class: &'c str,
    value: i64,
    preemption: &'c str,
}

impl<'c> Priority<'c> {
    fn of(class: &'c Consulted) -> Self {
        Self {
            class: class.name(),
            value: class.body["value"].as_i64().unwrap_or_default(),
            preemption: class.body["preemptionPolicy"]
                .as_str()
                .unwrap_or(USUAL_PREEMPTION),
        }
    }

    /// `None` if the class is not at hand.
    fn named(name: &str, request: &Request<'c>) -> Option<Self> {
        if name.is_empty() {
            let lowest_default = default_classes(request)
                .map(Self::of)
                .min_by_key(|priority| priority.value);
            return Some(lowest_default.unwrap_or(Self {
                class: "",
                value: 0,
                preemption: USUAL_PREEMPTION,
            }));
        }
        match SYSTEM_CLASSES.into_iter().find(|(class, _)| *class == name) {
            Some((class, value)) => Some(Self {
                class,
                value,
                preemption: USUAL_PREEMPTION,
            }),
            None => request.global(PRIORITY_CLASS, name).map(Self::of),
        }
    }
}

fn default_classes<'c>(request: &Request<'c>) -> impl Iterator<Item = &'c Consulted> + use<'c> {
    let classes = request
        .surroundings()
        .all(PRIORITY_CLASS)
        .map(AsRef::as_ref);
    classes.filter(|class: &&Consulted| class.body["globalDefault"] == true)
}

pub fn resolve(request: &Request<'_>, pod: &mut Value, admission: &mut Admission) {
    if !request.creates(POD) {
        return;
    }
    let class_field = FieldPath::of("spec.priorityClassName");
    let name = pod.at("spec.priorityClassName").text().to_owned();
    let Some(priority) = Priority::named(&name, request) else {
        let absence = request.absence(MISSING_CLASS, PRIORITY_CLASS, &name);
        admission
            .problems
            .extend(absence.map(|problem| problem.on_field(class_field)));
        return;
    };
    let Some(spec) = pod.map_at("spec") else {
        return;
    };
    if priority.class != name {
        spec.insert("priorityClassName".into(), priority.class.into());
        admission.filled.push(Filled {
            path: class_field,
            value: priority.class.into(),
            source: "the default PriorityClass".into(),
        });
    }
    let source = match priority.class {
        "" => "a pod with no PriorityClass has".to_owned(),
        class => format!("PriorityClass {class} gives"),
    };
    for (field, value) in [
        ("priority", Value::from(priority.value)),
        ("preemptionPolicy", priority.preemption.into()),
    ] {
        if spec
            .insert(field.into(), value.clone())
            .is_some_and(|stated| stated != value)
        {
            let problem = Diagnostic::error(
                CLASS_CONFLICT,
                format!("must be left out, or be the {value} that {source}"),
            );
            admission
                .problems
                .push(problem.on_field(FieldPath::of("spec").key(field)));
        }
    }
}

pub fn allow_one_default(request: &Request<'_>, class: &Value, admission: &mut Admission) {
    let was_default = request.old.is_some_and(|old| old["globalDefault"] == true);
    if request.kind != PRIORITY_CLASS || class["globalDefault"] != true || was_default {
        return;
    }
    if let Some(other) =
        default_classes(request).find(|other| other.name() != request.object.name())
    {
        let message = format!(
            "only one class can be the default, and PriorityClass {} is too",
            other.name()
        );
        admission.problems.push(
            Diagnostic::error(CLASS_CONFLICT, message).on_field(FieldPath::of("globalDefault")),
        );
    }
}
