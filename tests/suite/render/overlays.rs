//! `environments` and `defaults`.
