//! Paths: where a field is inside an object, and the plain form of a file's.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Segment {
    Key(String),
    Index(usize),
    /// A list item that people know by its keys (`name=web`) rather than by its place.
    Item {
        index: usize,
        label: String,
    },
}

impl Segment {
    pub fn as_key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            _ => None,
        }
    }

    pub fn as_index(&self) -> Option<usize> {
        match self {
            Self::Key(_) => None,
            Self::Index(index) | Self::Item { index, .. } => Some(*index),
        }
    }
}

/// Prints as `spec.containers[0].image` or `metadata.labels["app.kubernetes.io/name"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(Vec<Segment>);

impl FieldPath {
    pub const fn root() -> Self {
        Self(Vec::new())
    }

    /// A path of plain keys, such as `spec.template`. For literals: users' keys may hold dots.
    pub fn of(dotted: &str) -> Self {
        Self::root().keys(dotted)
    }

    #[must_use]
    pub fn keys(&self, dotted: &str) -> Self {
        let added = dotted
            .split('.')
            .filter(|key| !key.is_empty())
            .map(|key| Segment::Key(key.to_owned()));
        self.0.iter().cloned().chain(added).collect()
    }

    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.child(Segment::Key(key.to_owned()))
    }

    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        self.child(Segment::Index(index))
    }

    #[must_use]
    pub fn child(&self, segment: Segment) -> Self {
        self.0.iter().cloned().chain([segment]).collect()
    }

    #[must_use]
    pub fn join(&self, rest: &[Segment]) -> Self {
        self.0.iter().chain(rest).cloned().collect()
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// What follows `prefix`, if this path starts with it.
    pub fn below(&self, prefix: &Self) -> Option<&[Segment]> {
        self.0.strip_prefix(prefix.0.as_slice())
    }

    pub fn get<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        self.0
            .iter()
            .try_fold(root, |value, segment| match segment {
                Segment::Key(key) => value.get(key),
                Segment::Index(index) | Segment::Item { index, .. } => value.get(index),
            })
    }

    pub fn get_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        self.0
            .iter()
            .try_fold(root, |value, segment| match segment {
                Segment::Key(key) => value.get_mut(key),
                Segment::Index(index) | Segment::Item { index, .. } => value.get_mut(index),
            })
    }

    /// Removes the key that the path ends in, keeping the order of its siblings. It never removes a list's item.
    pub fn take_key_from(&self, root: &mut Value) -> Option<Value> {
        let (last, parent) = self.0.split_last()?;
        let holder = Self::root().join(parent).get_mut(root)?;
        holder.as_object_mut()?.shift_remove(last.as_key()?)
    }

    /// The path as an RFC 6901 JSON pointer.
    pub fn pointer(&self) -> String {
        let token = |segment: &Segment| match segment {
            Segment::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Segment::Index(index) | Segment::Item { index, .. } => format!("/{index}"),
        };
        self.0.iter().map(token).collect()
    }
}

impl FromIterator<Segment> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if !is_word(key) => {
                    write!(out, "[{}]", Value::from(key.as_str()))?
                }
                Segment::Key(key) if position == 0 => out.write_str(key)?,
                Segment::Key(key) => write!(out, ".{key}")?,
                Segment::Index(index) => write!(out, "[{index}]")?,
                Segment::Item { label, .. } => write!(out, "[{label}]")?,
            }
        }
        Ok(())
    }
}

/// Whether a key can be printed with no quotes.
fn is_word(key: &str) -> bool {
    let is_word_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte);
    !key.is_empty() && key.bytes().all(is_word_byte)
}

/// A path that lives on the stack of a recursive walk, and so costs nothing until a message needs it.
#[derive(Clone, Copy, Debug)]
pub enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl<'a> Trail<'a> {
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub fn path(&self) -> FieldPath {
        let (parent, last) = match *self {
            Self::Root => return FieldPath::root(),
            Self::Key(parent, key) => (parent, Segment::Key(key.to_owned())),
            Self::Index(parent, index) => (parent, Segment::Index(index)),
        };
        let mut path = parent.path();
        path.0.push(last);
        path
    }
}

/// Visits each value but null at the end of a literal route such as `spec.volumes.*.secret`, where `*` is every item.
pub fn visit_route<'v>(
    value: &'v Value,
    route: &str,
    trail: &Trail<'_>,
    visit: &mut impl FnMut(&'v Value, &Trail<'_>),
) {
    if value.is_null() {
        return;
    }
    let (first, rest) = route.split_once('.').unwrap_or((route, ""));
    match first {
        "" => visit(value, trail),
        "*" => {
            for (index, item) in value.as_array().into_iter().flatten().enumerate() {
                visit_route(item, rest, &trail.index(index), visit);
            }
        }
        key => visit_route(&value[key], rest, &trail.key(key), visit),
    }
}

/// A file's path without `.` and `..`, going by its text alone.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        let is_in_folder = matches!(cleaned.components().next_back(), Some(Component::Normal(_)));
        match component {
            Component::CurDir => {}
            Component::ParentDir if is_in_folder => {
                cleaned.pop();
            }
            Component::ParentDir if cleaned.has_root() => {}
            other => cleaned.push(other),
        }
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn odd_keys_are_quoted_in_text_and_escaped_in_pointers() {
        let path = FieldPath::of("spec.items").index(1).key("a/b~c.d");
        assert_eq!(path.to_string(), r#"spec.items[1]["a/b~c.d"]"#);
        assert_eq!(path.pointer(), "/spec/items/1/a~1b~0c.d");
        assert_eq!(
            path.get(&json!({"spec": {"items": [0, {"a/b~c.d": 7}]}})),
            Some(&json!(7))
        );
    }

    #[test]
    fn a_trail_becomes_the_same_path() {
        assert_eq!(
            Trail::Root.key("a").index(2).key("b").path(),
            FieldPath::of("a").index(2).key("b")
        );
    }
}
