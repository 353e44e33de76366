//! `dryrig import`.

mod files;
mod helpers;
mod inputs;
mod keys;
mod random;
mod server;
