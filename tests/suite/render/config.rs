//! Reading a config: its messages and its schema.

use serde_json::{Value, json};

use super::{
    WEB, app, assert_only_error, assert_reports, error_count, pod, render, rendered, titles,
    web_with,
};
use crate::support::{Run, Scratch, dryrig, files_below, find, repository};

#[test]
fn one_run_reports_every_problem_once_at_its_line() {
    let spec = "
operator: {imag: a}
workload:
  type: statefull
  replicas: three
  containers:
    - name: web
      image: nginx
      imagePullPolicy: Sometimes
      livenesProbe: {exec: {command: [ok]}}
      env: [{name: DEBUG, value: yes}]
      ports: [{name: http}]
kubeVersion: latest
secrets: [{name: db, key: a, env: NOT_SET}]
resources: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}]";
    let run = render(spec, &[]).refuses(&[
        "<stdin>:5:",
        "did you mean `image`?",
        "<stdin>:7:",
        "`stateful`, `stateless`, `daemon` or `job`",
        "<stdin>:8:",
        "<stdin>:12:",
        "did you mean `livenessProbe`?",
        "put it in quotes",
    ]);
    assert_reports(&run, "unknown-config-key", "spec.operator.imag");
    assert_reports(&run, "invalid-config-value", "spec.workload.type");
    assert_reports(&run, "invalid-config-value", "spec.workload.replicas");
    assert_reports(&run, "unknown-config-key", "livenesProbe");
    assert_reports(&run, "invalid-config-value", "env[0].value");
    assert_reports(&run, "missing-config-key", "ports[0].containerPort");
    assert_reports(&run, "invalid-config-value", "spec.kubeVersion");
    assert_reports(&run, "unset-app-variable", "`NOT_SET`");
    assert_reports(&run, "resource-without-crd", "example.com");
    assert_eq!(error_count(&run), 10, "{}", run.stderr);
}

fn render_container(container: &str) -> Run {
    render(&format!("workload: {{containers: [{container}]}}"), &[])
}

#[test]
fn a_faulty_field_of_a_kubernetes_type_is_neither_dropped_nor_made_up() {
    let run = render_container("{name: a, image: a, resources: {limit: {cpu: 1}}}");
    assert_only_error(run, "unknown-config-key", "resources.limit");
    let run = render_container("{name: a, image: a, securityContext: {capabilities: {ad: [X]}}}");
    let run = run.refuses_with("unknown-config-key", &["`add`"]);
    assert_only_error(run, "unknown-config-key", "capabilities.ad");

    let run = render_container("{image: a}");
    assert_only_error(run, "missing-config-key", "containers[0].name");
    let run = render_container("{name: a, image: a, readinessProbe: {httpGet: {path: /}}}");
    assert_only_error(run, "missing-config-key", "httpGet.port");

    let run = render_container("{name: a, image: a, ports: [{containerPort: 99999999999}]}");
    let run = run.refuses_with("invalid-config-value", &["2147483647"]);
    assert_only_error(run, "invalid-config-value", "containerPort");
}

#[test]
fn kubernetes_types_neither_lose_nor_gain_a_field() {
    let container = json!({
        "name": "a",
        "image": "a",
        "stdin": false,
        "args": [],
        "securityContext": {"runAsUser": 0},
        "lifecycle": {"preStop": {"sleep": {"seconds": 5}}},
        "resources": {"limits": {"cpu": "1500m"}},
    });
    let objects = render_container(&container.to_string()).exits(0).objects();
    assert_eq!(pod(&objects[0])["containers"], json!([container]));
}

#[test]
fn a_key_with_nothing_after_it_is_left_out() {
    let spec =
        "secrets:\ncrds:\nworkload:\n  volumes:\n  containers:\n  - {name: a, image: a, env: }";
    assert_eq!(titles(&rendered(spec, &[])), ["Deployment/shop"]);
}

#[test]
fn what_the_server_would_refuse_points_at_the_config() {
    let spec = "
workload:
  updateStrategy: {rollingUpdate: {partition: 1}}
  containers:
    - name: web
      image: nginx
      ports: [{containerPort: 80}]
      volumeMounts:
        - {name: missing, mountPath: /a}
  config:
    mountPath: /etc/web
    files:
      conf.d/site.conf: text
  service:
    loadBalancerSourceRanges: [10.0.0.0/8]
  ingress:
    host: Not_A_Host
  rules:
    - {nonResourceURLs: [/healthz], verbs: [get]}";
    render(spec, &[]).refuses(&[
        "<stdin>:6:",
        "<stdin>:12:",
        "<stdin>:16:",
        "<stdin>:18:",
        "<stdin>:20:",
        "<stdin>:22:",
    ]);
}

fn render_config(config: &str) -> Run {
    dryrig(&["render", "-"], config)
}

#[test]
fn an_input_without_an_app_gives_a_single_error() {
    let run = render_config("").refuses_with("no-objects", &["dryrig/v1 App"]);
    assert_eq!(error_count(&run), 1, "{}", run.stderr);
    let run = render_config("{apiVersion: v1, kind: ConfigMap}");
    assert_only_error(run, "not-an-app", "kind");
    let run = render_config(&app(WEB).replace("dryrig/v1", "dryrig/v2"));
    assert_only_error(run, "invalid-config-value", "apiVersion");
    dryrig(&["render"], "").refuses_with("cannot-read", &["dryrig.yaml"]);
}

#[test]
fn a_faulty_name_gives_a_single_error() {
    let run = render_config(&app(WEB).replace("name: shop", "name: My_Shop"));
    assert_only_error(run, "unusable-app-name", "metadata.name");
    let run = render_config(&app(WEB).replace("demo", &"n".repeat(64)));
    assert_only_error(run, "unusable-app-name", "metadata.namespace");
}

#[test]
fn a_single_fault_gives_a_single_error() {
    let run = render(&web_with("service: [false]"), &[]);
    assert_only_error(run, "invalid-config-value", "service");
    let run = render(&format!("{WEB}juju:"), &[]);
    assert_only_error(run, "empty-app-value", "spec.juju");
    assert_only_error(render("{}", &[]), "empty-app", "spec");
    let run = render(&format!("{WEB}kubeVersion: 1.30"), &[])
        .refuses_with("invalid-config-value", &["in quotes"]);
    assert_only_error(run, "invalid-config-value", "kubeVersion");

    let bad_rule = format!("{WEB}drift: {{ignore: [{{paths: [spec]}}]}}");
    let run =
        render(&bad_rule, &[]).refuses_with("invalid-ignore-rule", &["paths[0]", "<stdin>:6:"]);
    assert_eq!(error_count(&run), 1, "{}", run.stderr);
    let bad_port = web_with("ingress: {host: a.example}").replace("80", "70000");
    let run = render(&bad_port, &[]).refuses_with("out-of-range", &["containerPort"]);
    assert_eq!(error_count(&run), 1, "{}", run.stderr);
}

#[test]
fn a_key_in_the_wrong_place_gets_advice_on_where_it_belongs() {
    for (keys, advice) in [
        ("nodeSelector: {disk: ssd}", "under `pod`"),
        ("minReadySeconds: 1", "under `controller`"),
        ("pod: {serviceAccountName: a}", "`serviceAccount.name`"),
        ("controller: {strategy: {}}", "`updateStrategy`"),
        ("controller: {replicas: 1}", "directly under the part"),
        ("disruptionBudget: {selector: {}}", "dryrig fills this in"),
    ] {
        let run = render(&web_with(keys), &[]).refuses_with("unknown-config-key", &[advice]);
        assert_eq!(error_count(&run), 1, "{}", run.stderr);
    }
    let run = render(&web_with("volumes: 1"), &[]);
    let run = assert_only_error(run, "invalid-config-value", "volumes");
    assert!(!run.stderr.contains("under `pod`"), "{}", run.stderr);
}

#[test]
fn two_objects_with_one_identity_are_refused_across_files() {
    let scratch = Scratch::new();
    let first = scratch.write("first.yaml", app(WEB));
    let second = scratch.write("second.yaml", app(WEB));
    dryrig(&["render", &first, &second], "").refuses_with(
        "duplicate-object",
        &["Deployment demo/shop", "first.yaml:5", "second.yaml:5"],
    );
    let elsewhere = scratch.write("second.yaml", app(WEB).replace("demo", "other"));
    let run = dryrig(&["render", &first, &elsewhere], "").exits(0);
    assert_eq!(
        titles(&run.objects()),
        [
            "Service/shop",
            "Service/shop",
            "Deployment/shop",
            "Deployment/shop"
        ]
    );
}

#[test]
fn flags_beat_the_config() {
    let spec = format!("{WEB}transforms: {{labels: {{team: red, tier: web}}}}");
    let objects = rendered(&spec, &["-n", "other", "--label", "team=blue"]);
    let metadata = &find(&objects, "Deployment", "shop")["metadata"];
    assert_eq!(metadata["namespace"], "other");
    assert_eq!(metadata["labels"]["team"], "blue");
    assert_eq!(metadata["labels"]["tier"], "web");
}

#[test]
fn the_schema_describes_every_key_and_allows_no_others() {
    let schema = dryrig(&["schema"], "").exits(0).json();
    let definitions = schema["definitions"].as_object().unwrap();
    let mut keys = 0;
    for definition in definitions.values().chain([&schema]) {
        let Some(properties) = definition["properties"].as_object() else {
            continue;
        };
        assert_eq!(definition["additionalProperties"], false, "{definition}");
        for (key, property) in properties {
            let description = property["description"].as_str().unwrap_or_default();
            assert!(!description.is_empty(), "{key}: {property}");
            keys += 1;
        }
    }
    assert!(keys > 400, "{keys}");
    assert_eq!(definitions["Operator"]["required"], json!(["image"]));
    assert!(definitions["Operator"]["properties"]["livenessProbe"] != Value::Null);
}

#[test]
fn the_manual_names_every_key_of_its_own() {
    let mut manual = String::new();
    for page in files_below(&repository("docs")) {
        manual += &std::fs::read_to_string(page).unwrap();
    }
    let schema = dryrig(&["schema"], "").json();
    for name in [
        "Spec",
        "Workload",
        "Storage",
        "ConfigFiles",
        "AccountSettings",
        "BoundRole",
        "IngressSettings",
        "RouteSettings",
        "SecretEntry",
        "Juju",
        "JujuStorage",
    ] {
        let properties = &schema["definitions"][name]["properties"];
        for key in properties.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{key}`")), "{name}.{key}");
        }
    }
}
