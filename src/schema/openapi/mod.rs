//! A CRD's `openAPIV3Schema`: its compiled form, whether the server takes it, and whether a value satisfies it.
//!
//! Findings carry a path from the value or schema given, and no location. None quotes a checked value.

mod compiled;
mod faults;
pub mod formats;
mod go_regexp;
mod keywords;
mod pattern;
mod schema;
mod structural;
mod undeclared;
mod values;

pub use compiled::{Additional, JsonType, ListType, MapType, Schema};
pub use faults::not_among;
pub use keywords::{
    EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE, TYPES, field_schema,
};
#[cfg(feature = "cli")]
pub use pattern::go_regex;
pub use pattern::{Patterns, check_pattern};
pub use schema::{check_schema, check_value};
pub use undeclared::undeclared_fields;
pub use values::violations;
