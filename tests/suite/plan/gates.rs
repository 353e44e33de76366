//! States in the dump that block a step or qualify it.

use super::{object, plan};

/// Plans a change of `spec.size` and returns the exit code and the text.
fn resize(api_version: &str, kind: &str, spec: &str, status: &str, others: &str) -> (i32, String) {
    let of_size = |size: u8, status: &str| {
        object(
            api_version,
            kind,
            "name: a, namespace: shop, uid: u1, generation: 2",
            &format!("spec: {{size: {size}, {spec}}}, status: {{{status}}}"),
        )
    };
    let run = plan(&of_size(2, ""), &(of_size(1, status) + others), &[]);
    (run.code.unwrap(), run.stdout)
}

const AKS: &str = "containerservice.azure.com/v1api20240901";
const PGROLES: &str = "pgroles.io/v1alpha1";

#[test]
fn an_object_being_deleted_blocks_even_with_no_change() {
    let live = object(
        "v1",
        "ConfigMap",
        "name: a, deletionTimestamp: '2025-01-01T00:00:00Z', finalizers: [example.com/hold]",
        "",
    );
    let text = plan(&object("v1", "ConfigMap", "name: a", ""), &live, &[])
        .exits(1)
        .stdout;
    assert!(
        text.contains("1. hold ConfigMap shop/a") && text.contains("waits for example.com/hold"),
        "{text}"
    );

    let namespace = object(
        "v1",
        "Namespace",
        "name: shop, deletionTimestamp: '2025-01-01T00:00:00Z'",
        "",
    );
    assert!(
        plan(&object("v1", "ConfigMap", "name: a", ""), &namespace, &[])
            .exits(1)
            .stdout
            .contains("Namespace shop is being deleted")
    );
}

#[test]
fn azure_blocks_in_any_provisioning_state_but_three() {
    for (state, code) in [
        ("Updating", 1),
        ("''", 1),
        ("Cancelled", 1),
        ("Succeeded", 0),
        ("FAILED", 0),
        ("Canceled", 0),
    ] {
        assert_eq!(
            resize(
                AKS,
                "ManagedCluster",
                "",
                &format!("provisioningState: {state}"),
                ""
            )
            .0,
            code,
            "{state}"
        );
    }
    assert_eq!(
        resize(
            "storage.azure.com/v1",
            "StorageAccount",
            "",
            "provisioningState: Updating",
            ""
        )
        .0,
        0
    );
    let cluster = object(
        AKS,
        "ManagedCluster",
        "name: main, namespace: shop",
        "status: {provisioningState: Upgrading}",
    );
    let (code, text) = resize(
        AKS,
        "ManagedClustersAgentPool",
        "owner: {name: main}",
        "",
        &cluster,
    );
    assert!(
        code == 1 && text.contains("ManagedCluster shop/main is \"Upgrading\""),
        "{text}"
    );
}

#[test]
fn azures_ready_condition_is_shown_by_its_severity() {
    for (condition, phrase) in [
        (
            "severity: Warning, observedGeneration: 2",
            "(retrying): Quota",
        ),
        (
            "severity: Error, observedGeneration: 1",
            "(fatal, and needs a person) as of an older spec",
        ),
    ] {
        let (code, text) = resize(
            AKS,
            "ManagedCluster",
            "",
            &format!("conditions: [{{type: Ready, status: 'False', reason: Quota, {condition}}}]"),
            "",
        );
        assert!(code == 0 && text.contains(phrase), "{text}");
    }
}

#[test]
fn a_halted_policy_blocks_all_but_the_step_that_resumes_it() {
    for (spec, phrase) in [
        ("suspend: true", "suspended"),
        ("mode: observe", "observing"),
        ("mode: plan", "observing"),
    ] {
        let (code, text) = resize(PGROLES, "PostgresPolicy", spec, "", "");
        assert!(code == 1 && text.contains(phrase), "{text}");
    }
    let policy = |suspend: bool| {
        object(
            PGROLES,
            "PostgresPolicy",
            "name: a, namespace: shop",
            &format!("spec: {{suspend: {suspend}}}"),
        )
    };
    plan(&policy(false), &policy(true), &[]).exits(0);
}

#[test]
fn only_an_undecided_plan_of_this_very_policy_awaits_approval() {
    for (uid, phase, approved, code) in [
        ("u1", "Pending", "False", 1),
        ("u0", "Pending", "False", 0),
        ("u1", "Pending", "True", 0),
        ("u1", "Superseded", "False", 0),
    ] {
        let metadata = format!(
            "name: p, namespace: shop, ownerReferences: [{{name: a, uid: {uid}, controller: true}}]"
        );
        let status = format!(
            "status: {{phase: {phase}, conditions: [{{type: Approved, status: '{approved}'}}]}}"
        );
        let pending = object(PGROLES, "PostgresPolicyPlan", &metadata, &status);
        assert_eq!(
            resize(
                PGROLES,
                "PostgresPolicy",
                "mode: apply, approval: manual",
                "",
                &pending
            )
            .0,
            code,
            "{uid} {phase} {approved}"
        );
    }
}

#[test]
fn a_plan_blocks_only_its_own_policy_under_manual_approval() {
    let pending = |owner: &str| {
        let metadata = format!(
            "name: p, namespace: shop, ownerReferences: [{{uid: {owner}, controller: true}}]"
        );
        object(
            PGROLES,
            "PostgresPolicyPlan",
            &metadata,
            "spec: {origin: {policyUid: u1}}, status: {phase: Pending}",
        )
    };
    let (code, text) = resize(
        PGROLES,
        "PostgresPolicy",
        "approval: manual",
        "",
        &pending("candidate"),
    );
    assert!(
        code == 0 && text.contains("warning: a candidate's PostgresPolicyPlan shop/p"),
        "{text}"
    );
    assert_eq!(
        resize(
            PGROLES,
            "PostgresPolicy",
            "approval: manual",
            "",
            &pending("u1")
        )
        .0,
        1
    );
    assert_eq!(
        resize(PGROLES, "PostgresPolicy", "mode: apply", "", &pending("u1")).0,
        0
    );
}

#[test]
fn an_azure_resource_has_its_namespaces_reconcile_policy_unless_it_sets_one() {
    let annotation = |policy: &str| {
        format!("annotations: {{serviceoperator.azure.com/reconcile-policy: '{policy}'}}")
    };
    let namespace = |policy: &str| {
        object(
            "v1",
            "Namespace",
            &format!("name: shop, {}", annotation(policy)),
            "",
        )
    };
    let group = |policy: &str| {
        object(
            "resources.azure.com/v1",
            "ResourceGroup",
            &format!("name: a, {}", annotation(policy)),
            "",
        )
    };
    let is_skipped = |desired: String, live: String| {
        plan(&desired, &live, &[])
            .exits(0)
            .stdout
            .contains("Azure will not be changed")
    };
    assert!(is_skipped(group(""), namespace("skip")));
    assert!(is_skipped(
        group("") + &namespace("skip"),
        namespace("manage")
    ));
    assert!(!is_skipped(group("manage"), namespace("skip")));
    assert!(!is_skipped(
        group("") + &namespace("manage"),
        namespace("skip")
    ));
}
