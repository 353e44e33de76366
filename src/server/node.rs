//! The handle through which rules read an object and report on it.

use std::cell::RefCell;
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::rc::Rc;

use foldhash::HashSet;
use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic};
use crate::kube::KubeVersion;
use crate::kube::quantity::Quantity;
use crate::kube::syntax::Verdict;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::schema::openapi::not_among;

/// A value in an object's stored form, or the place where one is missing.
///
/// Checks pass where nothing is set, except for `required` and its kin, and return the node so that they chain.
#[derive(Clone)]
pub struct Node<'a> {
    value: &'a Value,
    place: Option<Rc<Place<'a>>>,
    run: &'a Run,
}

struct Place<'a> {
    parent: Option<Rc<Place<'a>>>,
    step: Step<'a>,
}

enum Step<'a> {
    Fields(&'a str),
    Entry(&'a str),
    Item(usize),
}

struct Run {
    release: KubeVersion,
    found: RefCell<Vec<Diagnostic>>,
}

/// What `rules` find in a value: the first error for each field, with no location.
pub fn inspect(
    value: &Value,
    release: KubeVersion,
    rules: impl FnOnce(&Node<'_>),
) -> Vec<Diagnostic> {
    let run = Run {
        release,
        found: RefCell::default(),
    };
    rules(&Node {
        value,
        place: None,
        run: &run,
    });
    let (mut found, mut seen) = (run.found.into_inner(), HashSet::default());
    found.retain(|problem| seen.insert(problem.path().clone()));
    found
}

fn path_of(place: Option<&Place<'_>>) -> FieldPath {
    let Some(Place { parent, step }) = place else {
        return FieldPath::root();
    };
    let parent = path_of(parent.as_deref());
    match step {
        Step::Fields(dotted) => parent.keys(dotted),
        Step::Entry(key) => parent.key(key),
        Step::Item(index) => parent.index(*index),
    }
}

impl<'a> Node<'a> {
    fn child(&self, value: &'a Value, step: Step<'a>) -> Self {
        Self {
            value,
            place: Some(Rc::new(Place {
                parent: self.place.clone(),
                step,
            })),
            run: self.run,
        }
    }

    /// The field at a literal path such as `spec.template`.
    pub fn at(&self, dotted: &'a str) -> Self {
        self.child(self.value.at(dotted), Step::Fields(dotted))
    }

    /// The entry of a map, whose key may hold dots.
    pub fn entry(&self, key: &'a str) -> Self {
        self.child(&self.value[key], Step::Entry(key))
    }

    /// The field at a literal path, if it is set.
    pub fn get(&self, dotted: &'a str) -> Option<Self> {
        self.has(dotted).then(|| self.at(dotted))
    }

    pub fn has(&self, dotted: &str) -> bool {
        !self.value.at(dotted).is_null()
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let list = self.clone();
        self.value
            .items()
            .iter()
            .enumerate()
            .map(move |(index, item)| list.child(item, Step::Item(index)))
    }

    /// The items of the list at a path.
    pub fn each(&self, dotted: &'a str) -> impl Iterator<Item = Self> + use<'a> {
        self.at(dotted).items()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let map = self.clone();
        self.value
            .entries()
            .map(move |(key, value)| (key.as_str(), map.child(value, Step::Entry(key))))
    }

    /// This node, or nothing if it is `""`, `0` or `false`: for fields where Go cannot tell those from absence.
    pub fn nonzero(mut self) -> Self {
        if self.value.is_zero() {
            self.value = &Value::Null;
        }
        self
    }

    pub fn value(&self) -> &'a Value {
        self.value
    }

    pub fn text(&self) -> &'a str {
        self.value.text()
    }

    pub fn text_at(&self, dotted: &str) -> &'a str {
        self.value.at(dotted).text()
    }

    pub fn is_true(&self, dotted: &str) -> bool {
        *self.value.at(dotted) == true
    }

    pub fn number(&self) -> Option<i64> {
        self.value
            .as_i64()
            .or_else(|| self.value.as_f64().map(|float| float as i64))
    }

    /// A quantity, in billionths.
    pub fn amount(&self) -> Option<i128> {
        Quantity::from_value(self.value).ok().map(Quantity::nanos)
    }

    pub fn count(&self) -> usize {
        self.value
            .as_object()
            .map_or(self.value.items().len(), serde_json::Map::len)
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    /// Neither absent, `""` nor `[]`.
    pub fn is_filled(&self) -> bool {
        self.is_set()
            && !((self.value.is_string() || self.value.is_array()) && self.value.is_zero())
    }

    /// Whether a list of strings holds this one.
    pub fn holds(&self, text: &str) -> bool {
        self.value.items().iter().any(|item| item == text)
    }

    pub fn release(&self) -> KubeVersion {
        self.run.release
    }

    /// Records a problem whose path starts at this node.
    pub fn report(&self, problem: Diagnostic) {
        let path = path_of(self.place.as_deref()).join(problem.path().segments());
        self.run.found.borrow_mut().push(problem.on_field(path));
    }

    pub fn fail(&self, message: impl Into<String>) {
        self.report(Diagnostic::error(Code::UNSORTED, message));
    }

    pub fn fail_if(&self, is_wrong: bool, message: &str) -> &Self {
        if is_wrong {
            self.fail(message);
        }
        self
    }

    pub fn required(&self) -> &Self {
        self.fail_if(
            !self.is_filled(),
            if self.is_set() {
                "must not be empty"
            } else {
                "is required"
            },
        )
    }

    /// `when` ends the sentence, as in "for a NodePort Service".
    pub fn required_if(&self, applies: bool, when: &str) -> &Self {
        if applies && !self.is_filled() {
            self.fail(format!("is required {when}"));
        }
        self
    }

    pub fn forbidden_if(&self, applies: bool, when: &str) -> &Self {
        if applies && self.is_set() {
            self.fail(format!("is not allowed {when}"));
        }
        self
    }

    /// Required if the condition holds, and not allowed otherwise.
    pub fn exactly_if(&self, applies: bool, when: &str) -> &Self {
        if !applies && self.is_set() {
            self.fail(format!("is allowed only {when}"));
        }
        self.required_if(applies, when)
    }

    /// Each of these fields must be filled.
    pub fn requires(&self, fields: &[&'a str]) {
        for field in fields {
            self.at(field).required();
        }
    }

    pub fn is(&self, syntax: impl Fn(&str) -> Verdict) -> &Self {
        if let Some(Err(rule)) = self.value.as_str().map(syntax) {
            self.fail(rule);
        }
        self
    }

    /// Checks each item of a list of strings.
    pub fn all(&self, syntax: impl Fn(&str) -> Verdict) -> &Self {
        for item in self.items() {
            item.is(&syntax);
        }
        self
    }

    /// Checks the key under which this entry stands.
    pub fn key_is(&self, key: &str, syntax: impl Fn(&str) -> Verdict) -> &Self {
        if let Err(rule) = syntax(key) {
            self.fail(format!("the key {rule}"));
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

    pub fn within(&self, range: RangeInclusive<i64>) -> &Self {
        if self.number().is_some_and(|number| !range.contains(&number)) {
            self.fail(format!("must be from {} to {}", range.start(), range.end()));
        }
        self
    }

    /// For a number or a quantity.
    pub fn not_negative(&self) -> &Self {
        self.fail_if(
            self.sign().is_some_and(|sign| sign < 0),
            "must not be negative",
        )
    }

    pub fn positive(&self) -> &Self {
        self.fail_if(
            self.sign().is_some_and(|sign| sign <= 0),
            "must be more than 0",
        )
    }

    fn sign(&self) -> Option<i128> {
        self.value
            .as_i64()
            .map(i128::from)
            .or_else(|| self.amount())
            .map(i128::signum)
    }

    /// Limits the items of a list or map, or the bytes of a string.
    pub fn at_most(&self, most: usize) -> &Self {
        if self.count().max(self.text().len()) > most {
            let unit = if self.value.is_string() {
                "characters"
            } else {
                "items"
            };
            self.fail(format!("must have at most {most} {unit}"));
        }
        self
    }

    /// Faults all but the first of these fields that is set, and says whether one is.
    pub fn at_most_one_of(&self, fields: &[&'a str]) -> bool {
        let mut present = fields.iter().filter(|field| self.has(field));
        let Some(first) = present.next() else {
            return false;
        };
        present.for_each(|extra| {
            self.at(extra)
                .fail(format!("cannot be set together with `{first}`"))
        });
        true
    }

    pub fn exactly_one_of(&self, fields: &[&'a str]) {
        if self.is_set() && !self.at_most_one_of(fields) {
            self.fail(format!("must have one of {}", fields.join(", ")));
        }
    }

    /// Faults each list item whose `field` (or itself, for `""`) repeats an earlier one's.
    pub fn unique(&self, field: &'a str) -> &Self {
        no_repeats(self.items().map(|item| item.at(field)));
        self
    }

    /// Faults each list item whose key repeats an earlier one's. `what` names the key's parts.
    pub fn unique_by<K: Hash + Eq>(&self, what: &str, key: impl Fn(&Self) -> Option<K>) -> &Self {
        let mut seen = HashSet::default();
        for item in self
            .items()
            .filter(|item| key(item).is_some_and(|key| !seen.insert(key)))
        {
            item.fail(format!("has the same {what} as an earlier item"));
        }
        self
    }
}

/// Faults each filled node whose value an earlier one has.
pub fn no_repeats<'a>(nodes: impl Iterator<Item = Node<'a>>) {
    let mut seen = HashSet::default();
    for node in nodes.filter(|node| node.is_filled() && !seen.insert(node.value)) {
        node.fail(format!("{} is already used by an earlier item", node.value));
    }
}
