//! The Common Expression Language, as the API server compiles, costs and runs it.
//!
//! `compile` reads a text into a `tree` and gives each node its type. `estimate` works out that tree's worst cost, and
//! `run` evaluates it over dryrig's own JSON values. `library` holds every function, with its signature and its price.
//! The behaviour follows cel-go and `k8s.io/apiserver/pkg/cel`.

mod budget;
mod compile;
mod declared;
mod equality;
mod estimate;
mod library;
mod program;
mod run;
mod stop;
mod tree;
mod types;
mod value;

pub use budget::Budget;
pub use compile::{CompileError, Environment};
pub use declared::{Declared, Layout, ListIdentity, REQUEST_BYTES};
pub use program::{Program, excerpt};
pub use run::Globals;
pub use stop::{Stop, Unknown};
pub use types::Type;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub use value::timestamp::parse as parse_timestamp;
pub use value::{Outcome, Value};
