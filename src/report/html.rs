//! An outline as one page that needs no other file, and runs no script.

use super::counted;
use super::lines::{ChangeLine, Mark};
use super::markup::escaped;
use super::outline::{Item, Outline, Section, Span, plain};

const STYLE: &str = include_str!("page.css");
/// An item with more lines than this starts folded.
const MOST_UNFOLDED: usize = 40;

pub fn page(outline: &Outline) -> String {
    let mut page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<nav aria-label=\"Contents\">\n",
        escaped(&plain(&outline.title))
    );
    for (number, section) in outline
        .sections
        .iter()
        .enumerate()
        .filter(|(_, section)| !section.title.is_empty())
    {
        let title = escaped(&plain(&section.title));
        page += &format!(
            "<a href=\"#part-{number}\"><span>{title}</span><b>{}</b></a>\n",
            section.items.len()
        );
    }
    page += &format!("</nav>\n<main>\n<h1>{}</h1>\n", inline(&outline.title));
    for sentence in &outline.footer {
        page += &format!("<p class=\"aside\">{}</p>\n", inline(sentence));
    }
    for (number, section) in outline.sections.iter().enumerate() {
        page += &section_html(number, section);
    }
    page + "</main>\n</body>\n</html>\n"
}

fn inline(spans: &[Span]) -> String {
    let written = |span: &Span| match span {
        Span::Words(text) => escaped(text),
        Span::Code(text) => format!("<code>{}</code>", escaped(text)),
    };
    spans.iter().map(written).collect()
}

fn class_of(mark: Mark) -> &'static str {
    match mark {
        Mark::Added => "added",
        Mark::Removed => "removed",
        Mark::Changed => "changed",
        Mark::Doubtful => "doubtful",
        Mark::Context => "context",
    }
}

fn section_html(number: usize, section: &Section) -> String {
    let heading = if section.title.is_empty() {
        String::new()
    } else {
        format!("<h2>{}</h2>\n", inline(&section.title))
    };
    if !section.is_urgent {
        let items: String = section.items.iter().map(item_html).collect();
        return format!("<section id=\"part-{number}\">\n{heading}{items}</section>\n");
    }
    let class = section
        .items
        .first()
        .map_or("context", |item| class_of(item.mark));
    let items: String = section
        .items
        .iter()
        .map(|item| format!("<li>{}</li>\n", inline(&item.title)))
        .collect();
    format!(
        "<section id=\"part-{number}\" class=\"urgent {class}\">\n{heading}<ul>\n{items}</ul>\n</section>\n"
    )
}

fn item_html(item: &Item) -> String {
    let (class, title) = (class_of(item.mark), inline(&item.title));
    if item.lines.is_empty() && !item.lists_names {
        return format!("<div class=\"item {class}\"><p>{title}</p></div>\n");
    }
    let title = if title.is_empty() {
        "Remarks".to_owned()
    } else {
        title
    };
    let mut body = format!(
        "<pre>{}</pre>\n",
        item.lines.iter().map(line_html).collect::<String>()
    );
    if item.lists_names {
        let names: Vec<String> = item
            .names
            .iter()
            .map(|name| format!("<code>{}</code>", escaped(name)))
            .collect();
        body += &format!(
            "<details><summary>The objects</summary><p>{}</p></details>\n",
            names.join(", ")
        );
    }
    let (open, size) = match item.lines.len() {
        0..=MOST_UNFOLDED if !item.is_aside => (" open", String::new()),
        count => ("", format!(" <small>{}</small>", counted(count, "line"))),
    };
    format!(
        "<details class=\"item {class}\"{open}><summary>{title}{size}</summary>\n{body}</details>\n"
    )
}

fn line_html(line: &ChangeLine) -> String {
    let indent = if line.nested { "     " } else { " " };
    format!(
        "<span class=\"{}\">{}{indent}{}</span>",
        class_of(line.mark),
        line.mark.sign(),
        escaped(&line.text)
    )
}
