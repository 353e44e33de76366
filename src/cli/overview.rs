//! The list of commands in `dryrig --help`, grouped by job. clap itself can only list them under one heading.

use std::fmt::Write;

/// The commands that serve one job.
pub struct Group {
    pub heading: &'static str,
    names: &'static [&'static str],
}

pub const GROUPS: &[Group] = &[
    Group {
        heading: "Check and review",
        names: &["validate", "diff", "plan", "snapshot", "check-chart"],
    },
    Group {
        heading: "Build and change manifests",
        names: &["build", "post-render", "upgrade"],
    },
    Group {
        heading: "Describe an app in one config",
        names: &["init", "import", "render", "schema"],
    },
    Group {
        heading: "Set up and get help",
        names: &["script", "explain", "completions", "man", "help"],
    },
];

/// One line of the list.
pub struct Entry {
    pub name: &'static str,
    pub summary: String,
}

impl Group {
    /// Those of its commands that `program` has.
    pub fn entries(&self, program: &clap::Command) -> Vec<Entry> {
        let entry = |name: &&'static str| {
            let summary = program.find_subcommand(name)?.get_about()?.to_string();
            Some(Entry { name, summary })
        };
        self.names.iter().filter_map(entry).collect()
    }
}

/// Gives the program a help text that has the groups in place of clap's list.
pub fn with_groups(program: clap::Command) -> clap::Command {
    // Building adds the `help` command.
    let mut built = program.clone();
    built.build();
    let header = *built.get_styles().get_header();
    let literal = *built.get_styles().get_literal();
    let names = built.get_subcommands().map(clap::Command::get_name);
    let width = names.map(str::len).max().unwrap_or_default();

    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for group in GROUPS {
        writeln!(template, "\n{header}{}:{header:#}", group.heading).ok();
        for Entry { name, summary } in group.entries(&built) {
            writeln!(template, "  {literal}{name:width$}{literal:#}  {summary}").ok();
        }
    }
    writeln!(template, "\n{header}Options:{header:#}").ok();
    program.help_template(template + "{options}{after-help}")
}
