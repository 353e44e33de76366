//! The problems that any layer can meet.

use super::code::declare_codes;

declare_codes! {
    /// An input is past one of the limits on size, nesting or expansion.
    ///
    /// The limits keep a small input from using up time and memory, and are far above what Kubernetes stores. The
    /// message names the limit. Split a large input, and look for an alias or a patch that copies again and again.
    LIMIT_EXCEEDED = "limit-exceeded";
}
