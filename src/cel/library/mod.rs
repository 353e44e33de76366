//! Every function and operator that the server's CEL has. Each file holds the rows of one library.

mod arguments;
mod authorizer;
mod conversions;
pub mod formatting;
mod index;
mod lists;
mod named_formats;
mod network;
mod operators;
mod optionals;
mod overload;
mod price;
mod quantities;
mod signature;
mod strings;
mod time;
mod urls;
mod versions;

pub use arguments::Arguments;
pub use index::{function_names, overloads_of};
pub use overload::{Feature, Overload};
pub use price::{Price, matching_cost, tenth};
