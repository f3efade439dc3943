//! A user's own postures: a name for some example poses.

use std::sync::Arc;

use gestus_embedding::{Embedded, Embedder, Query, postures::Prototype};
use gestus_pose::{Part, Pose};
use rusqlite::Connection;

use crate::{
    Collection, Error,
    catalogue::{lock, select},
    describe::{Describer, store_label},
    records::{PartColumn, PoseColumn, embedded_row},
};

/// The cosine similarity to an example from which a figure has an own posture, unless another is
/// chosen. Whole bodies of one stance are all rather alike.
pub fn default_threshold(part: Part) -> f32 {
    if part == Part::Whole { 0.95 } else { 0.9 }
}

/// The most examples of one posture, and the most characters of its name.
const MAX_EXAMPLES: usize = 1000;
const MAX_NAME: usize = 200;

pub(crate) struct Own {
    id: i64,
    threshold: f32,
    prototype: Prototype,
}

impl Own {
    /// Stores the posture for a figure, if that has it.
    pub fn label(
        &self,
        catalogue: &Connection,
        embedder: &Embedder,
        serial: i64,
        embedded: &Embedded,
    ) -> Result<(), Error> {
        let label = self.prototype.label(&embedder.blend, embedded, self.threshold);
        label.map_or(Ok(()), |label| store_label(catalogue, serial, -self.id, &label))
    }
}

pub(crate) fn all(catalogue: &Connection, describer: &Describer) -> Result<Vec<Arc<Own>>, Error> {
    let (embedder, mut known) = (&describer.embedder, lock(&describer.own));
    let sql = "SELECT id, name, part, threshold FROM own_postures";
    let own = |(id, name, PartColumn(part), threshold)| {
        // An id is never given twice, and a posture never changes.
        if let Some(own) = known.iter().find(|own| own.id == id) {
            return Ok(Arc::clone(own));
        }
        let sql = "SELECT pose FROM own_examples WHERE posture = ?";
        let examples = select(catalogue, sql, [id], |row| Ok(row.get::<_, PoseColumn>(0)?.0))?;
        let prototype = Prototype::of_examples(embedder, name, part, &examples)?;
        Ok(Arc::new(Own { id, threshold, prototype }))
    };
    let all = select(catalogue, sql, [], |row| row.try_into())?.into_iter().map(own);
    *known = all.collect::<Result<_, Error>>()?;
    Ok(known.clone())
}

/// Iconclass keeps all that is about the human figure under 31A.
pub(crate) fn is_notation(name: &str) -> bool {
    name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("31A"))
}

impl Collection {
    /// Names a posture, and gives it to every figure, present or future, whose part comes within
    /// `threshold` of an example or its mirror image. Returns how many have it now.
    pub fn add_posture(
        &self,
        name: &str,
        part: Part,
        examples: &[Pose],
        threshold: f32,
    ) -> Result<usize, Error> {
        let name = name.trim();
        let refuse = |problem: String| Err(Error::OwnPosture { name: name.into(), problem });
        if name.is_empty()
            || name.chars().count() > MAX_NAME
            || name.contains(char::is_control)
            || is_notation(name)
        {
            return refuse(format!(
                "a name has 1 to {MAX_NAME} characters on one line, and does not start with 31A"
            ));
        } else if examples.len() > MAX_EXAMPLES || !(0.0..=1.0).contains(&threshold) {
            return refuse(format!(
                "give at most {MAX_EXAMPLES} examples, and a threshold from 0 to 1"
            ));
        }
        self.write(|catalogue| {
            let embedder = &self.describer(catalogue)?.embedder;
            Query::new(embedder, examples, &[], part.into())?;
            let insert =
                "INSERT OR IGNORE INTO own_postures (name, part, threshold) VALUES (?, ?, ?)";
            if catalogue.execute(insert, (name, part.name(), threshold))? == 0 {
                return refuse("the collection has it already; remove it first".into());
            }
            let id = catalogue.last_insert_rowid();
            for pose in examples {
                catalogue
                    .execute("INSERT INTO own_examples VALUES (?, ?)", (id, PoseColumn(*pose)))?;
            }
            let own = Own {
                id,
                threshold,
                prototype: Prototype::of_examples(embedder, name.into(), part, examples)?,
            };
            let mut scan =
                catalogue.prepare("SELECT serial, whole, upper, lower FROM embeddings")?;
            for row in scan.query_map([], embedded_row)? {
                let (serial, embedded) = row?;
                own.label(catalogue, embedder, serial, &embedded)?;
            }
            let count = "SELECT count(*) FROM postures WHERE posture = ?";
            Ok(catalogue.query_row(count, [name], |row| row.get::<_, u32>(0))? as usize)
        })
    }

    /// Forgets an own posture.
    pub fn remove_posture(&self, name: &str) -> Result<(), Error> {
        let name = name.trim();
        self.write(|catalogue| {
            if catalogue.execute("DELETE FROM own_postures WHERE name = ?", [name])? == 0 {
                let problem =
                    "it is none of the collection's own; `gestus postures` lists them".into();
                return Err(Error::OwnPosture { name: name.into(), problem });
            }
            catalogue.execute("DELETE FROM postures WHERE posture = ? AND rank < 0", [name])?;
            Ok(())
        })
    }
}
