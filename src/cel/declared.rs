//! What a schema tells CEL about a value: its type, how its fields are spelt, and how large it can be.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

/// The size of the largest request, which bounds whatever a schema does not.
pub const REQUEST_BYTES: u64 = 3 << 20;

/// A field with such a name is written `__name__`, and from 1.31 also as it is.
const RESERVED_WORDS: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// Each word stands between two pairs of underscores for its sign.
const ESCAPES: [(&str, &str); 4] = [
    ("underscores", "__"),
    ("dot", "."),
    ("dash", "-"),
    ("slash", "/"),
];

#[derive(Debug)]
pub struct Declared {
    pub layout: Layout,
    /// The most characters, bytes, items or entries.
    pub most: u64,
    /// The length of its shortest JSON, which bounds how many fit in a request.
    pub least_bytes: u64,
}

#[derive(Debug)]
pub enum Layout {
    Bool,
    Int,
    Double,
    Text,
    /// Base64 text.
    Bytes,
    Duration,
    Date,
    DateTime,
    /// Its type is known only at run time, as that of an int-or-string is.
    Dyn,
    List(Arc<Declared>, ListIdentity),
    Map(Arc<Declared>),
    /// The fields, by their names in the data.
    Object(HashMap<String, Arc<Declared>>),
}

/// What makes two items of a list the same item, for `==` and `+`.
#[derive(Debug)]
pub enum ListIdentity {
    Position,
    Value,
    Keys(Vec<String>),
}

impl Declared {
    /// For a value whose cost is never estimated.
    pub fn unsized_as(layout: Layout) -> Arc<Self> {
        Arc::new(Self {
            layout,
            most: 0,
            least_bytes: 0,
        })
    }

    /// Whether it comes from a CRD, as opposed to being one of the server's own types.
    pub(super) fn is_from_schema(&self) -> bool {
        self.least_bytes > 0
    }

    /// What a list's items or a map's values are.
    pub(super) fn element(&self) -> Option<&Self> {
        match &self.layout {
            Layout::List(element, _) | Layout::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The field of an object that an expression means by this name.
    pub(super) fn field(&self, written: &str) -> Option<&Arc<Self>> {
        match &self.layout {
            Layout::Object(fields) => fields.get(unescaped(written)?.as_ref()),
            _ => None,
        }
    }

    /// As [`Self::field`]. The estimate of costs does not find a reserved word that is written as it is.
    pub(super) fn field_as_escaped(&self, written: &str) -> Option<&Self> {
        self.field(written)
            .filter(|_| !is_reserved(written))
            .map(Arc::as_ref)
    }

    /// What the data holds under a key, as the data spells it.
    pub(super) fn child(&self, key: &str) -> Option<&Self> {
        match &self.layout {
            Layout::Object(fields) => fields.get(key).map(Arc::as_ref),
            _ => self.element(),
        }
    }
}

pub fn is_reserved(word: &str) -> bool {
    RESERVED_WORDS.contains(&word)
}

/// A field's name as an expression writes it.
pub fn escaped(name: &str) -> String {
    ESCAPES.iter().fold(name.to_owned(), |text, (word, sign)| {
        text.replace(sign, &format!("__{word}__"))
    })
}

/// A field's name in the data. `None` if the written name has an escape that means nothing.
pub fn unescaped(written: &str) -> Option<Cow<'_, str>> {
    if !written.contains("__") {
        return Some(Cow::Borrowed(written));
    }
    let inner = written
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = inner.filter(|word| is_reserved(word)) {
        return Some(Cow::Borrowed(word));
    }
    let mut name = String::new();
    let mut rest = written;
    while let Some((before, after)) = rest.split_once("__") {
        name += before;
        // Of three underscores, the first is the name's own.
        let after = after
            .strip_prefix('_')
            .inspect(|_| name.push('_'))
            .unwrap_or(after);
        let (word, after_escape) = after.split_once("__")?;
        let (_, sign) = ESCAPES.iter().find(|(known, _)| *known == word)?;
        name += sign;
        rest = after_escape;
    }
    Some(Cow::Owned(name + rest))
}
