/// Why something could not be fetched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It concerns this document or picture alone.
    #[error("{0}")]
    Failed(String),
    /// The answer did not come in time, or not whole. A smaller question may get one.
    #[error("{0}")]
    Incomplete(String),
    #[error("{0} does not answer")]
    Down(String),
    /// Nothing more may be asked for now.
    #[error("{0}")]
    Barred(String),
}

impl Error {
    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}
