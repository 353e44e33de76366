//! Which objects each of a run of patches or image rules must look at, so that many rules on many objects take linear time.

use foldhash::HashMap;

use crate::select::clue::Clue;
use crate::select::index::RuleIndex;

/// The objects that are due for each rule, all by their positions. The rules run in order, and each may change what a later one sees.
pub struct Agenda {
    index: RuleIndex,
    /// For each rule, the objects that it may match.
    due: Vec<Vec<usize>>,
    /// What each object showed when it was last entered.
    entered: HashMap<usize, String>,
}

impl Agenda {
    pub fn of<R>(rules: &[R], clues_of: impl Fn(&R) -> Vec<Clue>) -> Self {
        Self {
            index: RuleIndex::of(rules, clues_of),
            due: vec![Vec::new(); rules.len()],
            entered: HashMap::default(),
        }
    }

    /// Enters an object for the rules from `first_rule` on. Call it again whenever what the object shows may have changed.
    pub fn enter(&mut self, object: usize, first_rule: usize, shown: impl FnOnce() -> String) {
        if first_rule >= self.due.len() {
            return;
        }
        let text = if self.index.is_selective() {
            shown()
        } else {
            String::new()
        };
        if self.entered.get(&object) == Some(&text) {
            return;
        }
        for rule in self.index.candidates_for(|| text.clone()) {
            if rule >= first_rule {
                self.due[rule].push(object);
            }
        }
        self.entered.insert(object, text);
    }

    /// Takes out the objects that a rule may match, in order and each once.
    pub fn take_due(&mut self, rule: usize) -> Vec<usize> {
        let mut objects = std::mem::take(&mut self.due[rule]);
        objects.sort_unstable();
        objects.dedup();
        objects
    }
}
