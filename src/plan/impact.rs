//! What a step does beyond its own object: pods that restart, and users of a Secret or ConfigMap that do not.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{Action, Step};
use crate::drift::{Drift, Entry};
use crate::ecosystem::operators;
use crate::object::{Identity, Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::pods::{self, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The object's pods are replaced.
    Restarts,
    /// Its template changes, but its running pods stay as they are.
    PodsUnchanged,
    /// It reads the changed values into its environment, so its pods keep the old ones.
    StaleEnvironment,
    /// It mounts the changed values, so files change under its running pods, except through a `subPath`.
    FilesChange,
    /// It uses the changed object, with no restart.
    Uses,
    /// An operator acts on it again.
    Reconciles,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Impact {
    pub object: Identity,
    pub effect: Effect,
}

impl Effect {
    pub fn word(self) -> &'static str {
        match self {
            Self::Restarts => "restarts",
            Self::PodsUnchanged => "pods-unchanged",
            Self::StaleEnvironment => "stale-environment",
            Self::FilesChange => "files-change",
            Self::Uses => "uses",
            Self::Reconciles => "reconciles",
        }
    }
}

/// One object's use of a Secret or ConfigMap.
struct Use<'o> {
    impact: Impact,
    /// Empty if it takes every key.
    keys: Vec<&'o str>,
}

type Uses<'o> = HashMap<(&'static str, Option<String>, String), Vec<Use<'o>>>;

pub fn add(steps: &mut [Step], drift: &Drift<'_>, live: &[Object]) {
    let mut unaffected: HashSet<&Identity> = HashSet::default();
    for step in steps.iter_mut() {
        let entry = &drift.entries[step.entry];
        let effect = effect_on_pods(step.action, entry);
        step.impact.extend(effect.map(|effect| Impact {
            object: entry.identity.clone(),
            effect,
        }));
        if effect == Some(Effect::Restarts)
            || matches!(step.action, Action::Create | Action::Delete)
        {
            unaffected.insert(&entry.identity);
        }
    }
    let uses = uses(drift, live);
    for step in steps {
        let entry = &drift.entries[step.entry];
        let Identity {
            group,
            kind,
            namespace,
            name,
        } = &entry.identity;
        let Some(kind) = ["Secret", "ConfigMap"]
            .into_iter()
            .find(|known| known == kind && group.is_empty())
        else {
            continue;
        };
        let is_data = |path: &&FieldPath| {
            matches!(
                path.segments().first().and_then(Segment::as_key),
                Some("data" | "binaryData")
            )
        };
        let changed: HashSet<&str> = entry
            .changes
            .iter()
            .map(|change| &change.path)
            .filter(is_data)
            .filter_map(|path| path.segments().get(1)?.as_key())
            .collect();
        let is_touched = |user: &&Use<'_>| match step.action {
            Action::Create | Action::Delete => true,
            _ if user.impact.effect == Effect::Reconciles => true,
            _ => {
                !changed.is_empty()
                    && (user.keys.is_empty() || user.keys.iter().any(|key| changed.contains(key)))
            }
        };
        let users = uses
            .get(&(kind, namespace.clone(), name.clone()))
            .into_iter()
            .flatten()
            .filter(is_touched);
        let impacts = users
            .filter(|user| !unaffected.contains(&user.impact.object))
            .map(|user| user.impact.clone());
        step.impact.extend(impacts.collect::<BTreeSet<_>>());
    }
}

fn effect_on_pods(action: Action, entry: &Entry<'_>) -> Option<Effect> {
    let workload =
        pods::workload(entry.desired?).filter(|_| entry.identity.kind != "PodTemplate")?;
    let template = FieldPath::of(if workload.template.is_empty() {
        "spec"
    } else {
        workload.template
    });
    let spec = &entry.prediction.as_ref()?.predicted["spec"];
    let rolls =
        workload.rolls && spec["paused"] != true && spec.at("updateStrategy.type") != "OnDelete";
    let is_image =
        |path: &FieldPath| path.segments().last().and_then(Segment::as_key) == Some("image");
    let mut changed = entry
        .changes
        .iter()
        .map(|change| &change.path)
        .filter(|path| path.below(&template).is_some());
    match action {
        Action::Replace => Some(Effect::Restarts),
        Action::Patch if workload.template.is_empty() => {
            changed.any(is_image).then_some(Effect::Restarts)
        }
        Action::Patch => changed.next().map(|_| {
            if rolls {
                Effect::Restarts
            } else {
                Effect::PodsUnchanged
            }
        }),
        _ => None,
    }
}

/// The desired objects, and the live ones that are neither among them nor made by a controller.
fn uses<'o>(drift: &Drift<'o>, live: &'o [Object]) -> Uses<'o> {
    let desired: HashMap<Identity, &Object> = drift
        .entries
        .iter()
        .filter_map(|entry| Some((entry.identity.clone(), entry.desired?)))
        .collect();
    let is_made = |object: &&Object| {
        object
            .body()
            .at("metadata.ownerReferences")
            .items()
            .iter()
            .any(|owner| owner["controller"] == true && is_workload(owner))
    };
    let others = live
        .iter()
        .filter(|object| !is_made(object))
        .map(|object| (drift.catalog.identity(object, None), object));
    let others: Vec<_> = others
        .filter(|(identity, _)| !desired.contains_key(identity))
        .collect();
    let mut uses = Uses::default();
    for (identity, object) in desired.into_iter().chain(others) {
        let mut add = |kind, name: &str, effect, keys| {
            let users = uses
                .entry((kind, identity.namespace.clone(), name.to_owned()))
                .or_default();
            users.push(Use {
                impact: Impact {
                    object: identity.clone(),
                    effect,
                },
                keys,
            });
        };
        for reference in pods::references(object) {
            let effect = match reference.usage {
                Usage::Environment if !object.is("batch", "CronJob") => Effect::StaleEnvironment,
                Usage::Volume if !object.is("batch", "CronJob") => Effect::FilesChange,
                _ => Effect::Uses,
            };
            add(
                reference.target.kind(),
                reference.name,
                effect,
                reference.keys,
            );
        }
        for certificate in object
            .body()
            .at("spec.tls")
            .items()
            .iter()
            .filter(|_| identity.kind == "Ingress")
        {
            add(
                "Secret",
                certificate["secretName"].text(),
                Effect::Uses,
                Vec::new(),
            );
        }
        operators::secrets_used(object)
            .iter()
            .for_each(|name| add("Secret", name, Effect::Reconciles, Vec::new()));
    }
    uses
}

fn is_workload(owner: &Value) -> bool {
    matches!(owner["apiVersion"].text(), "apps/v1" | "batch/v1")
}
