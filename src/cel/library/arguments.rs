//! What a function is called with.

use crate::cel::budget::Budget;
use crate::cel::stop::Stop;
use crate::cel::value::{List, Map, Value};
use crate::kube::pattern::GoPattern;

/// A method's target is the argument at 0.
pub struct Arguments<'c, 'a> {
    pub values: &'c [Value<'a>],
    pub budget: &'c Budget,
    /// The regular expression among them, if it is a literal and so is built only once.
    pub pattern: Option<&'c GoPattern>,
}

impl<'c, 'a> Arguments<'c, 'a> {
    pub fn value(&self, place: usize) -> &'c Value<'a> {
        &self.values[place]
    }

    pub fn text(&self, place: usize) -> Result<&'c str, Stop> {
        match self.value(place) {
            Value::Text(text) => Ok(text),
            _ => Err(Stop::no_overload()),
        }
    }

    pub fn int(&self, place: usize) -> Result<i64, Stop> {
        match self.value(place) {
            Value::Int(number) => Ok(*number),
            _ => Err(Stop::no_overload()),
        }
    }

    /// A last argument that some overloads lack.
    pub fn optional_int(&self, place: usize) -> Result<Option<i64>, Stop> {
        self.values.get(place).map(|_| self.int(place)).transpose()
    }

    pub fn list(&self, place: usize) -> Result<&'c List<'a>, Stop> {
        match self.value(place) {
            Value::List(list) => Ok(list),
            _ => Err(Stop::no_overload()),
        }
    }

    /// The items of a list, copied.
    pub fn items(&self, place: usize) -> Result<Vec<Value<'a>>, Stop> {
        let list = self.list(place)?;
        self.budget.work_on_copies(list.len())?;
        list.items().collect()
    }

    pub fn map(&self, place: usize) -> Result<&'c Map<'a>, Stop> {
        match self.value(place) {
            Value::Map(map) => Ok(map),
            _ => Err(Stop::no_overload()),
        }
    }
}
