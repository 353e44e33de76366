//! Makes the nodes of a schema, those outside every junctor, structural without pruning what used to be stored.

use serde_json::{Value, json};

use super::keywords::{self, NEVER_VALID, OTHERS, as_schema};
use super::repair::{SchemaRepair, StructuralFlaw, UnknownFields};
use super::{extensions, junctors};
use crate::kube::formats;
use crate::kube::pattern::Patterns;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{self, INT_OR_STRING, KEEP};
use crate::upgrade::codes;
use crate::upgrade::edit::{MapExt, map_in};
use crate::upgrade::notes::Notes;

/// What the CRD says beside a schema that bears on its repair.
#[derive(Clone, Copy)]
pub struct VersionTraits {
    pub unknown: UnknownFields,
    pub has_status: bool,
}

/// Where a node stands, as far as that limits its repair.
#[derive(Clone, Copy)]
enum NodeRole<'k> {
    Free,
    /// An item of a set or map list, with the map's keys. Neither it nor they may be nullable.
    ListItem(&'k [Value]),
    ListKey,
    /// The root's `apiVersion`, `kind`, `metadata.name` or `metadata.generateName`.
    Identity,
}

impl NodeRole<'_> {
    /// The role of one property of a node that has this role.
    fn of_property(self, name: &str) -> NodeRole<'static> {
        match self {
            Self::ListItem(keys) if keys.iter().any(|key| key == name) => NodeRole::ListKey,
            _ => NodeRole::Free,
        }
    }
}

const NOT_WITH_STATUS: [&str; 8] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "enum",
    OTHERS,
    "minProperties",
    "maxProperties",
];
const METADATA_FLAW: &str = "`metadata` has more than rules for `name` and `generateName`";
const METADATA_RULE_LOST: &str =
    "removed: in `metadata`, v1 allows rules for `name` and `generateName` only";

pub fn repair(root: &mut Map, traits: VersionTraits, at: &FieldPath, notes: &mut Notes) {
    let mut repair = SchemaRepair {
        notes,
        unknown: traits.unknown,
        patterns: Patterns::default(),
        first_flaw: None,
        first_extension: None,
    };
    repair.root(root, traits, at);
    if let Some(StructuralFlaw { at, what }) = repair.first_flaw.take()
        && let Some(demand) = repair.demand_for_structure()
    {
        let message = format!("{what}, and {NEVER_VALID} that in a CRD with `{demand}`");
        repair.notes.refuse(codes::UNCONVERTIBLE_CRD, at, message);
    }
    // Whatever the repairs above do not cover must not come as a surprise at install time.
    let repaired = Value::Object(root.clone());
    for fault in openapi::check_schema(&repaired, traits.has_status, &repair.patterns) {
        let message = format!("v1 will refuse this: {}", fault.message());
        repair.notes.warn(
            codes::SCHEMA_NOT_REPAIRED,
            at.join(fault.path().segments()),
            message,
        );
    }
}

impl SchemaRepair<'_> {
    fn root(&mut self, root: &mut Map, traits: VersionTraits, at: &FieldPath) {
        if !root.field("type").is_zero() && root.field("type") != "object" {
            let message = "a resource is an object, so this schema refused every one";
            self.notes
                .refuse(codes::UNCONVERTIBLE_CRD, at.key("type"), message);
            return;
        }
        self.enter(root, at);
        self.refuse_misplaced_on_root(root, traits, at);
        if let Some(others) = root.take(OTHERS) {
            self.flaw(&at.key(OTHERS), "the root has `additionalProperties`");
            if others != true {
                let message = "removed: v1 has no rule for the root's undeclared fields";
                self.notes
                    .note(codes::SCHEMA_RULE_REMOVED, at.key(OTHERS), message);
            }
        }
        self.demand_type(root, "object", at);
        self.keep_unknown(root);
        for (name, field) in properties_of(root) {
            let at = at.key("properties").key(name);
            match name.as_str() {
                "metadata" => self.metadata(field, &at),
                "apiVersion" | "kind" => self.node(field, NodeRole::Identity, &at),
                _ => self.node(field, NodeRole::Free, &at),
            }
        }
        self.items(root, at);
        junctors::repair(self, root, junctors::JunctorLevel::Root, at);
        extensions::check(root, at, self.notes);
        self.default(root, NodeRole::Identity, at);
    }

    fn refuse_misplaced_on_root(&mut self, root: &Map, traits: VersionTraits, at: &FieldPath) {
        if root.field("nullable") == true {
            let message = format!("{NEVER_VALID} this on the root of a schema");
            self.notes
                .refuse(codes::UNCONVERTIBLE_CRD, at.key("nullable"), message);
        }
        if !traits.has_status {
            return;
        }
        for keyword in NOT_WITH_STATUS {
            if root.has(keyword) && *root.field(keyword) != json!([]) {
                let message = format!("{NEVER_VALID} this on the root beside a status subresource");
                self.notes
                    .refuse(codes::UNCONVERTIBLE_CRD, at.key(keyword), message);
            }
        }
    }

    /// The root's `metadata` may have rules for `name` and `generateName` only.
    fn metadata(&mut self, metadata: &mut Map, at: &FieldPath) {
        self.enter(metadata, at);
        self.demand_type(metadata, "object", at);
        self.default(metadata, NodeRole::Identity, at);
        let is_allowed_keyword = |keyword: &str| matches!(keyword, "type" | "properties");
        for (keyword, value) in metadata.iter() {
            if !is_allowed_keyword(keyword) {
                self.report_lost_metadata_keyword(keyword, value, at.key(keyword));
            }
        }
        metadata.retain(|keyword, _| is_allowed_keyword(keyword));

        let Some(fields) = map_in(metadata, "properties") else {
            return;
        };
        let is_allowed_field = |name: &str| matches!(name, "name" | "generateName");
        for (name, field) in fields.iter_mut() {
            let at = at.key("properties").key(name);
            if is_allowed_field(name)
                && let Some(field) = as_schema(field)
            {
                self.node(field, NodeRole::Identity, &at);
            } else {
                self.flaw(&at, METADATA_FLAW);
                self.notes
                    .note(codes::SCHEMA_RULE_REMOVED, at, METADATA_RULE_LOST);
            }
        }
        fields.retain(|name, _| is_allowed_field(name));
        if fields.is_empty() {
            metadata.take("properties");
        }
    }

    fn report_lost_metadata_keyword(&mut self, keyword: &str, value: &Value, at: FieldPath) {
        let was_structural = value.is_zero() || matches!(keyword, "example" | "externalDocs");
        if !was_structural {
            self.flaw(&at, METADATA_FLAW);
        }
        let was_rule = match keyword {
            "description" | "title" | "example" | "externalDocs" | "nullable" | KEEP => false,
            OTHERS => *value != true,
            _ => true,
        };
        if was_rule {
            self.notes
                .note(codes::SCHEMA_RULE_REMOVED, at, METADATA_RULE_LOST);
        }
    }

    fn node(&mut self, node: &mut Map, role: NodeRole<'_>, at: &FieldPath) {
        self.enter(node, at);
        extensions::check(node, at, self.notes);
        extensions::drop_unusable_list_type(node, at, self.notes);
        if matches!(role, NodeRole::Identity) {
            self.demand_type(node, "string", at);
        }
        self.settle_type(node, role, at);
        self.keep_unknown(node);
        for (name, field) in properties_of(node) {
            self.node(
                field,
                role.of_property(name),
                &at.key("properties").key(name),
            );
        }
        if let Some(others) = map_in(node, OTHERS) {
            self.node(others, NodeRole::Free, &at.key(OTHERS));
        }
        self.items(node, at);
        // A key may have lost the default that made it a usable key.
        extensions::drop_unusable_list_type(node, at, self.notes);
        junctors::repair(self, node, junctors::JunctorLevel::Field, at);
        self.default(node, role, at);
    }

    fn enter(&mut self, node: &mut Map, at: &FieldPath) {
        keywords::repair(node, at, self.notes);
        keywords::repair_type(node, at, self.notes);
        if self.first_extension.is_none() {
            self.first_extension = extensions::needing_structure(node);
        }
    }

    fn demand_type(&mut self, node: &mut Map, wanted: &'static str, at: &FieldPath) {
        if node.field("type") == wanted {
            return;
        }
        if node.has("type") || node.field(KEEP) != true {
            self.flaw(at, "this field lacks the type that Kubernetes gives it");
        }
        if node.has("type") {
            self.notes.note(
                codes::SCHEMA_TYPE_REPLACED,
                at.key("type"),
                format!("this type matched nothing; it is now `{wanted}`"),
            );
        }
        let first = node.keys().next().cloned().unwrap_or_default();
        node.set_before(&first, "type", wanted);
    }

    /// No type is inferred from `properties` or `items`: scalars and null were valid there too.
    fn settle_type(&mut self, node: &mut Map, role: NodeRole<'_>, at: &FieldPath) {
        if node.field("type") == "array" && !node.has("items") {
            self.flaw(at, "this array has no `items`");
            node.set_after("type", "items", Map::new());
        }
        if node.has("type") || node.field(INT_OR_STRING) == true {
            return;
        }
        if node.field(KEEP) != true {
            self.flaw(at, "this field has no type");
        }
        if self.unknown == UnknownFields::Pruned {
            return;
        }
        if junctors::spell_int_or_string(node) {
            node.take(KEEP);
            node.insert(INT_OR_STRING.into(), true.into());
        } else {
            node.insert(KEEP.into(), true.into());
        }
        if matches!(role, NodeRole::Free) {
            node.insert("nullable".into(), true.into());
        }
    }

    /// Pruning starts afresh in every declared field, so each object has to opt out for itself.
    fn keep_unknown(&self, node: &mut Map) {
        if self.unknown == UnknownFields::Pruned {
            return;
        }
        // The server lets a list pass for a string of a format that it knows, and would prune the objects in that list.
        if node.field("type") == "string" && formats::is_known(node.field("format").text()) {
            node.insert(KEEP.into(), true.into());
        }
        // `true` keeps the keys, but v1 empties the objects under them.
        if node.field(OTHERS) == true {
            node.take(OTHERS);
        }
        if node.field("type") == "object" && !node.has(OTHERS) {
            node.set_after("type", KEEP, true);
        }
    }

    fn items(&mut self, node: &mut Map, at: &FieldPath) {
        let keys = extensions::item_keys(node);
        if let Some(items) = map_in(node, "items") {
            let role = keys.as_deref().map_or(NodeRole::Free, NodeRole::ListItem);
            self.node(items, role, &at.key("items"));
        }
    }

    /// v1beta1 refused every default on create, so none has ever acted.
    fn default(&mut self, node: &mut Map, role: NodeRole<'_>, at: &FieldPath) {
        let Some(default) = node.get("default") else {
            return;
        };
        let fault = match role {
            NodeRole::Identity => {
                Some("v1 allows no default for a resource's root, type or metadata".to_owned())
            }
            _ => default_fault(default, node, &self.patterns),
        };
        match fault {
            Some(fault) => {
                node.take("default");
                self.notes.note(
                    codes::SCHEMA_DEFAULT_REMOVED,
                    at.key("default"),
                    format!("removed: {fault}"),
                );
            }
            None => self.notes.note(
                codes::SCHEMA_DEFAULT_ACTS,
                at.key("default"),
                "this default now acts, also on stored resources when they are read",
            ),
        }
    }
}

/// Why v1 would refuse a node's default, if it would.
fn default_fault(default: &Value, node: &Map, patterns: &Patterns) -> Option<String> {
    let schema = Value::Object(node.clone());
    let mut faults = openapi::check_value(default, &schema, patterns);
    faults.extend(openapi::undeclared_fields(default, &schema, false));
    let headline = faults.first()?.headline();
    Some(format!(
        "v1 refuses a default that breaks its own schema ({headline})"
    ))
}

/// The schema of each property that a node declares, with its name.
fn properties_of(node: &mut Map) -> impl Iterator<Item = (&String, &mut Map)> {
    let fields = map_in(node, "properties").into_iter().flatten();
    fields.filter_map(|(name, field)| Some((name, as_schema(field)?)))
}
