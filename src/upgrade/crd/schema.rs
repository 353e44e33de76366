//! Makes the nodes of a schema, those outside every junctor, structural without pruning what used to be stored.

use serde_json::{Value, json};

use super::keywords::{self, NEVER_VALID, OTHERS, as_schema};
use super::{extensions, junctors};
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{self, INT_OR_STRING, KEEP, Patterns};
use crate::upgrade::edit::{MapExt, map_in};
use crate::upgrade::notes::Notes;

/// What the v1beta1 CRD did with fields that its schema does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    Kept,
    Pruned,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub unknown: Unknown,
    pub has_status: bool,
}

/// Where a node stands, as far as that limits its repair.
#[derive(Clone, Copy)]
enum Place<'k> {
    Free,
    /// An item of a set or map list, with the map's keys. Neither it nor they may be nullable.
    ListItem(&'k [Value]),
    ListKey,
    /// The root's `apiVersion`, `kind`, `metadata.name` or `metadata.generateName`.
    Identity,
}

pub struct Repair<'n> {
    pub notes: &'n mut Notes,
    unknown: Unknown,
    patterns: Patterns,
    /// The first thing that kept the input from being structural.
    flaw: Option<(FieldPath, &'static str)>,
    /// The first extension that the input used, which only a structural schema may.
    extension: Option<&'static str>,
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
const PROSE: [&str; 4] = ["description", "title", "example", "externalDocs"];

pub fn repair(root: &mut Map, rules: Rules, at: &FieldPath, notes: &mut Notes) {
    let mut repair = Repair {
        notes,
        unknown: rules.unknown,
        patterns: Patterns::default(),
        flaw: None,
        extension: None,
    };
    repair.root(root, rules.has_status, at);
    let demand = if rules.unknown == Unknown::Pruned {
        Some("preserveUnknownFields: false")
    } else {
        repair.extension
    };
    let Repair { flaw, patterns, .. } = repair;
    if let (Some((path, flaw)), Some(demand)) = (flaw, demand) {
        notes.refuse(
            path,
            format!("{flaw}, and {NEVER_VALID} that in a CRD with `{demand}`"),
        );
    }
    // Whatever the repairs above do not cover must not come as a surprise at install time.
    for fault in openapi::check_schema(&root.clone().into(), rules.has_status, &patterns) {
        notes.warn(
            at.join(fault.path().segments()),
            format!("v1 will refuse this: {}", fault.message()),
        );
    }
}

impl Repair<'_> {
    /// Records that the input was not structural.
    pub fn flaw(&mut self, at: &FieldPath, what: &'static str) {
        self.flaw.get_or_insert_with(|| (at.clone(), what));
    }

    fn root(&mut self, root: &mut Map, has_status: bool, at: &FieldPath) {
        if !root.field("type").is_zero() && root.field("type") != "object" {
            return self.notes.refuse(
                at.key("type"),
                "a resource is an object, so this schema refused every one",
            );
        }
        self.enter(root, at);
        if root.field("nullable") == true {
            self.notes.refuse(
                at.key("nullable"),
                format!("{NEVER_VALID} this on the root of a schema"),
            );
        }
        let is_set = |keyword: &&str| root.has(keyword) && root.field(keyword) != &json!([]);
        for keyword in NOT_WITH_STATUS
            .into_iter()
            .filter(|keyword| has_status && is_set(keyword))
        {
            self.notes.refuse(
                at.key(keyword),
                format!("{NEVER_VALID} this on the root beside a status subresource"),
            );
        }
        if let Some(others) = root.take(OTHERS) {
            self.flaw(&at.key(OTHERS), "the root has `additionalProperties`");
            if others != true {
                self.notes.note(
                    at.key(OTHERS),
                    "removed: v1 has no rule for the root's undeclared fields",
                );
            }
        }
        self.demand_type(root, "object", at);
        self.keep_unknown(root);
        for (name, field) in map_in(root, "properties").into_iter().flatten() {
            let (at, Some(field)) = (at.key("properties").key(name), as_schema(field)) else {
                continue;
            };
            match name.as_str() {
                "metadata" => self.metadata(field, &at),
                "apiVersion" | "kind" => self.node(field, Place::Identity, &at),
                _ => self.node(field, Place::Free, &at),
            }
        }
        self.items(root, at);
        junctors::repair(self, root, junctors::Level::Root, at);
        extensions::check(root, at, self.notes);
        self.default(root, Place::Identity, at);
    }

    /// The root's `metadata` may have rules for `name` and `generateName` only.
    fn metadata(&mut self, metadata: &mut Map, at: &FieldPath) {
        const LOST: &str =
            "removed: in `metadata`, v1 allows rules for `name` and `generateName` only";
        self.enter(metadata, at);
        self.demand_type(metadata, "object", at);
        self.default(metadata, Place::Identity, at);
        metadata.retain(|keyword, value| {
            let is_allowed = keyword == "type" || keyword == "properties";
            let is_prose = PROSE.contains(&keyword.as_str());
            if !is_allowed
                && !value.is_zero()
                && (!is_prose || keyword == "description" || keyword == "title")
            {
                self.flaw(
                    &at.key(keyword),
                    "`metadata` has more than rules for `name` and `generateName`",
                );
            }
            let is_rule = !(is_prose
                || keyword == KEEP
                || keyword == "nullable"
                || (keyword == OTHERS && value == true));
            if !is_allowed && is_rule {
                self.notes.note(at.key(keyword), LOST);
            }
            is_allowed
        });
        let Some(fields) = map_in(metadata, "properties") else {
            return;
        };
        fields.retain(|name, field| {
            let (at, is_allowed) = (
                at.key("properties").key(name),
                name == "name" || name == "generateName",
            );
            match as_schema(field).filter(|_| is_allowed) {
                Some(field) => self.node(field, Place::Identity, &at),
                None => {
                    self.flaw(
                        &at,
                        "`metadata` has more than rules for `name` and `generateName`",
                    );
                    self.notes.note(at, LOST);
                }
            }
            is_allowed
        });
        if fields.is_empty() {
            metadata.take("properties");
        }
    }

    fn node(&mut self, node: &mut Map, place: Place<'_>, at: &FieldPath) {
        self.enter(node, at);
        extensions::check(node, at, self.notes);
        extensions::drop_unusable_list_type(node, at, self.notes);
        if matches!(place, Place::Identity) {
            self.demand_type(node, "string", at);
        }
        self.settle_type(node, place, at);
        self.keep_unknown(node);
        let keys = if let Place::ListItem(keys) = place {
            keys
        } else {
            &[]
        };
        for (name, field) in map_in(node, "properties").into_iter().flatten() {
            let place = if keys.iter().any(|key| key == name) {
                Place::ListKey
            } else {
                Place::Free
            };
            as_schema(field)
                .into_iter()
                .for_each(|field| self.node(field, place, &at.key("properties").key(name)));
        }
        if let Some(others) = map_in(node, OTHERS) {
            self.node(others, Place::Free, &at.key(OTHERS));
        }
        self.items(node, at);
        // A key may have lost the default that made it a usable key.
        extensions::drop_unusable_list_type(node, at, self.notes);
        junctors::repair(self, node, junctors::Level::Field, at);
        self.default(node, place, at);
    }

    fn enter(&mut self, node: &mut Map, at: &FieldPath) {
        keywords::repair(node, at, self.notes);
        keywords::repair_type(node, at, self.notes);
        self.extension = self
            .extension
            .or_else(|| extensions::needing_structure(node));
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
                at.key("type"),
                format!("this type matched nothing; it is now `{wanted}`"),
            );
        }
        let first = node.keys().next().cloned().unwrap_or_default();
        node.set_before(&first, "type", wanted);
    }

    /// No type is inferred from `properties` or `items`: scalars and null were valid there too.
    fn settle_type(&mut self, node: &mut Map, place: Place<'_>, at: &FieldPath) {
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
        if self.unknown == Unknown::Pruned {
            return;
        }
        if junctors::spell_int_or_string(node) {
            node.take(KEEP);
            node.insert(INT_OR_STRING.into(), true.into());
        } else {
            node.insert(KEEP.into(), true.into());
        }
        if matches!(place, Place::Free) {
            node.insert("nullable".into(), true.into());
        }
    }

    /// Pruning starts afresh in every declared field, so each object has to opt out for itself.
    fn keep_unknown(&self, node: &mut Map) {
        if self.unknown == Unknown::Pruned {
            return;
        }
        // The server lets a list pass for a string of a format that it knows, and would prune the objects in that list.
        if node.field("type") == "string" && openapi::formats::is_known(node.field("format").text())
        {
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
            self.node(
                items,
                keys.as_deref().map_or(Place::Free, Place::ListItem),
                &at.key("items"),
            );
        }
    }

    /// v1beta1 refused every default on create, so none has ever acted.
    fn default(&mut self, node: &mut Map, place: Place<'_>, at: &FieldPath) {
        let Some(default) = node.get("default") else {
            return;
        };
        let fault = match place {
            Place::Identity => {
                Some("v1 allows no default for a resource's root, type or metadata".to_owned())
            }
            _ => default_fault(default, node, &self.patterns),
        };
        match fault {
            Some(fault) => {
                node.take("default");
                self.notes
                    .note(at.key("default"), format!("removed: {fault}"));
            }
            None => self.notes.note(
                at.key("default"),
                "this default now acts, also on stored resources when they are read",
            ),
        }
    }
}

/// Why v1 would refuse a node's default, if it would.
fn default_fault(default: &Value, node: &Map, patterns: &Patterns) -> Option<String> {
    let schema = Value::Object(node.clone());
    let faults = [
        openapi::check_value(default, &schema, patterns),
        openapi::undeclared_fields(default, &schema, false),
    ];
    faults.concat().first().map(|fault| {
        format!(
            "v1 refuses a default that breaks its own schema ({})",
            fault.headline()
        )
    })
}
