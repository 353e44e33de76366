//! `init`: a first App config.
