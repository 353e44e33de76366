//! The schemas of a release's named types, as text. Each is compiled when it is first used, to keep start-up quick.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

use super::differences::Difference;
use super::openapi::Schema;
use crate::kube::gates::Features;
use crate::kube::pattern::Patterns;
use crate::object::ValueExt;

pub struct TypeTable {
    text: Cow<'static, str>,
    /// Sorted by type.
    differences: Vec<Difference>,
    /// Sorted by name.
    rows: Vec<TypeRow>,
    /// Those of the cluster whose types these are.
    pub features: Features,
}

struct TypeRow {
    name: Name,
    /// Empty for a type that only the differences have.
    json: Range<usize>,
    compiled: OnceLock<Box<Schema>>,
}

enum Name {
    InText(Range<usize>),
    OfDifference(&'static str),
}

impl Name {
    fn read<'t>(&self, text: &'t str) -> &'t str {
        match self {
            Self::InText(range) => &text[range.clone()],
            Self::OfDifference(name) => name,
        }
    }
}

impl TypeTable {
    /// Each line holds a type's name, a tab and its schema as JSON, and the lines are sorted.
    pub fn new(text: Cow<'static, str>, differences: Vec<Difference>, features: Features) -> Self {
        let row = |name, json| TypeRow {
            name,
            json,
            compiled: OnceLock::new(),
        };
        let mut rows = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            if let Some(tab) = text[start..end].find('\t') {
                rows.push(row(Name::InText(start..start + tab), start + tab + 1..end));
            }
            start = end + 1;
        }
        if !differences.is_empty() {
            rows.extend(
                differences
                    .iter()
                    .map(|difference| row(Name::OfDifference(difference.type_name), 0..0)),
            );
            // The sort is stable, so the row with the text is the one that stays.
            rows.sort_by_key(|row| row.name.read(&text));
            rows.dedup_by_key(|row| row.name.read(&text));
        }
        Self {
            text,
            differences,
            rows,
            features,
        }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.rows
            .binary_search_by_key(&name, |row| row.name.read(&self.text))
            .ok()
    }

    pub fn name(&self, index: usize) -> &str {
        self.rows[index].name.read(&self.text)
    }

    pub fn schema(&self, index: usize) -> &Schema {
        let compile = || Box::new(Schema::compile(&self.json(index), &Patterns::default()));
        self.rows[index].compiled.get_or_init(compile)
    }

    pub fn json(&self, index: usize) -> Value {
        let name = self.name(index);
        let mut json = match &self.text[self.rows[index].json.clone()] {
            "" => Value::Null,
            text => parse(text),
        };
        let first = self
            .differences
            .partition_point(|difference| difference.type_name < name);
        for difference in self.differences[first..]
            .iter()
            .take_while(|difference| difference.type_name == name)
        {
            amend(&mut json, difference);
        }
        json
    }
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("the table of types holds JSON")
}

fn amend(json: &mut Value, difference: &Difference) {
    let mut fields = match json.take_at("properties") {
        Some(Value::Object(fields)) => fields,
        _ => serde_json::Map::new(),
    };
    match (difference.field, difference.schema.map(parse)) {
        (None, keywords) => *json = keywords.unwrap_or_default(),
        (Some(field), Some(schema)) => drop(fields.insert(field.into(), schema)),
        (Some(field), None) => drop(fields.shift_remove(field)),
    }
    fields.sort_keys();
    json["properties"] = fields.into();
}
