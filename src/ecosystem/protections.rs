//! Labels and annotations that tell a deployer not to delete, update or compare an object.
//!
//! Flux's rows follow `shouldSkipApply` and `Delete` in fluxcd/pkg's `ssa`, which read labels and annotations in any
//! letter case. Argo CD's follow its sync options.

use std::fmt;

use super::managers;
use crate::object::Object;

/// A label or annotation, with the values for which it counts.
struct Switch {
    key: &'static str,
    is_on: fn(&str) -> bool,
}

/// A switch that is on, as an object spells it.
#[derive(Clone, Copy, Debug)]
pub struct Marker<'o> {
    key: &'static str,
    value: &'o str,
}

const FLUX_RECONCILE_DISABLED: Switch = Switch {
    key: "kustomize.toolkit.fluxcd.io/reconcile",
    is_on: is_disabled,
};
const FLUX_IGNORE: Switch = Switch {
    key: "kustomize.toolkit.fluxcd.io/ssa",
    is_on: |value| value.eq_ignore_ascii_case("Ignore"),
};
const FLUX_IF_NOT_PRESENT: Switch = Switch {
    key: "kustomize.toolkit.fluxcd.io/ssa",
    is_on: |value| value.eq_ignore_ascii_case("IfNotPresent"),
};
const FLUX_NO_DRIFT_DETECTION: Switch = Switch {
    key: "helm.toolkit.fluxcd.io/driftDetection",
    is_on: is_disabled,
};
const FLUX_FORCE: Switch = Switch {
    key: "kustomize.toolkit.fluxcd.io/force",
    is_on: |value| value.eq_ignore_ascii_case("enabled"),
};

const FLUX_EXCLUSIONS: &[Switch] = &[FLUX_RECONCILE_DISABLED, FLUX_IGNORE];

const NEVER_DELETED: &[Switch] = &[
    // Helm's uninstall leaves an object behind whatever the value is.
    Switch {
        key: "helm.sh/resource-policy",
        is_on: |_| true,
    },
    Switch {
        key: "juju-resource-lifecycle",
        is_on: |value| matches!(value, "model" | "persistent"),
    },
    Switch {
        key: "kustomize.toolkit.fluxcd.io/prune",
        is_on: is_disabled,
    },
    FLUX_RECONCILE_DISABLED,
    FLUX_IGNORE,
    Switch {
        key: "argocd.argoproj.io/sync-options",
        is_on: holds_argo_deletion,
    },
];

fn is_disabled(value: &str) -> bool {
    value.eq_ignore_ascii_case("disabled")
}

/// With `confirm`, Argo CD waits for a person, and a plan cannot stand in for one.
fn holds_argo_deletion(options: &str) -> bool {
    let holding = [
        "Prune=false",
        "Prune=confirm",
        "Delete=false",
        "Delete=confirm",
    ];
    options
        .split(',')
        .any(|option| holding.contains(&option.trim()))
}

fn first_on<'o>(object: &'o Object, switches: &[Switch]) -> Option<Marker<'o>> {
    for switch in switches {
        let values = [object.annotation(switch.key), object.label(switch.key)];
        if let Some(value) = values
            .into_iter()
            .flatten()
            .find(|value| (switch.is_on)(value))
        {
            return Some(Marker {
                key: switch.key,
                value,
            });
        }
    }
    None
}

impl fmt::Display for Marker<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}: {}`", self.key, self.value)
    }
}

/// What asks for an object to outlive its app.
pub fn against_deletion(object: &Object) -> Option<Marker<'_>> {
    first_on(object, NEVER_DELETED)
}

/// What keeps Flux from creating an object.
pub fn against_creation(desired: &Object) -> Option<Marker<'_>> {
    first_on(desired, FLUX_EXCLUSIONS)
}

/// What keeps Flux from updating an object. `IfNotPresent` counts only in the manifest, so taking it out there ends it.
pub fn against_update<'o>(desired: &'o Object, live: &'o Object) -> Option<Marker<'o>> {
    first_on(desired, FLUX_EXCLUSIONS)
        .or_else(|| first_on(live, FLUX_EXCLUSIONS))
        .or_else(|| first_on(desired, &[FLUX_IF_NOT_PRESENT]))
}

/// What keeps a difference from counting as drift.
pub fn against_comparison<'o>(desired: &'o Object, live: &'o Object) -> Option<Marker<'o>> {
    against_update(desired, live)
        .or_else(|| first_on(desired, &[FLUX_NO_DRIFT_DETECTION]))
        .or_else(|| first_on(live, &[FLUX_NO_DRIFT_DETECTION]))
}

/// Whether Argo CD is told not to mind that the object is live and no longer wanted.
pub fn may_be_extraneous(live: &Object) -> bool {
    let options = live.annotation("argocd.argoproj.io/compare-options");
    options.is_some_and(|options| options.contains("IgnoreExtraneous"))
}

/// Hooks are run and then usually deleted, so a dump need not hold them.
pub fn is_transient_hook(object: &Object) -> bool {
    // Argo CD deploys Helm 2's `crd-install` as an ordinary object.
    let is_helm_hook = object
        .annotation("helm.sh/hook")
        .is_some_and(|events| events != "crd-install");
    is_helm_hook || object.annotation("argocd.argoproj.io/hook").is_some()
}

fn has_argo_option(object: &Object, wanted: &str) -> bool {
    let options = object
        .annotation("argocd.argoproj.io/sync-options")
        .unwrap_or_default();
    options.split(',').any(|option| option.trim() == wanted)
}

/// Whether the deployer deletes the live object and creates it again, always or when the server refuses an update.
pub fn is_made_anew(manifest: &Object, live: &Object) -> bool {
    let runs_as_hook = is_transient_hook(manifest) && !managers::ignores_hooks(live);
    let is_forced_by_argo = has_argo_option(manifest, "Force=true");
    runs_as_hook || is_forced_by_argo || first_on(manifest, &[FLUX_FORCE]).is_some()
}

/// Whether Argo CD is told to write it without kubectl's record of the last manifest.
pub fn asks_for_server_side_apply(manifest: &Object) -> bool {
    has_argo_option(manifest, "ServerSideApply=true") || has_argo_option(manifest, "Replace=true")
}
