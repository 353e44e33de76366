//! The kinds of problem and of change that an upgrade reports.

crate::diagnostic::declare_codes! {
    /// The target still serves an object's API version, but has deprecated it.
    ///
    /// A later release of Kubernetes, or of the CRD, may refuse the object. `dryrig upgrade` with the `--kube-version`
    /// that removes a built-in API converts it now.
    DEPRECATED_API = "deprecated-api";

    /// The target release has removed an object's kind, and there is nothing to convert it to.
    ///
    /// A server would refuse the object. Use what the message suggests in its place, and leave the object out with
    /// `upgrade --drop-removed` or a `drop` rule.
    NO_SUCCESSOR = "no-successor";

    /// An object was left out, because the target release has removed its kind and has no successor for it.
    ///
    /// Whatever it configured or enforced is gone. Set up what the message suggests in its place.
    REMOVED_KIND_DROPPED = "removed-kind-dropped";

    /// The new API needs something that the object does not say, and that cannot be worked out.
    ///
    /// A guess could change what the object means. Write the field that the message names, and upgrade again.
    CONVERSION_NEEDS_INPUT = "conversion-needs-input";

    /// A field that the new API requires was filled in from the rest of the object.
    ///
    /// Such fields often cannot change once the object exists. Check the value, or write the field before upgrading.
    VALUE_INFERRED = "value-inferred";

    /// A value was rewritten, because the new API would refuse it or read it differently.
    ///
    /// The new spelling has the old meaning. There is nothing to do, unless that meaning was itself a mistake.
    VALUE_RESPELT = "value-respelt";

    /// A field that the new API does not have was removed, or moved to where it has no effect.
    ///
    /// The object installs without it. If something relied on the field, it needs another way.
    OBSOLETE_FIELD_REMOVED = "obsolete-field-removed";

    /// A field that the old server ignored was removed.
    ///
    /// It never had an effect, and current kubectl fails on unknown fields. If it is a misspelling, correct it before
    /// upgrading, and check that what it then does is wanted.
    UNREAD_FIELD_REMOVED = "unread-field-removed";

    /// A CertificateSigningRequest was given the built-in signer that suits its subject and usages.
    ///
    /// v1 needs a signer, which decides who approves and issues the certificate. Set `spec.signerName` to choose.
    SIGNER_INFERRED = "signer-inferred";

    /// A webhook's `sideEffects` was set to `NoneOnDryRun`, since v1 allows no webhook that acts in a dry run.
    ///
    /// Dry runs now call the webhook. Make sure that it changes nothing when a request has `dryRun: true`, and then
    /// write `None` or `NoneOnDryRun` yourself.
    SIDE_EFFECTS_ASSUMED = "side-effects-assumed";

    /// A webhook was renamed, because an earlier one in its configuration has the same name.
    ///
    /// v1 needs unique names, which appear in refusals, audit logs and metrics. Rename it yourself to choose one.
    WEBHOOK_RENAMED = "webhook-renamed";

    /// A webhook's rules name a resource only in an API version that has been removed.
    ///
    /// With `matchPolicy: Exact` it silently stops seeing that resource. Add the current group and version to a rule.
    WEBHOOK_RULE_OUTDATED = "webhook-rule-outdated";

    /// A v1beta1 CRD has a fault for which every Kubernetes release would refuse it, or all of its resources.
    ///
    /// It has no meaning that a conversion could keep. Correct the field that the message names, and upgrade again.
    UNCONVERTIBLE_CRD = "unconvertible-crd";

    /// A CRD in one of Kubernetes' own groups was marked as unapproved.
    ///
    /// v1 needs the annotation `api-approved.kubernetes.io` below `k8s.io` and `kubernetes.io`. If the API has been
    /// reviewed, set the annotation to the review's URL.
    CRD_MARKED_UNAPPROVED = "crd-marked-unapproved";

    /// A conversion webhook's `caBundle` holds no certificate.
    ///
    /// The CRD is not served until it does. Have something such as cert-manager inject the bundle, or write it in.
    PLACEHOLDER_CA_BUNDLE = "placeholder-ca-bundle";

    /// A rule was removed from a CRD's schema, because v1 does not allow it where it stood.
    ///
    /// Resources that only this rule refused are now accepted. Say the same in `x-kubernetes-validations` if needed.
    SCHEMA_RULE_REMOVED = "schema-rule-removed";

    /// A rule inside `allOf`, `anyOf`, `oneOf` or `not` now accepts more than it did.
    ///
    /// v1 cannot say exactly the same there, and a stricter rule would refuse valid resources. Say the rest in
    /// `x-kubernetes-validations` if needed.
    SCHEMA_JUNCTOR_LOOSENED = "schema-junctor-loosened";

    /// A `type` in a CRD's schema matched no value, and was replaced.
    ///
    /// A name such as `int` is no OpenAPI type, so no resource could set the field. Check that the replacement is what
    /// was meant, or write the right type before upgrading.
    SCHEMA_TYPE_REPLACED = "schema-type-replaced";

    /// A `pattern` that Go cannot compile was removed from a CRD's schema.
    ///
    /// It matched no string, and now every string passes. Write it in RE2 syntax, without lookaround or backreferences.
    SCHEMA_PATTERN_REMOVED = "schema-pattern-removed";

    /// An `x-kubernetes-list-type` that v1 refuses was removed from a CRD's schema.
    ///
    /// Items may now repeat, and the list merges as a whole. To keep the type, make each key required or give it a
    /// default, make nothing in the item's identity nullable, and make a set's items atomic.
    SCHEMA_LIST_TYPE_REMOVED = "schema-list-type-removed";

    /// A `default` that v1 refuses was removed from a CRD's schema.
    ///
    /// It never acted in v1beta1, so no resource changes. To have it act, make it valid under its own schema.
    SCHEMA_DEFAULT_REMOVED = "schema-default-removed";

    /// A `default` in a CRD's schema, which never acted in v1beta1, now does.
    ///
    /// It also appears in stored resources when they are read. Remove it if the controller does not expect that.
    SCHEMA_DEFAULT_ACTS = "schema-default-acts";

    /// A converted CRD's schema still has a fault that no repair covers.
    ///
    /// A server will refuse the CRD. Correct the keyword that the message names.
    SCHEMA_NOT_REPAIRED = "schema-not-repaired";

    /// A file or document was skipped, because it is not a Kubernetes object.
    ///
    /// Repositories hold other YAML too, which is left as it is. If this is meant to be a manifest, give it an
    /// `apiVersion` and a `kind`.
    OTHER_YAML_SKIPPED = "other-yaml-skipped";

    /// A file was skipped, because it is a Go template.
    ///
    /// What it holds is known only once it is rendered. Run `upgrade --check` on the output of `helm template`.
    TEMPLATE_SKIPPED = "template-skipped";

    /// A Go template that was skipped names an API which the target release has removed.
    ///
    /// A server may refuse what it renders. Edit the template, or let `post-render --kube-version` convert its output.
    TEMPLATE_NAMES_REMOVED_API = "template-names-removed-api";

    /// The converted text does not read back as the converted data.
    ///
    /// This is a fault in dryrig, and nothing was written. Please report it with the document, and write that
    /// document in plainer YAML to go on.
    UNFAITHFUL_REWRITE = "unfaithful-rewrite";
}
