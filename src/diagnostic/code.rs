//! The stable name of a kind of problem, with the text that `dryrig explain` prints for it.

/// Users write these names in `--allow` and `--deny`, so a released one never changes or disappears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    /// Lower-case words joined by hyphens, such as `unknown-field`.
    pub name: &'static str,
    /// The doc comment that it was declared with, in which each line starts with a space.
    pub comment: &'static str,
}

impl Code {
    /// Why the problem matters and how to mend it, in paragraphs.
    pub fn explanation(self) -> String {
        let lines: Vec<&str> = self.comment.lines().map(str::trim_start).collect();
        lines.join("\n")
    }
}

/// Declares a module's codes, and `ALL`, which lists them.
///
/// A code's doc comment is its explanation. The first paragraph is one sentence that says what the problem is, and the
/// others say why that matters and how to mend it.
macro_rules! declare_codes {
    ($($(#[doc = $line:literal])+ $constant:ident = $name:literal;)+) => {
        $(
            $(#[doc = $line])+
            pub const $constant: $crate::diagnostic::Code = $crate::diagnostic::Code {
                name: $name,
                comment: concat!($($line, "\n"),+),
            };
        )+

        /// Every code that this module declares.
        pub const ALL: &[$crate::diagnostic::Code] = &[$($constant),+];
    };
}

pub(crate) use declare_codes;
