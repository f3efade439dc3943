//! Text as the full-text index takes it.

use gestus_catalogue::text::plain;

/// Chinese and Japanese have no spaces, so each of their signs counts as a word.
fn spaced(text: &str) -> String {
    let mut spaced = String::new();
    for sign in plain(text).chars() {
        match sign {
            '\u{3040}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' => spaced.extend([' ', sign, ' ']),
            _ => spaced.push(if sign.is_alphanumeric() { sign } else { ' ' }),
        }
    }
    spaced
}

pub fn searchable<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    // No phrase goes across two fields, since no query has this word.
    texts.map(spaced).collect::<Vec<_>>().join(" \u{e000} ")
}

/// All of a user's words must be there, each as the start of a word, or whole and in their order if
/// they stand in quotation marks. Nothing else is syntax. `None` if there is no word.
pub fn query(text: &str) -> Option<String> {
    let mut phrases = Vec::new();
    for (at, part) in text.split(['"', '“', '”', '„']).enumerate() {
        match at % 2 {
            0 => phrases.extend(part.split_whitespace().map(|word| (spaced(word), "*"))),
            _ => phrases.push((spaced(part), "")),
        }
    }
    phrases.retain(|(words, _)| !words.trim().is_empty());
    let phrases: Vec<String> =
        phrases.iter().map(|(words, end)| format!("\"{}\"{end}", words.trim())).collect();
    Some(phrases.join(" ")).filter(|query| !query.is_empty())
}
