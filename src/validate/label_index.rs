//! Finds what a selector matches without reading every object's labels.

use foldhash::HashMap;

use super::whereabouts::Whereabouts;
use crate::data::View;
use crate::kube::selector::{RequiredLabel, Selector};
use crate::object::Object;

/// A search gives up rather than read more objects than this, so that no input makes all searches together quadratic.
const MOST_CANDIDATES: usize = 1000;

/// Something that a selector can match.
#[derive(Clone, Copy)]
pub struct Labelled<'o> {
    pub object: &'o Object,
    /// The map with the `metadata` and the `spec`: the object itself, or its pod template.
    pub holder: View<'o>,
}

impl<'o> Labelled<'o> {
    pub fn labels(&self) -> View<'o> {
        self.holder.at("metadata.labels")
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Label<'o> {
    key: &'o str,
    value: &'o str,
}

/// The entries of one place, by their positions in the index.
#[derive(Default)]
struct Shelf<'o> {
    all: Vec<usize>,
    by_label: HashMap<Label<'o>, Vec<usize>>,
}

impl<'o> Shelf<'o> {
    /// A list for each of the label's values.
    fn with_label<'s>(&'s self, required: &RequiredLabel<'s>) -> Vec<&'s [usize]> {
        let by_label: &HashMap<Label<'s>, Vec<usize>> = &self.by_label;
        let mut lists = Vec::new();
        for value in required.values {
            let key = required.key;
            if let Some(list) = by_label.get(&Label { key, value }) {
                lists.push(list.as_slice());
            }
        }
        lists
    }

    /// The entries that have the rarest of the selector's labels.
    fn candidates<'s>(&'s self, selector: &'s Selector) -> Vec<&'s [usize]> {
        let required = selector.required_labels();
        let choices = required.iter().map(|label| self.with_label(label));
        let fewest = choices.min_by_key(|lists| total_length(lists));
        fewest.unwrap_or_else(|| vec![&self.all])
    }
}

fn total_length(lists: &[&[usize]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
}

#[derive(Default)]
pub struct LabelIndex<'o> {
    entries: Vec<Labelled<'o>>,
    shelves: HashMap<Whereabouts<'o>, Shelf<'o>>,
}

impl<'o> LabelIndex<'o> {
    pub fn add(&mut self, entry: Labelled<'o>, home: Whereabouts<'o>) {
        let position = self.entries.len();
        self.entries.push(entry);
        for whereabouts in [home, Whereabouts::Anywhere] {
            let shelf = self.shelves.entry(whereabouts).or_default();
            shelf.all.push(position);
            for (key, value) in entry.labels().entries() {
                let value = value.text();
                shelf
                    .by_label
                    .entry(Label { key, value })
                    .or_default()
                    .push(position);
            }
        }
    }

    pub fn has_any_in(&self, whereabouts: Whereabouts<'o>) -> bool {
        self.shelves.contains_key(&whereabouts)
    }

    fn shelves_in_reach(&self, from: Whereabouts<'o>) -> impl Iterator<Item = &Shelf<'o>> {
        from.reach().filter_map(|place| self.shelves.get(&place))
    }

    /// What a selector matches in a namespace. `None` if there are too many candidates to read.
    pub fn matches(
        &self,
        selector: &Selector,
        namespace: Whereabouts<'o>,
    ) -> Option<Vec<Labelled<'o>>> {
        let mut lists = Vec::new();
        for shelf in self.shelves_in_reach(namespace) {
            lists.extend(shelf.candidates(selector));
        }
        let mut found = self.read(&lists)?;
        found.retain(|entry| selector.matches(entry.labels()));
        Some(found)
    }

    /// Whether something has one of the selector's labels, and could match it by gaining the others.
    pub fn has_partial_match(&self, selector: &Selector, namespace: Whereabouts<'o>) -> bool {
        let mut lists = Vec::new();
        for shelf in self.shelves_in_reach(namespace) {
            for required in selector.required_labels() {
                lists.extend(shelf.with_label(&required));
            }
        }
        match self.read(&lists) {
            Some(found) => found
                .iter()
                .any(|entry| selector.could_match(entry.labels())),
            None => true,
        }
    }

    /// The first of the selector's labels that nothing in a namespace has.
    pub fn absent_label<'s>(
        &self,
        selector: &'s Selector,
        namespace: Whereabouts<'o>,
    ) -> Option<RequiredLabel<'s>> {
        selector.required_labels().into_iter().find(|required| {
            self.shelves_in_reach(namespace)
                .all(|shelf| shelf.with_label(required).is_empty())
        })
    }

    fn read(&self, lists: &[&[usize]]) -> Option<Vec<Labelled<'o>>> {
        if total_length(lists) > MOST_CANDIDATES {
            return None;
        }
        let positions = lists.iter().copied().flatten();
        Some(positions.map(|position| self.entries[*position]).collect())
    }
}
