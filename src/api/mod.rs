//! The public API: one function per pipeline. It is a compatibility promise, so it stays small.

mod functions;
mod options;
mod results;

pub use functions::{diff, explain, plan, post_render, render, snapshot, upgrade, validate};
pub use options::Options;
pub use results::{Error, Manifests, Report};
