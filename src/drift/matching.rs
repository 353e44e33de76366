//! Finds the live and the previous counterpart of each desired object.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::Comparison;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::{Identity, Object};
use crate::path::FieldPath;
use crate::schema::{Catalog, Scope};

pub struct Inventory<'o, 'c> {
    catalog: &'c Catalog<'o>,
    /// Where objects that name no namespace go.
    pub namespace: &'o str,
    /// In the dump's order, each once.
    pub live: Vec<(Identity, &'o Object)>,
    places: HashMap<Identity, usize>,
    previous: HashMap<Identity, &'o Object>,
}

impl<'o, 'c> Inventory<'o, 'c> {
    pub fn of(
        comparison: Comparison<'o>,
        catalog: &'c Catalog<'o>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let namespace = comparison
            .namespace
            .map_or_else(|| assumed_namespace(comparison, catalog, diagnostics), Ok)?;
        let places = HashMap::with_capacity_and_hasher(comparison.live.len(), Default::default());
        let mut inventory = Self {
            catalog,
            namespace,
            live: Vec::new(),
            places,
            previous: HashMap::default(),
        };
        for object in comparison.live {
            inventory.add_live(object, diagnostics);
        }
        diagnostics.check()?;
        inventory.previous = comparison
            .previous
            .into_iter()
            .flatten()
            .map(|object| (inventory.identify(object), object))
            .collect();
        Ok(inventory)
    }

    fn add_live(&mut self, object: &'o Object, diagnostics: &mut Diagnostics) {
        if object.name().is_empty() {
            return diagnostics.push(object.error(
                Code::UNSORTED,
                &FieldPath::of("metadata"),
                "a live object always has a name, so this is not a dump",
            ));
        }
        // In a dump, an object of an unknown kind with no namespace is cluster-scoped.
        let is_known = self.catalog.scope(object.group(), object.kind()).is_some();
        let identity = self
            .catalog
            .identity(object, is_known.then_some(self.namespace));
        let Some(first) = self.live(&identity) else {
            self.places.insert(identity.clone(), self.live.len());
            return self.live.push((identity, object));
        };
        // `kubectl get all,deploy` lists an object twice, which is harmless.
        let stamp = |object: &'o Object| {
            ["uid", "resourceVersion"].map(|key| &object.body()["metadata"][key])
        };
        if stamp(first) != stamp(object) {
            let name = FieldPath::of("metadata.name");
            let place = first
                .origin()
                .locate(&name)
                .map(|at| format!(" (the other is at {at})"))
                .unwrap_or_default();
            let problem = object.error(
                Code::UNSORTED,
                &name,
                format!("the dump holds two different revisions of this object{place}"),
            );
            diagnostics.push(problem.with_help("take one fresh dump"));
        }
    }

    pub fn identify(&self, object: &Object) -> Identity {
        let identity = self.catalog.identity(object, Some(self.namespace));
        if self.catalog.scope(object.group(), object.kind()).is_some() {
            return identity;
        }
        let cluster_scoped = Identity {
            namespace: None,
            ..identity.clone()
        };
        if self.places.contains_key(&cluster_scoped) {
            cluster_scoped
        } else {
            identity
        }
    }

    pub fn live(&self, identity: &Identity) -> Option<&'o Object> {
        self.places.get(identity).map(|place| self.live[*place].1)
    }

    pub fn previous(&self, identity: &Identity) -> Option<&'o Object> {
        self.previous.get(identity).copied()
    }
}

/// With no namespace given, the dump's own, if it has just one.
fn assumed_namespace<'o>(
    comparison: Comparison<'o>,
    catalog: &Catalog<'o>,
    diagnostics: &mut Diagnostics,
) -> Result<&'o str, Failed> {
    let dumped: BTreeSet<&str> = comparison
        .live
        .iter()
        .filter_map(Object::namespace)
        .collect();
    let kinds: HashSet<(&str, &str)> = comparison
        .live
        .iter()
        .filter(|it| it.namespace().is_some())
        .map(|it| (it.group(), it.kind()))
        .collect();
    let needs_one = |object: &&Object| {
        let kind = (object.group(), object.kind());
        object.namespace().is_none()
            && catalog
                .scope(kind.0, kind.1)
                .map_or(kinds.contains(&kind), |scope| scope == Scope::Namespaced)
    };
    let unplaced = comparison
        .desired
        .iter()
        .chain(comparison.previous.into_iter().flatten())
        .find(needs_one);
    let help = "say which with -n";
    match (dumped.len(), unplaced) {
        (1, unplaced) => {
            let namespace = dumped.first().copied().unwrap_or_default();
            let names: HashSet<(&str, &str)> = comparison
                .live
                .iter()
                .map(|it| (it.kind(), it.name()))
                .collect();
            let is_there = comparison
                .desired
                .iter()
                .filter(needs_one)
                .any(|it| names.contains(&(it.kind(), it.name())));
            if let Some(object) = unplaced.filter(|_| !is_there) {
                let message = format!(
                    "this object names no namespace, so the dump's `{namespace}` is assumed"
                );
                diagnostics.push(
                    object
                        .warning(Code::UNSORTED, &FieldPath::of("metadata"), message)
                        .with_help(help),
                );
            }
            Ok(namespace)
        }
        (2.., Some(object)) => {
            let message = "this object names no namespace, and the dump holds several";
            Err(diagnostics.fail(
                object
                    .error(Code::UNSORTED, &FieldPath::of("metadata"), message)
                    .with_help(help),
            ))
        }
        (2.., None) if comparison.desired.is_empty() && comparison.selector.is_some() => {
            Err(diagnostics.fail(
                Diagnostic::error(Code::UNSORTED, "the dump holds several namespaces")
                    .with_help(help),
            ))
        }
        (0, Some(object)) => {
            let message =
                "neither this object nor the dump names a namespace, so `default` is assumed";
            diagnostics.push(
                object
                    .warning(Code::UNSORTED, &FieldPath::of("metadata"), message)
                    .with_help(help),
            );
            Ok("default")
        }
        _ => Ok("default"),
    }
}
