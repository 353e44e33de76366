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
pub struct Pattern(pub Vec<Hop>);

impl Test {
    pub fn holds(&self, value: &Value) -> bool {
        let found = self.path.iter().fold(value, |value, key| &value[key]);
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
        dotted
            .split_terminator('.')
            .fold(Self::default(), Self::key)
    }

    pub fn key(mut self, key: &str) -> Self {
        self.0.push(Hop::Key(key.to_owned()));
        self
    }

    /// RFC 6901, in which `*` also stands for every entry or item.
    pub fn from_pointer(pointer: &str) -> Result<Self, String> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(format!(
                "`{pointer}` is not a JSON pointer, which starts with `/`, as in /spec/replicas"
            ));
        }
        let step = |token: &str| match token {
            "*" => Ok(Hop::Each),
            _ if token
                .split('~')
                .skip(1)
                .all(|rest| rest.starts_with(['0', '1'])) =>
            {
                Ok(Hop::Key(token.replace("~1", "/").replace("~0", "~")))
            }
            _ => Err(format!(
                "in the JSON pointer `{pointer}`, write `~0` for `~` and `~1` for `/`"
            )),
        };
        pointer
            .split('/')
            .skip(1)
            .map(step)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Every value that it matches.
    pub fn find<'v>(&self, root: &'v Value) -> Vec<&'v Value> {
        self.0.iter().fold(vec![root], |values, step| match step {
            Hop::Key(key) => values
                .into_iter()
                .filter_map(|value| {
                    value
                        .get(key)
                        .or_else(|| value.get(key.parse::<usize>().ok()?))
                })
                .collect(),
            Hop::Each => values
                .into_iter()
                .flat_map(|value| {
                    value
                        .items()
                        .iter()
                        .chain(value.entries().map(|(_, child)| child))
                })
                .collect(),
            Hop::Where(tests) => values
                .into_iter()
                .filter(|value| tests.iter().all(|test| test.holds(value)))
                .collect(),
        })
    }
}
