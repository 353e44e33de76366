//! The syntax of names, labels and keys. Each check's error says what the text must be.

pub type Verdict = Result<(), &'static str>;

/// Whether the text starts and ends with edge characters, and has only those and `inner` ones between.
fn is_word(text: &str, is_edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_edge)
        && bytes.last().is_some_and(is_edge)
        && bytes.iter().all(|b| is_edge(b) || inner.contains(b))
}

fn is_lower_alphanumeric(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

pub fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// RFC 1123: namespaces, containers and volumes.
pub fn dns_label(text: &str) -> Verdict {
    require(text.len() <= 63, "must be at most 63 characters")?;
    require(
        is_word(text, is_lower_alphanumeric, b"-"),
        "must be lower-case letters, digits and `-`, and start and end with a letter or digit",
    )
}

/// RFC 1035: Services.
pub fn dns_1035_label(text: &str) -> Verdict {
    dns_label(text)?;
    require(
        text.starts_with(|first: char| first.is_ascii_lowercase()),
        "must start with a lower-case letter",
    )
}

/// RFC 1123: the names of most objects.
pub fn dns_subdomain(text: &str) -> Verdict {
    require(text.len() <= 253, "must be at most 253 characters")?;
    let holds = text
        .split('.')
        .all(|part| is_word(part, is_lower_alphanumeric, b"-"));
    require(
        holds,
        "must be lower-case letters, digits, `-` and `.`, and each part must start and end with a letter or digit",
    )
}

/// Label keys. Annotation keys are the same once lower-cased.
pub fn qualified_name(text: &str) -> Verdict {
    let name = match text.split_once('/') {
        Some((prefix, name)) => {
            let rule = "must have a lower-case DNS name before its `/`";
            require(dns_subdomain(prefix).is_ok(), rule)?;
            name
        }
        None => text,
    };
    require(!name.is_empty(), "must have a name")?;
    label_value(name)
}

/// Checks the start of a name. Letters will follow, so it may end in `-`.
pub fn as_prefix(text: &str, syntax: impl Fn(&str) -> Verdict) -> Verdict {
    match text.strip_suffix('-') {
        Some(start) => syntax(&format!("{start}a")),
        None => syntax(text),
    }
}

pub fn label_value(text: &str) -> Verdict {
    require(text.len() <= 63, "must be at most 63 characters")?;
    let holds = text.is_empty() || is_word(text, u8::is_ascii_alphanumeric, b"-_.");
    require(
        holds,
        "must be letters, digits, `-`, `_` and `.`, and start and end with a letter or digit",
    )
}

/// The keys of ConfigMaps and Secrets.
pub fn config_key(text: &str) -> Verdict {
    require(text.len() <= 253, "must be at most 253 characters")?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let holds = !text.is_empty() && text.bytes().all(is_allowed);
    require(holds, "must be letters, digits, `-`, `_` and `.`")?;
    require(
        text != "." && !text.starts_with(".."),
        "must not be `.` or start with `..`",
    )
}

/// The name of a namespace, as a user gives it.
pub fn parse_namespace(text: &str) -> Result<String, String> {
    match dns_label(text) {
        Ok(()) => Ok(text.to_owned()),
        Err(rule) => Err(format!("a namespace {rule}")),
    }
}
