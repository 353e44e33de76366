//! Other tools' chatter around manifests, as people save or paste it.

/// What `helm --dry-run --hide-secret` prints in place of a Secret.
pub const HIDDEN_SECRET: &str = "# HIDDEN: The Secret output has been suppressed";

/// Helm names the release within this many lines of the top.
const HEADER_LINES: usize = 12;
const PULLED: &str = "Pulled: ";

pub struct Cleaned {
    /// The text with the chatter blanked, so that line numbers hold.
    pub content: String,
    /// What the chatter was.
    pub skipped: &'static str,
}

/// `None` if there is no chatter.
pub fn without_tool_output(text: &str) -> Option<Cleaned> {
    let Some(content) = without_helm_pulls(text) else {
        return without_headers(text);
    };
    let skipped = "Helm's `Pulled:` and `Digest:` lines";
    without_headers(&content).or(Some(Cleaned { content, skipped }))
}

fn without_headers(text: &str) -> Option<Cleaned> {
    if let Some(content) = without_helm_status(text) {
        let skipped = "Helm's status header and notes around the manifests";
        return Some(Cleaned { content, skipped });
    }
    Some(Cleaned {
        content: without_warnings(text)?,
        skipped: "kubectl's warning lines above the manifests",
    })
}

/// Helm prints two lines for each chart that it pulls from a registry. Where the output of several runs is joined, they
/// also stand between the manifests.
fn without_helm_pulls(text: &str) -> Option<String> {
    memchr::memmem::find(text.as_bytes(), PULLED.as_bytes())?;
    let mut kept = String::with_capacity(text.len());
    let mut has_pulls = false;
    let mut in_manifests = false;
    let mut follows_pull = false;
    for line in text.split_inclusive('\n') {
        let is_pull = names_pulled_chart(line);
        if is_pull || (follows_pull && names_digest(line)) {
            has_pulls = true;
            // A blank line would lengthen a `|+` scalar above it.
            kept.push_str(if in_manifests { "#\n" } else { "\n" });
        } else {
            in_manifests |= !is_blank(line) && !is_warning(line);
            kept.push_str(line);
        }
        follows_pull = is_pull;
    }
    has_pulls.then_some(kept)
}

/// As in `Pulled: registry.example.com/charts/web:1.2.3`.
fn names_pulled_chart(line: &str) -> bool {
    let Some(chart) = line.trim_end().strip_prefix(PULLED) else {
        return false;
    };
    chart.contains('/') && chart.contains(':') && !chart.contains(char::is_whitespace)
}

fn names_digest(line: &str) -> bool {
    let digest = line.trim_end().strip_prefix("Digest: sha256:");
    digest.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

/// `helm install --dry-run` prints a status, `HOOKS:`, `MANIFEST:` and `NOTES:`.
fn without_helm_status(text: &str) -> Option<String> {
    let names_release = text
        .lines()
        .filter(|line| !is_blank(line))
        .take(HEADER_LINES)
        .take_while(|line| !line.starts_with("---"))
        .any(|line| line.starts_with("NAME: "));
    if !names_release || !text.lines().any(|line| line == "MANIFEST:") {
        return None;
    }
    let mut kept = String::with_capacity(text.len());
    let mut in_manifests = false;
    for line in text.split_inclusive('\n') {
        match line.trim_end() {
            "NOTES:" if in_manifests => break,
            "HOOKS:" | "MANIFEST:" => {
                in_manifests = true;
                // A comment, because a blank line would lengthen a `|+` scalar above it.
                kept.push_str("#\n");
            }
            _ if in_manifests => kept.push_str(line),
            _ => kept.push('\n'),
        }
    }
    Some(kept)
}

fn without_warnings(text: &str) -> Option<String> {
    let warnings: Vec<&str> = text
        .split_inclusive('\n')
        .take_while(|line| is_warning(line) || is_blank(line))
        .collect();
    if warnings.iter().all(|line| is_blank(line)) {
        return None;
    }
    let length: usize = warnings.iter().map(|line| line.len()).sum();
    Some("\n".repeat(warnings.len()) + &text[length..])
}

fn is_warning(line: &str) -> bool {
    // A log line starts with a letter for its level and four digits for the date, as in `W0102 `.
    let is_log_line = match line.as_bytes().first_chunk::<6>() {
        Some([b'I' | b'W' | b'E', date @ .., b' ']) => date.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    is_log_line || line.starts_with("Warning: ") || line.starts_with("WARNING: ")
}
