//! What an App's config says that its objects will not do.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// An App was sent to another namespace, and its config still spells out its own.
    ///
    /// `--namespace` or an environment moves the objects and all that dryrig derives, but no text is rewritten. A subject,
    /// a webhook's Service or a host name that names the old namespace then points at nothing, or at another installation
    /// of the same App. Use a key that fills in the namespace, such as `serviceAccount.bind` or `webhooks`, call a Service
    /// by its bare name, or set the value under `environments`.
    NAMESPACE_LEFT_BEHIND = "namespace-left-behind";

    /// Pods read a Secret or ConfigMap that another App renders, so their checksum does not cover it.
    ///
    /// When it changes, that App's pods are replaced and these keep the old value. Make both of them `workloads` of one
    /// App, or restart the pods yourself and say so with `transforms: {checksums: false}`.
    CONFIG_WITHOUT_CHECKSUM = "config-without-checksum";

    /// A native sidecar declares a port that no Service of its pods has.
    ///
    /// A part's Service takes the ports of its `containers`, and not those of its `initContainers`. List the ports that
    /// the Service should have under `service.ports`, or set `service: {enabled: false}` if it should have none.
    SIDECAR_PORT_NOT_EXPOSED = "sidecar-port-not-exposed";
}
