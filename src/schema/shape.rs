//! The structure of a value as the server sees it, for built-in types and CRD schemas alike.

use std::ops::Deref;

use indexmap::IndexMap;
use serde_json::Value;

use super::builtin::{self, Type};
use crate::object::ValueExt;
use crate::path::Segment;

#[derive(Debug)]
pub enum Shape {
    /// Free-form: maps merge by key and lists are replaced whole.
    Any,
    /// Free-form, and replaced whole by server-side apply.
    Opaque,
    Scalar(Scalar),
    List(Box<ListShape>),
    Object(ObjectRef),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    String,
    /// Base64 text.
    Bytes,
    Int32,
    Int64,
    Number,
    Boolean,
    IntOrString,
    Quantity,
    Time,
    MicroTime,
}

#[derive(Debug)]
pub struct ListShape {
    pub items: Shape,
    /// How server-side apply merges it.
    pub kind: ListKind,
    /// Whether a strategic merge patch merges it, rather than replacing it.
    pub patch_merges: bool,
    /// The key that such a patch merges by, which is not always the key of `kind`.
    pub patch_key: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ListKind {
    Atomic,
    Set,
    /// Items are identified by these fields.
    Map(Vec<String>),
}

#[derive(Debug)]
pub enum ObjectRef {
    Builtin(&'static Type),
    Inline(Box<ObjectShape>),
}

/// A struct, a map, or (in a CRD) a struct that keeps undeclared fields.
#[derive(Debug)]
pub struct ObjectShape {
    /// A built-in type's name, such as `core.v1.PodSpec`; empty for maps and in CRDs.
    pub name: &'static str,
    pub fields: IndexMap<String, Field, foldhash::fast::FixedState>,
    /// The shape of entries that are not in `fields`; `None` if the server refuses or prunes them.
    pub others: Option<Shape>,
    /// Whether server-side apply replaces it whole.
    pub atomic: bool,
    /// The indices of the fields that have a `fill`.
    filled: Vec<usize>,
}

#[derive(Debug)]
pub struct Field {
    pub shape: Shape,
    pub nullable: bool,
    /// The values of an enum; empty if any will do.
    pub allowed: Vec<Value>,
    /// OpenAPI's default, which server-side apply uses for a list key that is left out.
    pub default: Option<Value>,
    /// What the server stores when the field is left out, whatever the other fields hold.
    pub fill: Option<Value>,
    /// Whether `false`, `0` or `""` is the same as leaving it out.
    pub drops_zero: bool,
    /// Whether a strategic merge patch replaces it whole, although it is a map.
    pub patch_replaces: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Builtin,
    Custom,
}

impl Deref for ObjectRef {
    type Target = ObjectShape;

    fn deref(&self) -> &ObjectShape {
        match self {
            Self::Builtin(builtin) => builtin.shape(),
            Self::Inline(shape) => shape,
        }
    }
}

impl Shape {
    pub fn object(&self) -> Option<&ObjectShape> {
        if let Self::Object(shape) = self {
            Some(shape)
        } else {
            None
        }
    }

    pub fn list(&self) -> Option<&ListShape> {
        if let Self::List(shape) = self {
            Some(shape)
        } else {
            None
        }
    }

    /// Whether server-side apply replaces a map of this shape whole.
    pub fn is_atomic_map(&self) -> bool {
        match self {
            Self::Opaque => true,
            Self::Object(object) => object.atomic,
            _ => false,
        }
    }

    /// A field that the schema names, as opposed to an entry of a map.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.object()?.fields.get(name)
    }

    /// The shape of a field or map entry; free-form where it is not known.
    pub fn child(&self, key: &str) -> &Self {
        self.object()
            .and_then(|shape| shape.child(key))
            .unwrap_or(&Self::Any)
    }

    /// Whether the schema has a place for the field at this path.
    pub fn declares(&self, path: &[Segment]) -> bool {
        match (path.split_first(), self.object()) {
            (Some((Segment::Key(key), rest)), Some(object)) => {
                object.child(key).is_some_and(|child| child.declares(rest))
            }
            (Some((_, rest)), _) => self.item().declares(rest),
            (None, _) => true,
        }
    }

    pub fn item(&self) -> &Self {
        self.list().map_or(&Self::Any, |shape| &shape.items)
    }

    /// The shape of a whole custom resource, from its CRD's `openAPIV3Schema`.
    pub(super) fn of_custom_resource(schema: &Value) -> Self {
        Self::Object(ObjectRef::Inline(Box::new(
            ObjectShape::of(schema, Dialect::Custom).with_envelope(),
        )))
    }

    /// The shape of a resource that keeps whatever it is given.
    pub(super) fn of_open_resource() -> Self {
        Self::of_custom_resource(&serde_json::json!({"x-kubernetes-preserve-unknown-fields": true}))
    }

    fn of(schema: &Value, dialect: Dialect) -> Self {
        if let (Dialect::Builtin, Some(name)) = (dialect, schema["$ref"].as_str()) {
            return match schema["x-kubernetes-map-type"].as_str() {
                Some(own) => builtin::shape_with_map_type(name, own),
                None => builtin::shape_named(name),
            };
        }
        // The server respells these formats only in its own Go types.
        let format = if dialect == Dialect::Builtin {
            schema["format"].text()
        } else {
            ""
        };
        Self::Scalar(match (schema["type"].text(), format) {
            _ if schema["x-kubernetes-int-or-string"] == true => Scalar::IntOrString,
            (_, "quantity") => Scalar::Quantity,
            ("string", "byte") => Scalar::Bytes,
            ("string", "date-time") => Scalar::Time,
            ("string", "date-time-micro") => Scalar::MicroTime,
            ("string", _) => Scalar::String,
            ("integer", "int32") => Scalar::Int32,
            ("integer", _) => Scalar::Int64,
            ("number", _) => Scalar::Number,
            ("boolean", _) => Scalar::Boolean,
            ("array", _) => return Self::List(Box::new(ListShape::of(schema, dialect))),
            (name, _) if name == "object" || schema["properties"].is_object() => {
                let mut shape = ObjectShape::of(schema, dialect);
                if schema["x-kubernetes-embedded-resource"] == true {
                    shape = shape.with_envelope();
                }
                return Self::Object(ObjectRef::Inline(Box::new(shape)));
            }
            _ if is_atomic(schema) => return Self::Opaque,
            _ => return Self::Any,
        })
    }
}

impl ListShape {
    fn of(schema: &Value, dialect: Dialect) -> Self {
        let patch_merges = schema["x-kubernetes-patch-strategy"]
            .text()
            .contains("merge");
        let patch_key = schema["x-kubernetes-patch-merge-key"]
            .as_str()
            .map(str::to_owned);
        let kind = match schema["x-kubernetes-list-type"].text() {
            "set" => ListKind::Set,
            "map" => ListKind::Map(
                schema["x-kubernetes-list-map-keys"]
                    .items()
                    .iter()
                    .map(|key| key.text().into())
                    .collect(),
            ),
            "" if patch_merges => patch_key
                .clone()
                .map_or(ListKind::Set, |key| ListKind::Map(vec![key])),
            _ => ListKind::Atomic,
        };
        let mut items = Shape::of(&schema["items"], dialect);
        // Keeping unknown fields passes from a list to its items.
        if let (true, Shape::Object(ObjectRef::Inline(item))) = (keeps_unknown(schema), &mut items)
        {
            item.others.get_or_insert(Shape::Any);
        }
        Self {
            items,
            kind,
            patch_merges,
            patch_key,
        }
    }
}

impl ObjectShape {
    pub fn child(&self, key: &str) -> Option<&Shape> {
        self.fields
            .get(key)
            .map(|field| &field.shape)
            .or(self.others.as_ref())
    }

    /// The fields that the server fills in when they are left out, with the value and its shape.
    pub fn fills(&self) -> impl Iterator<Item = (&String, &Value, &Shape)> {
        let fields = self
            .filled
            .iter()
            .filter_map(|index| self.fields.get_index(*index));
        fields.filter_map(|(name, field)| Some((name, field.fill.as_ref()?, &field.shape)))
    }

    pub(super) fn of_builtin(name: &'static str, schema: &Value) -> Self {
        Self {
            name,
            ..Self::of(schema, Dialect::Builtin)
        }
    }

    fn of(schema: &Value, dialect: Dialect) -> Self {
        let field = |(name, field): (&String, &Value)| (name.clone(), Field::of(field, dialect));
        let others = match &schema["additionalProperties"] {
            values @ Value::Object(_) => Some(Shape::of(values, dialect)),
            allowed => (*allowed == true || keeps_unknown(schema)).then_some(Shape::Any),
        };
        let fields: IndexMap<String, Field, _> =
            schema["properties"].entries().map(field).collect();
        let filled = (0..fields.len())
            .filter(|index| fields[*index].fill.is_some())
            .collect();
        Self {
            name: "",
            fields,
            others,
            atomic: is_atomic(schema),
            filled,
        }
    }

    /// A resource has these three fields whatever its schema says.
    fn with_envelope(mut self) -> Self {
        let text = || Shape::Scalar(Scalar::String);
        for (name, shape) in [
            ("apiVersion", text()),
            ("kind", text()),
            ("metadata", builtin::shape_named("meta.v1.ObjectMeta")),
        ] {
            self.fields.insert(
                name.into(),
                Field {
                    shape,
                    ..Field::of(&Value::Null, Dialect::Custom)
                },
            );
        }
        self
    }
}

impl Field {
    fn of(schema: &Value, dialect: Dialect) -> Self {
        let default = schema.get("default").filter(|default| !default.is_null());
        Self {
            shape: Shape::of(schema, dialect),
            nullable: schema["nullable"] == true,
            allowed: schema["enum"].items().to_vec(),
            default: default.cloned(),
            fill: if dialect == Dialect::Builtin {
                schema.get("x-fill")
            } else {
                default
            }
            .cloned(),
            drops_zero: dialect == Dialect::Builtin && schema["x-drops-zero"] == true,
            patch_replaces: schema["x-kubernetes-patch-strategy"] == "replace",
        }
    }
}

fn keeps_unknown(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true
}

fn is_atomic(schema: &Value) -> bool {
    schema["x-kubernetes-map-type"] == "atomic"
}
