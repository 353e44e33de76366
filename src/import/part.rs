//! One part in the making. Its keys only ever change to others that render all of its objects as they are.

use serde_json::Value;

use super::folder::ConfigFolder;
use super::trial::Trial;
use super::{claims, controller};
use crate::object::{Map, Object, ValueExt};
use crate::render::lead_with;

const KEY_ORDER: &[&str] = &[
    "type",
    "name",
    "schedule",
    "replicas",
    "selector",
    "labels",
    "annotations",
    "initContainers",
    "containers",
    "volumes",
    "storage",
    "pod",
    "updateStrategy",
    "podManagementPolicy",
    "controller",
    "serviceAccount",
    "rules",
    "clusterRules",
    "service",
    "headlessService",
    "services",
];

pub struct ProposedPart<'t, 'o> {
    pub trial: Trial<'t>,
    /// Its key under `workloads`, or `None` for `workload`.
    entry: Option<String>,
    pub workload: &'o Object,
    pub keys: Value,
    /// All that the keys render, the workload included.
    pub objects: Vec<&'o Object>,
}

impl<'t, 'o> ProposedPart<'t, 'o> {
    /// A part that renders the workload alone, or the reason why there can be none.
    pub fn of(
        workload: &'o Object,
        entry: Option<String>,
        trial: Trial<'t>,
    ) -> Result<Self, String> {
        if workload.name().is_empty() {
            return Err("it has only a `generateName`".to_owned());
        }
        let mut part = Self {
            trial,
            entry,
            workload,
            keys: Value::Null,
            objects: Vec::new(),
        };
        part.propose(
            controller::keys_of(workload, trial.frame).into(),
            &[workload],
        )?;
        if let Some(keys) = claims::as_storage(&part.keys) {
            part.propose(keys, &[]).ok();
        }
        part.drop_spread_selectors();
        part.drop_if_needless("name");
        part.drop_if_needless("selector");
        // The other types may follow from `storage` or `schedule`, but a reader should not have to know that.
        if part.keys["type"] == "stateless" {
            part.drop_if_needless("type");
        }
        Ok(part)
    }

    /// Adopts the keys if they render what the present ones do and the `added` objects. Otherwise it says why not.
    pub fn propose(&mut self, keys: Value, added: &[&'o Object]) -> Result<(), String> {
        let objects = [&self.objects, added].concat();
        let mut spec = Map::new();
        place(keys.clone(), self.entry.as_deref(), &mut spec);
        self.trial
            .of_keys(spec, &ConfigFolder::default(), &objects)?;
        self.keys = keys;
        self.objects = objects;
        Ok(())
    }

    /// Proposes the present keys with a value at one more path.
    pub fn propose_at(
        &mut self,
        path: &str,
        value: Value,
        added: &[&'o Object],
    ) -> Result<(), String> {
        let mut keys = self.keys.clone();
        let mut slot = &mut keys;
        for key in path.split('.') {
            slot = &mut slot[key];
        }
        *slot = value;
        self.propose(keys, added)
    }

    /// Removes the key at a path, if dryrig derives the same without it.
    pub fn drop_if_needless(&mut self, path: &str) {
        let mut keys = self.keys.clone();
        if keys.take_at(path).is_some() {
            self.propose(keys, &[]).ok();
        }
    }

    /// A spread constraint without a selector gets the part's.
    fn drop_spread_selectors(&mut self) {
        let implied = self.workload.body().at("spec.selector");
        let mut keys = self.keys.clone();
        let Some(constraints) = keys.at_mut("pod.topologySpreadConstraints") else {
            return;
        };
        for constraint in constraints.items_mut() {
            if constraint["labelSelector"] == *implied {
                constraint.take_at("labelSelector");
            }
        }
        self.propose(keys, &[]).ok();
    }

    /// Adds the finished part to an App's `spec`.
    pub fn add_to(mut self, spec: &mut Map) {
        lead_with(&mut self.keys, KEY_ORDER);
        place(self.keys, self.entry.as_deref(), spec);
    }
}

fn place(keys: Value, entry: Option<&str>, spec: &mut Map) {
    match entry {
        Some(entry) => spec.entry("workloads").or_insert(Value::Null)[entry] = keys,
        None => {
            spec.insert("workload".into(), keys);
        }
    }
}
