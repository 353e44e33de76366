//! YAML as kustomize holds it: nodes that keep their quoting, their tag and the place that wrote them.

mod data;
mod emit;
mod lookup;
mod node;
mod place;
mod read;
mod scalar;
mod scan;
mod timestamp;
mod trace;
mod twins;

pub use data::{Reading, from_value, has_room, reread_as_json, reread_as_yaml, to_value};
pub use emit::{scalar_text, string_as_go_writes_it, to_yaml};
pub use lookup::{ItemMatch, Step, find, find_mut, path_steps, split_path, step_of};
pub use node::{Key, Node, Shape};
pub use place::{Outcome, Place, without_excerpts};
pub use read::{Text, read_data, read_trees};
pub use scalar::{Style, Tag, go_float};
#[cfg(any(test, fuzzing))]
pub use scan::scan;
#[cfg(any(test, fuzzing))]
pub use timestamp::normalised as normalised_timestamp;
pub use trace::origin_of_tree;
pub use twins::{Twin, forget_twins, sync_twins};
