//! Past a stated limit, every command exits 2 and names the file and the limit.

use std::fs::File;

use serde_json::{Value, json};

use super::CONFIG_MAP;
use crate::support::{Scratch, dryrig, widget_crd};

fn every_command_refuses(file: &str, limit: &str) {
    let desired = "fixtures/diff/desired.yaml";
    let live = "fixtures/diff/live.yaml";
    for args in [
        &["render", file][..],
        &["post-render", file],
        &["upgrade", file],
        &["validate", file],
        &["diff", file, "--live", live],
        &["plan", desired, "--live", file],
        &["snapshot", file],
    ] {
        dryrig(args, CONFIG_MAP).refuses_with("limit-exceeded", &[file, limit]);
    }
}

#[test]
fn size() {
    let scratch = Scratch::new();
    File::create(scratch.path("huge.yaml"))
        .unwrap()
        .set_len(513 << 20)
        .unwrap();
    every_command_refuses(&scratch.path("huge.yaml"), "512 MiB");
}

#[test]
fn nesting() {
    let scratch = Scratch::new();
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for text in [
        format!("{CONFIG_MAP}a: {deep}\n"),
        format!("{CONFIG_MAP}a:\n{}x\n", "- ".repeat(100_000)),
        format!("{{\"a\": {deep}}}"),
    ] {
        every_command_refuses(&scratch.write("deep.yaml", text), "200 levels");
    }
}

/// Enough deeply nested objects to be handled on other threads, which have smaller stacks.
fn deep_objects(leaf: u8) -> String {
    let spec = format!("{}{leaf}{}", "{a: ".repeat(195), "}".repeat(195));
    let object = |number| {
        format!(
            "---\n{{apiVersion: example.com/v1, kind: A, metadata: {{name: a{number}}}, spec: {spec}}}\n"
        )
    };
    (0..70).map(object).collect()
}

#[test]
fn what_nests_just_within_the_limit_is_handled() {
    let scratch = Scratch::new();
    dryrig(&["post-render", "--label", "a=b"], deep_objects(1)).exits(0);
    let live = scratch.write("live.yaml", deep_objects(1));
    dryrig(&["plan", "--live", &live, "-o", "json"], deep_objects(2)).exits(0);
    dryrig(
        &["snapshot", &scratch.path("a.snap"), "--update"],
        deep_objects(1),
    )
    .exits(0);
}

#[test]
fn aliases() {
    let scratch = Scratch::new();
    let wide = format!(
        "{CONFIG_MAP}a: &a {}\nb: [{}]\n",
        "x".repeat(100_000),
        ["*a"; 5000].join(", ")
    );
    every_command_refuses(&scratch.write("wide.yaml", wide), "128 MiB");
    let level = |number: usize| {
        format!(
            "k{number}: &k{number} [{}]\n",
            vec![format!("*k{}", number - 1); 9].join(", ")
        )
    };
    let nested = format!(
        "{CONFIG_MAP}k0: &k0 x\n{}",
        (1..12).map(level).collect::<String>()
    );
    dryrig(&["post-render"], nested).refuses_with("limit-exceeded", &["128 MiB"]);
}

#[test]
fn values_in_a_dense_document() {
    let dense = format!("{CONFIG_MAP}a: [{}0]\n", "[0],".repeat(1_000_000));
    dryrig(&["post-render"], dense).refuses_with("limit-exceeded", &["limit of 1000000"]);
}

/// A CRD with this schema for `spec`, and then a resource of it.
fn crd_and_resource(schema: &Value, resource: &Value) -> String {
    let crd = widget_crd(schema);
    let mut widget =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}});
    if !resource.is_null() {
        widget["spec"] = resource.clone();
    }
    format!("{crd}\n{widget}\n")
}

#[test]
fn defaults_that_double_at_each_level() {
    let mut schema = json!({"type": "string", "default": "x"});
    for _ in 0..30 {
        let item = json!({"type": "object", "properties": {"a": schema}});
        schema = json!({"type": "array", "default": [{}, {}], "items": item});
    }
    let scratch = Scratch::new();
    scratch.write("old.json", crd_and_resource(&schema, &Value::Null));
    scratch.write("new.json", crd_and_resource(&schema, &json!([{}])));
    let run = |line: &str| scratch.dryrig(line, "");
    run("validate old.json")
        .exits(1)
        .stdout_has(&["[limit-exceeded]", "3 MiB"]);
    run("diff new.json --live old.json").stdout_has(&["1 unknown", "pass dryrig's limit"]);
    let review = run("diff new.json --base old.json -o json").exits(1).json();
    let changes = json!([{"path": "spec", "before": null, "after": [{}]}]);
    assert_eq!(review["objects"][0]["changes"], changes);
}

#[test]
fn many_large_patterns_are_all_applied() {
    let mut schema = json!({"type": "object"});
    let mut resource = json!({});
    for number in 0..130 {
        let field = format!("f{number}");
        let pattern = format!(r"^[\p{{L}}\p{{N}} ]{{1,{}}}$", 100 + number);
        schema["properties"][&field] = json!({"type": "string", "pattern": pattern});
        resource[&field] = "Größe 1".into();
    }
    resource["f129"] = "no-dashes".into();
    dryrig(&["validate", "-"], crd_and_resource(&schema, &resource))
        .exits(1)
        .stdout_has(&["spec.f129", "1 error"]);
}
