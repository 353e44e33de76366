//! The codes of the problems that a config or a file of settings can have.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A config has a key that dryrig does not know.
    ///
    /// A misspelt key would otherwise have no effect, and nobody would notice. Correct it or remove it.
    /// `dryrig schema` lists every key of an App.
    UNKNOWN_KEY = "unknown-config-key";

    /// A config lacks a key that it needs.
    ///
    /// The key has no default that would be right for everyone. Add it at the place that the message names.
    MISSING_KEY = "missing-config-key";

    /// A value in a config has the wrong type or form, or is out of range.
    ///
    /// The message says what the key takes. YAML reads `1.30` as a number and `yes` as a boolean, so put such a value
    /// in quotes where text is expected.
    INVALID_VALUE = "invalid-config-value";

    /// An object that configures `post-render` has its steps in the wrong place.
    ///
    /// Steps outside `spec` would never run. In an object with a `kind`, write them under `spec.transforms`.
    MISPLACED_STEPS = "misplaced-steps";

    /// A file that was given for its ignore rules holds none.
    ///
    /// The comparison then ignores nothing, which is probably not what was meant. Give an App with `spec.drift`, an
    /// Argo CD or Flux object with ignore rules, or a bare list of such rules.
    NO_IGNORE_RULES = "no-ignore-rules";

    /// The environment that was chosen is not among an App's `environments`.
    ///
    /// Rendering the App without it could deploy one environment's settings to another. Check --env and DRYRIG_ENV.
    /// Every App of a run that has `environments` needs the chosen one, and `NAME: {}` is one that changes nothing.
    UNKNOWN_ENVIRONMENT = "unknown-environment";

    /// An environment was chosen, and one of several Apps has no `environments`.
    ///
    /// That App is rendered as it is written, in its own namespace. If it really is the same everywhere, say so with
    /// `environments: {NAME: {}}`.
    NO_ENVIRONMENTS = "app-without-environments";

    /// An environment was chosen for a command that has read no App.
    ///
    /// Only an App has environments, so manifests stay as they are. This is an error for --env and for an Argo CD
    /// Application's own setting. It is a note for DRYRIG_ENV, which the commands of a pipe may share.
    UNUSED_ENVIRONMENT = "unused-environment";

    /// A `null` in an environment, or a `$patch: delete`, has found nothing to remove.
    ///
    /// If the name is misspelt, then what should have been removed is still rendered. Correct it, or leave it out.
    NOTHING_REMOVED = "nothing-removed";

    /// A key with nothing after it would remove what an environment inherits, or what a part has from `defaults`.
    ///
    /// YAML reads such a key as `null`, and one is easily left behind when the lines below it are commented out. Delete
    /// the key to change nothing, or write `null` if the removal is meant.
    BLANK_REMOVAL = "blank-removal";

    /// An environment adds a workload, container or ConfigMap whose name is nearly that of one in the App.
    ///
    /// If the name is misspelt, the one that was meant keeps its old values in this environment. Correct the name. If both
    /// are meant, mention the other in the environment too, with no changes.
    NEAR_MISS = "near-miss-name";

    /// An App has `defaults`, but no part that takes them.
    ///
    /// Defaults go under the operator and the workloads. They do not reach `resources`, a bundle or Juju's operator, so
    /// change those with a patch under `transforms`.
    UNUSED_DEFAULTS = "unused-defaults";

    /// `--watch` was given, but no input is an OLM bundle or an App with one.
    ///
    /// It chooses the namespaces that a bundle's operator watches, and changes nothing else. Name the bundle itself, or give
    /// the flag to the command that renders it.
    WATCH_WITHOUT_BUNDLE = "watch-without-bundle";
}
