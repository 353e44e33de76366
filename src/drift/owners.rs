//! Who owns which fields of a live object, from the best evidence there is.

use std::borrow::Cow;

use serde_json::Value;

use super::deployer::{Deployer, Mode};
use super::left::{self, LeftField};
use super::verdict::Evidence;
use crate::ecosystem::kubectl;
use crate::ecosystem::managers::{self, CLIENT_SIDE_APPLY};
use crate::merge::{FieldSet, Layout, Ownership, item_key};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::Shape;

/// A person comes first when one of several is named as a value's author.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ManagerRole {
    Person,
    /// One that has installed the object before the deployer took over. What it still owns goes as a person's edits do.
    EarlierDeployer,
    Controller,
    Deployer,
}

struct FieldManager<'o> {
    name: &'o str,
    role: ManagerRole,
    /// Whether it applies server-side, rather than updating.
    applies: bool,
    writes_status: bool,
    fields: &'o Value,
}

pub struct Owners<'o> {
    managers: Vec<FieldManager<'o>>,
    /// The field tree of the manifest that was deployed last.
    previous: Option<Value>,
    /// The field tree of the manifest in kubectl's record.
    last_applied: Option<Value>,
    /// Whichever of those two manifests is at hand.
    last_manifest: Option<Cow<'o, Value>>,
    mode: Mode,
    evidence: Evidence,
}

impl<'o> FieldManager<'o> {
    fn of(entry: &'o Value, live: &Object, deployer: Deployer<'_>) -> Self {
        let name = entry["manager"].text();
        let subresource = entry["subresource"].text();
        let applies = entry["operation"] == "Apply";
        let role = if subresource.is_empty() && deploys(name, applies, deployer) {
            ManagerRole::Deployer
        } else if subresource != "status" && managers::acts_for_person(name, live) {
            ManagerRole::Person
        } else if subresource.is_empty() && managers::is_deployer(name) {
            ManagerRole::EarlierDeployer
        } else {
            ManagerRole::Controller
        };
        Self {
            name,
            role,
            applies,
            writes_status: subresource == "status",
            fields: &entry["fieldsV1"],
        }
    }

    fn is_deployer(&self) -> bool {
        self.role == ManagerRole::Deployer
    }
}

fn deploys(name: &str, applies: bool, deployer: Deployer<'_>) -> bool {
    let is_named = match deployer.field_manager {
        Some(wanted) => wanted == name,
        None => managers::is_deployer(name) || (name == "kubectl" && applies),
    };
    // `kubectl apply --server-side` first takes over what `kubectl apply` owned.
    let is_taken_over =
        name == CLIENT_SIDE_APPLY && matches!(deployer.field_manager, None | Some("kubectl"));
    // To the server, a manager's updates and its applies are two different managers.
    is_taken_over || (is_named && (applies || deployer.mode == Mode::Drift))
}

impl<'o> Owners<'o> {
    /// `previous` is the manifest that was deployed last, in the version being compared.
    pub fn of(
        live: &'o Object,
        previous: Option<&'o Value>,
        shape: &Shape,
        deployer: Deployer<'_>,
    ) -> Self {
        let entries = managers::entries(live).iter();
        let managers: Vec<FieldManager<'o>> = entries
            .map(|entry| FieldManager::of(entry, live, deployer))
            .collect();
        let mut owners = Self {
            managers,
            previous: None,
            last_applied: None,
            last_manifest: None,
            mode: deployer.mode,
            evidence: Evidence::ManagedFields,
        };
        // The server goes by its own record alone.
        if deployer.mode == Mode::Apply && !owners.managers.is_empty() {
            return owners;
        }
        let has_deployer = owners.deployers().next().is_some();
        let only_applies = has_deployer && owners.deployers().all(|deployer| deployer.applies);
        owners.previous = previous.map(|manifest| FieldSet::tree_of(manifest, shape));
        owners.last_manifest = previous.map(Cow::Borrowed);
        if !only_applies
            && let Some(record) = live.annotation(kubectl::LAST_APPLIED)
            && let Ok(mut manifest) = serde_json::from_str::<Value>(record)
        {
            // kubectl records an empty map here, which would read as owning the annotations that admission adds.
            kubectl::remove_record(&mut manifest);
            owners.last_applied = Some(FieldSet::tree_of(&manifest, shape));
            owners.last_manifest.get_or_insert(Cow::Owned(manifest));
        }
        owners.evidence = if has_deployer {
            Evidence::ManagedFields
        } else if owners.previous.is_some() {
            Evidence::Previous
        } else if owners.last_applied.is_some() {
            Evidence::LastApplied
        } else {
            Evidence::None
        };
        owners
    }

    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    /// Whether the deployer has applied the object server-side.
    pub fn has_applier(&self) -> bool {
        self.deployers().any(|deployer| deployer.applies)
    }

    fn deployers(&self) -> impl Iterator<Item = &FieldManager<'o>> {
        self.managers.iter().filter(|manager| manager.is_deployer())
    }

    fn lets_go(&self, manager: &FieldManager<'_>) -> bool {
        manager.is_deployer()
            || (manager.role != ManagerRole::Controller && self.mode == Mode::Drift)
    }

    /// Whether an earlier manifest says exactly what this manager sent. The server's record of an update also holds defaults.
    fn is_superseded(&self, manager: &FieldManager<'_>) -> bool {
        if self.previous.is_some() {
            manager.is_deployer() && !manager.applies
        } else {
            self.last_applied.is_some() && manager.name == CLIENT_SIDE_APPLY
        }
    }

    /// The fields that go unless they are sent again or someone else owns them too.
    pub fn released(&self) -> FieldSet<'_> {
        let releasing = self
            .managers
            .iter()
            .filter(|manager| self.lets_go(manager) && !self.is_superseded(manager));
        let recorded = releasing.map(|manager| manager.fields);
        recorded
            .chain(&self.previous)
            .chain(&self.last_applied)
            .collect()
    }

    pub fn kept(&self) -> FieldSet<'o> {
        let keeping = self
            .managers
            .iter()
            .filter(|manager| !self.lets_go(manager));
        keeping.map(|manager| manager.fields).collect()
    }

    pub fn ownership(&self) -> Ownership<'_> {
        Ownership {
            released: self.released(),
            kept: self.kept(),
            keeps_empty_maps: self.mode == Mode::Drift,
        }
    }

    /// Helm and a client-side apply remove what their last manifest had, whoever owns it, and nothing else.
    pub fn client_side_ownership(&self) -> Ownership<'_> {
        // `kubectl create` keeps no manifest.
        let has_manifest = |deployer: &&FieldManager<'_>| {
            deployer.name != managers::CREATE && !self.is_superseded(deployer)
        };
        let recorded = self
            .deployers()
            .filter(has_manifest)
            .map(|deployer| deployer.fields);
        Ownership {
            released: recorded.chain(&self.last_applied).collect(),
            kept: FieldSet::default(),
            keeps_empty_maps: true,
        }
    }

    /// The manifest that was deployed last.
    pub(super) fn last_manifest(&self) -> Option<&Value> {
        self.last_manifest.as_deref()
    }

    /// Those that have written more than the object's status.
    fn controllers(&self) -> impl Iterator<Item = &FieldManager<'o>> {
        self.managers
            .iter()
            .filter(|manager| manager.role == ManagerRole::Controller && !manager.writes_status)
    }

    pub(super) fn has_controller(&self) -> bool {
        self.controllers().next().is_some()
    }

    pub(super) fn of_controllers(&self) -> FieldSet<'o> {
        fields_held_by(self.controllers())
    }

    pub(super) fn of_people(&self) -> FieldSet<'o> {
        let people = self
            .managers
            .iter()
            .filter(|manager| manager.role == ManagerRole::Person);
        fields_held_by(people)
    }

    /// The fields that only a controller owns.
    pub(super) fn left_to_controllers(&self) -> Vec<LeftField> {
        let deployed: FieldSet<'_> = self.deployers().map(|deployer| deployer.fields).collect();
        self.controllers()
            .flat_map(|controller| left::owned_by(controller.name, controller.fields, &deployed))
            .collect()
    }

    /// The fields of the managers with these names.
    pub fn fields_of(&self, names: &[String]) -> FieldSet<'o> {
        let named = self
            .managers
            .iter()
            .filter(|manager| names.iter().any(|name| name == manager.name));
        fields_held_by(named)
    }

    /// Who, other than the deployer, set the live value at a path.
    pub fn author(&self, path: &FieldPath, live: &Value, shape: &Shape) -> Option<&'o str> {
        let others = self
            .managers
            .iter()
            .filter(|manager| !manager.is_deployer());
        let authors = others.filter(|manager| {
            holds(
                &FieldSet::from_iter([manager.fields]),
                path.segments(),
                live,
                shape,
            )
        });
        let author = authors.min_by_key(|manager| manager.role)?;
        Some(author.name)
    }
}

fn fields_held_by<'m, 'o: 'm>(
    managers: impl Iterator<Item = &'m FieldManager<'o>>,
) -> FieldSet<'o> {
    // An empty tree would read as holding the whole object.
    managers
        .map(|manager| manager.fields)
        .filter(|tree| !tree.is_zero())
        .collect()
}

/// Whether a set holds the field at this path, or anything inside it.
fn holds(set: &FieldSet<'_>, path: &[Segment], live: &Value, shape: &Shape) -> bool {
    if set.is_empty() {
        return false;
    }
    if set.holds_whole() {
        return true;
    }
    match path.split_first() {
        None => true,
        Some((Segment::Key(key), rest)) => {
            holds(&set.field(key), rest, &live[key], shape.child(key))
        }
        Some((Segment::Index(index) | Segment::Item { index, .. }, rest)) => {
            let item = &live[index];
            match item_key(item, &Layout::of(shape, &[set]), shape.item()) {
                Some(key) => holds(&set.item(&key), rest, item, shape.item()),
                None => false,
            }
        }
    }
}
