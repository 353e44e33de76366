//! The manager that a step hands its fields to, so that the object ends up as if its deployer had written it.
//!
//! The choice matters: a manager that is given a field which it does not send removes that field in its next apply.

use serde_json::Value;

use crate::drift::{Comparison, Drift, Entry, Mode, wanted_content};
use crate::ecosystem::managers;
use crate::merge::FieldSet;
use crate::object::ValueExt;

/// These two are recognised as deployers, but only ever hold a part of an object for a while.
const NO_HEIRS: [&str; 2] = ["dryrig-plan", "kubectl-last-applied"];
const APPLY: &str = "Apply";
const UPDATE: &str = "Update";

/// To the server, one name's applies and its updates are two managers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Heir<'h> {
    pub manager: &'h str,
    pub operation: &'h str,
}

/// The heirs of one step.
pub struct Heirs<'h> {
    /// The scripts choose among these by the object's own `managedFields`. A name that ends in `*` is a prefix.
    pub candidates: Vec<Heir<'h>>,
    /// The heir if the object has none of the candidates, as when it is new.
    pub usual: Heir<'h>,
}

/// What is known about the deployer of a whole app.
pub struct Succession<'h> {
    comparison: Comparison<'h>,
    /// The deployer of the first of its objects that shows one.
    usual: Heir<'h>,
}

/// How plainly a manager is an object's deployer. A later variant is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claimant {
    Recognised,
    /// It is not recognised, but it applies fields that the manifest sets.
    AppliesManifest,
    RecognisedWithManifest,
}

impl<'h> Succession<'h> {
    pub fn of(drift: &Drift<'h>, comparison: Comparison<'h>) -> Self {
        let manager = comparison.deployer.field_manager.unwrap_or("dryrig");
        let mut succession = Self {
            comparison,
            usual: Heir {
                manager,
                operation: APPLY,
            },
        };
        let mut shown = drift
            .entries
            .iter()
            .filter_map(|entry| succession.heir_in_dump(entry, drift));
        // Some other manager may apply a part of one object, which does not make it the app's deployer.
        if let Some(heir) = shown.find(|heir| succession.is_deployer(*heir)) {
            succession.usual = heir;
        }
        succession
    }

    pub fn heirs_of(&self, entry: &Entry<'h>, drift: &Drift<'h>) -> Heirs<'h> {
        if let Some(heir) = self.heir_in_dump(entry, drift) {
            return Heirs {
                candidates: vec![heir],
                usual: heir,
            };
        }
        // The dump may lack `managedFields`, which the scripts will see.
        let names = match self.comparison.deployer.field_manager {
            Some(manager) => vec![manager],
            None => [managers::DEPLOYERS, &["kubectl"]].concat(),
        };
        let mut candidates = Vec::new();
        for manager in names {
            for operation in [APPLY, UPDATE] {
                let heir = Heir { manager, operation };
                if self.is_deployer(heir) && !self.is_ignored(manager, entry) {
                    candidates.push(heir);
                }
            }
        }
        Heirs {
            candidates,
            usual: self.usual,
        }
    }

    fn is_deployer(&self, heir: Heir<'_>) -> bool {
        let deployer = self.comparison.deployer;
        let applies = heir.operation == APPLY;
        match deployer.field_manager {
            // In apply mode the plan stands for a server-side apply, to which the manager's updates are someone else's.
            Some(manager) => manager == heir.manager && (applies || deployer.mode == Mode::Drift),
            // An update by `kubectl` is a person's, and only its server-side apply deploys.
            None if heir.manager == "kubectl" => applies,
            None => managers::is_deployer(heir.manager) && !NO_HEIRS.contains(&heir.manager),
        }
    }

    fn is_ignored(&self, manager: &str, entry: &Entry<'_>) -> bool {
        let Some(desired) = entry.desired else {
            return false;
        };
        let mut rules = self
            .comparison
            .ignored
            .applying_to(&entry.identity, desired);
        rules.any(|rule| rule.names_manager(manager))
    }

    /// Of an object's managers, the one that most plainly deploys its manifest.
    fn heir_in_dump(&self, entry: &Entry<'h>, drift: &Drift<'h>) -> Option<Heir<'h>> {
        let recorded = managers::own_entries(entry.live?);
        let resource = drift.resource_of(entry);
        let manifest = FieldSet::tree_of(&wanted_content(entry.desired?, resource), resource.shape);
        let mut ranked = Vec::new();
        for record in recorded {
            let heir = Heir {
                manager: record.at("manager").text(),
                operation: record.at("operation").text(),
            };
            let shared = shared_fields(&record.at("fieldsV1").value(), &manifest);
            let is_unnamed_applier = self.comparison.deployer.field_manager.is_none()
                && heir.operation == APPLY
                && !NO_HEIRS.contains(&heir.manager);
            let claimant = match (self.is_deployer(heir), shared) {
                _ if self.is_ignored(heir.manager, entry) => continue,
                (true, 1..) => Claimant::RecognisedWithManifest,
                (true, 0) => Claimant::Recognised,
                (false, 1..) if is_unnamed_applier => Claimant::AppliesManifest,
                (false, _) => continue,
            };
            ranked.push(((claimant, shared), heir));
        }
        let (_, heir) = ranked
            .into_iter()
            .max_by(|(one, _), (other, _)| one.cmp(other))?;
        Some(heir)
    }
}

/// How many of one field tree's leaves the other has too.
fn shared_fields(tree: &Value, other: &Value) -> usize {
    let mut count = 0;
    for (key, child) in tree.entries().filter(|(key, _)| *key != ".") {
        if let Some(counterpart) = other.get(key) {
            count += if child.is_zero() {
                1
            } else {
                shared_fields(child, counterpart)
            };
        }
    }
    count
}
