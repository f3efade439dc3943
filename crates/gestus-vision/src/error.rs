use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a network cannot be loaded or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {cause}")]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(
        "cannot download {url}: {cause}; check the connection, or put that file in a folder and pass --base-weights"
    )]
    Download { url: String, cause: String },
    #[error("{origin} cannot be used: {problem}")]
    Weights { origin: String, problem: String },
    #[error("the network failed: {0}")]
    Runtime(String),
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// For `map_err`: the failure to do `action` to a file.
    pub fn file(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File { action, path: path.into(), cause }
    }

    /// Weights from `origin` are not as they must be.
    pub fn weights(origin: impl ToString, problem: impl ToString) -> Self {
        Self::Weights { origin: origin.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn runtime(cause: impl ToString) -> Self {
        Self::Runtime(cause.to_string())
    }
}
