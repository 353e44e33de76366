//! The built-in plugin `ValueAddTransformer`, which writes one value into fields, or into the paths that they hold.

use std::path::Path;

use super::namespace::SetNamespace;
use crate::diagnostic::Diagnostics;
use crate::kustomize::resource::Resource;
use crate::kustomize::select::Target;
use crate::kustomize::tree::{self, Node, Outcome, Place, Shape, Step};
use crate::path::clean;

pub struct AddValue {
    pub value: String,
    pub targets: Vec<ValueTarget>,
}

pub struct ValueTarget {
    pub objects: Target,
    /// With slashes between its steps.
    pub path: String,
    /// Where in the field's file path the value goes, from 1. With 0 it replaces the field's value.
    pub position: usize,
    pub place: Place,
}

impl AddValue {
    pub fn apply(&self, resources: &mut [Resource], warnings: &mut Diagnostics) -> Outcome<()> {
        for target in &self.targets {
            for resource in resources
                .iter_mut()
                .filter(|resource| target.objects.selects(resource))
            {
                if target.path == "metadata/namespace" {
                    SetNamespace::new(&self.value, &[], target.place.clone()).set_in(resource)?;
                } else {
                    self.write(target, &mut resource.body)?;
                }
                resource.settle(&target.place, warnings);
            }
        }
        Ok(())
    }

    fn write(&self, target: &ValueTarget, body: &mut Node) -> Outcome<()> {
        let place = &target.place;
        let mut steps = Vec::new();
        for part in tree::split_path(&target.path, '/') {
            steps.push(tree::step_of(part, place)?);
        }
        let Some(field) = find_or_make(body, &steps, place)? else {
            return Ok(());
        };
        field.expect(Shape::Scalar)?;
        let text = match target.position {
            0 => self.value.clone(),
            position => inserted(field.text(), position - 1, &self.value),
        };
        field.overwrite(Node::untagged(&text, place));
        Ok(())
    }
}

fn find_or_make<'n>(
    node: &'n mut Node,
    steps: &[Step],
    place: &Place,
) -> Outcome<Option<&'n mut Node>> {
    let Some((step, rest)) = steps.split_first() else {
        return Ok(Some(node));
    };
    let position = match step {
        Step::Key(key) if !matches!(key.as_str(), "" | "-") => {
            node.get_or_make(key, rest.first().map_or(Shape::Scalar, Step::holder), place)?;
            node.position(key)
        }
        Step::Index(index) if *index < node.items().len() => Some(*index),
        Step::Item(wanted) if node.shape() == Shape::List => {
            if !node.items().iter().any(|item| wanted.is_exactly(item)) {
                wanted.add_to(node, place);
            }
            node.items().iter().position(|item| wanted.is_exactly(item))
        }
        _ => return Err(place.needs_kustomize("dryrig cannot follow this path in an object")),
    };
    match position.and_then(|position| node.children_mut().nth(position)) {
        Some(child) => find_or_make(child, rest, place),
        None => Ok(None),
    }
}

/// A file path with a further part before the one at `position`.
fn inserted(path: &str, position: usize, part: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts.insert(position.min(parts.len()), part);
    let root = if path.starts_with('/') { "/" } else { "" };
    let joined = format!("{root}{}", parts.join("/"));
    clean(Path::new(&joined))
        .to_string_lossy()
        .replace('\\', "/")
}
