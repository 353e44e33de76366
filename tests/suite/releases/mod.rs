//! Targets other than the default release, and feature gates.

mod messages;
mod probes;
