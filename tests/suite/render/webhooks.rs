//! A part's `webhooks`, and `--only`, by which an operator's CRDs are installed first.

use serde_json::{Value, json};

use super::{app, assert_only_error, assert_reports, pod, render, rendered, titles};
use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig, find, list, words};

const FIXTURE: &str = "fixtures/apps/webhook-operator";
const RULES: &str = "rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]";
const CA: &str = r#""-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n""#;
const CRD: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
    metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Namespaced, \
    names: {kind: Widget, plural: widgets}, \
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}";
const OLD_CRD: &str = "{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, \
    metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Namespaced, version: v1, \
    names: {kind: Widget, plural: widgets}, validation: {openAPIV3Schema: {type: object}}}}";

/// An operator with these lines under `webhooks`. The first of them is line 9 of the config.
fn operator(webhooks: &str) -> String {
    let mut spec =
        "operator:\n  image: a\n  ports: [{name: webhook, containerPort: 8443}]\n  webhooks:\n"
            .to_owned();
    for line in webhooks.lines() {
        spec.push_str(&format!("    {line}\n"));
    }
    spec
}

/// As [`operator`], with one validating webhook after those lines.
fn validating(keys: &str) -> String {
    operator(&format!(
        "{keys}\nvalidating: [{{name: v.example.com, {RULES}}}]"
    ))
}

fn converting(key: &str, crd: &str, settings: &str) -> String {
    let conversion = format!("conversion: {{crds: [widgets.example.com]{settings}}}");
    format!("{}{key}: [{crd}]", operator(&conversion))
}

fn configuration(objects: &[Value]) -> &Value {
    find(
        objects,
        "ValidatingWebhookConfiguration",
        "demo.shop-operator",
    )
}

fn operator_pod(objects: &[Value]) -> &Value {
    pod(find(objects, "StatefulSet", "shop-operator"))
}

#[test]
fn the_service_certificate_mount_and_configuration_agree_in_any_namespace() {
    let run = render(&validating(""), &["-n", "other"]).exits(0);
    assert_eq!(run.stderr, "");
    assert!(!run.stdout.contains("demo"), "{}", run.stdout);
    let objects = run.objects();

    let service = find(&objects, "Service", "shop-operator-webhook");
    let controller = find(&objects, "StatefulSet", "shop-operator");
    assert_eq!(
        service["spec"]["selector"],
        controller["spec"]["selector"]["matchLabels"]
    );
    assert_eq!(
        service["spec"]["ports"],
        json!([{"name": "webhook", "port": 443, "targetPort": "webhook"}])
    );

    let certificate = &find(&objects, "Certificate", "shop-operator-webhook-cert")["spec"];
    assert_eq!(
        certificate["dnsNames"][1],
        "shop-operator-webhook.other.svc"
    );
    find(
        &objects,
        "Issuer",
        certificate["issuerRef"]["name"].as_str().unwrap(),
    );
    assert_eq!(
        pod(controller)["volumes"][0]["secret"]["secretName"],
        certificate["secretName"]
    );
    assert_eq!(
        pod(controller)["containers"][0]["volumeMounts"][0]["mountPath"],
        "/tmp/k8s-webhook-server/serving-certs"
    );

    let configuration = find(
        &objects,
        "ValidatingWebhookConfiguration",
        "other.shop-operator",
    );
    assert_eq!(
        configuration["metadata"]["annotations"],
        json!({"cert-manager.io/inject-ca-from": "other/shop-operator-webhook-cert"})
    );
    let webhook = &configuration["webhooks"][0];
    assert_eq!(
        webhook["clientConfig"],
        json!({"service": {"name": "shop-operator-webhook", "namespace": "other", "port": 443}})
    );
    assert_eq!(webhook["sideEffects"], "None");
    assert_eq!(webhook["admissionReviewVersions"], json!(["v1"]));
}

#[test]
fn two_installs_never_share_a_configuration() {
    let last_title = |namespace: &str, name: &str| {
        let config = app(&validating("")).replace("shop", name);
        let objects = dryrig(&["render", "-", "-n", namespace], config)
            .exits(0)
            .objects();
        titles(&objects).pop().unwrap()
    };
    assert_ne!(last_title("a", "b-c"), last_title("a-b", "c"));
    let long = "long".repeat(62);
    assert_ne!(
        last_title("a", &format!("{long}x")),
        last_title("a", &format!("{long}y"))
    );
}

#[test]
fn a_common_name_fits_in_a_certificate() {
    let objects = rendered(&validating(""), &["-n", &"n".repeat(63)]);
    let certificate = find(&objects, "Certificate", "shop-operator-webhook-cert");
    assert_eq!(certificate["spec"]["commonName"], "shop-operator-webhook");
}

#[test]
fn kubernetes_own_fields_pass_through() {
    let fields = json!({
        "name": "m.example.com",
        "admissionReviewVersions": ["v1", "v1beta1"],
        "failurePolicy": "Ignore",
        "matchConditions": [{"name": "named", "expression": "object.metadata.name != ''"}],
        "matchPolicy": "Exact",
        "namespaceSelector": {"matchLabels": {"a": "b"}},
        "objectSelector": {"matchLabels": {"c": "d"}},
        "reinvocationPolicy": "IfNeeded",
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        "sideEffects": "NoneOnDryRun",
        "timeoutSeconds": 3,
    });
    let objects = rendered(&operator(&format!("mutating: [{fields}]")), &[]);
    let mut webhook = find(
        &objects,
        "MutatingWebhookConfiguration",
        "demo.shop-operator",
    )["webhooks"][0]
        .clone();
    webhook
        .as_object_mut()
        .unwrap()
        .shift_remove("clientConfig")
        .unwrap();
    assert_eq!(webhook, fields);
}

#[test]
fn the_container_with_the_port_mounts_the_certificate() {
    let mounts = |keys: &str| {
        let spec = format!(
            "workloads: {{guard: {{containers: [{{name: a, image: a}}, \
             {{name: b, image: b, ports: [{{containerPort: 9443}}]}}], \
             webhooks: {{{keys}validating: [{{name: v.example.com, {RULES}}}]}}}}}}"
        );
        let objects = rendered(&spec, &[]);
        let containers = &pod(find(&objects, "Deployment", "shop-guard"))["containers"];
        [0, 1].map(|index| containers[index]["volumeMounts"][0]["mountPath"].clone())
    };
    assert_eq!(mounts("mountPath: /tls, "), [Value::Null, json!("/tls")]);
    assert_eq!(
        mounts("mountPath: /tls, containers: [a], "),
        [json!("/tls"), Value::Null]
    );
}

#[test]
fn openshift_issues_the_certificate_for_the_service() {
    let run = render(&validating("certificate: openshift"), &[]).exits(0);
    assert_eq!(run.stderr, "");
    assert!(!run.stdout.contains("cert-manager"));
    let objects = run.objects();
    let service = find(&objects, "Service", "shop-operator-webhook");
    assert_eq!(
        service["metadata"]["annotations"]["service.beta.openshift.io/serving-cert-secret-name"],
        operator_pod(&objects)["volumes"][0]["secret"]["secretName"]
    );
    assert_eq!(
        configuration(&objects)["metadata"]["annotations"],
        json!({"service.beta.openshift.io/inject-cabundle": "true"})
    );
}

#[test]
fn an_issuer_or_a_secret_may_be_ones_own() {
    let issuer = "certificate: {issuerRef: {kind: ClusterIssuer, name: company}}";
    let objects = rendered(&validating(issuer), &[]);
    assert!(objects.iter().all(|object| object["kind"] != "Issuer"));
    assert_eq!(
        find(&objects, "Certificate", "shop-operator-webhook-cert")["spec"]["issuerRef"],
        json!({"kind": "ClusterIssuer", "name": "company"})
    );

    let secret = format!("certificate: {{secret: tls, caBundle: {CA}}}");
    let run = render(&validating(&secret), &[]).exits(0);
    assert!(!run.stdout.contains("cert-manager"));
    let objects = run.objects();
    assert_eq!(
        operator_pod(&objects)["volumes"][0]["secret"]["secretName"],
        "tls"
    );
    assert_eq!(
        configuration(&objects)["webhooks"][0]["clientConfig"]["caBundle"],
        "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCkFBQUEKLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo="
    );
}

#[test]
fn conversion_is_written_in_the_form_that_the_target_serves() {
    let service = json!({"name": "shop-operator-webhook", "namespace": "demo", "path": "/convert", "port": 443});
    for key in ["crds", "resources"] {
        for crd in [CRD, OLD_CRD] {
            let crd = rendered(&converting(key, crd, ""), &[]).remove(0);
            let webhook =
                json!({"clientConfig": {"service": service}, "conversionReviewVersions": ["v1"]});
            assert_eq!(
                crd["spec"]["conversion"],
                json!({"strategy": "Webhook", "webhook": webhook})
            );
            assert_eq!(
                crd["metadata"]["annotations"]["cert-manager.io/inject-ca-from"],
                "demo/shop-operator-webhook-cert"
            );
        }
    }
    let old_target = ["--kube-version", "1.21"];
    let pruning = OLD_CRD.replace("version: v1,", "version: v1, preserveUnknownFields: false,");
    let crd = rendered(&converting("crds", &pruning, ""), &old_target).remove(0);
    assert_eq!(
        crd["spec"]["conversion"]["webhookClientConfig"]["service"],
        service
    );
    let preserving = render(&converting("crds", OLD_CRD, ""), &old_target);
    assert_only_error(
        preserving,
        "conversion-without-pruning",
        "preserveUnknownFields",
    );
}

#[test]
fn a_fault_is_reported_at_its_line() {
    let webhook =
        |keys: &str| operator(&format!("validating:\n  - {{name: v.example.com, {keys}}}"));
    let private_key = CA.replace("CERTIFICATE", "PRIVATE KEY");
    let cases = [
        (validating("port: webhok"), "unknown-webhook-port", 9),
        (validating("port: 70000"), "out-of-range", 9),
        (
            validating("containers: [missing]"),
            "unknown-mount-container",
            9,
        ),
        (
            validating("certificate: certmanager"),
            "invalid-config-value",
            9,
        ),
        (
            validating("certificate: {secret: tls}"),
            "unusable-webhook-certificate",
            9,
        ),
        (
            validating("certificate: {secret: tls, caBundle: AAAA}"),
            "unusable-webhook-certificate",
            9,
        ),
        (
            validating(&format!(
                "certificate: {{secret: tls, caBundle: {private_key}}}"
            )),
            "unusable-webhook-certificate",
            9,
        ),
        (operator("port: webhook"), "empty-app-value", 8),
        (webhook("rules: []"), "invalid-config-value", 10),
        (
            webhook(&format!("timeoutSeconds: 31, {RULES}")),
            "out-of-range",
            10,
        ),
        (
            webhook(&format!("path: validate, {RULES}")),
            "wrong-format",
            10,
        ),
        (
            webhook(&format!("reinvocationPolicy: Never, {RULES}")),
            "unknown-field",
            10,
        ),
        (
            converting("externalCrds", CRD, ""),
            "unknown-conversion-crd",
            9,
        ),
        (
            converting("crds", CRD, ", path: convert"),
            "wrong-format",
            9,
        ),
    ];
    for (spec, code, line) in cases {
        assert_only_error(render(&spec, &[]), code, "").stderr_has(&[&format!("<stdin>:{line}:")]);
    }
}

#[test]
fn webhooks_need_a_namespace_and_pods_that_stay() {
    let config = app(&validating("")).replace(", namespace: demo", "");
    assert_only_error(
        dryrig(&["render", "-"], config),
        "app-needs-namespace",
        "webhooks",
    );
    let job = "workload: {type: job, containers: [{name: a, image: a}], webhooks: {}}";
    assert_only_error(render(job, &[]), "inapplicable-app-key", "webhooks");
}

#[test]
fn a_webhook_that_guards_its_own_pods_is_a_warning() {
    let on_pods = validating("")
        .replace("[example.com]", "['']")
        .replace("widgets", "pods");
    assert_reports(
        &render(&on_pods, &[]).exits(0),
        "webhook-guards-itself",
        "rules[0]",
    );
    let lenient = on_pods.replace("rules:", "failurePolicy: Ignore, rules:");
    assert_eq!(render(&lenient, &[]).exits(0).stderr, "");
}

fn with_resource() -> String {
    format!(
        "crds: [{CRD}]\nresources: [{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: first}}}}]"
    )
}

#[test]
fn only_splits_the_output_and_never_empties_it() {
    let spec = with_resource();
    let crds = rendered(&spec, &["--only", "crds"]);
    let rest = rendered(&spec, &["--only", "rest"]);
    assert_eq!(
        titles(&crds),
        ["CustomResourceDefinition/widgets.example.com"]
    );
    assert_eq!([crds, rest].concat(), rendered(&spec, &[]));

    assert_only_error(render(super::WEB, &["--only", "crds"]), "no-objects", "");
    assert_only_error(
        render(&format!("crds: [{CRD}]"), &["--only", "rest"]),
        "no-objects",
        "",
    );
    let faulty_rest = spec.replace("first", "First");
    assert_only_error(
        render(&faulty_rest, &["--only", "crds"]),
        "wrong-format",
        "metadata.name",
    );
    let scratch = Scratch::new();
    render(
        &spec,
        &["--only", "crds", "--out-dir", &scratch.path("out")],
    )
    .refuses(&["--out-dir"]);
}

#[test]
fn a_missing_default_config_suggests_init() {
    let run = Scratch::new().dryrig("render", "");
    assert_only_error(run, "cannot-read", "dryrig.yaml").stderr_has(&["dryrig init"]);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn a_fresh_cluster_takes_a_crd_and_its_resources_only_in_two_steps() {
    let cluster = Cluster::start();
    cluster.create_namespace("demo");
    let apply = words("apply -f -");
    let printed = |flags: &[&str]| render(&with_resource(), flags).exits(0).stdout;

    // The failed attempt leaves its CRD behind, so it gets a group of its own.
    let at_once = printed(&[]).replace("example.com", "example.org");
    cluster
        .kubectl(&apply, at_once)
        .exits(1)
        .stderr_has(&["no matches for kind"]);

    let crds = printed(&["--only", "crds"]);
    cluster.apply(&crds, &[]);
    cluster
        .kubectl(&apply, printed(&["--only", "rest"]))
        .exits(0);
    cluster
        .kubectl(&words("get widgets.example.com first -n demo"), "")
        .exits(0);
}

/// Whether the server lets an account do something, such as `list pods -n demo`.
pub fn may(cluster: &Cluster, namespace: &str, account: &str, request: &str) -> bool {
    let question = format!("auth can-i {request} --as system:serviceaccount:{namespace}:{account}");
    // The authoriser learns of a new role a moment after it is stored.
    (0..5).any(|_| cluster.kubectl(&words(&question), "").succeeded())
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_webhook_operator_installs_in_a_restricted_namespace_with_its_rights() {
    let cluster = Cluster::start();
    cluster.install_stand_in_crds();
    cluster.create_namespace("widgets");
    let restrict = "label namespace widgets pod-security.kubernetes.io/enforce=restricted";
    cluster.kubectl(&words(restrict), "").exits(0);
    let run = dryrig(&["render", FIXTURE, "-n", "widgets"], "").exits(0);
    assert_eq!(run.stderr, "");
    cluster.apply(&run.stdout, &[]);

    // No controller runs here, so the pod that the Deployment would make is made by hand.
    let objects = run.objects();
    let mut own_pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "probe", "namespace": "widgets"},
        "spec": pod(find(&objects, "Deployment", "widget-operator")),
    });
    let try_out = |object: &Value| -> Run {
        cluster.kubectl(
            &words("create --dry-run=server -f -"),
            list(std::slice::from_ref(object)),
        )
    };
    try_out(&own_pod).exits(0);
    own_pod["spec"]["securityContext"].take();
    own_pod["spec"]["containers"][0]["securityContext"].take();
    try_out(&own_pod).exits(1).stderr_has(&["PodSecurity"]);

    let operator_may = |request| may(&cluster, "widgets", "widget-operator", request);
    assert!(operator_may("update leases.coordination.k8s.io -n widgets"));
    assert!(operator_may("watch widgets.example.com -A"));
    assert!(operator_may("create tokenreviews.authentication.k8s.io -A"));
    assert!(!operator_may(
        "update leases.coordination.k8s.io -n default"
    ));
    assert!(!operator_may("get secrets -n widgets"));
}
