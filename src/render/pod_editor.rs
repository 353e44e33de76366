//! Changes the pod of a controller that has been rendered, and keeps track of where each changed field was written.

use serde_json::Value;

use crate::object::{Map, Object, Origin, ValueExt};
use crate::path::FieldPath;

const POD: &str = "spec.template.spec";

/// Whatever has the wrong type is left as it is, for validation to report.
pub struct PodEditor {
    body: Value,
    origin: Origin,
}

impl PodEditor {
    pub fn of(controller: Object) -> Self {
        Self {
            origin: controller.origin().clone(),
            body: controller.into_body(),
        }
    }

    pub fn finish(self) -> Object {
        Object::new(self.body, self.origin)
    }

    pub fn pod_path() -> FieldPath {
        FieldPath::of(POD)
    }

    /// The paths of the main containers.
    pub fn container_paths(&self) -> Vec<FieldPath> {
        let list = Self::pod_path().key("containers");
        let count = self.get(&list).items().len();
        (0..count).map(|index| list.index(index)).collect()
    }

    pub fn get(&self, path: &FieldPath) -> &Value {
        path.get(&self.body).unwrap_or(&Value::Null)
    }

    /// Sets a key of the map at `holder`.
    pub fn set(&mut self, holder: &FieldPath, key: &str, value: Value, written: Origin) {
        if let Some(map) = self.map(holder) {
            map.insert(key.into(), value);
            self.link(holder.key(key), written);
        }
    }

    pub fn remove(&mut self, holder: &FieldPath, key: &str) {
        if let Some(map) = self.map(holder) {
            map.shift_remove(key);
        }
    }

    /// Adds an item at the end of the list at `key`.
    pub fn append(&mut self, holder: &FieldPath, key: &str, item: Value, written: Origin) {
        self.put(holder, key, item, |_, _| false, written);
    }

    /// Puts an item in the list at `key`, in place of the first one that it supersedes, or else at the end.
    pub fn put(
        &mut self,
        holder: &FieldPath,
        key: &str,
        item: Value,
        supersedes: fn(&Value, &Value) -> bool,
        written: Origin,
    ) {
        let list = holder.key(key);
        if self.get(&list).is_null()
            && let Some(map) = self.map(holder)
        {
            map.insert(key.into(), Value::Array(Vec::new()));
        }
        let Some(Value::Array(items)) = list.get_mut(&mut self.body) else {
            return;
        };
        let superseded = items.iter().position(|other| supersedes(&item, other));
        let index = superseded.unwrap_or(items.len());
        match superseded {
            Some(index) => items[index] = item,
            None => items.push(item),
        }
        self.link(list.index(index), written);
    }

    /// Takes the items with these names out of a list.
    pub fn remove_named(&mut self, list: &FieldPath, names: &[String]) {
        let Some(Value::Array(items)) = list.get_mut(&mut self.body) else {
            return;
        };
        let mut kept_origins = Vec::new();
        for (index, item) in std::mem::take(items).into_iter().enumerate() {
            if !names.iter().any(|name| item["name"] == *name) {
                items.push(item);
                kept_origins.push(self.origin.inside(&list.index(index)));
            }
        }
        for (index, written) in kept_origins.into_iter().enumerate() {
            self.link(list.index(index), written);
        }
    }

    /// The map at a path, which is made if only its last key is absent.
    fn map(&mut self, path: &FieldPath) -> Option<&mut Map> {
        if self.get(path).is_null() {
            let (last, parent) = path.segments().split_last()?;
            let parent = FieldPath::root().join(parent).get_mut(&mut self.body)?;
            parent
                .as_object_mut()?
                .insert(last.as_key()?.into(), Map::new().into());
        }
        path.get_mut(&mut self.body)?.as_object_mut()
    }

    fn link(&mut self, field: FieldPath, written: Origin) {
        self.origin = std::mem::take(&mut self.origin).borrowing(field, written);
    }
}
