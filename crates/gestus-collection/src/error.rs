use std::{io, path::PathBuf};

use gestus_pose::TooFewJoints;

use crate::{FORMAT_VERSION, FigureId, ImageId};

/// Why a collection cannot do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no collection in {0}; make one with `gestus add FOLDER`, or name another with -c"
    )]
    Missing(PathBuf),
    #[error("{0} is not a Gestus catalogue; name another collection with -c")]
    Foreign(PathBuf),
    #[error(
        "{path} has format {version}, and this Gestus reads up to {FORMAT_VERSION}; upgrade Gestus"
    )]
    Newer { path: PathBuf, version: usize },
    #[error("cannot open {path}: {cause}")]
    Open { path: PathBuf, cause: rusqlite::Error },
    #[error("the collection's catalogue cannot be used: {0}")]
    Catalogue(rusqlite::Error),
    #[error("cannot read {path}: {cause}")]
    Source { path: PathBuf, cause: io::Error },
    #[error("the collection has no figure {0}; `gestus export` and the page show the ids")]
    NoFigure(FigureId),
    #[error("the collection has no image {0}")]
    NoImage(ImageId),
    #[error("{path} cannot be shown: {reason}; add its folder again")]
    Original { path: PathBuf, reason: String },
    #[error(transparent)]
    Query(#[from] TooFewJoints),
    #[error(transparent)]
    Vision(#[from] gestus_vision::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Catalogue(cause)
    }
}
