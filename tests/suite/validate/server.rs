//! dryrig's verdicts against a real server's.

use super::cases::{errors_of, table, valid_objects};
use super::edits::single_edits;
use crate::support::api::Api;
use crate::support::cluster::Cluster;

fn cluster_with_crds() -> Cluster {
    let mut crds = String::new();
    for object in valid_objects() {
        if object["kind"] == "CustomResourceDefinition" {
            crds += &format!("---\n{object}\n");
        }
    }
    let cluster = Cluster::start();
    // kubectl checks a List itself, and stumbles over the null in an enum that the server accepts.
    cluster.apply(&crds, &["--validate=false"]);
    cluster
}

#[test]
#[ignore = "starts an API server"]
fn the_server_gives_the_same_verdicts() {
    let cluster = cluster_with_crds();
    let mut api = Api::of(&cluster);
    let mut disagreements = Vec::new();
    for verdict in ["accepted", "refused"] {
        for case in table(verdict) {
            let refusal = api.refusal(&case.object, "default");
            if refusal.is_some() != (verdict == "refused") {
                disagreements.push(format!(
                    "{} is listed as {verdict}; server: {refusal:?}",
                    case.title
                ));
            }
        }
    }

    let cases = single_edits();
    let mut refused = 0;
    for (case, errors) in cases.iter().zip(errors_of(&cases)) {
        let refusal = api.refusal(&case.object, "default");
        if refusal.is_some() {
            refused += 1;
        }
        if refusal.is_none() != errors.is_empty() {
            disagreements.push(format!(
                "{}; server: {refusal:?}; dryrig: {errors:?}",
                case.title
            ));
        }
    }
    println!("{} single edits, {refused} of them refused", cases.len());
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
