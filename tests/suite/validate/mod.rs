//! `dryrig validate`.

mod api;
mod cases;
mod command;
mod dangling;
mod edits;
mod json_schemas;
mod pod_security;
mod references;
mod report;
mod server;
