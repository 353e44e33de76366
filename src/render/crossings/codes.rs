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

    /// A part's Service, webhooks or network policy use a port's number that none of its containers lists.
    ///
    /// A Service's `targetPort` defaults to its `port`, and webhooks go to 9443 unless they have a `port`. A network policy
    /// goes by the pods' ports, and not by the Service's. Correct the number, or list the port if the container does listen there.
    UNLISTED_PORT = "unlisted-port";

    /// A network policy of an App keeps the API server from the App's own webhooks.
    ///
    /// Every write that they guard would fail. Add an `ingress` rule for the pods' webhook port. Most clusters' API servers
    /// are not pods, so the rule usually has no `from`.
    WEBHOOK_BLOCKED = "webhook-blocked";
}
