//! States in the dump under which a change must wait, or will not act as it seems to.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashMap;
use serde_json::Value;

use super::steps::Action;
use super::triggers;
use crate::data::View;
use crate::drift::{Drift, Entry, State};
use crate::ecosystem::pgroles::{self, Conduct};
use crate::ecosystem::{azure, operators};
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Force {
    /// Blocks any step but a delete.
    Blocks,
    Warns,
}

/// The objects that a gate looks at.
#[derive(Clone, Copy)]
enum Coverage {
    Everything,
    AzureResources,
    Kinds(&'static [GroupKind<'static>]),
}

struct Gate {
    covers: Coverage,
    force: Force,
    finding: fn(&Gates<'_>, &Passage<'_>) -> Option<String>,
}

const POLICIES: Coverage = Coverage::Kinds(&[pgroles::POLICY]);

const GATES: &[Gate] = &[
    Gate {
        covers: Coverage::Everything,
        force: Force::Blocks,
        finding: encrypted,
    },
    Gate {
        covers: Coverage::Everything,
        force: Force::Blocks,
        finding: being_deleted,
    },
    Gate {
        covers: Coverage::Everything,
        force: Force::Blocks,
        finding: home_being_deleted,
    },
    Gate {
        covers: Coverage::Kinds(&[azure::MANAGED_CLUSTER, azure::AGENT_POOL]),
        force: Force::Blocks,
        finding: provisioning,
    },
    Gate {
        covers: Coverage::Kinds(&[azure::AGENT_POOL]),
        force: Force::Blocks,
        finding: cluster_provisioning,
    },
    Gate {
        covers: Coverage::AzureResources,
        force: Force::Warns,
        finding: not_ready,
    },
    Gate {
        covers: Coverage::AzureResources,
        force: Force::Warns,
        finding: not_reconciled,
    },
    Gate {
        covers: POLICIES,
        force: Force::Blocks,
        finding: policy_halted,
    },
    Gate {
        covers: POLICIES,
        force: Force::Blocks,
        finding: policy_awaiting_approval,
    },
    Gate {
        covers: POLICIES,
        force: Force::Warns,
        finding: candidate_awaiting_approval,
    },
    Gate {
        covers: POLICIES,
        force: Force::Warns,
        finding: policy_needs_approval,
    },
];

/// The other objects that gates look up.
#[derive(Default)]
pub struct Gates<'o> {
    live_namespaces: HashMap<&'o str, &'o Object>,
    /// The desired Namespaces as they will be once the plan has run, which is before what is in them changes.
    planned_namespaces: HashMap<&'o str, View<'o>>,
    managed_clusters: Vec<&'o Object>,
    dying_crds: Vec<&'o Object>,
    undecided_plans: Vec<&'o Object>,
}

/// One object on its way through the gates.
struct Passage<'o> {
    entry: &'o Entry<'o>,
    /// Few gates need these two, so they are unpacked on demand.
    live: OnceCell<Cow<'o, Value>>,
    after: OnceCell<Cow<'o, Value>>,
    action: Option<Action>,
}

impl Passage<'_> {
    /// Null if the object is missing.
    fn live(&self) -> &Value {
        self.live
            .get_or_init(|| self.entry.live.map_or(View::NULL, Object::view).value())
    }

    /// What it will be once its step has run.
    fn after(&self) -> &Value {
        self.after
            .get_or_init(|| after_its_step(self.entry).value())
    }
}

#[derive(Default)]
pub struct GateFindings {
    pub blocking: Vec<String>,
    pub warnings: Vec<String>,
}

impl Coverage {
    fn includes(self, kind: GroupKind<'_>) -> bool {
        match self {
            Self::Everything => true,
            Self::AzureResources => operators::is_azure(kind.group),
            Self::Kinds(kinds) => kinds.contains(&kind),
        }
    }
}

impl<'o> Gates<'o> {
    pub fn new(drift: &'o Drift<'_>) -> Self {
        let mut gates = Self::default();
        for object in drift.cluster.live() {
            let kind = GroupKind::of(object);
            if kind == GroupKind::core("Namespace") {
                gates.live_namespaces.insert(object.name(), object);
            } else if kind == azure::MANAGED_CLUSTER {
                gates.managed_clusters.push(object);
            } else if kind == pgroles::PLAN && pgroles::is_undecided(object.opened().body()) {
                gates.undecided_plans.push(object);
            } else if object.is_crd() && deleted_since(object).is_some() {
                gates.dying_crds.push(object);
            }
        }
        for entry in &drift.entries {
            if entry
                .desired
                .is_some_and(|desired| desired.is("", "Namespace"))
            {
                gates
                    .planned_namespaces
                    .insert(&entry.identity.name, after_its_step(entry));
            }
        }
        gates
    }

    /// What blocks this action on the object, and what only warns.
    pub fn findings(&self, entry: &Entry<'_>, action: Option<Action>) -> GateFindings {
        let passage = Passage {
            entry,
            live: OnceCell::new(),
            after: OnceCell::new(),
            action,
        };
        let kind = GroupKind::of_identity(&entry.identity);
        let mut findings = GateFindings::default();
        for gate in GATES.iter().filter(|gate| gate.covers.includes(kind)) {
            let Some(finding) = (gate.finding)(self, &passage) else {
                continue;
            };
            if gate.force == Force::Blocks && action != Some(Action::Delete) {
                findings.blocking.push(finding);
            } else {
                findings.warnings.push(finding);
            }
        }
        if action == Some(Action::Hold) && findings.blocking.is_empty() {
            findings.blocking.push("its state is unknown".into());
        }
        findings
    }

    /// A plan that waits for a decision, and that stands in this relation to the live policy.
    fn undecided_plan(
        &self,
        policy: &Value,
        is_related: fn(&Value, &str) -> bool,
    ) -> Option<&'o Object> {
        let uid = policy
            .at("metadata.uid")
            .as_str()
            .filter(|uid| !uid.is_empty())?;
        self.undecided_plans
            .iter()
            .copied()
            .find(|plan| is_related(plan.body(), uid))
    }
}

fn after_its_step<'e>(entry: &'e Entry<'_>) -> View<'e> {
    match &entry.prediction {
        Some(prediction) => prediction.predicted(),
        None => entry
            .live
            .or(entry.desired)
            .map_or(View::NULL, Object::view),
    }
}

fn deleted_since(object: &Object) -> Option<&str> {
    object.view().at("metadata.deletionTimestamp").as_str()
}

fn encrypted(_: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let entry = passage.entry;
    if passage.action != Some(Action::Hold) || !entry.has_encrypted_side() {
        return None;
    }
    let needed = match entry.state {
        State::Missing => "created",
        State::Changed if entry.needs_replace() => "replaced",
        State::Changed => "updated",
        State::InSync | State::Extra | State::Unmanaged | State::Unknown => return None,
    };
    Some(format!(
        "it has to be {needed}, but a plan never writes what SOPS has encrypted; deploy it first, and plan again"
    ))
}

fn being_deleted(_: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let since = deleted_since(passage.entry.live?)?;
    let mut finding = format!("it is being deleted (since {since})");
    let finalizers: Vec<&str> = passage
        .live()
        .at("metadata.finalizers")
        .items()
        .iter()
        .map(Value::text)
        .collect();
    if !finalizers.is_empty() {
        finding += &format!(", and waits for {}", finalizers.join(", "));
    }
    Some(finding)
}

fn home_being_deleted(gates: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let identity = &passage.entry.identity;
    let namespace = identity
        .namespace
        .as_deref()
        .and_then(|name| gates.live_namespaces.get(name));
    let dying_namespace = namespace.filter(|namespace| deleted_since(namespace).is_some());
    let dying_crd = gates.dying_crds.iter().find(|crd| {
        let spec = &crd.body()["spec"];
        spec["group"] == identity.group && spec.at("names.kind") == &identity.kind
    });
    let home = dying_namespace.or(dying_crd)?;
    Some(format!("its {} is being deleted", home.subject()))
}

fn provisioning(_: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let state = azure::busy_state(passage.live())?;
    Some(format!(
        "its provisioning state is \"{state}\", in which Azure takes no changes"
    ))
}

fn cluster_provisioning(gates: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let owners = passage.live().at("metadata.ownerReferences").items();
    let by_uid = gates.managed_clusters.iter().find(|cluster| {
        let uid = cluster.body().at("metadata.uid").text();
        !uid.is_empty() && owners.iter().any(|owner| owner["uid"] == uid)
    });
    let by_name = gates.managed_clusters.iter().find(|cluster| {
        cluster.namespace() == passage.entry.identity.namespace.as_deref()
            && passage.after().at("spec.owner.name") == cluster.name()
    });
    let cluster = by_uid.or(by_name)?;
    let state = azure::busy_state(cluster.body())?;
    Some(format!(
        "the provisioning state of its {} is \"{state}\", in which Azure takes no changes",
        cluster.subject()
    ))
}

fn not_ready(_: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    azure::why_not_ready(passage.live())
}

fn not_reconciled(gates: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    passage.action?;
    let (policy, whose) = match azure::reconcile_policy(passage.after()) {
        Some(policy) => (policy.to_owned(), "its"),
        None => {
            let name = passage.entry.identity.namespace.as_deref()?;
            let namespace = match gates.planned_namespaces.get(name) {
                Some(planned) => *planned,
                None => gates.live_namespaces.get(name)?.view(),
            };
            (
                azure::reconcile_policy(&namespace.value())?.to_owned(),
                "its Namespace's",
            )
        }
    };
    if policy != "skip" {
        return None;
    }
    Some(format!(
        "{whose} reconcile policy is `skip`, so Azure will not be changed"
    ))
}

/// A step that itself halts or resumes the policy is not held up by that.
fn policy_halted(_: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let state = match (
        pgroles::conduct(passage.live()),
        pgroles::conduct(passage.after()),
    ) {
        (Conduct::Suspended, Conduct::Suspended) => "suspended",
        (Conduct::Observes, Conduct::Observes) => "observing",
        _ => return None,
    };
    Some(format!(
        "the policy is {state}, so the database will not be changed"
    ))
}

fn policy_awaiting_approval(gates: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let is_halted = matches!(
        pgroles::conduct(passage.live()),
        Conduct::Suspended | Conduct::Observes
    );
    if is_halted || pgroles::conduct(passage.after()) != Conduct::AwaitsApproval {
        return None;
    }
    let plan = gates.undecided_plan(passage.live(), pgroles::is_plan_of)?;
    Some(format!(
        "the policy is awaiting approval of {}; decide on that first",
        plan.subject()
    ))
}

fn candidate_awaiting_approval(gates: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    if triggers::is_noise(passage.action?, passage.entry) {
        return None;
    }
    let plan = gates.undecided_plan(passage.live(), pgroles::is_plan_of_candidate_for)?;
    Some(format!(
        "a candidate's {} is under review, and this change may supersede it",
        plan.subject()
    ))
}

fn policy_needs_approval(_: &Gates<'_>, passage: &Passage<'_>) -> Option<String> {
    let action = passage.action?;
    if action == Action::Delete
        || triggers::is_noise(action, passage.entry)
        || pgroles::conduct(passage.after()) != Conduct::AwaitsApproval
    {
        return None;
    }
    Some("pgroles will wait for its own manual approval before it changes the database".into())
}
