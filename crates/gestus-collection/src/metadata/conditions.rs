//! The images whose metadata passes a filter.

use std::{collections::HashSet, str::FromStr};

use gestus_catalogue::text::{caseless, plain};
use rusqlite::Connection;

use super::{columns, words};
use crate::{Error, Filter, ImageId, catalogue::select};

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

pub(super) fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([';', '|']).map(str::trim).filter(|item| !item.is_empty())
}

/// Has `visit` see each image's value in a column, with equal values one after another if the
/// column is a catalogue's own. Of two columns that differ only in case, both are seen.
pub(super) fn each_value(
    catalogue: &Connection,
    name: &str,
    mut visit: impl FnMut(ImageId, &str),
) -> Result<(), Error> {
    let (all, wanted) = (columns(catalogue)?, caseless(name));
    let own = all.iter().filter(|(_, column)| caseless(column) == wanted);
    let mut statements: Vec<String> = own
        .map(|(id, _)| format!("SELECT image, value FROM fields WHERE column_id = {id}"))
        .collect();
    if let Some(part) = CAPTIONS.iter().find(|&&part| part == wanted) {
        // Another catalogue of the collection may call it otherwise.
        let others =
            statements.iter().map(|sql| format!(" AND image NOT IN (SELECT image FROM ({sql}))"));
        let others: String = others.collect();
        statements.push(format!(
            "SELECT image, CAST({part} AS TEXT) FROM captions WHERE {part} IS NOT NULL{others}"
        ));
    }
    if statements.is_empty() {
        return Err(Error::NoColumn(name.into()));
    }
    for sql in statements {
        let mut statement = catalogue.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(row.get(0)?, row.get_ref(1)?.as_str().unwrap_or_default());
        }
    }
    Ok(())
}

/// The images that meet any of the conditions on one column.
fn meeting(catalogue: &Connection, conditions: &[&Condition]) -> Result<Vec<ImageId>, Error> {
    let (parts, wholes): (Vec<&Condition>, Vec<&Condition>) =
        conditions.iter().partition(|c| c.anywhere);
    let parts: Vec<String> = parts.iter().map(|condition| plain(&condition.value)).collect();
    let wholes: HashSet<String> =
        wholes.iter().map(|condition| caseless(&condition.value)).collect();
    let passes = |cell: &str| {
        let (whole, plain) =
            (caseless(cell), if parts.is_empty() { String::new() } else { plain(cell) });
        wholes.contains(&whole)
            || items(&whole).any(|item| wholes.contains(item))
            || parts.iter().any(|part| plain.contains(part))
    };
    let (mut images, mut last) = (Vec::new(), (String::new(), passes("")));
    each_value(catalogue, &conditions[0].column, |image, cell| {
        if last.0 != cell {
            last = (cell.into(), passes(cell));
        }
        images.extend(last.1.then_some(image));
    })?;
    Ok(images)
}

/// By rising id. `None` if the filter asks nothing of the metadata.
pub fn passing(catalogue: &Connection, filter: &Filter) -> Result<Option<Vec<ImageId>>, Error> {
    let mut conditions: Vec<&Condition> = filter.fields.iter().collect();
    conditions.sort_by_cached_key(|condition| caseless(&condition.column));
    let by_column = conditions.chunk_by(|a, b| caseless(&a.column) == caseless(&b.column));
    let mut lists: Vec<Vec<ImageId>> =
        by_column.map(|same| meeting(catalogue, same)).collect::<Result<_, _>>()?;
    if filter.from.or(filter.to).is_some() {
        let sql = "SELECT image FROM captions WHERE latest >= ? AND earliest <= ?";
        let years = (filter.from.unwrap_or(i32::MIN), filter.to.unwrap_or(i32::MAX));
        lists.push(select(catalogue, sql, years, |row| row.get(0))?);
    }
    if let Some(text) = filter.text.as_ref().filter(|text| !text.trim().is_empty()) {
        let sql = "SELECT rowid FROM words WHERE words MATCH ?";
        let found =
            words::query(text).map(|query| select(catalogue, sql, [query], |row| row.get(0)));
        lists.push(found.transpose()?.unwrap_or_default());
    }
    lists.iter_mut().for_each(|images| images.sort_unstable());
    Ok(lists.into_iter().reduce(|mut both, other| {
        both.retain(|image| other.binary_search(image).is_ok());
        both
    }))
}
