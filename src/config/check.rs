//! Checks data against the part of JSON Schema that schemars writes, and mends it so that reading can go on.

use serde_json::{Map, Value, json};

use crate::diagnostic::closest;
use crate::object::{ValueExt, type_name};
use crate::path::{FieldPath, Trail};

pub const UNKNOWN_KEY: &str = "unknown key";

/// More keys than this are too many to list in a message.
const LISTED_KEYS: usize = 16;

/// Never quotes a value, which may be secret.
pub struct Problem {
    pub path: FieldPath,
    pub message: String,
    pub help: Option<String>,
}

/// Every problem of `value`, in which each faulty part is left corrected, removed or replaced by an empty stand-in.
pub fn mend(value: &mut Value, schema: &Value) -> Vec<Problem> {
    let mut checker = Checker {
        root: schema,
        problems: Vec::new(),
    };
    checker.check(value, schema, &Trail::Root);
    checker.problems
}

struct Checker<'s> {
    root: &'s Value,
    problems: Vec<Problem>,
}

impl<'s> Checker<'s> {
    /// Returns whether the value is usable; one that is not becomes a stand-in.
    fn check(&mut self, value: &mut Value, schema: &'s Value, trail: &Trail<'_>) -> bool {
        let branches = self.branches(schema);
        let fitting: Vec<&Value> = branches
            .iter()
            .copied()
            .filter(|branch| fits(branch, value))
            .collect();
        match fitting[..] {
            [] => {
                let (message, help) = mismatch(&branches, value);
                self.report(trail, message, help);
                *value = self.stand_in(schema);
                return false;
            }
            [only] => self.check_inside(value, only, trail),
            _ => self.check_likeliest(value, &fitting, trail),
        }
        true
    }

    /// The plain schemas that a schema allows, through references and unions.
    fn branches(&self, schema: &'s Value) -> Vec<&'s Value> {
        if let Some(target) = schema["$ref"]
            .as_str()
            .and_then(|to| self.root.pointer(to.strip_prefix('#')?))
        {
            return self.branches(target);
        }
        match ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|union| schema[union].as_array())
        {
            Some(members) if schema["properties"].is_null() => {
                members.iter().flat_map(|it| self.branches(it)).collect()
            }
            _ => vec![schema],
        }
    }

    /// Of several branches of one type, the user most likely meant the one with the fewest problems.
    fn check_likeliest(&mut self, value: &mut Value, branches: &[&'s Value], trail: &Trail<'_>) {
        let attempt = |branch: &&'s Value| {
            let (mut checker, mut copy) = (
                Checker {
                    root: self.root,
                    problems: Vec::new(),
                },
                value.clone(),
            );
            checker.check_inside(&mut copy, branch, trail);
            (checker.problems, copy)
        };
        if let Some((problems, mended)) = branches
            .iter()
            .map(attempt)
            .min_by_key(|(problems, _)| problems.len())
        {
            self.problems.extend(problems);
            *value = mended;
        }
    }

    fn check_inside(&mut self, value: &mut Value, schema: &'s Value, trail: &Trail<'_>) {
        match value {
            Value::Object(map) => self.check_map(map, schema, trail),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.check(item, &schema["items"], &trail.index(index));
                }
            }
            _ => {}
        }
    }

    fn check_map(&mut self, map: &mut Map<String, Value>, schema: &'s Value, trail: &Trail<'_>) {
        let (properties, others) = (&schema["properties"], &schema["additionalProperties"]);
        let mut absent: Vec<&str> = properties
            .entries()
            .map(|(key, _)| key.as_str())
            .filter(|key| !map.contains_key(*key))
            .collect();
        for (written, mut value) in std::mem::take(map) {
            let trail = trail.key(&written);
            let key = if properties.get(&written).is_some() || *others != false {
                written.as_str()
            } else if let Some(meant) =
                self.report_unknown(&written, properties, &mut absent, &trail)
            {
                meant
            } else {
                continue;
            };
            // As in Kubernetes, a key with nothing after it is as good as left out.
            let is_left_out = value.is_null()
                && properties
                    .get(key)
                    .is_some_and(|it| !self.takes_anything(it));
            let is_required = schema["required"]
                .items()
                .iter()
                .any(|required| required == key);
            if is_left_out {
                continue;
            }
            // Empty text stays, since any error that follows from it has the same place and so is not shown.
            if self.check(&mut value, properties.get(key).unwrap_or(others), &trail)
                || is_required
                || value == ""
            {
                map.insert(key.to_owned(), value);
            }
        }
        for key in schema["required"].items().iter().map(Value::text) {
            if !map.contains_key(key) {
                self.report(&trail.key(key), "this key is required".into(), None);
                map.insert(key.to_owned(), self.stand_in(&properties[key]));
            }
        }
    }

    /// Returns the key that was meant, if there is a likely one that the map lacks.
    fn report_unknown(
        &mut self,
        written: &str,
        properties: &'s Value,
        absent: &mut Vec<&'s str>,
        trail: &Trail<'_>,
    ) -> Option<&'s str> {
        let known: Vec<&str> = properties.entries().map(|(key, _)| key.as_str()).collect();
        let meant = closest(written, known.iter().copied());
        let help = match meant {
            Some(meant) => Some(format!("did you mean `{meant}`?")),
            None => (1..=LISTED_KEYS)
                .contains(&known.len())
                .then(|| format!("the keys here are {}", known.join(", "))),
        };
        self.report(trail, UNKNOWN_KEY.into(), help);
        Some(absent.swap_remove(absent.iter().position(|key| Some(*key) == meant)?))
    }

    fn takes_anything(&self, schema: &'s Value) -> bool {
        self.branches(schema)
            .iter()
            .any(|branch| types(branch).is_empty() && choices(branch).is_empty())
    }

    fn stand_in(&self, schema: &'s Value) -> Value {
        let Some(&branch) = self.branches(schema).first() else {
            return Value::Null;
        };
        match (choices(branch).first(), types(branch).first().copied()) {
            (Some(choice), _) => choice.clone(),
            (_, Some("string")) => json!(""),
            (_, Some("integer" | "number")) => json!(0),
            (_, Some("boolean")) => json!(false),
            (_, Some("array")) => json!([]),
            (_, Some("object")) => {
                let required = branch["required"].items().iter().map(Value::text);
                required
                    .map(|key| (key, self.stand_in(&branch["properties"][key])))
                    .collect()
            }
            _ => Value::Null,
        }
    }

    fn report(&mut self, trail: &Trail<'_>, message: String, help: Option<String>) {
        self.problems.push(Problem {
            path: trail.path(),
            message,
            help,
        });
    }
}

fn types(schema: &Value) -> Vec<&str> {
    schema["type"]
        .items()
        .iter()
        .chain([&schema["type"]])
        .filter_map(Value::as_str)
        .collect()
}

fn choices(schema: &Value) -> &[Value] {
    schema
        .get("const")
        .map_or(schema["enum"].items(), std::slice::from_ref)
}

fn has_type(schema: &Value, value: &Value) -> bool {
    let is = |name: &&str| match (*name, value) {
        ("integer", Value::Number(number)) => !number.is_f64(),
        ("number", Value::Number(_))
        | ("string", Value::String(_))
        | ("boolean", Value::Bool(_)) => true,
        ("array", Value::Array(_)) | ("object", Value::Object(_)) | ("null", Value::Null) => true,
        _ => false,
    };
    let types = types(schema);
    types.is_empty() || types.iter().any(is)
}

fn range(schema: &Value) -> (f64, f64) {
    let (least, most) = match schema["format"].text() {
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "uint32" => (0.0, u32::MAX.into()),
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    };
    (
        schema["minimum"].as_f64().unwrap_or(least),
        schema["maximum"].as_f64().unwrap_or(most),
    )
}

fn fits(schema: &Value, value: &Value) -> bool {
    let (least, most) = range(schema);
    has_type(schema, value)
        && (choices(schema).is_empty() || choices(schema).contains(value))
        && value
            .as_f64()
            .is_none_or(|number| (least..=most).contains(&number))
}

/// The message and help for a value that fits none of these branches.
fn mismatch(branches: &[&Value], value: &Value) -> (String, Option<String>) {
    let words: Vec<&str> = branches
        .iter()
        .flat_map(|branch| choices(branch))
        .filter_map(Value::as_str)
        .collect();
    if !words.is_empty() {
        let meant = closest(value.text(), words.iter().copied())
            .map(|meant| format!("did you mean `{meant}`?"));
        return (
            format!(
                "expected {}",
                either(words.iter().map(|word| format!("`{word}`")).collect())
            ),
            meant,
        );
    }
    if let (Some(number), Some(branch)) = (
        value.as_f64(),
        branches.iter().find(|branch| has_type(branch, value)),
    ) {
        let (least, most) = range(branch);
        let (bound, limit) = if number < least {
            ("least", least)
        } else {
            ("most", most)
        };
        return (format!("must be at {bound} {limit}"), None);
    }
    let names: Vec<&str> = branches.iter().flat_map(|branch| types(branch)).collect();
    let needs_quotes = names.contains(&"string") && (value.is_number() || value.is_boolean());
    let expected = either(
        names
            .iter()
            .filter_map(|name| described(name))
            .map(str::to_owned)
            .collect(),
    );
    (
        format!("expected {expected}, found {}", type_name(value)),
        needs_quotes.then(|| "put it in quotes".into()),
    )
}

fn described(type_name: &str) -> Option<&'static str> {
    Some(match type_name {
        "string" => "a string",
        "integer" => "a whole number",
        "number" => "a number",
        "boolean" => "a boolean",
        "array" => "a list",
        "object" => "a map",
        _ => return None,
    })
}

/// `a, b or c`.
fn either(mut options: Vec<String>) -> String {
    options.dedup();
    match options.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} or {last}", rest.join(", ")),
        _ => options.concat(),
    }
}
