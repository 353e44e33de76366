//! The script that saves from a cluster what some inputs need.

use std::collections::BTreeSet;

use super::shell::quoted;
use crate::pipeline::DumpNeeds;

/// All of the script that does not depend on the inputs.
const FUNCTIONS: &str = include_str!("dump_script.sh");

pub struct DumpOptions {
    /// Where the dump goes if the script is given no argument.
    pub folder: String,
    pub takes_secrets: bool,
    pub takes_all: bool,
}

pub fn script(needs: &DumpNeeds, options: &DumpOptions) -> String {
    let mut lines = vec![
        FUNCTIONS.to_owned(),
        format!("usual_folder={}", quoted(&options.folder)),
        format!(
            "usual_namespace={}",
            quoted(needs.usual_namespace.as_deref().unwrap_or_default())
        ),
        format!("takes_secrets={}", options.takes_secrets),
        format!("takes_all={}", options.takes_all),
        r#"begin "${1:-$usual_folder}""#.into(),
        format!("namespaces={}", one_argument(&needs.namespaces)),
    ];
    for api_version in &needs.api_versions {
        lines.push(format!("save_schemas {api_version}"));
    }
    for ((group, kind), need) in &needs.kinds {
        let group = if group.is_empty() { "-" } else { group };
        let version = need.version.as_deref().unwrap_or("-");
        lines.push(format!(
            "save_kind {group} {kind} {version} {}",
            one_argument(&need.namespaces)
        ));
    }
    lines.push("finish\n".into());
    lines.join("\n")
}

/// The quotes are double, since a variable of the script may be among the namespaces.
fn one_argument(namespaces: &BTreeSet<String>) -> String {
    let names: Vec<&str> = namespaces.iter().map(String::as_str).collect();
    format!("\"{}\"", names.join(" "))
}
