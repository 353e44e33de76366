//! What the stages of one bundle's rendering share.

use super::contents::Contents;
use super::csv::Csv;
use super::watch::Watched;
use crate::config::ConfigPlace;
use crate::schema::Release;

/// A bundle that has passed its checks, and where it goes.
pub struct Installation<'i> {
    pub csv: &'i Csv,
    pub contents: &'i Contents,
    /// The top of the ClusterServiceVersion, for messages.
    pub root: ConfigPlace<'i>,
    pub namespace: &'i str,
    pub watched: Watched,
    pub release: &'i Release,
}
