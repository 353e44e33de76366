//! Reading a config: its messages and its schema.

use serde_json::{Value, json};

use super::{WEB, app, error_count, pod, render, rendered, titles};
use crate::support::{Scratch, dryrig, find};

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
        "spec.operator.imag: unknown key\n --> <stdin>:5:",
        "did you mean `image`?",
        "expected `stateful`, `stateless` or `daemon`\n --> <stdin>:7:",
        "expected a whole number, found a string\n --> <stdin>:8:",
        "<stdin>:12:",
        "did you mean `livenessProbe`?",
        "env[0].value: expected a string, found a boolean",
        "put it in quotes",
        "ports[0].containerPort: this key is required",
        "`latest` is not a Kubernetes version",
        "`NOT_SET` is not set",
        "no CRD defines this kind",
    ]);
    assert_eq!(error_count(&run), 10, "{}", run.stderr);
}

#[test]
fn kubernetes_types_neither_lose_nor_gain_a_field() {
    for (container, phrase) in [
        (
            "{name: a, image: a, resources: {limit: {cpu: 1}}}",
            "resources.limit: unknown key",
        ),
        (
            "{name: a, image: a, securityContext: {capabilities: {ad: [X]}}}",
            "did you mean `add`?",
        ),
        ("{image: a}", "containers[0].name: this key is required"),
        (
            "{name: a, image: a, readinessProbe: {httpGet: {path: /}}}",
            "httpGet.port: this key is required",
        ),
        (
            "{name: a, image: a, ports: [{containerPort: 99999999999}]}",
            "must be at most 2147483647",
        ),
    ] {
        let run =
            render(&format!("workload: {{containers: [{container}]}}"), &[]).refuses(&[phrase]);
        assert_eq!(error_count(&run), 1, "{}", run.stderr);
    }
    let container = json!({
        "name": "a", "image": "a", "stdin": false, "args": [], "securityContext": {"runAsUser": 0},
        "lifecycle": {"preStop": {"sleep": {"seconds": 5}}}, "resources": {"limits": {"cpu": "1500m"}},
    });
    let objects = rendered(&format!("workload: {{containers: [{container}]}}"), &[]);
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

#[test]
fn a_single_fault_gives_a_single_error() {
    for (config, phrase) in [
        (String::new(), "holds no dryrig/v1 App"),
        (
            "{apiVersion: v1, kind: ConfigMap}".into(),
            "expected a dryrig/v1 App",
        ),
        (
            app(WEB).replace("dryrig/v1", "dryrig/v2"),
            "expected `dryrig/v1`",
        ),
        (
            app(WEB).replace("name: shop", "name: My_Shop"),
            "metadata.name: must be lower-case",
        ),
        (
            app(WEB).replace("demo", &"n".repeat(64)),
            "metadata.namespace: must be at most 63",
        ),
        (
            app(&WEB.replace("]}]}", "]}], service: [false]}")),
            "service: expected a map, found a list",
        ),
        (
            app(&WEB.replace("]}]}", "]}], nodeSelector: {}}")),
            "with a patch",
        ),
        (app(&format!("{WEB}juju:")), "spec.juju: this key is empty"),
        (
            app(&format!("{WEB}drift: {{ignore: [{{paths: [spec]}}]}}")),
            "is not a JSON pointer",
        ),
        (
            app(&WEB.replace("80}]}]", "70000}]}], ingress: {host: a.example}")),
            "containerPort",
        ),
        (app("{}"), "this App has no objects"),
        (app(&format!("{WEB}kubeVersion: 1.30")), "put it in quotes"),
    ] {
        let run = dryrig(&["render", "-"], config).refuses(&[phrase]);
        assert_eq!(error_count(&run), 1, "{}", run.stderr);
    }
    dryrig(&["render"], "").refuses(&["cannot read dryrig.yaml"]);
}

#[test]
fn two_objects_with_one_identity_are_refused_across_files() {
    let scratch = Scratch::new();
    let [first, second] = ["first.yaml", "second.yaml"].map(|name| scratch.write(name, app(WEB)));
    dryrig(&["render", &first, &second], "").refuses(&[
        "Deployment demo/shop",
        "defined twice",
        "first.yaml:5",
        "second.yaml:5",
    ]);
    let elsewhere = scratch.write("second.yaml", app(WEB).replace("demo", "other"));
    let objects = dryrig(&["render", &first, &elsewhere], "")
        .exits(0)
        .objects();
    assert_eq!(
        titles(&objects),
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
    assert_eq!(
        [
            &metadata["namespace"],
            &metadata["labels"]["team"],
            &metadata["labels"]["tier"]
        ],
        ["other", "blue", "web"]
    );
}

#[test]
fn the_schema_describes_every_key_and_allows_no_others() {
    let schema = dryrig(&["schema"], "").exits(0).json();
    let definitions = schema["definitions"].as_object().unwrap();
    let structs = definitions
        .values()
        .chain([&schema])
        .filter(|definition| definition["properties"].is_object());
    let mut keys = 0;
    for definition in structs {
        assert_eq!(definition["additionalProperties"], false, "{definition}");
        for (key, property) in definition["properties"].as_object().unwrap() {
            assert!(
                property["description"]
                    .as_str()
                    .is_some_and(|text| !text.is_empty()),
                "{key}: {property}"
            );
            keys += 1;
        }
    }
    assert!(keys > 400, "{keys}");
    assert_eq!(definitions["Operator"]["required"], json!(["image"]));
    assert!(definitions["Operator"]["properties"]["livenessProbe"] != Value::Null);
}

#[test]
fn the_manual_names_every_key_of_its_own() {
    let read = |page| std::fs::read_to_string(crate::support::repository(page)).unwrap();
    let (manual, schema) = (
        read("docs/config.md") + &read("docs/juju.md"),
        dryrig(&["schema"], "").json(),
    );
    for name in [
        "Spec",
        "Workload",
        "Storage",
        "ConfigFiles",
        "ServiceSettings",
        "IngressSettings",
        "Juju",
        "JujuStorage",
    ] {
        for key in schema["definitions"][name]["properties"]
            .as_object()
            .unwrap()
            .keys()
        {
            assert!(manual.contains(&format!("`{key}`")), "{name}.{key}");
        }
    }
}
