//! Scalars that change together.
//!
//! When kustomize adds a label or an annotation in several places of an object, it puts one and the same node in all
//! of them. Whatever later overwrites one, such as an overlay's `labels` or a patch, overwrites them all, the selector's too.

use super::node::Node;
pub use super::node::Twin;
use crate::diagnostic::Diagnostics;

/// Gives each group of twins the value that was last written to one of them, in the order of keys.
pub fn sync_twins(root: &mut Node, warnings: &mut Diagnostics) {
    let mut overwritten = Vec::new();
    collect_overwritten(root, &mut overwritten);
    for written in overwritten {
        let is_surprise = copy_to_twins(root, &written);
        // Vars are meant to reach selectors in this way.
        if is_surprise {
            let message = "kustomize also writes this value wherever a base has added the same key, which can be a selector";
            let help =
                "a selector cannot change in a cluster; set the key in one kustomization only";
            warnings.push(written.place.quirk(message, help));
        }
    }
}

fn collect_overwritten(node: &Node, found: &mut Vec<Node>) {
    if node.twin.group != 0 && node.twin.is_overwritten {
        found.retain(|earlier| earlier.twin.group != node.twin.group);
        found.push(node.clone());
    }
    let mut entries: Vec<_> = node.entries().iter().collect();
    entries.sort_by_key(|entry| &entry.key.text);
    let values = entries.into_iter().map(|entry| &entry.value);
    for child in values.chain(node.items()) {
        collect_overwritten(child, found);
    }
}

/// Returns whether that changed a value which nothing had asked to change.
fn copy_to_twins(node: &mut Node, written: &Node) -> bool {
    if node.twin.group == written.twin.group {
        let is_surprise = node.text() != written.text() && !node.text().contains("$(");
        *node = written.clone();
        node.twin.is_overwritten = false;
        return is_surprise;
    }
    let mut is_surprise = false;
    for child in node.children_mut() {
        is_surprise |= copy_to_twins(child, written);
    }
    is_surprise
}

/// Makes a copy of a node independent of the object that it came from.
pub fn forget_twins(node: &mut Node) {
    node.twin = Twin::default();
    node.children_mut().for_each(forget_twins);
}
