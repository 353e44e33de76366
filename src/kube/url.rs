//! URLs as Go's `net/url` reads them, which is more lenient than a browser and normalises almost nothing.

use std::fmt::Write;

/// An absolute URL, or an absolute path.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    user: String,
    /// With its port, and the brackets of an IPv6 address.
    pub host: String,
    /// What follows the scheme where no `/` does, as in `mailto:a@example.com`.
    opaque: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    /// Whether `ParseRequestURI` takes the text. To it, `#` is a character like any other.
    pub fn is_valid(text: &str) -> bool {
        Self::without_fragment(text).is_some()
    }

    /// A valid URL, with its fragment set apart as `Parse` does.
    pub fn parse(text: &str) -> Option<Self> {
        if !Self::is_valid(text) {
            return None;
        }
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        let mut url = Self::without_fragment(rest)?;
        url.fragment = String::from_utf8_lossy(&unescaped(fragment)?).into_owned();
        // Only `Parse` finds a host where there is no scheme.
        if url.scheme.is_empty() && !url.path.starts_with("///") {
            let path = std::mem::take(&mut url.path);
            url.read_authority_and_path(&path)?;
        }
        Some(url)
    }

    fn without_fragment(text: &str) -> Option<Self> {
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let (scheme, rest) = split_scheme(text);
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            query: query.into(),
            ..Self::default()
        };
        match (scheme.is_empty(), rest.starts_with('/') || text == "*") {
            (true, true) => url.path = rest.into(),
            (true, false) => return None,
            (false, true) => url.read_authority_and_path(rest)?,
            (false, false) => url.opaque = rest.into(),
        }
        unescaped(&url.path)?;
        Some(url)
    }

    fn read_authority_and_path(&mut self, text: &str) -> Option<()> {
        let Some(rest) = text.strip_prefix("//") else {
            self.path = text.into();
            return Some(());
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let is_user_byte = |byte: u8| is_unreserved(byte) || b"!$&'()*+,;=:%@".contains(&byte);
        if !user.bytes().all(is_user_byte) || !is_host(host) {
            return None;
        }
        unescaped(user)?;
        self.user = user.into();
        self.host = String::from_utf8_lossy(&unescaped(host)?).into_owned();
        self.path = path.into();
        Some(())
    }

    /// About the length of its text.
    pub fn length(&self) -> usize {
        self.host.len() + self.path.len() + self.query.len()
    }

    pub fn hostname(&self) -> &str {
        let (name, _) = split_port(&self.host);
        let bare = name
            .strip_prefix('[')
            .and_then(|name| name.strip_suffix(']'));
        bare.unwrap_or(name)
    }

    /// Empty if the URL names none.
    pub fn port(&self) -> &str {
        split_port(&self.host).1
    }

    /// The path as written if that is a valid encoding, and otherwise encoded anew.
    pub fn escaped_path(&self) -> String {
        let is_plain = |byte: u8| is_unreserved(byte) || b"$&+,/:;=@".contains(&byte);
        let may_stay = |byte: u8| is_plain(byte) || b"!'()*[]%".contains(&byte);
        if self.path.bytes().all(may_stay) {
            return self.path.clone();
        }
        let mut escaped = String::new();
        for byte in unescaped(&self.path).unwrap_or_default() {
            if is_plain(byte) {
                escaped.push(byte.into());
            } else {
                _ = write!(escaped, "%{byte:02X}");
            }
        }
        escaped
    }

    /// Each key with its value, in order. Malformed pairs are left out.
    pub fn query_pairs(&self) -> Vec<(String, String)> {
        let decoded = |text: &str| {
            let bytes = unescaped(&text.replace('+', " "))?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        let mut pairs = Vec::new();
        for pair in self.query.split('&') {
            if pair.is_empty() || pair.contains(';') {
                continue;
            }
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            pairs.extend(decoded(key).zip(decoded(value)));
        }
        pairs
    }
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)
}

/// The scheme, which is empty if there is none, and what follows its colon.
fn split_scheme(text: &str) -> (&str, &str) {
    let is_scheme_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    let starts_with_letter = text.starts_with(|first: char| first.is_ascii_alphabetic());
    match text.split_once(':') {
        Some((scheme, rest)) if starts_with_letter && scheme.bytes().all(is_scheme_byte) => {
            (scheme, rest)
        }
        _ => ("", text),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn split_port(host: &str) -> (&str, &str) {
    match host.rsplit_once(':') {
        Some((name, port)) if is_digits(port) => (name, port),
        _ => (host, ""),
    }
}

fn is_host(host: &str) -> bool {
    let has_valid_port = match (host.starts_with('['), host.rsplit_once(']')) {
        (true, Some((_, after))) => {
            after.is_empty() || after.strip_prefix(':').is_some_and(is_digits)
        }
        (true, None) => false,
        (false, _) => host
            .rsplit_once(':')
            .is_none_or(|(_, port)| is_digits(port)),
    };
    let is_host_byte = |byte: u8| {
        is_unreserved(byte) || !byte.is_ascii() || b"!$&'()*+,;=:[]<>\"%".contains(&byte)
    };
    // Only `%` itself and the bytes of other alphabets may be escaped.
    let may_be_escaped =
        |escape: &str| escape.starts_with("25") || !escape.starts_with(|digit| digit < '8');
    has_valid_port && host.bytes().all(is_host_byte) && host.split('%').skip(1).all(may_be_escaped)
}

/// `None` if a `%` lacks its two hexadecimal digits.
fn unescaped(text: &str) -> Option<Vec<u8>> {
    let mut bytes = text.bytes();
    let mut plain = Vec::new();
    while let Some(byte) = bytes.next() {
        if byte == b'%' {
            let high = char::from(bytes.next()?).to_digit(16)?;
            let low = char::from(bytes.next()?).to_digit(16)?;
            plain.push((high * 16 + low) as u8);
        } else {
            plain.push(byte);
        }
    }
    Some(plain)
}
