//! An object's nodes, and what kustomize remembers of it.

use std::collections::BTreeMap;

use super::id::{self, Gvk, Id, NO_NAMESPACE};
use crate::diagnostic::Diagnostics;
use crate::kustomize::schema::Schema;
use crate::kustomize::tree::{self, Key, Node, Outcome, Place, Shape, Twin};

/// kustomize keeps an object's history in annotations, so a patch finds that map present, and can wipe the history out.
/// This one annotation stands in for them all.
pub const BOOKKEEPING: &str = "internal.config.kubernetes.io/history";

#[derive(Clone)]
pub struct Resource {
    pub body: Node,
    pub schema: Schema,
    pub history: History,
    /// The vars that take their value from this object.
    pub vars: Vec<String>,
    pub was_patched: bool,
    twin_groups: u32,
}

#[derive(Clone, Default)]
pub struct History {
    /// The oldest comes first.
    earlier: Vec<EarlierId>,
    pub prefixes: Vec<String>,
    pub suffixes: Vec<String>,
    pub needs_hash: bool,
    /// Whether the object has been given the annotation.
    is_kept: bool,
}

#[derive(Clone)]
struct EarlierId {
    kind: String,
    name: String,
    namespace: String,
}

impl Resource {
    pub fn new(body: Node, schema: &Schema) -> Self {
        Self {
            body,
            schema: schema.clone(),
            history: History::default(),
            vars: Vec::new(),
            was_patched: false,
            twin_groups: 0,
        }
    }

    /// Fails if two of them have one id, and then points at `cause`.
    pub fn require_distinct(resources: &[Self], cause: impl Fn(usize) -> Place) -> Outcome<()> {
        let identified = resources
            .iter()
            .map(|resource| (resource.id(), &resource.body.place));
        id::require_distinct(identified, cause)
    }

    pub fn api_version(&self) -> &str {
        self.body.get("apiVersion").map_or("", Node::text)
    }

    pub fn kind(&self) -> &str {
        self.body.get("kind").map_or("", Node::text)
    }

    pub fn gvk(&self) -> Gvk<'_> {
        Gvk::of(self.api_version(), self.kind())
    }

    pub fn metadata(&self, key: &str) -> Option<&Node> {
        self.body.get("metadata")?.get(key)
    }

    pub fn name(&self) -> &str {
        self.metadata("name").map_or("", Node::value)
    }

    /// As it is written, so it may be empty.
    pub fn namespace(&self) -> &str {
        self.metadata("namespace").map_or("", Node::value)
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.metadata("annotations")?.get(key)
    }

    pub fn id(&self) -> Id<'_> {
        let api_version = self.api_version();
        let kind = self.kind();
        let namespace = if self.schema.is_cluster_scoped(api_version, kind) {
            NO_NAMESPACE
        } else {
            Id::namespace_for(self.namespace())
        };
        Id {
            gvk: Gvk::of(api_version, kind),
            name: self.name(),
            namespace,
        }
    }

    pub fn earlier_ids(&self) -> impl Iterator<Item = Id<'_>> {
        self.history.earlier.iter().map(|earlier| Id {
            gvk: Gvk::of(self.api_version(), &earlier.kind),
            name: &earlier.name,
            namespace: &earlier.namespace,
        })
    }

    /// The earlier ids, and then the present one.
    pub fn all_ids(&self) -> impl Iterator<Item = Id<'_>> {
        self.earlier_ids().chain([self.id()])
    }

    pub fn original_id(&self) -> Id<'_> {
        self.earlier_ids().next().unwrap_or_else(|| self.id())
    }

    /// Records the present id, so that references to it and patches for it still find the object.
    pub fn remember_id(&mut self) -> Outcome<()> {
        let id = self.id();
        let earlier = EarlierId {
            kind: id.gvk.kind.to_owned(),
            name: id.name.to_owned(),
            namespace: id.namespace.to_owned(),
        };
        self.history.earlier.push(earlier);
        self.keep_history()
    }

    /// Gives the object the annotation that stands for its history.
    pub fn keep_history(&mut self) -> Outcome<()> {
        self.history.is_kept = true;
        if self.annotation(BOOKKEEPING).is_some() {
            return Ok(());
        }
        let place = self.body.place.clone();
        self.annotate(BOOKKEEPING, Node::string("", &place))
    }

    pub fn has_history(&self) -> bool {
        self.history.is_kept
    }

    pub fn annotate(&mut self, key: &str, value: Node) -> Outcome<()> {
        let place = value.place.clone();
        let Some(metadata) = self.body.get_or_make("metadata", Shape::Map, &place)? else {
            return Ok(());
        };
        if metadata
            .get("annotations")
            .is_some_and(|annotations| annotations.children().next().is_none())
        {
            metadata.remove("annotations");
        }
        match metadata.get_or_make("annotations", Shape::Map, &place)? {
            Some(annotations) => annotations.set(key, value),
            None => Ok(()),
        }
    }

    /// To be called after a step that users steer. `cause` is where that step is written.
    pub fn settle(&mut self, cause: &Place, warnings: &mut Diagnostics) {
        if self.twin_groups > 0 {
            tree::sync_twins(&mut self.body, warnings);
        }
        if self.history.is_kept && self.annotation(BOOKKEEPING).is_none() {
            let lost = std::mem::take(&mut self.history);
            let was_renamed = lost
                .earlier
                .iter()
                .any(|earlier| earlier.name != self.name());
            if lost.needs_hash || was_renamed {
                let message = format!(
                    "this replaces all annotations of {}, in which kustomize keeps its earlier names and whether it gets a hash",
                    self.id()
                );
                warnings.push(cause.quirk(message, "change the annotations one by one"));
            }
        }
    }

    /// The mark for scalars that are about to be added as one node.
    pub fn new_twin(&mut self) -> Twin {
        self.twin_groups += 1;
        Twin {
            group: self.twin_groups,
            is_overwritten: false,
        }
    }

    /// Sets `metadata.name` or `metadata.namespace`.
    pub fn set_metadata(&mut self, key: &str, text: &str, place: &Place) -> Outcome<()> {
        match self.body.get_or_make("metadata", Shape::Map, place)? {
            Some(metadata) => metadata.set(key, Node::untagged(text, place)),
            None => Ok(()),
        }
    }

    /// Sets the namespace to a scalar's text, or removes it if that is empty.
    pub fn set_namespace(&mut self, namespace: &Node) -> Outcome<()> {
        if !namespace.value().is_empty() {
            return self.set_metadata("namespace", namespace.value(), &namespace.place);
        }
        if let Some(metadata) = self.body.get_mut("metadata") {
            metadata.remove("namespace");
        }
        Ok(())
    }

    /// Takes out `labels` or `annotations`, each value as the text that it was written with.
    pub fn take_texts(&mut self, field: &str) -> Outcome<BTreeMap<String, Node>> {
        let mut texts = BTreeMap::new();
        let Some(taken) = self
            .body
            .get_mut("metadata")
            .and_then(|metadata| metadata.remove(field))
        else {
            return Ok(texts);
        };
        if !taken.items().is_empty() {
            return Err(taken
                .place
                .fails(format!("`{field}` must be a map, but is a list")));
        }
        for entry in taken.entries() {
            let text = Node::string(entry.value.text(), &entry.value.place);
            texts.insert(entry.key.text.to_string(), text);
        }
        Ok(texts)
    }

    /// Puts back what [`Self::take_texts`] gave. An empty map is left out.
    pub fn put_texts(&mut self, field: &str, texts: BTreeMap<String, Node>) -> Outcome<()> {
        let Some(place) = texts.values().next().map(|first| first.place.clone()) else {
            return Ok(());
        };
        let mut map = Node::empty(Shape::Map, &place);
        for (key, text) in texts {
            map.push(Key::plain(&key), text);
        }
        match self.body.get_or_make("metadata", Shape::Map, &place)? {
            Some(metadata) => metadata.set(field, map),
            None => Ok(()),
        }
    }

    /// Makes strings of all labels or annotations, as kustomize does whenever it handles them as a whole.
    pub fn make_texts(&mut self, field: &str, warnings: &mut Diagnostics) -> Outcome<()> {
        self.warn_of_lost_types(field, warnings);
        let texts = self.take_texts(field)?;
        self.put_texts(field, texts)
    }

    pub fn warn_of_lost_types(&self, field: &str, warnings: &mut Diagnostics) {
        for value in self.metadata(field).into_iter().flat_map(Node::children) {
            if value.tag().is_none() {
                let message = "kustomize turns this map or list into an empty string";
                warnings.push(value.place.quirk(message, "write it as a string"));
            } else if value.is_null() && !value.text().is_empty() {
                let message = format!(
                    "kustomize turns this null into the string \"{}\", and removes nothing",
                    value.text()
                );
                let help = "to remove a key, use a JSON patch, or an entry of `patches` that has no `target`";
                warnings.push(value.place.quirk(message, help));
            }
        }
    }
}
