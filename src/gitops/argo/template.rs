//! An ApplicationSet's two template syntaxes, which are rendered string by string.

use std::sync::LazyLock;

use gotmpl::{MissingKey, Template, TemplateError};
use regex::{Captures, Regex};
use serde_json::Value;

use super::functions;
use super::go_values::to_template_value;
use super::growth::{bounded_builtins, output_of};
use crate::gitops::task::{Step, Task};
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

/// A generator's parameters for one Application. In the older syntax they are flat, with dotted keys.
pub type Row = Map;

const MOST_RANGE_STEPS: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Syntax {
    pub is_go: bool,
    refuses_missing_keys: bool,
}

impl Syntax {
    pub fn of(spec: &Value) -> Self {
        Self {
            is_go: spec["goTemplate"] == true,
            refuses_missing_keys: spec["goTemplateOptions"]
                .items()
                .iter()
                .any(|option| option == "missingkey=error"),
        }
    }

    /// `field` is where the value stands in the task's object.
    pub fn render(
        self,
        value: &Value,
        row: &Row,
        task: &Task<'_>,
        field: &FieldPath,
    ) -> Step<Value> {
        Ok(match value {
            Value::String(text) => self.render_text(text, row, task, field)?.into(),
            Value::Array(items) => {
                let mut rendered = Vec::new();
                for (index, item) in items.iter().enumerate() {
                    rendered.push(self.render(item, row, task, &field.index(index))?);
                }
                rendered.into()
            }
            Value::Object(map) => {
                let mut rendered = Map::new();
                for (key, child) in map {
                    let field = field.key(key);
                    rendered.insert(
                        self.render_text(key, row, task, &field)?,
                        self.render(child, row, task, &field)?,
                    );
                }
                rendered.into()
            }
            other => other.clone(),
        })
    }

    pub fn render_text(
        self,
        text: &str,
        row: &Row,
        task: &Task<'_>,
        field: &FieldPath,
    ) -> Step<String> {
        match self.execute(text, row) {
            Ok(rendered) => Ok(rendered),
            Err(error) if lacks_function(&error) => Err(task.gap(
                field,
                &format!("its template needs a function that dryrig lacks: {error}"),
                "give the Applications as an input",
            )),
            Err(error) => Err(task.fails(field, format!("this template fails: {error}"))),
        }
    }

    pub fn execute(self, text: &str, row: &Row) -> Result<String, TemplateError> {
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }
        if !self.is_go {
            return Ok(with_tags_replaced(text, row));
        }
        let missing_key = if self.refuses_missing_keys {
            MissingKey::Error
        } else {
            MissingKey::Invalid
        };
        let template = Template::new("")
            .funcs(functions::all())
            .funcs(bounded_builtins())
            .missing_key(missing_key)
            .max_range_iters(MOST_RANGE_STEPS);
        let data = to_template_value(&row.clone().into());
        output_of(&template.parse(text)?, &data)
    }
}

fn lacks_function(error: &TemplateError) -> bool {
    let message = error.to_string();
    message.contains("function")
        && (message.contains("not defined") || message.contains("undefined"))
}

/// A tag that no parameter has stays as it is written.
fn with_tags_replaced(text: &str, row: &Row) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("the pattern is valid"));
    let value_of = |tag: &Captures<'_>| {
        row.get(tag[1].trim())
            .and_then(Value::as_str)
            .unwrap_or(&tag[0])
            .to_owned()
    };
    TAG.replace_all(text, value_of).into_owned()
}

/// Each scalar as a text, under its dotted path.
pub fn flattened(row: &Row) -> Row {
    let mut flat = Row::new();
    for (key, value) in row {
        flatten(key.clone(), value, &mut flat);
    }
    flat
}

fn flatten(path: String, value: &Value, flat: &mut Row) {
    for (key, child) in value.entries() {
        flatten(format!("{path}.{key}"), child, flat);
    }
    for (index, item) in value.items().iter().enumerate() {
        flatten(format!("{path}.{index}"), item, flat);
    }
    if !value.is_object() && !value.is_array() {
        flat.insert(path, to_template_value(value).to_string().into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_cannot_grow_without_end() {
        let syntax = Syntax::of(&serde_json::json!({"goTemplate": true}));
        for text in [
            r#"{{ repeat 9999 "x" | repeat 999 | repeat 9999 }}"#,
            r#"{{ $a := repeat 999 "x" | repeat 999 }}{{ replace "x" $a $a }}"#,
            r#"{{ $a := repeat 999 "x" | repeat 99 }}{{ regexReplaceAll "x" $a $a }}"#,
            r#"{{ $a := repeat 999 "x" | repeat 99 }}{{ splitList "" $a | join $a }}"#,
            r#"{{ repeat 999 "\n" | repeat 999 | indent 9999 }}"#,
            r#"{{ $a := 1 }}{{ range 99999 }}{{ $a = list $a }}{{ end }}"#,
            r#"{{ $a := repeat 999 "x" | repeat 999 }}{{ range 99999 }}{{ $a }}{{ end }}"#,
            r#"{{ $a := "x" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}"#,
            r#"{{ $a := "x" }}{{ range 99 }}{{ $a = printf "%s%s" $a $a }}{{ end }}"#,
            r#"{{ printf (repeat 999 "%60000[1]d" | repeat 999) 1 }}"#,
        ] {
            let error = syntax.execute(text, &Row::new()).unwrap_err().to_string();
            assert!(error.contains("larger than the limit"), "{text}: {error}");
        }
    }

    #[test]
    fn gos_own_functions_give_the_same_within_the_limit() {
        let syntax = Syntax::of(&serde_json::json!({"goTemplate": true}));
        for text in [
            r#"{{ printf "%03d-%s-%v" 7 "a" .none }}{{ "b" | printf "%q" }}"#,
            r#"{{ print 1 2 "a" nil }}{{ print }}{{ println "a" 1.5 }}"#,
            r#"{{ html "<" }}{{ js "'" }}{{ urlquery "a b" }}"#,
        ] {
            let expected = gotmpl::execute(text, &to_template_value(&Row::new().into()));
            assert_eq!(
                syntax.execute(text, &Row::new()).unwrap(),
                expected.unwrap()
            );
        }
    }
}
