//! Guesses what a misspelt word was meant to be.

/// The one of `known` that `word` is most likely a slip for.
pub fn closest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).clamp(1, 4);
    let distance_to = |candidate: &str| strsim::osa_distance(&word, &candidate.to_lowercase());
    let (distance, nearest) = known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (distance_to(candidate), candidate))
        .min()?;
    (distance <= allowed).then_some(nearest)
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
