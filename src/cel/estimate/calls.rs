//! The most that one call can cost, and the largest that its result can be.

use super::bound::{Bound, Place, UNBOUNDED};
use crate::cel::declared::Declared;
use crate::cel::library::{Overload, Price, matching_cost, tenth};
use crate::cel::tree::{Call, Form, Literal};
use crate::cel::types::Type;

/// What the server takes for the size of any named format's regular expression, in units of cost.
const FORMAT_PATTERN_COST: u64 = 32;

/// A call with the bounds of its arguments.
pub struct BoundCall<'c, 'd> {
    pub call: &'c Call,
    pub arguments: &'c [Bound<'d>],
    pub root: &'d Declared,
}

impl<'d> BoundCall<'_, 'd> {
    /// The worst of its overloads, without the cost of the arguments.
    pub fn own_bound(&self) -> Bound<'d> {
        let mut worst = Bound::default();
        for overload in &self.call.overloads {
            let bound = self.of_overload(overload);
            worst.cost = worst.cost.max(bound.cost);
            worst.size = worst.size.max(bound.size);
            worst.entries = worst.entries.or(bound.entries);
        }
        worst
    }

    fn size(&self, place: usize) -> u64 {
        self.arguments.get(place).map_or(0, Bound::most)
    }

    fn of_overload(&self, overload: &Overload) -> Bound<'d> {
        let first = self.size(0);
        let second = self.size(1);
        let both = first.saturating_add(second);
        match overload.price {
            Price::Fixed(cost) => Bound::costing(cost),
            Price::Identity => Bound {
                cost: 1,
                place: Place::Nowhere,
                ..self.arguments[0]
            },
            Price::Scan(times) => Bound::costing(tenth(first.saturating_mul(times))),
            Price::Rewrite(growth) => Bound::sized(tenth(first), first.saturating_mul(growth)),
            Price::Affix => Bound::costing(tenth(second)),
            Price::Contains => Bound::costing(tenth(first).saturating_mul(tenth(second))),
            Price::Match => Bound::costing(matching_cost(first, second)),
            Price::Find => Bound::sized(matching_cost(first, second), first),
            Price::Replace => {
                Bound::sized(tenth(first.saturating_mul(2)), self.size_after_replacing())
            }
            Price::Split => Bound::sized(
                tenth(first.saturating_mul(2)),
                self.most_parts().unwrap_or(first),
            ),
            Price::Join => Bound::sized(tenth(self.joined_size()), self.joined_size()),
            Price::Concatenate => Bound::sized(tenth(both), both),
            Price::Append => Bound {
                entries: self.arguments[0].entries_with(&self.arguments[1]),
                ..Bound::sized(1, both)
            },
            Price::Equality if self.is_library_equality() => Bound::costing(1),
            Price::Equality | Price::Ordering => Bound::costing(tenth(first.min(second))),
            Price::InList => Bound::costing(second),
            Price::Traverse => Bound::costing(self.traversal_cost()),
            Price::Pairs(times) => {
                Bound::costing(first.saturating_mul(second).saturating_mul(times)).plus(1)
            }
            Price::Sort => {
                Bound::sized(first.saturating_mul(first).saturating_mul(2), first).plus(11)
            }
            Price::Copy => Bound::sized(first, first).plus(11),
            Price::Network(cost) if overload.signature.parameters[1] == Type::Text => {
                Bound::costing(tenth(second)).plus(cost)
            }
            Price::Network(cost) => Bound::costing(cost),
            Price::Validate => Bound::costing(tenth(second).saturating_mul(FORMAT_PATTERN_COST)),
        }
    }

    /// The server knows that `==` is cheap for its libraries' own types, but not that `!=` is.
    fn is_library_equality(&self) -> bool {
        let mut types = self
            .call
            .arguments
            .iter()
            .map(|argument| &argument.static_type);
        self.call.function == "==" && types.all(|own| matches!(own, Type::Opaque(_)))
    }

    /// The type of the items and the size of each, if the first argument is known to be a list.
    fn items(&self) -> Option<(&Type, u64)> {
        let Type::List(item) = &self.call.arguments[0].static_type else {
            return None;
        };
        let size = match self.arguments[0].place {
            Place::Nowhere => None,
            place => place.element(self.root).size(),
        };
        Some((item, size.unwrap_or(UNBOUNDED)))
    }

    fn traversal_cost(&self) -> u64 {
        match self.items() {
            Some((Type::Text | Type::Bytes, size)) => {
                self.size(0).saturating_mul(tenth(size).saturating_add(1))
            }
            Some(_) => self.size(0),
            None => tenth(self.size(0)),
        }
    }

    fn joined_size(&self) -> u64 {
        let count = self.size(0);
        let texts = self
            .items()
            .map_or(0, |(_, size)| count.saturating_mul(size));
        texts.saturating_add(self.size(1).saturating_mul(count.saturating_sub(1)))
    }

    /// The limit that is given to `split`, if it is a literal.
    fn most_parts(&self) -> Option<u64> {
        match self.call.arguments.get(2)?.form {
            Form::Literal(Literal::Int(limit)) => Some(limit.try_into().unwrap_or(UNBOUNDED)),
            _ => None,
        }
    }

    fn size_after_replacing(&self) -> u64 {
        let text = self.size(0);
        let replacement = self.size(2);
        let shortest_match = self.call.arguments[1].as_text().map_or(0, |_| self.size(1));
        match shortest_match {
            0 => text
                .saturating_add(1)
                .saturating_mul(replacement)
                .saturating_add(text),
            _ if replacement <= shortest_match => text,
            _ => text.div_ceil(shortest_match).saturating_mul(replacement),
        }
    }
}
