//! Apps with `spec.juju`. The snapshots of the two Juju fixtures cover the plain cases.

mod keys;
mod placement;

use serde_json::{Value, json};

use super::resources::{WIDGET, crd};
use super::{
    WEB, app, assert_refuses, assert_reports, names_in, pod, render, secret_text, titles, web_with,
};
use crate::support::{Run, Scratch, dryrig, find, list, parse_yaml};

const OPERATOR: &str = "operator: {image: base}\n";
const ANSWERED: &str = "agentConf: x, operatorServiceIP: 10.0.0.1, appUUID: 0a0b0c0d";

/// A `spec` with these keys under `juju`, and `rest` from its second line on.
fn spec(keys: &str, rest: &str) -> String {
    format!("juju: {{version: 3.4.2, agentImage: agent, {keys}}}\n{rest}")
}

/// `dump` is a stream of YAML documents.
fn render_with_dump(keys: &str, rest: &str, dump: &str) -> Run {
    let scratch = Scratch::new();
    let live = scratch.write("live.json", list(&parse_yaml(dump)));
    render(&spec(keys, rest), &["--live", &live])
}

/// Renders an app that leaves none of Juju's questions open.
fn render_answered(keys: &str, rest: &str) -> Run {
    render(&spec(&format!("{ANSWERED}, {keys}"), rest), &[])
}

#[track_caller]
fn objects(keys: &str, rest: &str) -> Vec<Value> {
    render_answered(keys, rest).exits(0).objects()
}

#[track_caller]
fn claim_template<'o>(objects: &'o [Value], stateful_set: &str) -> &'o Value {
    &find(objects, "StatefulSet", stateful_set)["spec"]["volumeClaimTemplates"][0]
}

#[test]
fn the_two_legacy_switches_are_independent() {
    let old_labels = objects("legacyLabels: true", WEB);
    let workload = find(&old_labels, "Deployment", "shop");
    assert_eq!(workload["metadata"]["labels"], json!({"juju-app": "shop"}));

    let old_names = objects("legacyNames: true", WEB);
    let workload = find(&old_names, "Deployment", "juju-shop");
    assert_eq!(
        workload["metadata"]["labels"],
        json!({"app.kubernetes.io/name": "shop", "app.kubernetes.io/managed-by": "juju"})
    );
}

#[test]
fn a_name_that_starts_like_a_legacy_one_gets_legacy_volumes() {
    let operator = "operator: {image: a, storage: {size: 1Gi, class: c}}";
    let workload = web_with("storage: [{name: db, size: 1Gi, class: c}]");
    let config = app(&spec(ANSWERED, &format!("{operator}\n{workload}")));
    let run = dryrig(&["render", "-"], config.replace("shop", "juju-ui"));
    let objects = run.exits(0).objects();
    let operator_claim = claim_template(&objects, "juju-ui-operator");
    assert_eq!(
        operator_claim["metadata"]["name"],
        "juju-ui-operator-volume"
    );
    let workload_claim = claim_template(&objects, "juju-ui");
    assert_eq!(workload_claim["metadata"]["name"], "juju-db-0");
}

/// An installed legacy app, and a Service of the same name in another model.
const LEGACY_DUMP: &str = "
{apiVersion: v1, kind: Namespace, metadata: {name: demo}}
---
apiVersion: v1
kind: Service
metadata: {name: juju-operator-shop, namespace: other}
spec: {clusterIP: 10.9.9.9}
---
apiVersion: v1
kind: Service
metadata: {name: juju-operator-shop, namespace: demo}
spec: {clusterIP: 10.1.2.3}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: juju-operator-shop-config, namespace: demo}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shop-operator-volume
  namespace: demo
  uid: '1'
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, volumeName: pv-1}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: juju-operator-shop, namespace: demo}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: juju-shop, namespace: demo, annotations: {juju-app-uuid: '11223344'}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: demo-fast}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}
";

/// The keys that say what `LEGACY_DUMP` does.
const LEGACY_KEYS: &str = "\
    legacyLabels: true, legacyNames: true, operatorServiceIP: 10.1.2.3, appUUID: '11223344', \
    existingConfigMap: true, existingStatefulSet: true, \
    storageClasses: [demo-fast], defaultIngressClass: edge, \
    existingClaim: \
    {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, volumeName: pv-1}";

#[test]
fn a_dump_gives_the_same_answers_as_the_keys() {
    let workload = web_with(
        "type: stateless, storage: [{size: 1Gi, class: fast}], ingress: {host: a.example}",
    );
    let rest = format!("{OPERATOR}{workload}");
    let from_dump = render_with_dump("", &rest, LEGACY_DUMP).exits(0);
    let from_keys = render(&spec(LEGACY_KEYS, &rest), &[]).exits(0);
    assert_eq!(from_dump.stdout, from_keys.stdout);
    assert_reports(&from_dump, "juju-ignored-key", "spec.workload.type");

    let objects = from_dump.objects();
    let workload_claim = claim_template(&objects, "juju-shop");
    assert_eq!(workload_claim["spec"]["storageClassName"], "demo-fast");
    assert_eq!(
        claim_template(&objects, "juju-operator-shop")["spec"],
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}})
    );
    let ingress = find(&objects, "Ingress", "juju-shop");
    assert_eq!(ingress["spec"]["ingressClassName"], "edge");
    assert!(objects.iter().all(|object| object["kind"] != "ConfigMap"));
}

#[test]
fn the_config_beats_the_dump_with_a_warning() {
    let dump = "
apiVersion: v1
kind: Service
metadata: {name: shop-operator, namespace: demo}
spec: {clusterIP: 10.1.2.3}";
    let run = render_with_dump(ANSWERED, OPERATOR, dump).exits(0);
    assert_reports(&run, "juju-dump-disagrees", "operatorServiceIP");
    assert!(run.stdout.contains("10.0.0.1"));
    assert!(!run.stdout.contains("10.1.2.3"));
}

#[test]
fn a_dump_tells_the_release_and_an_existing_services_port() {
    let dump = "
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {nodeInfo: {kubeletVersion: v1.21.14}}}
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: demo}
spec: {ports: [{port: 8443}]}";
    let workload =
        web_with("service: {enabled: false}, ingress: {host: a.example, path: $appname}");
    let rest = format!("crds: [{}]\n{workload}", crd("Cluster"));
    assert_refuses(
        render_answered("", &rest),
        "ingress-without-backend",
        "ingress.port",
    );

    let run = render_with_dump(ANSWERED, &rest, dump).exits(0);
    assert_reports(&run, "release-from-dump", "1.21");
    let objects = run.objects();
    assert_eq!(objects[0]["apiVersion"], "apiextensions.k8s.io/v1beta1");
    let ingress = find(&objects, "Ingress", "shop");
    let backend = json!({"service": {"name": "shop", "port": {"number": 8443}}});
    assert_eq!(
        ingress["spec"]["rules"][0]["http"]["paths"],
        json!([{"path": "/shop", "pathType": "Prefix", "backend": backend}])
    );
    let annotations = &ingress["metadata"]["annotations"];
    assert_eq!(annotations["kubernetes.io/ingress.class"], "nginx");
}

#[test]
fn an_unanswered_question_is_never_guessed_silently() {
    let run = render(&spec("", OPERATOR), &[]).refuses(&["existingConfigMap"]);
    assert_reports(&run, "juju-missing-config-map", "shop-operator-config");

    let run = render(&spec("operatorInfo: x", &format!("{OPERATOR}{WEB}")), &[]).exits(0);
    assert_reports(&run, "juju-unknown-address", "spec.juju.operatorServiceIP");
    assert_reports(&run, "juju-derived-uuid", "spec.juju.appUUID");
    let objects = run.objects();
    let environment = &pod(find(&objects, "StatefulSet", "shop-operator"))["containers"][0]["env"];
    assert_eq!(environment[1]["value"], "$(SHOP_OPERATOR_SERVICE_HOST)");
    assert_eq!(
        find(&objects, "ConfigMap", "shop-operator-config")["data"],
        json!({"shop-agent.conf": "", "operator.yaml": "x"})
    );
}

const WITH_PROVISIONER: &str =
    "operator: {image: a, storage: {size: 1Gi, class: fast, juju: {provisioner: a.example/disk}}}";

fn operator_storage_class(objects: &[Value]) -> &Value {
    &claim_template(objects, "shop-operator")["spec"]["storageClassName"]
}

#[test]
fn the_models_own_storage_class_beats_the_plain_one() {
    let both = objects("storageClasses: [fast, demo-fast]", WITH_PROVISIONER);
    assert_eq!(operator_storage_class(&both), "demo-fast");
    assert_ne!(both[0]["kind"], "StorageClass");

    let plain = objects("storageClasses: [fast]", WITH_PROVISIONER);
    assert_eq!(operator_storage_class(&plain), "fast");
    assert_ne!(plain[0]["kind"], "StorageClass");
}

#[test]
fn a_missing_storage_class_is_made_if_it_has_a_provisioner() {
    let made = objects("storageClasses: []", WITH_PROVISIONER);
    assert_eq!(operator_storage_class(&made), "demo-fast");
    assert_eq!(made[0]["kind"], "StorageClass");
    assert_eq!(made[0]["reclaimPolicy"], "Delete");

    let operator = "operator: {image: a, storage: {size: 1Gi, class: fast}}";
    let run = render_answered("storageClasses: [slow]", operator);
    assert_refuses(run, "juju-missing-storage-class", "demo-fast or fast");
}

#[test]
fn pull_secrets_follow_the_containers() {
    let rest = "
workload:
  initContainers: [{name: juju-pod-init, image: ignored}, {name: setup, image: r.example/setup}]
  containers: [{name: web, image: r.example/web, securityContext: {runAsUser: 7}}, {name: public, image: nginx}]
  service: {enabled: false}
  registryCredentials: [{registry: r.example, username: u, password: p}]";
    let objects = objects("privateAgentImage: true", rest);
    let pod = pod(find(&objects, "Deployment", "shop"));
    assert_eq!(
        names_in(&pod["imagePullSecrets"]),
        [
            "shop-web-secret",
            "shop-setup-secret",
            "juju-image-pull-secret"
        ]
    );
    assert_eq!(names_in(&pod["initContainers"]), ["juju-pod-init", "setup"]);
    assert_eq!(
        pod["containers"][0]["securityContext"],
        json!({"runAsUser": 7})
    );
    let login = secret_text(
        find(&objects, "Secret", "shop-web-secret"),
        ".dockerconfigjson",
    );
    assert_eq!(
        login,
        r#"{"auths":{"r.example":{"Username":"u","Password":"p","Email":""}}}"#
    );
}

#[test]
fn pods_get_a_checksum_only_on_request() {
    let workload = web_with("config: {mountPath: /c, files: {a: b}}");
    let has_checksum = |rest: &str, flags: &[&str]| {
        let run = render(&spec(ANSWERED, rest), flags).exits(0);
        run.stdout.contains("checksum")
    };
    assert!(!has_checksum(&workload, &[]));
    assert!(has_checksum(&workload, &["--checksums"]));
    let with_step = format!("{workload}transforms: {{checksums: true}}");
    assert!(has_checksum(&with_step, &[]));
}

#[test]
fn custom_resources_are_labelled_by_scope_even_with_legacy_labels() {
    let labels = |scope| {
        let rest = format!("{WIDGET}crds: [{}]", crd(scope));
        let objects = objects("legacyLabels: true", &rest);
        find(&objects, "Widget", "a")["metadata"]["labels"].clone()
    };
    assert_eq!(
        labels("Namespaced"),
        json!({"juju-app": "shop", "app.kubernetes.io/managed-by": "juju"})
    );
    assert_eq!(
        labels("Cluster"),
        json!({"juju-app": "shop", "juju-model": "demo", "app.kubernetes.io/managed-by": "juju"})
    );
}

#[test]
fn webhooks_are_prefixed_upgraded_and_keep_their_old_defaults() {
    let rest = "kubeVersion: '1.19'
resources:
- apiVersion: admissionregistration.k8s.io/v1beta1
  kind: ValidatingWebhookConfiguration
  metadata: {name: guard, annotations: {}}
  webhooks: [{name: a.example.com, clientConfig: {service: {name: a, namespace: demo}}}]";
    let prefixed = objects("", rest);
    assert_eq!(
        titles(&prefixed),
        ["ValidatingWebhookConfiguration/demo-guard"]
    );
    assert_eq!(prefixed[0]["apiVersion"], "admissionregistration.k8s.io/v1");
    let webhook = &prefixed[0]["webhooks"][0];
    assert_eq!(webhook["failurePolicy"], "Ignore");
    assert_eq!(webhook["sideEffects"], "NoneOnDryRun");

    let opted_out = rest.replace("{}", "{model.juju.is/disable-prefix: 'true'}");
    assert_eq!(objects("", &opted_out)[0]["metadata"]["name"], "guard");
}

/// Asserts that the line after `juju` is refused, with a message that names this key.
#[track_caller]
fn refused_at_its_line(rest: &str, key: &str) -> Run {
    render_answered("", rest).refuses(&[key, "<stdin>:6:"])
}

#[track_caller]
fn assert_juju_refuses(rest: &str, code: &str, key: &str) {
    assert_reports(&refused_at_its_line(rest, key), code, key);
}

#[test]
fn what_juju_would_refuse_is_refused_at_its_line() {
    assert_juju_refuses("operator: {image: a, args: [x]}", "juju-fixed-key", "args");
    let no_class = "operator: {image: a, storage: {size: 1Gi}}";
    assert_juju_refuses(no_class, "missing-config-key", "storage.class");
    let in_memory = "operator: {image: a, storage: {size: 1, class: c, juju: {provider: tmpfs}}}";
    assert_juju_refuses(in_memory, "juju-fixed-key", "juju.provider");

    let no_ports = "workload: {containers: [{name: a, image: a}]}";
    assert_juju_refuses(no_ports, "service-without-ports", "service");
    let login = web_with("registryCredentials: [{registry: docker.io, username: u, password: p}]");
    assert_juju_refuses(&login, "juju-unused-login", "[0].registry");

    let widget = WIDGET.replace("name: a", "name: a, namespace: b");
    let elsewhere = format!("{widget}crds: [{}]", crd("Namespaced"));
    assert_juju_refuses(&elsewhere, "juju-fixed-key", "metadata.namespace");
}

#[test]
fn what_jujus_server_would_refuse_is_refused_at_its_line() {
    let mount = "nginx, volumeMounts: [{name: juju-data-dir, mountPath: /var/lib/juju}],";
    refused_at_its_line(&WEB.replace("nginx,", mount), "mountPath");
    refused_at_its_line(&web_with("service: {type: ExternalName}"), "externalName");

    let patch = "{spec: {template: {spec: {restartPolicy: Never}}}}";
    let steps =
        format!("transforms: {{patches: [{{target: {{kind: Deployment}}, patch: {patch}}}]}}");
    render_answered("", &format!("{WEB}{steps}")).refuses(&["restartPolicy", "<stdin>:7:"]);
}

#[test]
fn a_juju_app_needs_a_valid_uuid_and_a_namespace() {
    let run = render(&spec("appUUID: XYZ", WEB), &[]);
    assert_refuses(run, "invalid-config-value", "appUUID");
    let config = app(&spec(ANSWERED, WEB)).replace(", namespace: demo", "");
    assert_refuses(
        dryrig(&["render", "-"], config),
        "app-needs-namespace",
        "spec.juju",
    );
}
