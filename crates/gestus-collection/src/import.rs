//! Taking in COCO annotations as ground truth.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use gestus_catalogue::{Record, table, text::caseless};
use gestus_pose::coco::{self, Dataset};
use gestus_vision::{Picture, original, workers};
use rusqlite::Connection;

use crate::{
    Added, Collection, Error, FigureId, ImageId, Origin, Outcome, Progress,
    add::{
        read::{Job, Reading},
        store::claim,
    },
    catalogue::image_at,
    failures,
    ledger::last_id,
    metadata,
    revise::{Incoming, Look, Mode, rescaled},
    sketch::Sketch,
    sources,
};

/// JSON's readers hold no larger number exactly.
const MAX_ID: u64 = 1 << 52;

/// Paths by their last part.
struct Places<'a> {
    by_name: HashMap<String, Vec<&'a PathBuf>>,
    /// The folders that a file name may start from, the likeliest first.
    starts: Vec<PathBuf>,
}

fn last_part(name: &str) -> String {
    caseless(name.rsplit(['/', '\\']).next().unwrap_or(name))
}

impl<'a> Places<'a> {
    fn new(pictures: &'a [PathBuf], folder: Option<&Path>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        pictures.iter().for_each(|path| {
            by_name.entry(last_part(&path.to_string_lossy())).or_default().push(path)
        });
        let common =
            sources::common_folder(pictures.iter().filter(|path| !sources::is_address(path)));
        Self {
            by_name,
            starts: folder.map(sources::resolve).into_iter().chain([common.into()]).collect(),
        }
    }

    /// The picture whose path ends most like a name. Only pictures that were given can be meant.
    fn find(&self, name: &str) -> Result<&'a PathBuf, String> {
        let namesakes = self.by_name.get(&last_part(name)).map_or(&[][..], Vec::as_slice);
        let name = name.replace('\\', "/");
        let is_at = |path: &Path| {
            path == Path::new(&name) || self.starts.iter().any(|start| path == start.join(&name))
        };
        let wanted = caseless(&name);
        let shared = |path: &Path| {
            let path = caseless(&path.to_string_lossy());
            path.rsplit(['/', '\\']).zip(wanted.rsplit('/')).take_while(|(a, b)| a == b).count()
        };
        let merits = namesakes.iter().map(|&path| ((is_at(path), shared(path)), path));
        let best = merits.clone().map(|(merit, _)| merit).max();
        match merits.filter(|&(merit, _)| Some(merit) == best).collect::<Vec<_>>()[..] {
            [(_, path)] => Ok(path),
            [] => Err("no picture has that name".into()),
            _ => Err("several pictures have that name; narrow them down with --images".into()),
        }
    }
}

/// An image of the data set.
struct Entry<'a> {
    listed: &'a coco::Image,
    path: Result<PathBuf, String>,
    figures: Vec<Incoming>,
}

impl Entry<'_> {
    fn record(&self, source: &str) -> Option<Record> {
        let mut record = Record::of_fields(table::flattened(&self.listed.metadata));
        // Gestus's own export says what it has recognised.
        if let Some(artwork) = self.listed.artwork.as_ref().filter(|artwork| artwork.is_object()) {
            record.caption = serde_json::from_value(artwork.clone()).unwrap_or(record.caption);
            record.artwork = artwork["id"].as_u64().map(|id| (source.into(), id.to_string()));
        }
        Some(record).filter(|record| *record != Record::default())
    }
}

/// Whether all these ids are different and have never been given in a table.
fn are_free(
    catalogue: &Connection,
    table: &str,
    mut ids: impl Iterator<Item = Option<i64>>,
) -> Result<bool, Error> {
    let (last, mut seen) = (last_id(catalogue, table)?, HashSet::new());
    Ok(ids.all(|id| id.is_some_and(|id| id > last && id as u64 <= MAX_ID && seen.insert(id))))
}

impl Collection {
    fn read_entry(&self, entry: &Entry, models: &str) -> Result<Reading, String> {
        let path = entry.path.as_ref().map_err(String::clone)?;
        let known = image_at(&self.connection(), path).map_err(|cause| cause.to_string())?;
        let remote = known.filter(|known| known.is_remote());
        let file = &remote.as_ref().map_or(path.clone(), |remote| self.file_of(remote));
        let job = Job { path, file, full_size: remote.map(|remote| (remote.width, remote.height)) };
        let (mut reading, opened) = self.identify(job).map_err(|cause| cause.to_string())?;
        let (size, mut labelled) = (reading.look.size, (entry.listed.width, entry.listed.height));
        if labelled == (0, 0) || entry.figures.is_empty() {
            labelled = size;
        } else if !Look::is_same_shape(labelled, size) {
            entry.listed.check_size(size.0, size.1).map_err(|problem| format!("it {problem}"))?;
        }
        reading.look.sketch =
            Some(Sketch::of(&Picture::decode(opened).map_err(|cause| cause.to_string())?));
        let placed =
            |new: &Incoming| Incoming { figure: rescaled(new.figure, labelled, size), ..*new };
        Ok(Reading {
            models: models.into(),
            figures: entry.figures.iter().map(placed).collect(),
            ..reading
        })
    }

    /// Takes the figures of a COCO file as ground truth, which estimating never changes or adds
    /// to. The pictures are those in `images`, or else the collection's own. It is all one
    /// transaction. The file's ids are kept if the collection has never given any of them.
    pub fn import_coco(
        &self,
        file: &Path,
        images: Option<&Path>,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let (dataset, name) =
            (Dataset::read(file)?, file.file_name().unwrap_or_default().to_string_lossy());
        let mut pictures = match images {
            Some(folder) => sources::find(&[folder.into()])?.pictures,
            None => self.images()?.into_iter().map(|image| image.path).collect(),
        };
        pictures.retain(|path| original::split_page(path).1 == 1);
        let (places, mut taken) = (Places::new(&pictures, images), HashSet::new());
        let mut entries = Vec::new();
        for (listed, figures) in dataset
            .labelled_figures()
            .map_err(|problem| coco::Error::Inconsistent { path: file.into(), problem })?
        {
            let path = places
                .find(&listed.file_name)
                .map(|file| original::page_path(file, listed.page.unwrap_or(1).max(1)));
            let path = path.and_then(|path| {
                taken
                    .insert(path.clone())
                    .then_some(path)
                    .ok_or("another image of the file is the same picture".into())
            });
            let incoming = |(id, figure): (Option<u64>, _)| Incoming {
                id: id.map(|id| FigureId(id as i64)),
                ..Incoming::new(figure, Origin::Imported)
            };
            entries.push(Entry {
                listed,
                path,
                figures: figures.into_iter().map(incoming).collect(),
            });
        }
        if let Some(first) =
            entries.first().filter(|_| entries.iter().all(|entry| entry.path.is_err()))
        {
            return Err(Error::NothingToImport {
                path: file.into(),
                example: first.listed.file_name.clone(),
            });
        }

        let (models, mut readings, mut added) =
            (format!("imported from {name}"), Vec::new(), Added::default());
        workers::for_each(
            &entries,
            |entry| self.read_entry(entry, &models),
            |entry, reading| {
                let outcome = match &reading {
                    Ok(reading) => Outcome::Added { figures: reading.figures.len() },
                    Err(reason) => Outcome::Failed(reason.clone()),
                };
                let path = Path::new(&entry.listed.file_name);
                reading.is_err().then(|| added.count(path, &outcome));
                readings.push(reading.ok());
                on_progress(Progress {
                    done: readings.len(),
                    total: entries.len(),
                    path,
                    outcome: &outcome,
                });
                Ok::<(), Error>(())
            },
        )?;
        self.write(|catalogue| {
            let figure_ids =
                entries.iter().flat_map(|entry| &entry.figures).map(|new| new.id.map(|id| id.0));
            let keeps_figures = are_free(catalogue, "figures", figure_ids)?;
            let keeps_images = are_free(
                catalogue,
                "images",
                entries.iter().map(|entry| Some(entry.listed.id as i64)),
            )?;
            for (entry, reading) in entries.iter().zip(readings) {
                let (Ok(path), Some(mut reading)) = (&entry.path, reading) else { continue };
                reading
                    .figures
                    .iter_mut()
                    .for_each(|new| new.id = new.id.filter(|_| keeps_figures));
                failures::forget(catalogue, path)?;
                let (image, outcome) = match claim(catalogue, path, &reading)? {
                    // An annotation tool also lists the pictures that nobody has come to yet.
                    Some(same) if reading.figures.is_empty() => (same.id, Outcome::Unchanged),
                    _ => {
                        let wanted = keeps_images.then_some(ImageId(entry.listed.id as i64));
                        self.store_anew(catalogue, path, &reading, wanted, Mode::Import)?
                    }
                };
                entry
                    .record(&name)
                    .map(|record| metadata::merge(catalogue, image, &record))
                    .transpose()?;
                added.count(path, &outcome);
            }
            Ok(())
        })?;
        self.settle().map(|()| added)
    }
}
