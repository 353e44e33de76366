//! Finds, and perhaps makes, the fields that a replacement writes to.

use crate::diagnostic::Diagnostics;
use crate::kustomize::select::{after_name, compile, is_name};
use crate::kustomize::tree::{self, ItemMatch, Node, Outcome, Place, Shape, Step};

pub struct FieldFinder<'f> {
    /// The shape of the field to make where there is none.
    pub creates: Option<Shape>,
    /// Where the path is written.
    pub place: &'f Place,
    pub warnings: &'f mut Diagnostics,
}

type Write<'w> = dyn FnMut(&mut Node) -> Outcome<()> + 'w;

impl FieldFinder<'_> {
    /// Calls `write` on each field at the path, and returns how many there were.
    pub fn each(
        &mut self,
        node: &mut Node,
        steps: &[Step],
        write: &mut Write<'_>,
    ) -> Outcome<usize> {
        let Some((step, rest)) = steps.split_first() else {
            write(node)?;
            return Ok(1);
        };
        let made = self
            .creates
            .map(|last| rest.first().map_or(last, Step::holder));
        match step {
            Step::Key(key) if key.is_empty() => {
                Err(self.place.fails("this path has an empty step"))
            }
            Step::Key(key) => {
                let field = match made {
                    Some(shape) => node.get_or_make(key, shape, self.place)?,
                    None => node.expect(Shape::Map).map(|()| node.get_mut(key))?,
                };
                match field {
                    Some(field) if field.shape() == Shape::Scalar && !rest.is_empty() => {
                        Err(self.through_scalar(field))
                    }
                    Some(field) => self.each(field, rest, write),
                    None => Ok(0),
                }
            }
            Step::Index(index) => self.at_index(node, *index, made, rest, write),
            Step::Every => {
                node.expect(Shape::List)?;
                let mut count = 0;
                for item in node.children_mut() {
                    count += self.each(item, rest, write)?;
                }
                Ok(count)
            }
            Step::Item(wanted) => {
                let count = self.in_items(node, wanted, rest, write)?;
                if count > 0 || self.creates.is_none() {
                    return Ok(count);
                }
                wanted.add_to(node, self.place);
                self.in_items(node, wanted, rest, write)
            }
        }
    }

    fn through_scalar(&self, field: &Node) -> crate::diagnostic::Diagnostic {
        let at = field.place.described();
        if field.is_null() {
            return self.place.fails(format!(
                "this path leads through a key with no value, at {at}"
            ));
        }
        self.place.needs_kustomize(format!(
            "this path leads into the text at {at} by way of `*` or a pattern"
        ))
    }

    fn at_index(
        &mut self,
        list: &mut Node,
        index: usize,
        made: Option<Shape>,
        rest: &[Step],
        write: &mut Write<'_>,
    ) -> Outcome<usize> {
        list.expect(Shape::List)?;
        let length = list.items().len();
        if let (Some(shape), Some(items)) = (made.filter(|_| index == length), list.items_mut()) {
            items.push(Node::empty(shape, self.place));
        }
        match list.items_mut().and_then(|items| items.get_mut(index)) {
            Some(item) => self.each(item, rest, write),
            None => Err(self.place.fails(format!(
                "this path names item {index} of a list that has {length}, counted from 0"
            ))),
        }
    }

    /// The value is a regular expression that may match any part of an item's value, as that is written.
    fn in_items(
        &mut self,
        list: &mut Node,
        wanted: &ItemMatch,
        rest: &[Step],
        write: &mut Write<'_>,
    ) -> Outcome<usize> {
        list.expect(Shape::List)?;
        let regex = match is_name(&wanted.value) {
            true => None,
            false => Some(compile(&wanted.value, self.place)?),
        };
        let mut count = 0;
        for item in list.children_mut() {
            let Some(compared) = wanted.compared(item) else {
                continue;
            };
            let Some(written) = tree::scalar_text(compared) else {
                return Err(self.place.needs_kustomize(
                    "this path compares a pattern with more than a line of text",
                ));
            };
            let is_match = match &regex {
                Some(regex) => regex.is_match(&written),
                None => holds_name(&written, &wanted.value),
            };
            if !is_match {
                continue;
            }
            if regex.is_none() && !wanted.is_exactly(item) {
                let message = format!(
                    "kustomize also takes the item at {}, whose value only contains `{}`",
                    item.place.described(),
                    wanted.value
                );
                self.warnings.push(
                    self.place
                        .quirk(message, format!("write `^{}$`", wanted.value)),
                );
            }
            // A path ends at a scalar item, whatever else it says.
            let rest = if wanted.key.is_empty() { &[] } else { rest };
            count += self.each(item, rest, write)?;
        }
        Ok(count)
    }
}

fn holds_name(text: &str, name: &str) -> bool {
    name.is_empty()
        || text
            .char_indices()
            .any(|(at, _)| after_name(name, &text[at..]).is_some())
}
