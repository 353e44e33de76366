//! `dryrig validate`.

mod cases;
mod command;
mod dangling;
mod edits;
mod json_schemas;
mod pod_security;
mod references;
mod server;
