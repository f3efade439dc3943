//! The images whose metadata passes a filter.

use std::{collections::HashSet, str::FromStr, sync::Mutex};

use gestus_catalogue::{
    Span,
    text::{caseless, plain},
};
use rusqlite::Connection;

use super::{columns, words};
use crate::{
    Error, Filter, ImageId,
    catalogue::{lock, select},
    ledger::Ledger,
    serials::Serials,
};

/// They stand for the recognised columns, unless a column has that very name.
const CAPTIONS: [&str; 6] = ["title", "artist", "date", "credit", "rights", "artwork"];

/// What a column must hold. Letter case never matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub column: String,
    pub value: String,
    /// The value may stand anywhere in the cell, with or without accents. Otherwise it is the whole
    /// cell, or one item of a list between semicolons or bars.
    pub anywhere: bool,
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let at = text
            .find(['=', '~'])
            .ok_or("give COLUMN=VALUE, or COLUMN~TEXT for a part of the value")?;
        let (column, value) = (text[..at].trim().into(), text[at + 1..].into());
        Ok(Self { column, value, anywhere: text[at..].starts_with('~') })
    }
}

pub fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([';', '|']).map(str::trim).filter(|item| !item.is_empty())
}

/// The statements that give each `image` its value in a column, the later before the earlier.
pub fn statements(catalogue: &Connection, name: &str) -> Result<Vec<String>, Error> {
    let (all, wanted) = (columns(catalogue)?, caseless(name));
    // Another catalogue of the collection may call it otherwise.
    let recognised = CAPTIONS.iter().filter(|&&part| part == wanted);
    let recognised = recognised.map(|part| {
        format!("SELECT image, CAST({part} AS TEXT) FROM captions WHERE {part} IS NOT NULL")
    });
    let own = all.iter().filter(|(_, column)| caseless(column) == wanted);
    let own = own.map(|(id, _)| format!("SELECT image, value FROM fields WHERE column_id = {id}"));
    Some(recognised.chain(own).collect::<Vec<_>>())
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::NoColumn(name.into()))
}

/// The test whether a cell meets any of the conditions on its column.
fn test(conditions: &[&Condition]) -> impl Fn(&str) -> bool {
    let (parts, wholes): (Vec<&Condition>, Vec<&Condition>) =
        conditions.iter().partition(|c| c.anywhere);
    let parts: Vec<String> = parts.iter().map(|condition| plain(&condition.value)).collect();
    let wholes: HashSet<String> =
        wholes.iter().map(|condition| caseless(&condition.value)).collect();
    // Most cells are told from a few plain values without being copied.
    let is_plain = parts.is_empty() && wholes.len() <= 4;
    move |cell| {
        if is_plain && cell.bytes().all(|sign| sign.is_ascii() && sign != b';' && sign != b'|') {
            return wholes.iter().any(|whole| whole.eq_ignore_ascii_case(cell.trim()));
        }
        let (whole, plain) =
            (caseless(cell), if parts.is_empty() { String::new() } else { plain(cell) });
        wholes.contains(&whole)
            || items(&whole).any(|item| wholes.contains(item))
            || parts.iter().any(|part| plain.contains(part))
    }
}

/// `None` if the filter asks nothing of the metadata.
pub fn passing<'a>(
    catalogue: &Connection,
    ledger: impl Fn() -> &'a Mutex<Ledger>,
    filter: &Filter,
) -> Result<Option<Serials>, Error> {
    // Each says of every slot whether its image passes.
    let mut verdicts: Vec<Vec<bool>> = Vec::new();
    if let Some(text) = filter.text.as_ref().filter(|text| !text.trim().is_empty()) {
        let sql = "SELECT rowid FROM words WHERE words MATCH ?";
        let found =
            words::query(text).map(|query| select(catalogue, sql, [query], |row| row.get(0)));
        let found: Vec<ImageId> = found.transpose()?.unwrap_or_default();
        verdicts.push(lock(ledger()).slots.marked(&found));
    }
    let mut conditions: Vec<&Condition> = filter.fields.iter().collect();
    conditions.sort_by_cached_key(|condition| caseless(&condition.column));
    for same in conditions.chunk_by(|a, b| caseless(&a.column) == caseless(&b.column)) {
        let (mut ledger, passes) = (lock(ledger()), test(same));
        let column = ledger.column(catalogue, &same[0].column)?;
        let of_values: Vec<bool> = column.values.iter().map(|value| passes(value)).collect();
        verdicts.push(
            column
                .cells
                .by_slot
                .iter()
                .map(|cell| cell.is_some_and(|at| of_values[at as usize]))
                .collect(),
        );
    }
    if filter.from.or(filter.to).is_some() {
        let (from, to) = (filter.from.unwrap_or(i32::MIN), filter.to.unwrap_or(i32::MAX));
        let passes = |years: &Option<Span>| {
            years.is_some_and(|years| years.latest >= from && years.earliest <= to)
        };
        verdicts.push(lock(ledger()).years(catalogue)?.iter().map(passes).collect());
    }
    let both = |a: Vec<bool>, b: Vec<bool>| a.into_iter().zip(b).map(|(a, b)| a && b).collect();
    verdicts
        .into_iter()
        .reduce(both)
        .map(|images| lock(ledger()).of_images(catalogue, &images))
        .transpose()
}
