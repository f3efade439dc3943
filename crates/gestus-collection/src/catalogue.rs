//! Opening a collection, and reading what it holds.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use gestus_vision::Picture;
use rusqlite::{Connection, Params, Row};

use crate::{
    Error, FigureId, ImageId, Status, StoredFigure, StoredImage, Upkeep,
    connections::{self, Connections, Reader},
    describe::Describer,
    failures,
    filter::Selections,
    indexes::Searchable,
    ledger::Ledger,
    records::path_bytes,
};

pub(crate) const FILE_NAME: &str = "catalogue.sqlite";

/// An open collection. Threads can share one, and other processes can use the same folder.
pub struct Collection {
    folder: PathBuf,
    connections: Connections,
    // What is kept between calls.
    pub(crate) describer: Mutex<Option<Arc<Describer>>>,
    pub(crate) searchable: [Mutex<Searchable>; 3],
    pub(crate) ledger: OnceLock<Mutex<Ledger>>,
    pub(crate) latest_picture: Mutex<Option<(StoredImage, Picture)>>,
    pub(crate) selections: Mutex<Selections>,
}

pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn select<T>(
    catalogue: &Connection,
    sql: &str,
    parameters: impl Params,
    read: impl Fn(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Error> {
    Ok(catalogue.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// A figure that estimating again has retired can still be shown, as long as its picture is the same.
pub(crate) fn figure(catalogue: &Connection, id: FigureId) -> Result<StoredFigure, Error> {
    let live = format!("{} WHERE id = ?", StoredFigure::SELECT);
    let retired = "SELECT * FROM retired WHERE id = ? AND checksum = (SELECT checksum FROM images WHERE id = image)";
    match select(catalogue, &live, [id], StoredFigure::from_row)?.pop() {
        Some(live) => Ok(live),
        None => select(catalogue, retired, [id], StoredFigure::from_row)?
            .pop()
            .ok_or(Error::NoFigure(id)),
    }
}

pub(crate) fn figures_of(
    catalogue: &Connection,
    image: ImageId,
) -> Result<Vec<StoredFigure>, Error> {
    let sql = format!("{} WHERE image = ? ORDER BY score DESC, id", StoredFigure::SELECT);
    select(catalogue, &sql, [image], StoredFigure::from_row)
}

pub(crate) fn models_of(catalogue: &Connection, id: FigureId) -> Result<String, Error> {
    let sql = "SELECT ifnull(figures.models, images.models) FROM figures JOIN images ON images.id = image WHERE figures.id = ?1
               UNION ALL SELECT models FROM retired WHERE id = ?1";
    select(catalogue, sql, [id], |row| row.get(0))?.pop().ok_or(Error::NoFigure(id))
}

pub(crate) fn image(catalogue: &Connection, id: ImageId) -> Result<StoredImage, Error> {
    let sql = format!("{} WHERE id = ?", StoredImage::SELECT);
    select(catalogue, &sql, [id], StoredImage::from_row)?.pop().ok_or(Error::NoImage(id))
}

pub(crate) fn image_at(catalogue: &Connection, path: &Path) -> Result<Option<StoredImage>, Error> {
    let sql = format!("{} WHERE path = ?", StoredImage::SELECT);
    Ok(select(catalogue, &sql, [path_bytes(path)], StoredImage::from_row)?.pop())
}

impl Collection {
    /// Opens the collection in `folder`, making it if there is none.
    pub fn create(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::create_with(folder, |_| {})
    }

    /// Like [`Self::create`], with word of the upkeep that a collection needs once after an
    /// upgrade of Gestus.
    pub fn create_with(
        folder: impl AsRef<Path>,
        mut on_upkeep: impl FnMut(Upkeep),
    ) -> Result<Self, Error> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder)
            .map_err(gestus_vision::Error::file("make the collection's folder", folder))?;
        let path = std::path::absolute(folder.join(FILE_NAME))
            .map_err(gestus_vision::Error::file("find", folder))?;
        let collection = Self {
            folder: folder.into(),
            connections: Connections::open(path)?,
            ledger: OnceLock::new(),
            latest_picture: Mutex::default(),
            describer: Mutex::default(),
            searchable: Default::default(),
            selections: Mutex::default(),
        };
        collection.catch_up(&mut on_upkeep).map(|()| collection)
    }

    /// Opens the collection in `folder`, which must exist.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(folder, |_| {})
    }

    /// Like [`Self::create_with`], for a collection that must exist.
    pub fn open_with(
        folder: impl AsRef<Path>,
        on_upkeep: impl FnMut(Upkeep),
    ) -> Result<Self, Error> {
        let folder = folder.as_ref();
        if folder.join(FILE_NAME).is_file() {
            Self::create_with(folder, on_upkeep)
        } else if folder.join(crate::shards::FOLDER).is_dir() {
            Err(Error::Unmerged(folder.into()))
        } else {
            Err(Error::Missing(folder.into()))
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn connection(&self) -> Reader<'_> {
        self.connections.reader()
    }

    /// A number that rises with every change to the collection, by any process.
    pub fn changes(&self) -> Result<i64, Error> {
        connections::changes(&self.connection())
    }

    /// Has `read` see the catalogue as it is at one moment.
    pub(crate) fn snapshot<T>(
        &self,
        read: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let connection = self.connection();
        let transaction = connection.unchecked_transaction()?;
        read(&transaction)
    }

    /// Runs `change` in one transaction.
    pub(crate) fn write<T>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.connections.write(change)
    }

    pub fn status(&self) -> Result<Status, Error> {
        let counts = "SELECT (SELECT count(*) FROM images), (SELECT count(*) FROM figures)";
        self.snapshot(|catalogue| {
            let (images, figures) =
                catalogue.query_row(counts, [], |row| <(u32, u32)>::try_from(row))?;
            Ok(Status {
                images: images as usize,
                figures: figures as usize,
                failed: failures::all(catalogue)?,
            })
        })
    }

    /// All images, in the order in which they were added.
    pub fn images(&self) -> Result<Vec<StoredImage>, Error> {
        let sql = format!("{} ORDER BY id", StoredImage::SELECT);
        select(&self.connection(), &sql, [], StoredImage::from_row)
    }

    pub fn image(&self, id: ImageId) -> Result<StoredImage, Error> {
        image(&self.connection(), id)
    }

    /// Also a figure that estimating again has not found, as long as its file is unchanged.
    pub fn figure(&self, id: FigureId) -> Result<StoredFigure, Error> {
        figure(&self.connection(), id)
    }

    /// The networks and settings that estimated a figure, or the file that it was imported from.
    pub fn models_of(&self, figure: FigureId) -> Result<String, Error> {
        models_of(&self.connection(), figure)
    }

    /// An image's figures, the most certain first.
    pub fn figures_of(&self, image: ImageId) -> Result<Vec<StoredFigure>, Error> {
        figures_of(&self.connection(), image)
    }

    /// The next `limit` figures by id. The default id comes before the first.
    pub fn figures_after(&self, after: FigureId, limit: u32) -> Result<Vec<StoredFigure>, Error> {
        let sql = format!("{} WHERE id > ? ORDER BY id LIMIT ?", StoredFigure::SELECT);
        select(&self.connection(), &sql, (after, limit), StoredFigure::from_row)
    }
}
