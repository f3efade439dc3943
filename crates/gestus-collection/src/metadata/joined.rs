//! A catalogue file whose rows are joined to paths.

use std::path::{Path, PathBuf};

use gestus_catalogue::{Catalogue, Columns, Record};
use gestus_vision::original::split_page;

use super::merge;
use crate::{
    Collection, Error,
    catalogue::select,
    sources::{self, Scope},
};

/// So many pictures get their rows in one transaction.
const BATCH: usize = 5000;

#[derive(Debug)]
pub struct Joined {
    pub catalogue: Catalogue,
    /// In order, so that one can be looked up.
    files: Vec<PathBuf>,
}

impl Joined {
    /// Reads a catalogue and finds the rows of these pictures. All pages of a file have its row.
    pub fn new<'a>(
        file: &Path,
        columns: &Columns,
        pictures: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self, Error> {
        let mut files: Vec<PathBuf> =
            pictures.into_iter().map(|path| split_page(path).0.into()).collect();
        files.sort();
        files.dedup();
        let names: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
        let catalogue =
            Catalogue::join(file, columns, &names.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        Ok(Self { catalogue, files })
    }

    /// How many files were looked for.
    pub fn pictures(&self) -> usize {
        self.files.len()
    }

    pub(crate) fn record(&self, path: &Path) -> Option<Record> {
        let file = split_page(path).0;
        self.catalogue.record(self.files.binary_search_by(|known| known.as_path().cmp(file)).ok()?)
    }
}

impl Collection {
    /// Whether a file is there, and is a table with the name of a catalogue that has been applied.
    pub fn is_catalogue(&self, file: &Path) -> Result<bool, Error> {
        let is_table =
            file.is_file() && sources::has_ending(file, &["csv", "tsv", "txt", "xlsx", "jsonl"]);
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        Ok(is_table
            && self
                .connection()
                .prepare("SELECT 1 FROM artworks WHERE source = ?")?
                .exists([name])?)
    }

    /// Gives their rows to those of the pictures that the collection has, and returns how many
    /// images that has changed. Nothing is estimated.
    pub fn apply(&self, joined: &Joined) -> Result<usize, Error> {
        let (sql, mut changed) = (format!("SELECT id FROM images WHERE {}", Scope::CONDITION), 0);
        for (batch, files) in joined.files.chunks(BATCH).enumerate() {
            self.write(|catalogue| {
                for (file, at) in files.iter().zip(batch * BATCH..) {
                    let Some(record) = joined.catalogue.record(at) else { continue };
                    for image in
                        select(catalogue, &sql, Scope::of_files(file).parameters(), |row| {
                            row.get(0)
                        })?
                    {
                        changed += usize::from(merge(catalogue, image, &record)?);
                    }
                }
                Ok(())
            })?;
        }
        Ok(changed)
    }
}
