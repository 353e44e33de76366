//! Generates, from the server's own OpenAPI document, an object that sets every field of a kind.

use serde_json::{Map, Value, json};

/// The text of every generated string and map key. No valid base object holds it.
pub const WORD: &str = "probe";
const NUMBER: i64 = 7777;
/// The server records no owner for the rest of an object's own metadata.
const OWNED_METADATA: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// One step from an object's root towards a field.
#[derive(Clone)]
pub enum Hop {
    Field(String),
    /// An item of a keyed list, with the values of its keys.
    Item(Map<String, Value>),
    /// An item of a set.
    Member(Value),
}

impl Hop {
    /// Its name in a `fieldsV1` tree.
    pub fn element(&self) -> String {
        match self {
            Self::Field(name) => format!("f:{name}"),
            Self::Item(keys) => format!("k:{}", Value::Object(keys.clone())),
            Self::Member(value) => format!("v:{value}"),
        }
    }

    /// Its spelling in the server's list of conflicts.
    fn spelling(&self) -> String {
        match self {
            Self::Field(name) => format!(".{name}"),
            Self::Item(keys) => {
                let pairs: Vec<String> = keys
                    .iter()
                    .map(|(key, value)| format!("{key}={value}"))
                    .collect();
                format!("[{}]", pairs.join(","))
            }
            Self::Member(value) => format!("[={value}]"),
        }
    }
}

/// A struct, map or list in the generated object.
pub struct Site {
    pub route: Vec<Hop>,
    /// Set for a list.
    pub item: Option<SampleItem>,
}

pub struct SampleItem {
    pub value: Value,
    /// How the item is named if the list has the keys that OpenAPI suggests.
    pub hop: Hop,
}

impl Site {
    /// The path as the server spells it in a conflict.
    pub fn path(&self) -> String {
        self.route.iter().map(Hop::spelling).collect()
    }
}

pub struct Probe {
    pub object: Value,
    /// A `fieldsV1` tree of the object's leaves alone, as if nothing were atomic.
    pub leaves: Value,
    pub sites: Vec<Site>,
}

impl Probe {
    /// Every generated value differs from the one in `base`, so that applying it conflicts with its owner.
    pub fn of(type_name: &str, schemas: &Value, base: &Value) -> Self {
        let mut generator = Generator {
            schemas,
            open_types: Vec::new(),
            route: Vec::new(),
            sites: Vec::new(),
        };
        let Sample { mut value, leaves } = generator.fields(&schemas[type_name], base);
        value["apiVersion"] = base["apiVersion"].clone();
        value["kind"] = base["kind"].clone();
        for field in ["name", "namespace"] {
            if let Some(text) = base["metadata"].get(field) {
                value["metadata"][field] = text.clone();
            }
        }
        Self {
            object: value,
            leaves,
            sites: generator.sites,
        }
    }
}

struct Sample {
    value: Value,
    leaves: Value,
}

impl Sample {
    fn leaf(value: Value) -> Self {
        let leaves = json!({});
        Self { value, leaves }
    }
}

struct Generator<'s> {
    schemas: &'s Value,
    /// The types that enclose the current field, since a type may hold itself.
    open_types: Vec<&'s str>,
    route: Vec<Hop>,
    sites: Vec<Site>,
}

fn referred_type(schema: &Value) -> Option<&str> {
    let holder = schema["allOf"].get(0).unwrap_or(schema);
    holder["$ref"].as_str()?.rsplit('/').next()
}

fn scalar(schema: &Value, base: &Value) -> Option<Value> {
    match schema["type"].as_str() {
        Some("string") => Some(WORD.into()),
        Some("integer" | "number") => Some(NUMBER.into()),
        Some("boolean") => Some((*base != true).into()),
        // This is a quantity, or an integer or string.
        None if schema["oneOf"].is_array() => Some(NUMBER.to_string().into()),
        _ => None,
    }
}

impl<'s> Generator<'s> {
    fn resolved(&self, schema: &'s Value) -> &'s Value {
        referred_type(schema).map_or(schema, |name| &self.schemas[name])
    }

    fn sample_at(&mut self, hop: Hop, schema: &'s Value, base: &Value) -> Sample {
        self.route.push(hop);
        let sample = self.sample(schema, base);
        self.route.pop();
        sample
    }

    fn sample(&mut self, schema: &'s Value, base: &Value) -> Sample {
        if let Some(name) = referred_type(schema) {
            if self.open_types.contains(&name) {
                return Sample::leaf(json!({}));
            }
            self.open_types.push(name);
            let sample = self.sample(&self.schemas[name], base);
            self.open_types.pop();
            return sample;
        }
        if let Some(value) = scalar(schema, base) {
            return Sample::leaf(value);
        }
        if schema["type"] == "array" {
            return self.list(schema);
        }
        self.record(None);
        if schema["properties"].is_object() {
            return self.fields(schema, base);
        }
        let hop = Hop::Field(WORD.into());
        let entry = match schema.get("additionalProperties") {
            Some(values) => self.sample_at(hop.clone(), values, &Value::Null),
            None => Sample::leaf(WORD.into()),
        };
        Sample {
            value: json!({WORD: entry.value}),
            leaves: json!({hop.element(): entry.leaves}),
        }
    }

    fn record(&mut self, item: Option<SampleItem>) {
        let route = self.route.clone();
        self.sites.push(Site { route, item });
    }

    /// No write to an object changes its `status`, so dryrig never merges one.
    fn is_generated(&self, field: &str) -> bool {
        match &self.route[..] {
            [] => !["apiVersion", "kind", "status"].contains(&field),
            [Hop::Field(parent)] if parent == "metadata" => OWNED_METADATA.contains(&field),
            _ => true,
        }
    }

    fn fields(&mut self, schema: &'s Value, base: &Value) -> Sample {
        let mut sample = Sample::leaf(json!({}));
        for (name, field) in schema["properties"].as_object().unwrap() {
            if self.is_generated(name) {
                let hop = Hop::Field(name.clone());
                let child = self.sample_at(hop.clone(), field, &base[name]);
                sample.value[name] = child.value;
                sample.leaves[hop.element()] = child.leaves;
            }
        }
        sample
    }

    fn list(&mut self, schema: &'s Value) -> Sample {
        let hop = self.item_hop(schema);
        let item = self.sample_at(hop.clone(), &schema["items"], &Value::Null);
        let sample = Sample {
            value: json!([item.value]),
            leaves: json!({hop.element(): item.leaves}),
        };
        self.record(Some(SampleItem {
            value: item.value,
            hop,
        }));
        sample
    }

    /// A wrong guess at the keys draws no conflict, and so cannot pass for the server's verdict.
    fn item_hop(&self, list: &'s Value) -> Hop {
        let item = self.resolved(&list["items"]);
        if let Some(value) = scalar(item, &Value::Null) {
            return Hop::Member(value);
        }
        let mut names: Vec<&str> = match list["x-kubernetes-list-map-keys"].as_array() {
            Some(keys) => keys.iter().filter_map(Value::as_str).collect(),
            None => vec![
                list["x-kubernetes-patch-merge-key"]
                    .as_str()
                    .unwrap_or(WORD),
            ],
        };
        names.sort_unstable();
        let mut keys = Map::new();
        for name in names {
            let value = scalar(self.resolved(&item["properties"][name]), &Value::Null);
            keys.insert(name.into(), value.unwrap_or(WORD.into()));
        }
        Hop::Item(keys)
    }
}
