//! Saved sets: figures under a name, in the order in which they were put in.

use std::collections::BTreeMap;

use gestus_embedding::input::input;
use gestus_pose::Part;
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use crate::{
    Collection, Error, FigureId,
    catalogue::{figure, select},
    default_threshold,
};

/// In characters.
const MAX_NAME: usize = 200;
const MAX_NOTE: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Set {
    pub name: String,
    pub note: String,
    pub figures: Vec<FigureId>,
    /// Of the figures that have one.
    #[schema(value_type = BTreeMap<String, String>)]
    pub notes: BTreeMap<FigureId, String>,
}

fn id_of(catalogue: &Connection, name: &str) -> Result<i64, Error> {
    let id =
        catalogue.query_row("SELECT id FROM sets WHERE name = ?", [name.trim()], |row| row.get(0));
    id.optional()?.ok_or_else(|| Error::NoSet(name.into()))
}

fn checked(name: &str) -> Result<&str, Error> {
    let is_fit = |name: &&str| {
        (1..=MAX_NAME).contains(&name.chars().count()) && !name.contains(char::is_control)
    };
    Some(name.trim()).filter(is_fit).ok_or_else(|| {
        Error::Invalid(format!("a set's name has 1 to {MAX_NAME} characters on one line"))
    })
}

pub(crate) fn set(catalogue: &Connection, name: &str) -> Result<Set, Error> {
    let id = id_of(catalogue, name)?;
    let (name, note): (String, _) =
        catalogue
            .query_row("SELECT name, note FROM sets WHERE id = ?", [id], |row| row.try_into())?;
    let notes = select(
        catalogue,
        "SELECT figure, note FROM members WHERE set_id = ? AND note != ''",
        [id],
        |row| <(FigureId, String)>::try_from(row),
    )?;
    Ok(Set { figures: members(catalogue, &name)?, name, note, notes: notes.into_iter().collect() })
}

pub(crate) fn members(catalogue: &Connection, name: &str) -> Result<Vec<FigureId>, Error> {
    let sql = "SELECT figure FROM members WHERE set_id = ?
               AND NOT EXISTS (SELECT 1 FROM retired WHERE id = figure AND origin = 'rejected') ORDER BY place";
    select(catalogue, sql, [id_of(catalogue, name)?], |row| row.get(0))
}

impl Collection {
    /// By name.
    pub fn sets(&self) -> Result<Vec<Set>, Error> {
        self.snapshot(|catalogue| {
            let names: Vec<String> =
                select(catalogue, "SELECT name FROM sets ORDER BY name", [], |row| row.get(0))?;
            names.iter().map(|name| set(catalogue, name)).collect()
        })
    }

    /// Puts figures into a set, which is made if there is none, and returns how many it then has.
    /// Estimating again never takes a figure out of a set.
    pub fn add_to_set(&self, name: &str, figures: &[FigureId]) -> Result<usize, Error> {
        let name = checked(name)?;
        self.write(|catalogue| {
            catalogue.execute("INSERT OR IGNORE INTO sets (name) VALUES (?)", [name])?;
            let mut insert = catalogue
                .prepare("INSERT OR IGNORE INTO members (set_id, figure) VALUES (?, ?)")?;
            let set = id_of(catalogue, name)?;
            for &id in figures {
                insert.execute((set, figure(catalogue, id)?.id))?;
            }
            Ok(members(catalogue, name)?.len())
        })
    }

    /// Takes figures out of a set, and returns how many it then has.
    pub fn remove_from_set(&self, name: &str, figures: &[FigureId]) -> Result<usize, Error> {
        self.write(|catalogue| {
            let set = id_of(catalogue, name)?;
            for figure in figures {
                catalogue.execute(
                    "DELETE FROM members WHERE set_id = ? AND figure = ?",
                    (set, figure),
                )?;
            }
            Ok(members(catalogue, name)?.len())
        })
    }

    /// Writes the note of a set, or of a figure in it.
    pub fn set_note(&self, name: &str, figure: Option<FigureId>, note: &str) -> Result<(), Error> {
        if note.chars().count() > MAX_NOTE {
            return Err(Error::Invalid(format!("a note has up to {MAX_NOTE} characters")));
        }
        self.write(|catalogue| {
            let set = id_of(catalogue, name)?;
            let changed = match figure {
                None => catalogue
                    .execute("UPDATE sets SET note = ? WHERE id = ?", (note.trim(), set))?,
                Some(figure) => catalogue.execute(
                    "UPDATE members SET note = ? WHERE set_id = ? AND figure = ?",
                    (note.trim(), set, figure),
                )?,
            };
            figure.filter(|_| changed == 0).map_or(Ok(()), |figure| Err(Error::NoFigure(figure)))
        })
    }

    pub fn rename_set(&self, name: &str, new: &str) -> Result<(), Error> {
        self.write(|catalogue| {
            match catalogue.execute(
                "UPDATE OR IGNORE sets SET name = ? WHERE id = ?",
                (checked(new)?, id_of(catalogue, name)?),
            )? {
                0 => Err(Error::Invalid(format!("there is a set called {new:?} already"))),
                _ => Ok(()),
            }
        })
    }

    /// Names a posture after a set, with its figures as the examples; see [`Self::add_posture`].
    /// Those that show too little of the part are passed over.
    pub fn posture_of_set(&self, name: &str, part: Part) -> Result<usize, Error> {
        let figures = members(&self.connection(), name)?;
        let poses = figures
            .into_iter()
            .filter_map(|id| self.figure(id).ok())
            .map(|stored| stored.figure.pose);
        let poses: Vec<_> = poses.filter(|pose| input(pose, part.into()).is_ok()).collect();
        if poses.is_empty() {
            return Err(Error::Invalid(format!(
                "no figure of the set shows enough of the {part} body"
            )));
        }
        self.add_posture(name, part, &poses, default_threshold(part))
    }

    /// Forgets a set. Its figures stay in the collection.
    pub fn remove_set(&self, name: &str) -> Result<(), Error> {
        self.write(|catalogue| {
            catalogue.execute("DELETE FROM sets WHERE id = ?", [id_of(catalogue, name)?])?;
            Ok(())
        })
    }
}
