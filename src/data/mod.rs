//! Untyped data in one of two forms: a tree to work on, or one packed string that takes a tenth of the memory.
//!
//! Both forms give the same answers. A large input is packed as it is read, and each job unpacks a few objects at a time.

mod holder;
mod packed;
mod piece;
mod view;

pub use holder::{Data, Form};
pub use piece::Piece;
pub use view::{FEW_KEYS, View, keys_of, lookup};
