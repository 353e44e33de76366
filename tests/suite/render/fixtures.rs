//! The apps in `fixtures/apps`: their exact output, and what real servers make of it.

use serde_json::{Value, json};

use super::{app, pod, render};
use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig, dryrig_command, find, repository};

fn fixture_names() -> Vec<String> {
    let entries = std::fs::read_dir(repository("fixtures/apps")).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    assert!(names.contains(&"guestbook".to_owned()));
    names
}

fn render_fixture(name: &str, flags: &[&str]) -> Run {
    let config = format!("fixtures/apps/{name}/dryrig.yaml");
    let args = [&["render", &config], flags].concat();
    dryrig(&args, "").exits(0)
}

#[test]
fn each_fixture_renders_to_its_snapshot() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for name in fixture_names() {
        let manifests = render_fixture(&name, &[]).stdout;
        settings.bind(|| insta::assert_snapshot!(name.as_str(), manifests));
    }
}

#[test]
fn the_output_is_the_same_from_any_folder_and_in_either_format() {
    for name in fixture_names() {
        let yaml = render_fixture(&name, &[]);
        let folder = format!("fixtures/apps/{name}");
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
    for name in [
        "guestbook",
        "storefront",
        "queue-operator",
        "juju-wiki",
        "juju-legacy",
    ] {
        assert_eq!(render_fixture(name, &[]).stderr, "", "{name}");
    }
    let warnings = render_fixture("log-shipper", &[]).stderr;
    assert!(warnings.contains("wildcard-tls"), "{warnings}");
    let spec =
        "workload: {containers: [{name: a, image: a}], imagePullSecrets: [{name: existing}]}";
    assert_eq!(render(spec, &[]).exits(0).stderr, "");
}

/// Asserts that `stored` holds all that `sent` does. `path` names the two in a failure.
fn assert_kept(sent: &Value, stored: &Value, path: &str) {
    match sent {
        Value::Object(map) => {
            for (key, value) in map {
                assert_kept(value, &stored[key], &format!("{path}.{key}"));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                assert_kept(item, &stored[index], &format!("{path}[{index}]"));
            }
        }
        // The server leaves zero values out.
        _ if stored.is_null() && (sent == "" || sent == false) => {}
        _ => assert_eq!(sent, stored, "{path}"),
    }
}

fn install_whole(cluster: &Cluster, manifests: &Run) {
    cluster.apply(&manifests.stdout, &[]);
    // kubectl fetches by the version that was sent, so the two are comparable.
    let dump = cluster.dump(&manifests.stdout, &[]);
    for sent in manifests.objects() {
        let kind = sent["kind"].as_str().unwrap();
        let name = sent["metadata"]["name"].as_str().unwrap();
        let stored = find(dump["items"].as_array().unwrap(), kind, name);
        assert_kept(&sent, stored, &format!("{kind}/{name}"));
    }
}

#[test]
#[ignore = "needs kube-apiserver"]
fn kubernetes_1_34_stores_every_fixture_whole() {
    let cluster = Cluster::start();
    cluster.create_namespace("demo");
    cluster.install_stand_in_crds();
    for name in fixture_names() {
        install_whole(&cluster, &render_fixture(&name, &[]));
    }
    a_long_name_fits_every_object(&cluster);
    a_real_dump_answers_jujus_questions(&cluster);
}

fn a_long_name_fits_every_object(cluster: &Cluster) {
    let spec = "
operator: {image: a, ports: [{containerPort: 1}], config: {mountPath: /c, files: {a: b}}}
workload:
  containers: [{name: a, image: a, ports: [{containerPort: 1}]}]
  ingress: {host: a.example}
  storage: [{size: 1Gi, mountPath: /d}]
  clusterRules: [{nonResourceURLs: [/healthz], verbs: [get]}]";
    let config = app(spec).replace("shop", &"long".repeat(62));
    install_whole(cluster, &dryrig(&["render", "-"], config).exits(0));
}

fn a_real_dump_answers_jujus_questions(cluster: &Cluster) {
    let spec = "
juju: {version: 3.4.2, agentImage: agent}
operator: {image: base}
workload: {containers: [{name: a, image: a, ports: [{containerPort: 1}]}]}";
    let answers = "agent, agentConf: x, legacyNames: true, appUUID: 0a0b0c0d}";
    let first = render(&spec.replace("agent}", answers), &[]).exits(0);
    cluster.apply(&first.stdout, &[]);
    let label_namespace = ["label", "namespace", "demo", "model.juju.is/name=demo"];
    cluster.kubectl(&label_namespace, "").exits(0);

    let kinds = "namespaces,services,configmaps,statefulsets,deployments,\
                 persistentvolumeclaims,storageclasses";
    let get_all = ["get", "-n", "demo", kinds, "-o", "yaml"];
    let dump = cluster.kubectl(&get_all, "").exits(0);
    let scratch = Scratch::new();
    let second = render(spec, &["--live", &scratch.write("live.yaml", &dump.stdout)]).exits(0);
    let objects = second.objects();
    let list = dump.objects().remove(0);
    let live = list["items"].as_array().unwrap();
    let service = find(live, "Service", "juju-operator-shop");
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
    cluster.install_stand_in_crds();
    for name in fixture_names() {
        let manifests = render_fixture(&name, &["--kube-version", "1.21"]);
        install_whole(&cluster, &manifests);
    }
}
