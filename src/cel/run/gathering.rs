//! Putting the results of several expressions together: truth values, and the entries of a map.

use crate::cel::budget::Budget;
use crate::cel::equality::key_position;
use crate::cel::stop::Stop;
use crate::cel::value::{Outcome, Value};

pub fn truth(outcome: Outcome<'_>) -> Result<bool, Stop> {
    match outcome? {
        Value::Bool(truth) => Ok(truth),
        _ => Err(Stop::no_overload()),
    }
}

/// The terms of `&&` or `all`, or of `||` or `exists`. One decisive term settles them, whatever the others give.
pub struct Terms {
    decisive: bool,
    /// An unknown comes before an error, since the real value might have settled the result.
    trouble: Option<Stop>,
}

impl Terms {
    pub fn settled_by(decisive: bool) -> Self {
        Self {
            decisive,
            trouble: None,
        }
    }

    /// Takes one term, and says whether it settles the result.
    pub fn is_settled_by(&mut self, term: Outcome<'_>) -> Result<bool, Stop> {
        match truth(term) {
            Ok(truth) => return Ok(truth == self.decisive),
            Err(stop) if stop.is_final() => return Err(stop),
            Err(stop @ Stop::Unknown(_)) if !matches!(self.trouble, Some(Stop::Unknown(_))) => {
                self.trouble = Some(stop)
            }
            Err(stop) => {
                self.trouble.get_or_insert(stop);
            }
        }
        Ok(false)
    }

    /// The result if no term has settled it.
    pub fn unsettled<'a>(self) -> Outcome<'a> {
        self.trouble.map_or(Ok((!self.decisive).into()), Err)
    }
}

#[derive(Default)]
pub struct Entries<'a>(Vec<(Value<'a>, Value<'a>)>);

impl<'a> Entries<'a> {
    /// Says whether the key is new. If it is not, the later value wins.
    pub fn insert(
        &mut self,
        key: Value<'a>,
        value: Value<'a>,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let place = key_position(&self.0, &key, budget)?;
        match place {
            Some(place) => self.0[place].1 = value,
            None => self.0.push((key, value)),
        }
        Ok(place.is_none())
    }

    /// Adds all of another map, whose keys must be new.
    pub fn extend(&mut self, other: &Value<'a>, budget: &Budget) -> Result<(), Stop> {
        let Value::Map(map) = other else {
            return Err(Stop::no_overload());
        };
        for (key, value) in map.entries() {
            if !self.insert(key, value?, budget)? {
                return Err(Stop::error("two entries have the same key"));
            }
        }
        Ok(())
    }

    pub fn into_map(self) -> Outcome<'a> {
        Value::map(self.0)
    }
}
