//! The problems of dumps, field managers and ignore rules.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A dump of live objects is empty.
    ///
    /// That is right for an app that is not installed yet. If kubectl failed, though, every object wrongly counts as
    /// missing, so check the exit status of the command that wrote the dump.
    EMPTY_DUMP = "empty-dump";

    /// What was given as a dump holds an object with no name.
    ///
    /// The server names every object, so this file did not come from a cluster. Give `--live` the output of
    /// `kubectl get -o yaml --show-managed-fields`.
    NOT_A_DUMP = "not-a-dump";

    /// The dumps hold two different revisions of one object.
    ///
    /// They were taken at different times, and dryrig cannot tell which is current. Take one fresh dump.
    CONFLICTING_DUMPS = "conflicting-dumps";

    /// A folder from `dryrig script dump` has a record, a version or a schema that cannot be read.
    ///
    /// dryrig could not tell what the dump has listed, and would wrongly call objects missing. Take the dump again.
    UNREADABLE_DUMP_RECORD = "unreadable-dump-record";

    /// An ignore rule matches no object of the input, or no field of those that it matches.
    ///
    /// It hides nothing, so it is either misspelt or no longer needed. Correct it or remove it.
    IGNORE_RULE_UNMATCHED = "ignore-rule-unmatched";

    /// An object names no namespace, so dryrig has had to assume one.
    ///
    /// With a wrong one, the object counts as missing. Give the namespace with `-n`.
    NAMESPACE_ASSUMED = "namespace-assumed";

    /// The dump holds several namespaces, and nothing says which one is meant.
    ///
    /// The same names and labels in another namespace are another installation. Give the namespace with `-n`.
    NAMESPACE_AMBIGUOUS = "namespace-ambiguous";

    /// The selector matches no object in the dump.
    ///
    /// No object can then be found to be extra. Check the labels in `--selector`, and what the dump was taken of.
    SELECTOR_UNMATCHED = "selector-unmatched";

    /// No live object has the field manager that was named as the deployer.
    ///
    /// A manager that owns nothing has removed nothing, so a field that has left the manifests would go unnoticed. Check
    /// `--field-manager` against the `managedFields` of the dump.
    UNKNOWN_FIELD_MANAGER = "unknown-field-manager";

    /// An ignore rule names a field manager, but the dump does not say who manages what.
    ///
    /// The rule then ignores nothing. Take the dump with `kubectl get --show-managed-fields`.
    NO_MANAGED_FIELDS = "no-managed-fields";

    /// The Helm release records in `--previous` do not single out one revision.
    ///
    /// They belong to several releases, or none of them is deployed. Dump the records of one release, or give just the
    /// revision to compare with.
    AMBIGUOUS_HELM_RELEASE = "ambiguous-helm-release";

    /// A Helm release record cannot be decoded.
    ///
    /// Its `data.release` should hold the release as Helm stored it. Dump the Secret again, with no tool in between that
    /// masks or shortens values.
    UNREADABLE_HELM_RELEASE = "unreadable-helm-release";

    /// An ignore rule has a JSON pointer or a jq expression that dryrig cannot evaluate.
    ///
    /// Leaving the rule out would report drift that the deployer ignores. A pointer starts with `/`, and a jq expression
    /// may hold only paths and `select`.
    INVALID_IGNORE_RULE = "invalid-ignore-rule";

    /// SOPS has encrypted the kind, API version, name or namespace of an object that was to be compared.
    ///
    /// It cannot be found in a dump, so its live counterpart would seem unwanted. Encrypt only the secret values, as with
    /// `--encrypted-regex '^(data|stringData)$'`, or pipe in the output of `sops -d`.
    ENCRYPTED_IDENTITY = "encrypted-identity";
}
