//! The frozen start of a network, and the cache of its outputs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gestus_vision::{
    Picture,
    base::Base,
    files,
    network::{Matrix, Network, Precision, Session, Storage, Weights, backbone},
};

use crate::{Error, augment::Shot, autodiff::Frozen};

pub struct Stem<'a> {
    network: &'a Network,
    base: &'a Base,
    frozen: &'a Frozen<'a>,
    /// Beside the fused kernels, the stem runs in int8 as inference runs it.
    session: Option<Session>,
    cache: PathBuf,
}

impl<'a> Stem<'a> {
    pub fn new(
        network: &'a Network,
        base: &'a Base,
        frozen: &'a Frozen<'a>,
        cache: PathBuf,
    ) -> Self {
        let session = frozen.is_fused().then(|| {
            Session::new(&base.weights, Precision::Int8, |ops, patches, positions| {
                network.stem(ops, patches, positions)
            })
        });
        Self { network, base, frozen, session, cache }
    }

    pub fn run(&self, picture: &Picture, shot: &Shot) -> Vec<Matrix> {
        let (pixels, grid) = (shot.render(picture), shot.view.grid);
        if let Some(session) = &self.session {
            return session.run(&pixels, grid);
        }
        let table = self.base.weights.0.get(backbone::POSITIONS);
        self.frozen.run(table, &pixels, grid, |ops, patches, positions| {
            self.network.stem(ops, patches, positions)
        })
    }

    /// Like [`Self::run`], but rounded to half precision and computed only once.
    pub fn run_cached(
        &self,
        path: &Path,
        picture: &Picture,
        shot: &Shot,
    ) -> Result<Vec<Matrix>, Error> {
        let stamp = files::stamp(path).map_err(|cause| Error::input(path, cause))?;
        let key = serde_json::json!([
            self.base.checksum,
            self.network.architecture.taps,
            self.network.architecture.frozen_blocks,
            self.frozen.is_fused(),
            path.file_name().map(|name| name.to_string_lossy()),
            stamp,
            shot
        ]);
        let file =
            self.cache.join(format!("{}.safetensors", files::checksum(key.to_string().as_bytes())));
        if let Some(kept) = fs::read(&file).ok().and_then(|bytes| Weights::decode(&bytes).ok()) {
            return Ok(kept.0.into_values().collect());
        }
        let outputs = self.run(picture, shot).into_iter().enumerate();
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
