//! Why an expression has no value.

use serde_json::Value as Json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A run-time error, such as reading a field that is absent.
    Error(String),
    /// The value rests on something that cannot be known offline.
    Unknown(Unknown),
    /// The server would end it for costing too much.
    OverBudget,
    /// The server would let it run, but it takes more time, memory or stack than dryrig gives it.
    TooLarge,
}

impl Stop {
    pub fn error(message: impl Into<String>) -> Self {
        Self::Error(message.into())
    }

    pub fn no_overload() -> Self {
        Self::error("no such overload")
    }

    /// Whether it ends the whole expression. `&&`, `||` and their loops can absorb the others.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::OverBudget | Self::TooLarge)
    }
}

/// A kind of value that only the real request has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Requester,
    RequestOptions,
    Generated,
    Namespace,
    Encrypted,
    Variable,
    Defaults,
    Uncompiled,
}

/// What starts a placeholder. No manifest has a reason to hold such a text.
const MARK: &str = "\u{0}unknown: ";

impl Unknown {
    const ALL: [Self; 8] = [
        Self::Requester,
        Self::RequestOptions,
        Self::Generated,
        Self::Namespace,
        Self::Encrypted,
        Self::Variable,
        Self::Defaults,
        Self::Uncompiled,
    ];

    /// The end of a sentence that starts with "The verdict".
    pub fn as_ground(self) -> String {
        format!("rests on {}", self.description())
    }

    fn description(self) -> &'static str {
        match self {
            Self::Requester => "who is asking",
            Self::RequestOptions => "the options of the request",
            Self::Generated => "a value that the cluster generates",
            Self::Namespace => "a namespace that is not at hand",
            Self::Encrypted => "an encrypted value",
            Self::Variable => "a variable that is not known",
            Self::Defaults => "the defaults of a CRD that is not at hand",
            Self::Uncompiled => "an expression that dryrig cannot compile",
        }
    }

    /// A value to put into an object, which an expression then reads as this unknown.
    pub fn placeholder(self) -> Json {
        format!("{MARK}{}", self.description()).into()
    }

    /// The unknown that a text stands for, if it is a placeholder.
    pub fn of_placeholder(text: &str) -> Option<Self> {
        let description = text.strip_prefix(MARK)?;
        Self::ALL
            .into_iter()
            .find(|unknown| unknown.description() == description)
    }
}
