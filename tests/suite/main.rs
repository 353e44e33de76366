//! Tests of the built binary. Those that need real Kubernetes programs are ignored by default; see `support::cluster`.

#![allow(dead_code)] // until every command has tests

mod diff;
mod input;
mod layers;
#[cfg(unix)]
mod manual;
mod plan;
mod post_render;
mod render;
mod snapshot;
mod support;
mod upgrade;
mod validate;
