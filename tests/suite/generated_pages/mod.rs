//! The files of the manual that are made from the program's output. To write them anew, run:
//!
//! ```sh
//! UPDATE_MANUAL=1 cargo test --test suite generated_pages
//! ```

mod codes;
mod picture;

use std::{env, fs};

use crate::support::repository;

const UPDATE_COMMAND: &str = "UPDATE_MANUAL=1 cargo test --test suite generated_pages";

#[track_caller]
fn assert_is_current(path: &str, content: &str) {
    if env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(repository(path), content).unwrap();
    }
    let stored = fs::read_to_string(repository(path)).unwrap();
    assert!(stored == content, "{path} is stale; run `{UPDATE_COMMAND}`");
}
