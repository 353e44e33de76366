//! Points each reference to a renamed object at its present name, once the whole build is done.

use foldhash::HashMap;

use crate::kustomize::resource::{Gvk, Id, Resource};
use crate::kustomize::specs::{FieldSpec, Specs};
use crate::kustomize::tree::{Node, Outcome, Shape};

pub fn fix_references(specs: &Specs, resources: &mut [Resource]) -> Outcome<()> {
    let mut changed = Vec::new();
    let index = Index::of(resources);
    for (position, referrer) in index.objects.iter().enumerate() {
        let mut body = referrer.resource.body.clone();
        let account_namespaces = account_namespaces(referrer.resource)?;
        for references in &specs.references {
            for spec in references
                .fields
                .iter()
                .filter(|spec| referrer.original.gvk.fits(spec.holder.gvk()))
            {
                let reference = Reference {
                    index: &index,
                    referrer,
                    account_namespaces: &account_namespaces,
                    referent: references.referent.gvk(),
                    role: role_named_by(spec, referrer.resource),
                };
                spec.visit_any_kind(&mut body, None, &mut |field| reference.fix(field))?;
            }
        }
        changed.push((position, body));
    }
    for (position, body) in changed {
        resources[position].body = body;
    }
    Ok(())
}

struct Known<'r> {
    resource: &'r Resource,
    id: Id<'r>,
    original: Id<'r>,
}

struct Index<'r> {
    objects: Vec<Known<'r>>,
    /// Only earlier names count, so an object that nothing has touched is never found.
    by_earlier_name: HashMap<&'r str, Vec<usize>>,
}

impl<'r> Index<'r> {
    fn of(resources: &'r [Resource]) -> Self {
        let mut by_earlier_name: HashMap<&str, Vec<usize>> = HashMap::default();
        let mut objects = Vec::with_capacity(resources.len());
        for (position, resource) in resources.iter().enumerate() {
            for earlier in resource.earlier_ids() {
                let positions = by_earlier_name.entry(earlier.name).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
            objects.push(Known {
                resource,
                id: resource.id(),
                original: resource.original_id(),
            });
        }
        Self {
            objects,
            by_earlier_name,
        }
    }
}

/// The namespaces of a RoleBinding's ServiceAccounts, in which it can refer to objects too.
fn account_namespaces(resource: &Resource) -> Outcome<Vec<&str>> {
    let mut namespaces = Vec::new();
    let subjects = resource
        .body
        .get("subjects")
        .filter(|_| resource.kind() == "RoleBinding");
    for subject in subjects.map_or(&[][..], Node::items) {
        if subject.shape() != Shape::Map {
            return Err(subject.place.fails("a subject must be a map"));
        }
        match subject
            .get("namespace")
            .filter(|_| subject.value_of("kind") == "ServiceAccount")
        {
            Some(namespace) if namespace.is_string() => namespaces.push(namespace.text()),
            Some(namespace) => {
                return Err(namespace
                    .place
                    .fails("kustomize needs this namespace to be a string"));
            }
            None => {}
        }
    }
    Ok(namespaces)
}

fn role_named_by<'r>(spec: &FieldSpec, referrer: &'r Resource) -> Option<Gvk<'r>> {
    let role = referrer
        .body
        .get("roleRef")
        .filter(|_| spec.path.ends_with("roleRef/name"))?;
    Some(Gvk {
        group: role.get("apiGroup")?.text(),
        version: "",
        kind: role.get("kind")?.text(),
    })
}

/// One kind of reference in one object.
struct Reference<'r> {
    index: &'r Index<'r>,
    referrer: &'r Known<'r>,
    account_namespaces: &'r [&'r str],
    referent: Gvk<'r>,
    /// The kind that a `roleRef` names.
    role: Option<Gvk<'r>>,
}

impl<'r> Reference<'r> {
    fn fix(&self, field: &mut Node) -> Outcome<()> {
        match field.shape() {
            Shape::List => field
                .children_mut()
                .try_for_each(|item| match item.shape() {
                    Shape::List => Err(item
                        .place
                        .fails("a reference must be a name or a map, and this is a list")),
                    _ => self.fix(item),
                }),
            Shape::Map => self.fix_map(field),
            Shape::Scalar if field.is_null() => Ok(()),
            Shape::Scalar => {
                if let Some(found) = self.choose(self.candidates(field.text()), field)?
                    && found.name() != field.text()
                {
                    field.overwrite(Node::untagged(found.name(), &field.place));
                }
                Ok(())
            }
        }
    }

    /// A map has a name and perhaps a namespace, and gets both. Its `kind` is not looked at.
    fn fix_map(&self, map: &mut Node) -> Outcome<()> {
        let Some(name) = map.get("name").cloned() else {
            return Err(map
                .place
                .fails("kustomize takes this for a reference, and it has no `name`"));
        };
        let mut candidates = self.candidates(name.text());
        if let Some(namespace) = map.get("namespace").map(Node::text)
            && !candidates.is_empty()
        {
            let mut visible = self
                .index
                .objects
                .iter()
                .filter(|known| self.can_see(known));
            if visible.any(|known| known.original.namespace == namespace) {
                candidates.retain(|known| known.original.namespace == namespace);
            } else {
                candidates.retain(|known| known.id.namespace == namespace);
            }
        }
        let Some(found) = self.choose(candidates, map)? else {
            return Ok(());
        };
        if found.name() != name.text() || !found.namespace().is_empty() {
            map.set("name", Node::untagged(found.name(), &name.place))?;
        }
        if let Some(namespace) = found
            .metadata("namespace")
            .filter(|namespace| !namespace.value().is_empty())
        {
            map.set(
                "namespace",
                Node::untagged(namespace.text(), &namespace.place),
            )?;
        }
        Ok(())
    }

    fn shares_scope(&self, known: &Known<'_>) -> bool {
        let own = self.referrer.id;
        own.is_cluster_scoped()
            || known.id.is_cluster_scoped()
            || known.id.namespace == own.namespace
    }

    fn can_see(&self, known: &Known<'_>) -> bool {
        self.shares_scope(known)
            || self
                .account_namespaces
                .contains(&known.resource.namespace())
    }

    /// The objects that once had this name and the right kind.
    fn candidates(&self, name: &str) -> Vec<&'r Known<'r>> {
        let positions = self.index.by_earlier_name.get(name).into_iter().flatten();
        let is_candidate = |known: &&Known<'_>| {
            let was = |kind: Gvk<'_>| known.resource.earlier_ids().any(|id| id.gvk.fits(kind));
            let is_in_reach = self.shares_scope(known)
                || (self.can_see(known) && known.id.gvk.kind == "ServiceAccount");
            is_in_reach && was(self.referent) && self.role.is_none_or(was)
        };
        positions
            .map(|position| &self.index.objects[*position])
            .filter(is_candidate)
            .collect()
    }

    /// Among several, those count that got their prefixes and suffixes together with the referrer. That keeps two copies of a base apart.
    fn choose(
        &self,
        mut candidates: Vec<&'r Known<'r>>,
        field: &Node,
    ) -> Outcome<Option<&'r Resource>> {
        let own = &self.referrer.resource.history;
        for is_empty_a_match in [true, false] {
            if candidates.len() > 1 {
                candidates.retain(|known| {
                    let other = &known.resource.history;
                    end_alike(&own.prefixes, &other.prefixes, is_empty_a_match)
                        && end_alike(&own.suffixes, &other.suffixes, is_empty_a_match)
                });
            }
        }
        let Some(first) = candidates.first() else {
            return Ok(None);
        };
        let differs = |other: &&&Known<'_>| {
            other.id.name != first.id.name
                || (field.shape() == Shape::Map
                    && other.resource.namespace() != first.resource.namespace())
        };
        match candidates.iter().find(differs) {
            Some(other) => Err(field.place.fails(format!(
                "this reference could mean {} or {}",
                first.id, other.id
            ))),
            None => Ok(Some(first.resource)),
        }
    }
}

fn end_alike(one: &[String], other: &[String], is_empty_a_match: bool) -> bool {
    if one.is_empty() != other.is_empty() {
        return is_empty_a_match;
    }
    one.ends_with(other) || other.ends_with(one)
}
