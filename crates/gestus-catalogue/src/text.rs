//! Comparing what people have typed.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// In lower case, with each accented letter in one form and without surrounding space.
pub fn caseless(text: &str) -> String {
    match text.trim() {
        text if text.is_ascii() => text.to_ascii_lowercase(),
        text => text.to_lowercase().nfc().collect(),
    }
}

/// Like [`caseless`], and without accents.
pub fn plain(text: &str) -> String {
    caseless(text).nfkd().filter(|&letter| !is_combining_mark(letter)).collect()
}

/// The runs of letters and the runs of digits.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter: char| !letter.is_alphanumeric());
        let is_number = rest.chars().next()?.is_ascii_digit();
        let end =
            rest.find(|next: char| !next.is_alphanumeric() || next.is_ascii_digit() != is_number);
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(token)
    })
}

/// Whether a word is in a list of words between spaces.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
