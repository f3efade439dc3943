//! What a collection holds, and how it stands in the catalogue's rows.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use gestus_embedding::{Embedded, Embedding};
use gestus_pose::{Figure, Joint, Keypoint, Part, Point, Pose, Rect, Visibility};
use rusqlite::{
    Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned};
use utoipa::ToSchema;

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl ToSql for $name {
            fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(place)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    };
}

identifier! {
    /// A figure's number, from 1. It is never given to another figure of the collection.
    FigureId
}
identifier! {
    /// An image's number, from 1.
    ImageId
}

identifier! {
    /// An artwork's number, from 1.
    ArtworkId
}

/// An image of a collection.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredImage {
    pub id: ImageId,
    /// A file, a member of an archive, a later page, or an http address.
    pub path: PathBuf,
    pub width: u32,
    pub height: u32,
    /// The SHA-256 of the file.
    pub checksum: String,
    pub(crate) stamp: String,
    pub(crate) models: String,
}

impl StoredImage {
    pub(crate) const SELECT: &str =
        "SELECT id, path, width, height, checksum, stamp, models FROM images";

    pub(crate) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            path: path_from_bytes(row.get(1)?),
            width: row.get(2)?,
            height: row.get(3)?,
            checksum: row.get(4)?,
            stamp: row.get(5)?,
            models: row.get(6)?,
        })
    }

    pub fn is_remote(&self) -> bool {
        crate::sources::is_address(&self.path)
    }

    pub fn bounds(&self) -> Rect {
        Rect::of_size(self.width, self.height)
    }
}

/// Where a figure comes from. Estimating again replaces only those that were estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Estimated,
    Corrected,
    /// Ground truth from a COCO file.
    Imported,
    /// A user has said that it is no figure. It is never a result.
    Rejected,
}

impl Origin {
    pub fn name(self) -> &'static str {
        ["estimated", "corrected", "imported", "rejected"][self as usize]
    }
}

impl ToSql for Origin {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        self.name().to_sql(place)
    }
}

impl FromSql for Origin {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let (name, all) =
            (value.as_str()?, [Self::Estimated, Self::Corrected, Self::Imported, Self::Rejected]);
        all.into_iter().find(|origin| origin.name() == name).ok_or(FromSqlError::InvalidType)
    }
}

/// A figure of a collection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StoredFigure {
    pub id: FigureId,
    pub image: ImageId,
    pub figure: Figure,
    pub origin: Origin,
}

impl StoredFigure {
    pub(crate) const SELECT: &str =
        "SELECT id, image, x, y, width, height, score, pose, origin FROM figures";

    pub(crate) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let bbox = Rect::new(row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?);
        let figure = Figure { bbox, score: row.get(6)?, pose: row.get::<_, PoseColumn>(7)?.0 };
        Ok(Self { id: row.get(0)?, image: row.get(1)?, figure, origin: row.get(8)? })
    }
}

/// A file that could not be added.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Failure {
    #[serde(serialize_with = "as_text")]
    #[schema(value_type = String)]
    pub source: PathBuf,
    pub reason: String,
}

fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// How much a collection holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Status {
    pub images: usize,
    pub figures: usize,
    pub failed: Vec<Failure>,
}

/// A value that a column holds as JSON.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(place)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

pub(crate) struct PoseColumn(pub Pose);

impl ToSql for PoseColumn {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        let numbers = self
            .0
            .0
            .iter()
            .flat_map(|k| [k.point.x, k.point.y, f32::from(k.visibility as u8), k.confidence]);
        numbers.flat_map(f32::to_le_bytes).collect::<Vec<u8>>().to_sql(place)
    }
}

impl FromSql for PoseColumn {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let joints: &[[[u8; 4]; 4]] = value.as_blob()?.as_chunks().0.as_chunks().0;
        let joints: &[_; Joint::COUNT] =
            joints.try_into().map_err(|_| FromSqlError::InvalidType)?;
        Ok(Self(Pose(joints.map(|numbers| {
            let [x, y, flag, confidence] = numbers.map(f32::from_le_bytes);
            Keypoint {
                point: Point::new(x, y),
                visibility: Visibility::from_coco(flag),
                confidence,
            }
        }))))
    }
}

pub(crate) struct EmbeddingColumn(pub Embedding);

impl FromSql for EmbeddingColumn {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Ok(Self(Embedding::from_bytes(&FromSql::column_result(value)?)))
    }
}

/// A row of a key and the columns `whole`, `upper` and `lower`.
pub(crate) fn embedded_row(row: &Row) -> rusqlite::Result<(i64, Embedded)> {
    let (key, whole, upper, lower): (i64, Option<EmbeddingColumn>, _, _) = row.try_into()?;
    Ok((key, [whole, upper, lower].map(|column| column.map(|column| column.0))))
}

pub(crate) struct PartColumn(pub Part);

impl FromSql for PartColumn {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(|_| FromSqlError::InvalidType)
    }
}

/// A path as the catalogue keeps it. A Unix name need not be UTF-8.
pub(crate) fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

#[cfg(unix)]
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
