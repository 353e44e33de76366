//! The API server's stages, in its order.

pub mod codes;
mod custom;
mod decode;
mod doubt;
mod node;
mod object;
mod resource_metadata;
mod rules;
mod served;

pub use decode::check_value;
use doubt::unless_newer;
pub use object::{Checked, Checker};
