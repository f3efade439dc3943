//! An index per body part, and how it follows the catalogue.
//!
//! An index's file never changes, and has the embeddings up to some serial. Later ones, the tail,
//! are scanned until there are enough of them to write a larger file. Embeddings that are gone
//! stay in the file until there are enough of them to write a new one; a search drops them when it
//! finds no row for them. So the catalogue alone decides what is found.

use std::{fs, path::PathBuf, sync::Arc};

use gestus_embedding::Vector;
use gestus_neighbours::{Found, Index, Search, squared_distance};
use gestus_pose::Part;
use gestus_vision::files;
use rusqlite::{Connection, OptionalExtension};

use crate::{
    Collection, Error, Upkeep,
    catalogue::{lock, select},
    describe::Describer,
    filter::Selection,
    records::EmbeddingColumn,
};

const FOLDER: &str = ".indexes";

/// A tail is written into the index from this length, or from this share of a large index.
const MIN_TAIL: i64 = 4096;
const TAIL_SHARE: i64 = 64;

/// An index is made anew when one in so many of its embeddings is gone.
const REMOVED_SHARE: usize = 5;

/// How many of the nearest rows a search keeps in sight.
const BREADTH: usize = 80;

/// A part's index as the catalogue names it.
#[derive(Clone)]
struct Published {
    file: String,
    through: i64,
    index: Arc<Index>,
}

/// Embeddings as vectors, by rising serial.
#[derive(Default)]
pub(crate) struct Vectors {
    pub serials: Vec<i64>,
    pub vectors: Vec<Vector>,
    /// The highest serial that was looked for.
    pub through: i64,
}

impl Vectors {
    fn after(serial: i64) -> Self {
        Self { through: serial, ..Self::default() }
    }

    /// Adds the part's embeddings that have come since.
    fn read_on(
        &mut self,
        catalogue: &Connection,
        describer: &Describer,
        part: Part,
    ) -> Result<(), Error> {
        let sql = format!("SELECT serial, {part} FROM embeddings WHERE serial > ? ORDER BY serial");
        for row in
            catalogue.prepare_cached(&sql)?.query_map([self.through], |row| row.try_into())?
        {
            let (serial, embedding): (i64, Option<EmbeddingColumn>) = row?;
            if let Some(EmbeddingColumn(embedding)) = embedding {
                self.serials.push(serial);
                self.vectors.push(describer.embedder.blend.vector(&embedding, part));
            }
            self.through = serial;
        }
        Ok(())
    }
}

/// All that a search of one part looks through.
#[derive(Default)]
pub(crate) struct Searchable {
    identity: String,
    published: Option<Published>,
    tail: Vectors,
}

impl Searchable {
    /// The serials of about the best embeddings, best first. Some may be gone from the catalogue.
    pub fn nearest(&self, search: Search, selection: Option<&Selection>) -> Vec<Found> {
        let Search { probes, count, remoteness, .. } = search;
        let mut found = Vec::new();
        if let Some(Published { file, index, .. }) = &self.published {
            let rows = selection.map(|selection| selection.rows(file, index));
            found = index.search(&Search { breadth: BREADTH, allowed: rows.as_deref(), ..search });
        }
        let bound =
            found.get(count.wrapping_sub(1)).map_or(f32::INFINITY, |last| last.distance.powi(2));
        for (&key, vector) in self.tail.serials.iter().zip(&self.tail.vectors) {
            if selection.is_none_or(|selection| selection.serials.has(key)) {
                let squares = probes
                    .iter()
                    .map(|(probe, factor)| factor * factor * squared_distance(probe, vector));
                let squared = squares.fold(f32::INFINITY, f32::min);
                let distance = || squared.sqrt() * remoteness.map_or(1.0, |factor| factor(vector));
                found.extend((squared <= bound).then(|| Found { key, distance: distance() }));
            }
        }
        found.sort_unstable_by_key(|found| (found.distance.to_bits(), found.key));
        found.truncate(count);
        found
    }
}

pub(crate) fn last_serial(catalogue: &Connection) -> Result<i64, Error> {
    Ok(catalogue
        .prepare_cached("SELECT ifnull(max(serial), 0) FROM embeddings")?
        .query_row([], |row| row.get(0))?)
}

pub(crate) fn file_of_index(catalogue: &Connection, part: Part) -> Result<Option<String>, Error> {
    Ok(select(catalogue, "SELECT file FROM indexes WHERE part = ?", [part.name()], |row| {
        row.get(0)
    })?
    .pop())
}

impl Collection {
    fn index_folder(&self) -> PathBuf {
        self.folder().join(FOLDER)
    }

    /// A part's index with the count of its removed embeddings. One that cannot be read counts as
    /// none, which only makes searches slower.
    fn published(
        &self,
        catalogue: &Connection,
        part: Part,
    ) -> Result<Option<(Published, usize)>, Error> {
        let mut named = catalogue
            .prepare_cached("SELECT file, through, removed FROM indexes WHERE part = ?")?;
        let row =
            named.query_row([part.name()], |row| <(String, i64, u32)>::try_from(row)).optional()?;
        Ok(row.and_then(|(file, through, removed)| {
            let open = lock(&self.searchable[part as usize])
                .published
                .clone()
                .filter(|open| open.file == file);
            let index = open
                .map(|open| open.index)
                .or_else(|| Index::open(&self.index_folder().join(&file)).ok().map(Arc::new))?;
            Some((Published { file, through, index }, removed as usize))
        }))
    }

    /// The part's vectors after a serial, and what made them.
    pub(crate) fn vectors(
        &self,
        catalogue: &Connection,
        part: Part,
        after: i64,
    ) -> Result<(Vectors, Arc<Describer>), Error> {
        let (mut vectors, describer) = (Vectors::after(after), self.describer(catalogue)?);
        vectors.read_on(catalogue, &describer, part)?;
        Ok((vectors, describer))
    }

    /// Does `work` with the part's index and tail as they are in this snapshot.
    pub(crate) fn with_searchable<T>(
        &self,
        catalogue: &Connection,
        part: Part,
        work: impl FnOnce(&Searchable) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (describer, published) =
            (self.describer(catalogue)?, self.published(catalogue, part)?.map(|found| found.0));
        let mut searchable = lock(&self.searchable[part as usize]);
        let file = |published: &Option<Published>| {
            published.as_ref().map(|published| published.file.clone())
        };
        if searchable.identity != describer.identity
            // A snapshot from just before a new index may name a file that is gone.
            || published.is_some() && file(&searchable.published) != file(&published)
        {
            let tail = Vectors::after(published.as_ref().map_or(0, |published| published.through));
            *searchable = Searchable { identity: describer.identity.clone(), published, tail };
        }
        searchable.tail.read_on(catalogue, &describer, part)?;
        work(&searchable)
    }

    /// Extends or rebuilds the indexes where that is due, and gives new figures their places on
    /// the maps. Adding and removing do this themselves.
    pub fn tidy(&self, on_upkeep: &mut dyn FnMut(Upkeep)) -> Result<(), Error> {
        for part in Part::ALL {
            let (published, last) = self.snapshot(|catalogue| {
                Ok((self.published(catalogue, part)?, last_serial(catalogue)?))
            })?;
            let (through, rows) = published
                .as_ref()
                .map_or((0, 0), |(found, _)| (found.through, found.index.keys().len()));
            let worn =
                published.as_ref().is_some_and(|&(_, removed)| removed * REMOVED_SHARE > rows);
            if worn || last - through >= MIN_TAIL.max(rows as i64 / TAIL_SHARE) {
                on_upkeep(Upkeep::Indexing(part));
                self.write_index(part, published.filter(|_| !worn).map(|found| found.0))?;
            }
            self.place_new(part)?;
        }
        Ok(())
    }

    /// Makes the indexes anew from the catalogue.
    pub fn rebuild_indexes(&self, mut on_upkeep: impl FnMut(Upkeep)) -> Result<(), Error> {
        Part::ALL.into_iter().try_for_each(|part| {
            on_upkeep(Upkeep::Indexing(part));
            self.write_index(part, None)
        })
    }

    /// The graph is built while the catalogue is free for others.
    fn write_index(&self, part: Part, earlier: Option<Published>) -> Result<(), Error> {
        let after = earlier.as_ref().map_or(0, |earlier| earlier.through);
        let (new, describer) = self.snapshot(|catalogue| self.vectors(catalogue, part, after))?;
        let index = match &earlier {
            Some(earlier) => earlier.index.extended(&new.serials, &new.vectors),
            None => Index::new(&new.serials, &new.vectors).map(Some),
        };
        let Some(index) = index.map_err(Error::Memory)? else {
            return self.write_index(part, None);
        };
        let (folder, file) =
            (self.index_folder(), format!("{part}-{:016x}.hnsw", rand::random::<u64>()));
        if part == Part::Whole {
            self.store_ledger(&file)?;
        }
        self.write(|catalogue| {
            if self.describer(catalogue)?.identity == describer.identity {
                files::write(&folder.join(&file), index.bytes())?;
                let publish = "INSERT INTO indexes VALUES (?1, ?2, ?3, 0) ON CONFLICT DO UPDATE SET file = ?2, through = ?3, removed = removed * ?4";
                catalogue.execute(publish, (part.name(), &file, new.through, earlier.is_some()))?;
            }
            Ok(())
        })?;
        // Files are only written within a transaction, so within one, a file without a row is left over.
        self.write(|catalogue| {
            let named: Vec<String> =
                select(catalogue, "SELECT file FROM indexes", [], |row| row.get(0))?;
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if !named.iter().any(|name| entry.file_name() == name.as_str()) {
                    let _ = fs::remove_file(entry.path());
                }
            }
            Ok(())
        })
    }
}
