//! States in the dump that block a step or qualify it.

use super::helpers::{config_map, object, plan};
use crate::support::Run;

const AKS: &str = "containerservice.azure.com/v1api20240901";
const PGROLES: &str = "pgroles.io/v1alpha1";

const GOES_AHEAD: i32 = 0;
const BLOCKED: i32 = 1;

/// A change of `spec.size` in an object whose uid is `u1`.
#[derive(Default)]
struct Resize<'t> {
    api_version: &'t str,
    kind: &'t str,
    /// The further fields of the spec, both live and desired.
    spec: &'t str,
    live_status: &'t str,
    rest_of_dump: &'t str,
}

impl Resize<'_> {
    fn plan(&self) -> Run {
        let desired = self.of_size(2, "");
        let live = self.of_size(1, self.live_status) + self.rest_of_dump;
        plan(&desired, &live, &[])
    }

    fn of_size(&self, size: u8, status: &str) -> String {
        let metadata = "name: a, namespace: shop, uid: u1, generation: 2";
        let rest = format!(
            "spec: {{size: {size}, {}}}, status: {{{status}}}",
            self.spec
        );
        object(self.api_version, self.kind, metadata, &rest)
    }
}

fn resize_cluster(live_status: &str) -> Run {
    let resize = Resize {
        api_version: AKS,
        kind: "ManagedCluster",
        live_status,
        ..Resize::default()
    };
    resize.plan()
}

fn resize_policy(spec: &str, rest_of_dump: &str) -> Run {
    let resize = Resize {
        api_version: PGROLES,
        kind: "PostgresPolicy",
        spec,
        rest_of_dump,
        ..Resize::default()
    };
    resize.plan()
}

#[test]
fn an_object_being_deleted_blocks_even_with_no_change() {
    let desired = config_map("name: a");
    let deleted = "deletionTimestamp: '2025-01-01T00:00:00Z'";
    let live = config_map(&format!(
        "name: a, {deleted}, finalizers: [example.com/hold]"
    ));
    plan(&desired, &live, &[])
        .exits(BLOCKED)
        .stdout_has(&["1. hold ConfigMap shop/a", "waits for example.com/hold"]);

    let namespace = object("v1", "Namespace", &format!("name: shop, {deleted}"), "");
    plan(&desired, &namespace, &[])
        .exits(BLOCKED)
        .stdout_has(&["Namespace shop is being deleted"]);
}

#[test]
fn azure_blocks_in_any_provisioning_state_but_three() {
    for state in ["Updating", "''", "Cancelled"] {
        resize_cluster(&format!("provisioningState: {state}")).exits(BLOCKED);
    }
    for state in ["Succeeded", "FAILED", "Canceled"] {
        resize_cluster(&format!("provisioningState: {state}")).exits(GOES_AHEAD);
    }
}

#[test]
fn a_storage_accounts_provisioning_state_does_not_block() {
    let account = Resize {
        api_version: "storage.azure.com/v1",
        kind: "StorageAccount",
        live_status: "provisioningState: Updating",
        ..Resize::default()
    };
    account.plan().exits(GOES_AHEAD);
}

#[test]
fn a_busy_cluster_blocks_its_agent_pools() {
    let upgrading = "status: {provisioningState: Upgrading}";
    let cluster = object(
        AKS,
        "ManagedCluster",
        "name: main, namespace: shop",
        upgrading,
    );
    let pool = Resize {
        api_version: AKS,
        kind: "ManagedClustersAgentPool",
        spec: "owner: {name: main}",
        rest_of_dump: &cluster,
        ..Resize::default()
    };
    pool.plan()
        .exits(BLOCKED)
        .stdout_has(&["ManagedCluster shop/main is \"Upgrading\""]);
}

fn not_ready(details: &str) -> String {
    format!("conditions: [{{type: Ready, status: 'False', reason: Quota, {details}}}]")
}

#[test]
fn azures_ready_condition_is_shown_by_its_severity() {
    resize_cluster(&not_ready("severity: Warning, observedGeneration: 2"))
        .exits(GOES_AHEAD)
        .stdout_has(&["(retrying): Quota"]);
    resize_cluster(&not_ready("severity: Error, observedGeneration: 1"))
        .exits(GOES_AHEAD)
        .stdout_has(&["(fatal, and needs a person) as of an older spec"]);
}

#[test]
fn a_halted_policy_blocks_all_but_the_step_that_resumes_it() {
    resize_policy("suspend: true", "")
        .exits(BLOCKED)
        .stdout_has(&["suspended"]);
    for spec in ["mode: observe", "mode: plan"] {
        resize_policy(spec, "")
            .exits(BLOCKED)
            .stdout_has(&["observing"]);
    }
    let suspended = object(
        PGROLES,
        "PostgresPolicy",
        "name: a, namespace: shop",
        "spec: {suspend: true}",
    );
    let resumed = suspended.replace("suspend: true", "suspend: false");
    plan(&resumed, &suspended, &[]).exits(GOES_AHEAD);
}

/// A PostgresPolicyPlan that is controlled by the object with this uid.
fn policy_plan(owner_uid: &str, rest: &str) -> String {
    let owner = format!("{{name: a, uid: {owner_uid}, controller: true}}");
    let metadata = format!("name: p, namespace: shop, ownerReferences: [{owner}]");
    object(PGROLES, "PostgresPolicyPlan", &metadata, rest)
}

#[test]
fn only_an_undecided_plan_of_this_very_policy_awaits_approval() {
    let spec = "mode: apply, approval: manual";
    let undecided = "status: {phase: Pending, conditions: [{type: Approved, status: 'False'}]}";
    resize_policy(spec, &policy_plan("u1", undecided)).exits(BLOCKED);

    let of_a_namesake = policy_plan("u0", undecided);
    let approved = policy_plan("u1", &undecided.replace("False", "True"));
    let superseded = policy_plan("u1", &undecided.replace("Pending", "Superseded"));
    for other in [of_a_namesake, approved, superseded] {
        resize_policy(spec, &other).exits(GOES_AHEAD);
    }
}

#[test]
fn a_plan_blocks_only_its_own_policy_under_manual_approval() {
    let pending = "spec: {origin: {policyUid: u1}}, status: {phase: Pending}";
    resize_policy("approval: manual", &policy_plan("candidate", pending))
        .exits(GOES_AHEAD)
        .stdout_has(&["warning: a candidate's PostgresPolicyPlan shop/p"]);

    let own = policy_plan("u1", pending);
    resize_policy("approval: manual", &own).exits(BLOCKED);
    resize_policy("mode: apply", &own).exits(GOES_AHEAD);
}

fn with_reconcile_policy(name: &str, policy: &str) -> String {
    format!("name: {name}, annotations: {{serviceoperator.azure.com/reconcile-policy: '{policy}'}}")
}

fn namespace(policy: &str) -> String {
    let metadata = with_reconcile_policy("shop", policy);
    object("v1", "Namespace", &metadata, "")
}

fn resource_group(policy: &str) -> String {
    let metadata = with_reconcile_policy("a", policy);
    object("resources.azure.com/v1", "ResourceGroup", &metadata, "")
}

fn is_skipped(desired: &str, live: &str) -> bool {
    let run = plan(desired, live, &[]).exits(GOES_AHEAD);
    run.stdout.contains("Azure will not be changed")
}

#[test]
fn an_azure_resource_has_its_namespaces_reconcile_policy_unless_it_sets_one() {
    let skipping = namespace("skip");
    let managing = namespace("manage");
    assert!(is_skipped(&resource_group(""), &skipping));
    assert!(!is_skipped(&resource_group("manage"), &skipping));

    // The desired Namespace is what counts, since it is written first.
    assert!(is_skipped(&(resource_group("") + &skipping), &managing));
    assert!(!is_skipped(&(resource_group("") + &managing), &skipping));
}
