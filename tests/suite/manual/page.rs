//! Splits the manual's pages into prose and fenced blocks.

use std::fs;

use crate::support::repository;

/// A kind of block that these tests run.
pub struct Shell {
    pub kind: &'static str,
    /// The pinned program that is `helm` in it.
    pub helm: &'static str,
    needs_cluster: bool,
}

pub const SHELLS: [Shell; 3] = [
    Shell {
        kind: "sh",
        helm: "helm4",
        needs_cluster: false,
    },
    Shell {
        kind: "sh cluster",
        helm: "helm4",
        needs_cluster: true,
    },
    Shell {
        kind: "sh helm3",
        helm: "helm3",
        needs_cluster: true,
    },
];

pub struct Block {
    /// The words after the opening fence, other than the settings.
    pub kind: String,
    /// The words after the opening fence that have the form `KEY=VALUE`.
    settings: Vec<String>,
    pub text: String,
}

impl Block {
    fn new(after_fence: &str) -> Self {
        let words = after_fence.split_whitespace().map(str::to_owned);
        let (settings, kind): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('='));
        Self {
            kind: kind.join(" "),
            settings,
            text: String::new(),
        }
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        let prefix = format!("{key}=");
        let mut settings = self.settings.iter();
        settings.find_map(|setting| setting.strip_prefix(&prefix))
    }

    pub fn shell(&self) -> Option<&'static Shell> {
        SHELLS.iter().find(|shell| shell.kind == self.kind)
    }

    pub fn needs_cluster(&self) -> bool {
        self.shell().is_some_and(|shell| shell.needs_cluster)
    }

    pub fn builds_the_project(&self) -> bool {
        self.kind == "sh source"
    }

    pub fn looks_like_commands(&self) -> bool {
        let language = self.kind.split(' ').next().unwrap();
        let is_shell = ["sh", "bash", "shell", "console"].contains(&language);
        is_shell && self.setting("file").is_none()
    }
}

pub struct Page {
    /// From the repository's root.
    pub path: String,
    /// The lines outside the blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

impl Page {
    pub fn read(path: String) -> Self {
        let markdown = fs::read_to_string(repository(&path)).unwrap();
        let mut prose = String::new();
        let mut blocks = Vec::new();
        let mut lines = markdown.lines();
        while let Some(line) = lines.next() {
            let fence = line.split_once("```");
            let Some((indent, words)) = fence.filter(|(indent, _)| indent.trim().is_empty()) else {
                prose += line;
                prose.push('\n');
                continue;
            };
            let mut block = Block::new(words);
            for line in lines.by_ref().take_while(|line| line.trim() != "```") {
                block.text += line.strip_prefix(indent).unwrap_or(line);
                block.text.push('\n');
            }
            blocks.push(block);
        }
        Self {
            path,
            prose,
            blocks,
        }
    }
}

pub fn pages() -> Vec<Page> {
    let mut paths = vec!["README.md".to_owned()];
    for entry in fs::read_dir(repository("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|ending| ending == "md") {
            paths.push(format!("docs/{}", path.file_name().unwrap().display()));
        }
    }
    paths.sort();
    paths.into_iter().map(Page::read).collect()
}
