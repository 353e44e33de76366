//! The schemas of a release's named types, as text. Each is compiled when it is first used, to keep start-up quick.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::openapi::Schema;
use crate::kube::pattern::Patterns;

pub struct TypeTable {
    text: Cow<'static, str>,
    /// Sorted by name.
    rows: Vec<TypeRow>,
}

struct TypeRow {
    name: Range<usize>,
    json: Range<usize>,
    compiled: OnceLock<Box<Schema>>,
}

impl TypeTable {
    /// Each line holds a type's name, a tab and its schema as JSON, and the lines are sorted.
    pub fn new(text: Cow<'static, str>) -> Self {
        let mut rows = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            if let Some(tab) = text[start..end].find('\t') {
                rows.push(TypeRow {
                    name: start..start + tab,
                    json: start + tab + 1..end,
                    compiled: OnceLock::new(),
                });
            }
            start = end + 1;
        }
        Self { text, rows }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.rows
            .binary_search_by_key(&name, |row| &self.text[row.name.clone()])
            .ok()
    }

    pub fn name(&self, index: usize) -> &str {
        &self.text[self.rows[index].name.clone()]
    }

    pub fn schema(&self, index: usize) -> &Schema {
        let row = &self.rows[index];
        row.compiled.get_or_init(|| {
            let json = serde_json::from_str(&self.text[row.json.clone()])
                .expect("the table of types holds JSON");
            Box::new(Schema::compile(&json, &Patterns::default()))
        })
    }
}
