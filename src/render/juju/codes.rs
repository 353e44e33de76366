//! The problems of a Juju app's constraints, devices and pod settings, and of the keys that Juju lacks.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A Juju app sets a key for which Juju has no counterpart.
    ///
    /// With `spec.juju`, dryrig renders only what Juju could have made. Write the object under `spec.resources`, or
    /// change a rendered one with a patch under `spec.transforms`.
    JUJU_UNSUPPORTED_KEY = "juju-unsupported-key";

    /// One of a Juju app's `tags` constraints cannot become an affinity.
    ///
    /// A tag is `KEY=VALUE`, with `|` between several values. Tags that start with `pod.` or `anti-pod.` also need a
    /// `topology-key` with the same start, or the server refuses the workload.
    JUJU_INVALID_TAG = "juju-invalid-tag";

    /// One of a Juju app's `tags` constraints is about another node label than it seems to be.
    ///
    /// Juju takes a leading `node.` off the key, unless a `^` stands before it. So write `node.^KEY` to rule nodes out,
    /// and `node.node.kubernetes.io/instance-type` for Kubernetes' label of that name.
    JUJU_MISREAD_TAG = "juju-misread-tag";

    /// A Juju app's pods have a `priority` of their own.
    ///
    /// The server takes the workload, and then refuses each pod unless the number is that of its priority class. Set
    /// only `priorityClassName`.
    JUJU_POD_PRIORITY = "juju-pod-priority";
}
