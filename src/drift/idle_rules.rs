//! Finds the ignore rules that match nothing.

use std::cell::LazyCell;

use super::codes::IGNORE_RULE_UNMATCHED;
use super::ignore::{IgnoreRule, IgnoreRules, RuleSource};
use super::inventory::Inventory;
use super::verdict::Entry;
use crate::diagnostic::Diagnostic;
use crate::ecosystem::managers;
use crate::object::Object;
use crate::path::FieldPath;

/// The most that a rule has been seen to match.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matched {
    Nothing,
    AnObject,
    AField,
}

/// A warning for each rule that can hide nothing. Those of a followed unit are its deployer's business.
pub fn warnings(
    rules: &IgnoreRules,
    entries: &[Entry<'_>],
    inventory: &Inventory<'_, '_>,
) -> Vec<Diagnostic> {
    let all = rules.all();
    let mut matched = vec![Matched::Nothing; all.len()];
    let mut idle_count = all.iter().filter(|rule| rule.only.is_none()).count();
    let desired = entries
        .iter()
        .filter_map(|entry| Some((&entry.identity, entry.desired?)));
    let live = inventory
        .live
        .iter()
        .map(|(identity, object)| (identity, *object));
    for (identity, object) in desired.chain(live) {
        if idle_count == 0 {
            break;
        }
        let opened = LazyCell::new(|| object.opened());
        for position in rules.positions_for(identity, object) {
            let rule = &all[position];
            if rule.only.is_some() || matched[position] == Matched::AField {
                continue;
            }
            matched[position] = Matched::AnObject;
            if finds_field_in(rule, &opened) {
                matched[position] = Matched::AField;
                idle_count -= 1;
            }
        }
    }
    let own = all
        .iter()
        .zip(matched)
        .filter(|(rule, _)| rule.only.is_none());
    own.filter_map(|(rule, matched)| warning(rule, matched))
        .collect()
}

fn warning(rule: &IgnoreRule, matched: Matched) -> Option<Diagnostic> {
    let what = match matched {
        Matched::Nothing => "object",
        Matched::AnObject => "field of the objects that it is for",
        Matched::AField => return None,
    };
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
    let is_unrecorded = object.is_stored() && !managers::are_recorded(object);
    rule.patterns
        .iter()
        .any(|pattern| !pattern.find(object.body()).is_empty())
        || (rule.names_managers() && is_unrecorded)
        || managers::names(object).any(|name| rule.names_manager(name))
}
