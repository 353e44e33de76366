//! Label selectors, from an object's field or from kubectl's `-l` syntax.

use std::str::FromStr;

use serde_json::Value;

use super::syntax;
use crate::object::ValueExt;

/// The default selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Requirement {
    key: String,
    /// The values that count as present; `None` if any does.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selector {
    /// From `{matchLabels, matchExpressions}`, or from a plain map as Services and ReplicationControllers have.
    pub fn from_field(field: &Value) -> Self {
        let is_plain = field.entries().all(|(_, value)| value.is_string());
        let labels = if is_plain {
            field
        } else {
            &field["matchLabels"]
        }
        .entries();
        let labels = labels.map(|(key, value)| Requirement {
            key: key.clone(),
            values: Some(vec![value.text().into()]),
            negated: false,
        });
        let expressions = field["matchExpressions"].items().iter().map(|expression| {
            let operator = expression["operator"].text();
            let values = expression["values"]
                .items()
                .iter()
                .map(|value| value.text().into());
            Requirement {
                key: expression["key"].text().into(),
                values: (!matches!(operator, "Exists" | "DoesNotExist")).then(|| values.collect()),
                negated: matches!(operator, "NotIn" | "DoesNotExist"),
            }
        });
        Self(labels.chain(expressions).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a map of labels or annotations satisfies it.
    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(
            |Requirement {
                 key,
                 values,
                 negated,
             }| {
                let counts = |value: &Value| {
                    values
                        .as_ref()
                        .is_none_or(|values| values.iter().any(|it| it == value.text()))
                };
                labels.get(key).is_some_and(counts) != *negated
            },
        )
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let terms = text.split(|character| {
            in_set = (in_set || character == '(') && character != ')';
            character == ',' && !in_set
        });
        let term = |term: &str| {
            requirement(term.trim()).map_err(|cause| format!("invalid selector `{text}`: {cause}"))
        };
        terms.map(term).collect::<Result<_, _>>().map(Self)
    }
}

fn requirement(term: &str) -> Result<Requirement, String> {
    let (key, values, negated) = if let Some((head, set)) = term.split_once('(') {
        let values = set
            .strip_suffix(')')
            .ok_or("a set of values must end with `)`")?
            .split(',')
            .collect();
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, operator @ ("in" | "notin")] => (key, Some(values), operator == "notin"),
            _ => return Err("a set is written `KEY in (A, B)` or `KEY notin (A, B)`".into()),
        }
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, Some(vec![value]), true)
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        (key, Some(vec![value]), false)
    } else {
        (
            term.strip_prefix('!').unwrap_or(term),
            None,
            term.starts_with('!'),
        )
    };
    let key = key.trim();
    syntax::qualified_name(key).map_err(|rule| format!("the key `{key}` {rule}"))?;
    let checked = |value: &str| {
        syntax::label_value(value.trim())
            .map(|()| value.trim().to_owned())
            .map_err(|rule| format!("the value `{value}` {rule}"))
    };
    let values = values
        .map(|values: Vec<&str>| values.into_iter().map(checked).collect())
        .transpose()?;
    Ok(Requirement {
        key: key.into(),
        values,
        negated,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Selector;

    #[test]
    fn kubectl_syntax_selects_as_kubectl_does() {
        let labels = json!({"app": "web", "tier": "front"});
        for (text, expected) in [
            ("app=web,tier==front", true),
            ("app!=web", false),
            ("zone!=a", true),
            ("tier in (back, front), !zone", true),
            ("tier notin (front)", false),
            ("zone", false),
        ] {
            assert_eq!(
                text.parse::<Selector>().unwrap().matches(&labels),
                expected,
                "{text}"
            );
        }
        for text in ["a=b,", "a in b", "a in (b", "a=b c", "=b"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }

    #[test]
    fn both_field_forms_are_read() {
        let expression =
            json!({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["db"]}]});
        assert!(Selector::from_field(&expression).matches(&json!({"app": "web"})));
        assert!(!Selector::from_field(&json!({"app": "db"})).matches(&json!({"app": "web"})));
    }
}
