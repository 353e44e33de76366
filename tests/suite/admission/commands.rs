//! Every command is a view of the same admission.

use serde_json::{Value, json};

use super::expressions::crd;
use crate::support::cluster::Cluster;
use crate::support::report::{assert_none, assert_only, problems, summaries};
use crate::support::{Run, Scratch, dryrig, list, words};

const NAMESPACE: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: demo, labels: {pod-security.kubernetes.io/enforce: baseline}}}\n";

fn pod(spec: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a, namespace: demo}}, spec: {{{spec} containers: [{{name: a, image: a}}]}}}}\n"
    )
}

fn stream(documents: &[&str]) -> String {
    documents
        .iter()
        .map(|document| format!("---\n{document}\n"))
        .collect()
}

fn with_live(command: &str, input: &str, live: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("live.yaml", live);
    scratch.dryrig(&format!("{command} - --live live.yaml"), input)
}

/// A CRD in which `zone` never changes, and `size` never shrinks.
fn guarded_crd() -> Value {
    let rules = json!([{"rule": "self.zone == oldSelf.zone", "message": "the zone is fixed"}, {"rule": "self.size >= oldSelf.size", "message": "may not shrink"}]);
    let fields = json!({"zone": {"type": "string"}, "size": {"type": "integer"}});
    crd(
        0,
        &json!({"type": "object", "properties": fields, "x-kubernetes-validations": rules}),
    )
}

fn sample(zone: &str, size: u8) -> Value {
    json!({"apiVersion": "g0.example.com/v1", "kind": "Sample", "metadata": {"name": "a", "namespace": "demo"}, "spec": {"zone": zone, "size": size}})
}

#[test]
fn validate_plan_and_diff_agree_on_a_refusal() {
    let reason = "Namespace demo enforces Pod Security `baseline`";
    let hostile = pod("hostPID: true,");
    with_live("validate", &hostile, NAMESPACE)
        .exits(1)
        .stdout_has(&[reason]);
    with_live("plan", &hostile, NAMESPACE)
        .exits(1)
        .stdout_has(&["the server would refuse it", reason]);
    with_live("diff", &hostile, NAMESPACE)
        .exits(1)
        .stdout_has(&["the server would refuse it", reason]);
    with_live("plan", &pod(""), NAMESPACE).exits(0);
}

#[test]
fn the_flag_holds_where_a_namespace_has_no_label() {
    let found = problems(&["--pod-security", "baseline"], &pod("hostPID: true,"));
    assert_only(
        &found,
        "error pod-security-violation at spec.hostPID",
        &["the cluster enforces"],
    );
    assert_none(&problems(
        &["--pod-security", "restricted"],
        &stream(&[NAMESPACE, &pod("")]),
    ));
    assert_eq!(
        problems(&["--pod-security", "restricted:v1.7"], &pod("")).len(),
        1
    );
    dryrig(&words("validate --pod-security strict"), "")
        .refuses(&["privileged, baseline or restricted"]);

    let scratch = Scratch::new();
    scratch.write(".dryrig.yaml", "podSecurity: baseline\n");
    scratch.write("pod.yaml", pod("hostPID: true,"));
    scratch.dryrig("validate pod.yaml", "").exits(1);
}

#[test]
fn render_runs_the_rules_of_a_crd() {
    let schema = json!({"type": "object", "properties": {"size": {"type": "integer", "x-kubernetes-validations": [{"rule": "self < 5", "message": "too large"}]}}});
    let resources = json!([crd(0, &schema), {"apiVersion": "g0.example.com/v1", "kind": "Sample", "metadata": {"name": "a"}, "spec": {"size": 5}}]);
    let app = json!({"apiVersion": "dryrig/v1", "kind": "App", "metadata": {"name": "a", "namespace": "demo"}, "spec": {"resources": resources}});
    dryrig(&["render", "-"], app.to_string()).refuses_with("failed-rule", &["too large"]);
}

#[test]
fn a_rule_that_refuses_one_direction_blocks_a_plan_and_never_replaces() {
    let live = list(&[guarded_crd(), sample("a", 5)]);
    let step_for = |zone, size, status| {
        with_live("plan -o json", &sample(zone, size).to_string(), &live)
            .exits(status)
            .json()["steps"][0]
            .take()
    };
    let shrinking = step_for("a", 4, 1);
    assert_eq!(shrinking["action"], "patch");
    assert!(
        shrinking.to_string().contains("may not shrink"),
        "{shrinking}"
    );
    assert_eq!(step_for("a", 6, 0)["action"], "patch");

    let moved = with_live("diff -o json", &sample("b", 6).to_string(), &live)
        .exits(1)
        .json();
    let changes = moved["objects"][0]["changes"].as_array().unwrap().iter();
    let fixed: Vec<&Value> = changes
        .filter(|change| change["immutable"] == true)
        .map(|change| &change["path"])
        .collect();
    assert_eq!(fixed, ["spec.zone"]);
}

#[test]
fn an_object_of_the_base_is_judged_as_an_update() {
    let scratch = Scratch::new();
    let frozen = |value: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "immutable": true, "data": {"a": value}});
    scratch.write(
        "old/all.json",
        list(&[guarded_crd(), sample("a", 5), frozen("1")]),
    );
    scratch.write(
        "new/all.json",
        list(&[guarded_crd(), sample("a", 4), frozen("2")]),
    );
    scratch.dryrig("validate new", "").exits(0);
    let found = scratch
        .dryrig("validate new --base old -o json", "")
        .exits(1)
        .json();
    assert_eq!(
        summaries(found["problems"].as_array().unwrap()),
        [
            "error failed-rule at spec",
            "error immutable-field at data.a"
        ]
    );
    scratch
        .dryrig("diff new --base old", "")
        .exits(1)
        .stdout_has(&["may not shrink"]);
}

#[test]
fn a_fault_that_the_base_has_too_is_still_an_error() {
    let scratch = Scratch::new();
    for revision in ["old", "new"] {
        scratch.write(
            &format!("{revision}/pod.yaml"),
            pod("restartPolicy: Sometimes,"),
        );
    }
    scratch.dryrig("validate new --base old", "").exits(1);
}

#[test]
fn a_hook_is_made_anew_unless_kubectl_deploys_it() {
    let job = |image: &str, manager: &str| {
        let managers = json!([{"manager": manager, "operation": "Update", "fieldsV1": {}}]);
        let metadata = json!({"name": "a", "namespace": "demo", "annotations": {"helm.sh/hook": "pre-upgrade"}, "managedFields": managers});
        let template = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": image}]}});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": template}}).to_string()
    };
    with_live("validate", &job("b", "helm"), &job("a", "helm")).exits(0);
    with_live(
        "validate",
        &job("b", "helm"),
        &job("a", "kubectl-client-side-apply"),
    )
    .exits(1);
}

#[test]
fn without_managers_an_error_must_hold_whether_or_not_fields_are_removed() {
    let budget = |field: &str| json!({"apiVersion": "g0.example.com/v1", "kind": "Sample", "metadata": {"name": "a", "namespace": "demo"}, "spec": {field: 1}});
    let fields = json!({"least": {"type": "integer"}, "most": {"type": "integer"}});
    let exclusive = crd(
        0,
        &json!({"type": "object", "properties": fields, "x-kubernetes-validations": [{"rule": "has(self.least) != has(self.most)"}]}),
    );
    with_live(
        "validate",
        &budget("most").to_string(),
        &list(&[exclusive, budget("least")]),
    )
    .exits(0);
}

#[test]
fn a_dump_of_only_the_inputs_own_objects_calls_nothing_missing() {
    let elsewhere = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: other}}";
    with_live("validate", &stream(&[NAMESPACE, elsewhere]), NAMESPACE).exits(0);
    with_live("validate", elsewhere, NAMESPACE)
        .exits(1)
        .stdout_has(&["[missing-namespace]"]);
}

#[test]
fn folders_that_may_be_for_two_clusters_do_not_share_ports_or_namespaces() {
    let scratch = Scratch::new();
    let service = |name: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{type: NodePort, ports: [{{port: 1, nodePort: 30001}}]}}}}"
        )
    };
    scratch.write(
        "base/kustomization.yaml",
        "configMapGenerator: [{name: a}]\n",
    );
    scratch.write(
        "test/all.yaml",
        stream(&[
            &NAMESPACE.replace("baseline", "privileged"),
            &pod("hostPID: true,"),
            &service("a"),
        ]),
    );
    scratch.write(
        "production/all.yaml",
        stream(&[NAMESPACE, &pod("hostPID: true,"), &service("b")]),
    );
    let found = scratch.dryrig("validate . -o json", "").exits(1).json();
    assert_only(
        found["problems"].as_array().unwrap(),
        "error pod-security-violation at spec.hostPID",
        &[],
    );
    assert_eq!(found["problems"][0]["file"], "./production/all.yaml");
}

#[test]
fn a_policy_never_quotes_a_secret() {
    let policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
        matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [secrets]}]},
        validations: [{expression: 'false', messageExpression: '\"it is \" + object.data.old'}, {expression: 'object.data[object.data.old] == \"\"'}]}}";
    let binding = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: p}, spec: {policyName: p, validationActions: [Deny]}}";
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: demo}, data: {old: aHVudGVyMmh1bnRlcjI=}}";
    let run = with_live(
        "validate",
        &secret.replace("old: aHVudGVyMmh1bnRlcjI=", "new: YQ=="),
        &stream(&[policy, binding, secret]),
    )
    .exits(1);
    assert!(!run.stdout.contains("aHVudGVy"), "{}", run.stdout);
    let run = with_live("validate", secret, &stream(&[policy, binding])).exits(1);
    assert!(!run.stdout.contains("aHVudGVy"), "{}", run.stdout);
}

#[test]
fn a_name_or_a_size_that_fails_later_is_a_warning() {
    let set = |length: usize| {
        let template = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        let spec = json!({"selector": {"matchLabels": {"a": "b"}}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "a".repeat(length)}, "spec": spec}).to_string()
    };
    assert_none(&problems(&[], &set(52)));
    assert_only(
        &problems(&[], &set(53)),
        "warning refused-pods at metadata.name",
        &["52"],
    );

    let sized = |bytes: usize, annotations: Value| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "annotations": annotations}, "data": {"a": "x".repeat(bytes)}}).to_string()
    };
    assert_none(&problems(&[], &sized(250_000, json!({}))));
    assert_only(
        &problems(&[], &sized(263_000, json!({}))),
        "warning too-large-for-client-side-apply at metadata.name",
        &["--server-side"],
    );
    assert_none(&problems(
        &[],
        &sized(
            263_000,
            json!({"argocd.argoproj.io/sync-options": "ServerSideApply=true"}),
        ),
    ));
}

#[test]
fn the_summary_counts_what_was_checked_in_full() {
    let unknown = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}";
    dryrig(&["validate"], pod(""))
        .exits(0)
        .stdout_has(&["It was checked in full."]);
    let input = stream(&[&pod(""), unknown]);
    dryrig(&["validate"], &input).exits(0).stdout_has(&[
        "Only partly checked 1 object with no schema.",
        "1 was checked in full.",
    ]);
    assert_eq!(
        dryrig(&words("validate -o json"), &input).json()["summary"]["checkedInFull"],
        1
    );
}

const FILLERS: &str = "
{apiVersion: v1, kind: LimitRange, metadata: {name: sizes, namespace: default}, spec: {limits: [{type: Container, default: {cpu: 500m}}]}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: boxed}, handler: boxed, overhead: {podFixed: {cpu: 100m}},
 scheduling: {nodeSelector: {pool: boxed}, tolerations: [{key: boxed, operator: Exists}]}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a,
 metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a},
 metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}}
";

const FILLED: &str = "
{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {runtimeClassName: boxed, nodeSelector: {disk: ssd},
 tolerations: [{key: own, operator: Exists}], containers: [{name: a, image: a, resources: {requests: {memory: 1Mi}}}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: default},
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: default},
 spec: {defaultBackend: {service: {name: a, port: {number: 1}}}}}
";

#[test]
fn diff_says_what_admission_would_fill_in() {
    with_live("diff", FILLED, FILLERS).exits(1).stdout_has(&[
        "LimitRange sizes would set `spec.containers[0].resources.limits.cpu` to 500m",
        "the default PriorityClass would set `spec.priorityClassName` to usual",
        "RuntimeClass boxed would set `spec.nodeSelector.pool` to boxed",
        "the default StorageClass would set `spec.storageClassName` to fast",
        "the default IngressClass would set `spec.ingressClassName` to edge",
    ]);
}

#[test]
#[ignore = "starts an API server"]
fn what_admission_has_filled_in_is_no_drift() {
    let cluster = Cluster::start();
    cluster.apply(FILLERS, &[]);
    std::thread::sleep(std::time::Duration::from_secs(2));
    for (number, install) in ["apply --server-side", "apply", "create"]
        .into_iter()
        .enumerate()
    {
        let manifests = FILLED.replace(
            "metadata: {name: a,",
            &format!("metadata: {{name: a{number},"),
        );
        cluster
            .kubectl(&words(&format!("{install} -f -")), &manifests)
            .exits(0);
        let live = cluster
            .dump(&format!("{FILLERS}---{manifests}"), &[])
            .to_string();
        assert!(live.contains(r#""priorityClassName":"usual""#), "{live}");
        with_live("diff", &manifests, &live).exits(0);
    }
}
