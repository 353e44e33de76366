//! What units are built from: trees of files, charts, and the programs that the command line can start.

mod chart_content;
mod charts;
pub mod codes;
mod ignores;
mod recording;
mod reuse;
mod shelf;
mod surroundings;
mod version_range;

pub use chart_content::{files_below, read_archive, read_files, supply_dependencies};
pub use charts::{ChartOutput, ChartSettings, description, local_dependencies};
pub use ignores::{Exclusions, IgnoreFiles};
pub use recording::Recording;
pub use reuse::Reuse;
pub use shelf::{Shelf, WantedChart};
pub use surroundings::{
    ChartContent, FileTree, HelmCall, Listed, Printed, Programs, has_file, work_tree_of,
};
#[cfg(any(test, fuzzing))]
pub use version_range::{VersionRange, parse_version};
