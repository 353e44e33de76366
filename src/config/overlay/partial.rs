//! The JSON Schema of a layer, in which any key may be left out or be null. It is derived from that of a whole App.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::node::DIRECTIVE;
use super::rules;
use crate::config::app::App;
use crate::config::schema;
use crate::object::{Map, ValueExt};

const DEFINITIONS: &str = "#/definitions/";
const PARTIAL: &str = "Partial.";
/// These are layers wherever they stand, so they have no other form.
const ALWAYS_PARTIAL: [&str; 2] = ["Defaults", "Environment"];
const UNIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// The App config's JSON Schema, for editors.
#[cfg(feature = "cli")]
pub fn json_schema() -> Value {
    let mut schema = with_partial_forms();
    // With layers, any key that a part needs may come from another layer.
    let layered = json!({
        "allOf": [reference("Partial.Spec")],
        "anyOf": [{"required": ["defaults"]}, {"required": ["environments"]}],
    });
    let spec = &mut schema["properties"]["spec"];
    *spec = json!({
        "description": spec["description"],
        "anyOf": [reference("Spec"), layered],
    });
    schema
}

/// A schema that checks the layers of an App's `spec`, and nothing else.
pub fn of_layers() -> Value {
    let mut schema = json!({"properties": {"spec": reference("Partial.Spec")}});
    // `json!` would copy them.
    schema["definitions"] = with_partial_forms()["definitions"].take();
    schema
}

fn with_partial_forms() -> Value {
    let mut schema = schema::of::<App>();
    let whole = schema["definitions"].take();
    let mut deriver = Deriver {
        whole: &whole,
        started: BTreeSet::new(),
        derived: Map::new(),
    };
    deriver.define("Spec");
    deriver.define("Metadata");
    let mut derived = deriver.derived;

    let mut changes = derived["Partial.Spec"].clone();
    changes.take_at("properties.environments");
    derived.insert("EnvironmentSpec".to_owned(), changes);
    // The environments lie over nothing, so a directive has no meaning at their top.
    derived["Partial.Spec"].take_at("properties.environments.properties");
    let environment = &mut derived["Environment"]["properties"];
    environment.take_at(DIRECTIVE);
    for (key, name) in [
        ("metadata", "Partial.Metadata"),
        ("spec", "EnvironmentSpec"),
    ] {
        environment[key]["anyOf"] = json!([reference(name), {"type": "null"}]);
    }

    schema["definitions"] = whole;
    for (name, definition) in derived {
        schema["definitions"][name] = definition;
    }
    schema
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("{DEFINITIONS}{name}")})
}

struct Deriver<'s> {
    /// The definitions of a whole App.
    whole: &'s Value,
    started: BTreeSet<String>,
    derived: Map,
}

impl Deriver<'_> {
    /// Returns the name of a definition's partial form, which for a scalar is its own.
    fn define(&mut self, name: &str) -> String {
        let whole = &self.whole[name];
        if whole["type"] != "object" && whole["anyOf"].is_null() {
            return name.to_owned();
        }
        let partial_name = if ALWAYS_PARTIAL.contains(&name) {
            name.to_owned()
        } else {
            format!("{PARTIAL}{name}")
        };
        if self.started.insert(name.to_owned()) {
            let mut definition = whole.clone();
            self.loosen(&mut definition, "");
            self.derived.insert(partial_name.clone(), definition);
        }
        partial_name
    }

    /// `key` is the one that the value stands under, which says how a list merges.
    fn loosen(&mut self, schema: &mut Value, key: &str) {
        let Some(keywords) = schema.as_object_mut() else {
            return;
        };
        keywords.shift_remove("required");
        keywords.shift_remove("default");
        if let Some(target) = keywords.get_mut("$ref")
            && let Some(name) = target.text().strip_prefix(DEFINITIONS)
        {
            *target = format!("{DEFINITIONS}{}", self.define(name)).into();
        }
        for union in UNIONS {
            for member in keywords
                .get_mut(union)
                .map_or(&mut [][..], Value::items_mut)
            {
                self.loosen(member, key);
            }
        }
        if let Some(items) = keywords.get_mut("items")
            && rules::is_key_of_merged_list(key)
        {
            self.loosen_items(items);
        }
        self.loosen_entries(keywords);
    }

    fn loosen_items(&mut self, items: &mut Value) {
        self.loosen(items, "");
        if items["type"] == "string" {
            let directive = json!({
                "type": "object",
                "properties": {DIRECTIVE: directive()},
                "additionalProperties": false,
            });
            *items = json!({"anyOf": [items, directive]});
        }
    }

    fn loosen_entries(&mut self, keywords: &mut Map) {
        if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
            for (key, property) in properties.iter_mut() {
                self.loosen(property, key);
                allow_null(property);
            }
            properties.insert(DIRECTIVE.to_owned(), directive());
        } else if let Some(values) = keywords.get_mut("additionalProperties") {
            self.loosen(values, "");
            allow_null(values);
            keywords.insert("properties".to_owned(), json!({DIRECTIVE: directive()}));
        }
    }
}

fn directive() -> Value {
    json!({
        "description": "`delete` removes this item, and `replace` puts it in place of the other instead of merging them.",
        "type": "string",
        "enum": ["delete", "replace"],
    })
}

fn allow_null(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    let null_type = json!({"type": "null"});
    if let Some(types) = keywords.get_mut("type") {
        add_once(types, json!("null"));
        if let Some(choices) = keywords.get_mut("enum") {
            add_once(choices, Value::Null);
        }
    } else if let Some(members) = keywords.get_mut("anyOf") {
        add_once(members, null_type);
    } else if let Some(target) = keywords.shift_remove("$ref") {
        keywords.insert("anyOf".to_owned(), json!([{"$ref": target}, null_type]));
    } else if let Some(mut wrapped) = keywords.shift_remove("allOf") {
        // schemars writes `allOf` only around one reference, to give it a description.
        add_once(&mut wrapped, null_type);
        keywords.insert("anyOf".to_owned(), wrapped);
    }
}

/// A keyword's single value becomes a list first.
fn add_once(list: &mut Value, item: Value) {
    if !list.is_array() {
        *list = json!([list]);
    }
    if let Value::Array(items) = list
        && !items.contains(&item)
    {
        items.push(item);
    }
}
