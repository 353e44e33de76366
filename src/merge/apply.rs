//! A forced server-side apply: merge by list keys, then remove what the applier owned and no longer sends.

use foldhash::HashMap;
use serde_json::Value;
use smallvec::SmallVec;

use super::fields::{FieldSet, Layout, item_key, owns_field};
use crate::object::{Map, ValueExt, lookup, same};
use crate::schema::Shape;

/// Who owns what, at one place in an object.
#[derive(Default)]
pub struct Ownership<'f> {
    /// What the applier owned.
    pub released: FieldSet<'f>,
    /// What the other managers own.
    pub kept: FieldSet<'f>,
    /// The server turns a map that loses its last entry into null, even if it was sent as `{}`, and removes an empty
    /// keyed list that the applier once wrote by an update. This keeps both instead.
    pub keeps_empty_maps: bool,
}

impl Ownership<'_> {
    fn of_field(&self, name: &str) -> Self {
        Self {
            released: self.released.field(name),
            kept: self.kept.field(name),
            keeps_empty_maps: self.keeps_empty_maps,
        }
    }

    fn of_item(&self, key: &str) -> Self {
        Self {
            released: self.released.item(key),
            kept: self.kept.item(key),
            keeps_empty_maps: self.keeps_empty_maps,
        }
    }

    /// Whether a struct's field goes unless it is sent. It counts as owned when anything inside it is.
    fn abandons_field(&self) -> bool {
        !self.released.is_empty() && self.kept.is_empty()
    }

    /// Whether a map's entry or a list's item goes unless it is sent. It counts as owned only when it is itself.
    fn abandons_member(&self) -> bool {
        self.released.holds_here() && !self.kept.holds_here()
    }
}

/// Turns the live value into the merged one, which is not yet decoded: it may hold nulls, and lacks defaults.
pub fn apply(live: &mut Value, wanted: &Value, shape: &Shape, owners: &Ownership<'_>) {
    merge(live, Some(wanted), shape, owners);
}

/// What came of merging a value member by member.
enum Merged {
    Done,
    /// It lost its last member, which the server turns into null.
    Emptied,
    /// It has no members that can be merged, so what is sent replaces it.
    Indivisible,
}

fn merge(live: &mut Value, wanted: Option<&Value>, shape: &Shape, owners: &Ownership<'_>) {
    if wanted.is_none() && owners.released.is_empty() {
        return;
    }
    match merge_members(live, wanted.unwrap_or(&Value::Null), shape, owners) {
        Merged::Done => {}
        Merged::Emptied => *live = Value::Null,
        Merged::Indivisible => {
            if let Some(wanted) = wanted {
                replace(live, wanted);
            }
        }
    }
}

fn merge_members(live: &mut Value, sent: &Value, shape: &Shape, owners: &Ownership<'_>) -> Merged {
    if shape.is_atomic_map() {
        return Merged::Indivisible;
    }
    match (live, sent) {
        (Value::Object(map), Value::Object(_) | Value::Null) if !map.is_empty() => {
            merge_map(map, sent.as_object(), shape, owners);
            let stays_a_map = owners.keeps_empty_maps && sent.is_object();
            if map.is_empty() && !stays_a_map {
                Merged::Emptied
            } else {
                Merged::Done
            }
        }
        (Value::Array(items), Value::Array(_) | Value::Null) if !items.is_empty() => {
            merge_list(items, sent.items(), shape, owners)
        }
        _ => Merged::Indivisible,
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
        if new.is_some() {
            shared += 1;
        }
        merge_entry(key, old, new, shape, owners)
    });
    if let Some(wanted) = wanted
        && wanted.len() > shared
    {
        for (key, new) in wanted {
            if lookup(live, key).is_none() {
                live.insert(key.clone(), new.clone());
            }
        }
    }
}

/// Merges one live entry of a map or struct of shape `parent`, and says whether the entry stays.
fn merge_entry(
    key: &str,
    old: &mut Value,
    new: Option<&Value>,
    parent: &Shape,
    owners: &Ownership<'_>,
) -> bool {
    let is_scalar = !old.is_object() && !old.is_array();
    if is_scalar && let Some(new) = new {
        replace(old, new);
        return true;
    }
    let owners = owners.of_field(key);
    let field = parent.field(key);
    let shape = field.map_or_else(|| parent.child(key), |field| &field.shape);
    let stays = match (field, new) {
        (None, Some(_)) => true,
        (None, None) => !owners.abandons_member(),
        (Some(_), None) => !owners.abandons_field(),
        (Some(_), Some(new)) => {
            owns_field(new, shape)
                || !owners.abandons_field()
                || (owners.keeps_empty_maps && share_an_empty_list(old, new))
        }
    };
    if stays && !is_scalar {
        merge(old, new, shape, &owners);
    }
    stays
}

/// Whether a list that is sent empty is live and empty already.
fn share_an_empty_list(live: &Value, sent: &Value) -> bool {
    match (live, sent) {
        (Value::Array(live), Value::Array(sent)) => live.is_empty() && sent.is_empty(),
        _ => sent
            .entries()
            .any(|(key, child)| share_an_empty_list(&live[key], child)),
    }
}

fn merge_list(
    live: &mut Vec<Value>,
    wanted: &[Value],
    shape: &Shape,
    owners: &Ownership<'_>,
) -> Merged {
    let layout = Layout::of(shape, &[&owners.released, &owners.kept]);
    let Some(matching) = ItemMatching::of(live, wanted, &layout, shape.item()) else {
        return Merged::Indivisible;
    };
    let mut old = std::mem::take(live);
    for pick in matching.interleave() {
        let (position, sent) = match pick {
            Pick::Live(position) => (position, None),
            Pick::Wanted(index) => match matching.live_positions[index][..] {
                [position] => (position, Some(&wanted[index])),
                // The item is new, or is live more than once, in which case it replaces all its namesakes.
                _ => {
                    live.push(wanted[index].clone());
                    continue;
                }
            },
        };
        let owners = owners.of_item(&matching.live_keys[position]);
        if sent.is_some() || !owners.abandons_member() {
            merge(&mut old[position], sent, shape.item(), &owners);
            live.push(old[position].take());
        }
    }
    if live.is_empty() {
        Merged::Emptied
    } else {
        Merged::Done
    }
}

/// Which live items are which of the items sent.
struct ItemMatching {
    live_keys: Vec<String>,
    /// For each live item, the index of the item sent that has its key.
    counterparts: Vec<Option<usize>>,
    /// For each item sent, where it is in the live list.
    live_positions: Vec<SmallVec<[usize; 1]>>,
}

#[derive(Clone, Copy)]
enum Pick {
    /// An item that is only live.
    Live(usize),
    Wanted(usize),
}

impl ItemMatching {
    /// `None` if the list is atomic, or the items sent cannot be told apart.
    fn of(live: &[Value], wanted: &[Value], layout: &Layout<'_>, item: &Shape) -> Option<Self> {
        let live_keys = item_keys(live, layout, item)?;
        let wanted_keys = item_keys(wanted, layout, item)?;
        let wanted_at: HashMap<&String, usize> = wanted_keys.iter().zip(0..).collect();
        if wanted_at.len() < wanted.len() {
            return None;
        }
        let counterparts: Vec<Option<usize>> = live_keys
            .iter()
            .map(|key| wanted_at.get(key).copied())
            .collect();
        let mut live_positions = vec![SmallVec::new(); wanted.len()];
        for (position, counterpart) in counterparts.iter().enumerate() {
            if let Some(index) = counterpart {
                live_positions[*index].push(position);
            }
        }
        Some(Self {
            live_keys,
            counterparts,
            live_positions,
        })
    }

    /// The server's order: the items sent keep theirs, and each live-only item stays after the live items before it.
    fn interleave(&self) -> Vec<Pick> {
        let wanted_count = self.live_positions.len();
        let mut shared = (0..wanted_count)
            .filter(|index| !self.live_positions[*index].is_empty())
            .peekable();
        let mut picks = Vec::new();
        let mut live = 0;
        let mut wanted = 0;
        while live < self.counterparts.len() || wanted < wanted_count {
            match self.counterparts.get(live) {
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
}

fn item_keys(items: &[Value], layout: &Layout<'_>, item_shape: &Shape) -> Option<Vec<String>> {
    items
        .iter()
        .map(|item| item_key(item, layout, item_shape))
        .collect()
}
