//! A line on a terminal that counts the units of a long run. A short run, or one whose messages go to a file, shows none.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const FIRST_AFTER: Duration = Duration::from_millis(500);
const THEN_EVERY: Duration = Duration::from_millis(100);

/// Dropping it clears the line.
pub struct Progress(Mutex<Count>);

struct Count {
    done: usize,
    total: usize,
    /// When the line may next be written. It is `None` if there is no terminal.
    next: Option<Instant>,
    /// The width of the line that is showing.
    width: usize,
}

impl Progress {
    pub fn start() -> Self {
        Self(Mutex::new(Count {
            done: 0,
            total: 0,
            next: io::stderr()
                .is_terminal()
                .then(|| Instant::now() + FIRST_AFTER),
            width: 0,
        }))
    }

    fn count(&self) -> MutexGuard<'_, Count> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn expect(&self, more: usize) {
        self.count().total += more;
    }

    pub fn advance(&self) {
        let mut count = self.count();
        count.done += 1;
        if count.next.is_some_and(|next| next <= Instant::now()) {
            let line = format!("Built {} of {} units", count.done, count.total);
            write!(io::stderr(), "\r{line}").ok();
            count.width = line.len();
            count.next = Some(Instant::now() + THEN_EVERY);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let width = self.count().width;
        if width > 0 {
            write!(io::stderr(), "\r{:width$}\r", "").ok();
        }
    }
}
