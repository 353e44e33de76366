//! Paths that may match several fields, and keeping the live value at each of them.

use foldhash::HashMap;
use serde_json::Value;

use crate::catalog::Shape;
use crate::merge::{FieldSet, Layout, item_key};
use crate::object::{Map, ValueExt};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A map key or, if it is a number, a list index.
    Key(String),
    /// Every entry or item.
    Each,
    /// Goes on only where all of these hold.
    Where(Vec<Test>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub path: Vec<String>,
    pub relation: Relation,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    StartsWith,
    EndsWith,
    Contains,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern(pub Vec<Step>);

impl Test {
    fn holds(&self, value: &Value) -> bool {
        let found = self.path.iter().fold(value, |value, key| &value[key]);
        match self.relation {
            Relation::Equal => *found == self.value,
            Relation::NotEqual => *found != self.value,
            Relation::StartsWith => found.text().starts_with(self.value.text()),
            Relation::EndsWith => found.text().ends_with(self.value.text()),
            Relation::Contains => found.text().contains(self.value.text()),
        }
    }
}

impl Pattern {
    /// A literal of plain keys, such as `spec.replicas`.
    pub fn of(dotted: &str) -> Self {
        dotted
            .split_terminator('.')
            .fold(Self::default(), Self::key)
    }

    pub fn key(mut self, key: &str) -> Self {
        self.0.push(Step::Key(key.to_owned()));
        self
    }

    /// RFC 6901, in which `*` also stands for every entry or item.
    pub fn from_pointer(pointer: &str) -> Result<Self, String> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(format!(
                "`{pointer}` is not a JSON pointer, which starts with `/`, as in /spec/replicas"
            ));
        }
        let step = |token: &str| match token {
            "*" => Ok(Step::Each),
            _ if token
                .split('~')
                .skip(1)
                .all(|rest| rest.starts_with(['0', '1'])) =>
            {
                Ok(Step::Key(token.replace("~1", "/").replace("~0", "~")))
            }
            _ => Err(format!(
                "in the JSON pointer `{pointer}`, write `~0` for `~` and `~1` for `/`"
            )),
        };
        pointer
            .split('/')
            .skip(1)
            .map(step)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Every value that it matches.
    pub fn find<'v>(&self, root: &'v Value) -> Vec<&'v Value> {
        self.0.iter().fold(vec![root], |values, step| match step {
            Step::Key(key) => values
                .into_iter()
                .filter_map(|value| {
                    value
                        .get(key)
                        .or_else(|| value.get(key.parse::<usize>().ok()?))
                })
                .collect(),
            Step::Each => values
                .into_iter()
                .flat_map(|value| {
                    value
                        .items()
                        .iter()
                        .chain(value.entries().map(|(_, child)| child))
                })
                .collect(),
            Step::Where(tests) => values
                .into_iter()
                .filter(|value| tests.iter().all(|test| test.holds(value)))
                .collect(),
        })
    }

    /// Makes `predicted` equal to `live` at every field that it matches on either side.
    pub fn keep_live(&self, predicted: &mut Value, live: &Value, shape: &Shape) {
        *predicted =
            restored(&self.0, Some(predicted.take()), Some(live), shape).unwrap_or_default();
    }
}

fn restored(
    steps: &[Step],
    predicted: Option<Value>,
    live: Option<&Value>,
    shape: &Shape,
) -> Option<Value> {
    let Some((step, rest)) = steps.split_first() else {
        return live.cloned();
    };
    if let Step::Where(tests) = step {
        let holds = predicted
            .iter()
            .chain(live)
            .any(|value| tests.iter().all(|test| test.holds(value)));
        return if holds {
            restored(rest, predicted, live, shape)
        } else {
            predicted
        };
    }
    let (was_there, old) = (
        predicted
            .as_ref()
            .is_some_and(|value| live.is_some() || value.is_zero()),
        live.unwrap_or(&Value::Null),
    );
    let result: Value = match (predicted, old) {
        (Some(Value::Object(map)), _) => in_map(step, rest, map, old, shape).into(),
        (None, Value::Object(_)) => in_map(step, rest, Map::new(), old, shape).into(),
        (Some(Value::Array(items)), _) => in_list(step, rest, items, old.items(), shape).into(),
        (None, Value::Array(_)) => in_list(step, rest, Vec::new(), old.items(), shape).into(),
        (scalar, _) => return scalar,
    };
    // A map or list that held only ignored values, or that stayed empty, is no change of its own.
    (was_there || !result.is_zero()).then_some(result)
}

fn in_map(step: &Step, rest: &[Step], mut map: Map, live: &Value, shape: &Shape) -> Map {
    let keys: Vec<String> = match step {
        Step::Key(key) => vec![key.clone()],
        _ => map
            .keys()
            .chain(
                live.entries()
                    .map(|(key, _)| key)
                    .filter(|key| !map.contains_key(*key)),
            )
            .cloned()
            .collect(),
    };
    for key in keys {
        match restored(
            rest,
            map.get_mut(&key).map(Value::take),
            live.get(&key),
            shape.child(&key),
        ) {
            Some(value) => map.insert(key, value),
            None => map.shift_remove(&key),
        };
    }
    map
}

fn in_list(
    step: &Step,
    rest: &[Step],
    items: Vec<Value>,
    live: &[Value],
    shape: &Shape,
) -> Vec<Value> {
    let is_meant = |index: usize| !matches!(step, Step::Key(key) if key.parse() != Ok(index));
    let counterparts = paired(&items, live, shape);
    let mut is_unpaired = vec![true; live.len()];
    counterparts
        .iter()
        .flatten()
        .for_each(|at| is_unpaired[*at] = false);
    // An item that is on one side only is forgiven if it is matched itself, never for a field inside it.
    let matches_item = rest.iter().all(|step| matches!(step, Step::Where(_)));
    let mut kept: Vec<Value> = (items.into_iter().zip(counterparts).enumerate())
        .filter_map(|(index, (item, counterpart))| match counterpart {
            Some(at) if is_meant(at) => restored(rest, Some(item), Some(&live[at]), shape.item()),
            None if is_meant(index) && matches_item => {
                restored(rest, Some(item), None, shape.item())
            }
            _ => Some(item),
        })
        .collect();
    for at in (0..live.len()).filter(|at| is_unpaired[*at] && is_meant(*at) && matches_item) {
        if let Some(item) = restored(rest, None, Some(&live[at]), shape.item()) {
            kept.insert(at.min(kept.len()), item);
        }
    }
    kept
}

/// Makes `predicted` equal to `live` at every field that a manager holds.
pub fn keep_held(predicted: &mut Value, live: &Value, held: &FieldSet<'_>, shape: &Shape) {
    if predicted.is_null() && !held.is_empty() {
        *predicted = if live.is_array() {
            Value::Array(Vec::new())
        } else {
            Value::Object(Map::new())
        };
    }
    match (&mut *predicted, live) {
        _ if held.is_empty() => {}
        _ if held.holds_whole() => predicted.clone_from(live),
        (Value::Object(map), Value::Object(old)) => {
            for (key, value, inner) in old
                .iter()
                .map(|(key, value)| (key, value, held.field(key)))
                .filter(|it| !it.2.is_empty())
            {
                keep_held(
                    map.entry(key).or_insert(Value::Null),
                    value,
                    &inner,
                    shape.child(key),
                );
                if map[key].is_zero() && map[key] != *value {
                    map.shift_remove(key);
                }
            }
        }
        (Value::Array(items), Value::Array(old)) => {
            let (layout, mut added) = (Layout::of(shape, &[held]), Vec::new());
            for (place, counterpart) in paired(old, items, shape).into_iter().enumerate() {
                let inner = item_key(&old[place], &layout, shape.item())
                    .map(|key| held.item(&key))
                    .unwrap_or_default();
                // An item that the manager added is kept whole; of any other, only its fields.
                match counterpart {
                    Some(at) if inner.holds_here() => items[at].clone_from(&old[place]),
                    Some(at) => keep_held(&mut items[at], &old[place], &inner, shape.item()),
                    None if inner.holds_here() => added.push(place),
                    None => {}
                }
            }
            let mut others = std::mem::take(items).into_iter();
            for place in added {
                items.extend(others.by_ref().take(place.saturating_sub(items.len())));
                items.push(old[place].clone());
            }
            items.extend(others);
        }
        _ => predicted.clone_from(live),
    }
}

/// What tells a list's items apart: the schema's keys, or else a `name` that each has. `None` if nothing does.
pub fn item_names(items: &[Value], shape: &Shape) -> Option<Vec<String>> {
    let layout = match Layout::of(shape, &[]) {
        Layout::Atomic => Layout::Keyed(vec!["name".to_owned()].into()),
        keyed => keyed,
    };
    let mut seen: HashMap<String, usize> = HashMap::default();
    let name = |item: &Value| {
        let key = item_key(item, &layout, shape.item())?;
        let earlier = *seen
            .entry(key.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        Some(if earlier == 0 {
            key
        } else {
            format!("{key}#{earlier}")
        })
    };
    items.iter().map(name).collect()
}

/// For each of `items`, the place of the same item in `others`: by name if they have one, else by position.
pub fn paired(items: &[Value], others: &[Value], shape: &Shape) -> Vec<Option<usize>> {
    let Some((names, other_names)) = item_names(items, shape).zip(item_names(others, shape)) else {
        return (0..items.len())
            .map(|at| (at < others.len()).then_some(at))
            .collect();
    };
    let places: HashMap<&String, usize> = other_names.iter().zip(0..).collect();
    names.iter().map(|name| places.get(name).copied()).collect()
}
