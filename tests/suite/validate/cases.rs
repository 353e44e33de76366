//! The table of edits in `fixtures/validate`, whose verdicts `server` confirms.

use std::fs;

use serde_json::{Value, json};

use super::{describe, problems, text};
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

/// Sets the field or item at a JSON pointer; null removes it.
pub fn set(object: &mut Value, pointer: &str, value: &Value) {
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    match object
        .pointer_mut(parent)
        .unwrap_or_else(|| panic!("no {parent}"))
    {
        Value::Array(items) => {
            let index: usize = last.parse().unwrap();
            items.splice(
                index..items.len().min(index + 1),
                (!value.is_null()).then(|| value.clone()),
            );
        }
        Value::Object(map) if value.is_null() => _ = map.shift_remove(&last.replace("~1", "/")),
        holder => holder[last.replace("~1", "/")] = value.clone(),
    }
}

/// The table's cases that are listed as `refused` or as `accepted`.
pub fn table(verdict: &str) -> Vec<Case> {
    let (valid, mut cases) = (valid_objects(), Vec::new());
    let table =
        parse_yaml(&fs::read_to_string(repository("fixtures/validate/cases.yaml")).unwrap())
            .remove(0);
    for (subject, verdicts) in table.as_object().unwrap() {
        let (kind, name) = subject.split_once('/').unwrap();
        for edit in verdicts[verdict].as_array().into_iter().flatten() {
            let mut object = find(&valid, kind, name).clone();
            edit.as_object()
                .unwrap()
                .iter()
                .for_each(|(pointer, value)| set(&mut object, &format!("/{pointer}"), value));
            cases.push(Case {
                title: format!("{subject} {edit}"),
                object,
            });
        }
    }
    cases
}

/// The errors of each case, from one run in which each has a line of its own.
pub fn errors_of(cases: &[Case]) -> Vec<Vec<String>> {
    let stream: String = cases
        .iter()
        .map(|case| format!("{}\n", case.object))
        .collect();
    let mut errors = vec![Vec::new(); cases.len()];
    for problem in problems(&["--strict", "--crds", VALID], &stream) {
        // The cases are edits of the same few objects.
        if problem["severity"] == "error" && !text(&problem["message"]).contains("defined twice") {
            errors[problem["line"].as_u64().unwrap() as usize - 1].push(describe(&problem));
        }
    }
    errors
}

#[test]
fn the_valid_objects_have_no_errors_and_provide_for_one_another() {
    let found = problems(&[VALID], "");
    let others: Vec<_> = found
        .iter()
        .filter(|it| !text(&it["message"]).contains("CEL expressions"))
        .collect();
    assert_eq!(json!(others), json!([]));
    assert_eq!(
        found.len(),
        3,
        "one warning for each kind whose CEL is not compiled"
    );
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
    let (cases, mut report) = (table("refused"), String::new());
    for (case, errors) in cases.iter().zip(errors_of(&cases)) {
        assert!(!errors.is_empty(), "{} passes", case.title);
        report += &format!("{}\n    {}\n", case.title, errors.join("\n    "));
    }
    insta::assert_snapshot!("refusals", report);
}
