//! Selectors, autoscalers, webhooks and routes that point at nothing.

use serde_json::{Value, json};

use crate::support::report::{assert_none, assert_only, problems, summaries};
use crate::support::{Scratch, list, parse_yaml};

const WEB: &str = "
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, labels: {team: red}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      initContainers:
      - {name: setup, image: a, ports: [{name: setup, containerPort: 1}]}
      - {name: proxy, image: a, restartPolicy: Always, ports: [{name: tls, containerPort: 8443}]}
      containers:
      - {name: web, image: a, ports: [{name: http, containerPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {scraped: 'yes'}}
spec: {selector: {app: web}, ports: [{name: front, port: 80, targetPort: http}]}
";
const UNMATCHED: &str = "warning unmatched-selector at spec.selector";

/// A document with the name `it`. `api` is its version and kind, with a space between them.
fn object(api: &str, fields: &str) -> String {
    let (version, kind) = api.split_once(' ').unwrap();
    format!("---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: it}}, {fields}}}\n")
}

fn service(selector: &str, port: &str) -> String {
    object(
        "v1 Service",
        &format!("spec: {{selector: {{{selector}}}, ports: [{{port: 80, {port}}}]}}"),
    )
}

fn budget(selector: &str) -> String {
    object(
        "policy/v1 PodDisruptionBudget",
        &format!("spec: {{selector: {selector}}}"),
    )
}

fn monitor(kind: &str, spec: &str) -> String {
    object(
        &format!("monitoring.coreos.com/v1 {kind}"),
        &format!("spec: {{{spec}}}"),
    )
}

fn autoscaler(kind: &str, name: &str) -> String {
    let spec = format!(
        "spec: {{maxReplicas: 2, scaleTargetRef: {{apiVersion: apps/v1, kind: {kind}, name: {name}}}}}"
    );
    object("autoscaling/v2 HorizontalPodAutoscaler", &spec)
}

fn webhook(service: &str) -> String {
    let hook = "name: a.example.com, admissionReviewVersions: [v1], sideEffects: None";
    let fields = format!("webhooks: [{{{hook}, clientConfig: {{service: {{{service}}}}}}}]");
    object(
        "admissionregistration.k8s.io/v1 MutatingWebhookConfiguration",
        &fields,
    )
}

fn ingress(service: &str) -> String {
    object(
        "networking.k8s.io/v1 Ingress",
        &format!("spec: {{defaultBackend: {{service: {{{service}}}}}}}"),
    )
}

fn route(backends: &str) -> String {
    object(
        "gateway.networking.k8s.io/v1 HTTPRoute",
        &format!("spec: {{rules: [{{backendRefs: [{backends}]}}]}}"),
    )
}

#[track_caller]
fn found(flags: &[&str], manifests: &[&str]) -> Vec<Value> {
    let fixed = ["-n", "shop", "--allow", "unchecked-without-crd"];
    problems(&[&fixed, flags].concat(), &manifests.concat())
}

#[track_caller]
fn beside_web(manifests: &str) -> Vec<Value> {
    found(&[], &[WEB, manifests])
}

#[test]
fn a_selector_must_match_a_pod_template() {
    assert_none(&beside_web(&service("app: web, tier: front", "")));
    assert_only(
        &beside_web(&service("app: web, team: red", "")),
        UNMATCHED,
        &["`team`", "`red`"],
    );

    let expression = |operator: &str| {
        budget(&format!(
            "{{matchExpressions: [{{key: tier, {operator}}}]}}"
        ))
    };
    assert_none(&beside_web(&expression(
        "operator: In, values: [back, front]",
    )));
    assert_none(&beside_web(&expression("operator: Exists")));
    assert_only(
        &beside_web(&expression("operator: NotIn, values: [front]")),
        UNMATCHED,
        &[],
    );

    let policy = |selector: &str| {
        object(
            "networking.k8s.io/v1 NetworkPolicy",
            &format!("spec: {{podSelector: {selector}}}"),
        )
    };
    assert_none(&beside_web(&policy("{}")));
    let unmatched = beside_web(&policy("{matchLabels: {app: db}}"));
    assert_only(
        &unmatched,
        "warning unmatched-selector at spec.podSelector",
        &[],
    );
}

#[test]
fn a_match_must_be_in_the_same_namespace() {
    let elsewhere = WEB
        .replace("name: web, labels", "name: web, namespace: other, labels")
        .replace("front}", "back}");
    let problems = found(&[], &[WEB, "---", &elsewhere, &service("tier: back", "")]);
    assert_only(&problems, UNMATCHED, &["another namespace"]);
}

#[test]
fn labels_that_pods_gain_later_may_be_selected() {
    assert_none(&beside_web(&service(
        "app: web, statefulset.kubernetes.io/pod-name: web-0",
        "",
    )));

    let leader = service("app: web, role: leader", "");
    let role = object(
        "rbac.authorization.k8s.io/v1 Role",
        "rules: [{apiGroups: [''], resources: [pods], verbs: [patch]}]",
    );
    assert_only(&beside_web(&leader), UNMATCHED, &[]);
    assert_none(&found(&[], &[WEB, &leader, &role]));
    assert_only(
        &found(&[], &[WEB, &service("app: web, tier: back", ""), &role]),
        UNMATCHED,
        &[],
    );
}

#[test]
fn absence_says_nothing_where_the_pods_may_come_from_elsewhere() {
    let database = object("example.com/v1 Database", "spec: {}");
    let certificate = object("cert-manager.io/v1 Certificate", "spec: {secretName: a}");
    for pointer in [
        service("app: db", ""),
        autoscaler("Deployment", "db"),
        ingress("name: db, port: {number: 80}"),
    ] {
        assert_none(&found(&[], &[&pointer]));
        assert_none(&found(&[], &[WEB, &pointer, &database]));
        assert_none(&problems(
            &["-n", "kube-system"],
            &format!("{WEB}{pointer}"),
        ));
        assert_eq!(
            found(&[], &[WEB, &pointer, &certificate]).len(),
            1,
            "{pointer}"
        );
        assert_eq!(
            problems(&[], &format!("{WEB}{pointer}")).len(),
            1,
            "{pointer}"
        );
    }
    assert_none(&found(&[], &[&webhook("name: db, namespace: shop")]));
}

#[test]
fn an_idle_account_may_be_for_pods_that_a_program_starts() {
    let agent = service("app: agent", "");
    let account = object("v1 ServiceAccount", "");
    let role = object(
        "rbac.authorization.k8s.io/v1 Role",
        "rules: [{apiGroups: [apps], resources: [deployments], verbs: ['*']}]",
    );
    assert_none(&found(&[], &[WEB, &agent, &account, &role]));
    assert_only(&found(&[], &[WEB, &agent, &account]), UNMATCHED, &[]);
    let using = WEB.replace(
        "      containers:",
        "      serviceAccountName: it\n      containers:",
    );
    assert_only(
        &found(&[], &[&using, &agent, &account, &role]),
        UNMATCHED,
        &[],
    );
}

#[test]
fn live_objects_count_unless_the_input_replaces_them() {
    let scratch = Scratch::new();
    let older = WEB
        .replace("name: web, labels", "name: web, namespace: shop, labels")
        .replace("front}", "back}");
    let dump = scratch.write("dump.yaml", older);
    let live = ["--live", dump.as_str()];
    let selecting = service("tier: back", "");
    let pointers = [
        selecting.as_str(),
        &autoscaler("StatefulSet", "web"),
        &webhook("name: web, namespace: shop, port: 80"),
    ];
    assert_none(&found(&live, &pointers));
    assert_only(&found(&live, &[WEB, &selecting]), UNMATCHED, &["dump"]);
}

#[test]
fn a_monitor_must_find_its_target_and_port() {
    let of_services = |labels: &str, port: &str| {
        monitor(
            "ServiceMonitor",
            &format!("selector: {{matchLabels: {{{labels}}}}}, endpoints: [{{port: {port}}}]"),
        )
    };
    assert_none(&beside_web(&of_services("scraped: 'yes'", "front")));
    assert_only(
        &beside_web(&of_services("app: web", "front")),
        UNMATCHED,
        &["Service"],
    );
    let container_port = beside_web(&of_services("scraped: 'yes'", "http"));
    assert_only(
        &container_port,
        "warning missing-port at spec.endpoints[0].port",
        &["front"],
    );

    let of_pods = |further: &str| {
        monitor(
            "PodMonitor",
            &format!("selector: {{matchLabels: {{app: db}}}}, {further}"),
        )
    };
    assert_only(
        &beside_web(&of_pods("namespaceSelector: {matchNames: [shop]}")),
        UNMATCHED,
        &[],
    );
    assert_none(&beside_web(&of_pods(
        "namespaceSelector: {matchNames: [shop, other]}",
    )));
    assert_none(&beside_web(&of_pods("namespaceSelector: {any: true}")));
}

#[test]
fn a_named_target_port_must_be_a_running_containers() {
    let missing = "warning missing-port at spec.ports[0].targetPort";
    let targeting = |port: &str| beside_web(&service("app: web", &format!("targetPort: {port}")));
    assert_none(&targeting("9999"));
    assert_none(&targeting("http-envoy-prom"));
    assert_only(&targeting("web"), missing, &["http, tls"]);
    assert_only(&targeting("setup"), missing, &[]);
    assert_only(&targeting("http, protocol: UDP"), missing, &["UDP"]);

    let spec = "spec: {podSelector: {matchLabels: {app: web}}, ingress: [{ports: [{port: http}, {port: front}]}]}";
    let policy = beside_web(&object("networking.k8s.io/v1 NetworkPolicy", spec));
    assert_only(
        &policy,
        "warning missing-port at spec.ingress[0].ports[1].port",
        &[],
    );
}

#[test]
fn a_service_finds_a_native_sidecars_port_by_name_from_1_33() {
    let by_name = service("app: web", "targetPort: tls");
    assert_none(&found(&["--kube-version", "1.33"], &[WEB, &by_name]));
    let older = found(&["--kube-version", "1.32"], &[WEB, &by_name]);
    assert_only(
        &older,
        "warning sidecar-port-by-name at spec.ports[0].targetPort",
        &["1.33"],
    );
}

#[test]
fn an_autoscaler_needs_its_targets_kind_and_name() {
    assert_none(&beside_web(&autoscaler("StatefulSet", "web")));
    let other_kind = beside_web(&autoscaler("Deployment", "web"));
    assert_only(
        &other_kind,
        "warning missing-scale-target at spec.scaleTargetRef.kind",
        &["StatefulSet"],
    );
    let vertical = object(
        "autoscaling.k8s.io/v1 VerticalPodAutoscaler",
        "spec: {targetRef: {kind: StatefulSet, name: db}}",
    );
    assert_only(
        &beside_web(&vertical),
        "warning missing-scale-target at spec.targetRef.name",
        &["\"db\""],
    );
    let keda = object(
        "keda.sh/v1alpha1 ScaledObject",
        "spec: {scaleTargetRef: {name: web}}",
    );
    assert_only(
        &beside_web(&keda),
        "warning missing-scale-target at spec.scaleTargetRef.kind",
        &["Deployment"],
    );
}

#[test]
fn a_webhook_needs_its_service_and_port() {
    let at = |code: &str, field: &str| {
        format!("warning {code} at webhooks[0].clientConfig.service.{field}")
    };
    let calling = |service: &str| beside_web(&webhook(service));
    assert_none(&calling("name: web, namespace: shop, port: 80"));
    assert_none(&calling("name: policy, namespace: other"));
    assert_only(
        &calling("name: web, namespace: shop"),
        &at("missing-port", "port"),
        &["443", "80 (front)"],
    );
    assert_only(
        &calling("name: wbe, namespace: shop"),
        &at("missing-service", "name"),
        &[],
    );
    assert_only(
        &calling("name: web, namespace: system"),
        &at("missing-service", "namespace"),
        &[],
    );
}

#[test]
fn conversion_and_aggregated_apis_call_services_too() {
    let manifests = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: web, namespace: shop, port: 8080}}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: api, namespace: shop}}
";
    assert_eq!(
        summaries(&beside_web(manifests)),
        [
            "warning missing-port at spec.conversion.webhook.clientConfig.service.port",
            "warning missing-service at spec.service.name",
        ]
    );
}

#[test]
fn an_ingress_and_a_route_go_by_the_services_own_ports() {
    assert_none(&beside_web(&ingress("name: web, port: {name: front}")));
    assert_none(&beside_web(&ingress(
        "name: redirect, port: {name: use-annotation}",
    )));
    let target_port = beside_web(&ingress("name: web, port: {number: 8080}"));
    assert_only(
        &target_port,
        "warning missing-port at spec.defaultBackend.service.port",
        &["8080"],
    );

    let external = object(
        "v1 Service",
        "spec: {type: ExternalName, externalName: example.com, selector: {a: b}}",
    );
    assert_none(&found(
        &[],
        &[WEB, &external, &ingress("name: it, port: {number: 443}")],
    ));

    let fine = "{name: web, port: 80}, {name: a, namespace: other, port: 1}, {group: example.com, kind: Bucket, name: a}";
    assert_none(&beside_web(&route(fine)));
    assert_eq!(
        summaries(&beside_web(&route(
            "{name: web, port: 81}, {name: db, port: 1}, {name: db, port: 2}"
        ))),
        [
            "warning missing-port at spec.rules[0].backendRefs[0].port",
            "warning missing-service at spec.rules[0].backendRefs[1].name",
        ]
    );
}

/// A search that read every pod would give up in a namespace of this size, and so miss the one fault.
#[test]
fn one_fault_is_found_among_thousands_of_pods() {
    let template = parse_yaml(&service("", "")).remove(0);
    let mut objects = Vec::new();
    for number in 0..1500 {
        let name = format!("web-{number}");
        let labels = json!({"shared": "yes", "app": name});
        let mut service = template.clone();
        service["metadata"]["name"] = json!(name);
        service["spec"]["selector"] = labels.clone();
        objects.push(service);
        if number != 700 {
            let spec = json!({"containers": [{"name": "a", "image": "a"}]});
            objects.push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": spec}));
        }
    }
    assert_only(&found(&[], &[&list(&objects)]), UNMATCHED, &["`web-700`"]);
}

/// A pod whose only container has these further fields.
fn pod_with(fields: &str) -> String {
    object(
        "v1 Pod",
        &format!("spec: {{containers: [{{name: a, image: a, {fields}}}]}}"),
    )
}

#[test]
fn a_probe_needs_the_port_that_it_names() {
    let probed = |port: &str| {
        let fields = format!(
            "ports: [{{name: http, containerPort: 80}}], readinessProbe: {{httpGet: {{port: {port}}}}}"
        );
        problems(&[], &pod_with(&fields))
    };
    let expected = "warning missing-port at spec.containers[0].readinessProbe.httpGet.port";
    assert_only(&probed("htp"), expected, &["`http`"]);
    assert_none(&probed("http"));
    assert_none(&probed("8081"));
}

#[test]
fn a_variable_is_filled_in_only_from_earlier_ones() {
    let using = |value: &str, further: &str| {
        let env = format!(
            "[{{name: A, value: a}}, {{name: URL, value: '{value}'}}, {{name: HOST, value: b}}]"
        );
        problems(&[], &pod_with(&format!("env: {env}, {further}")))
    };
    let expected = "warning late-variable at spec.containers[0].env[1].name";
    assert_only(&using("$(A)://$(HOST)", ""), expected, &["HOST"]);
    assert_none(&using("$(A) $$(HOST) $(URL) $(date)", ""));
    assert_none(&using(
        "$(HOST)",
        "envFrom: [{secretRef: {name: a, optional: true}}]",
    ));
}

#[test]
fn a_sub_path_needs_its_key() {
    let mounting = |file: &str| {
        let container = format!(
            "{{name: a, image: a, volumeMounts: [{{name: v, mountPath: /a, subPath: {file}}}]}}"
        );
        let spec = format!(
            "spec: {{containers: [{container}], volumes: [{{name: v, configMap: {{name: it}}}}]}}"
        );
        problems(
            &[],
            &(object("v1 ConfigMap", "data: {a.conf: a}") + &object("v1 Pod", &spec)),
        )
    };
    let expected = "warning missing-referenced-key at spec.volumes[0].configMap.name";
    assert_only(&mounting("b.conf"), expected, &["b.conf"]);
    assert_none(&mounting("a.conf"));
    assert_none(&mounting("..data/a.conf"));
}
