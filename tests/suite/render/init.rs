//! `dryrig init`.
