//! Giving figures their embeddings and postures, and keeping those in step with the models.

use std::sync::{Arc, Mutex, OnceLock};

use gestus_embedding::{
    Custom, Embedded, Embedder,
    postures::{Classifier, Label, Support},
};
use gestus_pose::{Part, Pose};
use gestus_vision::workers;
use rusqlite::{Connection, params};

use crate::{
    Collection, Error, FigureId,
    catalogue::{lock, select},
    own::{self, Own},
    records::PoseColumn,
};

/// So many figures are described in one transaction, and so many of them by one core at a time.
const BATCH: u32 = 16_384;
const CHUNK: usize = 256;

/// How far a long piece of upkeep has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upkeep {
    /// So many of so many figures are embedded.
    Embedding(usize, usize),
    /// This part's index is being built.
    Indexing(Part),
}

/// The networks and support poses that a collection's figures are described by.
pub(crate) struct Describer {
    pub identity: String,
    pub embedder: Embedder,
    pub support: Support,
    classifier: OnceLock<Classifier>,
    /// The own postures as they were last seen.
    pub own: Mutex<Vec<Arc<Own>>>,
}

struct Description {
    figure: FigureId,
    embedded: Embedded,
    labels: Vec<Label>,
}

impl Describer {
    fn classifier(&self) -> Result<&Classifier, Error> {
        if let Some(classifier) = self.classifier.get() {
            return Ok(classifier);
        }
        let classifier = Classifier::new(&self.embedder, self.support.clone())?;
        Ok(self.classifier.get_or_init(|| classifier))
    }

    fn describe(&self, figures: &[(FigureId, Pose)]) -> Result<Vec<Description>, Error> {
        let (classifier, chunks) = (self.classifier()?, figures.chunks(CHUNK).collect::<Vec<_>>());
        let described = workers::map(&chunks, |chunk| -> Result<Vec<Description>, Error> {
            let poses: Vec<Pose> = chunk.iter().map(|&(_, pose)| pose).collect();
            let describe = |(&(figure, pose), embedded): (&(FigureId, Pose), Embedded)| {
                Description { figure, labels: classifier.classify(&pose, &embedded), embedded }
            };
            Ok(chunk.iter().zip(self.embedder.embed_parts(&poses)?).map(describe).collect())
        });
        Ok(described.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }
}

pub(crate) fn custom(catalogue: &Connection) -> Result<Custom, Error> {
    let (weights, support) =
        catalogue.query_row("SELECT weights, support FROM custom", [], |row| row.try_into())?;
    Ok(Custom { weights, support })
}

/// What described the figures, and up to which id.
fn state(catalogue: &Connection) -> Result<(String, FigureId), Error> {
    Ok(catalogue
        .prepare_cached("SELECT identity, through FROM described")?
        .query_row([], |row| row.try_into())?)
}

fn undescribed(catalogue: &Connection) -> Result<Vec<(FigureId, Pose)>, Error> {
    let sql = "SELECT id, pose FROM figures WHERE id > (SELECT through FROM described) ORDER BY id LIMIT ?";
    select(catalogue, sql, [BATCH], |row| Ok((row.get(0)?, row.get::<_, PoseColumn>(1)?.0)))
}

/// The identity that the figures should be described by, if they are by another.
fn due_identity(catalogue: &Connection) -> Result<Option<String>, Error> {
    let identity = custom(catalogue)?.identity();
    Ok((state(catalogue)?.0 != identity).then_some(identity))
}

/// Forgets all that was made from the figures, if other models made it.
fn forget_if_stale(catalogue: &Connection) -> Result<(), Error> {
    let Some(identity) = due_identity(catalogue)? else { return Ok(()) };
    catalogue.execute_batch("DELETE FROM indexes; DELETE FROM places; DELETE FROM maps; DELETE FROM postures; DELETE FROM embeddings")?;
    catalogue.execute("UPDATE described SET identity = ?, through = 0", [identity])?;
    Ok(())
}

pub(crate) fn store_label(
    catalogue: &Connection,
    serial: i64,
    rank: i64,
    label: &Label,
) -> Result<(), Error> {
    let Label { part, posture, confidence } = label;
    let mut insert = catalogue.prepare_cached("INSERT INTO postures VALUES (?, ?, ?, ?, ?)")?;
    insert.execute(params![serial, rank, part.name(), posture, confidence])?;
    Ok(())
}

/// Passes over figures that are gone or have their embeddings.
fn store(
    catalogue: &Connection,
    describer: &Describer,
    descriptions: &[Description],
) -> Result<(), Error> {
    let own = own::all(catalogue, describer)?;
    let mut insert = catalogue.prepare_cached(
        "INSERT OR IGNORE INTO embeddings (figure, whole, upper, lower) SELECT id, ?2, ?3, ?4 FROM figures WHERE id = ?1",
    )?;
    for Description { figure, embedded, labels } in descriptions {
        let [whole, upper, lower] =
            embedded.map(|embedding| embedding.map(|embedding| embedding.to_bytes()));
        if insert.execute((figure, whole, upper, lower))? == 1 {
            let serial = catalogue.last_insert_rowid();
            labels
                .iter()
                .zip(0..)
                .try_for_each(|(label, rank)| store_label(catalogue, serial, rank, label))?;
            own.iter()
                .try_for_each(|own| own.label(catalogue, &describer.embedder, serial, embedded))?;
        }
    }
    Ok(())
}

fn advance(catalogue: &Connection, figures: &[(FigureId, Pose)]) -> Result<(), Error> {
    let mut update = catalogue.prepare_cached("UPDATE described SET through = max(through, ?)")?;
    update.execute([figures.iter().map(|&(id, _)| id).max().unwrap_or_default()])?;
    Ok(())
}

impl Collection {
    /// What the catalogue's embeddings were made by. Another process may have changed that.
    pub(crate) fn describer(&self, catalogue: &Connection) -> Result<Arc<Describer>, Error> {
        let ((identity, _), mut known) = (state(catalogue)?, lock(&self.describer));
        if let Some(describer) = known.as_ref().filter(|describer| describer.identity == identity) {
            return Ok(Arc::clone(describer));
        }
        let custom = custom(catalogue)?;
        if custom.identity() != identity {
            return Err(Error::OtherVersion);
        }
        let (embedder, support) = (custom.embedder()?, custom.support()?);
        Ok(Arc::clone(known.insert(Arc::new(Describer {
            identity,
            embedder,
            support,
            classifier: OnceLock::new(),
            own: Mutex::default(),
        }))))
    }

    /// Describes figures that were stored in this transaction.
    pub(crate) fn describe_now(
        &self,
        catalogue: &Connection,
        figures: &[(FigureId, Pose)],
    ) -> Result<(), Error> {
        let describer = self.describer(catalogue)?;
        if figures.is_empty() {
            return Ok(());
        }
        store(catalogue, &describer, &describer.describe(figures)?)?;
        // Another process may be catching up on earlier figures.
        let is_behind = "SELECT 1 FROM figures WHERE id > (SELECT through FROM described)
                         AND NOT EXISTS (SELECT 1 FROM embeddings WHERE figure = id)";
        if catalogue.prepare_cached(is_behind)?.exists([])? {
            Ok(())
        } else {
            advance(catalogue, figures)
        }
    }

    /// Describes the figures that an earlier version or other models stored. It can be cut off at
    /// any time, and other processes can work meanwhile.
    pub(crate) fn catch_up(&self, on_upkeep: &mut dyn FnMut(Upkeep)) -> Result<(), Error> {
        if self.snapshot(due_identity)?.is_some() {
            self.write(forget_if_stale)?;
        }
        let left = "SELECT count(*) FROM figures WHERE id > (SELECT through FROM described)";
        let total = self.connection().query_row(left, [], |row| row.get::<_, u32>(0))? as usize;
        if total == 0 {
            return Ok(());
        }
        let mut done = 0;
        loop {
            let (before, describer, figures) = self.snapshot(|catalogue| {
                Ok((state(catalogue)?, self.describer(catalogue)?, undescribed(catalogue)?))
            })?;
            if figures.is_empty() {
                return self.tidy(on_upkeep);
            }
            let descriptions = describer.describe(&figures)?;
            self.write(|catalogue| match state(catalogue)? == before {
                true => store(catalogue, &describer, &descriptions)
                    .and_then(|()| advance(catalogue, &figures)),
                false => Ok(()),
            })?;
            done += figures.len();
            on_upkeep(Upkeep::Embedding(done.min(total), total));
        }
    }

    /// The embedding and support poses that the collection has in place of the shipped ones.
    pub fn custom(&self) -> Result<Custom, Error> {
        custom(&self.connection())
    }

    /// Keeps these in the catalogue, and describes all figures by them from now on. If that is a
    /// change, the maps are forgotten.
    pub fn set_custom(&self, new: &Custom, mut on_upkeep: impl FnMut(Upkeep)) -> Result<(), Error> {
        // What cannot be used must not get into the catalogue, which would then not open.
        new.embedder()?;
        new.support()?;
        self.write(|catalogue| {
            catalogue.execute(
                "UPDATE custom SET weights = ?, support = ?",
                (&new.weights, &new.support),
            )?;
            forget_if_stale(catalogue)
        })?;
        self.catch_up(&mut on_upkeep)
    }
}
