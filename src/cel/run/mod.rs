//! Evaluates a checked tree.

mod access;
mod evaluator;
mod gathering;

pub use evaluator::{Globals, evaluate};
