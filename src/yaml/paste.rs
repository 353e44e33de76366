//! Other tools' chatter around manifests, as people save or paste it.

/// What `helm --dry-run --hide-secret` prints in place of a Secret.
pub const HIDDEN_SECRET: &str = "# HIDDEN: The Secret output has been suppressed";

/// The text with that chatter blanked, so that line numbers hold, and what it was; `None` if there is none.
pub fn without_tool_output(text: &str) -> Option<(String, &'static str)> {
    without_helm_status(text)
        .map(|kept| (kept, "Helm's status header and notes around the manifests"))
        .or_else(|| {
            without_warnings(text).map(|kept| (kept, "kubectl's warning lines above the manifests"))
        })
}

/// `helm install --dry-run` prints a status, `HOOKS:`, `MANIFEST:` and `NOTES:`.
fn without_helm_status(text: &str) -> Option<String> {
    let mut header = text
        .lines()
        .take(12)
        .take_while(|line| !line.starts_with("---"));
    if !(header.any(|line| line.starts_with("NAME: "))
        && text.lines().any(|line| line == "MANIFEST:"))
    {
        return None;
    }
    let (mut kept, mut in_manifests) = (String::with_capacity(text.len()), false);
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
    let is_log_line = |line: &str| match line.as_bytes() {
        [b'I' | b'W' | b'E', date @ .., b' '] => date.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    let is_warning = |line: &&str| {
        line.starts_with("Warning: ")
            || line.starts_with("WARNING: ")
            || line.get(..6).is_some_and(is_log_line)
    };
    let warnings: Vec<&str> = text.split_inclusive('\n').take_while(is_warning).collect();
    let length: usize = warnings.iter().map(|line| line.len()).sum();
    (length > 0).then(|| "\n".repeat(warnings.len()) + &text[length..])
}
