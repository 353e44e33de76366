//! Reads the objects of a file, with Lists replaced by their items.

use std::collections::VecDeque;

use memchr::memmem;

use super::state::Resource;
use crate::diagnostic::Diagnostics;
use crate::kustomize::schema::Schema;
use crate::kustomize::tree::{self, Node, Outcome, Shape, Text};
use crate::object::codes::{INVALID_LIST, NOT_AN_OBJECT};

const INTERNAL_PREFIX: &str = "internal.config.kubernetes.io/";
/// Other tools leave these behind, and kustomize only removes them.
const HARMLESS_INTERNAL: [&str; 5] = [
    "index",
    "path",
    "id",
    "seqindent",
    "annotations-migration-resource-id",
];

pub fn read_resources(
    text: Text,
    schema: &Schema,
    warnings: &mut Diagnostics,
) -> Outcome<Vec<Resource>> {
    let is_one_document = memmem::find(text.content.as_bytes(), b"\n---").is_none();
    let has_schema_comment = has_schema_comment(&text.content);
    let mut roots = tree::read_trees(text)?;
    if let Some(first) = roots.first()
        && has_schema_comment
    {
        return Err(first
            .place
            .needs_kustomize("a comment in this file gives a list its merge keys"));
    }
    // A List that has its file to itself is opened as it is. Any other goes through JSON, and to the end.
    if let [list] = roots.as_slice()
        && is_one_document
        && matches!(list.value_of("kind"), "List" | "ResourceList")
        && let Some(items) = list.get("items")
    {
        items.expect(Shape::List)?;
        roots = items.items().to_vec();
    }
    let mut pending = VecDeque::from(roots);
    let mut resources = Vec::with_capacity(pending.len());
    while let Some(root) = pending.pop_front() {
        if root.is_empty() {
            continue;
        }
        require_identity(&root)?;
        match root.get("items") {
            Some(items) if root.value_of("kind").ends_with("List") => {
                pending.extend(list_items(items, warnings)?)
            }
            _ => resources.push(checked(Resource::new(root, schema))?),
        }
    }
    Ok(resources)
}

fn has_schema_comment(content: &str) -> bool {
    memmem::find_iter(content.as_bytes(), b"\"x-kubernetes-patch-strategy\"").any(|at| {
        let line = content[..at].rsplit('\n').next().unwrap_or_default();
        line.split_once('#')
            .is_some_and(|(_, comment)| comment.trim_start().starts_with('{'))
    })
}

fn require_identity(root: &Node) -> Outcome<()> {
    if root.shape() != Shape::Map {
        let message = format!(
            "expected a Kubernetes object, found {}",
            root.shape().name()
        );
        // Stray text is as likely to be a pasted token as anything else, so it is not quoted.
        return Err(tree::without_excerpts(&root.place).error(NOT_AN_OBJECT, message));
    }
    let kind = root.value_of("kind");
    if kind.is_empty() {
        return Err(root
            .place
            .error(NOT_AN_OBJECT, "kustomize needs a `kind` in each object"));
    }
    let name = root
        .get("metadata")
        .map_or("", |metadata| metadata.value_of("name"));
    if name.is_empty() && !kind.ends_with("List") {
        let message =
            "kustomize needs a `metadata.name` in each object, also beside `generateName`";
        return Err(root.place.error(NOT_AN_OBJECT, message));
    }
    Ok(())
}

fn list_items(items: &Node, warnings: &mut Diagnostics) -> Outcome<Vec<Node>> {
    if !items.is_null() && items.shape() != Shape::List {
        return Err(items.place.error(
            INVALID_LIST,
            format!("expected a list, found {}", items.shape().name()),
        ));
    }
    let mut items = items.items().to_vec();
    for item in &mut items {
        tree::reread_as_json(item, warnings)?;
    }
    Ok(items)
}

/// kustomize would take an internal annotation of the input for its own record.
fn checked(resource: Resource) -> Outcome<Resource> {
    for entry in resource
        .metadata("annotations")
        .map_or(&[][..], Node::entries)
    {
        if let Some(name) = entry.key.text.strip_prefix(INTERNAL_PREFIX)
            && !HARMLESS_INTERNAL.contains(&name)
        {
            return Err(entry
                .value
                .place
                .needs_kustomize("this annotation steers kustomize's own bookkeeping"));
        }
    }
    Ok(resource)
}
