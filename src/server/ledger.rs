//! What the writes of one input use up together: room in quotas, node ports and cluster IPs.
//!
//! A dry run judges each write alone. A real apply adds them up, and so does this.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde_json::Value;

use super::admission_codes::{ALREADY_ALLOCATED, QUOTA_VIOLATION, REFUSED_PODS};
use super::cluster::Cluster;
use super::live_index::Allocation;
use super::plugins::limits_of;
use super::write::{Admission, Charge};
use crate::diagnostic::{Diagnostic, Severity};
use crate::kube::quantity::Quantity;
use crate::object::Object;
use crate::path::FieldPath;

/// One resource of one quota, which is known by its address in memory.
type Account = (usize, String);

pub struct Ledger<'l> {
    cluster: &'l Cluster<'l>,
    /// What the objects so far add themselves.
    charged: HashMap<Account, i128>,
    /// What the pods and claims that their controllers will make add to that.
    foreseen: HashMap<Account, i128>,
    holders: HashMap<Allocation, &'l Object>,
    released: HashSet<Allocation>,
}

impl<'l> Ledger<'l> {
    pub fn of(cluster: &'l Cluster<'l>) -> Self {
        Self {
            cluster,
            charged: HashMap::default(),
            foreseen: HashMap::default(),
            holders: HashMap::default(),
            released: HashSet::default(),
        }
    }

    /// Takes the next write, and adds to its admission what the earlier ones leave no room for.
    pub fn enter(&mut self, object: &'l Object, admission: &mut Admission) {
        if admission.charges.is_empty()
            && admission.allocations.is_empty()
            && admission.released.is_empty()
        {
            return;
        }
        let charges = net(std::mem::take(&mut admission.charges));
        let mut found: Vec<Diagnostic> = charges
            .iter()
            .filter_map(|charge| self.excess(charge))
            .collect();
        for (allocation, path) in &admission.allocations {
            found.extend(
                self.clash(allocation, object)
                    .map(|problem| problem.on_field(path.clone())),
            );
        }
        let located = found.into_iter().map(|problem| object.locate(problem));
        admission
            .problems
            .extend(self.cluster.policy().judge_findings(located.collect()));
        if admission.is_refused() {
            return;
        }
        for charge in charges {
            let book = if charge.is_for_offspring {
                &mut self.foreseen
            } else {
                &mut self.charged
            };
            let total = book.entry(account_of(&charge)).or_default();
            *total = total.saturating_add(charge.amount);
        }
        self.released.extend(admission.released.drain(..));
        self.holders.extend(
            admission
                .allocations
                .drain(..)
                .map(|(allocation, _)| (allocation, object)),
        );
    }

    fn excess(&self, charge: &Charge) -> Option<Diagnostic> {
        let Charge {
            quota,
            resource,
            amount,
            ..
        } = charge;
        let limits = limits_of(quota);
        let read = |list: &Value| {
            Quantity::from_value(&list[resource])
                .ok()
                .map(Quantity::nanos)
        };
        let name = quota.name();
        if read(limits.in_force).is_some()
            && read(limits.used).is_none()
            && !charge.is_for_offspring
        {
            let message = format!(
                "ResourceQuota {name} has not yet counted `{resource}`, and until then refuses it"
            );
            return Some(Diagnostic::error(QUOTA_VIOLATION, message));
        }

        let account = account_of(charge);
        let mut earlier = self.charged.get(&account).copied().unwrap_or(0);
        if charge.is_for_offspring {
            earlier = earlier.saturating_add(self.foreseen.get(&account).copied().unwrap_or(0));
        }
        let used = read(limits.used).unwrap_or(0);
        let total = used.saturating_add(earlier).saturating_add(*amount);
        let is_over = |list: &Value| *amount > 0 && read(list).is_some_and(|hard| total > hard);
        let is_over_now = is_over(limits.in_force);
        let is_over_then = is_over(limits.coming);
        let hard = match (is_over_now, is_over_then) {
            (_, true) => &limits.coming[resource],
            (true, false) if !charge.is_for_offspring => &limits.in_force[resource],
            _ => return None,
        };

        let spelt = |amount: i128| Quantity::spelt_like(amount, hard);
        let mut account = format!(
            "{} of `{resource}`, and ResourceQuota {name} allows {}",
            spelt(*amount),
            hard.as_str()?
        );
        if used > 0 {
            account += &format!(", with {} in use", spelt(used));
        }
        if earlier > 0 {
            account += &format!("; earlier objects of the input take {}", spelt(earlier));
        }
        Some(match (charge.is_for_offspring, is_over_now && is_over_then) {
            (true, _) => Diagnostic::warning(REFUSED_PODS, format!("not all that it makes would fit: that needs a further {account}")),
            (false, true) => Diagnostic::error(QUOTA_VIOLATION, format!("it needs a further {account}")),
            (false, false) => Diagnostic::warning(QUOTA_VIOLATION, format!("it needs a further {account}"))
                .with_help("the input sets this quota, and the server goes by the new limit only once a controller has seen it"),
        }
        .on_field(FieldPath::root()))
    }

    fn clash(&self, allocation: &Allocation, object: &Object) -> Option<Diagnostic> {
        let is_another =
            |holder: &&Object| self.cluster.identity(holder) != self.cluster.identity(object);
        if let Some(earlier) = self.holders.get(allocation).copied().filter(is_another) {
            // Few clusters share a range of addresses, so two Services with one may well be meant for two.
            let severity = match allocation {
                Allocation::NodePort(_) => Severity::Error,
                Allocation::ClusterIp(_) => Severity::Warning,
            };
            let message = format!(
                "{} also asks for {allocation}, and one cluster refuses the second",
                earlier.subject()
            );
            return Some(Diagnostic::new(ALREADY_ALLOCATED, severity, message));
        }
        let place = self.cluster.live_index().holder_of(allocation)?;
        let holder = Some(&self.cluster.live()[place]).filter(is_another)?;
        let message = format!("the dump's {} has {allocation}", holder.subject());
        (!self.released.contains(allocation)).then(|| Diagnostic::error(ALREADY_ALLOCATED, message))
    }
}

fn account_of(charge: &Charge) -> Account {
    (Arc::as_ptr(&charge.quota).addr(), charge.resource.clone())
}

/// One charge for each account. An update pays only its increase, and what it frees is counted only later.
fn net(charges: Vec<Charge>) -> Vec<Charge> {
    let mut by_account: IndexMap<(Account, bool), Charge> = IndexMap::new();
    for charge in charges {
        let amount = charge.amount;
        let key = (account_of(&charge), charge.is_for_offspring);
        let total = by_account.entry(key).or_insert(Charge {
            amount: 0,
            ..charge
        });
        total.amount = total.amount.saturating_add(amount);
    }
    let counts = |charge: &Charge| charge.amount > 0 || charge.is_for_offspring;
    by_account.into_values().filter(counts).collect()
}
