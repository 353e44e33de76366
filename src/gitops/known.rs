//! The objects that controllers read from the cluster, as far as following has found them.

use foldhash::HashMap;
use serde_json::Value;

use super::pointer::is_consulted;
use crate::ecosystem::placement::Placeholders;
use crate::object::Object;

pub const ARTIFACT_GENERATOR: &str = "ArtifactGenerator";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub destination: Option<String>,
    pub kind: String,
    pub namespace: String,
    /// It is empty for an ArtifactGenerator, which is looked for by what it makes.
    pub name: String,
}

#[derive(Clone)]
pub struct Entry {
    pub object: Object,
    pub placeholders: Placeholders,
}

/// Of two objects with one identity, the first counts.
#[derive(Clone, Default)]
pub struct Store(HashMap<Key, Vec<Entry>>);

impl Key {
    pub fn of(object: &Object, destination: Option<&str>, default_namespace: &str) -> Self {
        let name = if object.kind() == ARTIFACT_GENERATOR {
            ""
        } else {
            object.name()
        };
        Self {
            destination: destination.map(str::to_owned),
            kind: object.kind().to_owned(),
            namespace: object.namespace().unwrap_or(default_namespace).to_owned(),
            name: name.to_owned(),
        }
    }
}

impl Store {
    pub fn add(&mut self, key: Key, object: &Object, placeholders: Placeholders) {
        if !is_consulted(object) {
            return;
        }
        let entries = self.0.entry(key).or_default();
        if entries
            .iter()
            .all(|entry| entry.object.name() != object.name())
        {
            entries.push(Entry {
                object: object.clone(),
                placeholders,
            });
        }
    }
}

/// An object may be read before the unit that makes it is built. So following is repeated, with the objects of the
/// last pass at hand, until each lookup has had its final answer.
pub struct Known<'k> {
    pub stand_ins: &'k Store,
    pub deployed: Store,
    pub last_pass: Store,
    /// A deployer's copy wins over one of these, since it may patch the very files that following has started from.
    pub start: &'k Store,
}

/// A lookup, and the bodies that it gave.
pub struct Answer {
    key: Key,
    pub bodies: Vec<Value>,
}

impl Known<'_> {
    pub fn find(&self, key: Key) -> (&[Entry], Answer) {
        let entries = first_with(
            &key,
            [self.stand_ins, &self.deployed, &self.last_pass, self.start],
        );
        let bodies = entries
            .iter()
            .map(|entry| entry.object.body().clone())
            .collect();
        (entries, Answer { key, bodies })
    }

    /// Before a pass ends, an object of the last pass may still come.
    pub fn still_gives(&self, answer: &Answer, has_ended: bool) -> bool {
        let entries = match has_ended {
            true => first_with(&answer.key, [self.stand_ins, &self.deployed, self.start]),
            false => first_with(
                &answer.key,
                [self.stand_ins, &self.deployed, &self.last_pass, self.start],
            ),
        };
        entries
            .iter()
            .map(|entry| entry.object.body())
            .eq(&answer.bodies)
    }
}

fn first_with<'s, const N: usize>(key: &Key, stores: [&'s Store; N]) -> &'s [Entry] {
    let found = stores.into_iter().find_map(|store| store.0.get(key));
    found.map_or(&[], Vec::as_slice)
}
