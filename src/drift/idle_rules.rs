//! Finds the ignore rules that match nothing.

use super::codes::IGNORE_RULE_UNMATCHED;
use super::ignore::{IgnoreRule, RuleSource};
use super::inventory::Inventory;
use super::verdict::Entry;
use crate::diagnostic::Diagnostic;
use crate::ecosystem::managers;
use crate::object::Object;
use crate::path::FieldPath;

/// The warning for a rule that can hide nothing. Those of a followed unit are its deployer's business.
pub fn warning(
    rule: &IgnoreRule,
    entries: &[Entry<'_>],
    inventory: &Inventory<'_, '_>,
) -> Option<Diagnostic> {
    if rule.only.is_some() {
        return None;
    }
    let desired = entries
        .iter()
        .filter_map(|entry| Some((&entry.identity, entry.desired?)));
    let live = inventory
        .live
        .iter()
        .map(|(identity, object)| (identity, *object));
    let mut objects = desired
        .chain(live)
        .filter(|(identity, object)| rule.applies_to(identity, object))
        .peekable();
    let what = if objects.peek().is_none() {
        "object"
    } else {
        "field of the objects that it is for"
    };
    if objects.any(|(_, object)| finds_field_in(rule, object)) {
        return None;
    }
    match &rule.source {
        RuleSource::Unnamed => None,
        RuleSource::Flag(flag) => Some(Diagnostic::warning(
            IGNORE_RULE_UNMATCHED,
            format!("the ignore rule `{flag}` matches no {what}"),
        )),
        RuleSource::File(written) => {
            let warning = Diagnostic::warning(
                IGNORE_RULE_UNMATCHED,
                format!("this ignore rule matches no {what}"),
            );
            Some(written.placed(warning, &FieldPath::root()))
        }
    }
}

/// A dump with no managers has a warning of its own.
fn finds_field_in(rule: &IgnoreRule, object: &Object) -> bool {
    let is_unrecorded = object.is_stored() && managers::entries(object).is_empty();
    rule.patterns
        .iter()
        .any(|pattern| !pattern.find(object.body()).is_empty())
        || (rule.names_managers() && is_unrecorded)
        || managers::names(object).any(|name| rule.names_manager(name))
}
