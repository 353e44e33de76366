//! The keywords of one schema, taken one at a time: the same rules hold inside and outside junctors.

use serde_json::Value;

use super::unread::{drop_all_but, note_unread};
use crate::kube::pattern::check_pattern;
use crate::object::{Map, ValueExt, type_name};
use crate::path::FieldPath;
use crate::schema::openapi::{
    EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE, TYPES,
};
use crate::upgrade::codes;
use crate::upgrade::edit::{MapExt, map_in};
use crate::upgrade::notes::Notes;

pub const OTHERS: &str = "additionalProperties";

pub const NEVER_VALID: &str = "no Kubernetes release accepts";

/// What a keyword's value must be for the server to decode it.
#[derive(Clone, Copy)]
enum KeywordForm {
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

fn form_of(keyword: &str) -> Option<KeywordForm> {
    Some(match keyword {
        "default" | "example" | "items" => KeywordForm::Any,
        "description" | "title" | "type" | "format" | "pattern" | LIST_TYPE | MAP_TYPE => {
            KeywordForm::Text
        }
        "exclusiveMinimum" | "exclusiveMaximum" | "uniqueItems" | "nullable" | KEEP
        | INT_OR_STRING | EMBEDDED => KeywordForm::Flag,
        "minimum" | "maximum" | "multipleOf" => KeywordForm::Number,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            KeywordForm::Count
        }
        "enum" => KeywordForm::List,
        "required" | LIST_KEYS => KeywordForm::Names,
        "not" | "externalDocs" => KeywordForm::Schema,
        OTHERS => KeywordForm::SchemaOrFlag,
        "allOf" | "anyOf" | "oneOf" => KeywordForm::Schemas,
        "properties" => KeywordForm::NamedSchemas,
        "$ref" | "id" | "definitions" | "patternProperties" | "dependencies"
        | "additionalItems" => KeywordForm::Unsupported,
        _ => return None,
    })
}

impl KeywordForm {
    fn fits(self, value: &Value) -> bool {
        let is_schema = |value: &Value| value.is_object() || value.is_null();
        match self {
            Self::Any | Self::Unsupported => true,
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Count => value.is_i64(),
            Self::List => value.is_array(),
            Self::Names => value.is_array() && value.items().iter().all(Value::is_string),
            Self::Schema => value.is_object(),
            Self::SchemaOrFlag => value.is_object() || value.is_boolean(),
            Self::Schemas => value.is_array() && value.items().iter().all(is_schema),
            Self::NamedSchemas => {
                value.is_object() && value.entries().all(|(_, field)| is_schema(field))
            }
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Any | Self::Unsupported => "any value",
            Self::Text => "a string",
            Self::Flag => "true or false",
            Self::Number => "a number",
            Self::Count => "a whole number",
            Self::List => "a list",
            Self::Names => "a list of strings",
            Self::Schema => "a map",
            Self::SchemaOrFlag => "a schema, true or false",
            Self::Schemas => "a list of schemas",
            Self::NamedSchemas => "a map of schemas",
        }
    }
}

/// Repairs a schema's own keywords, and says whether it now accepts more than it did.
pub fn repair(schema: &mut Map, at: &FieldPath, notes: &mut Notes) -> bool {
    schema.retain(|keyword, value| !value.is_null() && vet_keyword(keyword, value, at, notes));
    if !schema.field("properties").is_zero() && schema.has(OTHERS) && schema.field(OTHERS) != true {
        notes.refuse(
            codes::UNCONVERTIBLE_CRD,
            at.key(OTHERS),
            format!("{NEVER_VALID} this beside `properties`"),
        );
    }
    if let Some(docs) = map_in(schema, "externalDocs") {
        drop_all_but(
            docs,
            &["description", "url"],
            &at.key("externalDocs"),
            notes,
        );
    }
    repair_pattern(schema, at, notes)
}

/// Says whether the keyword stays, and reports why if it does not.
fn vet_keyword(keyword: &str, value: &Value, at: &FieldPath, notes: &mut Notes) -> bool {
    let Some(form) = form_of(keyword) else {
        if keyword != "$schema" {
            note_unread(at.key(keyword), notes);
        }
        return false;
    };
    let refusal = match (keyword, value) {
        ("id" | "definitions" | "patternProperties", _) if value.is_zero() => return false,
        ("type", _) if value == "" => return false,
        _ if matches!(form, KeywordForm::Unsupported) => {
            format!("{NEVER_VALID} `{keyword}` in a CRD")
        }
        ("items", Value::Array(items)) if !items.is_empty() => {
            format!("{NEVER_VALID} a list here; give one schema")
        }
        ("items", _) if !value.is_object() => {
            notes.note(
                codes::UNREAD_FIELD_REMOVED,
                at.key(keyword),
                "removed: this is not a schema, and the server ignored it",
            );
            return false;
        }
        ("uniqueItems", Value::Bool(true)) => format!("{NEVER_VALID} `uniqueItems: true`"),
        (KEEP, Value::Bool(false)) => format!("{NEVER_VALID} `false` here; leave the keyword out"),
        ("type", _) if value == "null" => format!("{NEVER_VALID} this type; use `nullable: true`"),
        _ if form.fits(value) => return true,
        _ => format!(
            "expected {}, found {}",
            form.description(),
            type_name(value)
        ),
    };
    notes.refuse(codes::UNCONVERTIBLE_CRD, at.key(keyword), refusal);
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
    let outcome = match meant_type(&written) {
        Some(name) => {
            node.insert("type".into(), name.into());
            format!("it is now `{name}`")
        }
        None => {
            node.take("type");
            "any value is now accepted".into()
        }
    };
    notes.note(
        codes::SCHEMA_TYPE_REPLACED,
        at.key("type"),
        format!("`{written}` is not a type and matched nothing; {outcome}"),
    );
}

/// The OpenAPI type that the first word of a mistaken one plainly stands for.
fn meant_type(written: &str) -> Option<&'static str> {
    let mut words = written
        .trim_start()
        .split(|character: char| !character.is_alphanumeric());
    match words.next()?.to_lowercase().as_str() {
        "string" | "str" | "text" => Some("string"),
        "integer" | "int" | "int32" | "int64" | "uint" | "uint32" | "uint64" | "long" => {
            Some("integer")
        }
        "number" | "float" | "float32" | "float64" | "double" => Some("number"),
        "boolean" | "bool" => Some("boolean"),
        "object" | "map" | "dict" => Some("object"),
        "array" | "list" => Some("array"),
        _ => None,
    }
}

/// Says whether the pattern had to go.
fn repair_pattern(schema: &mut Map, at: &FieldPath, notes: &mut Notes) -> bool {
    let Err(cause) = check_pattern(schema.field("pattern").text()) else {
        return false;
    };
    schema.take("pattern");
    notes.note(
        codes::SCHEMA_PATTERN_REMOVED,
        at.key("pattern"),
        format!("removed: Go cannot compile this pattern ({cause}), so it matched no string"),
    );
    true
}

/// The schema in a slot, where Go reads a null as an empty one.
pub fn as_schema(slot: &mut Value) -> Option<&mut Map> {
    slot.map_at("")
}
