//! Tests of the built binary. Those that need real Kubernetes programs are ignored by default; see `support::cluster`.

#[cfg(unix)]
mod admission;
mod confinement;
mod crd_precedence;
mod diff;
#[cfg(unix)]
mod dumps;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod folders;
#[cfg(unix)]
mod generated_pages;
#[cfg(unix)]
mod gitops;
mod help;
mod import;
mod input;
mod kustomize;
mod layers;
mod library;
#[cfg(unix)]
mod manual;
mod merge_rules;
mod patterns;
mod plan;
mod post_render;
mod problems;
mod releases;
mod render;
mod secrecy;
mod snapshot;
mod sops;
mod support;
mod upgrade;
mod validate;
