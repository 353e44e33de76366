//! `script dump`, and the folder that its script saves.

mod folder;
mod whole_cluster;
