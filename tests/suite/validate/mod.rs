//! `dryrig validate`.

mod cases;
mod command;
mod edits;
mod references;
mod report;
mod server;
