//! `dryrig diff`.

mod helpers;
mod ignoring;
mod operators;
mod output;
mod platforms;
mod previous;
mod server;
mod target;
mod verdicts;
