//! Label selectors, from an object's field or from kubectl's `-l` syntax.

use std::str::FromStr;

use serde_json::Value;

use super::syntax;
use crate::data::View;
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

/// A label that must have one of these values.
pub struct RequiredLabel<'s> {
    pub key: &'s str,
    pub values: &'s [String],
}

impl Selector {
    /// Refuses an empty selector: an empty variable in a script must not pick every live object.
    pub fn parse_narrowing(text: &str) -> Result<Self, String> {
        let selector: Self = text.parse()?;
        if selector.is_empty() {
            return Err("the selector is empty".into());
        }
        Ok(selector)
    }

    /// From `{matchLabels, matchExpressions}`, or from a plain map as Services and ReplicationControllers have.
    pub fn from_field(field: &Value) -> Self {
        let is_plain = field.entries().all(|(_, value)| value.is_string());
        let labels = if is_plain {
            field
        } else {
            &field["matchLabels"]
        };
        let mut requirements = Vec::new();
        for (key, value) in labels.entries() {
            requirements.push(Requirement {
                key: key.clone(),
                values: Some(vec![value.text().into()]),
                negated: false,
            });
        }
        for expression in field["matchExpressions"].items() {
            requirements.push(Requirement::from_expression(expression));
        }
        Self(requirements)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a map of labels or annotations satisfies it.
    pub fn matches<'v>(&self, labels: impl Into<View<'v>>) -> bool {
        let labels = labels.into();
        self.0
            .iter()
            .all(|requirement| requirement.is_met_by(labels))
    }

    /// Whether a map of labels could satisfy it by gaining further keys.
    pub fn could_match<'v>(&self, labels: impl Into<View<'v>>) -> bool {
        let labels = labels.into();
        self.0.iter().all(|requirement| {
            labels.get(&requirement.key).is_none() || requirement.is_met_by(labels)
        })
    }

    /// The selector without what it asks of these keys.
    #[must_use]
    pub fn ignoring(mut self, keys: &[&str]) -> Self {
        self.0
            .retain(|requirement| !keys.contains(&requirement.key.as_str()));
        self
    }

    /// The labels that everything which it selects must have.
    pub fn required_labels(&self) -> Vec<RequiredLabel<'_>> {
        let mut required = Vec::new();
        for requirement in &self.0 {
            if let Some(values) = &requirement.values
                && !requirement.negated
            {
                let key = &requirement.key;
                required.push(RequiredLabel { key, values });
            }
        }
        required
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut requirements = Vec::new();
        for term in terms(text) {
            match Requirement::from_term(term.trim()) {
                Ok(requirement) => requirements.push(requirement),
                Err(cause) => return Err(format!("invalid selector `{text}`: {cause}")),
            }
        }
        Ok(Self(requirements))
    }
}

/// Splits at each comma that is not inside a set of values.
fn terms(text: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    let mut start = 0;
    let mut is_in_set = false;
    for (index, character) in text.char_indices() {
        match character {
            '(' => is_in_set = true,
            ')' => is_in_set = false,
            ',' if !is_in_set => {
                terms.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    terms.push(&text[start..]);
    terms
}

impl Requirement {
    fn from_expression(expression: &Value) -> Self {
        let operator = expression["operator"].text();
        let listed = expression["values"].items().iter();
        let values = match operator {
            "Exists" | "DoesNotExist" => None,
            _ => Some(listed.map(|value| value.text().into()).collect()),
        };
        Self {
            key: expression["key"].text().into(),
            values,
            negated: matches!(operator, "NotIn" | "DoesNotExist"),
        }
    }

    fn from_term(term: &str) -> Result<Self, String> {
        if let Some((head, set)) = term.split_once('(') {
            let set = set
                .strip_suffix(')')
                .ok_or("a set of values must end with `)`")?;
            match head.split_whitespace().collect::<Vec<_>>()[..] {
                [key, "in"] => Self::one_of(key, set.split(',')),
                [key, "notin"] => Self::one_of(key, set.split(',')).map(Self::negate),
                _ => Err("a set is written `KEY in (A, B)` or `KEY notin (A, B)`".into()),
            }
        } else if let Some((key, value)) = term.split_once("!=") {
            Self::one_of(key, [value]).map(Self::negate)
        } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
            Self::one_of(key, [value])
        } else if let Some(key) = term.strip_prefix('!') {
            Self::exists(key).map(Self::negate)
        } else {
            Self::exists(term)
        }
    }

    fn exists(key: &str) -> Result<Self, String> {
        let key = key.trim();
        syntax::qualified_name(key).map_err(|rule| format!("the key `{key}` {rule}"))?;
        Ok(Self {
            key: key.into(),
            values: None,
            negated: false,
        })
    }

    fn one_of<'t>(key: &str, written: impl IntoIterator<Item = &'t str>) -> Result<Self, String> {
        let mut requirement = Self::exists(key)?;
        let mut values = Vec::new();
        for value in written {
            syntax::label_value(value.trim())
                .map_err(|rule| format!("the value `{value}` {rule}"))?;
            values.push(value.trim().to_owned());
        }
        requirement.values = Some(values);
        Ok(requirement)
    }

    fn negate(mut self) -> Self {
        self.negated = !self.negated;
        self
    }

    fn is_met_by(&self, labels: View<'_>) -> bool {
        let is_present = match (labels.get(&self.key), &self.values) {
            (Some(label), Some(values)) => values.iter().any(|value| value == label.text()),
            (Some(_), None) => true,
            (None, _) => false,
        };
        is_present != self.negated
    }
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
