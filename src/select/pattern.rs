//! Paths that may match several fields.

use serde_json::Value;

use crate::object::ValueExt;

#[derive(Clone, Debug, PartialEq)]
pub enum Hop {
    /// A map key or, if it is a number, a list index.
    Key(String),
    /// Every entry or item.
    Each,
    /// Goes on only where all of these hold.
    Where(Vec<Test>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub path: Vec<String>,
    pub relation: Relation,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    StartsWith,
    EndsWith,
    Contains,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    hops: Vec<Hop>,
}

impl Test {
    pub fn holds(&self, value: &Value) -> bool {
        let mut found = value;
        for key in &self.path {
            found = &found[key];
        }
        match self.relation {
            Relation::Equal => *found == self.value,
            Relation::NotEqual => *found != self.value,
            Relation::StartsWith => found.text().starts_with(self.value.text()),
            Relation::EndsWith => found.text().ends_with(self.value.text()),
            Relation::Contains => found.text().contains(self.value.text()),
        }
    }
}

impl Pattern {
    /// A literal of plain keys, such as `spec.replicas`.
    pub fn of(dotted: &str) -> Self {
        let hops = dotted
            .split_terminator('.')
            .map(|key| Hop::Key(key.to_owned()));
        Self {
            hops: hops.collect(),
        }
    }

    /// RFC 6901, in which `*` also stands for every entry or item.
    pub fn from_pointer(pointer: &str) -> Result<Self, String> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(format!(
                "`{pointer}` is not a JSON pointer, which starts with `/`, as in /spec/replicas"
            ));
        }
        let mut hops = Vec::new();
        for token in pointer.split('/').skip(1) {
            let mut escapes = token.split('~').skip(1);
            if !escapes.all(|rest| rest.starts_with(['0', '1'])) {
                return Err(format!(
                    "in the JSON pointer `{pointer}`, write `~0` for `~` and `~1` for `/`"
                ));
            }
            hops.push(if token == "*" {
                Hop::Each
            } else {
                Hop::Key(token.replace("~1", "/").replace("~0", "~"))
            });
        }
        Ok(Self { hops })
    }

    #[must_use]
    pub fn key(self, key: &str) -> Self {
        self.then([Hop::Key(key.to_owned())])
    }

    #[must_use]
    pub fn then(mut self, hops: impl IntoIterator<Item = Hop>) -> Self {
        self.hops.extend(hops);
        self
    }

    /// Empty for the whole object.
    pub fn hops(&self) -> &[Hop] {
        &self.hops
    }

    /// Every value that it matches.
    pub fn find<'v>(&self, root: &'v Value) -> Vec<&'v Value> {
        let mut found = Vec::new();
        collect_matches(root, &self.hops, &mut found);
        found
    }
}

fn collect_matches<'v>(value: &'v Value, hops: &[Hop], found: &mut Vec<&'v Value>) {
    let Some((hop, rest)) = hops.split_first() else {
        return found.push(value);
    };
    match hop {
        Hop::Key(key) => {
            let child = match key.parse::<usize>() {
                Ok(index) if value.is_array() => value.get(index),
                _ => value.get(key),
            };
            if let Some(child) = child {
                collect_matches(child, rest, found);
            }
        }
        Hop::Each => {
            for child in value.children() {
                collect_matches(child, rest, found);
            }
        }
        Hop::Where(tests) => {
            if tests.iter().all(|test| test.holds(value)) {
                collect_matches(value, rest, found);
            }
        }
    }
}
