//! The ways in which a value can break a schema, and in which a CRD's own schema can be wrong.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A custom resource breaks one of the CEL rules of its CRD, or makes one end in an error.
    ///
    /// The server refuses the object. The message is the rule's own. A rule that mentions `oldSelf` compares the object
    /// with the one that exists, and so is run only for an update.
    FAILED_RULE = "failed-rule";

    /// A CEL expression does not compile, or stands where the server does not allow it.
    ///
    /// The server refuses the CRD, policy or webhook that holds it. A new expression may use only the libraries of the
    /// release before the target, so that a cluster can be rolled back.
    INVALID_EXPRESSION = "invalid-expression";

    /// The CEL rules of a CRD could cost more than the server allows.
    ///
    /// The server works out the worst case from the schema, and refuses the CRD. What has no bound counts as filling a
    /// whole request, so set `maxItems`, `maxProperties` and `maxLength` on what a rule reads and on the lists around it.
    COSTLY_RULE = "costly-rule";

    /// A field is not one that its schema declares.
    ///
    /// kubectl refuses such an object, and other clients drop the field without a word. Check its spelling, its letter
    /// case and its indentation, and whether the target release has it.
    UNKNOWN_FIELD = "unknown-field";

    /// A value is not of the type that its field holds.
    ///
    /// The server refuses the whole object. YAML reads `true`, `no` and `8080` as a boolean or a number, so put quotes
    /// around what is meant as text, and none around what is meant as a number.
    WRONG_TYPE = "wrong-type";

    /// A field that must be set is absent or empty.
    ///
    /// The server refuses the whole object. Set the field, or check that it is not indented under the wrong parent.
    MISSING_FIELD = "missing-field";

    /// A value is not one of the few that its field allows.
    ///
    /// The server refuses the whole object. Use one of the listed values, in the same letter case.
    UNSUPPORTED_VALUE = "unsupported-value";

    /// A number is too small, too large, or not a multiple of what its field asks for.
    ///
    /// The server refuses the whole object. Choose a number within the limits that the message gives.
    OUT_OF_RANGE = "out-of-range";

    /// A string, list or map is longer or shorter than its field allows.
    ///
    /// The server refuses the whole object. Bring the value within the limit that the message gives.
    WRONG_LENGTH = "wrong-length";

    /// A string does not have the form that its field asks for, such as a pattern, a time, a quantity or base64.
    ///
    /// The server refuses the whole object. Rewrite the value in the form that the message gives.
    WRONG_FORMAT = "wrong-format";

    /// A list holds the same item, or two items with the same key, where each must be different.
    ///
    /// The server refuses the whole object. Remove one of the two, or give it a key of its own.
    DUPLICATE_ITEM = "duplicate-item";

    /// A value does not satisfy the `anyOf`, `oneOf` or `not` of its CRD's schema.
    ///
    /// The server refuses the whole object. A schema mostly uses these to ask for exactly one of several fields, so
    /// look for one that is missing or for two that exclude each other.
    UNMET_SCHEMA_CHOICE = "unmet-schema-choice";

    /// A CRD's schema uses a keyword in a way that `apiextensions.k8s.io/v1` does not allow.
    ///
    /// The server refuses the CRD, and so serves none of its resources. Remove or correct the keyword. For a schema
    /// that was written for v1beta1, `dryrig upgrade` does so.
    INVALID_CRD_SCHEMA = "invalid-crd-schema";

    /// A CRD's schema is not structural: it does not declare each field and type outside `allOf`, `anyOf`, `oneOf` and `not`.
    ///
    /// The server needs that structure to prune and to default, and refuses the CRD without it. Give every field a
    /// `type`, and keep only checks on values inside those four keywords.
    NON_STRUCTURAL_SCHEMA = "non-structural-schema";

    /// A JSON schema under `--crds` cannot be read, or its path does not say which API it is for.
    ///
    /// The resources of that kind could not be checked. A schema is one JSON object in a file `GROUP/KIND_VERSION.json`,
    /// with the kind in lower case. Fetch or convert it again, or pass the CRD itself.
    UNUSABLE_JSON_SCHEMA = "unusable-json-schema";
}
