//! The cases of `fixtures/kustomize/cases.yaml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::real::{Agreement, compare};
use crate::support::{Scratch, fixture};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// They are written below `app`, which is what is built.
    files: BTreeMap<String, String>,
    /// From a JSON pointer into the list of objects to its value, or to null if nothing is there.
    #[serde(default)]
    gives: BTreeMap<String, Value>,
    /// Phrases on standard error. Without any, it must be empty.
    #[serde(default)]
    says: Vec<String>,
    /// The code of the error.
    fails: Option<String>,
}

fn cases() -> BTreeMap<String, Case> {
    serde_yaml::from_str(&fixture("kustomize/cases.yaml")).unwrap()
}

fn written(case: &Case) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in &case.files {
        scratch.write(&format!("app/{name}"), text);
    }
    scratch
}

#[test]
fn each_case_gives_its_answer() {
    for (name, case) in cases() {
        println!("{name}");
        let run = written(&case).dryrig("build app -o json", "");
        let says: Vec<&str> = case.says.iter().map(String::as_str).collect();
        if let Some(code) = &case.fails {
            run.refuses(&says).stderr_has(&[&format!("[{code}]")]);
            continue;
        }
        let run = run.exits(0).stderr_has(&says);
        assert_eq!(run.stderr.is_empty(), says.is_empty(), "{}", run.stderr);
        let objects = &run.json()["items"];
        assert!(!case.gives.is_empty());
        for (pointer, expected) in &case.gives {
            assert_eq!(
                objects.pointer(pointer).unwrap_or(&Value::Null),
                expected,
                "{pointer} in {objects:#}"
            );
        }
    }
}

#[test]
#[ignore = "needs kustomize"]
fn the_real_program_gives_the_same_answers() {
    for (name, case) in cases() {
        let expected = match case.fails.as_deref() {
            // The real program would use the network for some of these.
            Some("needs-kustomize") => continue,
            Some(_) => Agreement::BothRefuse,
            None => Agreement::SameObjects,
        };
        assert_eq!(compare(&written(&case), "app"), Ok(expected), "{name}");
    }
}
