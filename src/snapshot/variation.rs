//! Masks the values that differ between two runs of a command, and the same values in later runs.

use serde_json::Value;

use super::identity::shape;
use super::markers::VARIES;
use crate::merge;
use crate::object::{Object, ValueExt};
use crate::schema::{Release, Shape};

/// The keys of `metadata` that say which object this is.
const NAMING_KEYS: [&str; 2] = ["name", "namespace"];

/// Two runs gave an object different keys at a level that cannot be masked whole.
pub struct Unstable;

/// Masks whatever differs in `other`, the same object from a second run.
pub fn mask_differences(object: &mut Object, other: &Object) -> Result<(), Unstable> {
    let other = other.body();
    if object.body() == other {
        return Ok(());
    }
    let old_metadata = object.body()["metadata"].clone();
    if !have_same_keys(object.body(), other) || !have_same_keys(&old_metadata, &other["metadata"]) {
        return Err(Unstable);
    }
    let body = object.body_mut();
    vary(body, other);
    for key in NAMING_KEYS {
        let first = old_metadata[key].text();
        let second = other["metadata"][key].text();
        if first != second
            && let Some(metadata) = body.map_at("metadata")
        {
            let masked = format!("{}{VARIES}", stable_start(first, second));
            metadata.insert(key.into(), masked.into());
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
    let mut length = 0;
    for (word, other) in first.split_inclusive('-').zip(second.split_inclusive('-')) {
        if word != other || word.starts_with(|character: char| character.is_ascii_digit()) {
            break;
        }
        length += word.len();
    }
    &first[..length]
}

fn vary(value: &mut Value, other: &Value) {
    if value == other {
        return;
    }
    let has_same_keys = have_same_keys(value, other);
    match (&mut *value, other) {
        (Value::Object(map), Value::Object(_)) if has_same_keys => {
            for (key, child) in map {
                vary(child, &other[key]);
            }
        }
        // Items that two shuffles happen to leave in place would move in a third.
        (Value::Array(items), Value::Array(others))
            if items.len() == others.len() && !is_shuffle(items, others) =>
        {
            for (item, other) in items.iter_mut().zip(others) {
                vary(item, other);
            }
        }
        // Likewise, lines that two certificates share may differ in a third.
        (Value::String(text), Value::String(other)) if !text.contains("-----BEGIN") => {
            let masked = with_lines_masked(text, other, |line, other_line| line != other_line);
            *text = masked.unwrap_or_else(|| VARIES.into());
        }
        _ => *value = VARIES.into(),
    }
}

fn is_shuffle(items: &[Value], others: &[Value]) -> bool {
    sorted_texts(items) == sorted_texts(others)
}

fn sorted_texts(items: &[Value]) -> Vec<String> {
    let mut texts: Vec<String> = items.iter().map(Value::to_string).collect();
    texts.sort();
    texts
}

/// `None` if the two have different numbers of lines.
fn with_lines_masked(
    text: &str,
    other: &str,
    is_masked: impl Fn(&str, &str) -> bool,
) -> Option<String> {
    let mut lines: Vec<&str> = text.split('\n').collect();
    if lines.len() != other.split('\n').count() {
        return None;
    }
    for (line, other_line) in lines.iter_mut().zip(other.split('\n')) {
        if is_masked(line, other_line) {
            *line = VARIES;
        }
    }
    Some(lines.join("\n"))
}

/// Whether a stored name or namespace, perhaps with a masked end, stands for this one.
pub fn name_fits(stored: &str, name: &str) -> bool {
    match stored.strip_suffix(VARIES) {
        Some(start) => name.starts_with(start),
        None => stored == name,
    }
}

/// Masks in `objects` whatever varied in `stored`. `counterparts` gives the position of each stored one among them.
pub fn imitate_all(
    objects: &mut [Object],
    stored: &[Object],
    counterparts: &[Option<usize>],
    release: &Release,
) {
    for (stored, counterpart) in stored.iter().zip(counterparts) {
        if let Some(position) = counterpart {
            imitate(&mut objects[*position], stored, release);
        }
    }
}

/// Masks in `object` whatever varied in `stored`.
pub fn imitate(object: &mut Object, stored: &Object, release: &Release) {
    if object.body() == stored.body() {
        return;
    }
    let body = object.body_mut();
    for key in NAMING_KEYS {
        let stored_name = &stored.body()["metadata"][key];
        if stored_name.text().ends_with(VARIES)
            && let Some(metadata) = body.get_mut("metadata")
            && let Some(name) = metadata.get_mut(key)
        {
            name.clone_from(stored_name);
        }
    }
    copy_markers(body, stored.body(), shape(stored, release));
}

fn copy_markers(value: &mut Value, stored: &Value, shape: &Shape) {
    match (value, stored) {
        (value, _) if stored == VARIES => *value = VARIES.into(),
        (Value::Object(map), Value::Object(_)) => {
            for (key, child) in map {
                copy_markers(child, &stored[key], shape.child(key));
            }
        }
        (Value::Array(items), Value::Array(stored)) => copy_item_markers(items, stored, shape),
        (Value::String(text), Value::String(stored)) if stored.contains(VARIES) => {
            if let Some(masked) =
                with_lines_masked(text, stored, |_, stored_line| stored_line == VARIES)
            {
                *text = masked;
            }
        }
        _ => {}
    }
}

fn copy_item_markers(items: &mut [Value], stored: &[Value], shape: &Shape) {
    let by_name = merge::paired(items, stored, shape);
    let is_same_length = items.len() == stored.len();
    for (position, (item, namesake)) in items.iter_mut().zip(by_name).enumerate() {
        let counterpart = match namesake {
            Some(namesake) => &stored[namesake],
            // An item whose name is masked can only be told by its position.
            None if is_same_length && may_have_masked_name(&stored[position]) => &stored[position],
            None => continue,
        };
        copy_markers(item, counterpart, shape.item());
    }
}

fn may_have_masked_name(item: &Value) -> bool {
    item == VARIES || item.entries().any(|(_, field)| field == VARIES)
}

#[cfg(feature = "cli")]
pub fn count_varying(value: &Value) -> usize {
    let below: usize = value.children().map(count_varying).sum();
    usize::from(value.text().contains(VARIES)) + below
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
