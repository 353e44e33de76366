//! The jq path expressions that Argo CD users write, as far as they are paths and `select`s.

use serde_json::Value;

use super::pattern::{Hop, Pattern, Relation, Test};

/// More alternatives than this are a mistake, and would multiply.
const MOST_ALTERNATIVES: usize = 256;

pub const SUPPORTED: &str = "paths, `[]`, `|` and `select` with ==, !=, and, or, startswith, endswith or contains are understood";

/// The patterns that an expression stands for; `or` makes several.
pub fn parse(expression: &str) -> Result<Vec<Pattern>, String> {
    let mut parser = JqParser { rest: expression };
    if let Some(patterns) = parser.pipeline() {
        return Ok(patterns);
    }
    let place = if parser.rest.is_empty() {
        "at its end".to_owned()
    } else {
        format!("from `{}`", parser.rest)
    };
    Err(format!(
        "dryrig cannot evaluate the jq expression `{expression}` {place}"
    ))
}

/// Each method gives `None` where it meets what it does not understand, and leaves `rest` there.
struct JqParser<'e> {
    rest: &'e str,
}

impl JqParser<'_> {
    /// Passes over this token if it comes next, after any spaces.
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat_here(token)
    }

    fn eat_here(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        if self.eat(token) { Some(()) } else { None }
    }

    fn pipeline(&mut self) -> Option<Vec<Pattern>> {
        let mut patterns = vec![Pattern::default()];
        loop {
            let is_select = self.eat("select");
            if is_select {
                patterns = branched(&patterns, &self.select()?)?;
            }
            if !is_select || self.rest.starts_with('.') {
                let path = self.path()?;
                patterns = patterns
                    .into_iter()
                    .map(|pattern| pattern.then(path.clone()))
                    .collect();
            }
            if !self.eat("|") {
                return self.rest.is_empty().then_some(patterns);
            }
        }
    }

    fn path(&mut self) -> Option<Vec<Hop>> {
        self.expect(".")?;
        let mut hops = Vec::new();
        let mut is_after_dot = true;
        loop {
            if is_after_dot && let Some(word) = self.word() {
                hops.push(Hop::Key(word));
            } else if is_after_dot && self.rest.starts_with('"') {
                hops.push(Hop::Key(self.literal()?.as_str()?.to_owned()));
            } else if self.eat_here("[") {
                hops.push(self.subscript()?);
            } else if is_after_dot && !hops.is_empty() {
                return None;
            } else {
                return Some(hops);
            }
            self.eat_here("?");
            is_after_dot = self.eat_here(".");
        }
    }

    fn word(&mut self) -> Option<String> {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let word = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        (!word.is_empty()).then(|| word.to_owned())
    }

    fn subscript(&mut self) -> Option<Hop> {
        if self.eat("]") {
            return Some(Hop::Each);
        }
        let key = match self.literal()? {
            Value::String(key) => key,
            index => index.as_u64()?.to_string(),
        };
        self.expect("]")?;
        Some(Hop::Key(key))
    }

    /// Alternatives, in each of which all tests must hold.
    fn select(&mut self) -> Option<Vec<Vec<Test>>> {
        self.expect("(")?;
        let mut branches = vec![vec![self.test()?]];
        while !self.eat(")") {
            if self.eat("or") {
                branches.push(Vec::new());
            } else {
                self.expect("and")?;
            }
            let test = self.test()?;
            branches.last_mut()?.push(test);
        }
        Some(branches)
    }

    fn test(&mut self) -> Option<Test> {
        let mut path = Vec::new();
        for hop in self.path()? {
            match hop {
                Hop::Key(key) if key.parse::<usize>().is_err() => path.push(key),
                _ => return None,
            }
        }
        if self.eat("|") {
            return self.text_test(path);
        }
        let relation = if self.eat("==") {
            Relation::Equal
        } else {
            self.expect("!=")?;
            Relation::NotEqual
        };
        Some(Test {
            path,
            relation,
            value: self.literal()?,
        })
    }

    /// A call such as `startswith("side")`.
    fn text_test(&mut self, path: Vec<String>) -> Option<Test> {
        let relation = if self.eat("startswith") {
            Relation::StartsWith
        } else if self.eat("endswith") {
            Relation::EndsWith
        } else {
            self.expect("contains")?;
            Relation::Contains
        };
        self.expect("(")?;
        let value = self.literal().filter(Value::is_string)?;
        self.expect(")")?;
        // In jq, a pipe binds more loosely than `and` and `or`, so neither may follow.
        let ends_select = self.rest.trim_start().starts_with(')');
        ends_select.then_some(Test {
            path,
            relation,
            value,
        })
    }

    /// A JSON value. A number or a word has no closing mark, so it ends at a bracket or a space.
    fn literal(&mut self) -> Option<Value> {
        self.rest = self.rest.trim_start();
        let end = if self.rest.starts_with(['"', '[', '{']) {
            self.rest.len()
        } else {
            self.rest.find([')', ']', ' ']).unwrap_or(self.rest.len())
        };
        let mut values = serde_json::Deserializer::from_str(&self.rest[..end]).into_iter::<Value>();
        let value = values.next()?.ok()?;
        self.rest = &self.rest[values.byte_offset()..];
        Some(value)
    }
}

/// Each pattern once for each of a `select`'s alternatives.
fn branched(patterns: &[Pattern], branches: &[Vec<Test>]) -> Option<Vec<Pattern>> {
    if patterns.len() * branches.len() > MOST_ALTERNATIVES {
        return None;
    }
    let mut all = Vec::new();
    for pattern in patterns {
        for tests in branches {
            all.push(pattern.clone().then([Hop::Where(tests.clone())]));
        }
    }
    Some(all)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse;

    #[test]
    fn paths_and_selects_find_what_jq_finds() {
        let pod = json!({"a.b": 1, "rules": [], "extra": {}, "verbs": ["get", "list"], "containers": [{"name": "app", "port": 80}, {"name": "side-a", "port": 81}, {"name": "side-b", "port": 82}]});
        for (expression, expected) in [
            (r#".["a.b"]"#, json!([1])),
            (r#"."a.b""#, json!([1])),
            (".containers[]?.port", json!([80, 81, 82])),
            (".containers[1].port", json!([81])),
            (".rules | select(. == [])", json!([[]])),
            (".rules | select(. != [ ])", json!([])),
            (".extra | select(. == {})", json!([{}])),
            (
                r#".verbs | select(. == ["get", "list"]) | .[0]"#,
                json!(["get"]),
            ),
            (
                r#".containers[] | select(.name == "app" or .port == 82) | .port"#,
                json!([80, 82]),
            ),
            (
                r#".containers[] | select(.name != "app" and .port != 82).port"#,
                json!([81]),
            ),
            (
                r#".containers[] | select(.name | startswith("side")) | .port"#,
                json!([81, 82]),
            ),
        ] {
            let found: Vec<_> = parse(expression)
                .unwrap()
                .iter()
                .flat_map(|pattern| pattern.find(&pod))
                .cloned()
                .collect();
            assert_eq!(json!(found), expected, "{expression}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for expression in [
            "",
            "spec",
            ".a.",
            "..",
            ".a | keys",
            ".a[-1]",
            ".a, .b",
            r#".a[] | select(.b | test("x"))"#,
        ] {
            assert!(parse(expression).is_err(), "{expression}");
        }
    }
}
