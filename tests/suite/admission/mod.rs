//! What admission says: CEL rules, updates, policies, Pod Security, limits and quotas.

mod commands;
mod expressions;
mod leftovers;
mod scenarios;
mod server_warnings;
mod unbounded;
