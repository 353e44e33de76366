//! Finds every path that a Rust file names, whether in a `use` or in the middle of its code.

use std::collections::BTreeMap;

/// A path by its segments. Once resolved, one inside this crate starts with `crate`.
pub type RustPath = Vec<String>;

/// The macros that print, which need no import.
const PRINTING_MACROS: [&str; 5] = ["print", "println", "eprint", "eprintln", "dbg"];

pub struct Reference {
    pub path: RustPath,
    /// Whether it stands in a `pub use`.
    pub is_export: bool,
    /// Whether it stands in a module named `tests`.
    pub is_in_tests: bool,
}

#[derive(Default)]
pub struct FilePaths {
    pub references: Vec<Reference>,
    /// What each name that the file imports stands for.
    pub imported: BTreeMap<String, RustPath>,
}

/// `module` is the file's own path, from `crate` on.
pub fn paths_in(source: &str, module: &[String]) -> FilePaths {
    let tokens = tokens(source);
    let mut walk = TokenWalk {
        tokens: &tokens,
        next: 0,
        module: module.to_vec(),
        braces: Vec::new(),
        found: FilePaths::default(),
    };
    while walk.next < tokens.len() {
        walk.step();
    }
    let mut found = walk.found;
    // A child module is in scope as an import is. Of a module and a function of one name, only it can start a path.
    for window in tokens.windows(3) {
        if let ["mod", child, ";"] = window {
            let path = [module, &[(*child).to_owned()]].concat();
            found.imported.insert((*child).to_owned(), path);
        }
    }
    let names = found.imported.clone();
    let references = found
        .references
        .iter_mut()
        .map(|reference| &mut reference.path);
    for path in references.chain(found.imported.values_mut()) {
        expand(path, &names);
    }
    found
        .references
        .retain(|reference| reference.path.len() > 1 || reference.path[0] == "crate");
    found
}

/// Spells out the imported name that a path starts with, which may itself start with one.
fn expand(path: &mut RustPath, names: &BTreeMap<String, RustPath>) {
    let mut used = Vec::new();
    while let Some((name, meaning)) = names.get_key_value(&path[0])
        && !used.contains(&name)
    {
        used.push(name);
        path.splice(..1, meaning.iter().cloned());
    }
}

#[derive(PartialEq)]
enum Brace {
    OfModule,
    Other,
}

struct TokenWalk<'t> {
    tokens: &'t [&'t str],
    next: usize,
    /// The module that the walk is in, which may be one that is written inside the file.
    module: RustPath,
    braces: Vec<Brace>,
    found: FilePaths,
}

impl TokenWalk<'_> {
    fn step(&mut self) {
        match self.tokens[self.next..] {
            ["mod", name, "{", ..] => {
                self.module.push(name.to_owned());
                self.braces.push(Brace::OfModule);
                self.next += 3;
            }
            ["mod", _, ";", ..] => self.next += 3,
            ["pub", "(", "crate" | "super" | "self", ")", "use", ..] => self.import(5, true),
            ["pub", "(", "crate" | "super" | "self", ")", ..] => self.next += 4,
            ["pub", "use", ..] => self.import(2, true),
            ["extern", "crate", ..] => self.import(2, false),
            // `use<...>` lists what a type captures.
            ["use", following, ..] if following != "<" => self.import(1, false),
            ["{", ..] => {
                self.braces.push(Brace::Other);
                self.next += 1;
            }
            ["}", ..] => {
                if self.braces.pop() == Some(Brace::OfModule) {
                    self.module.pop();
                }
                self.next += 1;
            }
            [name, "!", ..] if PRINTING_MACROS.contains(&name) => {
                self.record(vec!["std".to_owned(), name.to_owned()], false);
                self.next += 2;
            }
            // These bring in code from anywhere, as an import of the whole crate does.
            ["#", "[", "path", ..] | ["include", "!", ..] => {
                self.record(vec!["crate".to_owned()], false);
                self.next += 3;
            }
            // A field or a method is no path.
            [".", name, ..] if is_name(name) => self.next += 2,
            [name, ..] if is_name(name) => self.path_in_code(),
            _ => self.next += 1,
        }
    }

    fn path_in_code(&mut self) {
        let mut path = vec![self.tokens[self.next].to_owned()];
        self.next += 1;
        while let ["::", name, ..] = self.tokens[self.next..]
            && is_name(name)
        {
            path.push(name.to_owned());
            self.next += 2;
        }
        // A lone small word is a variable, even if a module has its name.
        if path.len() > 1 || path[0].starts_with(char::is_uppercase) || self.peek() == "(" {
            self.record(path, false);
        }
    }

    fn import(&mut self, keywords: usize, is_export: bool) {
        self.next += keywords;
        self.use_tree(Vec::new(), is_export);
    }

    fn use_tree(&mut self, mut path: RustPath, is_export: bool) {
        let mut alias = None;
        loop {
            let token = self.peek().to_owned();
            match token.as_str() {
                "," | "}" | ";" | "" => break,
                "{" => return self.use_group(&path, is_export),
                "as" => {
                    self.next += 1;
                    alias = Some(self.peek().to_owned());
                }
                "::" => {}
                "self" if !path.is_empty() => {}
                _ => path.push(token),
            }
            self.next += 1;
        }
        let name = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        self.found.imported.insert(name, self.absolute(&path));
        self.record(path, is_export);
    }

    fn use_group(&mut self, prefix: &RustPath, is_export: bool) {
        while matches!(self.peek(), "{" | ",") {
            self.next += 1;
            if self.peek() != "}" {
                self.use_tree(prefix.clone(), is_export);
            }
        }
        self.next += 1;
    }

    fn peek(&self) -> &str {
        self.tokens.get(self.next).copied().unwrap_or_default()
    }

    fn record(&mut self, path: RustPath, is_export: bool) {
        self.found.references.push(Reference {
            path: self.absolute(&path),
            is_export,
            is_in_tests: self.module.iter().any(|name| name == "tests"),
        });
    }

    /// Replaces `self` and `super` with the modules that they stand for.
    fn absolute(&self, path: &[String]) -> RustPath {
        if !matches!(path[0].as_str(), "self" | "super") {
            return path.to_vec();
        }
        let mut absolute = self.module.clone();
        for segment in path {
            match segment.as_str() {
                "self" => {}
                "super" => absolute.truncate(absolute.len().max(2) - 1),
                _ => absolute.push(segment.clone()),
            }
        }
        absolute
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Words and punctuation, without comments, strings and characters.
fn tokens(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        if let Some(length) = skipped_length(rest) {
            rest = rest[length..].trim_start();
            continue;
        }
        let length =
            match rest.find(|character: char| !character.is_alphanumeric() && character != '_') {
                _ if rest.starts_with("::") || rest.starts_with("..") => 2,
                Some(0) => first.len_utf8(),
                Some(word) => word,
                None => rest.len(),
            };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The length of the comment or the literal that a text starts with, or of the `r#` before a name.
fn skipped_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    if text.starts_with("/*") {
        return Some(block_comment_length(text));
    }
    if let Some(raw) = ["r", "br", "cr"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
    {
        let after_hashes = raw.trim_start_matches('#');
        let hashes = &raw[..raw.len() - after_hashes.len()];
        if let Some(content) = after_hashes.strip_prefix('"') {
            let closing = format!("\"{hashes}");
            return Some(text.len() - content.len() + content.find(&closing)? + closing.len());
        }
        return (hashes == "#").then_some(text.len() - after_hashes.len());
    }
    // A lifetime also starts with a quote, but does not end in one.
    let is_character =
        text.starts_with("'\\") || (text.starts_with('\'') && text.chars().nth(2) == Some('\''));
    (is_character || text.starts_with('"')).then(|| quoted_length(text))
}

fn block_comment_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 1;
    let mut length = 2;
    while depth > 0 {
        match bytes[length..] {
            [b'/', b'*', ..] => depth += 1,
            [b'*', b'/', ..] => depth -= 1,
            _ => {
                length += 1;
                continue;
            }
        }
        length += 2;
    }
    length
}

fn quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut length = 1;
    while bytes[length] != bytes[0] {
        length += if bytes[length] == b'\\' { 2 } else { 1 };
    }
    length + 1
}
