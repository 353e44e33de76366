//! Reads data into any config type. serde stops at its first error, so only then is the type's schema built, to find
//! the others.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::check::Nulls;
use super::strict::Strict;
use super::{check, codes, schema};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, Severity};
use crate::object::{Object, Origin};
use crate::path::{FieldPath, Segment};

/// Each error that only serde can find costs another pass over the data.
const MOST_PASSES: usize = 50;

/// `value` as a `T`, or a located error for each of its problems. `origin` is where `value` stands.
pub fn decode<T: DeserializeOwned + JsonSchema>(
    value: &Value,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Result<T, Failed> {
    let mut problems = Diagnostics::default();
    let decoded = salvage(value, origin, &mut problems);
    let verdict = problems.check();
    diagnostics.extend(problems);
    verdict?;
    decoded
}

/// Like [`decode`], but after reporting errors it returns what could be read, so that later checks can run too.
pub fn salvage<T: DeserializeOwned + JsonSchema>(
    value: &Value,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Result<T, Failed> {
    if let Ok(decoded) = T::deserialize(Strict(value)) {
        return Ok(decoded);
    }
    let mut value = value.clone();
    let problems = check::mend(&mut value, &schema::of::<T>(), Nulls::Drop);
    let mut faulted = Vec::new();
    for problem in problems {
        report_once(problem.located(origin), origin, diagnostics);
        faulted.push(problem.path);
    }
    for _ in 0..MOST_PASSES {
        let error = match serde_path_to_error::deserialize(Strict(&value)) {
            Ok(decoded) => return Ok(decoded),
            Err(error) => error,
        };
        let path = field_path(error.path());
        let is_reported = faulted.iter().any(|earlier| earlier.below(&path).is_some());
        if !is_reported {
            let problem = origin.error(codes::INVALID_VALUE, &path, without_value(error.inner()));
            report_once(problem, origin, diagnostics);
        }
        // List items stay, since removing one would move the places of the others.
        path.take_key_from(&mut value).ok_or(Failed)?;
        faulted.push(path);
    }
    Err(Failed)
}

/// A fault in an App's defaults turns up in each part that they were merged under.
fn report_once(problem: Diagnostic, origin: &Origin, diagnostics: &mut Diagnostics) {
    if !origin.is_merged() || !diagnostics.as_slice().contains(&problem) {
        diagnostics.push(problem);
    }
}

/// serde quotes what it could not read, which may be a secret. The place says enough, so only the rest is kept.
fn without_value(error: &serde_json::Error) -> String {
    const QUOTING: [&str; 4] = [
        "invalid type: ",
        "invalid value: ",
        "unknown variant ",
        "unknown field ",
    ];
    let message = error.to_string();
    let Some(opening) = QUOTING
        .iter()
        .find(|opening| message.starts_with(**opening))
    else {
        return message;
    };
    let problem = opening.trim_end_matches([':', ' ']);
    match message.rsplit_once(", expected ") {
        Some((_, expected)) => format!("{problem}, expected {expected}"),
        None => problem.to_owned(),
    }
}

fn field_path(path: &serde_path_to_error::Path) -> FieldPath {
    use serde_path_to_error::Segment::{Enum, Map, Seq, Unknown};
    let segment = |segment: &serde_path_to_error::Segment| match segment {
        Seq { index } => Some(Segment::Index(*index)),
        Map { key } | Enum { variant: key } => Some(Segment::Key(key.clone())),
        Unknown => None,
    };
    path.iter().map_while(segment).collect()
}

/// A key of a config, for messages about it and about what is made from it.
#[derive(Clone, Debug)]
pub struct ConfigPlace<'o> {
    config: &'o Origin,
    path: FieldPath,
}

impl<'o> ConfigPlace<'o> {
    pub fn root(config: &'o Origin) -> Self {
        Self {
            config,
            path: FieldPath::root(),
        }
    }

    /// Below this place, by a literal such as `spec.operator`.
    #[must_use]
    pub fn at(&self, dotted: &str) -> Self {
        Self {
            config: self.config,
            path: self.path.keys(dotted),
        }
    }

    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        Self {
            config: self.config,
            path: self.path.key(key),
        }
    }

    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        Self {
            config: self.config,
            path: self.path.index(index),
        }
    }

    /// The items of the list at this place, each with its own.
    pub fn each<'i, T>(
        &self,
        items: &'i [T],
    ) -> impl Iterator<Item = (&'i T, Self)> + use<'i, 'o, T> {
        let list = self.clone();
        items
            .iter()
            .enumerate()
            .map(move |(index, item)| (item, list.index(index)))
    }

    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    pub fn origin(&self) -> Origin {
        self.config.inside(&self.path)
    }

    /// Whether the key is written with nothing after it.
    pub fn is_blank(&self) -> bool {
        self.config.is_blank(&self.path)
    }

    /// Those of the objects that were made from this key, or from one below it.
    pub fn made_among<'m>(
        &self,
        objects: &'m [Object],
    ) -> impl Iterator<Item = &'m Object> + use<'m> {
        let key = self.origin();
        objects
            .iter()
            .filter(move |object| object.origin().base().below(key.base()).is_some())
    }

    /// The name of the config's input, from which its relative paths start.
    pub fn file(&self) -> &'o str {
        self.config
            .document()
            .map_or("", |document| document.input().name())
    }

    pub fn diagnostic(
        &self,
        code: Code,
        severity: Severity,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.config.diagnostic(code, severity, &self.path, message)
    }

    pub fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Error, message)
    }

    pub fn warning(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Warning, message)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Deserialize)]
    enum Colour {
        Red,
    }

    #[test]
    fn serdes_messages_lose_the_value_that_they_quote() {
        let secret = json!("hunter2, expected more");
        let wrong_type = u8::deserialize(Strict(&secret)).unwrap_err();
        assert_eq!(without_value(&wrong_type), "invalid type, expected u8");
        let unknown = Colour::deserialize(Strict(&secret)).unwrap_err();
        assert_eq!(without_value(&unknown), "unknown variant, expected `Red`");
    }
}
