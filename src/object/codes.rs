//! The problems of turning documents into objects.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A document, or an item of a List, is not a Kubernetes object.
    ///
    /// An object is a map in which `apiVersion` and `kind` are strings. Check how those two are spelt and indented, and
    /// look for a stray `---` above the line. Keep other YAML, such as Helm's values, out of the input.
    NOT_AN_OBJECT = "not-an-object";

    /// An object has `items`, but is not a List that kubectl can read.
    ///
    /// kubectl takes any object with `items` for a List, and silently drops its other fields. Use a kind that ends in
    /// `List`, make `items` a list, and do not put one List inside another.
    INVALID_LIST = "invalid-list";

    /// Two objects have the same group, kind, namespace and name.
    ///
    /// A cluster can hold only one of them, so the later would silently replace the earlier. Remove or rename one, or
    /// leave out the input that repeats it.
    DUPLICATE_OBJECT = "duplicate-object";
}
