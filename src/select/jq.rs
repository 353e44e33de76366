//! The jq path expressions that Argo CD users write, as far as they are paths and `select`s.

use serde_json::Value;

use super::pattern::{Hop, Pattern, Relation, Test};

/// More alternatives than this are a mistake, and would multiply.
const MOST_ALTERNATIVES: usize = 256;
const FUNCTIONS: [(&str, Relation); 3] = [
    ("startswith", Relation::StartsWith),
    ("endswith", Relation::EndsWith),
    ("contains", Relation::Contains),
];

/// The patterns that an expression stands for; `or` makes several.
pub fn parse(expression: &str) -> Result<Vec<Pattern>, String> {
    let mut parser = Parser { rest: expression };
    parser.pipeline().ok_or_else(|| {
        let place = if parser.rest.is_empty() {
            "at its end".to_owned()
        } else {
            format!("from `{}`", parser.rest)
        };
        format!("dryrig cannot evaluate the jq expression `{expression}` {place}")
    })
}

pub const SUPPORTED: &str = "paths, `[]`, `|` and `select` with ==, !=, and, or, startswith, endswith or contains are understood";

struct Parser<'e> {
    rest: &'e str,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat_here(token)
    }

    fn eat_here(&mut self, token: &str) -> bool {
        self.rest
            .strip_prefix(token)
            .inspect(|rest| self.rest = rest)
            .is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn pipeline(&mut self) -> Option<Vec<Pattern>> {
        let mut patterns = vec![Vec::new()];
        loop {
            let is_select = self.eat("select");
            if is_select {
                let branches = self.select()?;
                let branched = patterns.iter().flat_map(|steps| {
                    branches
                        .iter()
                        .map(|tests| [steps.clone(), vec![Hop::Where(tests.clone())]].concat())
                });
                patterns = Some(branched.collect::<Vec<_>>())
                    .filter(|all| all.len() <= MOST_ALTERNATIVES)?;
            }
            if !is_select || self.rest.starts_with('.') {
                let path = self.path()?;
                patterns
                    .iter_mut()
                    .for_each(|steps| steps.extend(path.iter().cloned()));
            }
            if !self.eat("|") {
                return self
                    .rest
                    .is_empty()
                    .then(|| patterns.into_iter().map(Pattern).collect());
            }
        }
    }

    fn path(&mut self) -> Option<Vec<Hop>> {
        self.expect(".")?;
        let (mut steps, mut after_dot) = (Vec::new(), true);
        loop {
            let word = self
                .rest
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(self.rest.len());
            if after_dot && word > 0 {
                steps.push(Hop::Key(self.rest[..word].to_owned()));
                self.rest = &self.rest[word..];
            } else if after_dot && self.rest.starts_with('"') {
                steps.push(Hop::Key(self.literal()?.as_str()?.to_owned()));
            } else if self.eat_here("[") {
                steps.push(self.subscript()?);
            } else {
                return (!after_dot || steps.is_empty()).then_some(steps);
            }
            self.eat_here("?");
            after_dot = self.eat_here(".");
        }
    }

    fn subscript(&mut self) -> Option<Hop> {
        if self.eat("]") {
            return Some(Hop::Each);
        }
        let key = match self.literal()? {
            Value::String(key) => key,
            index => index.as_u64()?.to_string(),
        };
        self.expect("]").map(|()| Hop::Key(key))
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
            branches.last_mut()?.push(self.test()?);
        }
        Some(branches)
    }

    fn test(&mut self) -> Option<Test> {
        let key = |step: Hop| {
            if let Hop::Key(key) = step {
                key.parse::<usize>().is_err().then_some(key)
            } else {
                None
            }
        };
        let path = self.path()?.into_iter().map(key).collect::<Option<_>>()?;
        if self.eat("|") {
            let (_, relation) = FUNCTIONS.into_iter().find(|(name, _)| self.eat(name))?;
            self.expect("(")?;
            let value = self.literal().filter(Value::is_string)?;
            self.expect(")")?;
            // In jq, a pipe binds more loosely than `and` and `or`.
            return self.rest.trim_start().starts_with(')').then_some(Test {
                path,
                relation,
                value,
            });
        }
        let (_, relation) = [("==", Relation::Equal), ("!=", Relation::NotEqual)]
            .into_iter()
            .find(|(sign, _)| self.eat(sign))?;
        Some(Test {
            path,
            relation,
            value: self.literal()?,
        })
    }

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
