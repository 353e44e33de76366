//! A rule that leaves some fields of some objects as they are live.

use std::sync::{Arc, LazyLock};

use foldhash::HashSet;
use serde_json::Value;

use super::owners::Owners;
use super::restore::{keep_held, keep_live};
use crate::object::{Identity, Object, Origin};
use crate::schema::Shape;
use crate::select::clue::Clue;
use crate::select::index::RuleIndex;
use crate::select::kind_name::KindName;
use crate::select::pattern::Pattern;
use crate::select::target::Matcher;
use crate::select::text::{Spelling, TextPattern};

#[derive(Clone, Debug, Default)]
pub struct IgnoreRule {
    /// It may match the group that the object is written for, or the one that its kind has moved to.
    pub(super) group: TextPattern,
    pub(super) objects: Matcher,
    pub(super) patterns: Vec<Pattern>,
    /// All the fields of these managers are ignored too.
    pub(super) managers: Vec<String>,
    /// For the rule of one unit, its objects as messages name them.
    pub(super) only: Option<Arc<HashSet<String>>>,
    /// Where it is written, for the warning that it matches nothing.
    pub(super) source: RuleSource,
}

#[derive(Clone, Debug, Default)]
pub(super) enum RuleSource {
    #[default]
    Unnamed,
    Flag(String),
    File(Origin),
}

impl IgnoreRule {
    /// From `[KIND[/NAME]:]POINTER`.
    pub fn for_pointer(flag: &str) -> Result<Self, String> {
        let (objects, pointer) = if flag.starts_with('/') {
            ("*", flag)
        } else if let Some(colon) = flag.find(":/") {
            (&flag[..colon], &flag[colon + 1..])
        } else if let Some(objects) = flag.strip_suffix(':') {
            (objects, "")
        } else {
            return Err(
                "expected [KIND[/NAME]:]POINTER, as in Deployment/web:/spec/replicas".into(),
            );
        };
        Ok(Self {
            objects: KindName::parse(objects, Spelling::Glob)?.into_matcher(),
            patterns: vec![Pattern::from_pointer(pointer)?],
            source: RuleSource::Flag(flag.into()),
            ..Self::default()
        })
    }

    /// From `[KIND[/NAME]:]MANAGER`.
    pub fn for_manager(flag: &str) -> Result<Self, String> {
        let (objects, manager) = flag.rsplit_once(':').unwrap_or(("*", flag));
        if manager.is_empty() {
            return Err("expected [KIND[/NAME]:]MANAGER, as in Deployment:kubectl-scale".into());
        }
        Ok(Self {
            objects: KindName::parse(objects, Spelling::Glob)?.into_matcher(),
            managers: vec![manager.into()],
            source: RuleSource::Flag(flag.into()),
            ..Self::default()
        })
    }

    #[must_use]
    pub fn only_for(mut self, objects: Arc<HashSet<String>>) -> Self {
        self.only = Some(objects);
        self
    }

    pub fn names_managers(&self) -> bool {
        !self.managers.is_empty()
    }

    pub fn names_manager(&self, manager: &str) -> bool {
        self.managers.iter().any(|named| named == manager)
    }

    pub fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    pub fn applies_to(&self, identity: &Identity, object: &Object) -> bool {
        self.objects.matches(object, identity.namespace.as_deref())
            && (self.group.matches(&identity.group) || self.group.matches(object.group()))
            && self
                .only
                .as_ref()
                .is_none_or(|only| only.contains(&object.subject().to_string()))
    }

    pub(super) fn ignores_whole(&self) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.hops().is_empty())
    }

    fn clues(&self) -> Vec<Clue> {
        let mut clues = self.objects.clues();
        clues.extend(self.group.clues());
        if let Some(only) = &self.only {
            clues.push(Clue::any_of(only.iter().cloned()));
        }
        clues
    }

    pub(super) fn keep_live(
        &self,
        predicted: &mut Value,
        live: &Value,
        shape: &Shape,
        owners: &Owners<'_>,
    ) {
        for pattern in &self.patterns {
            keep_live(pattern, predicted, live, shape);
        }
        keep_held(predicted, live, &owners.fields_of(&self.managers), shape);
    }
}

/// All the rules of a comparison.
#[derive(Default)]
pub struct IgnoreRules {
    rules: Vec<IgnoreRule>,
    index: RuleIndex,
}

impl Default for &IgnoreRules {
    fn default() -> Self {
        static NONE: LazyLock<IgnoreRules> = LazyLock::new(IgnoreRules::default);
        &NONE
    }
}

impl IgnoreRules {
    pub fn of(rules: Vec<IgnoreRule>) -> Self {
        let index = RuleIndex::of(&rules, IgnoreRule::clues);
        Self { rules, index }
    }

    pub fn all(&self) -> &[IgnoreRule] {
        &self.rules
    }

    /// The positions in [`Self::all`] of the rules that are for this object, in order.
    pub fn positions_for(&self, identity: &Identity, object: &Object) -> Vec<usize> {
        let namespace = identity.namespace.as_deref().unwrap_or_default();
        let mut positions = self.index.candidates(object, &[namespace, &identity.group]);
        positions.retain(|position| self.rules[*position].applies_to(identity, object));
        positions
    }

    pub fn applying_to(
        &self,
        identity: &Identity,
        object: &Object,
    ) -> impl Iterator<Item = &IgnoreRule> + use<'_> {
        let positions = self.positions_for(identity, object).into_iter();
        positions.map(|position| &self.rules[position])
    }
}
