//! Lets a message about a built object find the line that wrote any of its fields.

use super::node::Node;
use crate::diagnostic::Location;
use crate::object::Origin;
use crate::path::{FieldPath, Segment};
use crate::yaml::BlockStart;
use crate::yaml::Provenance;

/// The origin of the data that a tree gives.
pub fn origin_of_tree(root: Node) -> Origin {
    Origin::traced(BuiltTree(root))
}

struct BuiltTree(Node);

/// Leaves the content out: it may hold Secrets.
impl std::fmt::Debug for BuiltTree {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("BuiltTree").finish_non_exhaustive()
    }
}

impl BuiltTree {
    /// The value at a path, or its nearest ancestor.
    fn nearest(&self, path: &FieldPath) -> &Node {
        let mut node = &self.0;
        for segment in path.segments() {
            let child = match segment {
                Segment::Key(key) => node.get(key),
                Segment::Index(index) | Segment::Item { index, .. } => node.items().get(*index),
            };
            match child {
                Some(child) => node = child,
                None => break,
            }
        }
        node
    }

    /// A JSON patch or a replacement can write a Secret's value on a line that does not show it to be one.
    fn is_secret(&self, path: &FieldPath) -> bool {
        let first = path.segments().first().and_then(Segment::as_key);
        matches!(self.0.value_of("kind"), "Secret" | "SecretGenerator")
            && !matches!(first, Some("metadata" | "apiVersion" | "kind"))
    }
}

impl Provenance for BuiltTree {
    fn locate(&self, path: &FieldPath) -> Option<Location> {
        let mut location = self.nearest(path).place.locate(&[])?;
        if self.is_secret(path) {
            location.excerpt = None;
        }
        Some(location)
    }

    fn literal_block(&self, path: &FieldPath) -> Option<BlockStart> {
        self.nearest(path)
            .place
            .origin()
            .literal_block(&FieldPath::root())
    }
}
