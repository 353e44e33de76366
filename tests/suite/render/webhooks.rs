//! A part's `webhooks`.
