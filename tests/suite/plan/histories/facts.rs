//! An object as sets of plain facts, so that what was lost is a set difference.

use std::collections::BTreeSet;

use serde_json::Value;

pub type Facts = BTreeSet<String>;

/// What differs once an object has been written or made again.
const STAMPS: [&str; 5] = [
    "creationTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "uid",
];

/// Each scalar as `path = value`. List items go by their names, so that their order does not matter.
pub fn values(object: &Value) -> Facts {
    let mut content = object.clone();
    content["status"].take();
    for stamp in STAMPS {
        content["metadata"][stamp].take();
    }
    let mut facts = Facts::new();
    add_values(&content, "", &mut facts);
    facts
}

fn add_values(value: &Value, path: &str, facts: &mut Facts) {
    match value {
        Value::Null => {}
        Value::Object(map) => {
            for (key, child) in map {
                add_values(child, &format!("{path}.{key}"), facts);
            }
        }
        Value::Array(items) => {
            for item in items {
                add_values(item, &format!("{path}[{}]", item["name"]), facts);
            }
        }
        scalar => {
            facts.insert(format!("{path} = {scalar}"));
        }
    }
}

/// Each field that a manager holds, as `manager operation path`.
pub fn claims(object: &Value) -> Facts {
    let mut facts = Facts::new();
    for entry in object["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten()
    {
        let holder = format!(
            "{} {} ",
            entry["manager"].as_str().unwrap(),
            entry["operation"]
        );
        add_claims(&entry["fieldsV1"], &holder, &mut facts);
    }
    facts
}

fn add_claims(tree: &Value, path: &str, facts: &mut Facts) {
    let children = tree.as_object().unwrap();
    if children.is_empty() || children.contains_key(".") {
        facts.insert(path.to_owned());
    }
    for (key, child) in children.iter().filter(|(key, _)| *key != ".") {
        add_claims(child, &format!("{path}/{key}"), facts);
    }
}

/// The facts that hold this word.
pub fn mentioning(facts: Facts, word: &str) -> Facts {
    facts
        .into_iter()
        .filter(|fact| fact.contains(word))
        .collect()
}

/// The facts that do not hold this word.
pub fn not_mentioning(facts: Facts, word: &str) -> Facts {
    facts
        .into_iter()
        .filter(|fact| !fact.contains(word))
        .collect()
}

#[track_caller]
pub fn assert_all_kept(earlier: &Facts, later: &Facts, context: &str) {
    let lost: Vec<&String> = earlier.difference(later).collect();
    assert!(lost.is_empty(), "{context}: {lost:#?}");
}
