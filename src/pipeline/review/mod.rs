//! `diff --base` and `validate --base`: two revisions of the same inputs.

mod base;
mod problems;
mod run;
mod units;

pub use base::Base;
pub use run::{Reviewed, review, validate_change};
