//! The conversions of built-in kinds. `server` compares those that 1.21 can make with its own.

use serde_json::Value;

use super::{ExpectedNote, assert_noted, upgrade, yaml};
use crate::support::{Run, dryrig};

const POD: &str = "template: {metadata: {labels: {app: a}}}";
const SELECTOR: &str = "selector: {matchLabels: {app: a}}";

fn object(api_and_kind: &str, fields: &str) -> Value {
    let (api_version, kind) = api_and_kind.split_once(' ').unwrap();
    let fields = fields.replace("POD", POD).replace("SELECTOR", SELECTOR);
    let mut object = yaml(&format!("{{{fields}}}"));
    object["metadata"]["name"] = "a".into();
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    object
}

fn run(api_and_kind: &str, fields: &str) -> Run {
    upgrade(object(api_and_kind, fields).to_string())
}

struct Converted {
    /// The old API version and the kind, with a space between them.
    old: &'static str,
    old_fields: &'static str,
    new_version: &'static str,
    new_fields: &'static str,
    note: Option<ExpectedNote>,
}

const CASES: &[Converted] = &[
    Converted {
        old: "extensions/v1beta1 Deployment",
        old_fields: "spec: {POD, rollbackTo: {revision: 1}, strategy: {rollingUpdate: {maxSurge: 0}}}",
        new_version: "apps/v1",
        new_fields: "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},
         revisionHistoryLimit: 2147483647, progressDeadlineSeconds: 2147483647}",
        note: Some(ExpectedNote { code: "obsolete-field-removed", named: "spec.rollbackTo" }),
    },
    Converted {
        old: "extensions/v1beta1 Deployment",
        old_fields: "metadata: {labels: {b: c}}, spec: {POD, strategy: {type: Recreate}, revisionHistoryLimit: 0, progressDeadlineSeconds: 9}",
        new_version: "apps/v1",
        new_fields: "metadata: {labels: {b: c}}, spec: {POD, SELECTOR, strategy: {type: Recreate}, revisionHistoryLimit: 0, progressDeadlineSeconds: 9}",
        note: None,
    },
    Converted {
        old: "apps/v1beta1 Deployment",
        old_fields: "spec: {POD}",
        new_version: "apps/v1",
        new_fields: "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, revisionHistoryLimit: 2}",
        note: None,
    },
    Converted {
        old: "apps/v1beta2 StatefulSet",
        old_fields: "spec: {POD, SELECTOR}",
        new_version: "apps/v1",
        new_fields: "spec: {POD, SELECTOR}",
        note: None,
    },
    Converted {
        old: "apps/v1beta2 DaemonSet",
        old_fields: "spec: {POD}",
        new_version: "apps/v1",
        new_fields: "spec: {POD, SELECTOR}",
        note: Some(ExpectedNote { code: "value-inferred", named: "spec.selector" }),
    },
    Converted {
        old: "apps/v1beta1 StatefulSet",
        old_fields: "spec: {POD, updateStrategy: null}",
        new_version: "apps/v1",
        new_fields: "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, updateStrategy: {type: OnDelete}}",
        note: None,
    },
    Converted {
        old: "extensions/v1beta1 DaemonSet",
        old_fields: "spec: {POD, templateGeneration: 4}",
        new_version: "apps/v1",
        new_fields: "metadata: {labels: {app: a}}, spec: {POD, SELECTOR, updateStrategy: {type: OnDelete}}",
        note: None,
    },
    Converted {
        old: "batch/v2alpha1 CronJob",
        old_fields: "spec: {failedJobsHistoryLimit: 1}",
        new_version: "batch/v1",
        new_fields: "spec: {failedJobsHistoryLimit: 1, successfulJobsHistoryLimit: 2147483647}",
        note: None,
    },
    Converted {
        old: "extensions/v1beta1 NetworkPolicy",
        old_fields: "spec: {podSelector: {}}",
        new_version: "networking.k8s.io/v1",
        new_fields: "spec: {podSelector: {}}",
        note: None,
    },
    Converted {
        old: "extensions/v1beta1 Ingress",
        old_fields: "spec: {backend: {serviceName: a, servicePort: '80'}}",
        new_version: "networking.k8s.io/v1",
        new_fields: "spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}",
        note: Some(ExpectedNote { code: "value-respelt", named: "spec.backend.servicePort" }),
    },
    Converted {
        old: "policy/v1beta1 PodDisruptionBudget",
        old_fields: "spec: {minAvailable: 1}",
        new_version: "policy/v1",
        new_fields: "spec: {minAvailable: 1}",
        note: None,
    },
    Converted {
        old: "rbac.authorization.k8s.io/v1alpha1 RoleBinding",
        old_fields: "subjects: [{kind: User, name: '*', apiVersion: rbac/v1alpha1}]",
        new_version: "rbac.authorization.k8s.io/v1",
        new_fields: "subjects: [{kind: Group, name: 'system:authenticated'}]",
        note: Some(ExpectedNote { code: "value-respelt", named: "subjects[0]" }),
    },
    Converted {
        old: "authorization.k8s.io/v1beta1 SubjectAccessReview",
        old_fields: "spec: {group: [a]}",
        new_version: "authorization.k8s.io/v1",
        new_fields: "spec: {groups: [a]}",
        note: None,
    },
    Converted {
        old: "node.k8s.io/v1alpha1 RuntimeClass",
        old_fields: "spec: {runtimeHandler: a}",
        new_version: "node.k8s.io/v1",
        new_fields: "handler: a",
        note: None,
    },
    Converted {
        old: "certificates.k8s.io/v1beta1 CertificateSigningRequest",
        old_fields: "spec: {usages: [client auth, client auth]}",
        new_version: "certificates.k8s.io/v1",
        new_fields: "spec: {usages: [client auth], signerName: kubernetes.io/kube-apiserver-client}",
        note: Some(ExpectedNote { code: "signer-inferred", named: "spec.signerName" }),
    },
    Converted {
        old: "discovery.k8s.io/v1beta1 EndpointSlice",
        old_fields: "addressType: IP, endpoints: [{addresses: ['::1'], topology: {kubernetes.io/hostname: a, rack: b}}]",
        new_version: "discovery.k8s.io/v1",
        new_fields: "addressType: IPv6, endpoints: [{addresses: ['::1'], nodeName: a, deprecatedTopology: {rack: b}}]",
        note: Some(ExpectedNote { code: "obsolete-field-removed", named: "endpoints[0].topology" }),
    },
    Converted {
        old: "flowcontrol.apiserver.k8s.io/v1beta1 PriorityLevelConfiguration",
        old_fields: "spec: {limited: {assuredConcurrencyShares: 5}}",
        new_version: "flowcontrol.apiserver.k8s.io/v1",
        new_fields: "spec: {limited: {nominalConcurrencyShares: 5}}",
        note: None,
    },
    Converted {
        old: "flowcontrol.apiserver.k8s.io/v1beta3 PriorityLevelConfiguration",
        old_fields: "spec: {limited: {nominalConcurrencyShares: 0}}",
        new_version: "flowcontrol.apiserver.k8s.io/v1",
        new_fields: "spec: {limited: {nominalConcurrencyShares: 30}}",
        note: None,
    },
    Converted {
        old: "autoscaling/v2beta1 HorizontalPodAutoscaler",
        old_fields: "spec: {metrics: [{object: {target: {apiVersion: extensions/v1beta1, kind: Ingress}, metricName: a, targetValue: 0, averageValue: 2}}]},
         status: {currentMetrics: [{pods: {metricName: b, currentAverageValue: 1}}]}",
        new_version: "autoscaling/v2",
        new_fields: "spec: {metrics: [{object: {describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress}, metric: {name: a},
                                    target: {type: AverageValue, averageValue: 2}}}]},
         status: {currentMetrics: [{pods: {metric: {name: b}, current: {averageValue: 1}}}]}",
        note: None,
    },
    Converted {
        old: "v1 Pod",
        old_fields: "metadata: {ownerReferences: [{apiVersion: apps/v1beta2, kind: ReplicaSet}, {apiVersion: example.com/v1beta1, kind: ReplicaSet}]}",
        new_version: "v1",
        new_fields: "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet}, {apiVersion: example.com/v1beta1, kind: ReplicaSet}]}",
        note: None,
    },
];

#[test]
fn each_kind_keeps_its_meaning_and_a_second_upgrade_changes_nothing() {
    for case in CASES {
        let first = run(case.old, case.old_fields).exits(0);
        let (_, kind) = case.old.split_once(' ').unwrap();
        let expected = object(&format!("{} {kind}", case.new_version), case.new_fields);
        assert_eq!(first.json(), expected, "{}", case.old);
        assert_noted(&first, case.note);
        let second = upgrade(&first.stdout);
        assert_eq!(second.stdout, first.stdout);
        assert_eq!(second.stderr, "");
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
    assert_eq!(second["name"], "2.a.b.c");
    assert_eq!(second["sideEffects"], "NoneOnDryRun");
    assert_eq!(run.count_of("side-effects-assumed"), 2);
    assert_eq!(run.count_of("webhook-renamed"), 1);
    assert_eq!(run.count_of("webhook-rule-outdated"), 1);
    assert!(
        run.stderr
            .contains("webhooks[0].rules[0]: extensions/v1beta1"),
        "{}",
        run.stderr
    );
    assert!(!run.stderr.contains("webhooks[1].rules"), "{}", run.stderr);
}

#[test]
fn the_target_release_decides_what_is_converted_and_to_what() {
    struct ForRelease<'a> {
        old: &'a str,
        target: &'a str,
        new: &'a str,
    }
    let cases = [
        ForRelease {
            old: "extensions/v1beta1 Ingress",
            target: "1.21",
            new: "extensions/v1beta1",
        },
        ForRelease {
            old: "extensions/v1beta1 Ingress",
            target: "1.22",
            new: "networking.k8s.io/v1",
        },
        ForRelease {
            old: "extensions/v1beta1 PodSecurityPolicy",
            target: "1.24",
            new: "policy/v1beta1",
        },
        ForRelease {
            old: "flowcontrol.apiserver.k8s.io/v1beta1 FlowSchema",
            target: "1.26",
            new: "flowcontrol.apiserver.k8s.io/v1beta3",
        },
        ForRelease {
            old: "autoscaling/v2beta2 HorizontalPodAutoscaler",
            target: "v1.25.4-eks-1",
            new: "autoscaling/v2beta2",
        },
    ];
    for ForRelease { old, target, new } in cases {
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
    struct Unconvertible<'a> {
        old: &'a str,
        fields: &'a str,
        code: &'a str,
        named: &'a [&'a str],
    }
    let cases = [
        Unconvertible {
            old: "apps/v1beta1 Deployment",
            fields: "spec: {template: {}}",
            code: "conversion-needs-input",
            named: &["spec.selector"],
        },
        Unconvertible {
            old: "certificates.k8s.io/v1beta1 CertificateSigningRequest",
            fields: "spec: {usages: [server auth]}",
            code: "conversion-needs-input",
            named: &["spec.signerName"],
        },
        Unconvertible {
            old: "discovery.k8s.io/v1beta1 EndpointSlice",
            fields: "endpoints: [{addresses: ['::1', 10.0.0.1]}]",
            code: "conversion-needs-input",
            named: &["addressType"],
        },
        Unconvertible {
            old: "events.k8s.io/v1beta1 Event",
            fields: "note: a",
            code: "conversion-needs-input",
            named: &["eventTime"],
        },
        Unconvertible {
            old: "policy/v1beta1 PodSecurityPolicy",
            fields: "",
            code: "no-successor",
            named: &["Pod Security Admission"],
        },
        Unconvertible {
            old: "resource.k8s.io/v1alpha2 ResourceClaim",
            fields: "",
            code: "no-successor",
            named: &["ResourceClaim"],
        },
    ];
    for Unconvertible {
        old,
        fields,
        code,
        named,
    } in cases
    {
        run(old, fields).refuses_with(code, named);
    }
}
