//! The values of expressions. Those that come from an object borrow its JSON, and are converted only when they are read.

mod kinds;
mod reading;
pub mod timestamp;

pub use kinds::{Amount, Cidr, List, Map, Outcome, Text, Value};
