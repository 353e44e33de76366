//! Why an expression does not compile.

pub type Compiled<T> = Result<T, CompileError>;

#[derive(Clone, Debug)]
pub struct CompileError {
    pub message: String,
    /// Where in the expression, in bytes.
    pub offset: usize,
}

impl CompileError {
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            offset,
        }
    }

    /// The message, with its place in the expression that it is about.
    pub fn describe(&self, source: &str) -> String {
        let before = source.get(..self.offset).unwrap_or(source);
        let line = before.split('\n').count();
        let column = before
            .chars()
            .rev()
            .take_while(|character| *character != '\n')
            .count()
            + 1;
        if source.trim_end().contains('\n') {
            format!(
                "{} (line {line}, column {column} of the expression)",
                self.message
            )
        } else {
            format!("{} (column {column} of the expression)", self.message)
        }
    }
}
