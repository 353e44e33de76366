//! Warnings about what an App's config points at, and `checksums: false`.

use super::{WEB, app, assert_quiet, assert_reports, message_count, render, web_with};
use crate::support::{Run, dryrig};

const LEFT_BEHIND: &str = "namespace-left-behind";
const NO_CHECKSUM: &str = "config-without-checksum";
const NOT_EXPOSED: &str = "sidecar-port-not-exposed";

#[track_caller]
fn assert_only_warning(run: Run, code: &str, key: &str) -> Run {
    let run = run.exits(0);
    assert_reports(&run, code, key);
    assert_eq!(message_count(&run, "warning"), 1, "{}", run.stderr);
    run
}

/// A workload with a Service, whose container has these further keys.
fn container_with(keys: &str) -> String {
    WEB.replace("image: nginx", &format!("image: nginx, {keys}"))
}

fn with_resource(resource: &str) -> String {
    format!("{WEB}resources:\n- {resource}")
}

fn binding(namespace: &str, account: &str) -> String {
    format!(
        "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: a}}, \
         roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}, \
         subjects: [{{kind: ServiceAccount, name: {account}, namespace: {namespace}}}]}}"
    )
}

#[test]
fn each_spelling_of_the_old_namespace_is_found() {
    let webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}, \
                   webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, \
                   clientConfig: {service: {name: shop, namespace: demo, port: 80}}}]}";
    let peers = "networkPolicy: {ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: demo}}}]}]}";
    for (spec, key) in [
        (
            with_resource(&binding("demo", "shop")),
            "subjects[0].namespace",
        ),
        (with_resource(webhook), "service.namespace"),
        (
            with_resource(
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: demo}}",
            ),
            "metadata.namespace",
        ),
        (
            with_resource("{apiVersion: v1, kind: Namespace, metadata: {name: demo}}"),
            "metadata.name",
        ),
        (
            web_with("annotations: {cert-manager.io/inject-ca-from: demo/cert}"),
            "inject-ca-from",
        ),
        (web_with(peers), "namespaceSelector"),
        (
            container_with("args: ['--db=postgres://db.demo.svc:5432']"),
            "args[0]",
        ),
        (container_with("args: ['http://shop.demo/api']"), "args[0]"),
        (container_with("args: [--namespace, demo]"), "args[1]"),
        (container_with("args: [--watch-namespace=demo]"), "args[0]"),
        (
            container_with("args: [--publish-service=demo/shop]"),
            "args[0]",
        ),
        (
            container_with("args: ['--admin=system:serviceaccount:demo:shop']"),
            "args[0]",
        ),
        (
            container_with("env: [{name: WATCH_NAMESPACE, value: 'a,demo'}]"),
            "env[0].value",
        ),
    ] {
        assert_only_warning(render(&spec, &["-n", "staging"]), LEFT_BEHIND, key);
        assert_quiet(render(&spec, &["-n", "demo"]));
    }
}

#[test]
fn an_environment_leaves_a_namespace_behind_unless_it_names_that_itself() {
    let spec = |changes: &str| {
        let workload = container_with("env: [{name: DB, value: db.demo.svc}]");
        format!("{workload}environments: {{prod: {{metadata: {{namespace: prod}}{changes}}}}}")
    };
    let run = render(&spec(""), &["--env", "prod"]);
    assert_only_warning(run, LEFT_BEHIND, "env[0].value");
    assert_quiet(render(&spec(""), &[]));
    assert_quiet(render(&spec(""), &["--env", "prod", "-n", "demo"]));

    let shared_database = ", spec: {workload: {containers: [{name: web, env: [{name: DB, value: shared.demo.svc}]}]}}";
    assert_quiet(render(&spec(shared_database), &["--env", "prod"]));
}

#[test]
fn the_same_word_elsewhere_is_no_namespace() {
    let keys = "args: [demo, --title=demo, --metrics-namespace=demo, --image=demo/shop, demo.example.com, www.demo, \
                shop.demo.example.com, db.demo-2.svc, db.my-demo.svc], env: [{name: MODE, value: demo}]";
    let spec = container_with(keys).replace("nginx", "demo/shop");
    assert_quiet(render(&spec, &["-n", "staging"]));
}

#[test]
fn in_a_shared_namespace_only_the_apps_own_objects_count() {
    let run = |spec: &str| {
        let config = app(spec).replacen("namespace: demo", "namespace: default", 1);
        dryrig(&["render", "-", "-n", "staging"], config)
    };
    assert_quiet(run(&container_with("args: [kubernetes.default.svc]")));
    assert_quiet(run(&with_resource(&binding("default", "other"))));
    assert_only_warning(
        run(&container_with("args: [shop.default.svc]")),
        LEFT_BEHIND,
        "args[0]",
    );
    assert_only_warning(
        run(&with_resource(&binding("default", "shop"))),
        LEFT_BEHIND,
        "subjects[0]",
    );
}

#[test]
fn a_host_in_a_secret_is_found_and_not_shown() {
    let spec =
        format!("{WEB}secrets: [{{name: db, key: url, value: 'pg://a:hunter2@db.demo.svc/x'}}]");
    let run = assert_only_warning(render(&spec, &["-n", "staging"]), LEFT_BEHIND, "data.url");
    assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
}

/// The App `shop`, which has the Secret `db`, and `worker`, which reads it and has these further lines.
fn two_apps(further: &str) -> String {
    let owner = app("secrets: [{name: db, key: url, value: a}]");
    let reader = app(&format!(
        "{}{further}",
        container_with("envFrom: [{secretRef: {name: db}}]")
    ));
    format!(
        "{owner}---\n{}",
        reader.replace("name: shop", "name: worker")
    )
}

#[test]
fn another_apps_secret_has_no_checksum() {
    let run = dryrig(&["render", "-"], two_apps(""));
    assert_only_warning(run, NO_CHECKSUM, "envFrom[0].secretRef.name").stderr_has(&["\"shop\""]);

    assert_quiet(dryrig(&["render", "-", "--checksums"], two_apps("")));
    let reloaded = two_apps("transforms: {annotations: {reloader.stakater.com/auto: 'true'}}");
    assert_quiet(dryrig(&["render", "-"], reloaded));
}

#[test]
fn checksums_can_be_turned_off() {
    let has_checksum = |transforms: &str, flags: &[&str]| {
        let workload = container_with("envFrom: [{secretRef: {name: db}}]");
        let spec = format!("{workload}secrets: [{{name: db, key: a, value: b}}]\n{transforms}");
        let run = render(&spec, flags).exits(0);
        run.stdout.contains("dryrig/config-checksum")
    };
    let off = "transforms: {checksums: false}";
    assert!(has_checksum("", &[]));
    assert!(has_checksum("transforms: {labels: {a: b}}", &[]));
    assert!(!has_checksum(off, &[]));
    assert!(has_checksum(off, &["--checksums"]));
    assert_quiet(dryrig(&["render", "-"], two_apps(off)));
}

#[test]
fn an_apps_own_checksum_takes_the_place_of_the_flags() {
    let own_config = "secretRef: {name: db}}, {configMapRef: {name: own}";
    let configs =
        two_apps("configMaps: {own: {a: b}}").replace("secretRef: {name: db}", own_config);
    assert_only_warning(
        dryrig(&["render", "-", "--checksums"], configs),
        NO_CHECKSUM,
        "envFrom[0]",
    );
}

#[test]
fn apps_for_different_releases_see_one_another() {
    let service = "resources: [{apiVersion: v1, kind: Service, metadata: {name: front}, \
                   spec: {selector: {app.kubernetes.io/name: shop}, ports: [{port: 80}]}}]";
    let other = app(&format!("kubeVersion: '1.30'\n{WEB}{service}")).replacen(
        "name: shop",
        "name: other",
        1,
    );
    assert_quiet(dryrig(
        &["render", "-"],
        format!("{}---\n{other}", app(WEB)),
    ));
}

const PROXY: &str = "initContainers: [{name: proxy, image: a, restartPolicy: Always, ports: [{name: tls, containerPort: 443}]}]";

#[test]
fn a_native_sidecars_port_is_in_no_service() {
    let run = assert_only_warning(
        render(&web_with(PROXY), &[]),
        NOT_EXPOSED,
        "initContainers[0].ports[0]",
    );
    assert!(!run.stdout.contains("port: 443"), "{}", run.stdout);

    let operator = format!("operator: {{image: a, {PROXY}}}");
    assert_only_warning(render(&operator, &[]), NOT_EXPOSED, "shop-operator");
}

#[test]
fn a_sidecars_port_may_be_listed_or_left_out_on_purpose() {
    for keys in [
        "service: {ports: [{port: 80}]}",
        "service: {enabled: false}",
        "services: {tls: {ports: [{port: 8443, targetPort: tls}]}}",
    ] {
        assert_quiet(render(&web_with(&format!("{PROXY}, {keys}")), &[]));
    }
    assert_quiet(render(
        &web_with(&PROXY.replace("restartPolicy: Always, ", "")),
        &[],
    ));
    assert_quiet(render(
        &format!("{WEB}transforms: {{sidecars: [{{{PROXY}}}]}}"),
        &[],
    ));
}

#[test]
fn render_warns_of_what_validate_finds_and_can_deny_it() {
    let spec = with_resource(
        "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {selector: {matchLabels: {app: shop}}}}",
    );
    assert_only_warning(render(&spec, &[]), "unmatched-selector", "spec.selector")
        .stderr_has(&[":7:"]);
    render(&spec, &["--deny", "unmatched-selector"]).refuses_with("unmatched-selector", &[]);
    render(&web_with(PROXY), &["--deny", NOT_EXPOSED]).refuses_with(NOT_EXPOSED, &[]);
    assert_quiet(render(&web_with(PROXY), &["--allow", NOT_EXPOSED]));
}

#[test]
fn validate_has_the_configs_warnings_in_its_report() {
    let resources = format!("resources: [{}]", binding("demo", "shop"));
    let config = app(&format!("{}{resources}", web_with(PROXY)));
    let run = dryrig(&["validate", "-n", "staging", "-o", "json"], config).exits(0);
    let report = run.json();
    let problems = report["problems"].as_array().unwrap();
    let codes: Vec<_> = problems.iter().map(|problem| &problem["code"]).collect();
    assert_eq!(codes, [NOT_EXPOSED, LEFT_BEHIND]);
    assert_eq!(run.stderr, "");
}
