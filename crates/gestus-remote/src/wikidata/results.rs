//! The results of a query, from the service or from a file.

use std::{collections::BTreeMap, fs, path::Path};

use gestus_catalogue::table;
use serde::Deserialize;

use crate::Error;

pub const MAX_BYTES: u64 = 1_000_000_000;

/// The values of the variables that are bound.
pub type Row = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    bindings: Vec<BTreeMap<String, Term>>,
}

#[derive(Deserialize)]
struct Term {
    #[serde(default, rename = "type")]
    kind: String,
    value: String,
}

/// Only a whole document counts: a query that runs out of time ends in the middle of one, and then
/// in a stack trace, all under status 200.
pub fn parse(bytes: &[u8]) -> Result<Vec<Row>, Error> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let document: Document = serde_json::from_slice(bytes).map_err(|cause| {
        match cause.is_data() || bytes.trim_ascii_start().starts_with(b"<") {
            true => Error::failed("the answer is not the JSON of a SELECT query"),
            false => {
                Error::Incomplete("the results are cut off, as when a query takes too long".into())
            }
        }
    })?;
    // These stand for "unknown value".
    let is_known =
        |term: &Term| term.kind != "bnode" && !term.value.contains("/.well-known/genid/");
    let row = |terms: BTreeMap<String, Term>| {
        terms
            .into_iter()
            .filter(|(_, term)| is_known(term))
            .map(|(name, term)| (name, term.value))
            .collect()
    };
    Ok(document.results.bindings.into_iter().map(row).collect())
}

/// A value of SPARQL's own TSV without its brackets, language or type.
fn bare(value: &str) -> &str {
    let bracketed = value.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let quoted = || Some(value.strip_prefix('"')?.rsplit_once('"')?.0);
    bracketed.or_else(quoted).unwrap_or(value)
}

/// Any of the forms that the query service offers for download.
pub fn read(path: &Path) -> Result<Vec<Row>, Error> {
    if fs::metadata(path).map_err(Error::failed)?.len() > MAX_BYTES {
        return Err(Error::failed("the results are over the limit of 1 GB"));
    }
    let bytes = fs::read(path).map_err(Error::failed)?;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    if start.contains('{') && (start.contains("\"head\"") || start.contains("\"results\"")) {
        return parse(&bytes);
    }
    let mut rows = Vec::new();
    for table in table::parse(&bytes, None).map_err(Error::Failed)? {
        rows.extend(table.rows.iter().map(|row| -> Row {
            let cells = table.columns.iter().zip(&row.cells).filter(|(_, value)| !value.is_empty());
            let field = |(name, value): (&String, &String)| match name.strip_prefix('?') {
                Some(name) => (name.into(), bare(value).into()),
                None => (name.clone(), value.clone()),
            };
            cells.map(field).collect()
        }));
    }
    Ok(rows)
}
