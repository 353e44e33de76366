//! What a rule can ask of a node, and how it reports on one.

use std::hash::Hash;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use serde_json::Value;

use super::{Node, path_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::gates::Gate;
use crate::kube::syntax::Verdict;
use crate::schema::openapi::not_among;
use crate::server::rule_codes as codes;

impl<'a> Node<'a> {
    /// Records a problem whose path starts at this node.
    pub fn report(&self, problem: Diagnostic) {
        let path = path_of(self.trail.as_deref()).join(problem.path().segments());
        let mut problems = self.inspection.problems.borrow_mut();
        problems.push(problem.on_field(path));
    }

    /// Records an error of a particular kind.
    pub fn fail_as(&self, code: Code, message: impl Into<String>) {
        self.report(Diagnostic::error(code, message));
    }

    /// Records an error that no narrower code than `invalid-value` describes.
    pub fn fail(&self, message: impl Into<String>) {
        self.fail_as(codes::INVALID_VALUE, message);
    }

    /// Records an error for a value that is valid only while a feature gate is on.
    pub fn needs_feature(&self, gate: Gate, code: Code, message: &str) {
        let features = self.inspection.versions.features;
        if self.is_set() && !features.has(gate) {
            let message = format!("in Kubernetes {}, it {message}", features.version());
            self.report(Diagnostic::error(code, message).with_help(features.advice_for(gate)));
        }
    }

    pub fn required(&self) -> &Self {
        if !self.is_set() {
            self.fail_as(codes::MISSING_FIELD, "is required");
        } else if !self.is_filled() {
            self.fail_as(codes::MISSING_FIELD, "must not be empty");
        }
        self
    }

    /// As `required`, for a field that is not always so. `when` ends the sentence, as in "for a NodePort Service".
    pub fn required_here(&self, when: &str) -> &Self {
        if !self.is_filled() {
            self.fail_as(codes::MISSING_FIELD, format!("is required {when}"));
        }
        self
    }

    pub fn required_if(&self, applies: bool, when: &str) -> &Self {
        if applies {
            self.required_here(when);
        }
        self
    }

    /// `when` ends the sentence, as in "in a CronJob".
    pub fn forbidden(&self, when: &str) -> &Self {
        if self.is_set() {
            self.fail_as(codes::FORBIDDEN_FIELD, format!("is not allowed {when}"));
        }
        self
    }

    pub fn forbidden_if(&self, applies: bool, when: &str) -> &Self {
        if applies {
            self.forbidden(when);
        }
        self
    }

    /// Required if the condition holds, and not allowed otherwise.
    pub fn exactly_if(&self, applies: bool, when: &str) -> &Self {
        if applies {
            self.required_here(when);
        } else if self.is_set() {
            self.fail_as(codes::FORBIDDEN_FIELD, format!("is allowed only {when}"));
        }
        self
    }

    /// Each of these fields must be filled.
    pub fn requires(&self, fields: &[&'a str]) {
        for field in fields {
            self.at(field).required();
        }
    }

    /// Checks the syntax of a string.
    pub fn is(&self, syntax: impl Fn(&str) -> Verdict) -> &Self {
        if let Some(text) = self.value.as_str()
            && let Err(rule) = syntax(text)
        {
            self.fail_as(codes::WRONG_FORMAT, rule);
        }
        self
    }

    /// Checks the syntax of each item of a list of strings.
    pub fn all(&self, syntax: impl Fn(&str) -> Verdict) -> &Self {
        for item in self.items() {
            item.is(&syntax);
        }
        self
    }

    /// Checks the key under which this entry stands.
    pub fn key_is(&self, key: &str, syntax: impl Fn(&str) -> Verdict) -> &Self {
        if let Err(rule) = syntax(key) {
            let problem = Diagnostic::error(codes::WRONG_FORMAT, format!("the key {rule}"));
            self.report(problem.about_key());
        }
        self
    }

    pub fn one_of(&self, allowed: &[&str]) -> &Self {
        if self.is_set() && !allowed.contains(&self.text()) {
            let words: Vec<Value> = allowed.iter().copied().map(Value::from).collect();
            self.report(not_among(self.value, &words));
        }
        self
    }

    /// Each item of a list must be one of these.
    pub fn all_among(&self, allowed: &[&str]) -> &Self {
        for item in self.items() {
            item.one_of(allowed);
        }
        self
    }

    /// A list that holds this wildcard may hold nothing else.
    pub fn alone_if_holding(&self, wildcard: &str) -> &Self {
        if self.holds(wildcard) && self.count() > 1 {
            self.fail(format!("must hold nothing else beside `{wildcard}`"));
        }
        self
    }

    pub fn within(&self, range: RangeInclusive<i64>) -> &Self {
        if self.number().is_some_and(|number| !range.contains(&number)) {
            let message = format!("must be from {} to {}", range.start(), range.end());
            self.fail_as(codes::OUT_OF_RANGE, message);
        }
        self
    }

    /// For a number or a quantity.
    pub fn not_negative(&self) -> &Self {
        if self.sign().is_some_and(|sign| sign < 0) {
            self.fail_as(codes::OUT_OF_RANGE, "must not be negative");
        }
        self
    }

    /// For a number or a quantity.
    pub fn positive(&self) -> &Self {
        if self.sign().is_some_and(|sign| sign <= 0) {
            self.fail_as(codes::OUT_OF_RANGE, "must be more than 0");
        }
        self
    }

    fn sign(&self) -> Option<i128> {
        let magnitude = match self.value.as_i64() {
            Some(integer) => i128::from(integer),
            None => self.amount()?,
        };
        Some(magnitude.signum())
    }

    /// Limits the items of a list or map, or the bytes of a string.
    pub fn at_most(&self, most: usize) -> &Self {
        if self.text().len() > most {
            self.fail_as(
                codes::WRONG_LENGTH,
                format!("must have at most {most} characters"),
            );
        } else if self.count() > most {
            self.fail_as(
                codes::WRONG_LENGTH,
                format!("must have at most {most} items"),
            );
        }
        self
    }

    /// Faults all but the first of these fields that is set, and says whether one is.
    pub fn at_most_one_of(&self, fields: &[&'a str]) -> bool {
        let mut present = fields.iter().filter(|field| self.has(field));
        let Some(first) = present.next() else {
            return false;
        };
        for extra in present {
            let message = format!("cannot be set together with `{first}`");
            self.at(extra).fail_as(codes::FORBIDDEN_FIELD, message);
        }
        true
    }

    pub fn exactly_one_of(&self, fields: &[&'a str]) {
        let has_one = self.at_most_one_of(fields);
        if self.is_set() && !has_one {
            let message = format!("must have one of {}", fields.join(", "));
            self.fail_as(codes::MISSING_FIELD, message);
        }
    }

    /// Faults each list item that repeats an earlier one.
    pub fn unique_items(&self) -> &Self {
        no_repeats(self.items());
        self
    }

    /// Faults each list item whose `field` repeats an earlier one's.
    pub fn unique(&self, field: &'a str) -> &Self {
        no_repeats(self.items().map(|item| item.at(field)));
        self
    }

    /// Faults each list item whose key repeats an earlier one's. `what` names the key's parts.
    /// An item for which `key_of` gives `None` is left out.
    pub fn unique_by<K: Hash + Eq>(
        &self,
        what: &str,
        key_of: impl Fn(&Self) -> Option<K>,
    ) -> &Self {
        let mut seen = HashSet::default();
        for item in self.items() {
            if let Some(key) = key_of(&item)
                && !seen.insert(key)
            {
                let message = format!("has the same {what} as an earlier item");
                item.fail_as(codes::DUPLICATE_ITEM, message);
            }
        }
        self
    }

    /// As `unique_by`, where the key is the text of some fields, and an absent field counts as empty.
    pub fn unique_by_fields<const N: usize>(&self, what: &str, fields: [&str; N]) -> &Self {
        self.unique_by(what, |item| Some(fields.map(|field| item.text_at(field))))
    }
}

/// Faults each filled node whose value an earlier one has.
pub fn no_repeats<'a>(nodes: impl Iterator<Item = Node<'a>>) {
    let mut seen = HashSet::default();
    for node in nodes {
        if node.is_filled() && !seen.insert(node.value) {
            let message = format!("{} is already used by an earlier item", node.value);
            node.fail_as(codes::DUPLICATE_ITEM, message);
        }
    }
}
