//! The structure of a value as the server sees it, for built-in types and CRD schemas alike.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::openapi::{Additional, JsonType, ListType, MapType, Schema};
use super::type_table::TypeTable;

use super::gated;
use crate::kube::gates::{Features, Gate};
use crate::path::Segment;

/// The built-in type of a CRD's schema, which the server decodes in a way of its own.
pub const SCHEMA_TYPE: &str = "apiextensions.v1.JSONSchemaProps";

/// The mark of the pattern that controller-gen gives every quantity.
const QUANTITY_SUFFIXES: &str = "[KMGTPE]i";

#[derive(Clone, Debug)]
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
    /// A quantity in a custom resource. The server keeps its spelling, and a controller may not.
    CustomQuantity,
    Time,
    MicroTime,
}

#[derive(Clone, Debug)]
pub struct ListShape {
    pub items: Shape,
    /// How server-side apply merges it.
    pub kind: ListKind,
    /// Whether a strategic merge patch merges it, rather than replacing it.
    pub patch_merges: bool,
    /// The key that such a patch merges by, which is not always the key of `kind`.
    pub patch_key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListKind {
    Atomic,
    Set,
    /// Items are identified by these fields.
    Map(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum ObjectRef {
    Named(Arc<NamedType>),
    Inline(Box<ObjectShape>),
}

/// One use of a built-in type, which is expanded when it is first read.
///
/// Types refer to one another in cycles. Each use keeps its own expansion, so that the shapes still form a tree that
/// can be freed, and so that a field can have another map type than the type that it refers to.
pub struct NamedType {
    table: Arc<TypeTable>,
    index: usize,
    /// The referring field's own, which beats the type's.
    map_type: Option<MapType>,
    expanded: OnceLock<Box<ObjectShape>>,
}

/// A struct, a map, or (in a CRD) a struct that keeps undeclared fields.
#[derive(Clone, Debug)]
pub struct ObjectShape {
    type_name: String,
    pub fields: IndexMap<String, Field, foldhash::fast::FixedState>,
    /// The shape of entries that are not in `fields`; `None` if the server refuses or prunes them.
    pub others: Option<Shape>,
    /// Whether server-side apply replaces it whole.
    pub atomic: bool,
    /// The indices of the fields that have a `fill`.
    filled: Vec<usize>,

    /// Those of the cluster whose type this is.
    features: Features,
}

#[derive(Clone, Debug)]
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

    /// The feature gate, off in this cluster, for want of which the server drops the field.
    pub switched_off: Option<Gate>,
}

impl Shape {
    pub fn object(&self) -> Option<&ObjectShape> {
        match self {
            Self::Object(shape) => Some(shape),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&ListShape> {
        match self {
            Self::List(shape) => Some(shape),
            _ => None,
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

    pub fn item(&self) -> &Self {
        self.list().map_or(&Self::Any, |shape| &shape.items)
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

    pub(super) fn of_named_type(table: &Arc<TypeTable>, index: usize) -> Self {
        NamedType::shape(table, index, None)
    }

    /// The shape of a whole custom resource, from its CRD's `openAPIV3Schema`.
    pub(super) fn of_custom_resource(schema: &Schema, object_meta: &Self) -> Self {
        let dialect = SchemaDialect::Custom { object_meta };
        Self::inline(dialect.object(schema).with_envelope(object_meta))
    }

    /// The shape of a resource that keeps whatever it is given.
    pub(super) fn of_open_resource(object_meta: &Self) -> Self {
        let schema = Schema {
            keeps_unknown_fields: true,
            ..Schema::default()
        };
        Self::of_custom_resource(&schema, object_meta)
    }

    fn inline(object: ObjectShape) -> Self {
        Self::Object(ObjectRef::Inline(Box::new(object)))
    }
}

impl Deref for ObjectRef {
    type Target = ObjectShape;

    fn deref(&self) -> &ObjectShape {
        match self {
            Self::Named(named) => named.expanded.get_or_init(|| Box::new(named.expand())),
            Self::Inline(shape) => shape,
        }
    }
}

impl NamedType {
    fn shape(table: &Arc<TypeTable>, index: usize, map_type: Option<MapType>) -> Shape {
        Shape::Object(ObjectRef::Named(Arc::new(Self {
            table: Arc::clone(table),
            index,
            map_type,
            expanded: OnceLock::new(),
        })))
    }

    fn expand(&self) -> ObjectShape {
        let schema = self.table.schema(self.index);
        let name = self.table.name(self.index);
        let features = self.table.features;
        let mut object = ObjectShape {
            type_name: name.to_owned(),
            atomic: self.map_type.or(schema.map_type) == Some(MapType::Atomic),
            features,
            ..SchemaDialect::Builtin(&self.table).object(schema)
        };
        for (key, field) in &mut object.fields {
            field.switched_off = gated::switched_off(name, key, features);
        }
        // A server defaults `maxSurge` whatever its gate says, and no other field whose gate is off.
        let fields = &object.fields;
        object.filled.retain(|index| {
            fields[*index]
                .switched_off
                .is_none_or(|gate| gate == Gate::DaemonSetUpdateSurge)
        });
        object
    }
}

/// The table is large, so only the name is printed.
impl std::fmt::Debug for NamedType {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.table.name(self.index))
    }
}

impl ObjectShape {
    /// A built-in type's name, such as `core.v1.PodSpec`; empty for maps and in CRDs.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Whether it is one of the server's own Go structs.
    pub fn is_builtin(&self) -> bool {
        !self.type_name.is_empty()
    }

    pub fn features(&self) -> Features {
        self.features
    }

    /// A CRD's schemas can be large, and their one gate has been on since 1.25.
    pub(super) fn may_hold_gated_fields(&self) -> bool {
        match self.type_name() {
            SCHEMA_TYPE => !self.features.has(Gate::CustomResourceValidationExpressions),
            "meta.v1.ObjectMeta" => false,
            _ => {
                self.is_builtin()
                    || self
                        .others
                        .as_ref()
                        .is_some_and(|others| others.object().is_some())
            }
        }
    }

    pub fn child(&self, key: &str) -> Option<&Shape> {
        match self.fields.get(key) {
            Some(field) => Some(&field.shape),
            None => self.others.as_ref(),
        }
    }

    /// The fields that the server fills in when they are left out, by name.
    pub fn filled_fields(&self) -> impl Iterator<Item = (&String, &Field)> {
        let indices = self.filled.iter();
        indices.filter_map(|index| self.fields.get_index(*index))
    }

    /// A resource has these three fields whatever its schema says.
    fn with_envelope(mut self, object_meta: &Shape) -> Self {
        let text = Shape::Scalar(Scalar::String);
        for (name, shape) in [
            ("apiVersion", &text),
            ("kind", &text),
            ("metadata", object_meta),
        ] {
            self.fields.insert(name.into(), Field::plain(shape.clone()));
        }
        self
    }
}

impl Field {
    fn plain(shape: Shape) -> Self {
        Self {
            shape,
            nullable: false,
            allowed: Vec::new(),
            default: None,
            fill: None,
            drops_zero: false,
            patch_replaces: false,

            switched_off: None,
        }
    }
}

/// Turns schemas into shapes. The server's own types and a CRD's read a few keywords differently.
#[derive(Clone, Copy)]
enum SchemaDialect<'s> {
    Builtin(&'s Arc<TypeTable>),
    Custom { object_meta: &'s Shape },
}

impl SchemaDialect<'_> {
    fn shape(self, schema: &Schema) -> Shape {
        if let (Self::Builtin(table), Some(name)) = (self, &schema.reference) {
            return match table.index_of(name) {
                Some(index) => NamedType::shape(table, index, schema.map_type),
                None => Shape::Any,
            };
        }
        if let Some(scalar) = self.scalar(schema) {
            return Shape::Scalar(scalar);
        }
        if schema.json_type == Some(JsonType::Array) {
            return Shape::List(Box::new(self.list(schema)));
        }
        if schema.json_type == Some(JsonType::Object) || schema.properties.is_some() {
            let object = self.object(schema);
            return Shape::inline(match self {
                Self::Custom { object_meta } if schema.is_embedded_resource => {
                    object.with_envelope(object_meta)
                }
                _ => object,
            });
        }
        match schema.map_type {
            Some(MapType::Atomic) => Shape::Opaque,
            _ => Shape::Any,
        }
    }

    fn scalar(self, schema: &Schema) -> Option<Scalar> {
        if schema.is_int_or_string {
            let is_quantity = schema
                .pattern
                .as_ref()
                .is_some_and(|pattern| pattern.source().contains(QUANTITY_SUFFIXES));
            return Some(if is_quantity {
                Scalar::CustomQuantity
            } else {
                Scalar::IntOrString
            });
        }
        // The server respells these formats only in its own Go types.
        let format = match (self, &schema.format) {
            (Self::Builtin(_), Some(format)) => format.name(),
            _ => "",
        };
        if format == "quantity" {
            return Some(Scalar::Quantity);
        }
        match (schema.json_type?, format) {
            (JsonType::String, "byte") => Some(Scalar::Bytes),
            (JsonType::String, "date-time") => Some(Scalar::Time),
            (JsonType::String, "date-time-micro") => Some(Scalar::MicroTime),
            (JsonType::String, _) => Some(Scalar::String),
            (JsonType::Integer, "int32") => Some(Scalar::Int32),
            (JsonType::Integer, _) => Some(Scalar::Int64),
            (JsonType::Number, _) => Some(Scalar::Number),
            (JsonType::Boolean, _) => Some(Scalar::Boolean),
            (JsonType::Array | JsonType::Object, _) => None,
        }
    }

    fn list(self, schema: &Schema) -> ListShape {
        let patch_merges = schema.patch_strategy.contains("merge");
        let kind = match (schema.list_type, &schema.patch_merge_key) {
            (Some(ListType::Set), _) => ListKind::Set,
            (Some(ListType::Map), _) => ListKind::Map(schema.list_map_keys.clone()),
            (None, Some(key)) if patch_merges => ListKind::Map(vec![key.clone()]),
            (None, None) if patch_merges => ListKind::Set,
            _ => ListKind::Atomic,
        };
        let mut items = match &schema.items {
            Some(items) => self.shape(items),
            None => Shape::Any,
        };
        // Keeping unknown fields passes from a list to its items.
        if schema.keeps_unknown_fields
            && let Shape::Object(ObjectRef::Inline(item)) = &mut items
        {
            item.others.get_or_insert(Shape::Any);
        }
        ListShape {
            items,
            kind,
            patch_merges,
            patch_key: schema.patch_merge_key.clone(),
        }
    }

    fn object(self, schema: &Schema) -> ObjectShape {
        let others = match &schema.additional {
            Additional::Of(values) => Some(self.shape(values)),
            Additional::Allowed => Some(Shape::Any),
            _ if schema.keeps_unknown_fields => Some(Shape::Any),
            Additional::Unset | Additional::Refused => None,
        };
        let declared = schema.properties.iter().flatten();
        let fields: IndexMap<String, Field, _> = declared
            .map(|(name, field)| (name.clone(), self.field(field)))
            .collect();
        let filled = (0..fields.len())
            .filter(|index| fields[*index].fill.is_some())
            .collect();
        ObjectShape {
            type_name: String::new(),
            fields,
            others,
            atomic: schema.map_type == Some(MapType::Atomic),
            filled,
            features: Features::default(),
        }
    }

    fn field(self, schema: &Schema) -> Field {
        let is_builtin = matches!(self, Self::Builtin(_));
        let fill = if is_builtin {
            &schema.fill
        } else {
            &schema.default
        };
        Field {
            shape: self.shape(schema),
            nullable: schema.nullable,
            allowed: schema.allowed.values().to_vec(),
            default: schema.default.as_deref().cloned(),
            fill: fill.as_deref().cloned(),
            drops_zero: is_builtin && schema.drops_zero,
            patch_replaces: schema.patch_strategy == "replace",

            switched_off: None,
        }
    }
}
