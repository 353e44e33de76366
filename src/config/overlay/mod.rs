//! Merges an App's environment and defaults into it.
