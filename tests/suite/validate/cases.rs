//! The table of edits in `fixtures/validate`, whose verdicts `server` confirms.

use std::fs;

use serde_json::Value;

use crate::support::report::{problems, summaries, summary, wording};
use crate::support::{find, parse_yaml, repository};

const VALID: &str = "fixtures/validate/valid";

pub struct Case {
    pub title: String,
    pub object: Value,
}

pub fn valid_objects() -> Vec<Value> {
    let mut files: Vec<_> = fs::read_dir(repository(VALID))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
        .iter()
        .flat_map(|file| parse_yaml(&fs::read_to_string(file).unwrap()))
        .collect()
}

/// Sets the field or item at a JSON pointer; null removes it. An index just past the end adds an item.
pub fn set(object: &mut Value, pointer: &str, value: &Value) {
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    let Some(holder) = object.pointer_mut(parent) else {
        panic!("no {parent}");
    };
    let key = last.replace("~1", "/");
    match holder {
        Value::Array(items) => {
            let index: usize = last.parse().unwrap();
            if index < items.len() {
                items.remove(index);
            }
            if !value.is_null() {
                items.insert(index, value.clone());
            }
        }
        Value::Object(map) if value.is_null() => {
            map.shift_remove(&key);
        }
        _ => holder[key] = value.clone(),
    }
}

/// The table's cases that are listed as `refused` or as `accepted`.
pub fn table(verdict: &str) -> Vec<Case> {
    let valid = valid_objects();
    let yaml = fs::read_to_string(repository("fixtures/validate/cases.yaml")).unwrap();
    let table = parse_yaml(&yaml).remove(0);
    let mut cases = Vec::new();
    for (subject, verdicts) in table.as_object().unwrap() {
        let (kind, name) = subject.split_once('/').unwrap();
        let Some(edits) = verdicts[verdict].as_array() else {
            continue;
        };
        for edit in edits {
            let mut object = find(&valid, kind, name).clone();
            for (pointer, value) in edit.as_object().unwrap() {
                set(&mut object, &format!("/{pointer}"), value);
            }
            cases.push(Case {
                title: format!("{subject} {edit}"),
                object,
            });
        }
    }
    cases
}

/// A server sees each case by itself. In one input they repeat one another's names and ports, and limit one another.
const BETWEEN_CASES: [&str; 4] = [
    "already-allocated",
    "duplicate-object",
    "outside-limit-range",
    "quota-violation",
];

/// The errors of each case, from one run in which each has a line of its own.
pub fn errors_of(cases: &[Case]) -> Vec<Vec<String>> {
    let stream: String = cases
        .iter()
        .map(|case| format!("{}\n", case.object))
        .collect();
    let mut errors = vec![Vec::new(); cases.len()];
    for problem in problems(&["--strict", "--crds", VALID], &stream) {
        if problem["severity"] == "error"
            && !BETWEEN_CASES.iter().any(|code| problem["code"] == *code)
        {
            let line = problem["line"].as_u64().unwrap() as usize;
            errors[line - 1].push(format!("{}: {}", summary(&problem), wording(&problem)));
        }
    }
    errors
}

#[test]
fn the_valid_objects_have_no_errors_and_provide_for_one_another() {
    // They use every field, the deprecated ones too, and hold webhooks and selectors of devices.
    let expected = [
        "server-warning",
        "unchecked-cel-expressions",
        "unchecked-mutation",
        "unchecked-webhook",
        "unchecked-without-object",
    ];
    let mut found = problems(&[VALID], "");
    found.retain(|problem| !expected.iter().any(|code| problem["code"] == *code));
    assert_eq!(summaries(&found), [""; 0]);
}

#[test]
fn what_the_server_accepts_is_not_faulted() {
    let cases = table("accepted");
    assert!(cases.len() > 50);
    for (case, errors) in cases.iter().zip(errors_of(&cases)) {
        assert!(errors.is_empty(), "{}: {errors:?}", case.title);
    }
}

#[test]
fn what_the_server_refuses_is_explained() {
    let cases = table("refused");
    let mut report = String::new();
    for (case, errors) in cases.iter().zip(errors_of(&cases)) {
        assert!(!errors.is_empty(), "{} passes", case.title);
        report += &format!("{}\n    {}\n", case.title, errors.join("\n    "));
    }
    insta::assert_snapshot!("refusals", report);
}
