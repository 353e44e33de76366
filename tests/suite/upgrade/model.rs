//! What the API server does with a custom resource, written apart from dryrig's own checks.
//! `server` holds this model against real servers.

use serde_json::Value;

const KEEP: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && number.is_i64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn field_schema<'s>(schema: &'s Value, key: &str) -> &'s Value {
    schema["properties"]
        .get(key)
        .unwrap_or(&schema["additionalProperties"])
}

pub fn accepts(schema: &Value, value: &Value) -> bool {
    if !schema.is_object() {
        return schema != false;
    }
    let types = if schema[INT_OR_STRING] == true {
        vec!["integer", "string"]
    } else {
        Vec::from_iter(schema["type"].as_str())
    };
    let is_typed = types.is_empty() || types.iter().any(|name| has_type(value, name));
    let is_listed = list(&schema["enum"]).is_empty() || list(&schema["enum"]).contains(value);
    // A null meets `type` and `enum` only.
    if value.is_null() {
        return (is_typed || schema["nullable"] == true) && is_listed;
    }
    is_typed
        && is_listed
        && is_in_bounds(schema, value)
        && meets_junctors(schema, value)
        && accepts_content(schema, value)
}

fn meets_junctors(schema: &Value, value: &Value) -> bool {
    let match_count = |junctor: &str| {
        let branches = list(&schema[junctor]).iter();
        branches.filter(|branch| accepts(branch, value)).count()
    };
    match_count("allOf") == list(&schema["allOf"]).len()
        && (schema["anyOf"].is_null() || match_count("anyOf") > 0)
        && (schema["oneOf"].is_null() || match_count("oneOf") == 1)
        && (schema["not"].is_null() || !accepts(&schema["not"], value))
}

fn accepts_content(schema: &Value, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| accepts(&schema["items"], item)),
        Value::Object(fields) => {
            let mut required = list(&schema["required"]).iter();
            required.all(|key| fields.contains_key(key.as_str().unwrap()))
                && fields
                    .iter()
                    .all(|(key, field)| accepts(field_schema(schema, key), field))
        }
        _ => true,
    }
}

fn is_in_bounds(schema: &Value, value: &Value) -> bool {
    let is_between = |size: f64, least: &str, most: &str| {
        schema[least].as_f64().is_none_or(|least| size >= least)
            && schema[most].as_f64().is_none_or(|most| size <= most)
            && schema["multipleOf"]
                .as_f64()
                .is_none_or(|factor| size % factor == 0.0)
    };
    match value {
        Value::Number(number) => is_between(number.as_f64().unwrap(), "minimum", "maximum"),
        Value::String(text) => is_between(text.len() as f64, "minLength", "maxLength"),
        Value::Array(items) => is_between(items.len() as f64, "minItems", "maxItems"),
        Value::Object(map) => is_between(map.len() as f64, "minProperties", "maxProperties"),
        Value::Null | Value::Bool(_) => true,
    }
}

/// Whether v1 prunes nothing from a value: no undeclared field, and no null.
pub fn stores_whole(schema: &Value, value: &Value) -> bool {
    let keeps_field = |(key, field): (&String, &Value)| match field_schema(schema, key) {
        Value::Null => schema[KEEP] == true,
        declared if field.is_null() => declared["nullable"] == true,
        declared => stores_whole(declared, field),
    };
    let keeps_item = |item| {
        if schema["items"].is_null() {
            schema[KEEP] == true
        } else {
            stores_whole(&schema["items"], item)
        }
    };
    entries(value).all(keeps_field) && list(value).iter().all(keeps_item)
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    let is_union = schema["anyOf"] == serde_json::json!([{"type": "integer"}, {"type": "string"}]);
    let any = if is_union {
        &[]
    } else {
        list(&schema["anyOf"])
    };
    list(&schema["allOf"])
        .iter()
        .chain(any)
        .chain(list(&schema["oneOf"]))
        .chain(schema.get("not"))
}

fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let others = [&schema["items"], &schema["additionalProperties"]]
        .into_iter()
        .filter(|child| child.is_object());
    entries(&schema["properties"])
        .map(|(_, child)| child)
        .chain(others)
}

pub fn is_structural(root: &Value) -> bool {
    root["type"] == "object"
        && is_node(root)
        && branches(root).all(|branch| is_declared(branch, root))
}

fn is_node(schema: &Value) -> bool {
    (schema["type"].is_string() || (schema[KEEP] == true) != (schema[INT_OR_STRING] == true))
        && (schema["type"] != "array" || schema["items"].is_object())
        && children(schema).all(is_node)
        && branches(schema).all(only_checks_values)
}

fn only_checks_values(branch: &Value) -> bool {
    ["type", "description", "nullable", "additionalProperties"]
        .iter()
        .all(|keyword| branch[keyword].is_null())
        && branch["properties"]["metadata"].is_null()
        && children(branch)
            .chain(branches(branch))
            .all(only_checks_values)
}

fn is_declared(branch: &Value, node: &Value) -> bool {
    node.is_object()
        && branches(branch).all(|inner| is_declared(inner, node))
        && entries(&branch["properties"])
            .all(|(key, inner)| is_declared(inner, &node["properties"][key]))
        && branch
            .get("items")
            .is_none_or(|inner| is_declared(inner, &node["items"]))
}
