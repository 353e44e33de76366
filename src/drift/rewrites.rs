//! What platforms and operators do to the manifest's own fields, which drift mode forgives.
//!
//! Most of it leaves no trace of who did it. So each rule needs evidence, and what it cannot be sure of it reports.

use serde_json::Value;

use super::forgive::Counterparts;
use super::owners::Owners;
use super::verdict::Evidence;
use crate::ecosystem::{autopilot, platforms};
use crate::kube::RBAC_GROUP;
use crate::merge::{FieldSet, Layout, item_key, paired};
use crate::object::{Map, Object, ValueExt};
use crate::path::{FieldPath, Segment, Trail};
use crate::schema::{Shape, pods};

/// Puts the live value back wherever it is a rewriting of the predicted one. Returns the places where that is a guess.
pub fn forgive(
    predicted: &mut Value,
    current: &Value,
    pair: Counterparts<'_>,
    owners: &Owners<'_>,
) -> Vec<FieldPath> {
    if pair.live.is("autoscaling", "HorizontalPodAutoscaler") {
        keep_order(predicted, current, "spec.metrics");
    }
    if let Some(workload) = pods::workload(pair.live) {
        autopilot::keep_adjustments(predicted, current, workload.template);
    }
    let knows_deployer = owners.evidence() != Evidence::None;
    let mut rewriting = Rewriting {
        pair,
        knows_deployer,
        is_rewritten: knows_deployer && owners.has_controller(),
        guesses: Vec::new(),
    };
    let place = Place {
        live: current,
        deployed: owners.last_manifest(),
        shape: pair.resource.shape,
        controllers: owners.of_controllers(),
        people: owners.of_people(),
    };
    rewriting.undo(predicted, &place, &Trail::Root);
    rewriting.guesses
}

/// A server before 1.27 stores an autoscaler in its first version, which loses the order of the metrics.
fn keep_order(predicted: &mut Value, current: &Value, list: &str) {
    let live = current.at(list);
    let count =
        |items: &Value, item: &Value| items.items().iter().filter(|other| *other == item).count();
    if let Some(wanted) = predicted.at_mut(list)
        && wanted.items().len() == live.items().len()
        && wanted
            .items()
            .iter()
            .all(|item| count(wanted, item) == count(live, item))
    {
        wanted.clone_from(live);
    }
}

/// One place in the live object, with all that is known of it.
struct Place<'p> {
    live: &'p Value,
    /// What the manifest that was deployed last had here; `None` if there is no such manifest.
    deployed: Option<&'p Value>,
    shape: &'p Shape,
    controllers: FieldSet<'p>,
    people: FieldSet<'p>,
}

impl Place<'_> {
    /// Whether a controller, and no person, wrote the value that this place is part of.
    fn is_written_by_controller(&self) -> bool {
        self.controllers.holds_whole() && self.people.is_empty()
    }

    fn field(&self, key: &str) -> Self {
        Self {
            live: &self.live[key],
            deployed: self.deployed.map(|value| &value[key]),
            shape: self.shape.child(key),
            controllers: self.controllers.of_field(key),
            people: self.people.of_field(key),
        }
    }

    /// `deployed_at` is the item's position in the last manifest's list.
    fn item(&self, index: usize, deployed_at: Option<usize>) -> Self {
        let live = &self.live[index];
        let layout = Layout::of(self.shape, &[&self.controllers, &self.people]);
        let key = item_key(live, &layout, self.shape.item());
        Self {
            live,
            deployed: self
                .deployed
                .map(|items| deployed_at.map_or(&Value::Null, |position| &items[position])),
            shape: self.shape.item(),
            controllers: self.controllers.of_item(key.as_deref()),
            people: self.people.of_item(key.as_deref()),
        }
    }
}

struct Rewriting<'p> {
    pair: Counterparts<'p>,
    /// Without one, what passes for a controller may be the deployer itself, and its values those of an older manifest.
    knows_deployer: bool,
    /// Whether some controller has written more of the object than its status.
    is_rewritten: bool,
    guesses: Vec<FieldPath>,
}

impl Rewriting<'_> {
    fn undo(&mut self, predicted: &mut Value, place: &Place<'_>, trail: &Trail<'_>) {
        if predicted == place.live {
            return;
        }
        match (predicted, place.live) {
            (Value::Object(fields), Value::Object(_)) => self.undo_in_map(fields, place, trail),
            (Value::Array(items), Value::Array(live)) => {
                let counterparts = paired(items, live, place.shape);
                let deployed = paired(
                    live,
                    place.deployed.map(Value::items).unwrap_or_default(),
                    place.shape,
                );
                for (item, position) in items.iter_mut().zip(counterparts) {
                    if let Some(index) = position {
                        self.undo(
                            item,
                            &place.item(index, deployed[index]),
                            &trail.index(index),
                        );
                    }
                }
                self.keep_appended(items, place, trail);
            }
            _ => {}
        }
    }

    fn undo_in_map(&mut self, fields: &mut Map, place: &Place<'_>, trail: &Trail<'_>) {
        // The server itself drops the zeros of its own types, and labels and annotations are text even when empty.
        let is_metadata = || {
            trail
                .path()
                .segments()
                .iter()
                .any(|step| step.as_key() == Some("metadata"))
        };
        let is_custom = !self.pair.resource.is_builtin() && !is_metadata();
        fields.retain(|key, value| {
            let inner = place.field(key);
            if inner.live.is_null() {
                return !(is_custom && self.was_dropped(value, &inner, &trail.key(key)));
            }
            self.undo(value, &inner, &trail.key(key));
            true
        });
        for (key, live) in place.live.entries() {
            if fields.contains_key(key) {
                continue;
            }
            let inner = place.field(key);
            let is_added =
                inner.is_written_by_controller() && inner.deployed.is_none_or(Value::is_null);
            if is_added && is_custom && self.knows_deployer && is_empty_block(live) {
                fields.insert(key.clone(), live.clone());
            } else if is_added && live.is_array() {
                let mut items = Vec::new();
                self.keep_appended(&mut items, &inner, &trail.key(key));
                if !items.is_empty() {
                    fields.insert(key.clone(), items.into());
                }
            }
        }
    }

    /// Whether a value that the live object lacks is one that a controller's Go types leave out when it writes.
    fn was_dropped(&mut self, value: &Value, place: &Place<'_>, trail: &Trail<'_>) -> bool {
        if !is_all_zeros(value) {
            return false;
        }
        let path = trail.path();
        if platforms::drops_zero(self.pair.live, &path, value) {
            return true;
        }
        if let Some(deployed) = place.deployed {
            return self.is_rewritten && deployed == value;
        }
        // A manifest that has just gained a zero looks the same, and `false`, `0` or an empty block often says something.
        let says_little = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
        let may_have_been = self.is_rewritten && (says_little || place.is_written_by_controller());
        if may_have_been {
            self.guesses.push(path);
        }
        may_have_been
    }

    /// Keeps the items that a controller has added to a list which it can only replace whole.
    fn keep_appended(&mut self, items: &mut Vec<Value>, place: &Place<'_>, trail: &Trail<'_>) {
        let live = place.live.items();
        let Some(added) = added_items(items, live).filter(|added| !added.is_empty()) else {
            return;
        };
        let was_ours = |item: &&Value| {
            place
                .deployed
                .is_some_and(|deployed| deployed.items().contains(item))
        };
        if !place.is_written_by_controller() || added.iter().any(was_ours) {
            return;
        }
        let path = trail.path();
        match platforms::adds_items(self.pair.live, &added) {
            Some(true) => {}
            None if self.knows_deployer && !grants_power(self.pair.live, &path) => {
                self.guesses.push(path)
            }
            _ => return,
        }
        *items = live.to_vec();
    }
}

/// A controller that rewrites a list comes to own what a person has slipped into it. In these, that must not go unseen.
fn grants_power(live: &Object, list: &FieldPath) -> bool {
    let key = list.segments().last().and_then(Segment::as_key);
    live.group() == RBAC_GROUP
        || live.kind().ends_with("NetworkPolicy")
        || matches!(key, Some("add" | "args" | "command"))
}

/// What `whole` has beyond `part`, if it has all of `part` in the same order.
fn added_items<'v>(part: &[Value], whole: &'v [Value]) -> Option<Vec<&'v Value>> {
    let mut wanted = part.iter().peekable();
    let added = whole
        .iter()
        .filter(|item| wanted.next_if_eq(item).is_none())
        .collect();
    wanted.peek().is_none().then_some(added)
}

/// Go writes a struct whatever it holds.
fn is_empty_block(value: &Value) -> bool {
    value.is_object()
        && value
            .entries()
            .all(|(_, inner)| inner.is_null() || is_empty_block(inner))
}

fn is_all_zeros(value: &Value) -> bool {
    value.is_zero() || (value.is_object() && value.entries().all(|(_, inner)| is_all_zeros(inner)))
}
