//! Masks. Each is a marker that takes a value's place in the stored file, so the markers are part of its format.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::markers::{MASKED, VARIES};
use super::{Masking, identity};
use crate::drift::Rule;
use crate::merge;
use crate::object::{Object, ValueExt};
use crate::schema::Shape;
use crate::select::pattern::Hop;

/// The keys of `metadata` that say which object this is.
const NAMING_KEYS: [&str; 2] = ["name", "namespace"];

/// `[KIND[/NAME]:]POINTER`, as for `diff --ignore`.
#[derive(Clone)]
pub struct Mask {
    text: String,
    rule: Rule,
}

impl FromStr for Mask {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rule = Rule::for_pointer(text)?;
        let hides_identity = |steps: &[Hop]| match steps {
            [Hop::Key(key)] => matches!(key.as_str(), "apiVersion" | "kind" | "metadata"),
            other => other.len() < 2,
        };
        if rule
            .patterns()
            .iter()
            .any(|pattern| hides_identity(&pattern.0))
        {
            return Err(
                "a mask cannot cover a whole object, or its apiVersion, kind or metadata".into(),
            );
        }
        Ok(Self {
            text: text.to_owned(),
            rule,
        })
    }
}

impl PartialEq for Mask {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Mask {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Hides what the masks match. Returns the masks that match nothing.
pub fn apply<'m>(masking: &'m Masking, objects: &mut [Object]) -> Vec<&'m Mask> {
    let mut is_used = vec![false; masking.masks.len()];
    for object in objects {
        let identity = identity(object);
        for (mask, is_used) in masking.masks.iter().zip(&mut is_used) {
            if mask.rule.applies_to(&identity, object) {
                mask.rule
                    .patterns()
                    .iter()
                    .for_each(|pattern| *is_used |= cover(object.body_mut(), &pattern.0));
            }
        }
    }
    masking
        .masks
        .iter()
        .zip(is_used)
        .filter(|(_, is_used)| !is_used)
        .map(|(mask, _)| mask)
        .collect()
}

/// Returns whether the steps led anywhere.
fn cover(value: &mut Value, steps: &[Hop]) -> bool {
    let Some((step, rest)) = steps.split_first() else {
        *value = MASKED.into();
        return true;
    };
    let children: Vec<&mut Value> = match (step, value) {
        (Hop::Key(key), Value::Object(map)) => map.get_mut(key).into_iter().collect(),
        (Hop::Key(key), Value::Array(items)) => key
            .parse()
            .ok()
            .and_then(|at: usize| items.get_mut(at))
            .into_iter()
            .collect(),
        (Hop::Each, Value::Object(map)) => map.values_mut().collect(),
        (Hop::Each, Value::Array(items)) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .map(|child| cover(child, rest))
        .filter(|found| *found)
        .count()
        > 0
}

/// Two runs gave an object different keys at a level that cannot be masked whole.
pub struct Unstable;

/// Masks whatever differs in `other`, the same object from a second run.
pub fn variation(object: &mut Object, other: &Object) -> Result<(), Unstable> {
    if object.body() == other.body() {
        return Ok(());
    }
    if !["", "metadata"]
        .iter()
        .all(|level| have_same_keys(object.body().at(level), other.body().at(level)))
    {
        return Err(Unstable);
    }
    let names = NAMING_KEYS
        .map(|key| [&*object, other].map(|it| it.body()["metadata"][key].text().to_owned()));
    let body = object.body_mut();
    vary(body, other.body());
    for (key, [first, second]) in NAMING_KEYS
        .into_iter()
        .zip(names)
        .filter(|(_, [first, second])| first != second)
    {
        if let Some(metadata) = body.map_at("metadata") {
            metadata.insert(
                key.into(),
                format!("{}{VARIES}", stable_start(&first, &second)).into(),
            );
        }
    }
    Ok(())
}

fn have_same_keys(one: &Value, other: &Value) -> bool {
    one.entries().count() == other.entries().count()
        && one.entries().all(|(key, _)| other.get(key).is_some())
}

/// The leading words that two names share, up to any that starts with a digit, which may be part of a date.
fn stable_start<'n>(first: &'n str, second: &str) -> &'n str {
    let words = first.split_inclusive('-').zip(second.split_inclusive('-'));
    let shared =
        words.take_while(|(a, b)| a == b && !a.starts_with(|first: char| first.is_ascii_digit()));
    &first[..shared.map(|(word, _)| word.len()).sum()]
}

fn vary(value: &mut Value, other: &Value) {
    if value == other {
        return;
    }
    let (has_same_keys, is_shuffle) = (
        have_same_keys(value, other),
        is_shuffle(value.items(), other.items()),
    );
    match (&mut *value, other) {
        (Value::Object(map), Value::Object(_)) if has_same_keys => {
            map.iter_mut()
                .for_each(|(key, child)| vary(child, &other[key]));
        }
        // Items that two shuffles happen to leave in place would move in a third.
        (Value::Array(items), Value::Array(others))
            if items.len() == others.len() && !is_shuffle =>
        {
            items
                .iter_mut()
                .zip(others)
                .for_each(|(item, other)| vary(item, other));
        }
        // Likewise, lines that two certificates share may differ in a third.
        (Value::String(text), Value::String(other)) if !text.contains("-----BEGIN") => {
            *text = with_lines_masked(text, other, |own, other| own != other)
                .unwrap_or_else(|| VARIES.into());
        }
        _ => *value = VARIES.into(),
    }
}

fn is_shuffle(items: &[Value], others: &[Value]) -> bool {
    let sorted = |items: &[Value]| {
        let mut texts: Vec<String> = items.iter().map(Value::to_string).collect();
        texts.sort();
        texts
    };
    sorted(items) == sorted(others)
}

/// `None` if the two have different numbers of lines.
fn with_lines_masked(
    text: &str,
    other: &str,
    is_masked: impl Fn(&str, &str) -> bool,
) -> Option<String> {
    let (lines, others) = (text.split('\n'), other.split('\n'));
    let masked = lines
        .clone()
        .zip(others.clone())
        .map(|(own, other)| if is_masked(own, other) { VARIES } else { own });
    (lines.count() == others.count()).then(|| masked.collect::<Vec<_>>().join("\n"))
}

/// Whether a stored name or namespace, perhaps with a masked end, stands for this one.
pub fn name_fits(stored: &str, name: &str) -> bool {
    stored
        .strip_suffix(VARIES)
        .map_or(stored == name, |start| name.starts_with(start))
}

/// Masks in `object` whatever varied in `stored`.
pub fn imitate(object: &mut Object, stored: &Object) {
    if object.body() == stored.body() {
        return;
    }
    let body = object.body_mut();
    for key in NAMING_KEYS {
        let pattern = &stored.body()["metadata"][key];
        if let Some(name) = body
            .at_mut("metadata")
            .and_then(|metadata| metadata.get_mut(key))
            && pattern.text().ends_with(VARIES)
        {
            name.clone_from(pattern);
        }
    }
    copy_markers(body, stored.body(), super::shape(stored));
}

fn copy_markers(value: &mut Value, stored: &Value, shape: &Shape) {
    match (value, stored) {
        (value, _) if stored == VARIES => *value = VARIES.into(),
        (Value::Object(map), Value::Object(_)) => {
            map.iter_mut()
                .for_each(|(key, child)| copy_markers(child, &stored[key], shape.child(key)));
        }
        (Value::Array(items), Value::Array(others)) => {
            // An item whose name is masked can only be told by its position.
            let by_position = |at: usize| {
                others
                    .get(at)
                    .filter(|other| other.entries().any(|(_, it)| it == VARIES))
            };
            let places = merge::paired(items, others, shape);
            let is_same_length = items.len() == others.len();
            for (at, (item, place)) in items.iter_mut().zip(places).enumerate() {
                let fallback = || {
                    by_position(at)
                        .or(others.get(at).filter(|it| *it == VARIES))
                        .filter(|_| is_same_length)
                };
                if let Some(other) = place.map(|place| &others[place]).or_else(fallback) {
                    copy_markers(item, other, shape.item());
                }
            }
        }
        (Value::String(text), Value::String(stored)) if stored.contains(VARIES) => {
            if let Some(masked) = with_lines_masked(text, stored, |_, stored| stored == VARIES) {
                *text = masked;
            }
        }
        _ => {}
    }
}

pub fn count_varying(value: &Value) -> usize {
    let children = value
        .items()
        .iter()
        .chain(value.entries().map(|(_, child)| child));
    usize::from(value.text().contains(VARIES)) + children.map(count_varying).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_differs_is_masked_and_the_mask_fits_both_runs() {
        for (first, second, expected) in [
            (
                json!({"a": 1, "b": "x"}),
                json!({"a": 2, "b": "x"}),
                json!({"a": VARIES, "b": "x"}),
            ),
            (
                json!("a\nkey=1\nb\n"),
                json!("a\nkey=2\nb\n"),
                json!(format!("a\n{VARIES}\nb\n")),
            ),
            (
                json!("-----BEGIN\n1\n"),
                json!("-----BEGIN\n2\n"),
                json!(VARIES),
            ),
            (json!("a\nb"), json!("a"), json!(VARIES)),
            (
                json!(["--flag", "1"]),
                json!(["--flag", "2"]),
                json!(["--flag", VARIES]),
            ),
            (json!([1, 2, 3]), json!([1, 3, 2]), json!(VARIES)),
            (
                json!([{"name": "a", "v": 1}]),
                json!([{"name": "b", "v": 1}]),
                json!([{"name": VARIES, "v": 1}]),
            ),
            (
                json!({"random-1": 0}),
                json!({"random-2": 0}),
                json!(VARIES),
            ),
        ] {
            let mut stored = first.clone();
            vary(&mut stored, &second);
            assert_eq!(stored, expected);
            for mut run in [first, second] {
                copy_markers(&mut run, &stored, &Shape::Any);
                assert_eq!(run, stored);
            }
        }
    }

    #[test]
    fn a_name_keeps_its_leading_words() {
        assert_eq!(
            stable_start("shop-test-ab12", "shop-test-ab99"),
            "shop-test-"
        );
        assert_eq!(stable_start("job-2024-05-1", "job-2024-05-2"), "job-");
    }
}
