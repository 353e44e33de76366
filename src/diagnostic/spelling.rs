//! Guesses what a misspelt word was meant to be.

/// A guess may be made for every object of an input, among as many names, which would take quadratic time.
const MOST_CANDIDATES: usize = 1000;

/// The one of the first thousand of `known` that `word` is most likely a slip for.
pub fn closest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    closest_of_all(word, known.into_iter().take(MOST_CANDIDATES))
}

/// The same among any number of words, for a caller that makes only a few guesses.
pub fn closest_of_all<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let word = word.to_lowercase();
    let letters = letters_of(&word);
    let most_edits = (word.len() / 3).clamp(1, 4);
    let mut allowed = most_edits;
    let mut best: Option<(usize, &str)> = None;
    for candidate in known {
        // Each edit takes at most one letter away and brings one, which rules most words out cheaply.
        let differing_letters = (letters ^ letters_of(candidate)).count_ones() as usize;
        let is_far = candidate.len().abs_diff(word.len()) > most_edits
            || (candidate.is_ascii() && differing_letters > 2 * allowed);
        if is_far {
            continue;
        }
        let distance = strsim::osa_distance(&word, &candidate.to_lowercase());
        if distance <= allowed && best.is_none_or(|best| (distance, candidate) < best) {
            best = Some((distance, candidate));
            allowed = distance;
        }
    }
    best.map(|(_, nearest)| nearest)
}

/// A bit for each ASCII character in the text, whatever its case.
fn letters_of(text: &str) -> u128 {
    let ascii = text.bytes().filter(u8::is_ascii);
    ascii.fold(0, |letters, byte| letters | 1 << byte.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn only_near_words_are_suggested() {
        let known = ["replicas", "selector", "imagePullPolicy"];
        assert_eq!(closest("replcias", known), Some("replicas"));
        assert_eq!(closest("imagepullpolicy", known), Some("imagePullPolicy"));
        assert_eq!(closest("volumes", known), None);
    }
}
