//! The script that saves from a cluster what some inputs need.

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
    let words = |names: &std::collections::BTreeSet<String>| {
        Vec::from_iter(names.iter().map(String::as_str)).join(" ")
    };
    let mut lines = vec![
        FUNCTIONS.to_owned(),
        format!("usual_folder={}", quoted(&options.folder)),
        format!("takes_secrets={}", options.takes_secrets),
        format!("takes_all={}", options.takes_all),
        format!("namespaces={}", quoted(&words(&needs.namespaces))),
        format!(
            "begin \"${{1:-$usual_folder}}\" {}",
            quoted(&needs.usual_namespace)
        ),
    ];
    for api_version in &needs.api_versions {
        lines.push(format!("save_schemas {api_version}"));
    }
    for ((group, kind), need) in &needs.kinds {
        let group = if group.is_empty() { "-" } else { group };
        let version = need.version.as_deref().unwrap_or("-");
        lines.push(format!(
            "save_kind {group} {kind} {version} {}",
            quoted(&words(&need.namespaces))
        ));
    }
    lines.push("finish\n".into());
    lines.join("\n")
}
