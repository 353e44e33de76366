//! The values of an `enum`.

use foldhash::HashSet;
use serde_json::Value;

/// Reading this many values is quicker than hashing them.
const MOST_UNINDEXED: usize = 16;

/// There are none if any value will do.
#[derive(Debug, Default)]
pub struct Choices {
    values: Vec<Value>,
    /// Only a long list has one. It holds each value in its [comparable] form.
    index: Option<Box<HashSet<Value>>>,
}

impl Choices {
    pub fn of(values: &[Value]) -> Self {
        let indexed = || Box::new(values.iter().map(comparable).collect());
        Self {
            values: values.to_vec(),
            index: (values.len() > MOST_UNINDEXED).then(indexed),
        }
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// A null in an enum matches nothing, and numbers match by amount.
    pub fn allow(&self, value: &Value) -> bool {
        if self.values.is_empty() {
            return true;
        }
        match (value, &self.index) {
            (Value::Null, _) => false,
            (_, Some(index)) => index.contains(&comparable(value)),
            (Value::Number(number), None) => self
                .values
                .iter()
                .any(|choice| choice.as_f64() == number.as_f64()),
            (_, None) => self.values.contains(value),
        }
    }
}

fn comparable(value: &Value) -> Value {
    value.as_f64().map_or_else(|| value.clone(), Value::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn short_and_long_lists_allow_the_same() {
        let short = vec![
            json!("a"),
            json!(1),
            json!(2.5),
            json!(null),
            json!({"k": [1], "l": true}),
        ];
        let long = Vec::from_iter(short.iter().cloned().chain((100..200).map(Value::from)));
        for choices in [Choices::of(&short), Choices::of(&long)] {
            for allowed in [
                json!("a"),
                json!(1.0),
                json!(2.5),
                json!({"l": true, "k": [1]}),
            ] {
                assert!(choices.allow(&allowed), "{allowed}");
            }
            for refused in [json!("1"), json!(2), json!(null), json!({})] {
                assert!(!choices.allow(&refused), "{refused}");
            }
        }
        assert!(Choices::default().allow(&json!(null)));
    }
}
