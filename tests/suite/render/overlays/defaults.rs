//! What each part takes from `defaults`.

use serde_json::json;

use super::{first_container, in_prod};
use crate::render::{names_in, pod, render, rendered, titles};
use crate::support::{dryrig, find, fixture, parse_yaml};

const DEFAULTS: &str = "
defaults:
  container:
    image: shop
    env: [{name: A, value: a}, {name: B, value: b}]
    readinessProbe: {httpGet: {port: 80}}
  pod: {nodeSelector: {disk: ssd}, volumes: [{name: tmp, emptyDir: {}}]}
  serviceAccount: {name: shared, annotations: {role: shop}}
";

#[test]
fn defaults_render_as_if_each_part_had_written_them() {
    let short = format!(
        "{DEFAULTS}operator: {{}}
workloads: {{mail: {{containers: [{{name: mail, image: mail, readinessProbe: {{httpGet: {{path: /up}}}}}}]}}}}"
    );
    let env = "env: [{name: A, value: a}, {name: B, value: b}]";
    let part = "pod: {nodeSelector: {disk: ssd}, volumes: [{name: tmp, emptyDir: {}}]},
      serviceAccount: {name: shared, annotations: {role: shop}}";
    let long = format!(
        "operator: {{image: shop, {env}, readinessProbe: {{httpGet: {{port: 80}}}}, {part}}}
workloads: {{mail: {{{part},
  containers: [{{name: mail, image: mail, {env}, readinessProbe: {{httpGet: {{path: /up, port: 80}}}}}}]}}}}"
    );
    assert_eq!(
        render(&short, &[]).exits(0).stdout,
        render(&long, &[]).exits(0).stdout
    );
}

#[test]
fn only_a_sidecar_among_init_containers_gets_probes() {
    let spec = format!(
        "{DEFAULTS}workload:
  containers: [{{name: web}}]
  initContainers: [{{name: once}}, {{name: proxy, restartPolicy: Always}}]"
    );
    let objects = rendered(&spec, &[]);
    let init = &pod(find(&objects, "Deployment", "shop"))["initContainers"];
    assert_eq!(init[0]["image"], "shop");
    assert_eq!(init[0].get("readinessProbe"), None);
    assert_eq!(init[1]["readinessProbe"]["httpGet"]["port"], 80);
}

#[test]
fn a_part_removes_a_default() {
    let spec = format!(
        "{DEFAULTS}workload:
  containers: [{{name: web, readinessProbe: null, env: [{{name: A, $patch: delete}}]}}]
  volumes: [{{name: tmp, $patch: delete}}]
  pod: {{nodeSelector: null}}
  serviceAccount: null"
    );
    let run = render(&spec, &[]).exits(0);
    assert_eq!(run.stderr, "");
    let objects = run.objects();
    assert_eq!(titles(&objects), ["Deployment/shop"]);
    let container = json!({"name": "web", "image": "shop", "env": [{"name": "B", "value": "b"}]});
    assert_eq!(*pod(&objects[0]), json!({"containers": [container]}));
}

#[test]
fn an_environment_changes_the_defaults_and_removes_them_from_one_part() {
    let objects = in_prod(
        &format!("{DEFAULTS}workload: {{containers: [{{name: web, env: [{{name: A, value: own}}]}}]}}"),
        "defaults: {container: {image: stable, env: [{name: A, value: prod}]}},
           workload: {containers: [{name: web, readinessProbe: null, env: [{name: B, $patch: delete}]}]},
           workloads: {mail: {containers: [{name: mail}]}}",
    );
    let web = json!({"name": "web", "image": "stable", "env": [{"name": "A", "value": "own"}]});
    assert_eq!(*first_container(&objects, "shop"), web);
    let mail = first_container(&objects, "shop-mail");
    assert_eq!(names_in(&mail["env"]), ["A", "B"]);
    assert_eq!(mail["env"][0]["value"], "prod");
}

#[test]
fn what_a_part_has_removed_does_not_come_back_with_an_environments_value() {
    let objects = in_prod(
        &format!("{DEFAULTS}workload: {{containers: [{{name: web, env: null}}]}}"),
        "workload: {containers: [{name: web, env: [{name: C, value: c}]}]}",
    );
    assert_eq!(names_in(&first_container(&objects, "shop")["env"]), ["C"]);
}

#[test]
fn an_existing_account_takes_no_settings_from_the_defaults() {
    let spec = format!(
        "{DEFAULTS}workload: {{containers: [{{name: web}}], serviceAccount: {{name: old, create: false}}}}"
    );
    let objects = rendered(&spec, &[]);
    assert_eq!(titles(&objects), ["Deployment/shop"]);
    assert_eq!(pod(&objects[0])["serviceAccountName"], "old");
}

#[test]
fn with_juju_the_workload_takes_defaults_and_the_operator_stays_jujus() {
    let mut config = parse_yaml(&fixture("apps/juju-legacy/dryrig.yaml")).remove(0);
    config["spec"]["defaults"] = json!({"container": {"workingDir": "/from-defaults"}});
    let run = dryrig(&["render", "-"], config.to_string()).exits(0);
    let objects = run.objects();
    let takers: Vec<_> = objects
        .into_iter()
        .filter(|object| object.to_string().contains("/from-defaults"))
        .collect();
    assert_eq!(takers.len(), 1);
    assert_eq!(takers[0]["metadata"]["name"], "juju-tracker");
}

#[test]
fn defaults_that_reach_nothing_get_a_warning() {
    render(&format!("{DEFAULTS}configMaps: {{a: {{b: c}}}}"), &[])
        .exits(0)
        .reports("unused-defaults", &["<stdin>:5"]);
}

#[test]
fn default_arguments_go_with_the_default_command() {
    let args_of_second = |default: &str| {
        let spec = format!(
            "defaults: {{container: {{image: a, args: [serve], {default}}}}}
workload: {{containers: [{{name: web}}, {{name: nap, command: [sleep]}}]}}"
        );
        let objects = rendered(&spec, &[]);
        let containers = &pod(&objects[0])["containers"];
        assert_eq!(containers[0]["args"], json!(["serve"]));
        containers[1]["args"].clone()
    };
    assert_eq!(args_of_second("command: [app]"), json!(null));
    assert_eq!(args_of_second("command: [sleep]"), json!(["serve"]));
    assert_eq!(args_of_second(""), json!(["serve"]));
}
