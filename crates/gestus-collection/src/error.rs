use std::{io, path::PathBuf};

use gestus_embedding::QueryError;
use gestus_pose::{Part, TooFewJoints};

use crate::{FORMAT_VERSION, FigureId, ImageId, MAX_EXAMPLES};

/// Why a collection cannot do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no collection in {0}; make one with `gestus add FOLDER`, or name another with -c"
    )]
    Missing(PathBuf),
    #[error("{0} holds only the parts of shards; `gestus merge` makes the collection of them")]
    Unmerged(PathBuf),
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
    #[error("{path} cannot be shown: {reason}; add it again")]
    Original { path: PathBuf, reason: String },
    #[error(transparent)]
    Query(#[from] TooFewJoints),
    /// A query that fails for another reason than too few joints.
    #[error(transparent)]
    Unsearchable(QueryError),
    #[error("a search takes at most {MAX_EXAMPLES} examples")]
    TooManyExamples,
    #[error("no posture is called {0:?}, or is below that notation; `gestus postures` lists them")]
    NoPosture(String),
    #[error("the posture {name:?} cannot be changed: {problem}")]
    OwnPosture { name: String, problem: String },
    #[error("the collection has no image at or below {0}")]
    NothingWithin(PathBuf),
    #[error("no figure of the collection shows enough of the {0} body for a map")]
    NothingToMap(Part),
    #[error("another Gestus has meanwhile embedded the collection anew; start this one again")]
    OtherVersion,
    #[error("there is no memory for the index: {0}")]
    Memory(io::Error),
    #[error("the disk is full; make room, and run the same command again to go on")]
    Full,
    #[error("no set is called {0:?}; `gestus sets` lists them")]
    NoSet(String),
    /// What was given is against a rule.
    #[error("{0}")]
    Invalid(String),
    #[error("the metadata has no column {0:?}; `gestus columns` lists them")]
    NoColumn(String),
    #[error("cannot add {name}: {cause}")]
    Remote { name: String, cause: gestus_remote::Error },
    #[error("adding {name} has stopped: {cause}; run the same command again to go on")]
    Interrupted { name: String, cause: gestus_remote::Error },
    #[error("another Gestus is fetching for this collection; wait until it is done")]
    Fetching,
    #[error("no picture of {path} was found, such as {example}; name their folder with --images")]
    NothingToImport { path: PathBuf, example: String },
    #[error("a contact sheet takes up to {limit} figures, not {count}; select some, as with --set")]
    SheetTooLong { count: usize, limit: usize },
    /// An export cannot be written.
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error(transparent)]
    Metadata(#[from] gestus_catalogue::Error),
    #[error(transparent)]
    Coco(#[from] gestus_pose::coco::Error),
    #[error(transparent)]
    Vision(#[from] gestus_vision::Error),
}

/// Whether there was no room, for the catalogue or for the file that its processes share.
pub(crate) fn is_full(cause: &rusqlite::Error) -> bool {
    use rusqlite::ffi::{SQLITE_FULL, SQLITE_IOERR_SHMOPEN, SQLITE_IOERR_SHMSIZE};
    let code = cause.sqlite_error().map(|error| error.extended_code.get());
    matches!(code, Some(SQLITE_FULL | SQLITE_IOERR_SHMOPEN | SQLITE_IOERR_SHMSIZE))
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        if is_full(&cause) { Self::Full } else { Self::Catalogue(cause) }
    }
}

impl From<QueryError> for Error {
    fn from(cause: QueryError) -> Self {
        match cause {
            QueryError::TooFewJoints(cause) => Self::Query(cause),
            QueryError::Network(cause) => Self::Vision(cause),
            other => Self::Unsearchable(other),
        }
    }
}
