//! `dryrig init`.

use std::path::{Path, PathBuf};

use super::codes;
use super::files::{Access, NewFile};
use super::invocation::Invocation;
use super::output::Outcome;
use super::tree::DiskTree;
use super::writes::Writes;
use crate::config;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport, escape};
use crate::kube::syntax::parse_namespace;
use crate::pipeline::FOLDER_CONFIG;
use crate::pipeline::gather::hidden_by_config;
use crate::pipeline::init::{InitRequest, SCHEMA_FILE, init};
use crate::sources::Exclusions;

/// Write a first App config, dryrig.yaml, from an image and a port
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  dryrig init --image registry.example.com/shop:1.0 --port 8080 --out-dir shop"
)]
pub struct Args {
    /// The container's image, such as registry.example.com/shop:1.0
    #[arg(long)]
    image: String,
    /// The TCP port that it listens on; without one, there is no Service
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// The app's name [default: the last part of the image's name]
    #[arg(long)]
    name: Option<String>,
    /// The app's namespace
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,
    /// Folder for dryrig.yaml and the schema that editors read
    #[arg(long, value_name = "DIR", default_value = ".")]
    out_dir: PathBuf,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    let config_path = in_folder(&args.out_dir, FOLDER_CONFIG);
    let schema_path = in_folder(&args.out_dir, SCHEMA_FILE);
    if disk.is_taken(&config_path).or_report(diagnostics)? {
        let message = format!("{} exists already", config_path.display());
        let problem = Diagnostic::error(codes::FILE_IN_THE_WAY, message);
        return Err(diagnostics.fail(problem.with_help("name another folder with --out-dir")));
    }
    let has_schema = disk.is_taken(&schema_path).or_report(diagnostics)?;
    let request = InitRequest {
        image: args.image,
        port: args.port,
        name: args.name,
        namespace: args.namespace,
        file: config_path.display().to_string(),
    };
    let config = init(&request, diagnostics)?;
    if disk.is_folder(&args.out_dir) {
        let tree = DiskTree::at(&args.out_dir, disk).or_report(diagnostics)?;
        diagnostics.extend(hidden_by_config(tree.root(), &Exclusions::default(), &tree));
    }

    let mut report = format!("Wrote {}", shell_word(&config_path));
    let mut files = vec![NewFile::new(&config_path, config, Access::Usual)];
    let schema = shell_word(&schema_path);
    if has_schema {
        report += &format!(", and kept {schema}, which `dryrig schema` prints anew.\n");
    } else {
        report += &format!(", and {schema} for your editor.\n");
        let text = format!("{:#}\n", config::json_schema());
        files.push(NewFile::new(schema_path, text, Access::Usual));
    }
    report += &next_steps(&config_path, request.namespace.as_deref());
    let writes = Writes::Files {
        changed: files,
        current: Vec::new(),
    };
    Ok(Outcome::success(report).writing(writes))
}

fn in_folder(folder: &Path, name: &str) -> PathBuf {
    if folder == Path::new(".") {
        PathBuf::from(name)
    } else {
        folder.join(name)
    }
}

fn next_steps(config: &Path, namespace: Option<&str>) -> String {
    let mut render = "dryrig render".to_owned();
    if config != Path::new(FOLDER_CONFIG) {
        render += &format!(" {}", shell_word(config));
    }
    let mut steps =
        "\nRead its comments, and then look at the manifests and install them:\n".to_owned();
    steps += &format!("  {render}\n");
    if let Some(namespace) = namespace {
        steps += &format!("  kubectl create namespace {namespace}   # unless it exists\n");
    }
    steps + &format!("  {render} | kubectl apply -f -\n")
}

/// A path as it can be pasted into a shell.
fn shell_word(path: &Path) -> String {
    let mut text = escape::line(&path.display().to_string()).into_owned();
    if text.starts_with('-') {
        text.insert_str(0, "./");
    }
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
    if text.bytes().all(is_plain) {
        return text;
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
