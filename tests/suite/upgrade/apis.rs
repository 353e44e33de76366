//! The conversions of built-in kinds. `server` compares those that 1.21 can make with its own.

use serde_json::{Value, json};

use super::{upgrade, yaml};
use crate::support::{Run, dryrig};

const POD: &str = "template: {metadata: {labels: {app: a}}}";
const SELECTOR: &str = "selector: {matchLabels: {app: a}}";

fn object(api_and_kind: &str, fields: &str) -> Value {
    let (api_version, kind) = api_and_kind.split_once(' ').unwrap();
    let mut object = yaml(&format!(
        "{{{}}}",
        fields.replace("POD", POD).replace("SELECTOR", SELECTOR)
    ));
    object["metadata"]["name"] = "a".into();
    (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
    object
}

fn run(api_and_kind: &str, fields: &str) -> Run {
    upgrade(object(api_and_kind, fields).to_string())
}

/// Old version and kind, old fields, new version, new fields, and what is said; nothing if that is empty.
const CASES: &[(&str, &str, &str, &str, &str)] = &[
    (
        "extensions/v1beta1 Deployment",
        "spec: {POD, rollbackTo: {revision: 1}, strategy: {rollingUpdate: {maxSurge: 0}}}",
        "apps/v1",
        "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},
         revisionHistoryLimit: 2147483647, progressDeadlineSeconds: 2147483647}",
        "spec.rollbackTo: removed",
    ),
    (
        "extensions/v1beta1 Deployment",
        "metadata: {labels: {b: c}}, spec: {POD, strategy: {type: Recreate}, revisionHistoryLimit: 0, progressDeadlineSeconds: 9}",
        "apps/v1",
        "metadata: {labels: {b: c}}, spec: {POD, SELECTOR, strategy: {type: Recreate}, revisionHistoryLimit: 0, progressDeadlineSeconds: 9}",
        "",
    ),
    ("apps/v1beta1 Deployment", "spec: {POD}", "apps/v1", "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, revisionHistoryLimit: 2}", ""),
    ("apps/v1beta2 StatefulSet", "spec: {POD, SELECTOR}", "apps/v1", "spec: {POD, SELECTOR}", ""),
    ("apps/v1beta2 DaemonSet", "spec: {POD}", "apps/v1", "spec: {POD, SELECTOR}", "spec.selector: this was missing"),
    (
        "apps/v1beta1 StatefulSet",
        "spec: {POD, updateStrategy: null}",
        "apps/v1",
        "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, updateStrategy: {type: OnDelete}}",
        "",
    ),
    (
        "extensions/v1beta1 DaemonSet",
        "spec: {POD, templateGeneration: 4}",
        "apps/v1",
        "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, updateStrategy: {type: OnDelete}}",
        "",
    ),
    ("batch/v2alpha1 CronJob", "spec: {failedJobsHistoryLimit: 1}", "batch/v1", "spec: {failedJobsHistoryLimit: 1, successfulJobsHistoryLimit: 2147483647}", ""),
    ("extensions/v1beta1 NetworkPolicy", "spec: {podSelector: {}}", "networking.k8s.io/v1", "spec: {podSelector: {}}", ""),
    (
        "extensions/v1beta1 Ingress",
        "spec: {backend: {serviceName: a, servicePort: '80'}}",
        "networking.k8s.io/v1",
        "spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}",
        "taken as a number",
    ),
    ("policy/v1beta1 PodDisruptionBudget", "spec: {minAvailable: 1}", "policy/v1", "spec: {minAvailable: 1}", ""),
    (
        "rbac.authorization.k8s.io/v1alpha1 RoleBinding",
        "subjects: [{kind: User, name: '*', apiVersion: rbac/v1alpha1}]",
        "rbac.authorization.k8s.io/v1",
        "subjects: [{kind: Group, name: 'system:authenticated'}]",
        "subjects[0]: the user `*`",
    ),
    ("authorization.k8s.io/v1beta1 SubjectAccessReview", "spec: {group: [a]}", "authorization.k8s.io/v1", "spec: {groups: [a]}", ""),
    ("node.k8s.io/v1alpha1 RuntimeClass", "spec: {runtimeHandler: a}", "node.k8s.io/v1", "handler: a", ""),
    (
        "certificates.k8s.io/v1beta1 CertificateSigningRequest",
        "spec: {usages: [client auth, client auth]}",
        "certificates.k8s.io/v1",
        "spec: {usages: [client auth], signerName: kubernetes.io/kube-apiserver-client}",
        "warning: CertificateSigningRequest a: spec.signerName",
    ),
    (
        "discovery.k8s.io/v1beta1 EndpointSlice",
        "addressType: IP, endpoints: [{addresses: ['::1'], topology: {kubernetes.io/hostname: a, rack: b}}]",
        "discovery.k8s.io/v1",
        "addressType: IPv6, endpoints: [{addresses: ['::1'], nodeName: a, deprecatedTopology: {rack: b}}]",
        "endpoints[0].topology",
    ),
    (
        "flowcontrol.apiserver.k8s.io/v1beta1 PriorityLevelConfiguration",
        "spec: {limited: {assuredConcurrencyShares: 5}}",
        "flowcontrol.apiserver.k8s.io/v1",
        "spec: {limited: {nominalConcurrencyShares: 5}}",
        "",
    ),
    (
        "flowcontrol.apiserver.k8s.io/v1beta3 PriorityLevelConfiguration",
        "spec: {limited: {nominalConcurrencyShares: 0}}",
        "flowcontrol.apiserver.k8s.io/v1",
        "spec: {limited: {nominalConcurrencyShares: 30}}",
        "",
    ),
    (
        "autoscaling/v2beta1 HorizontalPodAutoscaler",
        "spec: {metrics: [{object: {target: {apiVersion: extensions/v1beta1, kind: Ingress}, metricName: a, targetValue: 0, averageValue: 2}}]},
         status: {currentMetrics: [{pods: {metricName: b, currentAverageValue: 1}}]}",
        "autoscaling/v2",
        "spec: {metrics: [{object: {describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress}, metric: {name: a},
                                    target: {type: AverageValue, averageValue: 2}}}]},
         status: {currentMetrics: [{pods: {metric: {name: b}, current: {averageValue: 1}}}]}",
        "",
    ),
    (
        "v1 Pod",
        "metadata: {ownerReferences: [{apiVersion: apps/v1beta2, kind: ReplicaSet}, {apiVersion: example.com/v1beta1, kind: ReplicaSet}]}",
        "v1",
        "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet}, {apiVersion: example.com/v1beta1, kind: ReplicaSet}]}",
        "",
    ),
];

#[test]
fn each_kind_keeps_its_meaning_and_a_second_upgrade_changes_nothing() {
    for (old, old_fields, new_version, new_fields, said) in CASES {
        let first = run(old, old_fields).exits(0);
        let new = format!("{new_version} {}", old.split_once(' ').unwrap().1);
        assert_eq!(first.json(), object(&new, new_fields), "{old}");
        assert!(
            first.stderr.contains(said) && first.stderr.is_empty() == said.is_empty(),
            "{old}: {}",
            first.stderr
        );
        let second = upgrade(&first.stdout);
        assert_eq!(
            (second.stdout, second.stderr),
            (first.stdout, String::new())
        );
    }
}

#[test]
fn webhooks_get_unique_names_side_effects_and_a_warning_for_a_dead_rule() {
    let rule = |groups| {
        format!(
            "{{name: a.b.c, rules: [{{apiGroups: {groups}, apiVersions: ['*'], resources: [ingresses]}}]}}"
        )
    };
    let webhooks = format!(
        "webhooks: [{}, {}]",
        rule("[extensions]"),
        rule("[extensions, networking.k8s.io]")
    );
    let run = run(
        "admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration",
        &webhooks,
    )
    .exits(0);
    let second = &run.json()["webhooks"][1];
    assert_eq!(
        (&second["name"], &second["sideEffects"]),
        (&json!("2.a.b.c"), &json!("NoneOnDryRun"))
    );
    assert!(
        run.stderr
            .contains("webhooks[0].rules[0]: extensions/v1beta1 is gone"),
        "{}",
        run.stderr
    );
    assert!(!run.stderr.contains("webhooks[1].rules"), "{}", run.stderr);
}

#[test]
fn the_target_release_decides_what_is_converted_and_to_what() {
    for (old, target, new) in [
        ("extensions/v1beta1 Ingress", "1.21", "extensions/v1beta1"),
        ("extensions/v1beta1 Ingress", "1.22", "networking.k8s.io/v1"),
        (
            "extensions/v1beta1 PodSecurityPolicy",
            "1.24",
            "policy/v1beta1",
        ),
        (
            "flowcontrol.apiserver.k8s.io/v1beta1 FlowSchema",
            "1.26",
            "flowcontrol.apiserver.k8s.io/v1beta3",
        ),
        (
            "autoscaling/v2beta2 HorizontalPodAutoscaler",
            "v1.25.4-eks-1",
            "autoscaling/v2beta2",
        ),
    ] {
        let run = dryrig(
            &["upgrade", "--kube-version", target],
            object(old, "").to_string(),
        )
        .exits(0);
        assert_eq!(run.json()["apiVersion"], new, "{old} for {target}");
    }
}

#[test]
fn what_would_take_a_guess_is_an_error() {
    for (old, fields, phrase) in [
        (
            "apps/v1beta1 Deployment",
            "spec: {template: {}}",
            "no labels",
        ),
        (
            "certificates.k8s.io/v1beta1 CertificateSigningRequest",
            "spec: {usages: [server auth]}",
            "name yours",
        ),
        (
            "discovery.k8s.io/v1beta1 EndpointSlice",
            "endpoints: [{addresses: ['::1', 10.0.0.1]}]",
            "another for IPv6",
        ),
        ("events.k8s.io/v1beta1 Event", "note: a", "eventTime"),
        (
            "policy/v1beta1 PodSecurityPolicy",
            "",
            "Pod Security Admission",
        ),
        (
            "resource.k8s.io/v1alpha2 ResourceClaim",
            "",
            "write it anew",
        ),
    ] {
        run(old, fields).refuses(&[phrase]);
    }
}
