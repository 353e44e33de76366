//! OLM bundles.
