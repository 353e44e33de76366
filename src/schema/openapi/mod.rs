//! A CRD's `openAPIV3Schema`: its compiled form, whether the server takes it, and whether a value satisfies it.
//!
//! Findings carry a path from the value or schema given, and no location. None quotes a checked value, except as a
//! rule's own message does.

mod choices;
mod compiled;
mod declare;
mod faults;
mod keywords;
mod ratchet;
mod rule;
mod rule_check;
mod rule_run;
mod schema;
mod structural;
mod undeclared;
mod values;

pub use compiled::{Additional, JsonType, ListType, MapType, Schema};
pub use faults::not_among;
pub use keywords::{
    CEL_RULES, EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE, TYPES, field_schema,
};
pub use ratchet::Revision;
pub use rule::RULES_SINCE;
pub use rule_check::check_rules;
pub use rule_run::{RuleFailure, RuleFault, run_rules};
pub use schema::{check_schema, check_value};
pub use undeclared::undeclared_fields;
pub use values::{unpruned_nulls, violations};
