//! A collection, or a selection from it, for other programs and for readers.

mod annotations;
mod coco;
mod embeddings;
mod lines;
mod parquet;
mod sheet;
mod table;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

pub use embeddings::EmbeddingForm;
use gestus_embedding::postures::Label;
use gestus_pose::Part;
use gestus_vision::original::split_page;
use rusqlite::Connection;

use crate::{
    Collection, Error, FigureId, Filter, ImageId, Metadata, Set, StoredFigure, StoredImage,
    catalogue::{figure, figures_of, image, models_of, select},
    corrections, metadata,
    own::is_notation,
    postures,
    records::path_from_bytes,
    sets, sources,
};

/// Some figures of a collection, ready to be written. Each format shows them as they are at one
/// moment, and is written a few figures at a time.
pub struct Export<'a> {
    collection: &'a Collection,
    /// `None` for all, with the images that have no figure.
    chosen: Option<Vec<FigureId>>,
    /// Beside those of the chosen figures.
    images: Vec<ImageId>,
    /// Its notes go with the figures.
    set: Option<Set>,
}

/// An image as an export shows it.
struct Subject {
    image: StoredImage,
    /// It tells nothing of the folders above those that hold the collection's pictures.
    file_name: String,
    page: u32,
    metadata: Metadata,
}

/// A figure as an export shows it.
struct Entry {
    stored: StoredFigure,
    models: String,
    /// Each part's best first.
    notations: Vec<Label>,
    /// The user's own.
    postures: Vec<Label>,
    /// In the set that is exported.
    note: Option<String>,
}

fn names(labels: &[Label]) -> Vec<String> {
    labels.iter().map(|label| label.posture.clone()).collect()
}

/// The catalogue at one moment.
struct View<'a> {
    catalogue: &'a Connection,
    /// The deepest that holds all the collection's files.
    folder: PathBuf,
    figures: Vec<FigureId>,
    export: &'a Export<'a>,
}

impl View<'_> {
    fn subject(&self, id: ImageId) -> Result<Subject, Error> {
        let image = image(self.catalogue, id)?;
        let (file, page) = split_page(&image.path);
        let file_name = sources::name_from(&self.folder, file);
        Ok(Subject { file_name, page, metadata: metadata::of_image(self.catalogue, id)?, image })
    }

    fn entry(&self, id: FigureId) -> Result<Entry, Error> {
        let labels = postures::labels(self.catalogue, id)?.into_iter();
        let (notations, postures) = labels.partition(|label| is_notation(&label.posture));
        let (stored, models) = (figure(self.catalogue, id)?, models_of(self.catalogue, id)?);
        let note = self.export.set.as_ref().and_then(|set| set.notes.get(&id).cloned());
        Ok(Entry { stored, models, notations, postures, note })
    }

    /// A figure with its image, which is `latest` again if that is the same.
    fn shown(
        &self,
        id: FigureId,
        latest: &mut Option<Arc<Subject>>,
    ) -> Result<(Arc<Subject>, Entry), Error> {
        let entry = self.entry(id)?;
        let subject = match latest.take().filter(|subject| subject.image.id == entry.stored.image) {
            Some(subject) => subject,
            None => self.subject(entry.stored.image)?.into(),
        };
        Ok((Arc::clone(latest.insert(subject)), entry))
    }

    fn each(&self) -> impl Iterator<Item = Result<(Arc<Subject>, Entry), Error>> {
        let mut latest = None;
        self.figures.iter().map(move |&id| self.shown(id, &mut latest))
    }
}

/// The first and the last path have in common what all have.
fn common_folder(catalogue: &Connection) -> Result<PathBuf, Error> {
    let mut ends = Vec::new();
    for order in ["ASC", "DESC"] {
        let sql =
            format!("SELECT path FROM images WHERE source IS NULL ORDER BY path {order} LIMIT 1");
        let end = select(catalogue, &sql, [], |row| row.get(0).map(path_from_bytes))?;
        ends.extend(end.iter().map(|path| PathBuf::from(split_page(path).0)));
    }
    Ok(Path::to_owned(sources::common_folder(&ends)))
}

impl<'a> Export<'a> {
    fn of_all(collection: &'a Collection) -> Self {
        Self { collection, chosen: None, images: Vec::new(), set: None }
    }

    /// How many figures it has.
    pub fn figures(&self) -> Result<usize, Error> {
        self.chosen
            .as_ref()
            .map_or_else(|| Ok(self.collection.status()?.figures), |chosen| Ok(chosen.len()))
    }

    fn view<T>(&self, work: impl FnOnce(&View) -> Result<T, Error>) -> io::Result<T> {
        let done = self.collection.snapshot(|catalogue| {
            let figures = match &self.chosen {
                Some(chosen) => {
                    chosen.iter().copied().filter(|&id| figure(catalogue, id).is_ok()).collect()
                }
                None => {
                    select(catalogue, "SELECT id FROM figures ORDER BY id", [], |row| row.get(0))?
                }
            };
            work(&View { catalogue, folder: common_folder(catalogue)?, figures, export: self })
        });
        done.map_err(|error| match error {
            Error::Output(cause) => cause,
            other => io::Error::other(other),
        })
    }
}

impl Collection {
    /// The figures that pass a filter: in the order of its list of figures or of its set, if it has
    /// one, and else by id.
    pub fn export(&self, filter: &Filter) -> Result<Export<'_>, Error> {
        self.snapshot(|catalogue| {
            let chosen =
                (*filter != Filter::default()).then(|| self.chosen(catalogue, filter, usize::MAX));
            let set = filter.set.as_ref().map(|name| sets::set(catalogue, name)).transpose()?;
            Ok(Export { chosen: chosen.transpose()?, set, ..Export::of_all(self) })
        })
    }

    /// The images that have been corrected or imported, with all their figures: training data.
    pub fn export_corrected(&self) -> Result<Export<'_>, Error> {
        self.snapshot(|catalogue| {
            let (images, mut figures) = (corrections::images(catalogue)?, Vec::new());
            for &image in &images {
                figures.extend(figures_of(catalogue, image)?.iter().map(|stored| stored.id));
            }
            Ok(Export { chosen: Some(figures), images, ..Export::of_all(self) })
        })
    }

    /// The whole collection by [`Export::coco`].
    pub fn export_coco(&self, out: &mut dyn Write) -> io::Result<()> {
        Export::of_all(self).coco(out)
    }

    /// The whole collection by [`Export::embeddings`].
    pub fn export_embeddings(
        &self,
        form: EmbeddingForm,
        parts: &[Part],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        Export::of_all(self).embeddings(form, parts, out)
    }
}
