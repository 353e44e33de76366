//! Whether a schema is structural: every field and type is declared outside `allOf`, `anyOf`, `oneOf` and `not`.

use serde_json::{Value, json};

use super::{
    CEL_RULES, EMBEDDED, Faults, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE,
    check_pattern, each_branch,
};
use crate::object::ValueExt;
use crate::path::Trail;

const OUTSIDE_JUNCTORS: [&str; 12] = [
    "type",
    "title",
    "description",
    "nullable",
    "default",
    KEEP,
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    LIST_KEYS,
    MAP_TYPE,
    CEL_RULES,
];
/// Keywords that count even when they are zero or empty.
const NEVER_ZERO: [&str; 14] = [
    "default",
    "not",
    "items",
    "additionalProperties",
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    MAP_TYPE,
];

pub(super) fn is_set(schema: &Value, keyword: &str) -> bool {
    if NEVER_ZERO.contains(&keyword) {
        !schema[keyword].is_null()
    } else {
        !schema[keyword].is_zero()
    }
}

pub(super) fn check(root: &Value, faults: &mut Faults) {
    let trail = Trail::Root;
    faults.add_if(
        !matches!(root["type"].text(), "" | "object"),
        &trail.key("type"),
        "must be `object` on the root",
    );
    let has_entries = is_set(root, "additionalProperties");
    faults.add_if(
        has_entries,
        &trail.key("additionalProperties"),
        "is not allowed on the root",
    );
    check_envelope(root, &trail, faults);
    check_root_metadata(
        &root["properties"]["metadata"],
        &trail.key("properties").key("metadata"),
        faults,
    );
    check_node(root, &trail, faults);
    each_branch(root, &trail, |branch, trail| {
        check_declared(branch, root, trail, faults)
    });
}

fn check_envelope(resource: &Value, trail: &Trail<'_>, faults: &mut Faults) {
    for (name, kind) in [
        ("apiVersion", "string"),
        ("kind", "string"),
        ("metadata", "object"),
    ] {
        if resource["properties"]
            .get(name)
            .is_some_and(|field| field["type"] != kind)
        {
            faults.add(
                &trail.key("properties").key(name).key("type"),
                format!("must be `{kind}`"),
            );
        }
    }
}

fn check_root_metadata(metadata: &Value, trail: &Trail<'_>, faults: &mut Faults) {
    const RULE: &str =
        "a schema may describe only the `name` and `generateName` of the root's metadata";
    const FREE: [&str; 5] = ["type", "default", "properties", "example", "externalDocs"];
    for (keyword, _) in metadata
        .entries()
        .filter(|(keyword, _)| !FREE.contains(&keyword.as_str()))
    {
        faults.add_if(is_set(metadata, keyword), &trail.key(keyword), RULE);
    }
    for (name, _) in metadata["properties"].entries() {
        faults.add_if(
            name != "name" && name != "generateName",
            &trail.key("properties").key(name),
            RULE,
        );
    }
}

fn check_node(schema: &Value, trail: &Trail<'_>, faults: &mut Faults) {
    let mut refuse_if =
        |is_wrong, keyword, message| faults.add_if(is_wrong, &trail.key(keyword), message);
    let [keeps, is_embedded, is_union] =
        [KEEP, EMBEDDED, INT_OR_STRING].map(|keyword| schema[keyword] == true);
    let kind = schema["type"].text();
    let type_rule = "is required, unless `x-kubernetes-preserve-unknown-fields` or `x-kubernetes-int-or-string` is true";
    refuse_if(kind.is_empty() && !keeps && !is_union, "type", type_rule);
    refuse_if(
        kind == "array" && schema["items"].is_null(),
        "items",
        "is required for an array",
    );
    for keyword in [KEEP, EMBEDDED] {
        refuse_if(
            is_union && schema[keyword] == true,
            keyword,
            "cannot be set with `x-kubernetes-int-or-string`",
        );
    }
    if is_embedded {
        refuse_if(
            kind != "object",
            "type",
            "must be `object` for an embedded resource",
        );
        let has_entries = is_set(schema, "additionalProperties");
        refuse_if(
            has_entries,
            "additionalProperties",
            "is not allowed for an embedded resource",
        );
        let rule = "is required for an embedded resource that does not keep unknown fields";
        refuse_if(!keeps && schema["properties"].is_zero(), "properties", rule);
        check_envelope(schema, trail, faults);
    }
    check_own_pattern(schema, trail, faults);
    for (name, field) in schema["properties"].entries() {
        check_node(field, &trail.key("properties").key(name), faults);
    }
    for keyword in ["items", "additionalProperties"]
        .into_iter()
        .filter(|keyword| schema[keyword].is_object())
    {
        check_node(&schema[keyword], &trail.key(keyword), faults);
    }
    check_junctors(schema, trail, faults);
}

fn check_junctors(schema: &Value, trail: &Trail<'_>, faults: &mut Faults) {
    // The one way to name types in a junctor: on the node, or in its first `allOf` entry.
    let is_union = |holder: &Value| {
        holder["anyOf"].is_array()
            && holder["anyOf"] == json!([{"type": "integer"}, {"type": "string"}])
    };
    let unions = [schema, &schema["allOf"][0]]
        .into_iter()
        .filter(|holder| is_union(holder));
    let exempt: Vec<&Value> = unions.flat_map(|holder| holder["anyOf"].items()).collect();
    each_branch(schema, trail, |branch, trail| {
        check_branch(branch, &exempt, trail, faults)
    });
}

fn check_branch(branch: &Value, exempt: &[&Value], trail: &Trail<'_>, faults: &mut Faults) {
    const RULE: &str = "is not allowed inside `allOf`, `anyOf`, `oneOf` or `not`";
    if exempt.iter().any(|free| std::ptr::eq(*free, branch)) {
        return;
    }
    for keyword in OUTSIDE_JUNCTORS {
        faults.add_if(is_set(branch, keyword), &trail.key(keyword), RULE);
    }
    let others = &branch["additionalProperties"];
    faults.add_if(
        others.is_object() || *others == true,
        &trail.key("additionalProperties"),
        RULE,
    );
    check_own_pattern(branch, trail, faults);
    let properties = trail.key("properties");
    for (name, field) in branch["properties"].entries() {
        faults.add_if(name == "metadata", &properties.key(name), RULE);
        check_branch(field, exempt, &properties.key(name), faults);
    }
    if branch["items"].is_object() {
        check_branch(&branch["items"], exempt, &trail.key("items"), faults);
    }
    each_branch(branch, trail, |inner, trail| {
        check_branch(inner, exempt, trail, faults)
    });
}

fn check_own_pattern(schema: &Value, trail: &Trail<'_>, faults: &mut Faults) {
    if let Err(cause) = check_pattern(schema["pattern"].text()) {
        faults.add(
            &trail.key("pattern"),
            format!("is not a regular expression that Go can compile: {cause}"),
        );
    }
}

/// What a junctor on the root describes must be declared outside it too.
fn check_declared(branch: &Value, node: &Value, trail: &Trail<'_>, faults: &mut Faults) {
    if node.is_null() {
        return faults.add(
            trail,
            "must also be declared outside `allOf`, `anyOf`, `oneOf` and `not`",
        );
    }
    for (name, field) in branch["properties"].entries() {
        check_declared(
            field,
            &node["properties"][name],
            &trail.key("properties").key(name),
            faults,
        );
    }
    if branch["items"].is_object() {
        check_declared(
            &branch["items"],
            &node["items"],
            &trail.key("items"),
            faults,
        );
    }
    each_branch(branch, trail, |inner, trail| {
        check_declared(inner, node, trail, faults)
    });
}
