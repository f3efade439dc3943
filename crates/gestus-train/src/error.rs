use std::path::{Path, PathBuf};

/// Why training cannot start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Vision(#[from] gestus_vision::Error),
    #[error(transparent)]
    Coco(#[from] gestus_pose::coco::Error),
    /// A recipe, a label file, a picture or a checkpoint is not as it must be.
    #[error("{path}: {problem}")]
    Input { path: PathBuf, problem: String },
    #[error(
        "the loss is not finite at step {0}; the last checkpoint is kept. Lower the learning rate and start a new run"
    )]
    Diverged(usize),
    #[error("there is no GPU: {0}, or pass --device cpu")]
    NoGpu(&'static str),
}

impl Error {
    pub(crate) fn input(path: &Path, problem: impl ToString) -> Self {
        Self::Input { path: path.into(), problem: problem.to_string() }
    }
}
