//! The objects of one App, and which of them keys have taken so far.

use crate::object::Object;

pub struct Pool<'o> {
    namespace: Option<&'o str>,
    entries: Vec<PoolEntry<'o>>,
}

pub struct PoolEntry<'o> {
    pub object: &'o Object,
    pub is_taken: bool,
    /// Why the key that was proposed for it could not hold it.
    pub misfit: Option<String>,
}

impl<'o> Pool<'o> {
    pub fn new(objects: &[&'o Object], namespace: Option<&'o str>) -> Self {
        let entry = |&object| PoolEntry {
            object,
            is_taken: false,
            misfit: None,
        };
        Self {
            namespace,
            entries: objects.iter().map(entry).collect(),
        }
    }

    /// The objects of a kind that are not taken. Keys make no object in another namespace, so those never count.
    pub fn free(&self, group: &str, kind: &str) -> Vec<&'o Object> {
        let is_at_home =
            |object: &Object| object.namespace().is_none() || object.namespace() == self.namespace;
        self.entries
            .iter()
            .filter(|entry| !entry.is_taken && entry.object.is(group, kind))
            .map(|entry| entry.object)
            .filter(|object| is_at_home(object))
            .collect()
    }

    pub fn free_named(&self, group: &str, kind: &str, name: &str) -> Option<&'o Object> {
        let mut objects = self.free(group, kind).into_iter();
        objects.find(|object| object.name() == name)
    }

    pub fn take(&mut self, object: &Object) {
        if let Some(entry) = self.entry_of(object) {
            entry.is_taken = true;
        }
    }

    pub fn note_misfit(&mut self, object: &Object, reason: String) {
        if let Some(entry) = self.entry_of(object) {
            entry.misfit.get_or_insert(reason);
        }
    }

    fn entry_of(&mut self, object: &Object) -> Option<&mut PoolEntry<'o>> {
        let mut entries = self.entries.iter_mut();
        entries.find(|entry| std::ptr::eq(entry.object, object))
    }

    pub fn entries(&self) -> &[PoolEntry<'o>] {
        &self.entries
    }
}
