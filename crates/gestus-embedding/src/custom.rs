//! A user's own embedding and support poses, in place of the shipped ones.

use std::{fs, io, path::Path};

use gestus_vision::{Error, Models, files, network::Precision};

use crate::{Embedder, network::Trained, postures::Support};

/// Raised whenever the same files give other embeddings or postures, so that stored ones are made
/// anew.
const VERSION: u32 = 1;

/// The contents of a model folder's files. What it lacks is the shipped one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Custom {
    pub weights: Option<Vec<u8>>,
    pub support: Option<String>,
}

fn if_found<T>(read: io::Result<T>, path: &Path) -> Result<Option<T>, Error> {
    match read {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::file("read", path)),
    }
}

impl Custom {
    /// Reads and checks the folder's `embedding.safetensors` and `support.toml`.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        fs::read_dir(folder).map_err(Error::file("read", folder))?;
        let path = folder.join(Models::EMBEDDING);
        let weights = if_found(fs::read(&path), &path)?;
        let checked = weights.as_deref().map(Trained::decode).transpose();
        checked.map_err(|problem| Error::weights(path.display(), problem))?;
        let path = folder.join(Models::SUPPORT);
        let support = if_found(fs::read_to_string(&path), &path)?;
        let checked = support.as_deref().map(str::parse::<Support>).transpose();
        checked.map_err(|problem| Error::weights(path.display(), problem))?;
        Ok(Self { weights, support })
    }

    /// These with what `given` has in their place, if that is a change.
    pub fn with(&self, given: &Self) -> Option<Self> {
        let new = Self {
            weights: given.weights.clone().or_else(|| self.weights.clone()),
            support: given.support.clone().or_else(|| self.support.clone()),
        };
        (new.identity() != self.identity()).then_some(new)
    }

    fn weights(&self) -> &[u8] {
        self.weights.as_deref().unwrap_or(Embedder::SHIPPED)
    }

    fn support_text(&self) -> &str {
        self.support.as_deref().unwrap_or(Support::SHIPPED)
    }

    pub fn embedder(&self) -> Result<Embedder, Error> {
        Embedder::decode(self.weights(), Models::EMBEDDING)
    }

    /// In int8: for a shortlist, and not for what is stored or shown.
    pub fn rough_embedder(&self) -> Result<Embedder, Error> {
        Embedder::decode_in(Precision::Int8, self.weights(), Models::EMBEDDING)
    }

    pub fn support(&self) -> Result<Support, Error> {
        self.support_text().parse().map_err(|problem| Error::weights(Models::SUPPORT, problem))
    }

    /// Equal for two only if they give the same embeddings and postures.
    pub fn identity(&self) -> String {
        let [weights, support] =
            [self.weights(), self.support_text().as_bytes()].map(files::checksum);
        format!("{VERSION} {weights:.16} {support:.16}")
    }
}
