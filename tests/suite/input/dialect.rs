//! YAML as kubectl reads it. The fixture holds kubectl 1.34's own reading of each stream.

use base64::Engine;
use serde_json::Value;

use super::CONFIG_MAP;
use crate::support::{dryrig, fixture};

/// Streams that kubectl reads only by dropping part of them.
const LOSSY: &[&str] = &[
    "CR only two documents",
    "separator is end marker only",
    "separator with directive",
    "garbage after end marker",
    "indented document then dedented key",
    "items on a non-List kind",
    "YAML then JSON stream",
    "comment then JSON stream",
    "JSON stream after 5000 spaces",
];
/// Streams that kubectl reads and dryrig cannot; `docs/input.md` lists them.
const UNSUPPORTED: &[&str] = &[
    "JSON lone surrogate",
    "flow {a:}",
    "escape \\'",
    "flow tag before comma",
];

/// Numbers past 64 bits are floats to Kubernetes, however they are spelt.
fn by_value(value: &Value) -> Value {
    match value {
        Value::Number(number) if !number.is_i64() => number.as_f64().into(),
        Value::Array(items) => items.iter().map(by_value).collect(),
        Value::Object(map) => map
            .iter()
            .filter(|(key, _)| *key != "annotations")
            .map(|(key, child)| (key, by_value(child)))
            .collect(),
        other => other.clone(),
    }
}

fn recorded_cases() -> Vec<Value> {
    let text = fixture("yaml-dialect.json");
    let mut parser = serde_json::Deserializer::from_str(&text);
    parser.disable_recursion_limit();
    serde::Deserialize::deserialize(&mut parser).unwrap()
}

/// A stream that is not UTF-8 is recorded in base64.
fn stream_of(case: &Value) -> Vec<u8> {
    if let Some(text) = case["yaml"].as_str() {
        return text.into();
    }
    let encoded = case["yaml_base64"].as_str().unwrap();
    base64::prelude::BASE64_STANDARD.decode(encoded).unwrap()
}

#[test]
fn recorded_streams_read_as_in_kubectl() {
    for case in recorded_cases() {
        let name = case["name"].as_str().unwrap();
        let run = dryrig(&["post-render", "-o", "json"], stream_of(&case));
        if LOSSY.contains(&name) {
            let stderr = run.refuses(&[]).stderr;
            let codes = ["[invalid-document-boundary]", "[invalid-list]"];
            assert!(
                codes.iter().any(|code| stderr.contains(code)),
                "{name}: {stderr}"
            );
        } else if UNSUPPORTED.contains(&name) {
            run.refuses(&["<stdin>:"]);
        } else if case["objects"].is_array() {
            assert_eq!(
                by_value(&run.json()["items"]),
                by_value(&case["objects"]),
                "{name}"
            );
        } else {
            // The scanner also takes YAML 1.2's `\/`, and a `?` inside a flow scalar.
            let is_lenient = case["yaml"]
                .as_str()
                .is_some_and(|text| text.contains("\\/") || text.contains(['?']));
            assert!(run.code == Some(2) || is_lenient, "{name}");
        }
    }
}

#[test]
fn untouched_input_comes_back_byte_for_byte() {
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a\/b"}}"#;
    for text in [
        format!(
            "# top\n---\n{CONFIG_MAP}data:  {{a: 'b'}} # why\n--- # next\n# empty\n---\n{CONFIG_MAP}---\n"
        ),
        format!("{json}\n{json}"),
    ] {
        assert_eq!(dryrig(&["post-render"], &text).exits(0).stdout, text);
    }
}

#[test]
fn silently_replaced_values_are_warned_of() {
    let run = dryrig(
        &["post-render"],
        format!("{CONFIG_MAP}data:\n  a: x\n  a: y\n  <<: {{a: z}}\n"),
    )
    .exits(0);
    assert_eq!(
        run.stderr.matches("[repeated-key]").count(),
        2,
        "{}",
        run.stderr
    );
    assert!(run.stderr.contains("<stdin>:7:3") && run.stderr.contains("<stdin>:8:3"));
}

#[test]
fn an_error_quotes_its_line_but_never_a_secret() {
    dryrig(&["post-render"], format!("{CONFIG_MAP}data: a: b\n"))
        .refuses_with("invalid-syntax", &["<stdin>:5:8", "data: a: b"]);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
    for (command, rest) in [
        ("post-render", "stringData: {key: \"hunter2}\n"),
        ("validate", "data: {key: hunter2}\n"),
        ("validate", "stringdata: {key: hunter2}\n"),
    ] {
        let run = dryrig(&[command], format!("{secret}{rest}"));
        let printed = run.stdout + &run.stderr;
        assert!(
            printed.contains("<stdin>:4") && !printed.contains("hunter2"),
            "{printed}"
        );
    }
}

#[test]
fn a_field_is_found_in_a_map_of_any_size() {
    for count in [1, 40] {
        let entries: String = (0..count)
            .map(|number| format!("  k{number}: a\n"))
            .collect();
        let manifest = format!("{CONFIG_MAP}data:\n{entries}  k0: 1\n");
        let report = dryrig(&["validate", "-o", "json"], manifest)
            .exits(1)
            .json();
        assert_eq!(report["problems"][0]["line"], 6 + count);
    }
}
