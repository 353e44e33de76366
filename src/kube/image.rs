//! Container image references, read as a container runtime reads them.

const DOCKER_HUB: &str = "docker.io";
const DOCKER_HUB_ALIASES: [&str; 3] = [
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
        let (rest, digest) = text
            .split_once('@')
            .map_or((text, None), |(rest, digest)| (rest, Some(digest)));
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
        (is_name(image.name) && image.tag.is_none_or(is_tag) && image.digest.is_none_or(is_digest))
            .then_some(image)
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
        self.tag.map_or(Ok(()), |tag| write!(out, ":{tag}"))?;
        self.digest
            .map_or(Ok(()), |digest| write!(out, "@{digest}"))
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
    if DOCKER_HUB_ALIASES
        .iter()
        .chain([&DOCKER_HUB])
        .any(|known| known.eq_ignore_ascii_case(host))
    {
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
    let is_ipv6 = name
        .strip_prefix('[')
        .and_then(|it| it.strip_suffix(']'))
        .is_some_and(|it| it.parse::<core::net::Ipv6Addr>().is_ok());
    let is_name = name.split('.').all(|label| {
        !label.is_empty()
            && label
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b == b'-')
    });
    (is_ipv6 || is_name)
        && port.is_none_or(|port| port.parse::<u16>().is_ok())
        && (text.contains(['.', ':']) || text == "localhost" || text.contains(char::is_uppercase))
}

pub fn is_name(text: &str) -> bool {
    is_path(split_registry(text).1)
}

fn is_path(text: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    text.split('/').all(|part| {
        part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.chars().all(|it| is_plain(it) || "._-".contains(it))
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
    text.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!(
            (algorithm, hex.len()),
            ("sha256", 64) | ("sha384", 96) | ("sha512", 128)
        ) && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
    })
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
            assert_eq!(
                (
                    image.full_name().as_str(),
                    image.tag,
                    image.to_string().as_str()
                ),
                (full_name, tag, text)
            );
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
