//! The problems of reading and taking a snapshot.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// The file that was given as the snapshot is not one.
    ///
    /// A snapshot starts with `dryrigSnapshot`, and dryrig replaces no other file. The manifests to compare come from
    /// standard input, or from the command after `--`. To turn this file into a snapshot, delete it first.
    NOT_A_SNAPSHOT = "not-a-snapshot";

    /// The snapshot is in a version of the format that this release does not read.
    ///
    /// A later release wrote it, and comparing with it could give a wrong answer. Use a newer dryrig.
    SNAPSHOT_TOO_NEW = "snapshot-too-new";

    /// A mask at the top of a snapshot cannot be used.
    ///
    /// A mask is `[KIND[/NAME]:]POINTER`. It cannot cover a whole object, or what says which object that is. Correct
    /// its line or delete it.
    INVALID_MASK = "invalid-mask";

    /// A mask matches no field of the manifests.
    ///
    /// It is probably misspelt, so that the value which it should hide would be stored. Correct a mask that you give
    /// with `--mask`, and delete one that is no longer needed from the top of the snapshot.
    UNMATCHED_MASK = "unmatched-mask";

    /// Two runs of the command differ in a way that no mask can cover.
    ///
    /// An object came or went, or its top-level or `metadata` keys changed, so no snapshot could match both runs. Fix
    /// the input that decides this, or leave that object out.
    UNSTABLE_OBJECT = "unstable-object";
}
