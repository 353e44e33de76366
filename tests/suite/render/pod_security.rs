//! `podSecurity`.
