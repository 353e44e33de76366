//! Repairs `allOf`, `anyOf`, `oneOf` and `not`, inside which v1 allows checks of values but no structure.
//!
//! Each step says whether it loosened its schema, because a loosening is safe only through `allOf` and `anyOf`.

use serde_json::{Value, json};

use super::keywords::{self, OTHERS, as_schema};
use super::schema::Repair;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{INT_OR_STRING, KEEP};
use crate::upgrade::edit::{MapExt, map_in};

const JUNCTORS: [&str; 4] = ["allOf", "anyOf", "oneOf", "not"];

/// Only for junctors on the root does the server check that the nodes declare whatever the branches name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Root,
    Field,
}

/// The node that describes the same value as a branch.
#[derive(Clone, Copy)]
struct Beside<'n> {
    /// `None` if the value is undeclared.
    node: Option<&'n Map>,
    level: Level,
    /// A junctor skips a null, so its own value is never one; a field below it may be.
    may_be_null: bool,
}

impl<'n> Beside<'n> {
    fn field(self, keyword: &str) -> &'n Value {
        self.node.map_or(&Value::Null, |node| node.field(keyword))
    }

    fn below(self, child: &'n Value) -> Self {
        let may_be_null =
            child["nullable"] == true || (child["type"].is_null() && child[INT_OR_STRING] != true);
        Self {
            node: child.as_object(),
            level: self.level,
            may_be_null,
        }
    }

    fn property(self, name: &str) -> Self {
        self.below(
            self.field("properties")
                .get(name)
                .unwrap_or(self.field(OTHERS)),
        )
    }
}

/// Where a schema may hold the one form with types that v1 allows in a junctor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Union {
    HereOrInFirstAllOf,
    Here,
    Nowhere,
}

fn int_or_string() -> Value {
    json!([{"type": "integer"}, {"type": "string"}])
}

/// If a typeless node is a union of integer and string, writes that as v1 wants it and says so.
pub fn spell_int_or_string(node: &mut Map) -> bool {
    let is_union = |branches: &Value| {
        let is_bare = |branch: &Value| {
            branch
                .entries()
                .all(|(key, _)| matches!(key.as_str(), "type" | "description" | "title"))
        };
        let types: Vec<&str> = branches
            .items()
            .iter()
            .map(|branch| branch["type"].text())
            .collect();
        matches!(types[..], ["integer", "string"] | ["string", "integer"])
            && branches.items().iter().all(is_bare)
    };
    if !node.has("anyOf") && is_union(node.field("oneOf")) {
        node.rename("oneOf", "anyOf");
    }
    let slot = match is_union(node.field("anyOf")) {
        true => node.get_mut("anyOf"),
        false => node
            .get_mut("allOf")
            .and_then(|all| all.get_mut(0)?.get_mut("anyOf"))
            .filter(|slot| is_union(slot)),
    };
    slot.map(|slot| *slot = int_or_string()).is_some()
}

/// Repairs the junctors of a node whose own structure is already repaired.
pub fn repair(repair: &mut Repair<'_>, node: &mut Map, level: Level, at: &FieldPath) {
    // The branches are lifted out, so that the rest of the node can be read while they change.
    let lift = |keyword: &str| Some((keyword.to_owned(), node.get_mut(keyword)?.take()));
    let mut lifted: Map = JUNCTORS.into_iter().filter_map(lift).collect();
    let beside = Beside {
        node: Some(node),
        level,
        may_be_null: false,
    };
    junctors(repair, &mut lifted, beside, Union::HereOrInFirstAllOf, at);
    if level == Level::Root {
        declare(repair, node, &lifted, true, at);
    }
    for (keyword, branches) in lifted {
        node.set_before("oneOf", &keyword, branches);
    }
    node.retain(|_, value| !value.is_null());
}

fn junctors(
    repair: &mut Repair<'_>,
    schema: &mut Map,
    beside: Beside<'_>,
    union: Union,
    at: &FieldPath,
) -> bool {
    let beside = Beside {
        may_be_null: false,
        ..beside
    };
    let is_exempt = union != Union::Nowhere && *schema.field("anyOf") == int_or_string();
    let mut each = |keyword: &str| {
        let branches = schema
            .get_mut(keyword)
            .map(Value::items_mut)
            .unwrap_or_default();
        let schemas = branches.iter_mut().filter_map(as_schema).enumerate();
        schemas.fold(false, |loosened, (index, schema)| {
            let is_first = union == Union::HereOrInFirstAllOf && keyword == "allOf" && index == 0;
            let union = if is_first {
                Union::Here
            } else {
                Union::Nowhere
            };
            loosened | branch(repair, schema, beside, union, &at.key(keyword).index(index))
        })
    };
    let (all, any, one) = (each("allOf"), !is_exempt && each("anyOf"), each("oneOf"));
    let not = map_in(schema, "not")
        .is_some_and(|body| branch(repair, body, beside, Union::Nowhere, &at.key("not")));
    if one {
        if !schema.has("anyOf") {
            schema.rename("oneOf", "anyOf");
        } else if let Some(branches) = schema.take("oneOf") {
            also_require(schema, json!({"anyOf": branches}));
        }
        repair.notes.note(
            at.key("oneOf"),
            "now `anyOf`: a branch was loosened, so a valid value may match several",
        );
    }
    if not {
        schema.take("not");
        repair.notes.note(
            at.key("not"),
            "removed: its body was loosened, so it would refuse valid values",
        );
    }
    all | any | one | not
}

fn branch(
    repair: &mut Repair<'_>,
    schema: &mut Map,
    beside: Beside<'_>,
    union: Union,
    at: &FieldPath,
) -> bool {
    let mut loosened = keywords::repair(schema, at, repair.notes);
    let refused_null = schema.field("nullable") != true;
    loosened |= drop_structure(repair, schema, at);
    loosened |= junctors(repair, schema, beside, union, at);
    loosened |= properties(repair, schema, beside, at);
    if let Some(items) = map_in(schema, "items") {
        loosened |= branch(
            repair,
            items,
            beside.below(beside.field("items")),
            Union::Nowhere,
            &at.key("items"),
        );
    }
    if let Some(written) = keywords::unknown_type(schema) {
        repair.notes.note(
            at.key("type"),
            format!("`{written}` is not a type and matched nothing, which `not: {{}}` now says"),
        );
    }
    let Some(wanted) = schema.take("type") else {
        return loosened;
    };
    repair.flaw(
        &at.key("type"),
        "a type stands inside `allOf`, `anyOf`, `oneOf` or `not`",
    );
    if wanted != *beside.field("type") {
        also_require(schema, probe(wanted.text()));
    }
    if beside.may_be_null && refused_null {
        repair.notes.note(
            at.key("type"),
            "v1 cannot refuse a null here, so this rule now accepts one",
        );
    }
    loosened | (beside.may_be_null && refused_null)
}

fn drop_structure(repair: &mut Repair<'_>, schema: &mut Map, at: &FieldPath) -> bool {
    let mut loosened = false;
    schema.retain(|keyword, value| {
        let is_structure = matches!(
            keyword.as_str(),
            "title" | "description" | "nullable" | "default" | OTHERS
        ) || keyword.starts_with("x-kubernetes-");
        if is_structure && !value.is_zero() {
            repair.flaw(
                &at.key(keyword),
                "this keyword stands inside `allOf`, `anyOf`, `oneOf` or `not`",
            );
        }
        let was_rule = match keyword.as_str() {
            OTHERS => *value != true && *value != json!({}),
            INT_OR_STRING => *value == true,
            _ => false,
        };
        if was_rule {
            repair.notes.note(
                at.key(keyword),
                "removed: v1 refuses it inside `allOf`, `anyOf`, `oneOf` and `not`",
            );
        }
        loosened |= was_rule;
        !is_structure
    });
    loosened
}

fn properties(
    repair: &mut Repair<'_>,
    schema: &mut Map,
    beside: Beside<'_>,
    at: &FieldPath,
) -> bool {
    let Some(fields) = map_in(schema, "properties") else {
        return false;
    };
    let (mut loosened, is_undeclarable) = (
        false,
        beside.level == Level::Root && !beside.field(OTHERS).is_null(),
    );
    fields.retain(|name, field| {
        let at = at.key("properties").key(name);
        let obstacle = match as_schema(field) {
            _ if name == "metadata" => "a rule for a field named `metadata`",
            _ if is_undeclarable && beside.field("properties").get(name).is_none() => {
                "a rule for one key of a map"
            }
            field => {
                loosened |= field.is_some_and(|field| {
                    branch(repair, field, beside.property(name), Union::Nowhere, &at)
                });
                return true;
            }
        };
        repair.flaw(
            &at,
            "this field is named inside `allOf`, `anyOf`, `oneOf` or `not`",
        );
        repair
            .notes
            .note(at, format!("removed: v1 refuses {obstacle} here"));
        loosened = true;
        false
    });
    loosened
}

/// Tests a type without naming it: contradictory bounds fail only for values of their own type.
fn probe(wanted: &str) -> Value {
    match wanted {
        "string" => json!({"not": {"minLength": 1, "maxLength": 0}}),
        "object" => json!({"not": {"minProperties": 1, "maxProperties": 0}}),
        "array" => json!({"not": {"minItems": 1, "maxItems": 0}}),
        "number" => json!({"not": {"minimum": 1, "maximum": 0}}),
        "integer" => json!({"not": {"minimum": 1, "maximum": 0}, "multipleOf": 1}),
        "boolean" => json!({"enum": [true, false]}),
        _ => json!({"not": {}}),
    }
}

fn also_require(schema: &mut Map, rule: Value) {
    match schema.get_mut("allOf") {
        Some(Value::Array(rules)) => rules.push(rule),
        _ => drop(schema.insert("allOf".into(), json!([rule]))),
    }
}

/// Declares, as accepting anything, each field and item that a branch names and the nodes do not.
fn declare(repair: &mut Repair<'_>, node: &mut Map, branch: &Map, is_root: bool, at: &FieldPath) {
    let lists = JUNCTORS
        .into_iter()
        .flat_map(|keyword| branch.field(keyword).items());
    for inner in lists.chain(branch.get("not")).filter_map(Value::as_object) {
        declare(repair, node, inner, is_root, at);
    }
    let mut descend = |slot: &mut Value, inner: &Value, is_text: bool| {
        if slot.is_null() {
            repair.flaw(
                at,
                "a field is named only inside `allOf`, `anyOf`, `oneOf` or `not`",
            );
            *slot = if is_text {
                json!({"type": "string"})
            } else {
                json!({KEEP: true, "nullable": true})
            };
        }
        if let (Some(child), Some(inner)) = (slot.as_object_mut(), inner.as_object()) {
            declare(repair, child, inner, false, at);
        }
    };
    for (name, inner) in branch.field("properties").entries() {
        let fields = node.entry("properties").or_insert(Value::Null);
        descend(
            &mut fields[name],
            inner,
            is_root && (name == "apiVersion" || name == "kind"),
        );
    }
    if let Some(inner) = branch.get("items") {
        descend(node.entry("items").or_insert(Value::Null), inner, false);
    }
}
