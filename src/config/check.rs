//! Checks data against the part of JSON Schema that schemars writes, and mends it so that reading can go on.

use serde_json::{Map, Value, json};

use super::branch::{self, BranchMismatch};
use super::codes;
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::object::{Origin, ValueExt};
use crate::path::{FieldPath, Trail};

/// More keys than this are too many to list in a message.
const LISTED_KEYS: usize = 16;

/// One fault in the data. It never quotes a value, which may be secret.
pub struct ConfigProblem {
    pub code: Code,
    pub path: FieldPath,
    pub message: String,
    pub help: Option<String>,
}

impl ConfigProblem {
    /// `origin` is where the data stands.
    pub fn located(&self, origin: &Origin) -> Diagnostic {
        let diagnostic = origin.error(self.code, &self.path, &self.message);
        match &self.help {
            Some(help) => diagnostic.with_help(help),
            None => diagnostic,
        }
    }
}

/// What becomes of a known key with nothing after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// As in Kubernetes, it is as good as left out.
    Drop,
    /// In a layer, it removes what a lower one has.
    Keep,
}

/// Every problem of `value`, in which each faulty part is left corrected, removed or replaced by an empty stand-in.
pub fn mend(value: &mut Value, schema: &Value, nulls: Nulls) -> Vec<ConfigProblem> {
    let mut mender = Mender::new(schema, nulls);
    mender.check(value, schema, &Trail::Root);
    mender.problems
}

struct Mender<'s> {
    /// The whole schema, into which references point.
    root: &'s Value,
    nulls: Nulls,
    problems: Vec<ConfigProblem>,
}

/// What came of reading a value as one branch of a union.
struct BranchAttempt {
    problems: Vec<ConfigProblem>,
    mended: Value,
}

impl<'s> Mender<'s> {
    fn new(root: &'s Value, nulls: Nulls) -> Self {
        Self {
            root,
            nulls,
            problems: Vec::new(),
        }
    }

    /// Returns whether the value is usable. One that is not becomes a stand-in.
    fn check(&mut self, value: &mut Value, schema: &'s Value, trail: &Trail<'_>) -> bool {
        let branches = self.branches(schema);
        let mut fitting = branches.clone();
        fitting.retain(|branch| branch::fits(branch, value));
        match fitting[..] {
            [] => {
                let BranchMismatch { message, help } = branch::mismatch(&branches, value);
                self.report(codes::INVALID_VALUE, trail, &message, help);
                *value = self.stand_in(schema);
                return false;
            }
            [only] => self.check_inside(value, only, trail),
            _ => self.check_likeliest(value, &fitting, trail),
        }
        true
    }

    /// The plain schemas that a schema allows, through references and unions.
    fn branches(&self, schema: &'s Value) -> Vec<&'s Value> {
        if let Some(target) = self.referred_to_by(schema) {
            return self.branches(target);
        }
        let union = ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|keyword| schema[keyword].as_array());
        match union {
            Some(members) if schema["properties"].is_null() => members
                .iter()
                .flat_map(|member| self.branches(member))
                .collect(),
            _ => vec![schema],
        }
    }

    fn referred_to_by(&self, schema: &Value) -> Option<&'s Value> {
        let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
        self.root.pointer(pointer)
    }

    /// Of several branches of one type, the user most likely meant the one with the fewest problems.
    fn check_likeliest(&mut self, value: &mut Value, branches: &[&'s Value], trail: &Trail<'_>) {
        let attempts = branches
            .iter()
            .map(|branch| self.attempt(value, branch, trail));
        if let Some(best) = attempts.min_by_key(|attempt| attempt.problems.len()) {
            self.problems.extend(best.problems);
            *value = best.mended;
        }
    }

    fn attempt(&self, value: &Value, branch: &'s Value, trail: &Trail<'_>) -> BranchAttempt {
        let mut mender = Self::new(self.root, self.nulls);
        let mut mended = value.clone();
        mender.check_inside(&mut mended, branch, trail);
        BranchAttempt {
            problems: mender.problems,
            mended,
        }
    }

    fn check_inside(&mut self, value: &mut Value, schema: &'s Value, trail: &Trail<'_>) {
        match value {
            Value::Object(map) => {
                self.check_entries(map, schema, trail);
                self.add_required_keys(map, schema, trail);
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.check(item, &schema["items"], &trail.index(index));
                }
            }
            _ => {}
        }
    }

    fn check_entries(
        &mut self,
        map: &mut Map<String, Value>,
        schema: &'s Value,
        trail: &Trail<'_>,
    ) {
        let properties = &schema["properties"];
        let takes_other_keys = schema["additionalProperties"] != false;
        let mut absent = keys_of(properties);
        absent.retain(|key| !map.contains_key(*key));

        for (written, value) in std::mem::take(map) {
            let trail = trail.key(&written);
            let key = if takes_other_keys || properties.get(&written).is_some() {
                Some(written.as_str())
            } else {
                self.report_unknown(&written, properties, &mut absent, &trail)
            };
            if let Some(key) = key
                && let Some(kept) = self.check_entry(key, value, schema, &trail)
            {
                map.insert(key.to_owned(), kept);
            }
        }
    }

    /// Returns the value to keep under this key of a map with this schema, if any.
    fn check_entry(
        &mut self,
        key: &str,
        mut value: Value,
        schema: &'s Value,
        trail: &Trail<'_>,
    ) -> Option<Value> {
        let property = schema["properties"].get(key);
        if value.is_null() && property.is_some_and(|property| !self.takes_anything(property)) {
            return (self.nulls == Nulls::Keep).then_some(value);
        }
        let value_schema = property.unwrap_or(&schema["additionalProperties"]);
        let is_usable = self.check(&mut value, value_schema, trail);
        let is_required = required_keys(schema).any(|required| required == key);
        // Empty text stays, since any error that follows from it has the same place and so is not shown.
        (is_usable || is_required || value == "").then_some(value)
    }

    fn add_required_keys(
        &mut self,
        map: &mut Map<String, Value>,
        schema: &'s Value,
        trail: &Trail<'_>,
    ) {
        for key in required_keys(schema) {
            if !map.contains_key(key) {
                self.report(
                    codes::MISSING_KEY,
                    &trail.key(key),
                    "this key is required",
                    None,
                );
                map.insert(key.to_owned(), self.stand_in(&schema["properties"][key]));
            }
        }
    }

    /// Returns the key that was meant, if there is a likely one that the map lacks, and takes it out of `absent`.
    fn report_unknown(
        &mut self,
        written: &str,
        properties: &'s Value,
        absent: &mut Vec<&'s str>,
        trail: &Trail<'_>,
    ) -> Option<&'s str> {
        let mut known = keys_of(properties);
        // A directive such as `$patch` is no setting, and nobody has meant it by another word.
        known.retain(|key| !key.starts_with('$'));
        let meant = closest(written, known.iter().copied());
        let help = match meant {
            Some(meant) => Some(format!("did you mean `{meant}`?")),
            None if known.is_empty() || known.len() > LISTED_KEYS => None,
            None => Some(format!("the keys here are {}", known.join(", "))),
        };
        self.report(codes::UNKNOWN_KEY, trail, "unknown key", help);

        let meant = meant?;
        let position = absent.iter().position(|key| *key == meant)?;
        Some(absent.swap_remove(position))
    }

    fn takes_anything(&self, schema: &'s Value) -> bool {
        self.branches(schema)
            .into_iter()
            .any(branch::takes_anything)
    }

    /// The emptiest value of the schema's type.
    fn stand_in(&self, schema: &'s Value) -> Value {
        let Some(&first) = self.branches(schema).first() else {
            return Value::Null;
        };
        if let Some(choice) = branch::choices(first).first() {
            return choice.clone();
        }
        match branch::types(first).first().copied() {
            Some("string") => json!(""),
            Some("integer" | "number") => json!(0),
            Some("boolean") => json!(false),
            Some("array") => json!([]),
            Some("object") => required_keys(first)
                .map(|key| (key, self.stand_in(&first["properties"][key])))
                .collect(),
            _ => Value::Null,
        }
    }

    fn report(&mut self, code: Code, trail: &Trail<'_>, message: &str, help: Option<String>) {
        self.problems.push(ConfigProblem {
            code,
            path: trail.path(),
            message: message.to_owned(),
            help,
        });
    }
}

fn keys_of(properties: &Value) -> Vec<&str> {
    properties.entries().map(|(key, _)| key.as_str()).collect()
}

fn required_keys(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].items().iter().map(Value::text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_fault_has_its_code_and_is_mended() {
        let schema = json!({
            "type": "object",
            "additionalProperties": false,
            "required": ["name"],
            "properties": {
                "image": {"type": "string"},
                "name": {"type": "string"},
                "replicas": {"type": "integer"},
            },
        });
        let mut value = json!({"imag": "nginx", "replicas": "three"});
        let problems = mend(&mut value, &schema, Nulls::Drop);
        let found: Vec<Code> = problems.iter().map(|problem| problem.code).collect();
        assert_eq!(
            found,
            [codes::UNKNOWN_KEY, codes::INVALID_VALUE, codes::MISSING_KEY]
        );
        assert_eq!(value, json!({"image": "nginx", "name": ""}));
    }
}
