//! The one algorithm: have the cluster apply the desired object to the live one, and compare.

use std::borrow::Cow;

use serde_json::Value;

use super::comparison::Comparison;
use super::deployer::Mode;
use super::forgive::{Counterparts, Leniency};
use super::inventory::Inventory;
use super::owners::Owners;
use super::verdict::{Entry, Prediction, State};
use super::{encrypted, left, leftovers, rewrites, unions};
use crate::data::{Data, Form};
use crate::diagnostic::Diagnostic;
use crate::ecosystem::{kubectl, protections};
use crate::kube::GroupKind;
use crate::merge::{ChangeKind, compare_values};
use crate::object::{Identity, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::{Resource, stored_form};
use crate::server::{self, Cluster};

pub struct Predictor<'o, 'c> {
    comparison: Comparison<'o>,
    cluster: &'c Cluster<'o>,
    inventory: &'c Inventory<'o, 'c>,
    /// Only drift mode has one.
    leniency: Option<Leniency>,
}

impl<'o, 'c> Predictor<'o, 'c> {
    pub fn new(
        comparison: Comparison<'o>,
        cluster: &'c Cluster<'o>,
        inventory: &'c Inventory<'o, 'c>,
    ) -> Self {
        let leniency = match comparison.deployer.mode {
            Mode::Drift => Some(Leniency::of(comparison.desired, inventory)),
            Mode::Apply => None,
        };
        Self {
            comparison,
            cluster,
            inventory,
            leniency,
        }
    }

    /// The verdict on one object, and a warning for each of its fields that the target would drop.
    pub fn judge(&self, identity: Identity, desired: &'o Object) -> (Entry<'o>, Vec<Diagnostic>) {
        let live = self.inventory.live(&identity);
        let mut entry = Entry {
            desired: Some(desired),
            live,
            ..Entry::new(identity, State::InSync, desired)
        };
        let desired = desired.opened();
        let live = live.map(Object::opened);
        self.settle(&mut entry, &desired, live.as_deref());
        (
            entry,
            self.cluster.dropped_fields(&desired, live.as_deref()),
        )
    }

    fn settle(&self, entry: &mut Entry<'o>, desired: &Object, live: Option<&Object>) {
        if let Some(reason) = self.exemption(&entry.identity, desired, live) {
            entry.notes.push(reason);
            return;
        }
        let Some(live) = live else {
            self.judge_absent(entry, desired);
            return;
        };
        if let Some(as_live) = self.cluster.converted(desired, live.api_version()) {
            self.compare(entry, &as_live, live);
        } else if let Some(as_desired) = self.cluster.converted(live, desired.api_version()) {
            self.compare(entry, desired, &as_desired);
        } else {
            entry.state = State::Unknown;
            entry.notes.push(format!(
                "the dump holds it as {}, which dryrig cannot convert; dump it as {}",
                live.api_version(),
                desired.api_version()
            ));
        }
    }

    fn judge_absent(&self, entry: &mut Entry<'_>, desired: &Object) {
        if desired.name().is_empty() {
            entry.state = State::Unknown;
            entry
                .notes
                .push("it has no name, so it cannot be found in a dump".into());
            return;
        }
        let kind = GroupKind::new(&entry.identity.group, &entry.identity.kind);
        if self
            .cluster
            .listing()
            .is_some_and(|listing| !listing.covers(kind, entry.identity.namespace.as_deref()))
        {
            entry.state = State::Unknown;
            entry.is_undumped = true;
            entry
                .notes
                .push("the dump does not list its kind here".into());
            return;
        }
        entry.state = State::Missing;
        if let Some(marker) = protections::against_creation(desired) {
            entry
                .notes
                .push(format!("Flux would not create it, for its {marker}"));
        }
    }

    /// Why an object counts as in sync without a look at it.
    fn exemption(
        &self,
        identity: &Identity,
        desired: &Object,
        live: Option<&Object>,
    ) -> Option<String> {
        if self.comparison.ignores_whole(identity, desired) {
            return Some("it is exempt from drift detection".into());
        }
        if self.comparison.deployer.mode == Mode::Apply {
            return None;
        }
        match live {
            Some(live) => {
                let marker = protections::against_comparison(desired, live)?;
                Some(format!("it is exempt from drift detection by its {marker}"))
            }
            None if protections::is_transient_hook(desired) => {
                Some("it is a hook, which need not stay in the cluster".into())
            }
            None => None,
        }
    }

    /// `manifest` and `live` are in one API version.
    fn compare(&self, entry: &mut Entry<'o>, manifest: &Object, live: &Object) {
        let known = self
            .cluster
            .catalog()
            .resource(live.api_version(), live.kind());
        let resource = known.unwrap_or_else(|| self.cluster.release().schemaless());
        let mut desired = Cow::Borrowed(manifest);
        if entry.is_encrypted() {
            desired = Cow::Owned(encrypted::with_live_values(manifest, live, resource.shape));
            entry.notes.push(encrypted::NOTE.into());
        }
        let admitted = match self.leniency {
            Some(_) => self.cluster.with_runtime_class(&desired),
            None => Some(Cow::Borrowed(desired.as_ref())),
        };
        let desired = admitted.as_deref().unwrap_or(&desired);
        let previous = self.inventory.previous(&entry.identity);
        let previous =
            previous.and_then(|manifest| self.cluster.converted(manifest, live.api_version()));
        let owners = Owners::of(
            live,
            previous.as_deref().map(Object::body),
            resource.shape,
            self.comparison.deployer,
        );
        live.api_version().clone_into(&mut entry.api_version);
        entry.evidence = Some(owners.evidence());

        let mut predicted = self
            .cluster
            .apply(desired.body(), live, &owners.ownership(), resource);
        kubectl::keep_record(&mut predicted, live.body());
        let mut doubtful_keys = Vec::new();
        if self.leniency.is_some() {
            doubtful_keys = leftovers::release(&mut predicted, manifest, live, &owners);
            entry.left = owners.left_to_controllers();
        }
        if server::is_content_of(&predicted, live, resource) {
            return;
        }

        let is_overfull = |object: &Object| self.cluster.has_too_many_defaults(object, resource);
        if is_overfull(desired) || is_overfull(live) {
            entry.state = State::Unknown;
            entry
                .notes
                .push("the defaults of its CRD pass dryrig's limit".into());
            return;
        }

        // An older server lacks newer defaults, so the live side gets them too.
        let mut current = server::content_of(live, resource);
        stored_form(&mut current, resource);
        let pair = Counterparts {
            identity: &entry.identity,
            desired,
            live,
            resource,
        };
        entry.guesses = self.excuse(&mut predicted, &current, pair, &owners);
        entry.changes = compare_values(&current, &predicted, resource.shape);
        if entry.changes.is_empty() {
            return;
        }

        entry.state = State::Changed;
        if admitted.is_none() {
            entry.notes.push(
                "its RuntimeClass is not in the dump, so what that adds to a pod shows as a change"
                    .into(),
            );
        }
        for change in &mut entry.changes {
            if change.live.is_some() && change.kind == ChangeKind::Value {
                change.manager = owners
                    .author(&change.path, &current, resource.shape)
                    .map(str::to_owned);
            }
        }
        left::without_changed(&mut entry.left, &entry.changes);
        self.cluster
            .mark_immutable(&mut entry.changes, live, &current, &predicted);
        let dumped = as_dumped(live, resource);
        let drops_doubtful_keys = doubtful_keys
            .iter()
            .any(|key| predicted["data"].get(key).is_none());
        if drops_doubtful_keys {
            let note = "without managedFields, a key that a controller added looks the same as one left behind";
            entry.notes.push(note.into());
        }
        match known {
            Some(resource) => self.note_unknown_fields(entry, resource),
            None => note_missing_schema(entry, &predicted, &dumped),
        }
        let form = entry.live.map_or(Form::Tree, Object::form);
        entry.prediction = Some(Box::new(Prediction {
            live: Data::new(dumped, form),
            predicted: Data::new(predicted, form),
            wanted: Data::new(wanted_content(desired, resource), form),
            drops_doubtful_keys,
        }));
    }

    /// Takes out of the prediction whatever drift mode forgives or a rule ignores. Returns where it had to guess.
    fn excuse(
        &self,
        predicted: &mut Value,
        current: &Value,
        pair: Counterparts<'_>,
        owners: &Owners<'_>,
    ) -> Vec<FieldPath> {
        let shape = pair.resource.shape;
        let mut guesses = Vec::new();
        if let Some(leniency) = &self.leniency {
            unions::clear_displaced(predicted, pair.desired.body(), shape);
            leniency.forgive(predicted, current, pair);
            guesses = rewrites::forgive(predicted, current, pair, owners);
        }
        for rule in self
            .comparison
            .ignored
            .applying_to(pair.identity, pair.desired)
        {
            rule.keep_live(predicted, current, shape, owners);
        }
        guesses
    }

    fn note_unknown_fields(&self, entry: &mut Entry<'_>, resource: Resource<'_>) {
        if !resource.is_builtin() {
            return;
        }
        let target = self.cluster.version();
        let known = self.cluster.release().schema_version();
        for change in &entry.changes {
            let path = &change.path;
            if change.live.is_some() || resource.shape.declares(path.segments()) {
                continue;
            }
            entry.notes.push(if target > known {
                format!("`{path}` is not a field in Kubernetes {known}, but may be new in {target}")
            } else {
                format!(
                    "`{path}` is not a field in Kubernetes {target}, which would refuse or drop it"
                )
            });
        }
    }
}

/// With no schema, a field that is only live may be a default, which is no drift.
fn note_missing_schema(entry: &mut Entry<'_>, predicted: &Value, live: &Value) {
    let has_same_metadata = predicted["metadata"] == live["metadata"];
    let note = if has_same_metadata && is_within(predicted, live) {
        entry.state = State::Unknown;
        "the live object only has more fields, which may be defaults; give its CRD with --crds"
    } else {
        "its schema is not at hand, so defaults and pruning are not predicted; give its CRD with --crds"
    };
    entry.notes.push(note.into());
}

/// Whether `part` is `whole` with some keys left out.
fn is_within(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .all(|(key, child)| is_within(child, &whole[key])),
        (Value::Array(items), Value::Array(whole_items)) => {
            items.len() == whole_items.len()
                && items
                    .iter()
                    .zip(whole_items)
                    .all(|(item, other)| is_within(item, other))
        }
        _ => part.is_null() || part == whole,
    }
}

/// The content that patches start from. Go writes some empty lists as null, which a patch has no need to remove.
fn as_dumped(live: &Object, resource: Resource<'_>) -> Value {
    let mut content = server::content_of(live, resource);
    if resource.is_builtin() {
        drop_nulls(&mut content);
    }
    content
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, child| !child.is_null());
        for child in map.values_mut() {
            drop_nulls(child);
        }
    }
}

/// The content of a manifest. One that was made from a dump may hold kubectl's record of an earlier one.
pub fn wanted_content(desired: &Object, resource: Resource<'_>) -> Value {
    let mut wanted = desired.view().value().into_owned();
    server::keep_only_content(&mut wanted, resource);
    if let Some(Value::Object(annotations)) = wanted.at_mut("metadata.annotations") {
        annotations.shift_remove(kubectl::LAST_APPLIED);
    }
    wanted
}
