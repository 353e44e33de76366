//! OLM bundles.

use serde_json::{Value, json};

use super::webhooks::may;
use super::{app, assert_only_error, assert_refuses, assert_reports, names_in, pod, titles};
use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig, find, fixture, repository, words};

const FIXTURE: &str = "fixtures/bundles/cache-operator";
const CSV: &str = "manifests/cache-operator.clusterserviceversion.yaml";
const CRD: &str = "manifests/caches.crd.yaml";
const SERVICE: &str = "manifests/metrics.service.yaml";
const ANNOTATIONS: &str = "metadata/annotations.yaml";
const WEBHOOK: &str = "validate.caches.example.com";

/// A copy of the fixture in the folder `bundle`, to change.
struct BundleCopy(Scratch);

impl BundleCopy {
    fn new() -> Self {
        let copy = Self(Scratch::new());
        for file in [CSV, CRD, SERVICE, ANNOTATIONS] {
            copy.write(file, &original(file));
        }
        copy
    }

    fn write(&self, file: &str, content: &str) {
        self.0.write(&format!("bundle/{file}"), content);
    }

    fn with(self, file: &str, content: &str) -> Self {
        self.write(file, content);
        self
    }

    #[track_caller]
    fn replacing(self, file: &str, old: &str, new: &str) -> Self {
        let text = self.0.read(&format!("bundle/{file}"));
        assert!(text.contains(old), "{file} has no `{old}`");
        self.with(file, &text.replace(old, new))
    }

    fn without_mode(self, mode: &str) -> Self {
        self.replacing(
            CSV,
            &format!("{mode}, supported: true"),
            &format!("{mode}, supported: false"),
        )
    }

    /// Makes its webhook one that converts these CRDs.
    fn converting(self, crds: &str) -> Self {
        let definition = format!("ConversionWebhook\n      conversionCRDs: {crds}");
        self.replacing(CSV, "ValidatingAdmissionWebhook", &definition)
    }

    fn for_all_namespaces_only(self) -> Self {
        self.without_mode("OwnNamespace")
            .without_mode("SingleNamespace")
            .without_mode("MultiNamespace")
    }

    fn render(&self, flags: &str) -> Run {
        self.0
            .dryrig(format!("render bundle -n ops {flags}").trim_end(), "")
    }

    /// Renders an App with these further keys under `bundle`, which start in line 7.
    fn render_app(&self, keys: &str, flags: &str) -> Run {
        let indented: Vec<String> = keys.lines().map(|line| format!("  {line}\n")).collect();
        self.0.write(
            "app/dryrig.yaml",
            app(&format!(
                "bundle:\n  path: ../bundle\n{}",
                indented.concat()
            )),
        );
        self.0.dryrig(format!("render app {flags}").trim_end(), "")
    }

    /// The place of the first line of a file that holds this text, as messages give it.
    #[track_caller]
    fn place_of(&self, file: &str, text: &str) -> String {
        let content = self.0.read(&format!("bundle/{file}"));
        let index = content
            .lines()
            .position(|line| line.contains(text))
            .unwrap();
        format!("bundle/{file}:{}:", index + 1)
    }
}

fn original(file: &str) -> String {
    fixture(&format!("bundles/cache-operator/{file}"))
}

fn of_kind<'o>(objects: &'o [Value], kind: &str) -> Vec<&'o Value> {
    objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .collect()
}

fn deployment(objects: &[Value]) -> &Value {
    find(objects, "Deployment", "cache-operator")
}

fn pod_annotations(objects: &[Value]) -> &Value {
    &deployment(objects)["spec"]["template"]["metadata"]["annotations"]
}

#[test]
fn the_fixture_renders_to_its_snapshot() {
    let run = dryrig(&["render", FIXTURE, "-n", "ops"], "").exits(0);
    assert_eq!(run.stderr, "");
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!("cache-operator", run.stdout));
}

#[test]
fn the_older_layout_gives_the_same_bytes() {
    let scratch = Scratch::new();
    for file in [CSV, CRD, SERVICE] {
        scratch.write(&file.replace("manifests", "flat"), original(file));
    }
    scratch.write("flat/cache.package.yaml", "packageName: cache-operator\n");
    let flat = scratch.dryrig("render flat -n ops", "").exits(0);
    assert_eq!(flat.stdout, BundleCopy::new().render("").exits(0).stdout);
}

#[test]
fn permissions_follow_the_watched_namespaces() {
    let bundle = BundleCopy::new();
    let all = bundle.render("").exits(0).objects();
    assert_eq!(all, bundle.render("--watch all").exits(0).objects());
    assert!(of_kind(&all, "Role").is_empty());
    assert_eq!(
        of_kind(&all, "ClusterRole")[1]["rules"][1]["resources"],
        json!(["namespaces"])
    );
    assert_eq!(pod_annotations(&all)["olm.targetNamespaces"], "");

    let two = bundle.render("--watch b,a").exits(0).objects();
    assert_eq!(of_kind(&two, "ClusterRole").len(), 1);
    for (binding, namespace) in of_kind(&two, "RoleBinding").iter().zip(["a", "b"]) {
        assert_eq!(binding["metadata"]["namespace"], namespace);
        assert_eq!(binding["subjects"][0]["namespace"], "ops");
    }
    assert_eq!(of_kind(&two, "Role").len(), 2);
    assert_eq!(pod_annotations(&two)["olm.targetNamespaces"], "a,b");
    let webhook = &find(&two, "ValidatingWebhookConfiguration", WEBHOOK)["webhooks"][0];
    assert_eq!(
        webhook["namespaceSelector"]["matchExpressions"][0]["values"],
        json!(["a", "b"])
    );

    let own = bundle.render("--watch own").exits(0).objects();
    assert_eq!(pod_annotations(&own)["olm.targetNamespaces"], "ops");
    assert_eq!(
        bundle
            .without_mode("AllNamespaces")
            .render("")
            .exits(0)
            .objects(),
        own
    );
}

#[test]
fn each_way_to_watch_needs_its_install_mode() {
    for (mode, watch) in [
        ("AllNamespaces", "all"),
        ("OwnNamespace", "ops"),
        ("OwnNamespace", "ops,a"),
        ("SingleNamespace", "a"),
        ("MultiNamespace", "a,b"),
    ] {
        let bundle = BundleCopy::new().without_mode(mode);
        assert_only_error(
            bundle.render(&format!("--watch {watch}")),
            "unsupported-watch",
            mode,
        )
        .stderr_has(&[&bundle.place_of(CSV, "installModes")]);
    }
    BundleCopy::new()
        .render("--watch Not_A_Name")
        .refuses(&["--watch"]);
}

#[test]
fn the_flag_overrides_the_key_and_needs_a_bundle() {
    let bundle = BundleCopy::new();
    let watched = |keys, flags| {
        let objects = bundle.render_app(keys, flags).exits(0).objects();
        pod_annotations(&objects)["olm.targetNamespaces"].clone()
    };
    assert_eq!(watched("watch: own", "-n other"), "other");
    assert_eq!(watched("watch: [all]", ""), "all");
    assert_eq!(watched("watch: [a]", "--watch b"), "b");
    let in_list = bundle.render_app("watch: [all]", "").exits(0);
    assert_eq!(in_list.count_of("watch-word-in-list"), 1);
    assert_only_error(
        bundle.render_app("watch: []", ""),
        "invalid-config-value",
        "watch",
    );
    assert_only_error(
        super::render(super::WEB, &["--watch", "a"]),
        "watch-without-bundle",
        "",
    );
}

/// The hash is what `sha224sum` gives for the entry's JSON and a newline, in base 36.
#[test]
fn a_role_is_named_as_olm_names_it() {
    let objects = BundleCopy::new().render("").exits(0).objects();
    assert_eq!(
        of_kind(&objects, "ClusterRole")[0]["metadata"]["name"],
        "cache-operator.v1.-36brymagu5b7tjv4peojk9mlg8y7w810y53yxjv2uthp"
    );
}

#[test]
fn an_account_is_rendered_once_and_the_default_one_never() {
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: cache-operator, labels: {own: label}}}";
    let objects = BundleCopy::new()
        .with("manifests/account.yaml", account)
        .render("")
        .exits(0)
        .objects();
    assert_eq!(of_kind(&objects, "ServiceAccount").len(), 1);
    assert_eq!(
        of_kind(&objects, "ServiceAccount")[0]["metadata"]["labels"]["own"],
        "label"
    );

    let unnamed = BundleCopy::new().replacing(
        CSV,
        "serviceAccountName: cache-operator",
        "serviceAccountName: ''",
    );
    let objects = unnamed.render("").exits(0).objects();
    assert!(of_kind(&objects, "ServiceAccount").is_empty());
    assert_eq!(
        of_kind(&objects, "ClusterRoleBinding")[0]["subjects"][0]["name"],
        "default"
    );
}

#[test]
fn pods_get_the_annotations_and_properties_of_the_bundle() {
    let own =
        "certified: false\n    shared: csv\n    olm.properties: '[{\"type\":\"a\",\"value\":1}]'";
    let bundle = BundleCopy::new()
        .replacing(CSV, "capabilities: Basic Install", own)
        .replacing(
            CSV,
            "                labels:",
            "                annotations: {shared: pod}\n                labels:",
        )
        .with(
            "metadata/properties.yaml",
            "properties: [{type: b, value: {z: '<', a: 2}}]",
        );
    assert_eq!(
        *pod_annotations(&bundle.render("").exits(0).objects()),
        json!({
            "certified": "false",
            "olm.operatorNamespace": "ops",
            "olm.properties": r#"[{"type":"a","value":1},{"type":"b","value":{"a":2,"z":"\u003c"}}]"#,
            "olm.targetNamespaces": "",
            "shared": "pod",
        })
    );
}

#[test]
fn unknown_fields_are_dropped_with_a_warning_at_their_line() {
    let bundle = BundleCopy::new()
        .replacing(CSV, "verbs: [list]", "verbs: [list], inRule: 1")
        .replacing(
            CSV,
            "{containerPort: 8080}",
            "{containerPort: 8080, inPod: 1}",
        )
        .replacing(
            CSV,
            "operations: [UPDATE]",
            "operations: [UPDATE], inWebhook: 1",
        )
        .replacing(SERVICE, "  selector:", "  inManifest: 1\n  selector:");
    let run = bundle.render("").exits(0);
    assert_eq!(run.stdout, BundleCopy::new().render("").stdout);
    for (file, field) in [
        (CSV, "inRule"),
        (CSV, "inPod"),
        (CSV, "inWebhook"),
        (SERVICE, "inManifest"),
    ] {
        assert_reports(&run, "bundle-field-dropped", field);
        assert!(
            run.stderr.contains(&bundle.place_of(file, field)),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn other_manifests_get_the_namespace_that_their_kind_needs() {
    let manifests = "
{apiVersion: monitoring.coreos.com/v1, kind: PrometheusRule, metadata: {name: a, namespace: x}}
---
{apiVersion: console.openshift.io/v1, kind: ConsoleLink, metadata: {name: a, namespace: x}}
---
{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: a, namespace: x}}
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: ClusterRoleBinding
metadata: {name: a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: cache-operator}, {kind: ServiceAccount, name: cache-operator, namespace: x}]";
    let bundle = BundleCopy::new().with("manifests/more.yaml", &format!("---{manifests}"));
    let run = bundle.render("").exits(0);
    let objects = run.objects();
    let namespace_of = |kind| &find(&objects, kind, "a")["metadata"]["namespace"];
    assert_eq!(namespace_of("PrometheusRule"), "ops");
    assert_eq!(*namespace_of("ConsoleLink"), Value::Null);
    assert_eq!(namespace_of("VerticalPodAutoscaler"), "x");
    assert_eq!(
        find(&objects, "ClusterRoleBinding", "a")["subjects"][0]["namespace"],
        "ops"
    );
    assert_reports(&run, "bundle-binds-elsewhere", "subjects[1]");
}

#[test]
fn the_certificate_displaces_the_bundles_own_volume_and_service() {
    let mounts = "volumeMounts: [{name: old, mountPath: /tmp/k8s-webhook-server/serving-certs}, {name: kept, mountPath: /k}]";
    let volumes = "volumes:\n                  - {name: old, emptyDir: {}}\n                  - {name: kept, secret: {secretName: absent}}";
    let bundle = BundleCopy::new()
        .replacing(CSV, "env:", &format!("{mounts}\n                    env:"))
        .replacing(
            CSV,
            "containers:",
            &format!("{volumes}\n                containers:"),
        )
        .replacing(SERVICE, "cache-operator-metrics", "cache-operator-service");
    let run = bundle
        .render("")
        .exits(0)
        .stderr_has(&[&bundle.place_of(CSV, "absent")]);
    assert_reports(&run, "bundle-manifest-replaced", "cache-operator-service");
    let objects = run.objects();
    let pod = pod(deployment(&objects));
    let expected = ["kept", "webhook-cert", "apiservice-cert"];
    assert_eq!(names_in(&pod["volumes"]), expected);
    assert_eq!(names_in(&pod["containers"][0]["volumeMounts"]), expected);
    assert_eq!(
        find(&objects, "Service", "cache-operator-service")["spec"]["ports"][0]["port"],
        443
    );
}

#[test]
fn a_conversion_webhook_is_written_into_its_crd() {
    let bundle = BundleCopy::new()
        .converting("[caches.example.com]")
        .for_all_namespaces_only();
    let objects = bundle
        .render_app("certificate: openshift", "")
        .exits(0)
        .objects();
    let service = json!({"name": "cache-operator-service", "namespace": "demo", "path": "/validate", "port": 443});
    assert_eq!(
        objects[0]["spec"]["conversion"]["webhook"]["clientConfig"]["service"],
        service
    );
    assert_eq!(
        objects[0]["metadata"]["annotations"]["service.beta.openshift.io/inject-cabundle"],
        "true"
    );
    assert!(of_kind(&objects, "ValidatingWebhookConfiguration").is_empty());

    let preserving = bundle.replacing(CRD, "Fields: false", "Fields: true");
    assert_refuses(
        preserving.render(""),
        "conversion-without-pruning",
        "preserveUnknownFields",
    );
}

#[test]
fn what_olm_refuses_is_refused_at_its_line() {
    let edited = |old: &str, new: &str| BundleCopy::new().replacing(CSV, old, new);
    let guarding = |group: &str| {
        edited(
            "[example.com], apiVersions",
            &format!("[{group}], apiVersions"),
        )
    };
    let converting = |crds| BundleCopy::new().converting(crds).for_all_namespaces_only();
    let repeated_webhook = format!(
        "webhookdefinitions:\n    - {{type: ValidatingAdmissionWebhook, generateName: {WEBHOOK}-, deploymentName: cache-operator}}"
    );
    let cases = [
        (edited("- {name: caches.", "- {name: other."), "other."),
        (
            edited("deploymentName: cache-operator", "deploymentName: other"),
            "deploymentName",
        ),
        (
            edited("generateName: validate", "generateName: Validate"),
            "generateName",
        ),
        (
            edited(
                "deployments:",
                "deployments:\n        - {name: Bad, spec: {}}",
            ),
            "Bad",
        ),
        (
            edited(
                "deployments:",
                "deployments:\n        - {name: cache-operator, spec: {}}",
            ),
            "- name: cache-operator",
        ),
        (
            edited("webhookdefinitions:", &repeated_webhook),
            "      generateName",
        ),
        (guarding("'*'"), "UPDATE"),
        (guarding("olm.operatorframework.io"), "UPDATE"),
        (
            guarding("admissionregistration.k8s.io").replacing(CSV, "[caches]}", "['*']}"),
            "UPDATE",
        ),
        (
            BundleCopy::new().converting("[caches.example.com]"),
            "ConversionWebhook",
        ),
        (converting("[other.example.com]"), "conversionCRDs"),
        (
            converting("[caches.example.com, caches.example.com]"),
            "conversionCRDs",
        ),
    ];
    for (bundle, line) in cases {
        assert_only_error(bundle.render(""), "invalid-bundle", "")
            .stderr_has(&[&bundle.place_of(CSV, line)]);
    }
    let repeated_crd = BundleCopy::new().with("manifests/again.yaml", &original(CRD));
    assert_only_error(
        repeated_crd.render(""),
        "invalid-bundle",
        "caches.example.com",
    );
    let mistyped = edited("value: info", "value: 1");
    assert_only_error(mistyped.render(""), "wrong-type", "")
        .stderr_has(&[&mistyped.place_of(CSV, "LOG_LEVEL")]);
}

#[test]
fn what_only_olm_can_install_is_refused() {
    let api_service = "apiservicedefinitions: {owned: [{name: a}]}\n  install:";
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}}";
    for bundle in [
        BundleCopy::new().replacing(CSV, "install:", api_service),
        BundleCopy::new().replacing(CSV, "strategy: deployment", "strategy: helm"),
        BundleCopy::new().with("manifests/pod.yaml", pod),
    ] {
        assert_only_error(bundle.render(""), "unsupported-in-bundle", "");
    }
}

#[test]
fn dependencies_are_warnings() {
    let run = BundleCopy::new()
        .replacing(
            CSV,
            "    owned:",
            "    required: [{name: disks.example.com}]\n    owned:",
        )
        .with(
            "metadata/dependencies.yaml",
            "dependencies: [{type: olm.package, value: {packageName: storage}}]",
        )
        .with(
            "metadata/properties.yaml",
            "properties: [{type: olm.gvk.required, value: {group: a.io, kind: Queue}}]",
        )
        .render("")
        .exits(0);
    for needed in ["disks.example.com", "storage", "Queue"] {
        assert_reports(&run, "bundle-dependency", needed);
    }
}

#[test]
fn a_folder_that_is_not_one_bundle_says_what_to_name() {
    let scratch = Scratch::new();
    scratch.write(
        "package/cache.package.yaml",
        "packageName: cache-operator\n",
    );
    for version in ["0.9.0", "0.10.0"] {
        scratch.write(&format!("package/{version}/csv.yaml"), original(CSV));
    }
    for command in ["render", "validate"] {
        let run = scratch.dryrig(&format!("{command} package -n ops"), "");
        assert_only_error(run, "not-a-bundle", "package").stderr_has(&["package/0.10.0"]);
    }
    scratch.write("bare/manifests/csv.yaml", original(CSV));
    assert_only_error(
        scratch.dryrig("render bare -n ops", ""),
        "not-a-bundle",
        "annotations.yaml",
    );

    for bundle in [
        BundleCopy::new().replacing(ANNOTATIONS, "package.v1", "other.v1"),
        BundleCopy::new().replacing(ANNOTATIONS, "registry+v1", "plain+v0"),
        BundleCopy::new().with("manifests/more/service.yaml", &original(SERVICE)),
        BundleCopy::new().with("manifests/second.yaml", &original(CSV)),
        BundleCopy::new().with(CSV, ""),
    ] {
        assert_only_error(bundle.render(""), "not-a-bundle", "");
    }
}

#[test]
fn a_bundle_without_a_config_gets_no_message_about_one() {
    let run = BundleCopy::new().0.dryrig("render bundle", "");
    let run = assert_only_error(run, "app-needs-namespace", "bundle");
    assert!(
        !run.stderr.contains("-->") && !run.stderr.contains("spec."),
        "{}",
        run.stderr
    );
}

#[test]
fn import_says_what_to_do_with_a_bundle() {
    let run = BundleCopy::new()
        .0
        .dryrig("import bundle --out-dir out", "");
    run.refuses_with("imports-bundle", &["bundle: {path"]);
}

#[test]
fn validate_needs_no_namespace_for_a_bundle() {
    let run = BundleCopy::new().0.dryrig("validate bundle", "").exits(0);
    assert!(run.stdout.contains("Issuer default/"), "{}", run.stdout);
    assert!(
        run.stdout.contains("12 objects: no errors"),
        "{}",
        run.stdout
    );
}

#[test]
fn an_apps_settings_reach_the_deployment() {
    let written = "nodeSelector: {old: a}\n                tolerations: [{key: a, operator: Exists}]\n                \
        affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a}]}, \
        podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: b}]}}\n                containers:";
    let bundle = BundleCopy::new().replacing(CSV, "containers:", written);
    let settings = "config:
  env: [{name: LOG_LEVEL, value: debug}, {name: ADDED, value: b}]
  envFrom: [{configMapRef: {name: a, optional: true}}, {configMapRef: {name: a, optional: true}}]
  volumes: [{name: apiservice-cert, emptyDir: {}}]
  volumeMounts: [{name: apiservice-cert, mountPath: /moved}]
  tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}]
  resources: {limits: {memory: 1Gi}}
  nodeSelector: {new: b}
  affinity: {podAffinity: {}}
  annotations: {capabilities: mine}";
    let objects = bundle.render_app(settings, "").exits(0).objects();
    let spec = pod(deployment(&objects));
    let container = &spec["containers"][0];
    assert_eq!(
        names_in(&container["env"]),
        ["LOG_LEVEL", "WATCH_NAMESPACE", "ADDED"]
    );
    assert_eq!(container["env"][0]["value"], "debug");
    assert_eq!(
        container["envFrom"],
        json!([{"configMapRef": {"name": "a", "optional": true}}])
    );
    assert_eq!(container["volumeMounts"][1]["mountPath"], "/moved");
    assert_eq!(container["resources"], json!({"limits": {"memory": "1Gi"}}));
    assert_eq!(
        spec["volumes"][1],
        json!({"name": "apiservice-cert", "emptyDir": {}})
    );
    assert_eq!(
        spec["tolerations"],
        json!([{"key": "a", "operator": "Exists"}, {"key": "b", "operator": "Exists"}])
    );
    assert_eq!(spec["nodeSelector"], json!({"new": "b"}));
    assert_eq!(spec["affinity"]["podAffinity"], Value::Null);
    assert!(spec["affinity"]["podAntiAffinity"].is_object());
    assert_eq!(pod_annotations(&objects)["capabilities"], "Basic Install");
    assert_eq!(
        deployment(&objects)["metadata"]["annotations"]["capabilities"],
        "mine"
    );
    assert_eq!(
        deployment(&objects)["metadata"]["labels"]["app.kubernetes.io/name"],
        "shop"
    );

    let objects = bundle
        .render_app("config: {affinity: {}}", "")
        .exits(0)
        .objects();
    assert_eq!(pod(deployment(&objects))["affinity"], Value::Null);
    let faulty = bundle.render_app(
        "config:\n  volumeMounts: [{name: absent, mountPath: /a}]",
        "",
    );
    faulty.refuses(&["app/dryrig.yaml:8:"]);
}

#[test]
fn an_app_may_hold_resources_of_its_bundles_crds() {
    let bundle = BundleCopy::new();
    let resource =
        "{apiVersion: example.com/v1, kind: Cache, metadata: {name: a}, spec: {megabytes: 1}}";
    let config = app(&format!(
        "bundle: {{path: bundle}}\nresources: [{resource}]"
    ));
    let objects = bundle.0.dryrig("render -", &config).exits(0).objects();
    assert!(titles(&objects).contains(&"Cache/a".to_owned()));
    let mistyped = config.replace("megabytes: 1", "megabytes: many");
    assert_only_error(
        bundle.0.dryrig("render -", &mistyped),
        "wrong-type",
        "megabytes",
    );
}

#[test]
fn validate_diff_and_plan_render_a_bundle_and_upgrade_does_not() {
    let link = "{apiVersion: console.openshift.io/v1, kind: ConsoleLink, metadata: {name: a}}";
    let bundle = BundleCopy::new().with("manifests/link.yaml", link);
    let scratch = &bundle.0;
    scratch.write("live.yaml", bundle.render("--watch own").exits(0).stdout);
    scratch
        .dryrig("validate bundle -n ops --watch own", "")
        .exits(0);
    scratch
        .dryrig("diff bundle -n ops --watch own --live live.yaml", "")
        .exits(0);
    scratch
        .dryrig("diff bundle -n ops --live live.yaml", "")
        .exits(1)
        .stdout_has(&["ClusterRole"]);
    scratch
        .dryrig("plan bundle -n ops --watch own --live live.yaml", "")
        .exits(0);
    scratch
        .dryrig("upgrade bundle/manifests", "")
        .exits(0)
        .stdout_has(&["kind: ClusterServiceVersion"]);
}

#[test]
fn manifests_that_are_meant_for_olm_are_read_as_they_are() {
    let scratch = Scratch::new();
    scratch.write("manifests/csv.yaml", original(CSV));
    let group = "apiVersion: operators.coreos.com/v1\nkind: OperatorGroup\nmetadata: {name: a}\n";
    scratch.write("manifests/group.yaml", group);
    scratch
        .dryrig("validate manifests", "")
        .exits(0)
        .stdout_has(&["2 objects"]);
}

#[test]
#[cfg(unix)]
fn a_confined_run_reads_no_bundle_file_outside() {
    for file in [SERVICE, ANNOTATIONS, "metadata/properties.yaml"] {
        let bundle = BundleCopy::new().with(file, "");
        let inside = bundle.0.path(&format!("bundle/{file}"));
        std::fs::remove_file(&inside).unwrap();
        std::os::unix::fs::symlink(bundle.0.write("outside.yaml", original(SERVICE)), inside)
            .unwrap();
        bundle
            .render("--confine bundle")
            .refuses(&["[path-not-allowed]"]);
        bundle.write("dryrig.yaml", &app("bundle: {path: .}"));
        bundle
            .render("--confine bundle")
            .refuses(&["[path-not-allowed]"]);
    }
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_bundle_installs_with_rights_in_the_watched_namespaces_only() {
    let cluster = Cluster::start();
    cluster.install_stand_in_crds();
    cluster.create_namespace("ops");
    cluster.create_namespace("team");
    let operator_may = |request| may(&cluster, "ops", "cache-operator", request);
    let install = |flags: &str| {
        let line = format!("render {FIXTURE} -n ops {flags}");
        let manifests = dryrig(&words(&line), "").exits(0).stdout;
        cluster.apply(&manifests, &["--validate=strict"]);
        let dump = cluster.dump(&manifests, &[]).to_string();
        let line = format!("diff {FIXTURE} -n ops {flags} --live -");
        dryrig(&words(&line), dump).exits(0);
    };

    install("--watch team");
    assert!(operator_may("list nodes -A"));
    assert!(operator_may("update caches.example.com -n team"));
    assert!(!operator_may("update caches.example.com -n ops"));

    install("--watch all");
    assert!(operator_may("update caches.example.com -n ops"));
    assert!(operator_may("list namespaces -A"));
}
