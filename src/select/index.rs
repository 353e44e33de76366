//! Finds the few rules that may match an object, so that many rules on many objects take linear time.
//!
//! Each rule is filed under some text that every object which it matches must show: a piece of its name, say, or a label.

use std::cmp::Reverse;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::clue::Clue;
use crate::object::Object;

/// Trying this many rules is quicker than filing them.
const MOST_UNFILED: usize = 8;

/// An index of a list of rules, each of which it knows by its position.
#[derive(Default)]
pub struct RuleIndex {
    rule_count: usize,
    /// Searches for all clues at once. Without it, every rule is a candidate.
    finder: Option<AhoCorasick>,
    /// The rules for each of the finder's texts.
    filed: Vec<Vec<usize>>,
    /// The rules that have no clue.
    unfiled: Vec<usize>,
}

impl RuleIndex {
    pub fn of<R>(rules: &[R], clues_of: impl Fn(&R) -> Vec<Clue>) -> Self {
        let mut index = Self {
            rule_count: rules.len(),
            ..Self::default()
        };
        if rules.len() <= MOST_UNFILED {
            return index;
        }
        let clues: Vec<Vec<Clue>> = rules.iter().map(clues_of).collect();
        let mut uses: HashMap<&Clue, usize> = HashMap::default();
        for clue in clues.iter().flatten() {
            *uses.entry(clue).or_default() += 1;
        }
        let mut by_text: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (position, own) in clues.iter().enumerate() {
            let usable = own.iter().filter(|clue| clue.is_usable());
            match usable.min_by_key(|clue| (uses[clue], Reverse(clue.shortest()))) {
                Some(rarest) => {
                    for text in rarest.texts() {
                        by_text.entry(text).or_default().push(position);
                    }
                }
                None => index.unfiled.push(position),
            }
        }
        let finder = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(by_text.keys());
        index.finder = finder.ok();
        index.filed = by_text.into_values().collect();
        index
    }

    /// Whether the rules have been filed. A few rules are not, and are all candidates for every object.
    #[cfg(feature = "cli")]
    pub fn is_selective(&self) -> bool {
        self.finder.is_some()
    }

    /// In order, at least every rule that matches. `further_texts` is what rules see beside the object's own fields,
    /// such as its default namespace.
    pub fn candidates(&self, object: &Object, further_texts: &[&str]) -> Vec<usize> {
        self.candidates_for(|| shown_by(object, further_texts))
    }

    /// The same, for rules whose clues are all about the text that `shown` gives.
    pub fn candidates_for(&self, shown: impl FnOnce() -> String) -> Vec<usize> {
        let all = || (0..self.rule_count).collect();
        let Some(finder) = &self.finder else {
            return all();
        };
        let shown = shown();
        if !shown.is_ascii() {
            return all();
        }
        let mut found = self.unfiled.clone();
        for text in finder.find_overlapping_iter(&shown) {
            found.extend(&self.filed[text.pattern().as_usize()]);
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// All that a clue can be about, as one text.
fn shown_by(object: &Object, further_texts: &[&str]) -> String {
    let own = [
        object.api_version(),
        object.kind(),
        object.name(),
        object.namespace().unwrap_or_default(),
    ];
    let mut shown = object.subject().to_string();
    for text in own.iter().chain(further_texts) {
        shown.extend(["\n", text]);
    }
    for (key, value) in object.view().at("metadata.labels").entries() {
        shown.extend(["\n", key, "=", value.text()]);
    }
    shown
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::object::Origin;
    use crate::select::kind_name::KindName;
    use crate::select::target::Matcher;
    use crate::select::text::Spelling;
    use crate::testing::{count_successes, mix_of};

    fn deployment(name: &str) -> Object {
        let metadata = json!({"name": name, "labels": {"team": name}});
        let body = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata});
        Object::new(body, Origin::default())
    }

    fn matcher(text: &str, usual: Spelling) -> Option<Matcher> {
        Some(KindName::parse(text, usual).ok()?.into_matcher())
    }

    #[test]
    fn a_rule_that_matches_is_always_a_candidate() {
        const PARTS: &[&str] = &[
            "a", "b", "B", "-", "*", ".*", ".", "|", "(a|b)", "(a|)", "(ab)?", "+", "[ab]", "(?i)",
            "é",
        ];
        let kinds = prop::sample::select(vec!["*", "deployment", "Dep.*|Job", "*MENT"]);
        let texts = (kinds, mix_of(PARTS, 1..4)).prop_map(|(kind, name)| format!("{kind}/{name}"));
        let inputs = (
            prop::collection::vec(texts, 12),
            mix_of(&["a", "b", "-", "a", "b", "é"], 1..4),
        );
        let cases_with_a_match = count_successes(200, inputs, |(texts, name)| {
            let rules: Vec<Matcher> = texts
                .iter()
                .flat_map(|text| {
                    [Spelling::Glob, Spelling::Regex].map(|usual| matcher(text, usual))
                })
                .flatten()
                .collect();
            let object = deployment(&name);
            let candidates = RuleIndex::of(&rules, Matcher::clues).candidates(&object, &[]);
            let matching =
                Vec::from_iter((0..rules.len()).filter(|at| rules[*at].matches(&object, None)));
            assert!(
                matching.iter().all(|at| candidates.contains(at)),
                "{texts:?} on {name}"
            );
            !matching.is_empty()
        });
        assert!(cases_with_a_match > 100);
    }

    #[test]
    fn an_object_meets_only_its_own_rule_among_many() {
        let by_name = |form: &str, number: usize| {
            matcher(&form.replace('N', &number.to_string()), Spelling::Regex).unwrap()
        };
        let by_label = |number: usize| Matcher {
            labels: format!("team=web-{number}-x").parse().unwrap(),
            ..Matcher::default()
        };
        let mut sets = vec![Vec::from_iter((0..50).map(by_label))];
        for form in [
            "Deployment/web-N-x",
            "*/web-N-x*",
            ".*/w.*-N-.*",
            "Deployment/(web-N-x|api-N-x)",
        ] {
            sets.push((0..50).map(|number| by_name(form, number)).collect());
        }
        for rules in sets {
            let index = RuleIndex::of(&rules, Matcher::clues);
            assert_eq!(index.candidates(&deployment("web-17-x"), &[]), [17]);
        }
    }
}
