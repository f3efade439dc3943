//! What all parts have read, in one temporary file, so that only one of them is open at a time.

use std::{path::Path, sync::Mutex};

use gestus_vision::original;
use rusqlite::{Connection, Row};

use crate::{
    Collection, Error, ImageId, StoredFigure,
    add::read::{Job, Read, Reader, Reading},
    catalogue::{FILE_NAME, lock, select},
    records::path_bytes,
    revise::{Incoming, Look},
};

const TABLES: &str = "
    CREATE TABLE images (path BLOB PRIMARY KEY, id, stamp, checksum, width, height, sketch, page, pages) WITHOUT ROWID;
    CREATE TABLE figures (id, image, x, y, width, height, score, pose, origin);
    CREATE INDEX figures_by_image ON figures (image);
    CREATE TABLE failures (path BLOB PRIMARY KEY, reason) WITHOUT ROWID;
    CREATE TABLE taken (ids);
    INSERT INTO taken VALUES (0);";

const TAKE: &str = "BEGIN;
    INSERT OR REPLACE INTO main.images
        SELECT path, id + ids, stamp, checksum, width, height, sketch, page, pages FROM part.images, taken;
    INSERT INTO main.figures SELECT id, image + ids, x, y, width, height, score, pose, origin FROM part.figures, taken;
    INSERT OR REPLACE INTO main.failures SELECT path, reason FROM part.failures;
    UPDATE taken SET ids = ids + (SELECT ifnull(max(id), 0) FROM part.images);
    COMMIT; DETACH part";

const NEW: &str = "it is new since its shard ran; run the shards and merge again";
const CHANGED: &str = "it has changed since its shard ran; run the shards and merge again";

pub struct Gathered {
    tables: Mutex<Connection>,
    models: String,
}

impl Gathered {
    pub fn new(models: &str) -> Result<Self, Error> {
        let tables = Connection::open("")?;
        tables.execute_batch(TABLES)?;
        Ok(Self { tables: tables.into(), models: models.into() })
    }

    pub fn take(&self, part: &Path) -> Result<(), Error> {
        let tables = lock(&self.tables);
        tables.execute("ATTACH CAST(? AS TEXT) AS part", [path_bytes(&part.join(FILE_NAME))])?;
        Ok(tables.execute_batch(TAKE)?)
    }

    /// What a shard made of a picture.
    pub fn get(&self, path: &Path) -> Read {
        let (tables, path) = (lock(&self.tables), [path_bytes(path)]);
        let failure = "SELECT reason FROM failures WHERE path = ?";
        if let Some(reason) = select(&tables, failure, path, |row| row.get(0))?.pop() {
            return Ok(Err(reason));
        }
        let image = |row: &Row| {
            let size = (row.get("width")?, row.get("height")?);
            let reading = Reading {
                stamp: row.get("stamp")?,
                look: Look { checksum: row.get("checksum")?, size, sketch: row.get("sketch")? },
                page: row.get("page")?,
                pages: row.get("pages")?,
                models: self.models.clone(),
                figures: Vec::new(),
            };
            Ok((row.get::<_, ImageId>("id")?, reading))
        };
        let sql = "SELECT * FROM images WHERE path = ?";
        let Some((id, reading)) = select(&tables, sql, path, image)?.pop() else {
            return Ok(Err(NEW.into()));
        };
        let figures = crate::catalogue::figures_of(&tables, id)?;
        let incoming = |stored: &StoredFigure| Incoming::new(stored.figure, stored.origin);
        Ok(Ok(Reading { figures: figures.iter().map(incoming).collect(), ..reading }))
    }
}

impl Reader for Gathered {
    fn models(&self) -> String {
        self.models.clone()
    }

    fn read(&self, collection: &Collection, job: Job, redo: bool) -> Read {
        let (mut reading, is_download) = match self.get(job.path)? {
            Ok(reading) => (reading, job.file != job.path),
            failed => return Ok(failed),
        };
        match original::stamp(job.file) {
            Ok(stamp) if is_download || stamp == reading.stamp => reading.stamp = stamp,
            Ok(_) => return Ok(Err(CHANGED.into())),
            Err(cause) => return Ok(Err(cause.to_string())),
        }
        collection.recall(&mut reading, job.path, redo).map(|_| Ok(reading))
    }
}
