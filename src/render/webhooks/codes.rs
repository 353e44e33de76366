//! The codes of the problems with webhooks.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A part's `webhooks` names a port that none of its containers has.
    ///
    /// The API server could not reach the webhook, and would refuse every write that it guards. Give a container a port
    /// of that name, or give the port's number.
    UNKNOWN_WEBHOOK_PORT = "unknown-webhook-port";

    /// A conversion webhook names a CRD that the App does not install.
    ///
    /// The webhook's address is written into the CRD, so the CRD must be under this App's `crds` or `resources`. Name it
    /// by its `metadata.name`, such as `widgets.example.com`.
    UNKNOWN_CONVERSION_CRD = "unknown-conversion-crd";

    /// A CRD that preserves unknown fields is given a conversion webhook.
    ///
    /// The API server refuses the two together, and a v1beta1 CRD preserves unknown fields unless it says otherwise. Set
    /// `spec.preserveUnknownFields: false` in the CRD, and use `x-kubernetes-preserve-unknown-fields` in its schema.
    CONVERSION_WITHOUT_PRUNING = "conversion-without-pruning";

    /// The `certificate` of a webhook cannot be used.
    ///
    /// It is `cert-manager`, `openshift`, a map with `issuerRef`, or a map with both `secret` and `caBundle`. A `caBundle`
    /// is PEM text with certificates only, since anyone who may read the webhook's configuration can read it.
    UNUSABLE_CERTIFICATE = "unusable-webhook-certificate";

    /// A webhook must admit the very pods that serve it.
    ///
    /// Once all of them are gone no new one can start, and nor can any other pod that the webhook guards. Leave its own pods
    /// out with an `objectSelector` or a `namespaceSelector`, or set `failurePolicy: Ignore`.
    WEBHOOK_GUARDS_ITSELF = "webhook-guards-itself";
}
