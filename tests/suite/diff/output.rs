//! What `diff` prints.

use serde_json::{Value, json};

use super::helpers::{EXAMPLE, config_map, diff, example, example_report, secret};
use crate::support::{Run, dryrig, dryrig_command, words};

#[test]
fn text_names_items_authors_and_lines() {
    let expected = "\
~ ConfigMap shop/web: changed
    ~ data[\"server.conf\"]:
          listen 8080;
        - workers 2;
        + workers 4;
          timeout 30s;

~ Secret shop/web: changed
    ~ data.password: *** (live) -> *** (desired)

~ Deployment shop/web: changed
    ~ spec.replicas: 5 -> 2  (set by kubectl-edit)
    - spec.template.spec.containers[name=web].env[name=DEBUG]:  (set by kubectl-set)
        - name: DEBUG
        - value: \"1\"
    ~ spec.template.spec.containers[name=web].image: registry.example.com/web:1.4 -> registry.example.com/web:1.5

Drift: 3 changed, 1 in sync
";
    assert_eq!(example(&[]).exits(1).stdout, expected);
}

fn is_coloured(variables: &[(&str, &str)]) -> bool {
    let mut command = dryrig_command();
    command.args(EXAMPLE).envs(variables.iter().copied());
    Run::of(command, "").stdout.contains('\u{1b}')
}

#[test]
fn colour_follows_the_environment() {
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

fn deployments_patch(patch_type: &str) -> Value {
    let mut report = example_report(&["--patch-type", patch_type]);
    report["objects"][2]["patch"].take()
}

#[test]
fn each_patch_type_is_guarded_by_the_resource_version() {
    let version = deployments_patch("merge")["metadata"]["resourceVersion"].take();
    assert!(version.is_string());

    let guard = json!({"op": "test", "path": "/metadata/resourceVersion", "value": version});
    assert_eq!(deployments_patch("json")[0], guard);

    let container = json!({"name": "web", "env": null, "image": "registry.example.com/web:1.5"});
    let pod = json!({"$setElementOrder/containers": [{"name": "web"}], "containers": [container]});
    let spec = json!({"replicas": 2, "template": {"spec": pod}});
    let expected = json!({"metadata": {"resourceVersion": version}, "spec": spec});
    assert_eq!(deployments_patch("strategic"), expected);
}

/// Metadata with the annotations in which deployers keep a copy of an object.
fn keeping_copies(text: &str) -> Value {
    json!({"annotations": {
        "kubectl.kubernetes.io/last-applied-configuration": text,
        "kapp.k14s.io/original": text,
    }})
}

#[test]
fn secrets_are_masked_everywhere_until_asked_for() {
    let live = [secret(json!({
        "metadata": keeping_copies("old-secret"),
        "data": {"key": "b2xkLXNlY3JldA=="},
    }))];
    let desired = [secret(json!({
        "metadata": keeping_copies("new-secret"),
        "stringData": {"key": "new-secret"},
    }))];
    for flags in [
        "-o text",
        "-o markdown",
        "-o json",
        "-o json --patch-type json",
    ] {
        let printed = diff(&desired, &live, &words(flags)).exits(1).stdout;
        for value in ["-secret", "b2xkLXNl", "bmV3LXNl"] {
            assert!(!printed.contains(value), "{printed}");
        }
    }
    let malformed = [secret(json!({"metadata": {"annotations": []}}))];
    let printed = diff(&malformed, &live, &["-o", "json"]).exits(1).stdout;
    assert!(!printed.contains("-secret"), "{printed}");

    diff(&desired, &live, &["--show-secrets"]).stdout_has(&["bmV3LXNlY3JldA=="]);
}

#[test]
fn users_text_stays_text() {
    let page = |text| config_map(json!({"metadata": {"name": "`<b>"}, "data": {"page": text}}));
    let desired = [page("```\n# @everyone \u{1b}[2J\n")];
    let live = [page("old\n")];
    let heading = "#### `` ConfigMap shop/`<b> ``: changed\n\n````diff\n";
    diff(&desired, &live, &["-o", "markdown"]).stdout_has(&[heading]);
    diff(&desired, &live, &[]).stdout_has(&[r"+ # @everyone \u{1b}[2J"]);
}

#[test]
fn no_desired_objects_is_an_error_rather_than_no_drift() {
    dryrig(&["diff", "--live", "fixtures/diff/live.yaml"], "").refuses_with("no-objects", &[]);
    dryrig(&["diff", "--live", "-"], "").refuses_with("stdin-unavailable", &[]);
}
