//! What an environment does to each kind of value.

use serde_json::{Value, json};

use super::{PROD, first_container, in_prod, with_prod};
use crate::render::{WEB, names_in, pod, render, rendered, secret_text, titles, web_with};
use crate::support::find;

/// The container `web` with these keys, after an environment has given it those changes.
#[track_caller]
fn merged_container(keys: &str, changes: &str) -> Value {
    let objects = in_prod(
        &format!("workload: {{containers: [{{name: web, image: web, {keys}}}]}}"),
        &format!("workload: {{containers: [{{name: web, {changes}}}]}}"),
    );
    first_container(&objects, "shop").clone()
}

#[test]
fn an_environment_that_is_not_chosen_or_is_empty_changes_no_byte() {
    let spec = format!(
        "{WEB}resources: [{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: null}}]
transforms: {{patches: [{{target: {{kind: Service}}, patch: {{spec: {{type: null}}}}}}]}}\n"
    );
    let plain = render(&spec, &[]).exits(0).stdout;
    assert_eq!(
        render(&with_prod(&spec, "workload: null"), &[]).stdout,
        plain
    );
    for empty in ["{}", "null", "{spec: null, metadata: {}}"] {
        let spec = format!("{spec}environments: {{prod: {empty}}}");
        assert_eq!(render(&spec, &PROD).stdout, plain, "{empty}");
    }
}

#[test]
fn maps_merge_by_key_and_other_lists_are_replaced() {
    let container = merged_container(
        "args: [a, b], resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 1}}",
        "args: [c], resources: {limits: {memory: 2Gi}, requests: null}",
    );
    let expected = json!({
        "name": "web",
        "image": "web",
        "args": ["c"],
        "resources": {"limits": {"cpu": "1", "memory": "2Gi"}},
    });
    assert_eq!(container, expected);
}

#[test]
fn variables_merge_by_name_and_stay_ahead_of_those_that_use_them() {
    let container = merged_container(
        "env: [{name: A, value: a}, {name: URL, value: u}, {name: DEBUG, value: d}]",
        "env: [{name: HOST, value: h}, {name: URL, value: $(HOST)}, {name: Z, value: z},
           {name: DEBUG, $patch: delete}]",
    );
    assert_eq!(names_in(&container["env"]), ["A", "HOST", "URL", "Z"]);
    assert_eq!(container["env"][2]["value"], "$(HOST)");
}

#[test]
fn a_new_container_comes_last_so_that_the_first_stays_the_first() {
    let objects = in_prod(
        WEB,
        "workload: {containers: [{name: proxy, image: proxy}, {name: web, image: other}]}",
    );
    let containers = &pod(find(&objects, "Deployment", "shop"))["containers"];
    assert_eq!(names_in(containers), ["web", "proxy"]);
    assert_eq!(containers[0]["ports"][0]["containerPort"], 80);
}

#[test]
fn ports_are_known_by_name_or_else_by_number_and_protocol() {
    let container = merged_container(
        "ports: [{name: http, containerPort: 80}, {containerPort: 53}]",
        "ports: [{name: http, containerPort: 81}, {containerPort: 53, protocol: UDP},
           {name: dns, containerPort: 53, protocol: TCP}]",
    );
    let expected = json!([
        {"name": "http", "containerPort": 81},
        {"name": "dns", "containerPort": 53, "protocol": "TCP"},
        {"containerPort": 53, "protocol": "UDP"},
    ]);
    assert_eq!(container["ports"], expected);
}

#[test]
fn a_key_drops_those_that_it_excludes() {
    let container = merged_container(
        "env: [{name: A, value: a}], readinessProbe: {httpGet: {port: 80}, periodSeconds: 3}",
        "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
           readinessProbe: {tcpSocket: {port: 80}}",
    );
    assert_eq!(container["env"][0].get("value"), None);
    let probe = json!({"periodSeconds": 3, "tcpSocket": {"port": 80}});
    assert_eq!(container["readinessProbe"], probe);

    let objects = in_prod(
        &web_with("volumes: [{name: a, emptyDir: {}}], disruptionBudget: {minAvailable: 1}"),
        "workload: {volumes: [{name: a, hostPath: {path: /a}}], disruptionBudget: {maxUnavailable: 1}}",
    );
    let volumes = &pod(find(&objects, "Deployment", "shop"))["volumes"];
    assert_eq!(*volumes, json!([{"name": "a", "hostPath": {"path": "/a"}}]));
    let budget = &find(&objects, "PodDisruptionBudget", "shop")["spec"];
    assert_eq!(budget.get("minAvailable"), None);
}

#[test]
fn maps_and_lists_can_be_replaced_on_request() {
    let container = merged_container(
        "env: [{name: A, value: a}], resources: {limits: {cpu: 1}}",
        "env: [{$patch: replace}, {name: B, value: b}], resources: {$patch: replace, requests: {cpu: 1}}",
    );
    assert_eq!(names_in(&container["env"]), ["B"]);
    assert_eq!(container["resources"], json!({"requests": {"cpu": "1"}}));
}

#[test]
fn secrets_are_known_by_name_and_key() {
    let objects = in_prod(
        "secrets: [{name: db, key: user, value: shop}, {name: db, key: password, env: UNSET},
           {name: mail, key: password, value: m}]",
        "secrets: [{name: db, key: password, value: p}, {name: mail, key: password, $patch: delete}]",
    );
    assert_eq!(titles(&objects), ["Secret/db"]);
    assert_eq!(secret_text(&objects[0], "user"), "shop");
    assert_eq!(secret_text(&objects[0], "password"), "p");
}

#[test]
fn short_and_long_forms_merge() {
    let objects = in_prod(
        &web_with(
            "config: {mountPath: /a, files: {a: one, b: two}}, headlessService: peers,
               storage: [{size: 1Gi, mountPath: /data}]",
        ),
        "workload: {config: [{files: {b: null}}, {name: more, mountPath: /b, files: {c: three}}],
           headlessService: {labels: {a: b}}, storage: [{name: data, size: 9Gi}]}",
    );
    assert_eq!(
        find(&objects, "ConfigMap", "shop-config")["data"],
        json!({"a": "one"})
    );
    assert_eq!(
        find(&objects, "ConfigMap", "shop-more-config")["data"],
        json!({"c": "three"})
    );
    assert_eq!(
        find(&objects, "Service", "peers")["metadata"]["labels"]["a"],
        "b"
    );
    let claims = &find(&objects, "StatefulSet", "shop")["spec"]["volumeClaimTemplates"];
    assert_eq!(claims.as_array().unwrap().len(), 1);
    assert_eq!(claims[0]["spec"]["resources"]["requests"]["storage"], "9Gi");
}

#[test]
fn resources_and_patches_are_added_to_and_a_patch_keeps_its_nulls() {
    let config_map = |name: &str, data: &str| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {data}}}")
    };
    let patch = |data: &str| format!("{{target: {{name: a}}, patch: {{data: {data}}}}}");
    let objects = in_prod(
        &format!(
            "resources: [{}]\ntransforms: {{patches: [{}]}}",
            config_map("a", "{kept: k, changed: old, gone: g}"),
            patch("{first: f}")
        ),
        &format!(
            "resources: [{}, {}], transforms: {{patches: [{}]}}",
            config_map("b", "{}"),
            config_map("a", "{changed: new}"),
            patch("{gone: null}")
        ),
    );
    assert_eq!(titles(&objects), ["ConfigMap/a", "ConfigMap/b"]);
    assert_eq!(
        objects[0]["data"],
        json!({"kept": "k", "changed": "new", "first": "f"})
    );
}

#[test]
fn a_name_of_the_users_choice_is_not_taken_for_a_setting() {
    let objects = in_prod(
        "configMaps: {env: {file: a, other: b}}
workloads: {volumes: {replicas: 1, containers: [{name: a, image: a}]}}",
        "configMaps: {env: {env: c}}, workloads: {volumes: {replicas: 2}}",
    );
    let data = &find(&objects, "ConfigMap", "env")["data"];
    assert_eq!(*data, json!({"env": "c", "file": "a", "other": "b"}));
    assert_eq!(first_container(&objects, "shop-volumes")["image"], "a");
}

#[test]
fn the_namespace_flag_wins_over_an_environments() {
    let spec = format!("{WEB}environments: {{prod: {{metadata: {{namespace: live}}}}}}");
    assert_eq!(rendered(&spec, &PROD)[0]["metadata"]["namespace"], "live");
    let objects = rendered(&spec, &["--env", "prod", "-n", "trial"]);
    assert_eq!(objects[0]["metadata"]["namespace"], "trial");
}

#[test]
fn another_type_drops_the_key_that_went_with_the_old_one() {
    let base = web_with("updateStrategy: {rollingUpdate: {maxSurge: 2}}");
    let strategy = |kind: &str| {
        let objects = in_prod(
            &base,
            &format!("workload: {{updateStrategy: {{type: {kind}}}}}"),
        );
        find(&objects, "Deployment", "shop")["spec"]["strategy"].clone()
    };
    assert_eq!(strategy("Recreate"), json!({"type": "Recreate"}));
    assert_eq!(strategy("RollingUpdate")["rollingUpdate"]["maxSurge"], 2);
}
