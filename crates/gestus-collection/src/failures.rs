//! The list of what could not be added.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row};

use crate::{
    Error, Failure, Outcome,
    catalogue::select,
    records::{path_bytes, path_from_bytes},
    sources::Scope,
};

/// `source` is the remote source that listed it.
pub fn record(
    catalogue: &Connection,
    path: &Path,
    reason: impl ToString,
    source: Option<&str>,
) -> Result<Outcome, Error> {
    let reason = reason.to_string();
    let insert = "INSERT OR REPLACE INTO failures (path, reason, source) VALUES (?, ?, ?)";
    catalogue.prepare_cached(insert)?.execute((path_bytes(path), &reason, source))?;
    Ok(Outcome::Failed(reason))
}

pub fn forget(catalogue: &Connection, path: &Path) -> Result<(), Error> {
    catalogue.prepare_cached("DELETE FROM failures WHERE path = ?")?.execute([path_bytes(path)])?;
    Ok(())
}

pub fn all(catalogue: &Connection) -> Result<Vec<Failure>, Error> {
    let failure =
        |row: &Row| Ok(Failure { source: path_from_bytes(row.get(0)?), reason: row.get(1)? });
    select(catalogue, "SELECT path, reason FROM failures ORDER BY path", [], failure)
}

pub fn within(catalogue: &Connection, scope: &Scope) -> Result<Vec<PathBuf>, Error> {
    let sql = format!("SELECT path FROM failures WHERE {}", Scope::CONDITION);
    select(catalogue, &sql, scope.parameters(), |row| row.get(0).map(path_from_bytes))
}
