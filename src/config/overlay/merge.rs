//! Puts one layer of a config over another.

use foldhash::HashMap;
use serde_json::Value;

use super::node::{Content, Effect, Entries, Node};
use super::route::Route;
use super::rules::{self, Identity, MergedList, Placement};

/// A message about one of these as a whole belongs where it was declared, and not with the last change to a part of it.
const DECLARATIONS: [&str; 6] = [
    "$",
    "$.metadata",
    "$.spec",
    "$.part",
    "$.part.containers",
    "$.part.initContainers",
];

/// What both layers say together. Where they disagree, the upper one wins.
pub fn merge(mut lower: Node, mut upper: Node, route: &Route) -> Node {
    if upper.is_removal() {
        upper.effect = Effect::Remove { has_removed: true };
        return upper;
    }
    if lower.is_removal() || upper.effect == Effect::Replace {
        upper.effect = Effect::Replace;
        return upper;
    }
    if std::mem::discriminant(&lower.content) != std::mem::discriminant(&upper.content) {
        lower = in_long_form(lower, route);
        upper = in_long_form(upper, route);
    }
    let content = match (lower.content, upper.content, rules::merged_list(route)) {
        (Content::Map(below), Content::Map(above), _) => {
            Content::Map(merge_entries(below, above, route))
        }
        (Content::List(below), Content::List(above), Some(list)) => {
            Content::List(merge_items(below, above, list, route))
        }
        (_, above, _) => above,
    };
    let written = if route.ends_with_any(&DECLARATIONS) {
        lower.written
    } else {
        upper.written
    };
    Node {
        written,
        effect: lower.effect,
        content,
    }
}

/// Two keys have a short form: `config` may be one set, and `headlessService` a name.
fn in_long_form(node: Node, route: &Route) -> Node {
    let content = match &node.content {
        Content::Map(_) if route.ends_with_any(&[rules::CONFIG_SETS]) => {
            Content::List(vec![node.clone()])
        }
        Content::Whole(Value::String(_)) if route.ends_with_any(&["$.part.headlessService"]) => {
            Content::Map(Entries::from([("name".to_owned(), node.clone())]))
        }
        _ => return node,
    };
    Node { content, ..node }
}

fn merge_entries(mut below: Entries, above: Entries, route: &Route) -> Entries {
    if let Some(alternatives) = rules::alternatives(route) {
        let makes_a_choice = above
            .iter()
            .any(|(key, node)| alternatives.include(key) && !node.is_removal());
        if makes_a_choice {
            below.retain(|key, _| !alternatives.include(key) || above.contains_key(key));
        }
    }
    if let Some(typed) = rules::typed_key(route)
        && let Some(new_type) = above.get("type").filter(|node| !node.is_removal())
        && new_type.scalar_at("") != typed.needed_type
    {
        below.shift_remove(typed.key);
    }
    for (key, upper) in above {
        match below.get_mut(&key) {
            Some(lower) => *lower = merge(lower.clone(), upper, &route.key(&key)),
            None => {
                below.insert(key, upper);
            }
        }
    }
    below
}

/// What the upper layer says at one item of the lower one.
#[derive(Default)]
struct ItemChange {
    inserted_before: Vec<Node>,
    upper: Option<Node>,
}

fn merge_items(below: Vec<Node>, above: Vec<Node>, list: &MergedList, route: &Route) -> Vec<Node> {
    let counterparts = counterparts(&below, &above, list);
    let mut changes: Vec<ItemChange> = below.iter().map(|_| ItemChange::default()).collect();
    let mut new_items = Vec::new();
    for (upper, counterpart) in above.into_iter().zip(counterparts) {
        let Some(index) = counterpart else {
            new_items.push(upper);
            continue;
        };
        if list.new_items == Placement::AsWritten && !upper.is_removal() {
            changes[index].inserted_before = std::mem::take(&mut new_items);
        }
        changes[index].upper = Some(upper);
    }

    let mut items = Vec::new();
    for (lower, change) in below.into_iter().zip(changes) {
        items.extend(change.inserted_before);
        items.push(match change.upper {
            Some(upper) => merge(lower, upper, route),
            None => lower,
        });
    }
    items.extend(new_items);
    items
}

/// For each upper item, the index of the lower one that it is about. No two get the same, so that an item which one
/// layer repeats stays repeated, and is reported as it would be without layers.
fn counterparts(below: &[Node], above: &[Node], list: &MergedList) -> Vec<Option<usize>> {
    let mut found = vec![None; above.len()];
    let mut is_taken = vec![false; below.len()];
    let mut pair_by = |key_of: &dyn Fn(&Node) -> Option<Vec<String>>| {
        let mut free = HashMap::default();
        for (index, lower) in below.iter().enumerate() {
            if !is_taken[index]
                && let Some(key) = key_of(lower)
            {
                free.insert(key, index);
            }
        }
        for (upper, counterpart) in above.iter().zip(&mut found) {
            if counterpart.is_none()
                && let Some(index) = key_of(upper).and_then(|key| free.remove(&key))
            {
                *counterpart = Some(index);
                is_taken[index] = true;
            }
        }
    };
    for identity in list.identities {
        pair_by(&|item| identity_of(item, identity));
    }
    // A file that both layers name is read once.
    pair_by(&|item| Some(vec![item.scalar_at("").as_str()?.to_owned()]));
    found
}

fn identity_of(item: &Node, identity: Identity) -> Option<Vec<String>> {
    item.entries()?;
    let mut key = Vec::new();
    for field in identity {
        key.push(match item.scalar_at(field.path) {
            Value::Null => field.default?.to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        });
    }
    Some(key)
}
