//! A write that the server would refuse stops a plan halfway, and after a replace's delete it loses the object.

use foldhash::HashMap;
use serde_json::Value;

use super::recreate;
use super::steps::{Action, Step};
use crate::diagnostic::{Diagnostic, Severity};
use crate::drift::{Comparison, Drift, Entry, Prediction};
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::validate;

/// Errors by the object that they are about.
type Errors = HashMap<String, Vec<Diagnostic>>;

/// What is created is checked as written. What is patched is checked as it will be, less what is wrong with it already.
pub fn block(
    steps: &mut [Step],
    drift: &Drift<'_>,
    comparison: Comparison<'_>,
    kube_version: KubeVersion,
) {
    let Comparison {
        desired,
        live,
        crds,
        namespace,
        ..
    } = comparison;
    let crds: Vec<Object> = desired
        .iter()
        .chain(live)
        .chain(crds)
        .filter(|object| object.is_crd())
        .cloned()
        .collect();
    let errors_of = |side: fn(Action, &Entry<'_>) -> Option<Object>| {
        let objects: Vec<Object> = steps
            .iter()
            .filter_map(|step| side(step.action, &drift.entries[step.entry]))
            .collect();
        let mut errors = Errors::default();
        for problem in validate::validate(
            &objects,
            validate::Context {
                kube_version,
                namespace,
                crds: &crds,
                live,
            },
        ) {
            if let Some(subject) = problem
                .subject()
                .filter(|_| problem.severity() == Severity::Error)
            {
                errors.entry(subject.to_string()).or_default().push(problem);
            }
        }
        errors
    };
    let before = errors_of(|action, entry| {
        (action == Action::Patch).then(|| version(entry, |it| it.live.clone()))?
    });
    let after = errors_of(|action, entry| match action {
        Action::Create | Action::Replace => entry.desired.cloned(),
        Action::Patch => version(entry, recreate::patched),
        Action::Delete | Action::Hold => None,
    });
    for step in steps {
        let Some(subject) = drift.entries[step.entry]
            .desired
            .map(|object| object.subject().to_string())
        else {
            continue;
        };
        let is_new = |problem: &&Diagnostic| {
            !before
                .get(&subject)
                .into_iter()
                .flatten()
                .any(|old| old.headline() == problem.headline())
        };
        step.blocked.extend(
            after
                .get(&subject)
                .into_iter()
                .flatten()
                .filter(is_new)
                .map(reason),
        );
    }
}

/// One side of a prediction, as an object that messages place in the manifest.
fn version(entry: &Entry<'_>, side: fn(&Prediction) -> Value) -> Option<Object> {
    let (desired, mut body) = (entry.desired?, side(entry.prediction.as_ref()?));
    if let Some(namespace) = desired.namespace() {
        body.map_at("metadata")?
            .insert("namespace".into(), namespace.into());
    }
    Some(Object::new(body, desired.origin().clone()))
}

fn reason(problem: &Diagnostic) -> String {
    let place = problem
        .location()
        .map(|location| format!(" ({location})"))
        .unwrap_or_default();
    let field = if problem.path().is_root() {
        String::new()
    } else {
        format!("{}: ", problem.path())
    };
    format!(
        "the server would refuse it: {field}{}{place}",
        problem.message()
    )
}
