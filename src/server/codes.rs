//! What keeps an object from being served, stored as written, or checked in full.

use crate::diagnostic::declare_codes;

/// The warnings for an object of which only the metadata was checked, for want of a schema.
pub const MISSING_SCHEMA: [crate::diagnostic::Code; 4] = [
    UNCHECKED_WITHOUT_CRD,
    UNCHECKED_WITHOUT_SCHEMA,
    UNCHECKED_OLD_API,
    UNCHECKED_OPTIONAL_API,
];

declare_codes! {
    /// An update changes a field that the server does not allow to change.
    ///
    /// Some fields, such as a Deployment's selector, are fixed once an object exists. Keep the live value, or delete the
    /// object and create it again, which `dryrig plan` calls a replace.
    IMMUTABLE_FIELD = "immutable-field";

    /// An update of a CRD drops a version in which the cluster may still hold objects.
    ///
    /// The server refuses the update, since it could no longer read them. Rewrite every object in the new version, take
    /// the old one out of the CRD's `status.storedVersions`, and only then drop it.
    STORED_VERSION_DROPPED = "stored-version-dropped";

    /// A custom resource has a field that its CRD does not declare.
    ///
    /// The server prunes the field, so its controller never sees it, and kubectl refuses the object unless validation is
    /// off. Check the field's spelling and indentation, and whether the CRD is as new as the resource.
    PRUNED_FIELD = "pruned-field";

    /// The target release drops a field, because the field's feature gate is off.
    ///
    /// The server accepts the object and stores it without the field, so the field has no effect. Remove it, or say with
    /// `--kube-version` or `--feature-gates` that the cluster has the feature.
    DROPPED_FIELD = "dropped-field";

    /// The target release no longer serves an object's API version.
    ///
    /// The server refuses the object. `dryrig upgrade` converts it to the version that took its place, if there is one.
    REMOVED_API = "removed-api";

    /// The target release does not serve an object's API version yet.
    ///
    /// The server refuses the object. Use the older version that the target serves, or correct `--kube-version`.
    API_TOO_NEW = "api-too-new";

    /// A custom resource has a version that its CRD does not serve.
    ///
    /// The server refuses the object. Use a version that the CRD lists with `served: true`.
    UNSERVED_VERSION = "unserved-version";

    /// An object names one of Kubernetes' own API groups, which has no such kind or version.
    ///
    /// The server refuses the object. Check the spelling of `apiVersion` and `kind`.
    UNKNOWN_KIND = "unknown-kind";

    /// Only an object's metadata was checked, because the CRD of its kind is not at hand.
    ///
    /// A mistake in the rest of it would go unseen. Pass the CRD among the manifests, or pass it or its JSON schema
    /// with `--crds`. `kubectl get crds -o yaml` saves those of a cluster, and an operator's release usually has its own.
    UNCHECKED_WITHOUT_CRD = "unchecked-without-crd";

    /// Only an object's metadata was checked, because its CRD has no schema for its version.
    ///
    /// The server stores whatever such a resource holds. Give the CRD an `openAPIV3Schema`.
    UNCHECKED_WITHOUT_SCHEMA = "unchecked-without-schema";

    /// An object was checked only in part, because dryrig does not know the rules of its old API version.
    ///
    /// The target still serves that version, but a later release will not. Convert the object with `dryrig upgrade`.
    UNCHECKED_OLD_API = "unchecked-old-api";

    /// Only the names and types of an object's fields were checked, because its kind is newer than dryrig's rules.
    ///
    /// The server may still refuse one of its values. `kubectl apply --dry-run=server` asks a cluster that has the kind.
    UNCHECKED_NEW_KIND = "unchecked-new-kind";

    /// Only an object's metadata was checked, because its alpha or beta API is not served by default.
    ///
    /// The server refuses the object unless the cluster has switched that API on. Use a stable version if there is one.
    UNCHECKED_OPTIONAL_API = "unchecked-optional-api";

    /// A part of a custom resource was not checked, because its JSON schema uses a keyword that no CRD can have.
    ///
    /// dryrig does not follow keywords such as `$ref`, `if` and `patternProperties`, and accepts any field where one
    /// stands. Pass the CRD itself with `--crds`.
    UNCHECKED_SCHEMA_KEYWORD = "unchecked-schema-keyword";

    /// The CEL expressions that select devices were not compiled.
    ///
    /// The server compiles them, and refuses the object if one is wrong. Try it with `kubectl apply --dry-run=server`.
    UNCHECKED_CEL_EXPRESSIONS = "unchecked-cel-expressions";

    /// A CEL rule of a custom resource's CRD could not be decided.
    ///
    /// The message says why: the rule may read an encrypted value or a generated name, or it may not compile. The server
    /// runs it, and refuses the object if it fails. Try it with `kubectl apply --dry-run=server`.
    UNCHECKED_CEL_RULES = "unchecked-cel-rules";
}
