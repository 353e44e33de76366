//! The public API gives what the commands give.

mod agreement;
mod files;
mod fixtures;
mod options;
mod results;
