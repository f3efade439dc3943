//! The options by which `search` and `export` are narrowed.

use std::path::PathBuf;

use clap::Args;
use gestus::{Filter, catalogue::Span, collection::Condition};

use super::score;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only figures in the images at or below this path, or from this remote source
    #[arg(long, value_name = "PATH")]
    within: Vec<PathBuf>,
    /// Only figures with at least this score
    #[arg(long, value_parser = score, value_name = "SCORE")]
    min_score: Option<f32>,
    /// Only the figures of this saved set
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    /// Only artworks with COLUMN=VALUE, or with COLUMN~TEXT anywhere in that column
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
    /// Only artworks that may be from then, such as 1480-1520 or "16th century"
    #[arg(long, conflicts_with_all = ["from", "to"], allow_hyphen_values = true, value_name = "DATE")]
    date: Option<Span>,
    /// Only artworks that may be from then or later
    #[arg(long, allow_hyphen_values = true, value_name = "DATE")]
    from: Option<Span>,
    /// Only artworks that may be from then or earlier
    #[arg(long, allow_hyphen_values = true, value_name = "DATE")]
    to: Option<Span>,
    /// Only artworks with all these words in their metadata
    #[arg(long, value_name = "WORDS")]
    text: Option<String>,
}

impl Filters {
    pub fn with_postures(self, postures: Vec<String>) -> Filter {
        let Self { within, min_score, set, conditions: fields, date, from, to, text } = self;
        let (from, to) =
            (from.or(date).map(|span| span.earliest), to.or(date).map(|span| span.latest));
        Filter {
            within,
            min_score,
            postures,
            figures: None,
            set,
            fields,
            from,
            to,
            text,
            area: None,
        }
    }
}
