//! An input's bytes, and the text that they decode to.

use std::sync::OnceLock;

use super::paste;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::limits;

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// One input: YAML or JSON, in UTF-8 or in UTF-16 with a byte order mark.
#[derive(Clone)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    /// `name` is what messages call it, usually a file's path.
    pub fn new(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            bytes: content.into(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Leaves the content out: it may hold Secrets.
impl std::fmt::Debug for Source {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Source")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

/// A decoded input, shared by all of its documents.
#[derive(Debug)]
pub struct Text {
    name: String,
    content: String,
    encoding: Encoding,
    exact: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Text {
    pub(super) fn decode(source: Source, diagnostics: &mut Diagnostics) -> Result<Self, Failed> {
        let Source { name, mut bytes } = source;
        if bytes.len() > limits::INPUT_BYTES {
            let message = format!(
                "the input is larger than the limit of {}",
                limits::in_mib(limits::INPUT_BYTES)
            );
            return Err(diagnostics.fail(Diagnostic::error(Code::UNSORTED, message).in_file(name)));
        }
        let encoding = match bytes.as_slice() {
            [0xFF, 0xFE, ..] => Encoding::Utf16Le,
            [0xFE, 0xFF, ..] => Encoding::Utf16Be,
            [0xEF, 0xBB, 0xBF, ..] => Encoding::Utf8WithBom,
            [0, 1..=0x7F, ..] | [1..=0x7F, 0, ..] => {
                let problem = Diagnostic::error(
                    Code::UNSORTED,
                    "this looks like UTF-16 with no byte order mark, which kubectl refuses",
                );
                return Err(
                    diagnostics.fail(problem.with_help("save the file as UTF-8").in_file(name))
                );
            }
            _ => Encoding::Utf8,
        };
        let (content, first_invalid) = match encoding {
            Encoding::Utf16Le => from_utf16(&bytes[2..], u16::from_le_bytes),
            Encoding::Utf16Be => from_utf16(&bytes[2..], u16::from_be_bytes),
            Encoding::Utf8 => from_utf8(bytes),
            Encoding::Utf8WithBom => from_utf8(bytes.split_off(UTF8_BOM.len())),
        };
        let mut text = Self {
            name,
            content,
            encoding,
            exact: first_invalid.is_none(),
            line_starts: OnceLock::new(),
        };
        if let Some(offset) = first_invalid {
            let refused = encoding == Encoding::Utf8WithBom;
            let problem = if refused {
                Diagnostic::error(
                    Code::UNSORTED,
                    "the file is marked as UTF-8 but holds other bytes",
                )
            } else {
                Diagnostic::warning(
                    Code::UNSORTED,
                    "these bytes are not valid text; as in kubectl, they are read as U+FFFD",
                )
            };
            diagnostics.push(
                problem
                    .with_help("save the file as UTF-8")
                    .at(text.place(offset)),
            );
            if refused {
                return Err(Failed);
            }
        }
        if let Some((content, what)) = paste::without_tool_output(&text.content) {
            if let Some(offset) = text.content.find(paste::HIDDEN_SECRET) {
                let problem = Diagnostic::error(
                    Code::UNSORTED,
                    "Helm left a Secret out here, which would count as no longer wanted",
                );
                return Err(diagnostics.fail(
                    problem
                        .with_help("run Helm without --hide-secret")
                        .at(text.place(offset)),
                ));
            }
            diagnostics.push(
                Diagnostic::warning(Code::UNSORTED, format!("skipped {what}")).in_file(&text.name),
            );
            text = Self {
                content,
                exact: false,
                line_starts: OnceLock::new(),
                ..text
            };
        }
        Ok(text)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn content(&self) -> &str {
        &self.content
    }

    /// New content in the input's own encoding; `None` if decoding lost bytes, so that a rewrite would too.
    pub fn encode(&self, content: &str) -> Option<Vec<u8>> {
        let marked = || "\u{FEFF}".encode_utf16().chain(content.encode_utf16());
        self.exact.then(|| match self.encoding {
            Encoding::Utf8 => content.into(),
            Encoding::Utf8WithBom => [UTF8_BOM, content.as_bytes()].concat(),
            Encoding::Utf16Le => marked().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => marked().flat_map(u16::to_be_bytes).collect(),
        })
    }

    /// The number, from 1, and the byte range of the line that holds an offset.
    pub(super) fn line_at(&self, offset: usize) -> (usize, std::ops::Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter()
                .chain(memchr::memchr_iter(b'\n', self.content.as_bytes()).map(|at| at + 1))
                .collect()
        });
        let number = starts.partition_point(|start| *start <= offset);
        let end = starts
            .get(number)
            .map_or(self.content.len(), |next| next - 1);
        (number, starts[number - 1]..end)
    }
}

/// The text, and where its first invalid byte was.
fn from_utf8(bytes: Vec<u8>) -> (String, Option<usize>) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(error) => (
            String::from_utf8_lossy(error.as_bytes()).into_owned(),
            Some(error.utf8_error().valid_up_to()),
        ),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, Option<usize>) {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let decoded = char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok);
    let (mut text, mut first_invalid) = (String::with_capacity(pairs.len()), None);
    for character in decoded.chain(odd_byte.iter().map(|_| None)) {
        if character.is_none() {
            first_invalid.get_or_insert(text.len());
        }
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    (text, first_invalid)
}
