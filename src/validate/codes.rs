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

    /// A selector matches no pod, or a monitor's selector no Service.
    ///
    /// The server accepts the object, but it does nothing: a Service has no endpoints, a budget or a network policy
    /// protects nothing, and a monitor scrapes nothing. Compare the selector with the labels of the pod template, which
    /// are not those of the workload itself. If the pods come from elsewhere, pass a dump with `--live`.
    UNMATCHED_SELECTOR = "unmatched-selector";

    /// A change sets a field that the server may have filled in already, and that cannot change once it is set.
    ///
    /// A claim with no `storageClassName` gets the cluster's default class. Naming that same class later is no change, and
    /// naming another is refused. The older manifest does not show which it is, but a dump does.
    MAY_BE_IMMUTABLE = "may-be-immutable";

    /// An autoscaler's target does not exist.
    ///
    /// The server accepts the autoscaler, but nothing is scaled. Check the target's kind and name. If the cluster already
    /// has it, pass a dump with `--live`.
    MISSING_SCALE_TARGET = "missing-scale-target";

    /// A webhook, an APIService, an Ingress or a route sends requests to a Service that does not exist.
    ///
    /// The server accepts the object, but those requests fail, and a failing webhook can block every write that it covers.
    /// Check the Service's name and namespace. If the cluster already has it, pass a dump with `--live`.
    MISSING_SERVICE = "missing-service";

    /// An object names a port that the Service or the pods behind it do not have.
    ///
    /// The server accepts the object, but no traffic arrives. Webhooks, Ingresses and routes go by a Service's `port`, not
    /// by its `targetPort`, and a webhook that names no port uses 443. A Service's `targetPort`, if it is a name, must be
    /// that of a container's port with the same protocol. A probe's port must be its own container's.
    MISSING_PORT = "missing-port";

    /// A variable's value uses `$(NAME)`, and the container defines that variable only afterwards.
    ///
    /// The kubelet fills in only the variables that come before, so the program sees `$(NAME)` as it is written. Change the
    /// order. In an App, a container's variables come after those of `defaults`.
    LATE_VARIABLE = "late-variable";

    /// A Service names a port that only a native sidecar has, and the target release does not look there.
    ///
    /// Before 1.33, a `targetPort` that is a name is looked up only among a pod's `containers`, so the Service gets no
    /// endpoints for it. Write the port's number, which works in every release.
    SIDECAR_PORT_BY_NAME = "sidecar-port-by-name";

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

    /// An object is larger than any request that the server takes.
    ///
    /// The limit is 3 MiB, and etcd's is usually half of that. Split the object, or keep its data in an image or a volume.
    TOO_LARGE = "too-large";

    /// An object is too large for `kubectl apply` without `--server-side`.
    ///
    /// A client-side apply, which is also Argo CD's default, copies the whole object into an annotation, and annotations
    /// may have 256 KiB in all. Server-side apply, `kubectl create`, Helm and Flux keep no such copy.
    TOO_LARGE_FOR_CLIENT_SIDE_APPLY = "too-large-for-client-side-apply";

    /// SOPS has encrypted an object, so only its keys and its clear-text values were checked.
    ///
    /// A mistake in an encrypted value would go unseen. To check those too, pipe in the output of `sops -d`.
    UNCHECKED_ENCRYPTED_VALUES = "unchecked-encrypted-values";

    /// SOPS has encrypted an object's kind, API version, name or namespace, so nothing of it was checked.
    ///
    /// Flux needs those fields before it decrypts. Encrypt only the secret values, as with
    /// `--encrypted-regex '^(data|stringData)$'`, or pipe in the output of `sops -d`.
    UNCHECKED_ENCRYPTED_OBJECT = "unchecked-encrypted-object";
}
