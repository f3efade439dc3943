//! What is known about each image's artwork.

pub(crate) mod conditions;
mod joined;
mod words;

use std::collections::HashMap;

pub use conditions::Condition;
use gestus_catalogue::{Caption, Record, Span};
pub use joined::Joined;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{ArtworkId, Collection, Error, ImageId, catalogue::select};

/// An artwork as one of its images is captioned. No text of the caption is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Artwork {
    /// The images of one artwork have the same.
    pub id: Option<ArtworkId>,
    #[serde(flatten)]
    pub caption: Caption,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    pub artwork: Artwork,
    /// Each column with its value, in the order in which the collection got the columns.
    pub fields: Vec<(String, String)>,
}

impl Metadata {
    /// The fields as a JSON object.
    pub fn object(&self) -> serde_json::Map<String, serde_json::Value> {
        self.fields.iter().map(|(column, value)| (column.clone(), value.as_str().into())).collect()
    }
}

/// A column with the number of images that have a value in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Count {
    pub name: String,
    pub images: usize,
}

fn artwork(row: &Row) -> rusqlite::Result<Artwork> {
    let (id, title, artist, date, earliest, latest, credit, rights, link) = row.try_into()?;
    let years = Option::zip(earliest, latest).map(|(earliest, latest)| Span { earliest, latest });
    Ok(Artwork { id, caption: Caption { title, artist, date, years, credit, rights, link } })
}

pub(crate) fn of_image(catalogue: &Connection, image: ImageId) -> Result<Metadata, Error> {
    let sql = "SELECT artwork, title, artist, date, earliest, latest, credit, rights, link FROM captions WHERE image = ?";
    let Some(artwork) = select(catalogue, sql, [image], artwork)?.pop() else {
        return Ok(Metadata::default());
    };
    let sql = "SELECT name, value FROM fields JOIN columns ON id = column_id WHERE image = ? ORDER BY column_id";
    Ok(Metadata { artwork, fields: select(catalogue, sql, [image], |row| row.try_into())? })
}

/// The id of the row that `find` gives, which `make` inserts if there is none.
fn id_of(
    catalogue: &Connection,
    [find, make]: [&str; 2],
    key: impl rusqlite::Params + Copy,
) -> Result<i64, Error> {
    match catalogue.prepare_cached(find)?.query_row(key, |row| row.get(0)).optional()? {
        Some(id) => Ok(id),
        None => Ok(catalogue.prepare_cached(make)?.insert(key)?),
    }
}

/// What the record says replaces what was known, and the rest stays. Returns whether that is a change.
pub(crate) fn merge(
    catalogue: &Connection,
    image: ImageId,
    record: &Record,
) -> Result<bool, Error> {
    const ARTWORK: [&str; 2] = [
        "SELECT id FROM artworks WHERE source = ? AND key = ?",
        "INSERT INTO artworks (source, key) VALUES (?, ?)",
    ];
    const COLUMN: [&str; 2] =
        ["SELECT id FROM columns WHERE name = ?", "INSERT INTO columns (name) VALUES (?)"];

    let Metadata { artwork: before, fields } = of_image(catalogue, image)?;
    let (old, new) = (&before.caption, &record.caption);
    let either = |new: &Option<String>, old: &Option<String>| {
        new.as_ref().or(old.as_ref()).filter(|text| !text.is_empty()).cloned()
    };
    let caption = Caption {
        title: either(&new.title, &old.title),
        artist: either(&new.artist, &old.artist),
        date: either(&new.date, &old.date),
        years: if new.date.is_some() { new.years } else { new.years.or(old.years) },
        credit: either(&new.credit, &old.credit),
        rights: either(&new.rights, &old.rights),
        link: either(&new.link, &old.link),
    };
    let id = record
        .artwork
        .as_ref()
        .map(|(source, key)| id_of(catalogue, ARTWORK, (source, key)))
        .transpose()?;
    let after = Artwork { id: id.map(ArtworkId).or(before.id), caption };

    let (mut fields, mut is_changed) =
        (fields.into_iter().collect::<HashMap<_, _>>(), after != before);
    let mut set = catalogue.prepare_cached("INSERT OR REPLACE INTO fields VALUES (?, ?, ?)")?;
    for (column, value) in &record.fields {
        if fields.insert(column.clone(), value.clone()).as_ref() != Some(value) {
            set.execute((image, id_of(catalogue, COLUMN, [column])?, value))?;
            is_changed = true;
        }
    }
    if is_changed {
        let Artwork { id, caption: Caption { title, artist, date, years, credit, rights, link } } =
            &after;
        let (earliest, latest) = years.map(|years| (years.earliest, years.latest)).unzip();
        catalogue.prepare_cached("DELETE FROM captions WHERE image = ?")?.execute([image])?;
        catalogue
            .prepare_cached("INSERT INTO captions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                image, id, title, artist, date, earliest, latest, credit, rights, link
            ])?;
        let texts = fields.values().chain([title, artist].into_iter().flatten());
        catalogue
            .prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?
            .execute((image, words::searchable(texts.map(String::as_str))))?;
    }
    Ok(is_changed)
}

/// The columns that some image has, in their order.
pub(crate) fn columns(catalogue: &Connection) -> Result<Vec<(i64, String)>, Error> {
    let sql = "SELECT id, name FROM columns WHERE EXISTS (SELECT 1 FROM fields WHERE column_id = id) ORDER BY id";
    select(catalogue, sql, [], |row| row.try_into())
}

impl Collection {
    pub fn metadata(&self, image: ImageId) -> Result<Metadata, Error> {
        of_image(&self.connection(), image)
    }

    /// The images of an artwork.
    pub fn images_of(&self, artwork: ArtworkId) -> Result<Vec<ImageId>, Error> {
        select(
            &self.connection(),
            "SELECT image FROM captions WHERE artwork = ? ORDER BY image",
            [artwork],
            |row| row.get(0),
        )
    }

    /// Says more about one image's artwork. Columns that the record lacks stay as they are.
    pub fn set_metadata(&self, image: ImageId, record: &Record) -> Result<(), Error> {
        self.image(image)?;
        self.write(|catalogue| merge(catalogue, image, record).map(drop))
    }

    /// The columns of the metadata.
    pub fn columns(&self) -> Result<Vec<Count>, Error> {
        self.snapshot(|catalogue| {
            let mut count = catalogue
                .prepare("SELECT count(*) FROM fields WHERE column_id = ? AND value > ''")?;
            let counted = |(id, name)| {
                Ok(Count {
                    name,
                    images: count.query_row([id], |row| row.get::<_, u32>(0))? as usize,
                })
            };
            columns(catalogue)?.into_iter().map(counted).collect()
        })
    }
}
