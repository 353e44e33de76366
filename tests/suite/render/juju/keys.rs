//! With `spec.juju`, each key of the config works as it would in Juju, or is refused.

use serde_json::{Value, json};

use crate::render::{assert_refuses, assert_reports, pod, render, web_with};
use crate::support::{Run, dryrig, find, words};

const JUJU: &str = "juju: {version: 3.4.2, agentImage: a, agentConf: x, operatorServiceIP: 10.0.0.1, appUUID: 0a0b0c0d}";
const UNSUPPORTED: &str = "juju-unsupported-key";

fn render_juju(rest: &str) -> Run {
    render(&format!("{JUJU}\n{rest}"), &[])
}

/// A value for each key that every part has and Juju lacks.
fn part_keys() -> Value {
    json!({
        "labels": {"a": "b"}, "annotations": {"a": "b"}, "selector": {"a": "b"},
        "serviceAccount": {"name": "a"}, "leaderElection": true, "controller": {"minReadySeconds": 1},
        "services": {"a": {}}, "headlessService": "a", "autoscaling": {"maxReplicas": 2},
        "disruptionBudget": {"maxUnavailable": 1}, "networkPolicy": {}, "route": {"parentRefs": [{"name": "a"}]},
        "monitor": {"endpoints": [{"port": "a"}]}, "webhooks": {"port": 443},
    })
}

fn with_more(mut keys: Value, more: &Value) -> Value {
    json_patch::merge(&mut keys, more);
    keys
}

/// The entries of a map, to put in another.
fn entries_of(keys: &Value) -> String {
    let text = keys.to_string();
    text[1..text.len() - 1].to_owned()
}

#[track_caller]
fn assert_refuses_each(run: Run, code: &str, parent: &str, keys: &Value) {
    let run = run.refuses(&[]);
    for key in keys.as_object().unwrap().keys() {
        assert_reports(&run, code, &format!("{parent}.{key}:"));
    }
}

/// Fails once the config gains a key that nobody has placed on either side.
#[track_caller]
fn assert_covers(definition: &str, refused: &Value, working: &str) {
    let schema = dryrig(&["schema"], "").exits(0).json();
    let definitions = schema.get("definitions").unwrap_or(&schema["$defs"]);
    for key in definitions[definition]["properties"]
        .as_object()
        .unwrap()
        .keys()
    {
        let is_placed = refused.get(key).is_some() || words(working).contains(&key.as_str());
        assert!(is_placed, "what does {definition}.{key} do with Juju?");
    }
}

#[test]
fn the_apps_own_keys() {
    let refused = json!({
        "workloads": {"a": {"containers": [{"name": "a", "image": "a"}]}}, "bundle": {"path": "absent"},
        "podSecurity": "restricted", "labels": {"a": "b"}, "standardLabels": false,
    });
    for (key, value) in refused.as_object().unwrap() {
        let run = render_juju(&format!("{key}: {value}\n{}", web_with("")));
        assert_refuses(run, UNSUPPORTED, &format!("spec.{key}:"));
    }
    let working = "operator workload defaults environments configMaps crds externalCrds resources secrets juju \
                   kubeVersion transforms drift";
    assert_covers("Spec", &refused, working);

    let secret = "secrets: [{name: a, key: a, value: a, labels: {a: b}}]";
    assert_refuses(render_juju(secret), UNSUPPORTED, "spec.secrets[0].labels");
}

#[test]
fn the_workloads_keys() {
    let refused = with_more(
        part_keys(),
        &json!({"name": "a", "schedule": "@daily", "type": "job"}),
    );
    let run = render_juju(&web_with(&entries_of(&refused)));
    assert_refuses_each(run, UNSUPPORTED, "spec.workload", &refused);
    let working = "replicas containers initContainers volumes storage config service ingress rules clusterRules pod \
                   automountServiceAccountToken imagePullSecrets registryCredentials podManagementPolicy updateStrategy";
    assert_covers("Workload", &refused, working);

    let service = json!({"name": "a", "labels": {"a": "b"}, "sessionAffinity": "ClientIP"});
    let run = render_juju(&web_with(&format!("service: {service}")));
    assert_refuses_each(run, UNSUPPORTED, "spec.workload.service", &service);

    let files = json!({"configMap": "elsewhere", "subPath": "a"});
    let run = render_juju(&web_with(&format!(
        "config: {{mountPath: /a, {}}}",
        entries_of(&files)
    )));
    assert_refuses_each(run, UNSUPPORTED, "spec.workload.config", &files);
}

#[test]
fn the_operators_keys() {
    let containers = json!([{"name": "a", "image": "a"}]);
    let own = json!({
        "type": "stateless", "replicas": 2, "containers": containers, "initContainers": containers,
        "pod": {"hostPID": true}, "service": {}, "ingress": {"host": "a"},
        "podManagementPolicy": "Parallel", "updateStrategy": {"type": "OnDelete"},
    });
    let refused = with_more(part_keys(), &own);
    let run = render_juju(&format!("operator: {{image: a, {}}}", entries_of(&refused)));
    assert_refuses_each(run, "juju-fixed-key", "spec.operator", &refused);
}

#[test]
fn the_pod_takes_what_a_pod_spec_has_and_no_more() {
    let fields = json!({
        "dnsPolicy": "Default", "hostNetwork": true, "hostPID": true, "priorityClassName": "high", "priority": 5,
        "readinessGates": [{"conditionType": "example.com/a"}], "restartPolicy": "Always",
        "securityContext": {"fsGroup": 1}, "terminationGracePeriodSeconds": 5,
    });
    let run = render_juju(&web_with(&format!("pod: {fields}"))).exits(0);
    assert_reports(&run, "juju-pod-priority", "pod.priority");
    let objects = run.objects();
    for (key, value) in fields.as_object().unwrap() {
        assert_eq!(&pod(find(&objects, "Deployment", "shop"))[key], value);
    }

    let refused = json!({
        "name": "a", "namespace": "a", "nodeSelector": {"a": "b"}, "tolerations": [{"operator": "Exists"}],
        "automountServiceAccountToken": false, "imagePullSecrets": [{"name": "a"}],
        "volumes": [{"name": "a", "emptyDir": {}}], "initContainers": [{"name": "a", "image": "a"}],
    });
    let run = render_juju(&web_with(&format!("pod: {refused}")));
    assert_refuses_each(run, UNSUPPORTED, "spec.workload.pod", &refused);
}

#[test]
fn pod_settings_that_the_server_refuses_are_errors_at_their_keys() {
    for setting in [
        "restartPolicy: Never",
        "activeDeadlineSeconds: 5",
        "labels: {a: b c}",
        "annotations: {d e: f}",
    ] {
        let workload =
            "workload:\n  containers: [{name: a, image: a, ports: [{containerPort: 80}]}]";
        render_juju(&format!("{workload}\n  pod:\n    {setting}")).refuses(&["<stdin>:9:"]);
    }
}

#[test]
fn jujus_labels_and_annotations_win_over_the_pods_own() {
    let keys = "pod: {labels: {app.kubernetes.io/name: mine, a: b}, annotations: {charm.juju.is/modified-version: '9', c: d}}";
    let run = render_juju(&web_with(keys)).exits(0);
    assert_eq!(run.count_of("juju-ignored-key"), 2);
    let objects = run.objects();
    let spec = &find(&objects, "Deployment", "shop")["spec"];
    let metadata = &spec["template"]["metadata"];
    assert_eq!(
        metadata["labels"],
        json!({"a": "b", "app.kubernetes.io/name": "shop"})
    );
    assert_eq!(
        metadata["annotations"]["charm.juju.is/modified-version"],
        "0"
    );
    assert_eq!(metadata["annotations"]["c"], "d");
    assert_eq!(
        spec["selector"]["matchLabels"],
        json!({"app.kubernetes.io/name": "shop"})
    );
}

#[test]
fn defaults_and_environments_reach_jujus_keys() {
    let rest = "defaults: {pod: {hostPID: true}}\nenvironments: {big: {spec: {juju: {constraints: {mem: 4G}}}}}";
    let config = format!("{JUJU}\n{rest}\n{}", web_with(""));
    let objects = render(&config, &["--env", "big"]).exits(0).objects();
    let pod = pod(find(&objects, "Deployment", "shop"));
    assert_eq!(pod["hostPID"], true);
    assert_eq!(
        pod["containers"][0]["resources"]["requests"]["memory"],
        "4Gi"
    );
}
