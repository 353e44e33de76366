//! Every small edit of the valid objects, for `server` to ask a verdict on.

use serde_json::{Value, json};

use super::cases::{Case, set, valid_objects};
use crate::support::report::text;

/// Fields whose verdict needs a CEL compiler or the cluster's state.
const BEYOND_REACH: [&str; 4] = [
    "/expression",
    "/valueExpression",
    "/metadata/namespace",
    "/nodePort",
];

/// A value inside an object, and its JSON pointer.
struct Descendant<'v> {
    pointer: String,
    value: &'v Value,
}

/// Each valid object as it is, and with each of its fields in turn removed or given other values.
pub fn single_edits() -> Vec<Case> {
    let mut cases = Vec::new();
    for valid in valid_objects() {
        let subject = format!(
            "{}/{}",
            text(&valid["kind"]),
            text(&valid["metadata"]["name"])
        );
        for Descendant { pointer, value } in descendants(&valid, "") {
            if !is_editable(&pointer) {
                continue;
            }
            for replacement in replacements(value) {
                let mut object = valid.clone();
                set(&mut object, &pointer, &replacement);
                cases.push(Case {
                    title: format!("{subject} {pointer} = {replacement}"),
                    object,
                });
            }
        }

        let mut object = valid.clone();
        object["metadata"]["finalizers"] = json!(["no-domain"]);
        cases.push(Case {
            title: format!("{subject} with a bare finalizer"),
            object,
        });
        cases.push(Case {
            title: subject,
            object: valid,
        });
    }
    cases
}

fn is_editable(pointer: &str) -> bool {
    let names_the_type = matches!(pointer, "/apiVersion" | "/kind");
    !names_the_type && !BEYOND_REACH.iter().any(|ending| pointer.ends_with(ending))
}

fn descendants<'v>(value: &'v Value, pointer: &str) -> Vec<Descendant<'v>> {
    let mut found = Vec::new();
    for child in children(value, pointer) {
        let below = descendants(child.value, &child.pointer);
        found.push(child);
        found.extend(below);
    }
    found
}

fn children<'v>(parent: &'v Value, pointer: &str) -> Vec<Descendant<'v>> {
    let mut found = Vec::new();
    match parent {
        Value::Object(entries) => {
            for (key, value) in entries {
                let pointer = format!("{pointer}/{}", key.replace('/', "~1"));
                found.push(Descendant { pointer, value });
            }
        }
        Value::Array(items) => {
            for (index, value) in items.iter().enumerate() {
                let pointer = format!("{pointer}/{index}");
                found.push(Descendant { pointer, value });
            }
        }
        _ => {}
    }
    found
}

/// What to try in a value's place. The last is null, which removes it.
fn replacements(value: &Value) -> Vec<Value> {
    let mut values = match value {
        Value::Bool(truth) => vec![json!(!truth)],
        Value::Number(_) => vec![json!(0), json!(-1), json!(70000), json!("1")],
        Value::String(text) => vec![
            json!(""),
            json!("Some text!"),
            json!(format!("{text}x")),
            json!("../a"),
        ],
        Value::Array(items) => {
            let with_first_repeated = items.iter().chain(items.first()).cloned().collect();
            vec![json!([]), with_first_repeated]
        }
        _ => vec![json!({})],
    };
    values.push(Value::Null);
    values
}
