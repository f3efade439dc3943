//! The frozen start of a network, run in int8 as inference runs it, and the cache of its outputs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gestus_vision::{
    Picture,
    base::Base,
    files,
    network::{Matrix, Network, Session, Storage, Weights, onnx::Precision},
};

use crate::{Error, augment::Shot};

pub struct Stem {
    session: Session,
    cache: PathBuf,
    /// All that decides the outputs, apart from the pixels.
    identity: String,
}

impl Stem {
    pub fn new(network: &Network, base: &Base, cache: PathBuf) -> Result<Self, Error> {
        let session = Session::new(&base.weights, Precision::Int8, |ops, patches, positions| {
            network.stem(ops, patches, positions)
        })?;
        let identity = format!(
            "{} {:?} {}",
            base.checksum, network.architecture.taps, network.architecture.frozen_blocks
        );
        Ok(Self { session, cache, identity })
    }

    pub fn run(&self, path: &Path, shot: &Shot) -> Result<Vec<Matrix>, Error> {
        let picture = Picture::open(path).map_err(|cause| Error::input(path, cause))?;
        Ok(self.session.run(&shot.render(&picture), shot.view.grid)?)
    }

    /// Like [`Self::run`], but rounded to half precision and computed only once.
    pub fn run_cached(&self, path: &Path, shot: &Shot) -> Result<Vec<Matrix>, Error> {
        let stamp = files::stamp(path).map_err(|cause| Error::input(path, cause))?;
        let key = serde_json::json!([
            self.identity,
            path.file_name().map(|name| name.to_string_lossy()),
            stamp,
            shot
        ]);
        let file =
            self.cache.join(format!("{}.safetensors", files::checksum(key.to_string().as_bytes())));
        if let Some(kept) = fs::read(&file).ok().and_then(|bytes| Weights::decode(&bytes).ok()) {
            return Ok(kept.0.into_values().collect());
        }
        let outputs = self.run(path, shot)?.into_iter().enumerate();
        let bytes =
            Weights(outputs.map(|(index, output)| (format!("{index:02}"), output)).collect())
                .encode(Storage::Half, &());
        files::write(&file, &bytes)?;
        Ok(Weights::decode(&bytes)
            .map_err(|problem| Error::input(path, problem))?
            .0
            .into_values()
            .collect())
    }
}
