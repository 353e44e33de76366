//! What can be wrong between objects that are each valid alone.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// An object needs a Secret, ConfigMap or ServiceAccount that nothing in its namespace provides.
    ///
    /// The server accepts the object, but it will not work until the other one exists: a pod, for one, does not start.
    /// Check the name and the namespace. If the cluster already has it, pass a dump with `--live`; if it may be absent,
    /// mark the reference `optional: true`.
    MISSING_REFERENCE = "missing-reference";

    /// An object needs a key that the Secret or ConfigMap which it names does not have.
    ///
    /// The server accepts the object, but it will not work until the key exists. Check the key's spelling, add it, or mark
    /// the reference `optional: true`.
    MISSING_REFERENCED_KEY = "missing-referenced-key";

    /// An operator is told to write to a Secret or ConfigMap that another writer has, and the two cannot share it.
    ///
    /// The operator refuses the second writer, even under another key. Give each a Secret or ConfigMap of its own.
    SHARED_DESTINATION = "shared-destination";

    /// Two values that operators will write go to the same key of one Secret or ConfigMap.
    ///
    /// Only one of them can be there. Give one of them another key, or another Secret or ConfigMap.
    DUPLICATE_DESTINATION_KEY = "duplicate-destination-key";

    /// An operator is told to write to a Secret or ConfigMap that already exists and is not owned by that resource.
    ///
    /// Azure Service Operator writes only to what it made itself, so the values would never arrive. Choose another name, or
    /// remove the existing object.
    UNOWNED_DESTINATION = "unowned-destination";
}
