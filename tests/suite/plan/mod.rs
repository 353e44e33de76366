//! `dryrig plan`.

mod gates;
mod helpers;
#[cfg(unix)]
mod histories;
mod protections;
#[cfg(unix)]
mod reversal;
#[cfg(unix)]
mod server;
mod steps;
mod teardown;
#[cfg(unix)]
mod teardown_server;
mod triggers;

use helpers::{object, plan, report};
