//! The managers that a step may hand its fields to, so that the object ends up as if its deployer had written it.

use crate::drift::{Deployer, Drift, Mode};
use crate::ecosystem::managers;
use crate::object::ValueExt;

/// The field manager of what a plan writes, where no other deployer is to be seen.
const OWN_MANAGER: &str = "dryrig";
/// These two are recognised as deployers, but only ever hold a part of an object for a while.
const NO_HEIRS: [&str; 2] = ["dryrig-plan", "kubectl-last-applied"];

/// The scripts choose among these by the object's own `managedFields`, which a dump may lack.
pub struct Heirs<'h> {
    /// Managers that count if they apply the object server-side. A name that ends in `*` is a prefix.
    pub appliers: Vec<&'h str>,
    /// Managers that count if they update it.
    pub updaters: Vec<&'h str>,
    /// The manager and the operation for an object that has none of those, such as a new one.
    pub usual_manager: &'h str,
    pub usual_operation: &'h str,
}

impl<'h> Heirs<'h> {
    pub fn of(drift: &Drift<'h>, deployer: Deployer<'h>) -> Self {
        let mut heirs = match deployer.field_manager {
            Some(manager) => Self::named(manager, deployer.mode),
            None => Self::recognised(),
        };
        // A new object goes to whoever deploys the app's other objects.
        let wanted = drift.entries.iter().filter(|entry| entry.desired.is_some());
        let entries = wanted
            .filter_map(|entry| entry.live)
            .flat_map(managers::entries);
        for entry in entries.filter(|entry| entry["subresource"].is_null()) {
            let manager = entry["manager"].text();
            let operation = entry["operation"].text();
            let candidates = if operation == "Apply" {
                &heirs.appliers
            } else {
                &heirs.updaters
            };
            if candidates.contains(&manager) {
                heirs.usual_manager = manager;
                heirs.usual_operation = operation;
                break;
            }
        }
        heirs
    }

    fn named(manager: &'h str, mode: Mode) -> Self {
        Self {
            appliers: vec![manager],
            // In apply mode the plan stands for a server-side apply, to which the manager's updates are someone else's.
            updaters: if mode == Mode::Drift {
                vec![manager]
            } else {
                Vec::new()
            },
            usual_manager: manager,
            usual_operation: "Apply",
        }
    }

    fn recognised() -> Self {
        let mut updaters = managers::DEPLOYERS.to_vec();
        updaters.retain(|name| !NO_HEIRS.contains(name));
        // An update by `kubectl` is a person's, and only its server-side apply deploys.
        let appliers = [&updaters[..], &["kubectl"]].concat();
        Self {
            appliers,
            updaters,
            usual_manager: OWN_MANAGER,
            usual_operation: "Apply",
        }
    }
}
