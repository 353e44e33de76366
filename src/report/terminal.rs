//! An outline as text for a terminal.

use anstyle::Style;

use super::changes::{Mark, Page};
use super::outline::{Outline, plain};

pub fn text(outline: &Outline, colour: bool) -> String {
    let mut page = Page::new(colour);
    for section in &outline.sections {
        page.line(Style::new().bold().underline(), &plain(&section.title));
        for item in &section.items {
            match section.is_urgent {
                true => page.line(item.mark.style(), &format!("  {}", plain(&item.title))),
                false => page.heading(item.mark, &plain(&item.title)),
            }
            page.lines(&item.lines);
            for name in item.names.iter().filter(|_| item.lists_names) {
                page.line(Mark::Context.style(), &format!("      {name}"));
            }
        }
        page.line(Style::new(), "");
    }
    for sentence in &outline.footer {
        page.line(Mark::Context.style(), &plain(sentence));
    }
    page.line(Style::new().bold(), &plain(&outline.title));
    page.into_text()
}
