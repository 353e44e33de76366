//! Container image references, read as a container runtime reads them.

const DOCKER_HUB: &str = "docker.io";
const DOCKER_HUB_HOSTS: [&str; 4] = [
    DOCKER_HUB,
    "index.docker.io",
    "registry-1.docker.io",
    "registry.hub.docker.com",
];

/// `NAME[:TAG][@DIGEST]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<'t> {
    pub name: &'t str,
    pub tag: Option<&'t str>,
    pub digest: Option<&'t str>,
}

impl<'t> Image<'t> {
    /// Takes the text apart without judging the parts.
    pub fn split(text: &'t str) -> Self {
        let (rest, digest) = match text.split_once('@') {
            Some((rest, digest)) => (rest, Some(digest)),
            None => (text, None),
        };
        match rest.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => Self {
                name,
                tag: Some(tag),
                digest,
            },
            _ => Self {
                name: rest,
                tag: None,
                digest,
            },
        }
    }

    /// `None` for what no runtime could pull, such as a policy's pattern or a template's placeholder.
    pub fn parse(text: &'t str) -> Option<Self> {
        let image = Self::split(text);
        let is_valid = is_name(image.name)
            && image.tag.is_none_or(is_tag)
            && image.digest.is_none_or(is_digest);
        is_valid.then_some(image)
    }

    /// The name with what Docker Hub's short names leave out: `nginx` is `docker.io/library/nginx`.
    pub fn full_name(&self) -> String {
        match split_registry(self.name) {
            (DOCKER_HUB, path) if !path.contains('/') => format!("{DOCKER_HUB}/library/{path}"),
            // Only its capitals make `Build/app` a host's image rather than a Docker Hub account's.
            (registry, _) if !registry.contains(['.', ':']) => self.name.to_owned(),
            (registry, path) => format!("{}/{path}", registry.to_ascii_lowercase()),
        }
    }

    pub fn names_its_registry(&self) -> bool {
        self.name
            .split_once('/')
            .is_some_and(|(first, _)| is_host(first))
    }
}

impl std::fmt::Display for Image<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name)?;
        if let Some(tag) = self.tag {
            write!(out, ":{tag}")?;
        }
        if let Some(digest) = self.digest {
            write!(out, "@{digest}")?;
        }
        Ok(())
    }
}

/// A registry, or a path in one, spelt as it starts a full name. `None` if it does not start with a host.
pub fn full_prefix(text: &str) -> Option<String> {
    let (host, path) = text.split_at(text.find('/').unwrap_or(text.len()));
    let is_valid = is_host(host) && (path.is_empty() || is_path(&path[1..]));
    is_valid.then(|| usual_host(host).to_ascii_lowercase() + path)
}

fn split_registry(name: &str) -> (&str, &str) {
    match name.split_once('/') {
        Some((first, path)) if is_host(first) => (usual_host(first), path),
        _ => (DOCKER_HUB, name),
    }
}

fn usual_host(host: &str) -> &str {
    let is_same = |known: &&str| known.eq_ignore_ascii_case(host);
    if DOCKER_HUB_HOSTS.iter().any(is_same) {
        DOCKER_HUB
    } else {
        host
    }
}

/// A first part is a host only if it could not be a Docker Hub account.
fn is_host(text: &str) -> bool {
    let (name, port) = match text.rsplit_once(':') {
        Some((name, port)) if !port.ends_with(']') => (name, Some(port)),
        _ => (text, None),
    };
    let has_valid_port = port.is_none_or(|port| port.parse::<u16>().is_ok());
    let is_no_account =
        text.contains(['.', ':']) || text == "localhost" || text.contains(char::is_uppercase);
    (is_bracketed_ipv6(name) || name.split('.').all(is_host_label))
        && has_valid_port
        && is_no_account
}

fn is_bracketed_ipv6(text: &str) -> bool {
    let inside = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|address| address.parse::<core::net::Ipv6Addr>().is_ok())
}

fn is_host_label(label: &str) -> bool {
    !label.is_empty()
        && label
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'-')
}

pub fn is_name(text: &str) -> bool {
    let (_registry, path) = split_registry(text);
    is_path(path)
}

fn is_path(text: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    text.split('/').all(|part| {
        part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.chars().all(|c| is_plain(c) || "._-".contains(c))
    })
}

pub fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
}

pub fn is_digest(text: &str) -> bool {
    let (hex, length) = match text.split_once(':') {
        Some(("sha256", hex)) => (hex, 64),
        Some(("sha384", hex)) => (hex, 96),
        Some(("sha512", hex)) => (hex, 128),
        _ => return false,
    };
    hex.len() == length && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_are_completed_as_docker_completes_them() {
        for (text, full_name, tag) in [
            ("nginx", "docker.io/library/nginx", None),
            ("nginx:1.27", "docker.io/library/nginx", Some("1.27")),
            ("docker.io/nginx", "docker.io/library/nginx", None),
            (
                "index.docker.io/bitnami/redis:7",
                "docker.io/bitnami/redis",
                Some("7"),
            ),
            ("bitnami/redis", "docker.io/bitnami/redis", None),
            ("localhost/app", "localhost/app", None),
            (
                "localhost:5000",
                "docker.io/library/localhost",
                Some("5000"),
            ),
            ("registry:5000/app:v1", "registry:5000/app", Some("v1")),
            ("[::1]:5000/app", "[::1]:5000/app", None),
        ] {
            let image = Image::parse(text).unwrap();
            assert_eq!(image.full_name(), full_name);
            assert_eq!(image.tag, tag);
            assert_eq!(image.to_string(), text);
        }
    }

    #[test]
    fn patterns_and_placeholders_are_not_images() {
        for text in [
            "",
            "*:latest",
            "{{ image }}",
            "$(IMAGE)",
            "Nginx",
            "nginx:",
            "a//b",
            "a@sha256:0",
            "https://a.b/c",
        ] {
            assert_eq!(Image::parse(text), None, "{text}");
        }
    }
}
