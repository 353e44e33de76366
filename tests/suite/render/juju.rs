//! Apps with `spec.juju`. The snapshots of the two Juju fixtures cover the plain cases.

use serde_json::{Value, json};

use super::resources::{WIDGET, crd};
use super::{WEB, app, pod, render, secret_text, titles};
use crate::support::{Run, Scratch, dryrig, find};

const OPERATOR: &str = "operator: {image: base}\n";
const ANSWERED: &str = "agentConf: x, operatorServiceIP: 10.0.0.1, appUUID: 0a0b0c0d";

fn spec(keys: &str, rest: &str) -> String {
    format!("juju: {{version: 3.4.2, agentImage: agent, {keys}}}\n{rest}")
}

fn with_dump(keys: &str, rest: &str, dump: &[Value]) -> Run {
    let scratch = Scratch::new();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": dump});
    render(
        &spec(keys, rest),
        &["--live", &scratch.write("live.json", list.to_string())],
    )
}

#[track_caller]
fn objects(keys: &str, rest: &str) -> Vec<Value> {
    render(&spec(&format!("{ANSWERED}, {keys}"), rest), &[])
        .exits(0)
        .objects()
}

fn live(api_version: &str, kind: &str, metadata: Value, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn in_demo(name: &str) -> Value {
    json!({"name": name, "namespace": "demo"})
}

fn workload(keys: &str) -> String {
    WEB.replace("]}]}", &format!("]}}], {keys}}}"))
}

#[test]
fn the_two_legacy_switches_are_independent() {
    for (keys, name, labels) in [
        ("legacyLabels: true", "shop", json!({"juju-app": "shop"})),
        (
            "legacyNames: true",
            "juju-shop",
            json!({"app.kubernetes.io/name": "shop", "app.kubernetes.io/managed-by": "juju"}),
        ),
    ] {
        assert_eq!(
            find(&objects(keys, WEB), "Deployment", name)["metadata"]["labels"],
            labels
        );
    }
}

#[test]
fn a_name_that_starts_like_a_legacy_one_gets_legacy_volumes() {
    let rest = format!(
        "operator: {{image: a, storage: {{size: 1Gi, class: c}}}}\n{}",
        workload("storage: [{name: db, size: 1Gi, class: c}]")
    );
    let objects = dryrig(
        &["render", "-"],
        app(&spec(ANSWERED, &rest)).replace("shop", "juju-ui"),
    )
    .exits(0)
    .objects();
    let claim = |set| {
        &find(&objects, "StatefulSet", set)["spec"]["volumeClaimTemplates"][0]["metadata"]["name"]
    };
    assert_eq!(
        [claim("juju-ui-operator"), claim("juju-ui")],
        ["juju-ui-operator-volume", "juju-db-0"]
    );
}

#[test]
fn a_dump_gives_the_same_answers_as_the_keys() {
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}, "volumeName": "pv-1"});
    let bound = json!({"name": "shop-operator-volume", "namespace": "demo", "uid": "1", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}});
    let default_class = json!({"name": "edge", "annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}});
    let mut set = in_demo("juju-shop");
    set["annotations"] = json!({"juju-app-uuid": "11223344"});
    let dump = [
        live("v1", "Namespace", json!({"name": "demo"}), json!({})),
        live(
            "v1",
            "Service",
            json!({"name": "juju-operator-shop", "namespace": "other"}),
            json!({"clusterIP": "10.9.9.9"}),
        ),
        live(
            "v1",
            "Service",
            in_demo("juju-operator-shop"),
            json!({"clusterIP": "10.1.2.3"}),
        ),
        live(
            "v1",
            "ConfigMap",
            in_demo("juju-operator-shop-config"),
            Value::Null,
        ),
        live("v1", "PersistentVolumeClaim", bound, claim.clone()),
        live(
            "apps/v1",
            "StatefulSet",
            in_demo("juju-operator-shop"),
            json!({}),
        ),
        live("apps/v1", "StatefulSet", set, json!({})),
        live(
            "storage.k8s.io/v1",
            "StorageClass",
            json!({"name": "demo-fast"}),
            Value::Null,
        ),
        live(
            "networking.k8s.io/v1",
            "IngressClass",
            default_class,
            json!({}),
        ),
    ];
    let keys = format!(
        "legacyLabels: true, legacyNames: true, operatorServiceIP: 10.1.2.3, appUUID: '11223344', existingConfigMap: true, \
         existingClaim: {claim}, existingStatefulSet: true, storageClasses: [demo-fast], defaultIngressClass: edge"
    );
    let rest = OPERATOR.to_owned()
        + &workload(
            "type: stateless, storage: [{size: 1Gi, class: fast}], ingress: {host: a.example}",
        );
    let answered = with_dump("", &rest, &dump).exits(0);
    assert_eq!(
        answered.stdout,
        render(&spec(&keys, &rest), &[]).exits(0).stdout
    );
    let objects = answered.objects();
    let claim_of =
        |set| &find(&objects, "StatefulSet", set)["spec"]["volumeClaimTemplates"][0]["spec"];
    assert_eq!(claim_of("juju-shop")["storageClassName"], "demo-fast");
    assert_eq!(
        *claim_of("juju-operator-shop"),
        json!({"accessModes": ["ReadWriteOnce"], "resources": claim["resources"]})
    );
    assert_eq!(
        find(&objects, "Ingress", "juju-shop")["spec"]["ingressClassName"],
        "edge"
    );
    assert!(objects.iter().all(|object| object["kind"] != "ConfigMap"));
}

#[test]
fn the_config_beats_the_dump_with_a_warning() {
    let service = live(
        "v1",
        "Service",
        in_demo("shop-operator"),
        json!({"clusterIP": "10.1.2.3"}),
    );
    let run = with_dump(ANSWERED, OPERATOR, &[service]).exits(0);
    assert!(
        run.stderr
            .contains("operatorServiceIP: the dump given with `--live` says otherwise"),
        "{}",
        run.stderr
    );
    assert!(run.stdout.contains("10.0.0.1") && !run.stdout.contains("10.1.2.3"));
}

#[test]
fn a_dump_tells_the_release_and_an_existing_services_port() {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "status": {"nodeInfo": {"kubeletVersion": "v1.21.14"}}});
    let service = live(
        "v1",
        "Service",
        in_demo("shop"),
        json!({"ports": [{"port": 8443}]}),
    );
    let rest = format!(
        "crds: [{}]\n{}",
        crd("Cluster"),
        workload("service: {enabled: false}, ingress: {host: a.example, path: $appname}")
    );
    render(&spec(ANSWERED, &rest), &[]).refuses(&["the number of its port is unknown"]);
    let objects = with_dump(ANSWERED, &rest, &[node, service])
        .exits(0)
        .objects();
    assert_eq!(objects[0]["apiVersion"], "apiextensions.k8s.io/v1beta1");
    let ingress = find(&objects, "Ingress", "shop");
    let backend = json!({"service": {"name": "shop", "port": {"number": 8443}}});
    assert_eq!(
        ingress["spec"]["rules"][0]["http"]["paths"],
        json!([{"path": "/shop", "pathType": "Prefix", "backend": backend}])
    );
    assert_eq!(
        ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"],
        "nginx"
    );
}

#[test]
fn an_unanswered_question_is_never_guessed_silently() {
    render(&spec("", OPERATOR), &[]).refuses(&[
        "needs the ConfigMap shop-operator-config",
        "existingConfigMap",
    ]);
    let run = render(&spec("operatorInfo: x", &format!("{OPERATOR}{WEB}")), &[]).exits(0);
    assert!(
        run.stderr.contains("warning: spec.juju.operatorServiceIP")
            && run.stderr.contains("warning: spec.juju.appUUID")
    );
    let objects = run.objects();
    let environment = &pod(find(&objects, "StatefulSet", "shop-operator"))["containers"][0]["env"];
    assert_eq!(environment[1]["value"], "$(SHOP_OPERATOR_SERVICE_HOST)");
    assert_eq!(
        find(&objects, "ConfigMap", "shop-operator-config")["data"],
        json!({"shop-agent.conf": "", "operator.yaml": "x"})
    );
}

#[test]
fn a_storage_class_is_found_or_made() {
    let operator = |pool: &str| {
        format!("operator: {{image: a, storage: {{size: 1Gi, class: fast, juju: {{{pool}}}}}}}")
    };
    for (classes, expected, is_new) in [
        ("fast, demo-fast", "demo-fast", false),
        ("fast", "fast", false),
        ("", "demo-fast", true),
    ] {
        let objects = objects(
            &format!("storageClasses: [{classes}]"),
            &operator("provisioner: example.com/disk"),
        );
        let claim =
            &find(&objects, "StatefulSet", "shop-operator")["spec"]["volumeClaimTemplates"][0];
        assert_eq!(claim["spec"]["storageClassName"], expected);
        assert_eq!(
            objects[0]["kind"] == "StorageClass" && objects[0]["reclaimPolicy"] == "Delete",
            is_new
        );
    }
    render(
        &spec(
            &format!("{ANSWERED}, storageClasses: [slow]"),
            &operator(""),
        ),
        &[],
    )
    .refuses(&["no StorageClass demo-fast or fast"]);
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
    let names = |list: &str| {
        pod[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["name"])
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names("imagePullSecrets"),
        [
            "shop-web-secret",
            "shop-setup-secret",
            "juju-image-pull-secret"
        ]
    );
    assert_eq!(names("initContainers"), ["juju-pod-init", "setup"]);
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
    let rest = workload("config: {mountPath: /c, files: {a: b}}");
    let has_checksum = |rest: &str, flags| {
        render(&spec(ANSWERED, rest), flags)
            .exits(0)
            .stdout
            .contains("checksum")
    };
    assert!(!has_checksum(&rest, &[]));
    assert!(
        has_checksum(&rest, &["--checksums"])
            && has_checksum(&format!("{rest}transforms: {{checksums: true}}"), &[])
    );
}

#[test]
fn custom_resources_are_labelled_by_scope_even_with_legacy_labels() {
    let labels = |scope| {
        objects(
            "legacyLabels: true",
            &format!("{WIDGET}crds: [{}]", crd(scope)),
        )[1]["metadata"]["labels"]
            .clone()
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
    let webhook = |annotations: &str| {
        format!(
            "kubeVersion: '1.19'\nresources:\n- apiVersion: admissionregistration.k8s.io/v1beta1\n  \
             kind: ValidatingWebhookConfiguration\n  metadata: {{name: guard, annotations: {{{annotations}}}}}\n  \
             webhooks: [{{name: a.example.com, clientConfig: {{service: {{name: a, namespace: demo}}}}}}]"
        )
    };
    let prefixed = objects("", &webhook(""));
    assert_eq!(
        titles(&prefixed),
        ["ValidatingWebhookConfiguration/demo-guard"]
    );
    assert_eq!(prefixed[0]["apiVersion"], "admissionregistration.k8s.io/v1");
    let hook = &prefixed[0]["webhooks"][0];
    assert_eq!(
        [&hook["failurePolicy"], &hook["sideEffects"]],
        ["Ignore", "NoneOnDryRun"]
    );
    assert_eq!(
        objects("", &webhook("model.juju.is/disable-prefix: 'true'"))[0]["metadata"]["name"],
        "guard"
    );
}

#[test]
fn what_juju_or_its_server_would_refuse_is_refused_at_its_line() {
    let restart = "transforms: {patches: [{target: {kind: Deployment}, patch: {spec: {template: {spec: {restartPolicy: Never}}}}}]}";
    for (rest, phrase) in [
        (
            "operator: {image: a, args: [x]}".to_owned(),
            "takes only `image` and `storage`",
        ),
        (
            "operator: {image: a, storage: {size: 1Gi}}".into(),
            "class: with `spec.juju` this key is required",
        ),
        (
            "operator: {image: a, storage: {size: 1, class: c, juju: {provider: tmpfs}}}".into(),
            "Juju decides this",
        ),
        (
            "workload: {containers: [{name: a, image: a}]}".into(),
            "the Service has no ports",
        ),
        (
            WEB.replace(
                "nginx,",
                "nginx, volumeMounts: [{name: juju-data-dir, mountPath: /var/lib/juju}],",
            ),
            "mountPath",
        ),
        (workload("service: {type: ExternalName}"), "externalName"),
        (
            workload("registryCredentials: [{registry: docker.io, username: u, password: p}]"),
            "spelt out",
        ),
        (format!("{WEB}{restart}"), "restartPolicy"),
        (
            format!(
                "{}crds: [{}]",
                WIDGET.replace("name: a", "name: a, namespace: b"),
                crd("Namespaced")
            ),
            "model's namespace",
        ),
    ] {
        render(&spec(ANSWERED, &rest), &[]).refuses(&[phrase, "<stdin>:6:"]);
    }
    render(&spec("appUUID: XYZ", WEB), &[]).refuses(&["eight lower-case hexadecimal digits"]);
    dryrig(
        &["render", "-"],
        app(&spec(ANSWERED, WEB)).replace(", namespace: demo", ""),
    )
    .refuses(&["needs to know the namespace"]);
}
