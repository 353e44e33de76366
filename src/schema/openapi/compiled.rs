//! A schema in typed form. The JSON is read once, here, and shapes and checks all work from the result.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::choices::Choices;
use super::keywords::{CEL_RULES, EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE};
use super::rule::CelRule;
use crate::cel::Declared;
use crate::kube::formats::StringFormat;
use crate::kube::pattern::{GoPattern, Patterns};
use crate::object::ValueExt;

/// The default allows every value.
#[derive(Debug, Default)]
pub struct Schema {
    /// `None` if `type` is absent or names no type.
    pub json_type: Option<JsonType>,
    pub nullable: bool,
    pub allowed: Choices,
    /// Never null.
    pub default: Option<Box<Value>>,

    pub format: Option<StringFormat>,
    pub pattern: Option<GoPattern>,
    /// Few nodes have any, and a large CRD has thousands of nodes.
    pub bounds: Option<Box<ValueBounds>>,
    pub junctors: Option<Box<Junctors>>,
    pub cel_rules: Vec<CelRule>,
    /// Whether it, or a schema below it, has any.
    pub leads_to_rules: bool,
    /// What CEL sees of it, which is worked out when a rule first needs it.
    pub declared: OnceLock<Option<Arc<Declared>>>,

    pub items: Option<Box<Schema>>,
    pub list_type: Option<ListType>,
    pub list_map_keys: Vec<String>,

    pub properties: Option<IndexMap<String, Schema, foldhash::fast::FixedState>>,
    pub additional: Additional,
    pub required: Vec<String>,
    pub map_type: Option<MapType>,

    pub keeps_unknown_fields: bool,
    pub is_embedded_resource: bool,
    pub is_int_or_string: bool,

    /// The name of a built-in type. This and the rest describe the server's own Go types.
    pub reference: Option<String>,
    pub patch_strategy: String,
    pub patch_merge_key: Option<String>,
    /// What the server stores when the field is left out.
    pub fill: Option<Box<Value>>,
    /// Whether `false`, `0` or `""` is the same as leaving the field out.
    pub drops_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonType {
    Array,
    Boolean,
    Integer,
    Number,
    Object,
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListType {
    Atomic,
    Set,
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapType {
    Atomic,
    Granular,
}

/// What `additionalProperties` says of the fields that `properties` does not name.
#[derive(Debug, Default)]
pub enum Additional {
    #[default]
    Unset,
    Allowed,
    Refused,
    Of(Box<Schema>),
}

#[derive(Debug, Default)]
pub struct ValueBounds {
    pub minimum: Option<f64>,
    pub excludes_minimum: bool,
    pub maximum: Option<f64>,
    pub excludes_maximum: bool,
    pub multiple_of: Option<f64>,
    pub characters: SizeBounds,
    pub items: SizeBounds,
    pub fields: SizeBounds,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SizeBounds {
    pub least: Option<i64>,
    pub most: Option<i64>,
}

#[derive(Debug, Default)]
pub struct Junctors {
    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Schema>,
}

impl JsonType {
    fn named(name: &str) -> Option<Self> {
        match name {
            "array" => Some(Self::Array),
            "boolean" => Some(Self::Boolean),
            "integer" => Some(Self::Integer),
            "number" => Some(Self::Number),
            "object" => Some(Self::Object),
            "string" => Some(Self::String),
            _ => None,
        }
    }
}

impl ListType {
    fn named(name: &str) -> Option<Self> {
        match name {
            "" => None,
            "set" => Some(Self::Set),
            "map" => Some(Self::Map),
            _ => Some(Self::Atomic),
        }
    }
}

impl MapType {
    fn named(name: &str) -> Option<Self> {
        match name {
            "atomic" => Some(Self::Atomic),
            "granular" => Some(Self::Granular),
            _ => None,
        }
    }
}

fn texts(list: &Value) -> Vec<String> {
    list.items().iter().map(|item| item.text().into()).collect()
}

impl Schema {
    /// Passes over what is unknown or malformed, which `check_schema` reports. A pattern is built on its first use.
    pub fn compile(written: &Value, patterns: &Patterns) -> Self {
        let mut schema = Self::default();
        for (keyword, value) in written.entries() {
            if !value.is_null() {
                schema.read_keyword(keyword, value, patterns);
            }
        }
        let has_rules_below = schema.children().any(|child| child.leads_to_rules);
        schema.leads_to_rules = has_rules_below || !schema.cel_rules.is_empty();
        schema
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        let fields = self.properties.iter().flat_map(IndexMap::values);
        fields.chain(self.items.as_deref()).chain(self.entries())
    }

    /// The schema of a map's values.
    pub fn entries(&self) -> Option<&Self> {
        match &self.additional {
            Additional::Of(entries) => Some(entries),
            _ => None,
        }
    }

    fn compile_each(list: &Value, patterns: &Patterns) -> Vec<Self> {
        let schemas = list.items().iter();
        schemas
            .map(|schema| Self::compile(schema, patterns))
            .collect()
    }

    fn read_keyword(&mut self, keyword: &str, value: &Value, patterns: &Patterns) {
        let text = value.text();
        let is_true = *value == true;
        match keyword {
            "type" => self.json_type = JsonType::named(text),
            "nullable" => self.nullable = is_true,
            "enum" => self.allowed = Choices::of(value.items()),
            "default" => self.default = Some(Box::new(value.clone())),
            "format" if !text.is_empty() => self.format = Some(StringFormat::new(text, patterns)),
            "pattern" if !text.is_empty() => self.pattern = Some(patterns.get(text)),
            "required" => self.required = texts(value),

            "minimum" => self.bounds_mut().minimum = value.as_f64(),
            "maximum" => self.bounds_mut().maximum = value.as_f64(),
            "exclusiveMinimum" => self.bounds_mut().excludes_minimum = is_true,
            "exclusiveMaximum" => self.bounds_mut().excludes_maximum = is_true,
            "multipleOf" => self.bounds_mut().multiple_of = value.as_f64(),
            "minLength" => self.bounds_mut().characters.least = value.as_i64(),
            "maxLength" => self.bounds_mut().characters.most = value.as_i64(),
            "minItems" => self.bounds_mut().items.least = value.as_i64(),
            "maxItems" => self.bounds_mut().items.most = value.as_i64(),
            "minProperties" => self.bounds_mut().fields.least = value.as_i64(),
            "maxProperties" => self.bounds_mut().fields.most = value.as_i64(),

            CEL_RULES => {
                let rules = value.items().iter();
                self.cel_rules = rules.map(|rule| CelRule::of(rule, patterns)).collect();
            }
            LIST_TYPE => self.list_type = ListType::named(text),
            LIST_KEYS => self.list_map_keys = texts(value),
            MAP_TYPE => self.map_type = MapType::named(text),
            KEEP => self.keeps_unknown_fields = is_true,
            EMBEDDED => self.is_embedded_resource = is_true,
            INT_OR_STRING => self.is_int_or_string = is_true,

            "$ref" => self.reference = value.as_str().map(str::to_owned),
            "x-kubernetes-patch-strategy" => self.patch_strategy = text.into(),
            "x-kubernetes-patch-merge-key" => {
                self.patch_merge_key = value.as_str().map(str::to_owned);
            }
            "x-fill" => self.fill = Some(Box::new(value.clone())),
            "x-drops-zero" => self.drops_zero = is_true,

            _ => self.read_nested(keyword, value, patterns),
        }
    }

    /// Reads a keyword that holds further schemas.
    fn read_nested(&mut self, keyword: &str, value: &Value, patterns: &Patterns) {
        match (keyword, value) {
            ("properties", Value::Object(fields)) => {
                let compiled = fields
                    .iter()
                    .map(|(name, field)| (name.clone(), Self::compile(field, patterns)));
                self.properties = Some(compiled.collect());
            }
            ("items", Value::Object(_)) => {
                self.items = Some(Box::new(Self::compile(value, patterns)));
            }
            ("additionalProperties", Value::Object(_)) => {
                self.additional = Additional::Of(Box::new(Self::compile(value, patterns)));
            }
            ("additionalProperties", Value::Bool(true)) => self.additional = Additional::Allowed,
            ("additionalProperties", Value::Bool(false)) => self.additional = Additional::Refused,
            ("allOf", _) => self.junctors_mut().all_of = Self::compile_each(value, patterns),
            ("anyOf", _) => self.junctors_mut().any_of = Self::compile_each(value, patterns),
            ("oneOf", _) => self.junctors_mut().one_of = Self::compile_each(value, patterns),
            ("not", Value::Object(_)) => {
                self.junctors_mut().not = Some(Self::compile(value, patterns));
            }
            _ => {}
        }
    }

    fn bounds_mut(&mut self) -> &mut ValueBounds {
        self.bounds.get_or_insert_default()
    }

    fn junctors_mut(&mut self) -> &mut Junctors {
        self.junctors.get_or_insert_default()
    }

    /// The schema of an object's field or entry.
    pub fn child(&self, key: &str) -> Option<&Self> {
        let declared = self.properties.as_ref().and_then(|fields| fields.get(key));
        declared.or(self.entries())
    }
}
