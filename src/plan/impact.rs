//! What a step does beyond its own object: pods that restart, and users of a Secret or ConfigMap that do not.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::steps::{Action, Effect, Impact, Step};
use super::triggers;
use crate::drift::{Drift, Entry};
use crate::ecosystem::operators;
use crate::kube::GroupKind;
use crate::merge::Change;
use crate::object::{Identity, Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::pods::{self, ConfigKind, Usage};

/// One object's use of a Secret or ConfigMap.
struct Use {
    impact: Impact,
    /// Empty if it takes every key.
    keys: Vec<String>,
}

/// The uses of each Secret and ConfigMap that has a step.
type Uses = HashMap<Identity, Vec<Use>>;

pub fn add(steps: &mut [Step], drift: &Drift<'_>) {
    // These objects get new pods or none, so they keep no old value.
    let mut starting_afresh: HashSet<&Identity> = HashSet::default();
    for step in steps.iter_mut() {
        let entry = &drift.entries[step.entry];
        let effect = effect_on_pods(step.action, entry);
        if let Some(effect) = effect {
            step.impact.push(Impact {
                object: entry.identity.clone(),
                effect,
            });
        }
        step.impact.extend(triggers::impact(step.action, entry));
        if effect == Some(Effect::Restarts)
            || matches!(step.action, Action::Create | Action::Delete)
        {
            starting_afresh.insert(&entry.identity);
        }
    }
    let uses = find_uses(steps, drift);
    for step in steps {
        let entry = &drift.entries[step.entry];
        let Some(users) = uses.get(&entry.identity) else {
            continue;
        };
        let changed = changed_keys(entry);
        let mut impacts = BTreeSet::new();
        for user in users {
            if is_touched(user, step.action, &changed)
                && !starting_afresh.contains(&user.impact.object)
            {
                impacts.insert(user.impact.clone());
            }
        }
        step.impact.extend(impacts);
    }
}

/// The keys of a Secret's or ConfigMap's data that change.
fn changed_keys<'e>(entry: &'e Entry<'_>) -> HashSet<&'e str> {
    let mut keys = HashSet::default();
    for change in &entry.changes {
        if let [Segment::Key(field), Segment::Key(key), ..] = change.path.segments()
            && matches!(field.as_str(), "data" | "binaryData")
        {
            keys.insert(key.as_str());
        }
    }
    keys
}

fn is_touched(user: &Use, action: Action, changed: &HashSet<&str>) -> bool {
    if matches!(action, Action::Create | Action::Delete) || user.impact.effect == Effect::Reconciles
    {
        return true;
    }
    if user.keys.is_empty() {
        !changed.is_empty()
    } else {
        user.keys.iter().any(|key| changed.contains(key.as_str()))
    }
}

fn effect_on_pods(action: Action, entry: &Entry<'_>) -> Option<Effect> {
    let desired = entry.desired?;
    let spec = &entry.prediction.as_ref()?.predicted().at("spec").value();
    match action {
        Action::Replace => with_pods(desired).map(|_| Effect::Restarts),
        Action::Patch => effect_of_patch(desired, spec, &entry.changes),
        _ => None,
    }
}

fn with_pods(object: &Object) -> Option<&'static pods::WorkloadKind> {
    pods::workload(object).filter(|_| !object.is("", "PodTemplate"))
}

/// What these changes do to an object's pods. `spec` is the one that it has afterwards.
pub fn effect_of_patch(object: &Object, spec: &Value, changes: &[Change]) -> Option<Effect> {
    let workload = with_pods(object)?;
    let is_bare_pod = workload.template.is_empty();
    let template = FieldPath::of(if is_bare_pod {
        "spec"
    } else {
        workload.template
    });
    let mut changed_fields = changes
        .iter()
        .filter_map(|change| change.path.below(&template));
    if is_bare_pod {
        let changes_image =
            changed_fields.any(|path| path.last().and_then(Segment::as_key) == Some("image"));
        return changes_image.then_some(Effect::Restarts);
    }
    changed_fields.next()?;
    let rolls =
        workload.rolls && spec["paused"] != true && spec.at("updateStrategy.type") != "OnDelete";
    Some(if rolls {
        Effect::Restarts
    } else {
        Effect::PodsUnchanged
    })
}

/// Looks at the desired objects, and at the live ones that are neither among them nor made by a workload.
fn find_uses(steps: &[Step], drift: &Drift<'_>) -> Uses {
    let identities = steps.iter().map(|step| &drift.entries[step.entry].identity);
    let configs = identities.filter(|identity| {
        identity.group.is_empty() && matches!(identity.kind.as_str(), "ConfigMap" | "Secret")
    });
    let mut uses: Uses = configs
        .map(|identity| (identity.clone(), Vec::new()))
        .collect();
    if uses.is_empty() {
        return uses;
    }
    let mut wanted: HashSet<&Identity> = HashSet::default();
    for entry in &drift.entries {
        if let Some(desired) = entry.desired {
            wanted.insert(&entry.identity);
            add_uses(&mut uses, &entry.identity, desired);
        }
    }
    let live = drift.cluster.live();
    for object in live.iter().filter(|object| !is_made_by_workload(object)) {
        let identity = drift.identity_of(object);
        if !wanted.contains(&identity) {
            add_uses(&mut uses, &identity, object);
        }
    }
    uses
}

fn is_made_by_workload(object: &Object) -> bool {
    let mut owners = object.view().at("metadata.ownerReferences").items();
    owners.any(|owner| {
        owner.at("controller").is_true()
            && matches!(owner.at("apiVersion").text(), "apps/v1" | "batch/v1")
    })
}

fn add_uses(uses: &mut Uses, user: &Identity, object: &Object) {
    let mut add = |kind: ConfigKind, name: &str, effect: Effect, keys: Vec<&str>| {
        let used = Identity {
            group: String::new(),
            kind: kind.kind().to_owned(),
            namespace: user.namespace.clone(),
            name: name.to_owned(),
        };
        if let Some(users) = uses.get_mut(&used) {
            let impact = Impact {
                object: user.clone(),
                effect,
            };
            let keys = keys.into_iter().map(str::to_owned).collect();
            users.push(Use { impact, keys });
        }
    };
    let workload = pods::workload(object).map(|_| object.opened());
    for reference in workload
        .iter()
        .flat_map(|workload| pods::references(workload))
    {
        let effect = match reference.usage {
            // Each run starts new pods, which read the new values.
            _ if object.is("batch", "CronJob") => Effect::Uses,
            Usage::Environment => Effect::StaleEnvironment,
            Usage::Volume => Effect::FilesChange,
            _ => Effect::Uses,
        };
        add(reference.target, reference.name, effect, reference.keys);
    }
    if GroupKind::of_identity(user) == GroupKind::new("networking.k8s.io", "Ingress") {
        for certificate in object.view().at("spec.tls").items() {
            add(
                ConfigKind::Secret,
                certificate.at("secretName").text(),
                Effect::Uses,
                Vec::new(),
            );
        }
    }
    for name in operators::secrets_used(object) {
        add(ConfigKind::Secret, &name, Effect::Reconciles, Vec::new());
    }
}
