//! The problems of the ways to pick objects.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A rule's target cannot be understood.
    ///
    /// In a target, the group, version, kind, name and namespace are regular expressions for the whole text, so any text is
    /// `.*`. Its selectors are written as for `kubectl -l`. A flag's `KIND/NAME` takes a glob or a regular expression.
    INVALID_TARGET = "invalid-target";
}
