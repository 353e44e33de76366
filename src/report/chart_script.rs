//! The `helm pull` commands that fill a folder for `--charts`.

use super::shell::quoted;
use crate::diagnostic::escape;
use crate::sources::WantedChart;

const OPENING: &str = "#!/bin/sh
# Pulls the charts that dryrig needs, and the newest of each range. One that fails does not stop the others.
failed=0
";

pub fn script(charts: &[WantedChart], folder: &str) -> String {
    let mut script = format!(
        "{OPENING}charts={}\nmkdir -p -- \"$charts\" || exit 1\n",
        quoted(folder)
    );
    for chart in charts {
        script += &command(chart)
            .unwrap_or_else(|| format!("# {}", escape::line(&without_source(chart))));
        script.push('\n');
    }
    script + "exit \"$failed\"\n"
}

pub fn without_source(chart: &WantedChart) -> String {
    format!(
        "nothing in the input gives a URL for the chart `{} {}`",
        chart.name, chart.version
    )
}

/// Each value is joined to its flag, or stands after `--`, so that none can be taken for a flag.
pub fn command(chart: &WantedChart) -> Option<String> {
    let url = chart.url.as_deref()?;
    let mut words = vec!["helm pull --destination=\"$charts\"".to_owned()];
    if !chart.version.is_empty() && !chart.is_by_digest() {
        words.push(format!("--version={}", quoted(&chart.version)));
    }
    let reference = match url.split_once("://")?.0 {
        "oci" if chart.is_by_digest() => format!("{url}@{}", chart.version),
        "oci" => url.to_owned(),
        "http" | "https" => {
            words.push(format!("--repo={}", quoted(url)));
            chart.name.clone()
        }
        _ => return None,
    };
    Some(format!(
        "{} -- {} || failed=1",
        words.join(" "),
        quoted(&reference)
    ))
}
