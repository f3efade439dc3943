//! The catalogue's file: its format, and one connection that writes beside several that read.

use std::{
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::{Error, catalogue::lock, error::is_full};

/// "Gest", in the SQLite file's header.
const APPLICATION_ID: i32 = 0x4765_7374;

/// Each entry leads from the format of its index to the next. A released entry never changes.
const MIGRATIONS: [&str; 3] =
    [include_str!("schema-1.sql"), include_str!("schema-2.sql"), include_str!("schema-3.sql")];

/// The format that this version writes.
pub const FORMAT_VERSION: usize = MIGRATIONS.len();

/// The catalogue's format, which is 0 for an empty file.
fn format_of(connection: &Connection, path: &Path) -> Result<usize, Error> {
    let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    match connection.query_row(header, [], |row| <(i32, u32, u32)>::try_from(row)) {
        Ok((0, 0, 0)) => Ok(0),
        Ok((APPLICATION_ID, version, _)) if version as usize <= FORMAT_VERSION => {
            Ok(version as usize)
        }
        Ok((APPLICATION_ID, version, _)) => {
            Err(Error::Newer { path: path.into(), version: version as usize })
        }
        Err(cause) if cause.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
            Err(Error::Open { path: path.into(), cause })
        }
        _ => Err(Error::Foreign(path.into())),
    }
}

fn migrate(connection: &mut Connection, path: &Path) -> Result<(), Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Asked again, because another process may have migrated it while this one waited.
    for migration in &MIGRATIONS[format_of(&transaction, path)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION as u32)?;
    Ok(transaction.commit()?)
}

/// A connection to a catalogue of this format. One that is `alone` locks other processes out, but
/// needs no file to share with them.
fn connect(path: &Path, is_alone: bool) -> Result<Connection, Error> {
    let mut connection =
        Connection::open(path).map_err(|cause| Error::Open { path: path.into(), cause })?;
    connection.busy_timeout(Duration::from_secs(60))?;
    if is_alone {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    if format_of(&connection, path)? < FORMAT_VERSION {
        migrate(&mut connection, path)?;
    }
    // The log lets searches go on while images are added. If the switch fails because another
    // process is making it, or the file system has no log, the catalogue works all the same.
    let _ = connection.pragma_update(None, "journal_mode", "WAL");
    connection.execute_batch(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000",
    )?;
    connection.set_prepared_statement_cache_capacity(128);
    Ok(connection)
}

pub(crate) struct Connections {
    /// `None` if there can be no connection beside the writer.
    path: Option<PathBuf>,
    writer: Mutex<Connection>,
    idle: Mutex<Vec<Connection>>,
}

/// A connection to read by, which is given back when this is dropped.
pub(crate) enum Reader<'a> {
    Own(Option<Connection>, &'a Connections),
    Writer(MutexGuard<'a, Connection>),
}

impl Deref for Reader<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        match self {
            Self::Own(connection, _) => connection.as_ref().expect("only dropping takes it"),
            Self::Writer(connection) => connection,
        }
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if let Self::Own(connection, all) = self {
            lock(&all.idle).extend(connection.take());
        }
    }
}

impl Connections {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let (writer, path) = match connect(&path, false) {
            Err(Error::Open { cause, .. }) if is_full(&cause) => (connect(&path, true)?, None),
            other => (other?, Some(path)),
        };
        Ok(Self { path, writer: Mutex::new(writer), idle: Mutex::default() })
    }

    pub fn reader(&self) -> Reader<'_> {
        let idle = lock(&self.idle).pop();
        match idle
            .or_else(|| connect(self.path.as_ref().filter(|path| path.is_file())?, false).ok())
        {
            Some(connection) => Reader::Own(Some(connection), self),
            None => Reader::Writer(lock(&self.writer)),
        }
    }

    pub fn write<T>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut connection = lock(&self.writer);
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let (before, result) = (transaction.total_changes(), change(&transaction)?);
        if transaction.total_changes() != before {
            transaction.prepare_cached("UPDATE state SET changes = changes + 1")?.execute([])?;
        }
        transaction.commit()?;
        Ok(result)
    }
}

/// It rises with every change, by any process.
pub(crate) fn changes(catalogue: &Connection) -> Result<i64, Error> {
    Ok(catalogue.prepare_cached("SELECT changes FROM state")?.query_row([], |row| row.get(0))?)
}
