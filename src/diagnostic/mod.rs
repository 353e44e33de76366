//! The one located message type, and the list that collects a run's messages.

mod code;
pub mod codes;
mod display;
pub mod escape;
mod list;
mod location;
mod message;
mod policy;
pub mod secrecy;
mod spelling;

pub use code::Code;
pub(crate) use code::declare_codes;
#[cfg(feature = "cli")]
pub use list::OrReport;
pub use list::{Diagnostics, Failed};
pub use location::{Excerpt, Location, Subject};
pub use message::{Diagnostic, Severity};
pub use policy::Policy;
pub use spelling::{closest, closest_of_all};
