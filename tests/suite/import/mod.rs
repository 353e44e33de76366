//! `dryrig import`.
