//! The problems of following Flux and Argo CD objects.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A Flux or Argo CD object could not be followed in full, because something that it needs is not at hand.
    ///
    /// That may be another repository, a chart, a variable or a cluster. The message names the flag that supplies it. The
    /// objects that are missing are neither checked nor compared. With --require-all this is an error.
    NOT_EXPANDED = "not-expanded";

    /// Flux or Argo CD would fail on this object, and deploy nothing of it.
    ///
    /// For example, its path does not exist, or a template or a substitution is malformed.
    DEPLOYER_FAILS = "deployer-fails";

    /// A Flux Kustomization reads variables from an object that only the cluster has.
    ///
    /// All of its variables have a value from elsewhere, and dryrig has used those. The object may still override them.
    /// If it does, give its values with --var.
    VARIABLES_ASSUMED = "variables-assumed";
}
