//! Repairs `allOf`, `anyOf`, `oneOf` and `not`, inside which v1 allows checks of values but no structure.
//!
//! Each repair says whether it loosened its schema, because a loosening is safe only through `allOf` and `anyOf`.

use serde_json::{Value, json};

use super::keywords::{self, OTHERS, as_schema};
use super::repair::SchemaRepair;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{INT_OR_STRING, KEEP};
use crate::upgrade::codes;
use crate::upgrade::edit::{MapExt, map_in};

const JUNCTORS: [&str; 4] = ["allOf", "anyOf", "oneOf", "not"];

/// Only for junctors on the root does the server check that the nodes declare whatever the branches name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JunctorLevel {
    Root,
    Field,
}

/// The node that describes the same value as a branch.
#[derive(Clone, Copy)]
struct NodeBeside<'n> {
    /// `None` if the value is undeclared.
    node: Option<&'n Map>,
    level: JunctorLevel,
    /// A junctor skips a null, so its own value is never one; a field below it may be.
    may_be_null: bool,
    /// Whether the branch is part of a `oneOf`, which a loosening would turn into `anyOf`.
    is_in_one_of: bool,
}

impl<'n> NodeBeside<'n> {
    fn field(self, keyword: &str) -> &'n Value {
        self.node.map_or(&Value::Null, |node| node.field(keyword))
    }

    fn below(self, child: &'n Value) -> Self {
        let may_be_null =
            child["nullable"] == true || (child["type"].is_null() && child[INT_OR_STRING] != true);
        Self {
            node: child.as_object(),
            may_be_null,
            ..self
        }
    }

    fn property(self, name: &str) -> Self {
        let declared = self.field("properties").get(name);
        self.below(declared.unwrap_or(self.field(OTHERS)))
    }

    /// What v1 would refuse if a branch had a rule for this field.
    fn obstacle_to_naming(self, name: &str) -> Option<&'static str> {
        let is_map_key =
            !self.field(OTHERS).is_null() && self.field("properties").get(name).is_none();
        if name == "metadata" {
            Some("a rule for a field named `metadata`")
        } else if is_map_key && self.level == JunctorLevel::Root {
            Some("a rule for one key of a map")
        } else {
            None
        }
    }
}

/// Where a schema may hold the one form with types that v1 allows in a junctor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UnionAllowed {
    HereOrInFirstAllOf,
    Here,
    Nowhere,
}

fn int_or_string() -> Value {
    json!([{"type": "integer"}, {"type": "string"}])
}

/// If a typeless node is a union of integer and string, writes that as v1 wants it and says so.
pub fn spell_int_or_string(node: &mut Map) -> bool {
    if !node.has("anyOf") && is_int_or_string(node.field("oneOf")) {
        node.rename("oneOf", "anyOf");
    }
    let branches = if is_int_or_string(node.field("anyOf")) {
        node.get_mut("anyOf")
    } else {
        node.get_mut("allOf")
            .and_then(|all| all.get_mut(0)?.get_mut("anyOf"))
    };
    match branches {
        Some(branches) if is_int_or_string(branches) => {
            *branches = int_or_string();
            true
        }
        _ => false,
    }
}

/// Whether the branches are the two types in either order, with no other rule.
fn is_int_or_string(branches: &Value) -> bool {
    let branches = branches.items();
    let types: Vec<&str> = branches
        .iter()
        .map(|branch| branch["type"].text())
        .collect();
    let mut keywords = branches.iter().flat_map(ValueExt::entries);
    matches!(types[..], ["integer", "string"] | ["string", "integer"])
        && keywords.all(|(keyword, _)| matches!(keyword.as_str(), "type" | "description" | "title"))
}

/// Repairs the junctors of a node whose own structure is already repaired.
pub fn repair(repair: &mut SchemaRepair<'_>, node: &mut Map, level: JunctorLevel, at: &FieldPath) {
    // The branches are lifted out, so that the rest of the node can be read while they change.
    let mut lifted = Map::new();
    for keyword in JUNCTORS {
        if let Some(branches) = node.get_mut(keyword) {
            lifted.insert(keyword.into(), branches.take());
        }
    }
    let beside = NodeBeside {
        node: Some(node),
        level,
        may_be_null: false,
        is_in_one_of: false,
    };
    repair_junctors(
        repair,
        &mut lifted,
        beside,
        UnionAllowed::HereOrInFirstAllOf,
        at,
    );
    if level == JunctorLevel::Root {
        declare(repair, node, &lifted, JunctorLevel::Root, at);
    }
    for (keyword, branches) in lifted {
        node.set_before("oneOf", &keyword, branches);
    }
    node.retain(|_, value| !value.is_null());
}

fn repair_junctors(
    repair: &mut SchemaRepair<'_>,
    schema: &mut Map,
    beside: NodeBeside<'_>,
    union: UnionAllowed,
    at: &FieldPath,
) -> bool {
    let beside = NodeBeside {
        may_be_null: false,
        ..beside
    };
    let is_allowed_union =
        union != UnionAllowed::Nowhere && *schema.field("anyOf") == int_or_string();
    let mut loosened = repair_branches(repair, schema, "allOf", beside, union, at);
    if !is_allowed_union {
        loosened |= repair_branches(repair, schema, "anyOf", beside, union, at);
    }
    let in_one_of = NodeBeside {
        is_in_one_of: true,
        ..beside
    };
    let loosened_one_of = repair_branches(repair, schema, "oneOf", in_one_of, union, at);
    let loosened_not = match map_in(schema, "not") {
        Some(body) => repair_branch(repair, body, beside, UnionAllowed::Nowhere, &at.key("not")),
        None => false,
    };
    if loosened_one_of {
        turn_one_of_into_any_of(schema);
        let message = "now `anyOf`: a branch was loosened, so a valid value may match several";
        repair
            .notes
            .note(codes::SCHEMA_JUNCTOR_LOOSENED, at.key("oneOf"), message);
    }
    if loosened_not {
        schema.take("not");
        let message = "removed: its body was loosened, so it would refuse valid values";
        repair
            .notes
            .note(codes::SCHEMA_JUNCTOR_LOOSENED, at.key("not"), message);
    }
    loosened || loosened_one_of || loosened_not
}

fn turn_one_of_into_any_of(schema: &mut Map) {
    if !schema.has("anyOf") {
        schema.rename("oneOf", "anyOf");
    } else if let Some(branches) = schema.take("oneOf") {
        also_require(schema, json!({"anyOf": branches}));
    }
}

/// Repairs each branch that the schema lists under `keyword`.
fn repair_branches(
    repair: &mut SchemaRepair<'_>,
    schema: &mut Map,
    keyword: &str,
    beside: NodeBeside<'_>,
    union: UnionAllowed,
    at: &FieldPath,
) -> bool {
    let Some(branches) = schema.get_mut(keyword) else {
        return false;
    };
    let mut loosened = false;
    for (index, branch) in branches
        .items_mut()
        .iter_mut()
        .filter_map(as_schema)
        .enumerate()
    {
        let may_be_union =
            union == UnionAllowed::HereOrInFirstAllOf && keyword == "allOf" && index == 0;
        let union = if may_be_union {
            UnionAllowed::Here
        } else {
            UnionAllowed::Nowhere
        };
        loosened |= repair_branch(repair, branch, beside, union, &at.key(keyword).index(index));
    }
    loosened
}

fn repair_branch(
    repair: &mut SchemaRepair<'_>,
    schema: &mut Map,
    beside: NodeBeside<'_>,
    union: UnionAllowed,
    at: &FieldPath,
) -> bool {
    let mut loosened = keywords::repair(schema, at, repair.notes);
    // This is read now, because `nullable` is among the structure that goes next.
    let refused_null = schema.field("nullable") != true;
    loosened |= drop_structure(repair, schema, at);
    loosened |= repair_junctors(repair, schema, beside, union, at);
    loosened |= repair_properties(repair, schema, beside, at);
    if let Some(items) = map_in(schema, "items") {
        let beside = beside.below(beside.field("items"));
        loosened |= repair_branch(
            repair,
            items,
            beside,
            UnionAllowed::Nowhere,
            &at.key("items"),
        );
    }
    let had_type = replace_type(repair, schema, beside, at);
    // An enum is the one rule that the server also holds a null to.
    let still_refuses_null = beside.is_in_one_of && !schema.field("enum").is_zero();
    if had_type && refused_null && beside.may_be_null && !still_refuses_null {
        let message = "v1 cannot refuse a null here, so this rule now accepts one";
        repair
            .notes
            .note(codes::SCHEMA_JUNCTOR_LOOSENED, at.key("type"), message);
        loosened = true;
    }
    loosened
}

/// Replaces a branch's `type` with a test that names none, and says whether it had one.
fn replace_type(
    repair: &mut SchemaRepair<'_>,
    schema: &mut Map,
    beside: NodeBeside<'_>,
    at: &FieldPath,
) -> bool {
    if let Some(written) = keywords::unknown_type(schema) {
        let message =
            format!("`{written}` is not a type and matched nothing, which `not: {{}}` now says");
        repair
            .notes
            .note(codes::SCHEMA_TYPE_REPLACED, at.key("type"), message);
    }
    let Some(wanted) = schema.take("type") else {
        return false;
    };
    repair.flaw(
        &at.key("type"),
        "a type stands inside `allOf`, `anyOf`, `oneOf` or `not`",
    );
    if wanted != *beside.field("type") {
        also_require(schema, probe(wanted.text()));
    }
    true
}

fn drop_structure(repair: &mut SchemaRepair<'_>, schema: &mut Map, at: &FieldPath) -> bool {
    let mut loosened = false;
    for (keyword, value) in schema.iter() {
        if is_structure(keyword) && !value.is_zero() {
            let what = "this keyword stands inside `allOf`, `anyOf`, `oneOf` or `not`";
            repair.flaw(&at.key(keyword), what);
        }
        let was_rule = match keyword.as_str() {
            OTHERS => *value != true && *value != json!({}),
            INT_OR_STRING => *value == true,
            _ => false,
        };
        if was_rule {
            let message = "removed: v1 refuses it inside `allOf`, `anyOf`, `oneOf` and `not`";
            repair
                .notes
                .note(codes::SCHEMA_RULE_REMOVED, at.key(keyword), message);
            loosened = true;
        }
    }
    schema.retain(|keyword, _| !is_structure(keyword));
    loosened
}

fn is_structure(keyword: &str) -> bool {
    matches!(
        keyword,
        "title" | "description" | "nullable" | "default" | OTHERS
    ) || keyword.starts_with("x-kubernetes-")
}

fn repair_properties(
    repair: &mut SchemaRepair<'_>,
    schema: &mut Map,
    beside: NodeBeside<'_>,
    at: &FieldPath,
) -> bool {
    let Some(fields) = map_in(schema, "properties") else {
        return false;
    };
    let mut loosened = false;
    let mut never_null = Vec::new();
    for (name, field) in fields.iter_mut() {
        let at = at.key("properties").key(name);
        if let Some(obstacle) = beside.obstacle_to_naming(name) {
            repair.flaw(
                &at,
                "this field is named inside `allOf`, `anyOf`, `oneOf` or `not`",
            );
            let message = format!("removed: v1 refuses {obstacle} here");
            repair.notes.note(codes::SCHEMA_RULE_REMOVED, at, message);
            loosened = true;
        } else if let Some(field) = as_schema(field) {
            let mut inner = beside.property(name);
            let needs_guard = field.has("type")
                && field.field("nullable") != true
                && field.field("enum").is_zero();
            if inner.is_in_one_of && inner.may_be_null && needs_guard {
                never_null.push(name.clone());
                inner.may_be_null = false;
            }
            loosened |= repair_branch(repair, field, inner, UnionAllowed::Nowhere, &at);
        }
    }
    fields.retain(|name, _| beside.obstacle_to_naming(name).is_none());
    for name in never_null {
        also_require(schema, not_null(&name));
    }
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

/// Refuses a null in one field. A junctor skips a null, so that is the only value which passes `not: {}`.
fn not_null(name: &str) -> Value {
    let is_null = json!({"required": [name], "properties": {name: {"not": {}}}});
    // A value that is no map passes those two rules, and has no such field to refuse.
    json!({"anyOf": [{"minProperties": 1, "maxProperties": 0}, {"not": is_null}]})
}

fn also_require(schema: &mut Map, rule: Value) {
    match schema.get_mut("allOf") {
        Some(Value::Array(rules)) => rules.push(rule),
        _ => {
            schema.insert("allOf".into(), json!([rule]));
        }
    }
}

/// Declares, as accepting anything, each field and item that a branch names and the nodes do not.
/// `level` says whether `node` is the root itself.
fn declare(
    repair: &mut SchemaRepair<'_>,
    node: &mut Map,
    branch: &Map,
    level: JunctorLevel,
    at: &FieldPath,
) {
    let listed = JUNCTORS
        .into_iter()
        .flat_map(|keyword| branch.field(keyword).items());
    for inner in listed.chain(branch.get("not")).filter_map(Value::as_object) {
        declare(repair, node, inner, level, at);
    }
    for (name, inner) in branch.field("properties").entries() {
        let is_text = level == JunctorLevel::Root && (name == "apiVersion" || name == "kind");
        let stand_in = if is_text {
            json!({"type": "string"})
        } else {
            any_value()
        };
        let fields = node.entry("properties").or_insert(Value::Null);
        declare_child(repair, &mut fields[name], stand_in, inner, at);
    }
    if let Some(inner) = branch.get("items") {
        let items = node.entry("items").or_insert(Value::Null);
        declare_child(repair, items, any_value(), inner, at);
    }
}

/// Puts `stand_in` in the place of a child that is missing, and goes on below it.
fn declare_child(
    repair: &mut SchemaRepair<'_>,
    child: &mut Value,
    stand_in: Value,
    branch: &Value,
    at: &FieldPath,
) {
    if child.is_null() {
        repair.flaw(
            at,
            "a field is named only inside `allOf`, `anyOf`, `oneOf` or `not`",
        );
        *child = stand_in;
    }
    if let Some(child) = child.as_object_mut()
        && let Some(branch) = branch.as_object()
    {
        declare(repair, child, branch, JunctorLevel::Field, at);
    }
}

fn any_value() -> Value {
    json!({KEEP: true, "nullable": true})
}
