//! Folders of JSON schemas under `--crds`, and `--require-schemas`.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::report::{assert_none, assert_only, problems, summaries};

const WIDGET_FILE: &str = "schemas/example.com/widget_v1.json";

/// What a CRD holds, with the given schema for an integer or a string and the given additions beside `properties`.
fn widget_schema(int_or_string: &Value, beside_properties: &Value) -> Value {
    let with_fields = |mut node: Value| {
        node["type"] = "object".into();
        json_patch::merge(&mut node, beside_properties);
        node
    };
    let text = json!({"type": "string"});
    let spec = with_fields(json!({
        "required": ["size", "mode"],
        "properties": {
            "size": {"type": "integer", "minimum": 1},
            "mode": {"type": "string", "enum": ["fast", "safe"], "default": "safe"},
            "port": int_or_string,
            "note": text,
            "values": with_fields(json!({
                "x-kubernetes-preserve-unknown-fields": true, "properties": {"known": text},
            })),
        },
    }));
    let status = with_fields(json!({"properties": {"phase": text}}));
    json!({"type": "object", "properties": {"spec": spec, "status": status}})
}

fn converted_schema() -> String {
    let int_or_string = json!({"oneOf": [{"type": "string"}, {"type": "integer"}]});
    widget_schema(&int_or_string, &json!({"additionalProperties": false})).to_string()
}

fn crd_with(schema: &Value) -> String {
    let version = json!({
        "name": "v1", "served": true, "storage": true,
        "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema},
    });
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version],
        },
    });
    crd.to_string()
}

fn real_crd() -> String {
    let int_or_string = json!({"x-kubernetes-int-or-string": true});
    crd_with(&widget_schema(&int_or_string, &json!({})))
}

fn widget(fields: &str) -> String {
    format!("{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: a}}, {fields}}}\n")
}

fn folder_with(schema: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(WIDGET_FILE, schema);
    scratch
}

fn problems_with(scratch: &Scratch, manifests: &str) -> Vec<Value> {
    problems(&["--crds", &scratch.path("schemas")], manifests)
}

#[test]
fn a_converted_schema_gives_the_verdicts_of_its_crd() {
    let scratch = folder_with(converted_schema());
    let crd = scratch.write("crd.json", real_crd());
    let cases: [(&str, &[&str]); 8] = [
        ("spec: {size: 1, port: http, note: null}", &[]),
        ("spec: {size: 1, port: 80, values: {any: 1}}", &[]),
        ("spec: {size: 1}, status: {phase: 3}", &[]),
        ("spec: {size: 0}", &["error out-of-range at spec.size"]),
        ("spec: {}", &["error missing-field at spec.size"]),
        (
            "spec: {size: 1, port: true}",
            &["error wrong-type at spec.port"],
        ),
        (
            "spec: {size: 1, prot: 1}",
            &["warning pruned-field at spec.prot"],
        ),
        ("spce: {}", &["warning pruned-field at spce"]),
    ];
    for (fields, expected) in cases {
        let found = problems_with(&scratch, &widget(fields));
        assert_eq!(summaries(&found), expected, "{fields}");
        assert_eq!(found, problems(&["--crds", &crd], &widget(fields)));
    }
}

#[test]
fn other_spellings_of_a_schema_are_understood() {
    let spec = json!({"type": "object", "additionalProperties": false, "properties": {
        "properties": {"type": ["string", "null"]},
        "additionalProperties": false,
        "port": {"type": ["string", "integer"]},
        "size": {"type": "integer", "exclusiveMinimum": 0},
        "mode": {"const": "safe"},
    }});
    let scratch = folder_with(json!({"properties": {"spec": spec}}).to_string());
    let good = widget("spec: {properties: null, port: 80, size: 1, mode: safe}");
    assert_none(&problems_with(&scratch, &good));
    let bad =
        widget("spec: {properties: 1, port: true, size: 0, mode: x, additionalProperties: 1}");
    let expected = [
        "error wrong-type at spec.properties",
        "error wrong-type at spec.port",
        "error out-of-range at spec.size",
        "error unsupported-value at spec.mode",
        "warning pruned-field at spec.additionalProperties",
    ];
    assert_eq!(summaries(&problems_with(&scratch, &bad)), expected);
}

#[test]
fn a_keyword_that_no_crd_has_is_passed_over_aloud() {
    let choices = json!([{"$ref": "#/definitions/a"}, {"$ref": "#/definitions/b"}]);
    let schema = json!({"properties": {"spec": {"type": "object", "oneOf": choices}}});
    let found = problems_with(&folder_with(schema.to_string()), &widget("spec: {a: 1}"));
    assert_only(&found, "warning unchecked-schema-keyword", &["`$ref`"]);
}

#[test]
fn a_crd_beats_a_schema_wherever_it_is() {
    let open = crd_with(&json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));
    let small = widget("spec: {size: 0}");
    let scratch = folder_with(converted_schema());
    let schemas = scratch.path("schemas");
    let live = scratch.write("live.json", &open);
    assert_none(&problems(&["--crds", &schemas, "--live", &live], &small));
    assert_none(&problems_with(
        &scratch,
        &format!("---\n{open}\n---\n{small}"),
    ));
    scratch.write("schemas/own/widgets.json", &open);
    assert_none(&problems_with(&scratch, &small));
}

#[test]
fn only_the_files_that_are_needed_are_read() {
    let scratch = folder_with(converted_schema());
    scratch.write("schemas/example.com/gadget_v1.json", "{\n\"type\": ,\n}");
    scratch.write("schemas/index.yaml", "example.com: [widget, gadget]\n");
    scratch.write("live.yaml", widget("spec: {}").replace("Widget", "Gadget"));
    assert_none(&problems_with(&scratch, &widget("spec: {size: 1}")));

    let gadget = scratch.read("live.yaml");
    for command in ["validate", "diff --live live.yaml", "plan --live live.yaml"] {
        scratch
            .dryrig(&format!("{command} --crds schemas"), &gadget)
            .refuses_with("unusable-json-schema", &["gadget_v1.json:2"]);
    }
}

#[test]
fn a_file_that_is_no_schema_or_has_no_group_is_refused() {
    let manifest = widget("spec: {size: 1}");
    for content in ["[]", "{\"message\": \"Not Found\"}", ""] {
        folder_with(content)
            .dryrig("validate --crds schemas", &manifest)
            .refuses_with("unusable-json-schema", &["widget_v1.json"]);
    }
    let flat = Scratch::new();
    flat.write("schemas/widget_v1.json", converted_schema());
    flat.dryrig("validate --crds schemas", &manifest)
        .refuses_with("unusable-json-schema", &["GROUP/widget_v1.json"]);
}

#[test]
fn a_crd_under_a_schemas_name_still_gives_its_schema() {
    let found = problems_with(&folder_with(real_crd()), &widget("spec: {size: 0}"));
    assert_only(&found, "error out-of-range at spec.size", &[]);
}

#[cfg(unix)]
#[test]
fn a_confined_run_follows_no_link_to_a_schema_outside() {
    let outside = folder_with(converted_schema());
    let scratch = Scratch::new();
    scratch.write("schemas/example.com/gadget_v1.json", converted_schema());
    std::os::unix::fs::symlink(outside.path(WIDGET_FILE), scratch.path(WIDGET_FILE)).unwrap();
    scratch
        .dryrig("validate --confine . --crds schemas", &widget("spec: {}"))
        .refuses_with("path-not-allowed", &["widget_v1.json"]);
}

#[test]
fn a_missing_schema_is_an_error_only_when_asked() {
    let scratch = folder_with(converted_schema());
    let newer = widget("spec: {}").replace("/v1", "/v2");
    let found = problems_with(&scratch, &newer);
    assert_only(&found, "warning unchecked-without-crd", &["only for v1"]);

    let flags = ["--crds", &scratch.path("schemas"), "--require-schemas"];
    assert_only(
        &problems(&flags, &newer),
        "error unchecked-without-crd",
        &[],
    );
    assert_none(&problems(&flags, &widget("spec: {size: 1}")));
}

#[test]
fn diff_takes_defaults_from_a_schema_and_scope_from_the_dump() {
    let scratch = folder_with(converted_schema());
    let owned = "name: a, managedFields: [{manager: helm, fieldsV1: {'f:spec': {'f:mode': {}}}}]";
    let live = widget("spec: {size: 1, mode: safe}").replace("name: a", owned);
    scratch.write("live.yaml", live);
    let desired = widget("spec: {size: 1}");
    let diff = "diff -n shop --live live.yaml";
    scratch.dryrig(diff, &desired).exits(1);
    scratch
        .dryrig(&format!("{diff} --crds {WIDGET_FILE}"), &desired)
        .exits(0);
}
