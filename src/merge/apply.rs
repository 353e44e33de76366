//! A forced server-side apply: merge by list keys, then remove what the applier owned and no longer sends.

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use smallvec::SmallVec;

use super::fields::{FieldSet, Layout, item_key};
use crate::object::{Map, ValueExt, lookup, same};
use crate::schema::Shape;

/// Who owns what, at one place in an object.
#[derive(Default)]
pub struct Ownership<'f> {
    /// What the applier owned.
    pub released: FieldSet<'f>,
    /// What the other managers own.
    pub kept: FieldSet<'f>,
    /// The server turns a map that loses its last entry into null, even if it was sent as `{}`. This keeps it instead.
    pub keeps_empty_maps: bool,
}

impl<'f> Ownership<'f> {
    fn inside(&self, step: impl Fn(&FieldSet<'f>) -> FieldSet<'f>) -> Self {
        Self {
            released: step(&self.released),
            kept: step(&self.kept),
            keeps_empty_maps: self.keeps_empty_maps,
        }
    }
}

/// Turns the live value into the merged one, which is not yet decoded: it may hold nulls, and lacks defaults.
pub fn apply(live: &mut Value, wanted: &Value, shape: &Shape, owners: &Ownership<'_>) {
    merge(live, Some(wanted), shape, owners);
}

/// Whether the server would take this in an apply: it refuses a keyed list whose items cannot be told apart.
pub fn can_apply(value: &Value, shape: &Shape) -> bool {
    match (value, Layout::of(shape, &[])) {
        (Value::Object(map), _) => map
            .iter()
            .all(|(key, child)| can_apply(child, shape.child(key))),
        (Value::Array(items), layout) if !matches!(layout, Layout::Atomic) => {
            let keys: HashSet<String> = items
                .iter()
                .filter_map(|item| item_key(item, &layout, shape.item()))
                .collect();
            keys.len() == items.len() && items.iter().all(|item| can_apply(item, shape.item()))
        }
        _ => true,
    }
}

fn merge(live: &mut Value, wanted: Option<&Value>, shape: &Shape, owners: &Ownership<'_>) {
    let sent = wanted.unwrap_or(&Value::Null);
    let is_emptied = match (&mut *live, sent) {
        _ if wanted.is_none() && owners.released.is_empty() => None,
        _ if shape.object().is_some_and(|object| object.atomic) => None,
        (Value::Object(map), Value::Object(_) | Value::Null) if !map.is_empty() => {
            merge_map(map, sent.as_object(), shape, owners);
            Some(map.is_empty() && !(owners.keeps_empty_maps && sent.is_object()))
        }
        (Value::Array(items), Value::Array(_) | Value::Null) if !items.is_empty() => {
            merge_list(items, sent.items(), shape, owners).map(|()| items.is_empty())
        }
        _ => None,
    };
    match (is_emptied, wanted) {
        (Some(true), _) => *live = Value::Null,
        (None, Some(wanted)) => replace(live, wanted),
        _ => {}
    }
}

/// Most values are as wanted already, and comparing is cheaper than copying.
fn replace(live: &mut Value, wanted: &Value) {
    if !same(live, wanted) {
        live.clone_from(wanted);
    }
}

fn merge_map(live: &mut Map, wanted: Option<&Map>, shape: &Shape, owners: &Ownership<'_>) {
    let mut shared = 0;
    live.retain(|key, old| {
        let new = wanted.and_then(|wanted| lookup(wanted, key));
        shared += usize::from(new.is_some());
        let field = shape.object().and_then(|object| object.fields.get(key));
        let is_whole =
            field.is_some_and(|field| field.atomic) || !(old.is_object() || old.is_array());
        if let Some(new) = new.filter(|_| is_whole) {
            replace(old, new);
            return true;
        }
        let child_shape = field.map_or_else(|| shape.child(key), |field| &field.shape);
        let inner = owners.inside(|set| set.field(key));
        // A struct's field counts as owned when anything inside it is; a map's entry only when it is itself.
        let owns = |set: &FieldSet<'_>| {
            if field.is_some() {
                !set.is_empty()
            } else {
                set.holds_here()
            }
        };
        let is_sent = new.is_some_and(|new| field.is_none() || claims_something(new, child_shape));
        let stays = is_sent || !owns(&inner.released) || owns(&inner.kept);
        if stays && !is_whole {
            merge(old, new, child_shape, &inner);
        }
        stays
    });
    for (key, new) in wanted
        .filter(|wanted| wanted.len() > shared)
        .into_iter()
        .flatten()
    {
        if lookup(live, key).is_none() {
            live.insert(key.clone(), new.clone());
        }
    }
}

/// An empty keyed list owns nothing, and nor does a struct that holds only such lists.
fn claims_something(value: &Value, shape: &Shape) -> bool {
    match (value, shape.object()) {
        (Value::Array(items), _) => {
            !items.is_empty() || matches!(Layout::of(shape, &[]), Layout::Atomic)
        }
        (Value::Object(map), Some(object)) if !map.is_empty() && !object.atomic => {
            map.iter().any(|(key, child)| {
                object
                    .fields
                    .get(key)
                    .is_none_or(|field| claims_something(child, &field.shape))
            })
        }
        _ => true,
    }
}

/// `None` if the list is replaced whole: it is atomic, or the items sent cannot be told apart.
fn merge_list(
    live: &mut Vec<Value>,
    wanted: &[Value],
    shape: &Shape,
    owners: &Ownership<'_>,
) -> Option<()> {
    let (layout, item_shape) = (
        Layout::of(shape, &[&owners.released, &owners.kept]),
        shape.item(),
    );
    let keys_of = |items: &[Value]| {
        items
            .iter()
            .map(|item| item_key(item, &layout, item_shape))
            .collect::<Option<Vec<String>>>()
    };
    let (live_keys, wanted_keys) = (keys_of(live)?, keys_of(wanted)?);
    let wanted_at: HashMap<&str, usize> = wanted_keys
        .iter()
        .enumerate()
        .map(|(at, key)| (key.as_str(), at))
        .collect();
    if wanted_at.len() < wanted.len() {
        return None;
    }
    let counterparts: Vec<Option<usize>> = live_keys
        .iter()
        .map(|key| wanted_at.get(key.as_str()).copied())
        .collect();
    let mut live_places = vec![Places::new(); wanted.len()];
    for (place, counterpart) in counterparts.iter().enumerate() {
        counterpart
            .iter()
            .for_each(|at| live_places[*at].push(place));
    }
    let mut old = std::mem::take(live);
    let item = |pick: Pick| {
        let (place, sent) = match pick {
            Pick::Live(place) => (place, None),
            Pick::Wanted(at) => match live_places[at][..] {
                [place] => (place, Some(&wanted[at])),
                // New, or live more than once, in which case the item sent replaces all its namesakes.
                _ => return Some(wanted[at].clone()),
            },
        };
        let inner = owners.inside(|set| set.item(&live_keys[place]));
        (sent.is_some() || !inner.released.holds_here() || inner.kept.holds_here()).then(|| {
            merge(&mut old[place], sent, item_shape, &inner);
            old[place].take()
        })
    };
    live.extend(
        interleave(&counterparts, &live_places)
            .into_iter()
            .filter_map(item),
    );
    Some(())
}

/// Where one item sent is in the live list.
type Places = SmallVec<[usize; 1]>;

#[derive(Clone, Copy)]
enum Pick {
    /// An item that is only live.
    Live(usize),
    Wanted(usize),
}

/// The server's order: the items sent keep theirs, and each live-only item stays after the live items before it.
fn interleave(counterparts: &[Option<usize>], live_places: &[Places]) -> Vec<Pick> {
    let mut shared = (0..live_places.len())
        .filter(|at| !live_places[*at].is_empty())
        .peekable();
    let (mut picks, mut live, mut wanted) = (Vec::new(), 0, 0);
    while live < counterparts.len() || wanted < live_places.len() {
        match counterparts.get(live) {
            Some(None) => {
                picks.push(Pick::Live(live));
                live += 1;
            }
            Some(Some(counterpart)) if shared.peek() != Some(counterpart) => live += 1,
            _ => {
                picks.push(Pick::Wanted(wanted));
                shared.next_if_eq(&wanted);
                wanted += 1;
            }
        }
    }
    picks
}
