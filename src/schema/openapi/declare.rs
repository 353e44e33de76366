//! What CEL sees of a schema. It follows `SchemaDeclType` in `k8s.io/apiserver/pkg/cel/common`.

use std::sync::Arc;

use foldhash::HashMap;

use super::compiled::{JsonType, ListType, Schema, SizeBounds, ValueBounds};
use crate::cel::{Declared, Layout, ListIdentity, REQUEST_BYTES};
use crate::object::ValueExt;

/// All of a request, but for a pair of quotes or brackets.
const UNBOUNDED_BYTES: u64 = REQUEST_BYTES - 2;
/// The longest that the server takes a duration or a date with a time to be.
const TIME_BYTES: u64 = 32;

/// A schema, with what its place adds to it.
#[derive(Clone, Copy)]
pub struct Placed<'s> {
    pub schema: &'s Schema,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It has `apiVersion`, `kind` and `metadata`, whatever it declares.
    Resource,
    /// It has `name` and `generateName`.
    Metadata,
    Plain,
}

impl<'s> Placed<'s> {
    pub fn root(schema: &'s Schema) -> Self {
        Self {
            schema,
            role: Role::Resource,
        }
    }

    fn below(schema: &'s Schema) -> Self {
        let role = if schema.is_embedded_resource {
            Role::Resource
        } else {
            Role::Plain
        };
        Self { schema, role }
    }

    /// A field, or an entry of a map.
    pub fn child(self, key: &str) -> Option<Self> {
        let schema = self.schema.child(key)?;
        if self.role == Role::Resource && key == "metadata" {
            return Some(Self {
                schema,
                role: Role::Metadata,
            });
        }
        Some(Self::below(schema))
    }

    pub fn item(self) -> Option<Self> {
        self.schema.items.as_deref().map(Self::below)
    }

    pub fn entry(self) -> Option<Self> {
        self.schema.entries().map(Self::below)
    }

    /// `None` if CEL cannot name such a value, as when it has no type.
    pub fn declared(self) -> Option<&'s Arc<Declared>> {
        let declared = self
            .schema
            .declared
            .get_or_init(|| self.declare().map(Arc::new));
        declared.as_ref()
    }

    fn bound(self, of: fn(&ValueBounds) -> SizeBounds) -> Option<u64> {
        let most = of(self.schema.bounds.as_ref()?).most?;
        Some(most.try_into().unwrap_or(0))
    }

    /// The server counts four bytes for each character.
    fn most_text_bytes(self) -> Option<u64> {
        Some(self.bound(|bounds| bounds.characters)?.saturating_mul(4))
    }

    fn declare(self) -> Option<Declared> {
        if self.schema.is_int_or_string {
            return Some(sized(
                Layout::Dyn,
                self.most_text_bytes().unwrap_or(UNBOUNDED_BYTES),
                1,
            ));
        }
        match self.schema.json_type? {
            JsonType::Boolean => Some(sized(Layout::Bool, 0, 4)),
            JsonType::Integer => Some(sized(Layout::Int, 0, 1)),
            JsonType::Number => Some(sized(Layout::Double, 0, 1)),
            JsonType::String => Some(self.declare_string()),
            JsonType::Array => self.declare_list(),
            JsonType::Object if self.entry().is_some() => self.declare_map(),
            JsonType::Object => Some(self.declare_object()),
        }
    }

    fn declare_string(self) -> Declared {
        match self
            .schema
            .format
            .as_ref()
            .map_or("", |format| format.name())
        {
            "byte" => sized(
                Layout::Bytes,
                self.bound(|bounds| bounds.characters)
                    .unwrap_or(UNBOUNDED_BYTES),
                2,
            ),
            "duration" => sized(Layout::Duration, TIME_BYTES, 3),
            "date" => sized(Layout::Date, 12, 12),
            "date-time" => sized(Layout::DateTime, TIME_BYTES, 21),
            _ => {
                let choices = self.schema.allowed.values().iter();
                let longest_choice = choices.map(|choice| choice.text().len() as u64).max();
                sized(
                    Layout::Text,
                    self.most_text_bytes()
                        .or(longest_choice)
                        .unwrap_or(UNBOUNDED_BYTES),
                    2,
                )
            }
        }
    }

    fn declare_list(self) -> Option<Declared> {
        let item = self.item()?.declared()?;
        let identity = match self.schema.list_type {
            Some(ListType::Set) => ListIdentity::Value,
            Some(ListType::Map) => ListIdentity::Keys(self.schema.list_map_keys.clone()),
            Some(ListType::Atomic) | None => ListIdentity::Position,
        };
        let fitting = UNBOUNDED_BYTES / (item.least_bytes + 1);
        let most = self.bound(|bounds| bounds.items).unwrap_or(fitting);
        Some(sized(Layout::List(Arc::clone(item), identity), most, 2))
    }

    fn declare_map(self) -> Option<Declared> {
        let value = self.entry()?.declared()?;
        // A key of two letters, with its quotes, a colon and a comma.
        let fitting = UNBOUNDED_BYTES / (value.least_bytes + 6);
        let most = self.bound(|bounds| bounds.fields).unwrap_or(fitting);
        Some(sized(Layout::Map(Arc::clone(value)), most, 2))
    }

    fn declare_object(self) -> Declared {
        let mut fields = HashMap::default();
        for name in self
            .schema
            .properties
            .iter()
            .flat_map(|declared| declared.keys())
        {
            if let Some(field) = self.child(name).and_then(Self::declared) {
                fields.insert(name.clone(), Arc::clone(field));
            }
        }
        self.add_envelope(&mut fields);

        let mut least_bytes = 2;
        for name in &self.schema.required {
            let has_default = self
                .schema
                .child(name)
                .is_some_and(|field| field.default.is_some());
            if let Some(field) = fields.get(name).filter(|_| !has_default) {
                least_bytes += name.len() as u64 + field.least_bytes + 4;
            }
        }
        sized(Layout::Object(fields), 0, least_bytes)
    }

    /// The bounds that a resource's schema sets on these fields count only if it declares every one of them.
    fn add_envelope(self, fields: &mut HashMap<String, Arc<Declared>>) {
        if self.role == Role::Metadata {
            for name in ["name", "generateName"] {
                fields.entry(name.into()).or_insert_with(any_text);
            }
        }
        if self.role == Role::Resource && !declares_whole_envelope(self.schema) {
            let names = ["name", "generateName"].map(|name| (name.to_owned(), any_text()));
            let metadata = sized(Layout::Object(names.into_iter().collect()), 0, 2);
            fields.insert("metadata".into(), Arc::new(metadata));
            fields.insert("apiVersion".into(), any_text());
            fields.insert("kind".into(), any_text());
        }
    }
}

fn declares_whole_envelope(resource: &Schema) -> bool {
    let has_both =
        |holder: &Schema, names: [&str; 2]| names.iter().all(|name| holder.child(name).is_some());
    let has_names = resource
        .child("metadata")
        .is_some_and(|metadata| has_both(metadata, ["name", "generateName"]));
    has_names && has_both(resource, ["apiVersion", "kind"])
}

fn sized(layout: Layout, most: u64, least_bytes: u64) -> Declared {
    Declared {
        layout,
        most,
        least_bytes,
    }
}

fn any_text() -> Arc<Declared> {
    Arc::new(sized(Layout::Text, UNBOUNDED_BYTES, 2))
}
