//! Who owns which fields of a live object, from the best evidence there is.

use serde_json::Value;

use super::{Comparison, Mode};
use crate::ecosystem::kubectl::LAST_APPLIED;
use crate::ecosystem::managers;
use crate::merge::{FieldSet, Layout, Ownership, item_key};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::Shape;

/// What showed which fields the deployer sent before, and so which it has stopped sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    ManagedFields,
    Previous,
    LastApplied,
    /// Removals were not checked.
    None,
}

impl Evidence {
    pub fn word(self) -> &'static str {
        match self {
            Self::ManagedFields => "managedFields",
            Self::Previous => "previous",
            Self::LastApplied => "lastApplied",
            Self::None => "none",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Person,
    Controller,
    Deployer,
}

struct Manager<'o> {
    name: &'o str,
    role: Role,
    applies: bool,
    fields: &'o Value,
}

pub struct Owners<'o> {
    managers: Vec<Manager<'o>>,
    /// Field trees of the manifests that were sent before.
    remembered: Vec<Value>,
    /// The deployers whose updates `remembered` describes exactly; the server's record of them also holds defaults.
    superseded: fn(&Manager<'_>) -> bool,
    mode: Mode,
    evidence: Evidence,
}

fn entries(live: &Object) -> &[Value] {
    live.body()["metadata"]["managedFields"].items()
}

pub fn manager_names(live: &Object) -> impl Iterator<Item = &str> {
    entries(live).iter().map(|entry| entry["manager"].text())
}

fn role_of(entry: &Value, applies: bool, comparison: Comparison<'_>) -> Role {
    let (name, subresource) = (entry["manager"].text(), entry["subresource"].text());
    let is_named = comparison.field_manager.map_or_else(
        || managers::is_deployer(name) || (name == "kubectl" && applies),
        |wanted| wanted == name,
    );
    // `kubectl apply --server-side` first takes over what `kubectl apply` owned.
    let is_taken_over = name == managers::CLIENT_SIDE_APPLY
        && comparison
            .field_manager
            .is_none_or(|wanted| wanted == "kubectl");
    if subresource.is_empty()
        && (is_taken_over || (is_named && (applies || comparison.mode == Mode::Drift)))
    {
        Role::Deployer
    } else if subresource != "status" && managers::is_person(name) {
        Role::Person
    } else {
        Role::Controller
    }
}

impl<'o> Owners<'o> {
    /// `previous` is the manifest that was deployed last, in the version being compared.
    pub fn of(
        live: &'o Object,
        previous: Option<&Value>,
        shape: &Shape,
        comparison: Comparison<'_>,
    ) -> Self {
        let manager = |entry: &'o Value| {
            let applies = entry["operation"] == "Apply";
            Manager {
                name: entry["manager"].text(),
                role: role_of(entry, applies, comparison),
                applies,
                fields: &entry["fieldsV1"],
            }
        };
        let managers: Vec<Manager<'o>> = entries(live).iter().map(manager).collect();
        let deployers = || {
            managers
                .iter()
                .filter(|manager| manager.role == Role::Deployer)
        };
        // The server goes by its own record alone.
        let is_exact = comparison.mode == Mode::Apply && !managers.is_empty();
        let only_applies =
            deployers().next().is_some() && deployers().all(|deployer| deployer.applies);
        let needs_annotation = !(is_exact || only_applies);
        let annotation = live.annotation(LAST_APPLIED).filter(|_| needs_annotation);
        let last_applied = annotation.and_then(|text| serde_json::from_str::<Value>(text).ok());
        let previous = previous.filter(|_| !is_exact);
        let evidence = match (previous, &last_applied) {
            _ if is_exact || deployers().next().is_some() => Evidence::ManagedFields,
            (Some(_), _) => Evidence::Previous,
            (None, Some(_)) => Evidence::LastApplied,
            (None, None) => Evidence::None,
        };
        let remembered = previous
            .into_iter()
            .chain(&last_applied)
            .map(|sent| FieldSet::tree_of(sent, shape))
            .collect();
        let superseded: fn(&Manager<'_>) -> bool = match (previous, last_applied) {
            (Some(_), _) => |manager| manager.role == Role::Deployer && !manager.applies,
            (None, Some(_)) => |manager| manager.name == managers::CLIENT_SIDE_APPLY,
            (None, None) => |_| false,
        };
        Self {
            managers,
            remembered,
            superseded,
            mode: comparison.mode,
            evidence,
        }
    }

    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    fn lets_go(&self, manager: &Manager<'_>) -> bool {
        manager.role == Role::Deployer || (manager.role == Role::Person && self.mode == Mode::Drift)
    }

    /// The fields that go unless they are sent again or someone else owns them too.
    pub fn released(&self) -> FieldSet<'_> {
        let recorded = self
            .managers
            .iter()
            .filter(|manager| self.lets_go(manager) && !(self.superseded)(manager));
        recorded
            .map(|manager| manager.fields)
            .chain(&self.remembered)
            .collect()
    }

    pub fn kept(&self) -> FieldSet<'o> {
        self.managers
            .iter()
            .filter(|manager| !self.lets_go(manager))
            .map(|manager| manager.fields)
            .collect()
    }

    pub fn ownership(&self) -> Ownership<'_> {
        Ownership {
            released: self.released(),
            kept: self.kept(),
            keeps_empty_maps: self.mode == Mode::Drift,
        }
    }

    /// The field trees of one manager.
    pub fn trees_of(&self, name: &str) -> impl Iterator<Item = &'o Value> {
        self.managers
            .iter()
            .filter(move |manager| manager.name == name)
            .map(|manager| manager.fields)
    }

    /// The deployer that applies this object server-side, if one does.
    pub fn applier(&self) -> Option<&'o str> {
        self.managers
            .iter()
            .find(|manager| manager.role == Role::Deployer && manager.applies)
            .map(|manager| manager.name)
    }

    /// Who, other than the deployer, set the live value at a path. A person comes before a controller.
    pub fn author(&self, path: &FieldPath, live: &Value, shape: &Shape) -> Option<&'o str> {
        let authors = self
            .managers
            .iter()
            .filter(|manager| manager.role != Role::Deployer);
        let authors = authors.filter(|manager| {
            holds(
                FieldSet::from_iter([manager.fields]),
                path.segments(),
                live,
                shape,
            )
        });
        authors
            .min_by_key(|manager| manager.role)
            .map(|manager| manager.name)
    }
}

fn holds(set: FieldSet<'_>, path: &[Segment], live: &Value, shape: &Shape) -> bool {
    match path.split_first() {
        _ if set.is_empty() || set.holds_whole() => set.holds_whole(),
        None => true,
        Some((Segment::Key(key), rest)) => {
            holds(set.field(key), rest, &live[key], shape.child(key))
        }
        Some((Segment::Index(index) | Segment::Item { index, .. }, rest)) => {
            let key = item_key(&live[index], &Layout::of(shape, &[&set]), shape.item());
            key.is_some_and(|key| holds(set.item(&key), rest, &live[index], shape.item()))
        }
    }
}
