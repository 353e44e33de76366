//! The ways in which an object can break the rules of its kind. They follow the server's own types of field error.

use crate::diagnostic::declare_codes;
// A problem has the same code whether a built-in rule finds it or a CRD's schema does.
pub use crate::schema::codes::{
    DUPLICATE_ITEM, MISSING_FIELD, OUT_OF_RANGE, UNSUPPORTED_VALUE, WRONG_FORMAT, WRONG_LENGTH,
};

declare_codes! {
    /// A value breaks a rule of its kind, most often because it disagrees with another field.
    ///
    /// The server refuses the whole object. The message gives the rule; change the value, or the other field that it names.
    INVALID_VALUE = "invalid-value";

    /// A field or a setting is used where its kind does not allow it, such as beside one that excludes it.
    ///
    /// The server refuses the whole object. Remove the field, or change the setting that the message names.
    FORBIDDEN_FIELD = "forbidden-field";

    /// A field names a volume, container, claim or request that the same object does not declare.
    ///
    /// The server refuses the whole object. Check the name's spelling, or declare what it refers to.
    UNDECLARED_NAME = "undeclared-name";

    /// A workload's selector does not match the labels of its own pod template.
    ///
    /// The controller could not find the pods that it makes, so the server refuses the workload. Give the template every
    /// label that the selector asks for. Prefer that to changing the selector, which is immutable in most workloads.
    SELECTOR_MISMATCH = "selector-mismatch";

    /// A Service asks for a node port outside the default range, which is 30000 to 32767.
    ///
    /// The server refuses the Service unless its `--service-node-port-range` holds that port. Choose a port in the range,
    /// or leave `nodePort` out so that the server picks one.
    UNUSUAL_NODE_PORT = "unusual-node-port";
}
