//! What a call costs. The formulas are those of cel-go's cost tracker and of `pkg/cel/library/cost.go`.

use crate::cel::value::Value;

/// How the cost of a call grows with its arguments. `estimate` applies the same kinds to the largest that they can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Price {
    Fixed(u64),
    /// `dyn()`, whose result is its argument.
    Identity,
    /// It reads the text that is its first argument this many times.
    Scan(u64),
    /// It reads that text once, and gives one of at most this many times the size.
    Rewrite(u64),
    /// `startsWith` and `endsWith`.
    Affix,
    Contains,
    Match,
    Find,
    Replace,
    Split,
    Join,
    Concatenate,
    Append,
    Equality,
    Ordering,
    InList,
    /// It looks at each item of a list, or each character of a text.
    Traverse,
    /// It compares each item of one list with each of another, this many times.
    Pairs(u64),
    /// It compares each item of a list with each other one.
    Sort,
    /// It makes a list of about the size of its first argument.
    Copy,
    /// It tests an address against a network at this cost, and parses the address if that is a text.
    Network(u64),
    Validate,
}

/// The cost of reading a text of this size once.
pub fn tenth(size: u64) -> u64 {
    (size as f64 * 0.1).ceil() as u64
}

pub fn matching_cost(text_size: u64, pattern_size: u64) -> u64 {
    tenth(text_size.saturating_add(1)).saturating_mul(pattern_size.div_ceil(4))
}

impl Price {
    /// The cost of one call with these arguments.
    pub fn of_call(self, values: &[Value<'_>]) -> u64 {
        let size = |place: usize| values.get(place).map_or(0, |value| value.size() as u64);
        match self {
            Self::Fixed(cost) => cost,
            Self::Identity | Self::Append => 1,
            Self::Scan(times) => tenth(size(0) * times),
            Self::Rewrite(_) | Self::Affix => tenth(size(0)),
            Self::Contains => tenth(size(0)) * tenth(size(1)),
            Self::Match | Self::Find => matching_cost(size(0), size(1)),
            Self::Replace | Self::Split => tenth(size(0) * 2),
            Self::Join => traversal(&values[0]) * 2,
            Self::Concatenate => tenth(size(0) + size(1)),
            Self::Equality | Self::Ordering => tenth(size(0).min(size(1))),
            Self::InList => size(1),
            Self::Traverse => traversal(&values[0]),
            Self::Pairs(times) => 1 + size(0) * size(1) * times,
            Self::Sort => 11 + size(0) * size(0) * 2,
            Self::Copy => 11 + size(0),
            Self::Network(cost) => cost,
            Self::Validate => tenth(size(1) + 1) * 8,
        }
    }
}

/// The server also counts what lies deeper. That is left out, since it would take as long as the call itself.
fn traversal(value: &Value<'_>) -> u64 {
    let own = |value: &Value<'_>| match value {
        Value::Text(text) => text.len() as u64 / 10,
        _ => 1,
    };
    match value {
        Value::List(list) => list.items().flatten().map(|item| own(&item)).sum(),
        other => own(other),
    }
}
