//! What a plan that prunes would keep and delete, before any operator's storage is added to it.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde_json::Value;

use crate::drift::{Comparison, Drift, State};
use crate::ecosystem::{operator_workloads, protections};
use crate::object::{Identity, Object, ValueExt};

/// An object with the identity that it has in the cluster.
#[derive(Clone)]
pub struct Placed<'o> {
    pub identity: Identity,
    pub object: &'o Object,
}

pub struct Survey<'o> {
    pub comparison: Comparison<'o>,
    /// In the dump's order, each once.
    pub live: IndexMap<Identity, &'o Object>,
    pub wanted: IndexMap<Identity, &'o Object>,
    /// The live objects that the comparison found to be the app's, and no longer wanted.
    pub extra: HashSet<Identity>,
    /// The operators that the plan deletes, and those of the previous manifests that are gone already.
    pub departing_operators: Vec<Placed<'o>>,
    by_uid: HashMap<&'o str, Placed<'o>>,
}

impl<'o> Survey<'o> {
    pub fn of(drift: &Drift<'o>, comparison: Comparison<'o>) -> Self {
        let mut survey = Self {
            comparison,
            live: IndexMap::new(),
            wanted: IndexMap::new(),
            extra: HashSet::default(),
            departing_operators: Vec::new(),
            by_uid: HashMap::default(),
        };
        let place = |object: &'o Object| Placed {
            identity: drift
                .cluster
                .catalog()
                .identity(object, Some(drift.namespace)),
            object,
        };
        for object in drift.cluster.live() {
            let placed = place(object);
            survey.live.insert(placed.identity.clone(), object);
            if let Some(uid) = object.view().at("metadata.uid").as_str() {
                survey.by_uid.insert(uid, placed);
            }
        }
        for entry in &drift.entries {
            if let Some(desired) = entry.desired {
                survey.wanted.insert(entry.identity.clone(), desired);
            } else if entry.state == State::Extra {
                survey.extra.insert(entry.identity.clone());
            }
        }
        for object in drift.cluster.live() {
            if operator_workloads::is_operator(object) && survey.deletes(&place(object).identity) {
                survey.departing_operators.push(place(object));
            }
        }
        for object in comparison.previous.unwrap_or_default() {
            if operator_workloads::is_operator(object) && survey.is_gone(&place(object)) {
                survey.departing_operators.push(place(object));
            }
        }
        survey
    }

    /// Whether the plan has a step that deletes this object.
    pub fn deletes(&self, identity: &Identity) -> bool {
        let live = self.live.get(identity);
        self.extra.contains(identity)
            && live.is_some_and(|live| protections::against_deletion(live).is_none())
    }

    /// One that was to be kept may only be missing from the dump.
    fn is_gone(&self, previous: &Placed<'_>) -> bool {
        !self.live.contains_key(&previous.identity)
            && !self.wanted.contains_key(&previous.identity)
            && protections::against_deletion(previous.object).is_none()
    }

    /// The dumped object that an entry of `ownerReferences` names.
    pub fn owner(&self, reference: &Value) -> Option<&Placed<'o>> {
        self.by_uid.get(reference["uid"].text())
    }

    /// Whether an operator that is still wanted selects these labels, as after a change of its kind or name.
    pub fn has_successor(&self, namespace: Option<&str>, labels: &Value) -> bool {
        self.wanted.iter().any(|(identity, object)| {
            identity.namespace.as_deref() == namespace
                && operator_workloads::is_operator(object)
                && operator_workloads::selects(object, labels)
        })
    }
}
