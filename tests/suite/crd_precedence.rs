//! Where CRDs disagree, every command believes the inputs first, then `--crds`, and last the dump.

use serde_json::{Value, json};

use crate::support::{Scratch, list, widget_crd};

/// Where a CRD comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Supplier {
    Inputs,
    Flag,
    Dump,
}

use Supplier::{Dump, Flag, Inputs};

/// Each set of suppliers that can disagree, with the one that should win first.
const RIVALS: [&[Supplier]; 4] = [
    &[Inputs, Flag, Dump],
    &[Inputs, Flag],
    &[Inputs, Dump],
    &[Flag, Dump],
];

/// Each supplier's CRD takes only a `size` that is the supplier's name, and defaults to it.
fn crd(supplier: Supplier) -> Value {
    let name = format!("{supplier:?}");
    let size = json!({"type": "string", "enum": [name], "default": name});
    widget_crd(&json!({"type": "object", "properties": {"size": size}}))
}

fn widget(spec: &Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a", "namespace": "shop"}, "spec": spec})
}

fn sized_for(supplier: Supplier) -> Value {
    widget(&json!({"size": format!("{supplier:?}")}))
}

/// The supplier's CRD, if it is one of the rivals.
fn crds_from(supplier: Supplier, rivals: &[Supplier]) -> Vec<Value> {
    if rivals.contains(&supplier) {
        vec![crd(supplier)]
    } else {
        Vec::new()
    }
}

/// Writes `inputs.json`, the same as an App in `app.json`, `crds.json` and `live.json`.
fn files(rivals: &[Supplier], desired: &Value, live: Option<Value>) -> Scratch {
    let scratch = Scratch::new();
    let mut inputs = crds_from(Inputs, rivals);
    let app = json!({
        "apiVersion": "dryrig/v1",
        "kind": "App",
        "metadata": {"name": "shop", "namespace": "shop"},
        "spec": {"crds": inputs, "resources": [desired]},
    });
    scratch.write("app.json", app.to_string());
    inputs.push(desired.clone());
    scratch.write("inputs.json", list(&inputs));
    scratch.write("crds.json", list(&crds_from(Flag, rivals)));
    let mut dump = crds_from(Dump, rivals);
    dump.extend(live);
    scratch.write("live.json", list(&dump));
    scratch
}

/// Asserts that a command takes the Widget that suits the winning CRD, and ends with `refusal` for the others.
fn assert_only_the_winner_counts(command: &str, refusal: i32) {
    for rivals in RIVALS {
        for &supplier in rivals {
            let scratch = files(rivals, &sized_for(supplier), None);
            let run = scratch.dryrig(&format!("{command} --crds crds.json --live live.json"), "");
            let expected = if supplier == rivals[0] { 0 } else { refusal };
            assert_eq!(
                run.code,
                Some(expected),
                "{supplier:?} of {rivals:?}: {run:?}"
            );
        }
    }
}

#[test]
fn validate_checks_against_the_winner() {
    assert_only_the_winner_counts("validate inputs.json", 1);
    assert_only_the_winner_counts("validate app.json", 1);
}

#[test]
fn plan_checks_against_the_winner() {
    assert_only_the_winner_counts("plan inputs.json", 1);
    assert_only_the_winner_counts("plan app.json", 1);
}

#[test]
fn render_checks_against_the_winner() {
    assert_only_the_winner_counts("render app.json", 2);
}

/// The deployer stops setting `size`, so the field goes back to the winner's default.
#[test]
fn diff_takes_the_winners_default() {
    let owned =
        json!([{"manager": "helm", "operation": "Apply", "fieldsV1": {"f:spec": {"f:size": {}}}}]);
    for rivals in RIVALS {
        let mut live = widget(&json!({"size": "old"}));
        live["metadata"]["managedFields"] = owned.clone();
        let scratch = files(rivals, &widget(&json!({})), Some(live));
        let run = scratch.dryrig(
            "diff inputs.json --crds crds.json --live live.json -o json",
            "",
        );
        let report = run.exits(1).json();
        let entry = report["objects"].as_array().unwrap().last().unwrap();
        assert_eq!(
            entry["changes"][0]["desired"],
            format!("{:?}", rivals[0]),
            "{entry}"
        );
    }
}
