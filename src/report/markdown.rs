//! An outline as Markdown that fits a comment. Users' text stays text in it.

use indexmap::IndexSet;

use super::counted;
use super::lines::Mark;
use super::outline::{Item, Outline, Section, Span};
use crate::diagnostic::escape;

/// GitHub takes 65,536 characters, and a workflow may add a line or two.
pub const USUAL_SIZE: usize = 64_000;
/// The title, the last sentences and the notice of a cut always fit in this.
pub const SMALLEST_SIZE: usize = 2_000;
/// Each step down shows fewer lines of every item, before any item is left out.
const LINE_LIMITS: [usize; 9] = [500, 250, 150, 100, 70, 50, 30, 20, 8];
const LONGEST_CUT_LINE: usize = 300;
/// A block with more lines than this is folded, and so is a list with more names.
const MOST_UNFOLDED: usize = 80;
const MOST_UNFOLDED_NAMES: usize = 6;
/// Room for the words around the names of what was left out.
const NOTICE_SIZE: usize = 300;

/// A run of backticks that is longer than any in the text.
fn fence_for(text: &str, at_least: usize) -> String {
    let runs = text.split(|character| character != '`');
    let longest = runs.map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// Inline code, in which neither Markdown, HTML nor mentions act.
fn code(text: &str) -> String {
    let text = escape::line(if text.is_empty() { " " } else { text });
    let fence = fence_for(&text, 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn inline(spans: &[Span]) -> String {
    let written = |span: &Span| match span {
        Span::Words(text) => text.clone(),
        Span::Code(text) => code(text),
    };
    spans.iter().map(written).collect()
}

fn block(item: &Item, most_lines: Option<usize>) -> String {
    let lines = &item.lines;
    let shown = &lines[..lines.len().min(most_lines.unwrap_or(usize::MAX))];
    let mut body = String::new();
    for line in shown {
        let sign = match line.mark {
            Mark::Changed => '!',
            Mark::Context if !line.nested => '#',
            other => other.sign(),
        };
        let indent = if line.nested { "     " } else { " " };
        let text = match line
            .text
            .char_indices()
            .nth(LONGEST_CUT_LINE)
            .filter(|_| most_lines.is_some())
        {
            Some((end, _)) => format!("{}...", &line.text[..end]),
            None => line.text.clone(),
        };
        body += &format!("{}\n", escape::line(&format!("{sign}{indent}{text}")));
    }
    if shown.len() < lines.len() {
        body += &format!(
            "# {} left out\n",
            counted(lines.len() - shown.len(), "more line")
        );
    }
    let fence = fence_for(&body, 3);
    let block = format!("{fence}diff\n{body}{fence}\n\n");
    match shown.len() {
        0 => String::new(),
        1..=MOST_UNFOLDED if !item.is_aside => block,
        count => folded(&counted(count, "line"), &block),
    }
}

fn folded(summary: &str, content: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{content}</details>\n\n")
}

fn item_text(item: &Item, section: &Section, most_lines: Option<usize>) -> String {
    let title = inline(&item.title);
    if section.is_urgent {
        return format!("- {title}\n");
    }
    let level = if section.title.is_empty() {
        "####"
    } else {
        "#####"
    };
    let heading = if title.is_empty() {
        title
    } else {
        format!("{level} {title}\n\n")
    };
    let mut text = heading + &block(item, most_lines);
    if item.lists_names {
        let names = format!(
            "{}\n\n",
            item.names
                .iter()
                .map(|name| code(name))
                .collect::<Vec<_>>()
                .join(", ")
        );
        text += &if item.names.len() > MOST_UNFOLDED_NAMES {
            folded("The objects", &names)
        } else {
            names
        };
    }
    text
}

fn heading(section: &Section) -> String {
    if section.title.is_empty() {
        String::new()
    } else {
        format!("#### {}\n\n", inline(&section.title))
    }
}

/// `chosen` gives an item's text, by the positions of its section and of itself.
fn page(
    outline: &Outline,
    chosen: impl Fn(usize, usize) -> Option<String>,
    notice: &str,
    closing: &str,
) -> String {
    let mut page = format!("### {}\n\n{notice}", inline(&outline.title));
    for (number, section) in outline.sections.iter().enumerate() {
        let items: Vec<String> = (0..section.items.len())
            .filter_map(|index| chosen(number, index))
            .collect();
        if items.is_empty() && !section.is_urgent {
            continue;
        }
        page += &(heading(section) + &items.concat());
        if section.is_urgent && items.len() < section.items.len() {
            page += &format!("- {} not shown\n", section.items.len() - items.len());
        }
        page += if section.is_urgent { "\n" } else { "" };
    }
    page += closing;
    for sentence in &outline.footer {
        page += &format!("{}\n\n", inline(sentence));
    }
    page.trim_end().to_owned() + "\n"
}

/// It is at most `max_size` bytes long. `whole_report` says in Markdown how to get what is cut.
pub fn fitted(outline: &Outline, max_size: usize, whole_report: &str) -> String {
    let notice =
        format!("**This report was cut to fit {max_size} characters.** {whole_report}\n\n");
    for most_lines in [None].into_iter().chain(LINE_LIMITS.map(Some)) {
        let text = |number: usize, index: usize| {
            Some(item_text(
                &outline.sections[number].items[index],
                &outline.sections[number],
                most_lines,
            ))
        };
        let whole = page(
            outline,
            text,
            if most_lines.is_some() { &notice } else { "" },
            "",
        );
        if whole.len() <= max_size {
            return whole;
        }
    }
    with_items_left_out(outline, max_size, &notice)
}

/// The urgent items get up to half of the room. Then come the names of all objects, and last the items that still fit.
fn with_items_left_out(outline: &Outline, max_size: usize, notice: &str) -> String {
    let all_items = || outline.sections.iter().flat_map(|section| &section.items);
    let mut unnamed: IndexSet<&str> = all_items()
        .flat_map(|item| &item.names)
        .map(String::as_str)
        .collect();
    let name_size = |name: &str| code(name).len() + 2;
    let mut room =
        max_size.saturating_sub(page(outline, |_, _| None, notice, "").len() + NOTICE_SIZE);
    let names_size: usize = unnamed.iter().map(|name| name_size(name)).sum();
    let mut urgent_room = room.saturating_sub(names_size).max(room / 8).min(room / 2);
    let mut chosen: Vec<Vec<Option<String>>> = outline
        .sections
        .iter()
        .map(|section| vec![None; section.items.len()])
        .collect();
    let mut choose = |number: usize, budget: &mut usize| {
        let section = &outline.sections[number];
        let mut heading_size = if section.is_urgent {
            0
        } else {
            heading(section).len()
        };
        for (item, slot) in section
            .items
            .iter()
            .zip(&mut chosen[number])
            .filter(|(_, slot)| slot.is_none())
        {
            let text = item_text(item, section, LINE_LIMITS.last().copied());
            if let Some(left) = budget.checked_sub(text.len() + heading_size) {
                *budget = left;
                heading_size = 0;
                *slot = Some(text);
            }
        }
    };
    let (urgent, others): (Vec<usize>, Vec<usize>) =
        (0..outline.sections.len()).partition(|number| outline.sections[*number].is_urgent);
    // Each urgent section first gets an equal share, and then the earlier ones get what is left.
    let share = urgent_room / urgent.len().max(1);
    room -= urgent_room;
    for number in &urgent {
        let mut own = share;
        choose(*number, &mut own);
        urgent_room -= share - own;
    }
    for number in urgent {
        choose(number, &mut urgent_room);
    }
    room += urgent_room;
    let mut spare = room.saturating_sub(names_size);
    room -= spare;
    for number in others {
        choose(number, &mut spare);
    }
    room += spare;
    for (item, _) in all_items()
        .zip(chosen.iter().flatten())
        .filter(|(_, text)| text.is_some())
    {
        for name in &item.names {
            unnamed.swap_remove(name.as_str());
        }
    }
    unnamed.sort_unstable();
    let fits = |name: &&&str| {
        room.checked_sub(name_size(name))
            .map(|left| room = left)
            .is_some()
    };
    let named: Vec<String> = unnamed
        .iter()
        .take_while(fits)
        .map(|name| code(name))
        .collect();
    let mut closing = String::new();
    if !named.is_empty() {
        closing += &folded("These differ too", &format!("{}\n\n", named.join(", ")));
    }
    if named.len() < unnamed.len() {
        closing += &format!(
            "Even the names of {} do not fit.\n\n",
            counted(unnamed.len() - named.len(), "further object")
        );
    }
    page(
        outline,
        |number, index| chosen[number][index].clone(),
        notice,
        &closing,
    )
}
