//! A large input is kept packed, and a long List is read item by item. Neither may change any answer.

use serde_json::{Value, json};

use crate::support::{Scratch, fixture, parse_yaml};

/// More than the size from which an input counts as large.
const LARGE: usize = 1_100_000;

/// Makes a file longer without moving any of its lines.
fn padded(text: &str, bytes: usize) -> String {
    match text.strip_prefix("{\n") {
        Some(json) => format!("{{{}\n{json}", " ".repeat(bytes)),
        None => format!("#{}\n\n\n\n{text}", "x".repeat(bytes)),
    }
}

/// Runs each command on the files as they are, and on large ones with the same content. Returns all that was printed.
#[track_caller]
fn same_at_both_sizes(files: &[(&str, String)], commands: &[&str]) -> String {
    let [small, large] = [0, LARGE].map(|bytes| {
        let scratch = Scratch::new();
        for (name, text) in files {
            scratch.write(name, padded(text, bytes));
        }
        scratch
    });
    let mut printed = String::new();
    for command in commands {
        let expected = small.dryrig(command, "");
        let found = large.dryrig(command, "");
        assert!(
            matches!(expected.code, Some(0 | 1)),
            "{command}: {expected:?}"
        );
        assert_eq!(found.stdout, expected.stdout, "{command}");
        assert_eq!(found.stderr, expected.stderr, "{command}");
        assert_eq!(found.code, expected.code, "{command}");
        printed += &(found.stdout + &found.stderr);
    }
    printed
}

fn list_of(objects: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "items": objects, "kind": "List"})
}

#[test]
fn drift_and_plans() {
    let dump = fixture("diff/live.yaml");
    let as_json = serde_json::to_string_pretty(&parse_yaml(&dump)[0]).unwrap();
    for live in [dump, as_json] {
        let files = [
            ("desired.yaml", fixture("diff/desired.yaml")),
            ("live", live),
        ];
        let printed = same_at_both_sizes(
            &files,
            &[
                "diff desired.yaml --live live -n shop",
                "diff desired.yaml --live live -n shop -o json",
                "plan desired.yaml --live live -n shop -o json",
                "validate desired.yaml --live live -n shop",
            ],
        );
        assert!(printed.contains("~ Deployment shop/web"), "{printed}");
    }
}

#[test]
fn transforms_and_reviews() {
    let files = [
        ("shop.yaml", fixture("post-render/shop.yaml")),
        ("before.yaml", fixture("plan/before.yaml")),
        ("after.yaml", fixture("plan/after.yaml")),
    ];
    let printed = same_at_both_sizes(
        &files,
        &[
            "post-render shop.yaml --label team=red --checksums --registry docker.io=m.example.com -o json",
            "diff after.yaml --base before.yaml",
        ],
    );
    assert!(printed.contains("m.example.com/"), "{printed}");
}

#[test]
fn problems_keep_their_lines_and_hide_secrets() {
    let stream = fixture("validate/mistakes.yaml");
    let mut objects = parse_yaml(&stream);
    objects.push(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "keys"},
        "data": {"first": "aHVudGVyMg==", "second": "hunter2!"},
    }));
    let list = list_of(objects);
    let as_yaml = serde_yaml::to_string(&list).unwrap();
    let as_json = serde_json::to_string_pretty(&list).unwrap();
    for text in [stream, as_yaml, as_json] {
        let commands = ["validate input", "validate input -o json"];
        let printed = same_at_both_sizes(&[("input", text)], &commands);
        assert!(printed.contains("--> input:"), "{printed}");
        assert!(!printed.contains("hunter2") && !printed.contains("aHVudGVyMg"));
    }
}

#[test]
fn a_comment_in_a_list_with_a_secret_is_hidden() {
    let list = "apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}
- apiVersion: v1
  kind: Service
  metadata: {name: db}
  spec:
    ports: [{port: 5432}]
    type: Wrong # the password is hunter2
";
    let printed = same_at_both_sizes(&[("input", list.to_owned())], &["validate input"]);
    assert!(printed.contains("type: Wrong ***"), "{printed}");
}
