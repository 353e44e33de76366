//! References of an App that point at nothing.
