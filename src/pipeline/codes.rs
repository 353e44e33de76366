//! The problems of a request as a whole.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// With --follow, a search has found manifests that no Flux or Argo CD object leads to.
    ///
    /// They may be left over, or be applied by hand. `validate` and `diff --base` still look at them, while `build`,
    /// `diff --live` and `plan` leave them out unless you name them as an input.
    NOT_DEPLOYED = "not-deployed";

    /// Something in the base of a comparison cannot be built or read.
    ///
    /// The change may be what mends it, so the review goes on. A unit that fails there is not compared, and the objects of
    /// a file or an App that fails there count as added.
    BASE_NOT_BUILT = "base-not-built";

    /// The input is for several clusters, and dryrig has taken the dump to be of one of them.
    ///
    /// That cluster accounts for each live object that any other does, and for more. --cluster names one instead, and
    /// `plan` always needs it.
    CLUSTER_CHOSEN = "cluster-chosen";

    /// Two CRDs in the input define one kind differently, and some unit has custom resources of it with no CRD of its own.
    ///
    /// Those resources are checked against the first CRD, which may be that of another cluster. Check each cluster's
    /// folders in a run of their own.
    RIVAL_CRDS = "rival-crds";

    /// A feature gate that was set changes nothing in what dryrig says.
    ///
    /// Either the target release does not have it as a choice, or it concerns nodes and controllers and not what the
    /// server makes of a manifest. Check its spelling and `--kube-version`.
    IDLE_FEATURE_GATE = "idle-feature-gate";

    /// A command that needs objects has none to print or compare.
    ///
    /// Helm, Argo CD and Flux take an empty result as "delete everything", and a pipe hides the failure of the command
    /// before it. Check that command, and any step that drops objects.
    NO_OBJECTS = "no-objects";

    /// A flag, a variable or an option has a value that cannot be used, or lacks another that it needs.
    ///
    /// The message names it and says what it takes. `dryrig COMMAND --help` lists them all.
    INVALID_OPTION = "invalid-option";

    /// A code that was to be explained, allowed or denied does not exist.
    ///
    /// A misspelt code would deny nothing, so it is an error. `dryrig explain` lists every code.
    UNKNOWN_CODE = "unknown-code";

    /// A file that should hold steps, or objects to add, has no document or the wrong number of them.
    ///
    /// A config is one YAML document, and a file of patches or sidecars has at least one. An empty file usually means that
    /// the command which wrote it has failed.
    UNUSABLE_STEP_FILE = "unusable-step-file";

    /// A KRM function's ResourceList comes with other input, or its answer was to go to a folder.
    ///
    /// kustomize sends exactly one ResourceList, and reads the answer from standard output. Give it no further input, and
    /// leave out `--out-dir`.
    MISUSED_RESOURCE_LIST = "misused-resource-list";

    /// A folder has a `dryrig.yaml`, so only that config was read.
    ///
    /// The other files in such a folder are taken to be what the config includes. To read one by itself, name it.
    CONFIG_STANDS_FOR_FOLDER = "config-stands-for-folder";

    /// The target is another release than the one whose schemas and APIs dryrig knows.
    ///
    /// Fields that an older target does not have yet are not reported, and nor are APIs that a newer one has removed. The
    /// APIs that an older target serves are checked all the same.
    RELEASE_NOT_EXACT = "release-not-exact";

    /// Rewriting a file in place would lose some of its bytes.
    ///
    /// The file holds bytes that are not text in its encoding, or text after its manifests. Save the manifests alone, as
    /// UTF-8.
    LOSSY_REWRITE = "lossy-rewrite";
}
