//! Saved sets: figures under a name, in the order in which they were put in.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use crate::{
    Collection, Error, FigureId,
    catalogue::{figure, select},
};

const MAX_NAME: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Set {
    pub name: String,
    pub figures: Vec<FigureId>,
}

fn id_of(catalogue: &Connection, name: &str) -> Result<i64, Error> {
    let id =
        catalogue.query_row("SELECT id FROM sets WHERE name = ?", [name.trim()], |row| row.get(0));
    id.optional()?.ok_or_else(|| Error::NoSet(name.into()))
}

pub(crate) fn members(catalogue: &Connection, name: &str) -> Result<Vec<FigureId>, Error> {
    let sql = "SELECT figure FROM members WHERE set_id = ? ORDER BY place";
    select(catalogue, sql, [id_of(catalogue, name)?], |row| row.get(0))
}

impl Collection {
    /// By name.
    pub fn sets(&self) -> Result<Vec<Set>, Error> {
        self.snapshot(|catalogue| {
            let names: Vec<String> =
                select(catalogue, "SELECT name FROM sets ORDER BY name", [], |row| row.get(0))?;
            names
                .into_iter()
                .map(|name| Ok(Set { figures: members(catalogue, &name)?, name }))
                .collect()
        })
    }

    /// Puts figures into a set, which is made if there is none, and returns how many it then has.
    /// Estimating again never takes a figure out of a set.
    pub fn add_to_set(&self, name: &str, figures: &[FigureId]) -> Result<usize, Error> {
        let name = name.trim();
        if !(1..=MAX_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Error::SetName(MAX_NAME));
        }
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

    /// Forgets a set. Its figures stay in the collection.
    pub fn remove_set(&self, name: &str) -> Result<(), Error> {
        self.write(|catalogue| {
            catalogue.execute("DELETE FROM sets WHERE id = ?", [id_of(catalogue, name)?])?;
            Ok(())
        })
    }
}
