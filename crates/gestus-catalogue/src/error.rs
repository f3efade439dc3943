use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

/// Why a catalogue cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{path} cannot be used: {problem}")]
pub struct Error {
    pub path: PathBuf,
    pub problem: String,
}

impl Error {
    /// For `map_err`.
    pub(crate) fn at<P: Display>(path: &Path) -> impl Fn(P) -> Self {
        move |problem| Self { path: path.into(), problem: problem.to_string() }
    }
}
