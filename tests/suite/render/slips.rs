//! Configs that a server accepts, and that would not do what they seem to say.

use super::{WEB, app, assert_only_error, assert_reports, render, rendered, titles, web_with};

const WEBHOOK: &str = "validating: [{name: v.example.com, path: /v, \
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]}]";

#[track_caller]
fn assert_warns(spec: &str, code: &str, key: &str) {
    assert_reports(&render(spec, &[]).exits(0), code, key);
}

#[track_caller]
fn assert_quiet(spec: &str) {
    super::assert_quiet(render(spec, &[]));
}

fn webhook_operator(port: u16, keys: &str) -> String {
    format!(
        "operator: {{image: a, ports: [{{name: tls, containerPort: {port}}}], webhooks: {{{WEBHOOK}}}, {keys}}}"
    )
}

#[test]
fn a_number_must_be_among_the_ports_that_the_pods_list() {
    assert_warns(
        &web_with("service: {ports: [{port: 8080}]}"),
        "unlisted-port",
        "targetPort",
    );
    assert_warns(&webhook_operator(8443, ""), "unlisted-port", "9443");
    assert_quiet(&webhook_operator(9443, ""));
    assert_quiet("workload: {containers: [{name: a, image: a}], service: {ports: [{port: 80}]}}");

    let allowing = |port: u16| {
        web_with(&format!(
            "service: {{ports: [{{port: 8080, targetPort: 80}}]}}, networkPolicy: {{ingress: [{{ports: [{{port: {port}}}]}}]}}"
        ))
    };
    assert_warns(&allowing(8080), "unlisted-port", "ingress[0].ports[0]");
    assert_quiet(&allowing(80));
    assert_quiet(&allowing(15020));
}

#[test]
fn a_policy_must_let_the_api_server_reach_the_webhooks() {
    let guarded = |policy: &str| webhook_operator(9443, &format!("networkPolicy: {{{policy}}}"));
    assert_warns(&guarded(""), "webhook-blocked", "9443");
    assert_warns(
        &guarded("ingress: [{ports: [{port: 8080}]}]"),
        "webhook-blocked",
        "9443",
    );
    for policy in [
        "ingress: [{}]",
        "ingress: [{ports: [{port: 9443}]}]",
        "ingress: [{ports: [{port: tls}]}]",
        "ingress: [{ports: [{port: 9000, endPort: 9999}]}]",
        "policyTypes: [Egress]",
    ] {
        assert_quiet(&guarded(policy));
    }
    let other = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: all}, spec: {podSelector: {}, ingress: [{}]}}";
    assert_quiet(&format!("{}\nresources: [{other}]", guarded("")));
}

#[test]
fn a_policy_that_would_protect_nothing_is_reported() {
    let blank = "workload:\n  containers: [{name: a, image: a}]\n  networkPolicy:";
    assert_only_error(render(blank, &[]), "empty-app-value", "networkPolicy");
    let with_defaults = format!("defaults: {{container: {{image: a}}}}\n{blank}");
    assert_only_error(
        render(&with_defaults, &[]),
        "empty-app-value",
        "networkPolicy",
    );
    assert_quiet(&format!("{blank} null"));

    for keys in ["egress: []", "egress: [{}], policyTypes: [Ingress]"] {
        let spec = web_with(&format!("networkPolicy: {{{keys}}}"));
        assert_warns(&spec, "egress-not-enforced", "egress");
    }
    assert_quiet(&web_with(
        "networkPolicy: {egress: [], policyTypes: [Egress]}",
    ));
    assert_quiet(&web_with("networkPolicy: {egress: [{}]}"));
}

#[test]
fn a_job_runs_again_for_its_own_files_and_not_for_shared_ones() {
    let job = |own: &str, shared: &str| {
        let spec = format!(
            "configMaps: {{shared: {{A: {shared}}}}}
workload:
  type: job
  containers: [{{name: a, image: a}}]
  config: [{{files: {{up.sql: {own}}}, mountPath: /own}}, {{configMap: shared, mountPath: /shared}}]"
        );
        titles(&rendered(&spec, &[])).pop().unwrap()
    };
    assert!(job("a", "a").starts_with("Job/"));
    assert_ne!(job("a", "a"), job("b", "a"));
    assert_eq!(job("a", "a"), job("a", "b"));
}

#[test]
fn an_unlikely_mount_gets_a_warning() {
    let mounted = |keys: &str| web_with(&format!("config: {{files: {{a.conf: a}}, {keys}}}"));
    assert_warns(
        &mounted("mountPath: /etc/a.conf, subPath: true"),
        "unlikely-mount",
        "subPath",
    );
    assert_warns(
        &mounted("mountPath: /etc/a, mode: 444"),
        "unlikely-mount",
        "mode",
    );
    assert_quiet(&mounted("mountPath: /etc, subPath: true, mode: 0444"));
}

#[test]
fn http_needs_a_tcp_port_and_a_route_names_it() {
    let dns_first = |keys: &str| {
        web_with(keys).replace("ports: [", "ports: [{containerPort: 53, protocol: UDP}, ")
    };
    assert_warns(
        &dns_first("ingress: {host: a.example.com}"),
        "backend-not-tcp",
        "ingress.port",
    );
    assert_quiet(&dns_first("ingress: {host: a.example.com, port: 80}"));

    let route =
        web_with("route: {parentRefs: [{name: a}], rules: [{backendRefs: [{name: shop}]}]}");
    assert_only_error(
        render(&route, &[]),
        "missing-config-key",
        "backendRefs[0].port",
    );
}

#[test]
fn an_accounts_settings_must_be_able_to_take_effect() {
    let existing = web_with("serviceAccount: {name: a, create: false, annotations: {a: b}}");
    assert_only_error(
        render(&existing, &[]),
        "inapplicable-app-key",
        "annotations",
    );

    let elector = |keys: &str| {
        web_with(&format!(
            "leaderElection: true, serviceAccount: {{automountServiceAccountToken: false}}, {keys}"
        ))
    };
    assert_warns(&elector(""), "rights-without-token", "spec.workload");
    assert_quiet(&elector("pod: {automountServiceAccountToken: true}"));
    assert_quiet(&elector(
        "volumes: [{name: a, projected: {sources: [{serviceAccountToken: {path: a}}]}}]",
    ));
}

#[test]
fn a_column_counts_from_the_start_of_the_line_however_little_of_it_is_shown() {
    let long_image = "a".repeat(200);
    let spec = WEB.replace("nginx", &format!("{long_image}, tty: often"));
    let column = app(&spec).lines().last().unwrap().find("tty").unwrap() + 1;
    render(&spec, &[]).refuses(&[&format!("<stdin>:5:{column}\n")]);
}
