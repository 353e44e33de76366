//! An input's bytes, and the text that they decode to.

use std::sync::{Arc, OnceLock};

use super::lines::{LineIndex, TextLine};
use super::provenance::Provenance;
use super::{codes, paste};
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Location};
use crate::limits;

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
const SAVE_AS_UTF8: &str = "save the file as UTF-8";
/// Past this many bytes into a line, a column counts bytes, since counting characters for each message would be slow.
const MOST_COUNTED_BYTES: usize = 10_000;

/// One input: YAML or JSON, in UTF-8 or in UTF-16 with a byte order mark.
#[derive(Clone)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
    is_generated: bool,
    /// For text that dryrig has built, where the fields of each document were written.
    pub(super) provenances: Vec<Arc<dyn Provenance>>,
}

impl Source {
    /// `name` is what messages call it, usually a file's path.
    pub fn new(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            bytes: content.into(),
            is_generated: false,
            provenances: Vec::new(),
        }
    }

    /// Text that dryrig wrote in place of an input. No user has seen it, so no message points into it.
    #[cfg(feature = "cli")]
    pub(crate) fn generated(content: String) -> Self {
        Self {
            is_generated: true,
            ..Self::new("", content)
        }
    }

    /// Text that dryrig has built from other files, with a provenance for each document.
    #[cfg(feature = "cli")]
    pub(crate) fn built(
        name: String,
        content: String,
        provenances: Vec<Arc<dyn Provenance>>,
    ) -> Self {
        Self {
            provenances,
            ..Self::new(name, content)
        }
    }

    pub(crate) fn is_generated(&self) -> bool {
        self.is_generated
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[cfg(feature = "cli")]
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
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
    /// Whether the content still says all that the input's bytes did.
    is_exact: bool,
    lines: OnceLock<LineIndex>,
}

struct DecodedText {
    content: String,
    /// Where in the content the first bytes were that are not valid text.
    first_invalid: Option<usize>,
}

impl Text {
    pub(super) fn decode(source: Source, diagnostics: &mut Diagnostics) -> Result<Self, Failed> {
        let Source {
            name, mut bytes, ..
        } = source;
        let encoding = match encoding_of(&bytes) {
            Ok(encoding) => encoding,
            Err(problem) => return Err(diagnostics.fail(problem.in_file(name))),
        };
        let decoded = match encoding {
            Encoding::Utf16Le => from_utf16(&bytes[2..], u16::from_le_bytes),
            Encoding::Utf16Be => from_utf16(&bytes[2..], u16::from_be_bytes),
            Encoding::Utf8 => from_utf8(bytes),
            Encoding::Utf8WithBom => from_utf8(bytes.split_off(UTF8_BOM.len())),
        };
        let text = Self {
            name,
            content: decoded.content,
            encoding,
            is_exact: decoded.first_invalid.is_none(),
            lines: OnceLock::new(),
        };
        if let Some(offset) = decoded.first_invalid {
            text.report_invalid_bytes(offset, diagnostics)?;
        }
        text.without_tool_output(diagnostics)
    }

    #[cfg(any(feature = "cli", test, fuzzing))]
    pub(super) fn verbatim(name: String, content: String) -> Self {
        Self {
            name,
            content,
            encoding: Encoding::Utf8,
            is_exact: true,
            lines: OnceLock::new(),
        }
    }

    fn report_invalid_bytes(
        &self,
        offset: usize,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        let place = self.place(offset);
        if self.encoding == Encoding::Utf8WithBom {
            let message = "the file is marked as UTF-8 but holds other bytes";
            let problem = Diagnostic::error(codes::INVALID_ENCODING, message);
            return Err(diagnostics.fail(problem.with_help(SAVE_AS_UTF8).at(place)));
        }
        let message = "these bytes are not valid text; as in kubectl, they are read as U+FFFD";
        let problem = Diagnostic::warning(codes::INVALID_ENCODING, message);
        diagnostics.push(problem.with_help(SAVE_AS_UTF8).at(place));
        Ok(())
    }

    fn without_tool_output(self, diagnostics: &mut Diagnostics) -> Result<Self, Failed> {
        let Some(paste::Cleaned { content, skipped }) = paste::without_tool_output(&self.content)
        else {
            return Ok(self);
        };
        if let Some(offset) = self.content.find(paste::HIDDEN_SECRET) {
            let message = "Helm left a Secret out here, which would count as no longer wanted";
            let problem = Diagnostic::error(codes::SECRET_HIDDEN_BY_HELM, message)
                .with_help("run Helm without --hide-secret")
                .at(self.place(offset));
            return Err(diagnostics.fail(problem));
        }
        let warning = Diagnostic::warning(codes::TOOL_OUTPUT_SKIPPED, format!("skipped {skipped}"));
        diagnostics.push(warning.in_file(&self.name));
        Ok(Self {
            content,
            is_exact: false,
            lines: OnceLock::new(),
            ..self
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn content(&self) -> &str {
        &self.content
    }

    /// New content in the input's own encoding; `None` if decoding lost bytes, so that a rewrite would too.
    pub fn encode(&self, content: &str) -> Option<Vec<u8>> {
        if !self.is_exact {
            return None;
        }
        let utf16 = "\u{FEFF}".encode_utf16().chain(content.encode_utf16());
        Some(match self.encoding {
            Encoding::Utf8 => content.into(),
            Encoding::Utf8WithBom => [UTF8_BOM, content.as_bytes()].concat(),
            Encoding::Utf16Le => utf16.flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => utf16.flat_map(u16::to_be_bytes).collect(),
        })
    }

    /// The line and column of an offset, with no excerpt.
    pub(super) fn place(&self, offset: usize) -> Location {
        let line = self.line_at(offset);
        let before = &self.content[line.range.start..self.content.floor_char_boundary(offset)];
        let width = if before.len() > MOST_COUNTED_BYTES {
            before.len()
        } else {
            before.chars().count()
        };
        Location {
            file: self.name.clone(),
            line: Some(line.number),
            column: width + 1,
            excerpt: None,
            withheld: None,
        }
    }

    /// The line that holds an offset.
    pub(super) fn line_at(&self, offset: usize) -> TextLine {
        let bytes = self.content.as_bytes();
        self.lines
            .get_or_init(|| LineIndex::of(bytes))
            .line_at(bytes, offset)
    }
}

/// Refuses bytes that are not worth decoding.
fn encoding_of(bytes: &[u8]) -> Result<Encoding, Diagnostic> {
    if bytes.len() > limits::INPUT_BYTES {
        let limit = limits::in_mib(limits::INPUT_BYTES);
        let message = format!("the input is larger than the limit of {limit}");
        return Err(Diagnostic::error(LIMIT_EXCEEDED, message));
    }
    match bytes {
        [0xFF, 0xFE, ..] => Ok(Encoding::Utf16Le),
        [0xFE, 0xFF, ..] => Ok(Encoding::Utf16Be),
        [0xEF, 0xBB, 0xBF, ..] => Ok(Encoding::Utf8WithBom),
        [0, 1..=0x7F, ..] | [1..=0x7F, 0, ..] => {
            let message = "this looks like UTF-16 with no byte order mark, which kubectl refuses";
            Err(Diagnostic::error(codes::INVALID_ENCODING, message).with_help(SAVE_AS_UTF8))
        }
        _ => Ok(Encoding::Utf8),
    }
}

fn from_utf8(bytes: Vec<u8>) -> DecodedText {
    match String::from_utf8(bytes) {
        Ok(content) => DecodedText {
            content,
            first_invalid: None,
        },
        Err(error) => DecodedText {
            content: String::from_utf8_lossy(error.as_bytes()).into_owned(),
            first_invalid: Some(error.utf8_error().valid_up_to()),
        },
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> DecodedText {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let characters = char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok);
    let mut content = String::with_capacity(pairs.len());
    let mut first_invalid = None;
    for character in characters.chain(odd_byte.iter().map(|_| None)) {
        if character.is_none() && first_invalid.is_none() {
            first_invalid = Some(content.len());
        }
        content.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    DecodedText {
        content,
        first_invalid,
    }
}
