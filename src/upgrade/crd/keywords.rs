//! The keywords of one schema, taken one at a time: the same rules hold inside and outside junctors.

use serde_json::Value;

use super::drop_unread;
use crate::object::{Map, ValueExt, type_name};
use crate::path::FieldPath;
use crate::schema::openapi::{
    EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE, TYPES, check_pattern,
};
use crate::schema::shape_named;
use crate::upgrade::edit::{MapExt, map_in};
use crate::upgrade::notes::Notes;

pub const OTHERS: &str = "additionalProperties";

pub const UNREAD: &str =
    "removed: the server never read this field, and current kubectl fails on it";
pub const NEVER_VALID: &str = "no Kubernetes release accepts";

const ALIASES: &[(&str, &[&str])] = &[
    ("string", &["str", "text"]),
    (
        "integer",
        &["int", "int32", "int64", "uint", "uint32", "uint64", "long"],
    ),
    ("number", &["float", "float32", "float64", "double"]),
    ("boolean", &["bool"]),
    ("object", &["map", "dict"]),
    ("array", &["list"]),
];

/// What a keyword's value must be for the server to decode it.
#[derive(Clone, Copy)]
enum Form {
    Any,
    Text,
    Flag,
    Number,
    Count,
    List,
    Names,
    Schema,
    SchemaOrFlag,
    Schemas,
    NamedSchemas,
    /// Decoded, and then refused by both versions.
    Unsupported,
}

fn form_of(keyword: &str) -> Option<Form> {
    Some(match keyword {
        "default" | "example" | "items" => Form::Any,
        "description" | "title" | "type" | "format" | "pattern" | LIST_TYPE | MAP_TYPE => {
            Form::Text
        }
        "exclusiveMinimum" | "exclusiveMaximum" | "uniqueItems" | "nullable" | KEEP
        | INT_OR_STRING | EMBEDDED => Form::Flag,
        "minimum" | "maximum" | "multipleOf" => Form::Number,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            Form::Count
        }
        "enum" => Form::List,
        "required" | LIST_KEYS => Form::Names,
        "not" | "externalDocs" => Form::Schema,
        OTHERS => Form::SchemaOrFlag,
        "allOf" | "anyOf" | "oneOf" => Form::Schemas,
        "properties" => Form::NamedSchemas,
        "$ref" | "id" | "definitions" | "patternProperties" | "dependencies"
        | "additionalItems" => Form::Unsupported,
        _ => return None,
    })
}

impl Form {
    /// What the value should have been, if it is something else.
    fn wants(self, value: &Value) -> Option<&'static str> {
        let is_schema = |value: &Value| value.is_object() || value.is_null();
        let (fits, wanted) = match self {
            Self::Any | Self::Unsupported => return None,
            Self::Text => (value.is_string(), "a string"),
            Self::Flag => (value.is_boolean(), "true or false"),
            Self::Number => (value.is_number(), "a number"),
            Self::Count => (value.is_i64(), "a whole number"),
            Self::List => (value.is_array(), "a list"),
            Self::Names => (
                value.is_array() && value.items().iter().all(Value::is_string),
                "a list of strings",
            ),
            Self::Schema => (value.is_object(), "a map"),
            Self::SchemaOrFlag => (
                value.is_object() || value.is_boolean(),
                "a schema, true or false",
            ),
            Self::Schemas => (
                value.is_array() && value.items().iter().all(is_schema),
                "a list of schemas",
            ),
            Self::NamedSchemas => (
                value.is_object() && value.entries().all(|(_, it)| is_schema(it)),
                "a map of schemas",
            ),
        };
        (!fits).then_some(wanted)
    }
}

/// Repairs a schema's own keywords, and says whether it now accepts more than it did.
pub fn repair(schema: &mut Map, at: &FieldPath, notes: &mut Notes) -> bool {
    schema.retain(|keyword, value| !value.is_null() && is_kept(keyword, value, at, notes));
    if !schema.field("properties").is_zero() && schema.has(OTHERS) && schema.field(OTHERS) != true {
        notes.refuse(
            at.key(OTHERS),
            format!("{NEVER_VALID} this beside `properties`"),
        );
    }
    if let Some(docs) = map_in(schema, "externalDocs") {
        drop_unread(
            docs,
            &shape_named("apiextensions.v1.ExternalDocumentation"),
            &at.key("externalDocs"),
            notes,
        );
    }
    repair_pattern(schema, at, notes)
}

fn is_kept(keyword: &str, value: &Value, at: &FieldPath, notes: &mut Notes) -> bool {
    let Some(form) = form_of(keyword) else {
        if keyword != "$schema" {
            notes.note(at.key(keyword), UNREAD);
        }
        return false;
    };
    let refusal = match (keyword, value) {
        ("id" | "definitions" | "patternProperties", _) if value.is_zero() => return false,
        ("type", _) if value == "" => return false,
        _ if matches!(form, Form::Unsupported) => format!("{NEVER_VALID} `{keyword}` in a CRD"),
        ("items", Value::Array(items)) if !items.is_empty() => {
            format!("{NEVER_VALID} a list here; give one schema")
        }
        ("items", _) if !value.is_object() => {
            notes.note(
                at.key(keyword),
                "removed: this is not a schema, and the server ignored it",
            );
            return false;
        }
        ("uniqueItems", Value::Bool(true)) => format!("{NEVER_VALID} `uniqueItems: true`"),
        (KEEP, Value::Bool(false)) => format!("{NEVER_VALID} `false` here; leave the keyword out"),
        ("type", _) if value == "null" => format!("{NEVER_VALID} this type; use `nullable: true`"),
        _ => match form.wants(value) {
            Some(wanted) => format!("expected {wanted}, found {}", type_name(value)),
            None => return true,
        },
    };
    notes.refuse(at.key(keyword), refusal);
    false
}

/// The `type` as written, if it is none of OpenAPI's six and so matched no value.
pub fn unknown_type(schema: &Map) -> Option<String> {
    schema
        .field("type")
        .as_str()
        .filter(|name| !TYPES.contains(name))
        .map(|name| name.escape_debug().to_string())
}

/// A node of an unknown type refused every value, so any repair is safe.
pub fn repair_type(node: &mut Map, at: &FieldPath, notes: &mut Notes) {
    let Some(written) = unknown_type(node) else {
        return;
    };
    let word = written
        .trim_start()
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let outcome = match ALIASES
        .iter()
        .find(|(name, aliases)| *name == word || aliases.contains(&word.as_str()))
    {
        Some((name, _)) => {
            node.insert("type".into(), (*name).into());
            format!("it is now `{name}`")
        }
        None => {
            node.take("type");
            "any value is now accepted".into()
        }
    };
    notes.note(
        at.key("type"),
        format!("`{written}` is not a type and matched nothing; {outcome}"),
    );
}

fn repair_pattern(schema: &mut Map, at: &FieldPath, notes: &mut Notes) -> bool {
    let Err(cause) = check_pattern(schema.field("pattern").text()) else {
        return false;
    };
    schema.take("pattern");
    notes.note(
        at.key("pattern"),
        format!("removed: Go cannot compile this pattern ({cause}), so it matched no string"),
    );
    true
}

/// The schema in a slot, where Go reads a null as an empty one.
pub fn as_schema(slot: &mut Value) -> Option<&mut Map> {
    slot.map_at("")
}
