//! JSON patches. Unlike RFC 6902, `replace` adds a missing key, and a negative index counts from the end.

use serde_json::Value;

use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::tree::{self, Key, Node, Outcome, Place, Reading, Shape, Style, Text};
use crate::object::{ValueExt, same};

pub struct JsonPatch {
    operations: Vec<Operation>,
}

struct Operation {
    name: String,
    path: Option<String>,
    from: Option<String>,
    value: Node,
    place: Place,
}

impl JsonPatch {
    pub fn read(text: Text, warnings: &mut Diagnostics) -> Outcome<Self> {
        let as_json = text
            .content
            .starts_with('[')
            .then(|| serde_json::from_str::<Value>(&text.content));
        let (mut value, place) = tree::read_data(text, warnings)?;
        match as_json {
            Some(Ok(strict)) => value = strict,
            Some(Err(_)) => {
                let message =
                    "kustomize reads a patch that starts with `[` as strict JSON, and this is not";
                return Err(place
                    .error(INVALID_KUSTOMIZATION, message)
                    .with_help("quote all keys and strings with `\"`"));
            }
            None => {}
        }
        if !value.is_null() && !value.is_array() {
            return Err(place.error(
                INVALID_KUSTOMIZATION,
                "a JSON patch must be a list of operations",
            ));
        }
        let mut operations = Vec::new();
        for (index, written) in value.items().iter().enumerate() {
            let place = place.index(index);
            if !written.is_object() {
                return Err(place.error(INVALID_KUSTOMIZATION, "an operation must be a map"));
            }
            operations.push(Operation {
                name: written["op"].text().to_owned(),
                path: written["path"].as_str().map(str::to_owned),
                from: written["from"].as_str().map(str::to_owned),
                value: tree::from_value(&written["value"], &place.key("value")),
                place,
            });
        }
        Ok(Self { operations })
    }

    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// `object` is what messages call the body.
    pub fn apply(&self, body: &mut Node, object: &str, warnings: &mut Diagnostics) -> Outcome<()> {
        tree::reread_as_yaml(body, warnings)?;
        for operation in &self.operations {
            let mut value = operation.value.clone();
            tree::reread_as_yaml(&mut value, warnings)?;
            if let Err(cause) = operation.apply(body, value) {
                // The operation's first line may hold its value, which may be a Secret's.
                let place = tree::without_excerpts(&operation.place);
                return Err(place.fails(format!("this operation fails on {object}: {cause}")));
            }
            if matches!(operation.name.as_str(), "copy" | "move") {
                tree::has_room(body, &operation.place)?;
            }
        }
        Ok(())
    }
}

impl Operation {
    fn apply(&self, body: &mut Node, value: Node) -> Result<(), String> {
        let path = self.path.as_deref().ok_or("it has no `path`")?;
        let from = || self.from.as_deref().ok_or("it has no `from`");
        match self.name.as_str() {
            "replace" if path.is_empty() && value.shape() == Shape::Map => *body = value,
            "add" => Slot::at(body, path)?.add(value)?,
            "replace" => Slot::at(body, path)?.replace(value)?,
            "remove" => drop(Slot::at(body, path)?.remove()?),
            "move" => {
                let moved = Slot::at(body, from()?)?.remove()?;
                Slot::at(body, path)?.add(moved)?;
            }
            "copy" => {
                let copied = Slot::at(body, from()?)?.copy(&self.place)?;
                Slot::at(body, path)?.add(copied)?;
            }
            "test" => {
                let found = if path.is_empty() {
                    body.clone()
                } else {
                    Slot::at(body, path)?.copy(&self.place)?
                };
                if !is_same_data(&found, &value) {
                    return Err(format!("the value at `{path}` is another"));
                }
            }
            _ => return Err("`op` must be add, remove, replace, move, copy or test".into()),
        }
        Ok(())
    }
}

fn is_same_data(one: &Node, other: &Node) -> bool {
    let data =
        |node: &Node| tree::to_value(node, Reading::Directly, &mut Diagnostics::default()).ok();
    matches!((data(one), data(other)), (Some(one), Some(other)) if same(&one, &other))
}

/// A key of a map or a position in a list, which need not be filled.
struct Slot<'n> {
    holder: &'n mut Node,
    key: String,
    pointer: &'n str,
}

impl<'n> Slot<'n> {
    /// Whatever stands before the pointer's first slash is passed over.
    fn at(body: &'n mut Node, pointer: &'n str) -> Result<Self, String> {
        let unescaped = |token: &str| token.replace("~1", "/").replace("~0", "~");
        let mut keys: Vec<String> = pointer.split('/').skip(1).map(unescaped).collect();
        let key = keys.pop().ok_or("a path must start with `/`")?;
        let mut holder = body;
        for parent in &keys {
            let position = position_in(holder, parent, 0);
            let child = position.and_then(|position| holder.children_mut().nth(position));
            holder = child
                .filter(|child| child.shape() != Shape::Scalar)
                .ok_or_else(|| {
                    format!("on the way to `{pointer}` there is no map or list at `{parent}`")
                })?;
        }
        Ok(Self {
            holder,
            key,
            pointer,
        })
    }

    fn missing(&self) -> String {
        format!("there is nothing at `{}`", self.pointer)
    }

    fn add(self, value: Node) -> Result<(), String> {
        if self.holder.shape() == Shape::Map {
            return self.replace(value);
        }
        let position = match self.key.as_str() {
            "-" => self.holder.items().len(),
            key => position_in(self.holder, key, 1)
                .ok_or_else(|| format!("the list has no position `{key}`"))?,
        };
        self.holder.style = Style::Plain;
        if let Some(items) = self.holder.items_mut() {
            items.insert(position, value);
        }
        Ok(())
    }

    fn replace(self, value: Node) -> Result<(), String> {
        match position_in(self.holder, &self.key, 0) {
            Some(position) => {
                if let Some(old) = self.holder.children_mut().nth(position) {
                    *old = value;
                }
            }
            None if self.holder.shape() == Shape::List => return Err(self.missing()),
            None => {
                let key = Key {
                    text: self.key.into(),
                    style: Style::DoubleQuoted,
                };
                self.holder.style = Style::Plain;
                self.holder.push(key, value);
            }
        }
        Ok(())
    }

    fn remove(self) -> Result<Node, String> {
        let missing = self.missing();
        let position = position_in(self.holder, &self.key, 0).ok_or_else(|| missing.clone())?;
        match self.holder.items_mut() {
            Some(items) => Ok(items.remove(position)),
            None => self.holder.remove(&self.key).ok_or(missing),
        }
    }

    /// A key that a map lacks reads as null.
    fn copy(self, reader: &Place) -> Result<Node, String> {
        let position = position_in(self.holder, &self.key, 0);
        match position.and_then(|position| self.holder.children().nth(position)) {
            Some(found) => Ok(found.clone()),
            None if self.holder.shape() == Shape::List => Err(self.missing()),
            None => Ok(tree::from_value(&Value::Null, reader)),
        }
    }
}

/// `spare` is how many positions a list has beyond its items.
fn position_in(holder: &Node, key: &str, spare: usize) -> Option<usize> {
    if holder.shape() != Shape::List {
        return holder.position(key);
    }
    let positions = holder.items().len() + spare;
    let index: isize = key.parse().ok()?;
    match usize::try_from(index) {
        Ok(position) => (position < positions).then_some(position),
        Err(_) => positions.checked_add_signed(index),
    }
}
