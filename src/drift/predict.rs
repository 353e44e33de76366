//! The one algorithm: merge the desired object onto the live one as the server would, and compare.

use std::borrow::Cow;

use serde_json::Value;

use super::compare::{ChangeKind, compare_values};
use super::forgive::Leniency;
use super::matching::Inventory;
use super::owners::Owners;
use super::{Comparison, Entry, Mode, State, immutable, leftovers, unions, update};
use crate::ecosystem::kubectl::LAST_APPLIED;
use crate::ecosystem::protections;
use crate::kube::KubeVersion;
use crate::merge;
use crate::object::{Identity, Map, Object, ValueExt, lookup, same};
use crate::schema::{Catalog, Resource, stored_form};
use crate::upgrade;

/// The server sets these whatever a manifest says. The namespace is part of the identity, and so already matched.
const SERVER_METADATA: [&str; 9] = [
    "managedFields",
    "resourceVersion",
    "uid",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "selfLink",
    "namespace",
];

/// Both sides of a change, from which every view of it derives. Neither has a status or server metadata.
#[derive(Debug)]
pub struct Prediction {
    pub live: Value,
    pub predicted: Value,
    /// The desired object in the version that was compared.
    pub wanted: Value,
    /// The deployer that applies this object server-side, if one does.
    pub applier: Option<String>,
    /// Whether it removes Secret keys that may be a controller's.
    pub drops_doubtful_keys: bool,
}

pub struct Predictor<'o, 'c> {
    comparison: Comparison<'o>,
    catalog: &'c Catalog<'o>,
    inventory: &'c Inventory<'o, 'c>,
    leniency: Leniency,
}

impl<'o, 'c> Predictor<'o, 'c> {
    pub fn new(
        comparison: Comparison<'o>,
        catalog: &'c Catalog<'o>,
        inventory: &'c Inventory<'o, 'c>,
    ) -> Self {
        Self {
            comparison,
            catalog,
            inventory,
            leniency: Leniency::of(comparison, inventory),
        }
    }

    pub fn entry(&self, identity: Identity, desired: &'o Object) -> Entry<'o> {
        let live = self.inventory.live(&identity);
        let is_lenient = self.comparison.mode == Mode::Drift;
        let is_ignored = self
            .comparison
            .ignored
            .iter()
            .any(|rule| rule.ignores_whole(&identity, desired));
        let entry = Entry {
            desired: Some(desired),
            live,
            ..Entry::new(identity, State::InSync, desired)
        };
        if is_lenient
            && let Some(marker) =
                live.and_then(|live| protections::against_comparison(desired, live))
        {
            return entry.noting(format!("it is exempt from drift detection by its {marker}"));
        }
        match live {
            _ if is_ignored => entry.noting("it is exempt from drift detection"),
            None if is_lenient && protections::is_transient_hook(desired) => {
                entry.noting("it is a hook, which need not stay in the cluster")
            }
            None if desired.name().is_empty() => Entry {
                state: State::Unknown,
                ..entry
            }
            .noting("it has no name, so it cannot be found in a dump"),
            None => {
                let missing = Entry {
                    state: State::Missing,
                    ..entry
                };
                match protections::against_creation(desired) {
                    Some(marker) => {
                        missing.noting(format!("Flux would not create it, for its {marker}"))
                    }
                    None => missing,
                }
            }
            Some(live) => match self.in_one_version(desired, live) {
                Some((desired, converted)) => self.compare(entry, &desired, &converted),
                None => Entry {
                    state: State::Unknown,
                    ..entry
                }
                .noting(format!(
                    "the dump holds it as {}, which dryrig cannot convert; dump it as {}",
                    live.api_version(),
                    desired.api_version()
                )),
            },
        }
    }

    fn in_one_version<'a>(
        &self,
        desired: &'a Object,
        live: &'a Object,
    ) -> Option<(Cow<'a, Object>, Cow<'a, Object>)> {
        let as_live = self
            .converted(desired, live.api_version())
            .map(|desired| (desired, Cow::Borrowed(live)));
        as_live.or_else(|| {
            Some((
                Cow::Borrowed(desired),
                self.converted(live, desired.api_version())?,
            ))
        })
    }

    fn converted<'a>(&self, object: &'a Object, api_version: &str) -> Option<Cow<'a, Object>> {
        if object.api_version() == api_version {
            return Some(Cow::Borrowed(object));
        }
        let Some(custom) = self.catalog.custom_kind(object.group(), object.kind()) else {
            return upgrade::convert(object, api_version).map(Cow::Owned);
        };
        custom.converts_by_renaming().then(|| {
            let mut renamed = object.clone();
            renamed.body_mut()["apiVersion"] = api_version.into();
            Cow::Owned(renamed)
        })
    }

    fn compare(&self, mut entry: Entry<'o>, desired: &Object, live: &Object) -> Entry<'o> {
        let known = self.catalog.resource(live.api_version(), live.kind());
        let resource = known.unwrap_or_else(Resource::schemaless);
        let previous = self
            .inventory
            .previous(&entry.identity)
            .and_then(|previous| self.converted(previous, live.api_version()));
        let owners = Owners::of(
            live,
            previous.as_deref().map(Object::body),
            resource.shape,
            self.comparison,
        );
        live.api_version().clone_into(&mut entry.api_version);
        entry.evidence = Some(owners.evidence());

        let mut predicted = content_of(live, resource);
        merge::apply(
            &mut predicted,
            desired.body(),
            resource.shape,
            &owners.ownership(),
        );
        keep_only_content(&mut predicted, resource);
        stored_form(&mut predicted, resource);
        update::keep_server_values(&mut predicted, live);
        let is_lenient = self.comparison.mode == Mode::Drift;
        let doubtful_keys = if is_lenient {
            leftovers::release(&mut predicted, desired, live, &owners)
        } else {
            Vec::new()
        };
        if is_content_of(&predicted, live, resource) {
            return entry;
        }
        let mut current = content_of(live, resource);
        // An older server lacks newer defaults, and Go writes some empty lists as null.
        let mut dumped = current.clone();
        if resource.is_builtin() {
            drop_nulls(&mut dumped);
        }
        stored_form(&mut current, resource);
        if is_lenient {
            unions::clear_displaced(&mut predicted, desired.body(), resource.shape);
            self.leniency.forgive(
                &mut predicted,
                &current,
                desired,
                live,
                &entry.identity,
                resource,
            );
        }
        for rule in self
            .comparison
            .ignored
            .iter()
            .filter(|rule| rule.applies_to(&entry.identity, desired))
        {
            rule.keep_live(&mut predicted, &current, resource.shape, &owners);
        }
        entry.changes = compare_values(&current, &predicted, resource.shape);
        if entry.changes.is_empty() {
            return entry;
        }
        for change in entry
            .changes
            .iter_mut()
            .filter(|change| change.live.is_some() && change.kind == ChangeKind::Value)
        {
            change.manager = owners
                .author(&change.path, &current, resource.shape)
                .map(str::to_owned);
        }
        immutable::mark(&mut entry.changes, live, &current, &predicted, self.catalog);
        let applier = owners.applier().map(str::to_owned);
        let drops_doubtful_keys = doubtful_keys
            .iter()
            .any(|key| predicted["data"].get(key).is_none());
        if drops_doubtful_keys {
            entry
                .notes
                .push("without managedFields, a key that a controller added looks the same as one left behind".into());
        }
        let wanted = wanted_content(desired, resource);
        entry.prediction = Some(Box::new(Prediction {
            live: dumped,
            predicted,
            wanted,
            applier,
            drops_doubtful_keys,
        }));
        entry.state = State::Changed;
        qualify(entry, known)
    }
}

/// Says what the verdict on a changed object rests on, where that is less than a full schema.
fn qualify<'o>(mut entry: Entry<'o>, known: Option<Resource<'_>>) -> Entry<'o> {
    let Some(resource) = known else {
        let prediction = entry.prediction.as_ref();
        if prediction.is_some_and(|it| {
            it.predicted["metadata"] == it.live["metadata"] && is_within(&it.predicted, &it.live)
        }) {
            entry.state = State::Unknown;
            return entry
                .noting("the live object only has more fields, which may be defaults; give its CRD with --crds");
        }
        return entry
            .noting("its schema is not at hand, so defaults and pruning are not predicted; give its CRD with --crds");
    };
    let added = entry
        .changes
        .iter()
        .filter(|change| change.live.is_none() && resource.is_builtin());
    let unknown = added.filter(|change| !resource.shape.declares(change.path.segments()));
    let notes: Vec<String> = unknown
        .map(|change| {
            format!(
                "`{}` is not a field in Kubernetes {}, which would refuse or drop it",
                change.path,
                KubeVersion::CATALOG
            )
        })
        .collect();
    entry.notes.extend(notes);
    entry
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, child| !child.is_null());
        map.values_mut().for_each(drop_nulls);
    }
}

/// Whether `part` is `whole` with some keys left out.
fn is_within(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(_)) => part
            .iter()
            .all(|(key, child)| is_within(child, &whole[key])),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(a, b)| is_within(a, b))
        }
        _ => part.is_null() || part == whole,
    }
}

fn is_content(key: &str, resource: Resource<'_>) -> bool {
    key != "status" || !(resource.has_status || resource.is_builtin())
}

fn own_metadata(metadata: &Value) -> impl Iterator<Item = (&String, &Value)> {
    metadata
        .entries()
        .filter(|(key, _)| !SERVER_METADATA.contains(&key.as_str()))
}

/// What a write to the object can change: all but its status and the server's own metadata.
pub fn content_of(object: &Object, resource: Resource<'_>) -> Value {
    let copy = |(key, value): (&String, &Value)| (key.clone(), value.clone());
    let field = |(key, value): (&String, &Value)| match key.as_str() {
        "metadata" => (
            key.clone(),
            Value::Object(own_metadata(value).map(copy).collect()),
        ),
        _ => copy((key, value)),
    };
    Value::Object(
        object
            .body()
            .entries()
            .filter(|(key, _)| is_content(key, resource))
            .map(field)
            .collect::<Map>(),
    )
}

/// `*content == content_of(object)`, without the copy.
fn is_content_of(content: &Value, object: &Object, resource: Resource<'_>) -> bool {
    fn agree<'v>(
        content: &Value,
        mut fields: impl Iterator<Item = (&'v String, &'v Value)>,
        is_same: impl Fn(&str, &Value, &Value) -> bool,
    ) -> bool {
        let Some(map) = content.as_object() else {
            return false;
        };
        let count = fields.try_fold(0, |count, (key, value)| {
            lookup(map, key)
                .filter(|own| is_same(key, own, value))
                .map(|_| count + 1)
        });
        count == Some(map.len())
    }
    agree(
        content,
        object
            .body()
            .entries()
            .filter(|(key, _)| is_content(key, resource)),
        |key, own, value| match key {
            "metadata" => agree(own, own_metadata(value), |_, own, value| same(own, value)),
            _ => same(own, value),
        },
    )
}

/// Removes what a manifest carries from having been dumped, which includes kubectl's record of an earlier one.
fn keep_only_content(body: &mut Value, resource: Resource<'_>) {
    body.as_object_mut()
        .into_iter()
        .for_each(|map| map.retain(|key, _| is_content(key, resource)));
    if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
        metadata.retain(|key, _| !SERVER_METADATA.contains(&key.as_str()));
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.shift_remove(LAST_APPLIED);
        }
    }
}

/// The content of a manifest.
pub fn wanted_content(desired: &Object, resource: Resource<'_>) -> Value {
    let mut wanted = desired.body().clone();
    keep_only_content(&mut wanted, resource);
    wanted
}
