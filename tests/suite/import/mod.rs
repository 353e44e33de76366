//! `dryrig import`.

mod dumps;
mod files;
mod helpers;
mod inputs;
mod keys;
mod random;
mod server;
