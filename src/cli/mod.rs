//! Arguments and I/O. Everything else in the crate is pure.

mod check_chart;
mod codes;
mod compare;
mod confine;
mod destination;
mod diff;
mod disk;
mod explain;
mod failure;
mod files;
mod flags;
mod identity;
mod import;
mod init;
mod input;
mod invocation;
mod out_dir;
mod output;
mod plan;
mod post_render;
mod program;
mod render;
mod report_file;
mod snapshot;
mod steps;
mod transaction;
mod upgrade;
mod validate;
mod workspace;
mod writes;

pub use program::main;
