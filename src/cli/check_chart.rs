//! `dryrig check-chart`: holds the files that Helm will read to dryrig's own confinement.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::codes;
use super::confine::{Intent, without_dots};
use super::disk::Disk;
use super::output::Outcome;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::yaml;

/// `helm dependency build` follows the lock file if there is one. The last two are for charts of `apiVersion: v1`.
const DEPENDENCY_LISTS: [&str; 4] = [
    "Chart.yaml",
    "Chart.lock",
    "requirements.yaml",
    "requirements.lock",
];

/// Check that an untrusted chart cannot make Helm read files outside --confine
#[derive(clap::Args)]
#[command(after_help = "Example:
  dryrig check-chart --confine . charts/shop --values prod.yaml && helm template charts/shop --values prod.yaml")]
pub struct Args {
    /// The chart's folder
    chart: PathBuf,
    /// One values file that Helm will be given; may be repeated
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
}

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    if !disk.is_confined() {
        let problem = Diagnostic::error(codes::INVALID_CONFINEMENT, "this run is not confined");
        return Err(diagnostics.fail(problem.with_help("name the repository with --confine")));
    }
    disk.permit_tree(&args.chart).or_report(diagnostics)?;
    for path in &args.values {
        if let Err(problem) = disk.read_file(path) {
            diagnostics.push(problem);
        }
    }
    for list in DEPENDENCY_LISTS {
        for dependency in dependencies_in(&args.chart.join(list), disk, diagnostics)? {
            if let Err(problem) = check_dependency(&dependency, &args.chart, disk) {
                diagnostics.push(problem);
            }
        }
    }
    Ok(Outcome::success(String::new()))
}

fn dependencies_in(
    list: &Path,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Value>, Failed> {
    let source = disk.read_file_if_present(list).or_report(diagnostics)?;
    let Some(source) = source else {
        return Ok(Vec::new());
    };
    let mut dependencies = Vec::new();
    for parsed in yaml::read(source, diagnostics)? {
        for listed in fields(&parsed.value, "dependencies").filter_map(Value::as_array) {
            dependencies.extend_from_slice(listed);
        }
    }
    Ok(dependencies)
}

fn check_dependency(dependency: &Value, chart: &Path, disk: &Disk) -> Result<(), Diagnostic> {
    // Helm looks for a dependency that has no repository under its name.
    for name in fields(dependency, "name").filter_map(Value::as_str) {
        let folder = chart.join("charts").join(name.trim_start_matches('/'));
        disk.permit(&without_dots(&folder), Intent::Read)?;
    }
    for repository in fields(dependency, "repository").filter_map(Value::as_str) {
        // Helm tidies this text in some of the files, so both forms must pass.
        for url in [repository, &as_helm_tidies(repository)] {
            if let Some(path) = url.strip_prefix("file://") {
                check_local_chart(&without_dots(&chart.join(path)), disk)?;
            }
        }
    }
    Ok(())
}

/// A folder that is absent is Helm's to report, if the dependency is not in `charts/` already.
fn check_local_chart(folder: &Path, disk: &Disk) -> Result<(), Diagnostic> {
    let folder = Path::new(".").join(folder);
    disk.permit(&folder, Intent::Read)?;
    if disk.is_folder(&folder) {
        disk.permit_tree(&folder)?;
    }
    Ok(())
}

/// Helm turns white space into spaces, and leaves out what cannot be printed.
fn as_helm_tidies(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_whitespace() { ' ' } else { letter })
        .filter(|letter| is_printable(*letter))
        .collect()
}

/// Rust escapes the same classes of character that Go cannot print. The prefix keeps a combining mark as it is.
fn is_printable(letter: char) -> bool {
    letter.is_ascii_graphic() || format!("a{letter}").escape_debug().count() == 2
}

/// Go matches a field's name in any letter case, in which the long `ſ` counts as `s`.
fn fields<'v>(map: &'v Value, name: &str) -> impl Iterator<Item = &'v Value> {
    let name = name.to_uppercase();
    let entries = map.as_object().into_iter().flatten();
    entries
        .filter(move |(key, _)| key.to_uppercase() == name)
        .map(|(_, value)| value)
}
