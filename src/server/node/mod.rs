//! The handle through which rules read an object and report on it.

mod checks;

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashSet;
use serde_json::Value;

use super::doubt::Versions;
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;

use crate::kube::gates::Gate;
use crate::kube::quantity::Quantity;
use crate::object::ValueExt;
use crate::path::FieldPath;

pub use checks::no_repeats;

/// A value in an object's stored form, or the place where one is missing.
///
/// Checks pass where nothing is set, except for `required` and its kin, and return the node so that they chain.
#[derive(Clone)]
pub struct Node<'a> {
    value: &'a Value,
    /// `None` at the root.
    trail: Option<Rc<NodeTrail<'a>>>,
    inspection: &'a Inspection,
}

/// The way from the root to a node. It becomes a `FieldPath` only when there is something to report.
struct NodeTrail<'a> {
    parent: Option<Rc<NodeTrail<'a>>>,
    descent: Descent<'a>,
}

/// How a node was reached from its parent.
enum Descent<'a> {
    /// One field, or several joined by dots.
    Fields(&'a str),
    Entry(&'a str),
    Item(usize),
}

/// What all the nodes of one value share.
struct Inspection {
    versions: Versions,
    problems: RefCell<Vec<Diagnostic>>,
}

/// What `rules` find in a value: the first problem of each field, with no location.
pub fn inspect(
    value: &Value,
    versions: Versions,
    rules: impl FnOnce(&Node<'_>),
) -> Vec<Diagnostic> {
    let inspection = Inspection {
        versions,
        problems: RefCell::default(),
    };
    rules(&Node {
        value,
        trail: None,
        inspection: &inspection,
    });

    let mut reported = HashSet::default();
    let mut first_problems = Vec::new();
    for problem in inspection.problems.into_inner() {
        if reported.insert(problem.path().clone()) {
            first_problems.push(problem);
        }
    }
    first_problems
}

fn path_of(trail: Option<&NodeTrail<'_>>) -> FieldPath {
    let Some(trail) = trail else {
        return FieldPath::root();
    };
    let parent = path_of(trail.parent.as_deref());
    match trail.descent {
        Descent::Fields(dotted) => parent.keys(dotted),
        Descent::Entry(key) => parent.key(key),
        Descent::Item(index) => parent.index(index),
    }
}

/// Moving through the value, and reading it.
impl<'a> Node<'a> {
    fn child(&self, value: &'a Value, descent: Descent<'a>) -> Self {
        let trail = NodeTrail {
            parent: self.trail.clone(),
            descent,
        };
        Self {
            value,
            trail: Some(Rc::new(trail)),
            inspection: self.inspection,
        }
    }

    /// The field at a literal path such as `spec.template`.
    pub fn at(&self, dotted: &'a str) -> Self {
        self.child(self.value.at(dotted), Descent::Fields(dotted))
    }

    /// The entry of a map, whose key may hold dots.
    pub fn entry(&self, key: &'a str) -> Self {
        self.child(&self.value[key], Descent::Entry(key))
    }

    /// The field at a literal path, if it is set.
    pub fn get(&self, dotted: &'a str) -> Option<Self> {
        self.has(dotted).then(|| self.at(dotted))
    }

    /// Those of these fields that are set.
    pub fn those_set<const N: usize>(&self, fields: [&'a str; N]) -> impl Iterator<Item = Self> {
        fields.into_iter().filter_map(|field| self.get(field))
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
            .map(move |(index, item)| list.child(item, Descent::Item(index)))
    }

    /// The items of the list at a path.
    pub fn each(&self, dotted: &'a str) -> impl Iterator<Item = Self> + use<'a> {
        self.at(dotted).items()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let map = self.clone();
        self.value
            .entries()
            .map(move |(key, value)| (key.as_str(), map.child(value, Descent::Entry(key))))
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

    /// Whether a field is `false`, rather than true or absent.
    pub fn is_false(&self, dotted: &str) -> bool {
        *self.value.at(dotted) == false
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

    /// The number of items in a list, or of entries in a map.
    pub fn count(&self) -> usize {
        match self.value {
            Value::Array(items) => items.len(),
            Value::Object(entries) => entries.len(),
            _ => 0,
        }
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    /// Neither absent, `""` nor `[]`.
    pub fn is_filled(&self) -> bool {
        match self.value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            _ => true,
        }
    }

    /// Whether a list of strings holds this one.
    pub fn holds(&self, text: &str) -> bool {
        self.value.items().iter().any(|item| item == text)
    }

    /// The release whose rules apply.
    pub fn release(&self) -> KubeVersion {
        self.inspection.versions.target
    }

    pub fn has_feature(&self, gate: Gate) -> bool {
        self.inspection.versions.features.has(gate)
    }

    pub fn versions(&self) -> Versions {
        self.inspection.versions
    }
}
