//! The embedded catalogue, which `tools/catalog.py` writes. Each type is parsed when it is first used.

use std::sync::{LazyLock, OnceLock};

use super::Scope;
use super::shape::{ObjectRef, ObjectShape, Shape};
use crate::object::split_api_version;

pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub scope: Scope,
    pub has_status: bool,
    pub shape: Shape,
}

pub struct Type {
    name: &'static str,
    schema: &'static str,
    shape: OnceLock<ObjectShape>,
}

/// Sorted by name.
static TYPES: LazyLock<Vec<Type>> = LazyLock::new(|| {
    let rows = include_str!("data/types.tsv")
        .lines()
        .filter_map(|line| line.split_once('\t'));
    rows.map(|(name, schema)| Type {
        name,
        schema,
        shape: OnceLock::new(),
    })
    .collect()
});

/// Sorted by name.
static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let [api_version, name, plural, scope, status, type_name] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            unreachable!("kinds.tsv has six columns")
        };
        let scope = if scope == "Cluster" {
            Scope::Cluster
        } else {
            Scope::Namespaced
        };
        Kind {
            api_version,
            name,
            plural,
            scope,
            has_status: status == "status",
            shape: shape_named(type_name),
        }
    };
    let mut kinds: Vec<Kind> = include_str!("data/kinds.tsv").lines().map(row).collect();
    kinds.sort_by_key(|kind| kind.name);
    kinds
});

impl Type {
    pub fn shape(&self) -> &ObjectShape {
        self.shape.get_or_init(|| {
            let schema = serde_json::from_str(self.schema).expect("types.tsv holds JSON");
            ObjectShape::of_builtin(self.name, &schema)
        })
    }
}

/// Types refer to one another in cycles, so only the name is printed.
impl std::fmt::Debug for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

pub fn kinds() -> &'static [Kind] {
    &KINDS
}

pub fn kinds_named(name: &str) -> impl Iterator<Item = &'static Kind> {
    kinds()[kinds().partition_point(|kind| kind.name < name)..]
        .iter()
        .take_while(move |kind| kind.name == name)
}

pub fn kind_in(group: &str, name: &str) -> Option<&'static Kind> {
    kinds_named(name).find(|kind| split_api_version(kind.api_version).0 == group)
}

/// A built-in type such as `core.v1.Container`; an unknown name gives [`Shape::Any`].
pub fn shape_named(name: &str) -> Shape {
    let found = TYPES.binary_search_by_key(&name, |candidate| candidate.name);
    found.map_or(Shape::Any, |index| {
        Shape::Object(ObjectRef::Builtin(&TYPES[index]))
    })
}

/// A built-in type as a field with an `x-kubernetes-map-type` of its own holds it, which beats the type's.
pub fn shape_with_map_type(name: &str, map_type: &str) -> Shape {
    let Ok(index) = TYPES.binary_search_by_key(&name, |candidate| candidate.name) else {
        return Shape::Any;
    };
    let schema = serde_json::from_str(TYPES[index].schema).expect("types.tsv holds JSON");
    let mut shape = ObjectShape::of_builtin(TYPES[index].name, &schema);
    shape.atomic = map_type == "atomic";
    Shape::Object(ObjectRef::Inline(Box::new(shape)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_parses_and_every_reference_resolves() {
        assert!(TYPES.is_sorted_by_key(|builtin| builtin.name));
        for builtin in TYPES.iter() {
            assert_eq!(builtin.shape().name, builtin.name);
            for reference in builtin.schema.split(r#""$ref":""#).skip(1) {
                let name = reference.split('"').next().unwrap();
                assert!(shape_named(name).object().is_some(), "{name}");
            }
        }
    }
}
