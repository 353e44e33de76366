//! States in the dump under which a change must wait, or will not act as it seems to.

use foldhash::HashMap;
use serde_json::Value;

use super::Action;
use crate::drift::Entry;
use crate::object::{Object, ValueExt};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Force {
    /// Blocks any step but a delete.
    Blocks,
    Warns,
}

/// A group that starts with `.` is a suffix, and `*` is anything.
struct Gate {
    group: &'static str,
    kinds: &'static [&'static str],
    force: Force,
    finding: fn(&Subject<'_>) -> Option<String>,
}

const AKS: &str = "containerservice.azure.com";
const POOL: &str = "ManagedClustersAgentPool";
const PGROLES: &str = "pgroles.io";
const POLICY: &[&str] = &["PostgresPolicy"];

const GATES: &[Gate] = &[
    Gate {
        group: "*",
        kinds: &["*"],
        force: Force::Blocks,
        finding: being_deleted,
    },
    Gate {
        group: "*",
        kinds: &["*"],
        force: Force::Blocks,
        finding: home_being_deleted,
    },
    Gate {
        group: AKS,
        kinds: &["ManagedCluster", POOL],
        force: Force::Blocks,
        finding: provisioning,
    },
    Gate {
        group: AKS,
        kinds: &[POOL],
        force: Force::Blocks,
        finding: cluster_provisioning,
    },
    Gate {
        group: ".azure.com",
        kinds: &["*"],
        force: Force::Warns,
        finding: not_ready,
    },
    Gate {
        group: ".azure.com",
        kinds: &["*"],
        force: Force::Warns,
        finding: not_reconciled,
    },
    Gate {
        group: PGROLES,
        kinds: POLICY,
        force: Force::Blocks,
        finding: policy_halted,
    },
    Gate {
        group: PGROLES,
        kinds: POLICY,
        force: Force::Blocks,
        finding: policy_awaiting_approval,
    },
    Gate {
        group: PGROLES,
        kinds: POLICY,
        force: Force::Warns,
        finding: policy_needs_approval,
    },
];

/// The live objects that gates look up.
pub struct Cluster<'c> {
    by_uid: HashMap<&'c str, &'c Object>,
    /// Namespaces and managed clusters, by kind, namespace and name.
    by_name: HashMap<(&'c str, Option<&'c str>, &'c str), &'c Object>,
    dying_crds: Vec<&'c Object>,
    /// pgroles plans that wait for a decision, by their policy's UID.
    pending_plans: HashMap<&'c str, &'c Object>,
}

struct Subject<'s> {
    entry: &'s Entry<'s>,
    /// Null if the object is missing.
    live: &'s Value,
    /// What it will be once its step has run.
    after: &'s Value,
    action: Option<Action>,
    cluster: &'s Cluster<'s>,
}

impl<'c> Cluster<'c> {
    pub fn of(live: &'c [Object]) -> Self {
        let uid = |object: &'c Object| {
            object
                .body()
                .at("metadata.uid")
                .as_str()
                .filter(|uid| !uid.is_empty())
        };
        let named = live
            .iter()
            .filter(|object| object.is("", "Namespace") || object.is(AKS, "ManagedCluster"));
        let plans = live.iter().filter(|object| {
            object.is(PGROLES, "PostgresPolicyPlan") && is_undecided(object.body())
        });
        Self {
            by_uid: live
                .iter()
                .filter_map(|object| Some((uid(object)?, object)))
                .collect(),
            by_name: named
                .map(|object| ((object.kind(), object.namespace(), object.name()), object))
                .collect(),
            dying_crds: live
                .iter()
                .filter(|object| object.is_crd() && is_being_deleted(object))
                .collect(),
            pending_plans: plans
                .flat_map(|plan| policy_uids(plan.body()).map(move |uid| (uid, plan)))
                .collect(),
        }
    }

    /// What blocks this action on the object, and what only warns.
    pub fn findings(
        &self,
        entry: &Entry<'_>,
        action: Option<Action>,
    ) -> (Vec<String>, Vec<String>) {
        let live = entry.live.map_or(&Value::Null, Object::body);
        let after = entry
            .prediction
            .as_ref()
            .map(|prediction| &prediction.predicted)
            .or(entry.desired.map(Object::body));
        let subject = Subject {
            entry,
            live,
            after: after.unwrap_or(live),
            action,
            cluster: self,
        };
        let (group, kind) = (entry.identity.group.as_str(), entry.identity.kind.as_str());
        let applies = |gate: &&Gate| {
            (gate.group == "*"
                || gate.group == group
                || (gate.group.starts_with('.') && group.ends_with(gate.group)))
                && gate
                    .kinds
                    .iter()
                    .any(|wanted| *wanted == "*" || *wanted == kind)
        };
        let (mut blocking, mut warnings) = (Vec::new(), Vec::new());
        for gate in GATES.iter().filter(applies) {
            let blocks = gate.force == Force::Blocks && action != Some(Action::Delete);
            if blocks { &mut blocking } else { &mut warnings }.extend((gate.finding)(&subject));
        }
        if action == Some(Action::Hold) && blocking.is_empty() {
            blocking.push("its state is unknown".into());
        }
        (blocking, warnings)
    }
}

pub fn is_being_deleted(object: &Object) -> bool {
    object.body().at("metadata.deletionTimestamp").is_string()
}

fn being_deleted(subject: &Subject<'_>) -> Option<String> {
    let since = subject.live.at("metadata.deletionTimestamp").as_str()?;
    let finalizers: Vec<&str> = subject
        .live
        .at("metadata.finalizers")
        .items()
        .iter()
        .map(Value::text)
        .collect();
    let waits = if finalizers.is_empty() {
        String::new()
    } else {
        format!(", and waits for {}", finalizers.join(", "))
    };
    Some(format!("it is being deleted (since {since}){waits}"))
}

fn home_being_deleted(Subject { entry, cluster, .. }: &Subject<'_>) -> Option<String> {
    let identity = &entry.identity;
    let namespace = identity
        .namespace
        .as_deref()
        .and_then(|name| cluster.by_name.get(&("Namespace", None, name)));
    let defines = |crd: &&&Object| {
        crd.body().at("spec.group") == &identity.group
            && crd.body().at("spec.names.kind") == &identity.kind
    };
    let home = namespace
        .filter(|namespace| is_being_deleted(namespace))
        .or(cluster.dying_crds.iter().find(defines))?;
    Some(format!("its {} is being deleted", home.subject()))
}

/// Any state but these three means that Azure is still at work. `Failed` does not block.
fn busy_state(resource: &Value) -> Option<&str> {
    let state = resource.at("status.provisioningState").as_str()?;
    (!matches!(
        state.to_lowercase().as_str(),
        "succeeded" | "failed" | "canceled"
    ))
    .then_some(state)
}

fn provisioning(subject: &Subject<'_>) -> Option<String> {
    busy_state(subject.live).map(|state| {
        format!("its provisioning state is \"{state}\", in which Azure takes no changes")
    })
}

fn cluster_provisioning(
    Subject {
        entry,
        live,
        after,
        cluster,
        ..
    }: &Subject<'_>,
) -> Option<String> {
    let owners = live
        .at("metadata.ownerReferences")
        .items()
        .iter()
        .filter_map(|owner| cluster.by_uid.get(owner["uid"].text()));
    let named = cluster.by_name.get(&(
        "ManagedCluster",
        entry.identity.namespace.as_deref(),
        after.at("spec.owner.name").text(),
    ));
    let owner = owners
        .chain(named)
        .find(|owner| owner.is(AKS, "ManagedCluster"))?;
    let state = busy_state(owner.body())?;
    Some(format!(
        "the provisioning state of its {} is \"{state}\", in which Azure takes no changes",
        owner.subject()
    ))
}

/// The severity is the verdict; the reason only explains it.
fn not_ready(Subject { live, .. }: &Subject<'_>) -> Option<String> {
    let ready = live
        .at("status.conditions")
        .items()
        .iter()
        .find(|it| it["type"] == "Ready" && it["status"] == "False")?;
    let verdict = match ready["severity"].text() {
        "Error" => "fatal, and needs a person",
        "Warning" => "retrying",
        _ => "in progress",
    };
    let is_stale = ready["observedGeneration"]
        .as_i64()
        .zip(live.at("metadata.generation").as_i64())
        .is_some_and(|(seen, now)| seen < now);
    let detail: Vec<&str> = [ready["reason"].text(), ready["message"].text()]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    Some(format!(
        "it is not Ready ({verdict}){}: {}",
        if is_stale { " as of an older spec" } else { "" },
        detail.join(": ")
    ))
}

fn not_reconciled(subject: &Subject<'_>) -> Option<String> {
    let policy =
        &subject.after.at("metadata.annotations")["serviceoperator.azure.com/reconcile-policy"];
    (policy == "skip" && subject.action.is_some())
        .then(|| "its reconcile policy is `skip`, so Azure will not be changed".into())
}

/// A step that itself halts or resumes the policy is not held up by that.
fn policy_halted(subject: &Subject<'_>) -> Option<String> {
    let halt = |policy: &Value| match (
        policy.at("spec.suspend").as_bool(),
        policy.at("spec.mode").text(),
    ) {
        (Some(true), _) => Some("the policy is suspended, so the database will not be changed"),
        (_, "observe") => Some("the policy is observing, so the database will not be changed"),
        _ => None,
    };
    halt(subject.live)
        .filter(|before| halt(subject.after) == Some(before))
        .map(Into::into)
}

fn policy_awaiting_approval(subject: &Subject<'_>) -> Option<String> {
    let is_active =
        |policy: &Value| policy.at("spec.suspend") != true && policy.at("spec.mode") != "observe";
    let plan = subject
        .cluster
        .pending_plans
        .get(subject.live.at("metadata.uid").text());
    let plan = plan.filter(|_| {
        is_active(subject.live)
            && is_active(subject.after)
            && subject.after.at("spec.approval") != "auto"
    })?;
    Some(format!(
        "the policy is awaiting approval of {}; decide on that first",
        plan.subject()
    ))
}

fn policy_needs_approval(Subject { after, action, .. }: &Subject<'_>) -> Option<String> {
    let is_written = action.is_some_and(|action| action != Action::Delete);
    (is_written && after.at("spec.approval") == "manual" && after.at("spec.mode") != "observe")
        .then(|| {
            "pgroles will wait for its own manual approval before it changes the database".into()
        })
}

/// A superseded plan keeps its conditions, so the phase comes first.
fn is_undecided(plan: &Value) -> bool {
    let is_decision =
        |it: &Value| matches!(it["type"].text(), "Approved" | "Denied") && it["status"] == "True";
    plan.at("status.phase") == "Pending"
        && !plan.at("status.conditions").items().iter().any(is_decision)
}

/// By UID, never by name or label: a recreated policy is another owner, and labels are cut short.
fn policy_uids(plan: &Value) -> impl Iterator<Item = &str> {
    let controllers = plan
        .at("metadata.ownerReferences")
        .items()
        .iter()
        .filter(|owner| owner["controller"] == true);
    controllers
        .map(|owner| &owner["uid"])
        .chain([plan.at("spec.origin.policyUid")])
        .map(Value::text)
        .filter(|uid| !uid.is_empty())
}
