//! Networks from elsewhere: ONNX files, and a manifest that says how to feed and read them.

mod boxes;
mod joints;
mod network;

use std::{fs, path::PathBuf};

pub(crate) use boxes::Detector;
pub(crate) use joints::Keypoints;
use serde::Deserialize;

use crate::{Error, Models, model::Source, network::Stage};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    #[serde(skip)]
    folder: PathBuf,
    detector: Option<network::Entry>,
    keypoints: Option<network::Entry>,
}

impl Manifest {
    /// An empty one if the models' folder has none.
    pub fn of(models: &Models) -> Result<Self, Error> {
        let folder = models.folder.clone().unwrap_or_default();
        let path = folder.join(Models::MANIFEST);
        if models.folder.is_none() || !path.exists() {
            return Ok(Self::default());
        }
        let text = fs::read_to_string(&path).map_err(Error::file("read", &path))?;
        let manifest: Self = toml::from_str(&text)
            .map_err(|cause| Error::weights(path.display(), cause.message()))?;
        if manifest.detector.is_none() && manifest.keypoints.is_none() {
            return Err(Error::weights(
                path.display(),
                "it has neither [detector] nor [keypoints]",
            ));
        }
        Ok(Self { folder, ..manifest })
    }

    fn load<F>(
        &self,
        stage: Stage,
        entry: Option<&network::Entry>,
        fit: fn(network::Network) -> Result<F, String>,
    ) -> Result<Option<Source<F>>, Error> {
        let load = |entry: &network::Entry| {
            let path = self.folder.join(&entry.file);
            let unusable = |problem| Error::weights(path.display(), problem);
            if self.folder.join(stage.file_name()).exists() {
                return Err(unusable(format!(
                    "its folder also has a {}; keep one of them",
                    stage.file_name()
                )));
            }
            let (network, identity) = network::Network::load(&path, entry).map_err(unusable)?;
            Ok(Source::Foreign(fit(network).map_err(unusable)?, identity))
        };
        entry.map(load).transpose()
    }

    pub fn detector(&self) -> Result<Option<Source<Detector>>, Error> {
        self.load(Stage::Detector, self.detector.as_ref(), Detector::new)
    }

    pub fn keypoints(&self) -> Result<Option<Source<Keypoints>>, Error> {
        self.load(Stage::Keypoints, self.keypoints.as_ref(), Keypoints::new)
    }
}
