//! From the text of an expression to its checked tree.

mod checker;
mod constants;
mod environment;
mod error;
mod inference;
mod macros;
mod overloads;
mod parser;
mod scope;
mod strings;
mod tokens;

pub use checker::{Checked, check};
pub use environment::Environment;
pub use error::CompileError;
pub use parser::parse;
