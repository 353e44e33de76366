//! The apps in `fixtures/apps`: their exact output, and what real servers make of it.

use serde_json::{Value, json};

use super::{app, pod, render};
use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig, dryrig_command, find, repository};

fn names() -> Vec<String> {
    let entries = std::fs::read_dir(repository("fixtures/apps")).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    assert!(names.contains(&"guestbook".to_owned()));
    names
}

fn render_fixture(name: &str, flags: &[&str]) -> Run {
    dryrig(
        &[
            &["render", &format!("fixtures/apps/{name}/dryrig.yaml")],
            flags,
        ]
        .concat(),
        "",
    )
    .exits(0)
}

#[test]
fn each_fixture_renders_to_its_snapshot() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for name in names() {
        settings.bind(|| insta::assert_snapshot!(name.as_str(), render_fixture(&name, &[]).stdout));
    }
}

#[test]
fn the_output_is_the_same_from_any_folder_and_in_either_format() {
    for name in names() {
        let (yaml, folder) = (render_fixture(&name, &[]), format!("fixtures/apps/{name}"));
        let mut inside = dryrig_command();
        inside.arg("render").current_dir(repository(&folder));
        assert_eq!(Run::of(inside, "").exits(0).stdout, yaml.stdout);
        assert_eq!(
            dryrig(&["render", &folder], "").exits(0).stdout,
            yaml.stdout
        );
        assert_eq!(
            render_fixture(&name, &["-o", "json"]).json()["items"],
            json!(yaml.objects())
        );
    }
}

#[test]
fn a_missing_object_is_a_warning_unless_the_config_says_that_it_exists() {
    for name in ["guestbook", "queue-operator", "juju-wiki", "juju-legacy"] {
        assert_eq!(render_fixture(name, &[]).stderr, "", "{name}");
    }
    assert!(
        render_fixture("log-shipper", &[])
            .stderr
            .contains("wildcard-tls")
    );
    let spec =
        "workload: {containers: [{name: a, image: a}], imagePullSecrets: [{name: existing}]}";
    assert_eq!(render(spec, &[]).exits(0).stderr, "");
}

/// The path of something in `sent` that `stored` lacks or holds differently.
fn lost(sent: &Value, stored: &Value) -> Option<String> {
    let below = |step: String, sent, stored| lost(sent, stored).map(|rest| format!("{step}{rest}"));
    match sent {
        Value::Object(map) => map
            .iter()
            .find_map(|(key, value)| below(format!(".{key}"), value, &stored[key])),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(at, it)| below(format!("[{at}]"), it, &stored[at])),
        _ if stored.is_null() && (sent == "" || sent == false) => None,
        _ => (sent != stored).then(|| format!(": {sent} became {stored}")),
    }
}

fn install_whole(cluster: &Cluster, manifests: &Run) {
    cluster.apply(&manifests.stdout, &[]);
    let stored = cluster.dump(&manifests.stdout, &[]);
    for sent in manifests.objects() {
        let (kind, name) = (
            sent["kind"].as_str().unwrap(),
            sent["metadata"]["name"].as_str().unwrap(),
        );
        // kubectl fetches by the version that was sent, so the two are comparable.
        assert_eq!(
            lost(&sent, find(stored["items"].as_array().unwrap(), kind, name)),
            None,
            "{kind} {name}"
        );
    }
}

#[test]
#[ignore = "needs kube-apiserver"]
fn kubernetes_1_34_stores_every_fixture_whole() {
    let cluster = Cluster::start();
    cluster.create_namespace("demo");
    for name in names() {
        install_whole(&cluster, &render_fixture(&name, &[]));
    }
    let spec = "operator: {image: a, ports: [{containerPort: 1}], config: {mountPath: /c, files: {a: b}}}\n\
                workload: {containers: [{name: a, image: a, ports: [{containerPort: 1}]}], ingress: {host: a.example},\
                storage: [{size: 1Gi, mountPath: /d}], clusterRules: [{nonResourceURLs: [/healthz], verbs: [get]}]}";
    install_whole(
        &cluster,
        &dryrig(
            &["render", "-"],
            app(spec).replace("shop", &"long".repeat(62)),
        )
        .exits(0),
    );
    a_real_dump_answers_jujus_questions(&cluster);
}

fn a_real_dump_answers_jujus_questions(cluster: &Cluster) {
    let spec = "juju: {version: 3.4.2, agentImage: agent}\noperator: {image: base}\n\
                workload: {containers: [{name: a, image: a, ports: [{containerPort: 1}]}]}";
    let first = render(
        &spec.replace(
            "agent}",
            "agent, agentConf: x, legacyNames: true, appUUID: 0a0b0c0d}",
        ),
        &[],
    )
    .exits(0);
    cluster.apply(&first.stdout, &[]);
    cluster
        .kubectl(
            &["label", "namespace", "demo", "model.juju.is/name=demo"],
            "",
        )
        .exits(0);
    let kinds = "namespaces,services,configmaps,statefulsets,deployments,persistentvolumeclaims,storageclasses";
    let dump = cluster
        .kubectl(&["get", "-n", "demo", kinds, "-o", "yaml"], "")
        .exits(0);
    let scratch = Scratch::new();
    let second = render(spec, &["--live", &scratch.write("live.yaml", &dump.stdout)]).exits(0);
    let (objects, live) = (second.objects(), dump.objects());
    let service = find(
        live[0]["items"].as_array().unwrap(),
        "Service",
        "juju-operator-shop",
    );
    let operator = find(&objects, "StatefulSet", "juju-operator-shop");
    assert_eq!(
        pod(operator)["containers"][0]["env"][1]["value"],
        service["spec"]["clusterIP"]
    );
    assert_eq!(
        find(&objects, "Deployment", "juju-shop")["metadata"]["annotations"]["app.juju.is/uuid"],
        "0a0b0c0d"
    );
    install_whole(cluster, &second);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn kubernetes_1_21_stores_every_fixture_whole() {
    let cluster = Cluster::start_1_21();
    cluster.create_namespace("demo");
    for name in names() {
        install_whole(
            &cluster,
            &render_fixture(&name, &["--kube-version", "1.21"]),
        );
    }
}
