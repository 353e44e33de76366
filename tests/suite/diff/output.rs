//! What `diff` prints.

use serde_json::json;

use super::{EXAMPLE, diff, example, object};
use crate::support::{Run, dryrig, dryrig_command};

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

#[test]
fn colour_follows_the_environment() {
    let coloured = |variables: &[(&str, &str)]| {
        let mut command = dryrig_command();
        command.args(EXAMPLE).envs(variables.iter().copied());
        Run::of(command, "").stdout.contains('\u{1b}')
    };
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn each_patch_type_is_guarded_by_the_resource_version() {
    let patch = |kind: &str| {
        example(&["-o", "json", "--patch-type", kind]).json()["objects"][2]["patch"].take()
    };
    let version = patch("merge")["metadata"]["resourceVersion"].take();
    assert!(version.is_string());
    assert_eq!(
        patch("json")[0],
        json!({"op": "test", "path": "/metadata/resourceVersion", "value": version})
    );
    let container = json!({"name": "web", "env": null, "image": "registry.example.com/web:1.5"});
    let pod = json!({"$setElementOrder/containers": [{"name": "web"}], "containers": [container]});
    assert_eq!(
        patch("strategic"),
        json!({"metadata": {"resourceVersion": version}, "spec": {"replicas": 2, "template": {"spec": pod}}})
    );
}

#[test]
fn secrets_are_masked_everywhere_until_asked_for() {
    let copy = |text: &str| json!({"kubectl.kubernetes.io/last-applied-configuration": text, "kapp.k14s.io/original": text});
    let live = [object(
        "v1",
        "Secret",
        json!({"metadata": {"annotations": copy("old-secret")}, "data": {"key": "b2xkLXNlY3JldA=="}}),
    )];
    let desired = [object(
        "v1",
        "Secret",
        json!({"metadata": {"annotations": copy("new-secret")}, "stringData": {"key": "new-secret"}}),
    )];
    for flags in [
        &["-o", "text"][..],
        &["-o", "markdown"],
        &["-o", "json"],
        &["-o", "json", "--patch-type", "json"],
    ] {
        let printed = diff(&desired, &live, flags).exits(1).stdout;
        assert!(
            ["-secret", "b2xkLXNl", "bmV3LXNl"]
                .iter()
                .all(|value| !printed.contains(value)),
            "{printed}"
        );
    }
    let malformed = [object(
        "v1",
        "Secret",
        json!({"metadata": {"annotations": []}}),
    )];
    assert!(
        !diff(&malformed, &live, &["-o", "json"])
            .exits(1)
            .stdout
            .contains("-secret")
    );
    assert!(
        diff(&desired, &live, &["--show-secrets"])
            .stdout
            .contains("bmV3LXNlY3JldA==")
    );
}

#[test]
fn users_text_stays_text() {
    let config = |text: &str| {
        [object(
            "v1",
            "ConfigMap",
            json!({"metadata": {"name": "`<b>"}, "data": {"page": text}}),
        )]
    };
    let (desired, live) = (config("```\n# @everyone \u{1b}[2J\n"), config("old\n"));
    let markdown = diff(&desired, &live, &["-o", "markdown"]).stdout;
    assert!(
        markdown.contains("#### `` ConfigMap shop/`<b> ``: changed\n\n````diff\n"),
        "{markdown}"
    );
    assert!(
        diff(&desired, &live, &[])
            .stdout
            .contains(r"+ # @everyone \u{1b}[2J")
    );
}

#[test]
fn no_desired_objects_is_an_error_rather_than_no_drift() {
    dryrig(&["diff", "--live", "fixtures/diff/live.yaml"], "").refuses(&["no desired objects"]);
    dryrig(&["diff", "--live", "-"], "").refuses(&["only one input"]);
}
