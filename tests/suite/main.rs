//! Tests of the built binary. Those that need real Kubernetes programs are ignored by default; see `support::cluster`.

#[cfg(unix)]
mod confinement;
mod diff;
#[cfg(unix)]
mod files;
mod input;
mod layers;
mod library;
#[cfg(unix)]
mod manual;
mod merge_rules;
mod plan;
mod post_render;
mod render;
mod secrecy;
mod snapshot;
mod support;
mod upgrade;
mod validate;
