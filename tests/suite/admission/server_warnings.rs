//! The table of warnings in `fixtures/validate/warnings.yaml`.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::report::{problems, text};
use crate::support::{fixture, items_of, parse_yaml, words};

/// Each object, with the field that is warned of, which is empty for none.
fn table() -> Vec<(Value, String)> {
    let rows = parse_yaml(&fixture("validate/warnings.yaml")).remove(0);
    let mut cases = Vec::new();
    for row in items_of(&rows) {
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        for (part, pointer) in [
            ("container", "/spec/containers/0"),
            ("pod", "/spec"),
            ("metadata", "/metadata"),
        ] {
            for (key, value) in row[part].as_object().into_iter().flatten() {
                pod.pointer_mut(pointer).unwrap()[key] = value.clone();
            }
        }
        cases.push((
            row.get("object").cloned().unwrap_or(pod),
            text(&row["at"]).to_owned(),
        ));
    }
    cases
}

#[test]
fn each_warning_points_at_its_field() {
    for (object, field) in table() {
        let found = problems(&["--allow", "missing-reference"], &object.to_string());
        assert!(
            found
                .iter()
                .all(|problem| problem["code"] == "server-warning"),
            "{found:?}"
        );
        let fields: Vec<&str> = found.iter().map(|problem| text(&problem["path"])).collect();
        assert_eq!(fields.join(" "), field, "{object}");
    }
}

#[test]
#[ignore = "starts an API server"]
fn the_server_warns_of_the_same_objects() {
    let cluster = Cluster::start();
    let mut wrong = Vec::new();
    for (object, field) in table() {
        let run = cluster
            .kubectl(&words("create --dry-run=server -f -"), object.to_string())
            .exits(0);
        if run.stderr.contains("Warning: ") == field.is_empty() {
            wrong.push(format!("{object}: {}", run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
