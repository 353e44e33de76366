//! Every link from a page to a file of the repository, or to a heading in one, leads somewhere.

use std::path::Path;

use super::check_every_page;
use super::page::Page;
use crate::support::repository;

/// The targets of a page's links and pictures, other than those on the web.
fn targets(page: &Page) -> Vec<String> {
    // Code in a sentence may look like a link, and it stands at every other place between the backticks.
    let outside_code: String = page.prose.split('`').step_by(2).collect();
    let mut targets = Vec::new();
    for after in outside_code.split("](").skip(1) {
        let (target, _) = after.split_once(')').unwrap_or((after, ""));
        if !target.contains("://") {
            targets.push(target.to_owned());
        }
    }
    targets
}

/// The anchor that GitHub gives to a heading.
fn anchor_of(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim();
    let mut anchor = title.to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || letter == '-' || letter == '_');
    anchor
}

fn resolves(page: &Page, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let mut path = page.path.clone();
    if !file.is_empty() {
        path = Path::new(&path).with_file_name(file).display().to_string();
    }
    if !repository(&path).exists() {
        return false;
    }
    if anchor.is_empty() {
        return true;
    }
    let prose = Page::read(path).prose;
    let mut headings = prose.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| anchor_of(heading) == anchor)
}

#[test]
fn links_and_anchors_resolve() {
    check_every_page(|page| {
        let mut faults = Vec::new();
        for target in targets(page) {
            if !resolves(page, &target) {
                faults.push(format!("the link to {target} leads nowhere"));
            }
        }
        faults
    });
}
