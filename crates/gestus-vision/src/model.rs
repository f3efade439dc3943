//! Trained weights, and the way from them to a running int8 network.

use std::{borrow::Cow, fs, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    Error, Picture, Preset,
    base::{Base, BaseSource},
    files,
    network::{
        Architecture, Matrix, Network, Session, Stage, Storage, Weights, backbone,
        onnx::{self, Precision},
    },
    preset::Effort,
    view::{Framing, View},
};

/// The version of the trained weights' files.
const FORMAT: u32 = 1;

/// Raised whenever the same weights give another graph, so that cached graphs are made anew.
const GRAPH_VERSION: u32 = 3;

/// What a file of trained weights says of itself.
#[derive(Serialize, Deserialize)]
struct Note {
    format: u32,
    stage: Stage,
    architecture: Architecture,
    base_checksum: String,
}

/// The adapters and the head of one stage.
pub struct Trained {
    pub network: Network,
    pub weights: Weights,
}

impl Trained {
    /// The content of the stage's file in a model folder.
    pub fn encode(&self, base: &Base) -> Vec<u8> {
        let Network { stage, architecture, .. } = self.network.clone();
        self.weights.encode(
            Storage::Half,
            &Note { format: FORMAT, stage, architecture, base_checksum: base.checksum.clone() },
        )
    }

    /// Fails with the reason unless the file holds this stage, trained on this base.
    pub fn decode(bytes: &[u8], stage: Stage, base: &Base) -> Result<Self, String> {
        let note = read_note(bytes, stage)?;
        if note.base_checksum != base.checksum {
            return Err(format!(
                "it was trained on other base weights (SHA-256 {}); pass those with --base-weights",
                note.base_checksum
            ));
        }
        let network = Network::new(stage, note.architecture, base)?;
        let weights = Weights::decode(bytes)?;
        let shapes = weights.0.iter().map(|(name, matrix)| (name.clone(), matrix.shape()));
        let mut expected = network.parameters(&base.weights);
        expected.sort();
        if !shapes.eq(expected) {
            return Err("its matrices are not those of the network that it describes".into());
        }
        Ok(Self { network, weights })
    }

    fn graph(&self, base: Weights, precision: Precision) -> Vec<u8> {
        onnx::export(&base.merged(&self.weights), precision, |ops, patches, positions| {
            self.network.forward(ops, patches, positions)
        })
    }

    /// The network, ready to run.
    pub fn session(&self, base: &Base, precision: Precision) -> Result<Session, Error> {
        let table = base.weights.0.get(backbone::POSITIONS).cloned();
        Session::load(self.graph(base.weights.clone(), precision), table)
    }
}

fn read_note(bytes: &[u8], stage: Stage) -> Result<Note, String> {
    let format = Weights::decode_note::<serde_json::Value>(bytes)?["format"].as_u64();
    if format != Some(FORMAT.into()) {
        return Err("a later version of Gestus wrote it; upgrade Gestus".into());
    }
    let note: Note = Weights::decode_note(bytes)?;
    if note.stage != stage {
        return Err(format!("it holds the {} network", note.stage.name()));
    }
    Ok(note)
}

/// A stage that is ready to run.
pub(crate) struct Loaded {
    session: Session,
    pub effort: Effort,
    pub architecture: Architecture,
    /// Tells these weights and this precision from others.
    pub identity: String,
}

impl Loaded {
    /// Views with that multiple of the patches that they had in training. A transformer keeps its size.
    pub fn framing(&self, multiple: f32) -> Framing {
        match self.architecture.framing() {
            Framing::Patches(patches) => {
                Framing::Patches((multiple * patches as f32).round() as usize)
            }
            pixels => pixels,
        }
    }

    pub fn run(&self, picture: &Picture, view: &View) -> Result<Vec<Matrix>, Error> {
        self.session.run(&view.render(picture), view.grid)
    }
}

/// Where a stage's network comes from.
#[allow(clippy::large_enum_variant, reason = "either holds a model, and there is one per stage")]
pub(crate) enum Source<F> {
    Own(Loaded),
    /// With what tells it from others.
    Foreign(F, String),
}

impl<F> Source<F> {
    pub fn identity(&self) -> &str {
        match self {
            Self::Own(Loaded { identity, .. }) | Self::Foreign(_, identity) => identity,
        }
    }
}

/// Which networks to run. The default is the shipped ones, in int8.
#[derive(Clone, Default)]
pub struct Models {
    /// A folder with `detector.safetensors`, `keypoints.safetensors` or both. A stage that it
    /// lacks is the shipped one.
    pub folder: Option<PathBuf>,
    pub base: BaseSource,
    pub precision: Precision,
    pub preset: Preset,
}

impl Models {
    /// The name of the embedding's trained weights in a model folder.
    pub const EMBEDDING: &str = "embedding.safetensors";

    /// The name of the postures' support poses in a model folder.
    pub const SUPPORT: &str = "support.toml";

    /// The name of the file in a model folder that describes ONNX networks from elsewhere.
    pub const MANIFEST: &str = "models.toml";

    /// Where a stage's trained weights come from, and their file's content.
    pub fn trained(&self, stage: Stage) -> Result<(String, Cow<'static, [u8]>), Error> {
        if let Some(folder) = &self.folder {
            let path = folder.join(stage.file_name());
            if path.exists() {
                let bytes = fs::read(&path).map_err(Error::file("read", &path))?;
                return Ok((path.display().to_string(), bytes.into()));
            }
            let stages = [Stage::Detector, Stage::Keypoints].map(Stage::file_name);
            let names = [&stages[0], &stages[1], Self::EMBEDDING, Self::SUPPORT, Self::MANIFEST];
            if !names.iter().any(|name| folder.join(name).exists()) {
                let problem = format!(
                    "it holds none of {}; name a folder that `gestus train` wrote",
                    names.join(", ")
                );
                return Err(Error::weights(folder.display(), problem));
            }
        }
        Ok((format!("the shipped {} network", stage.name()), self.preset.weights(stage).into()))
    }

    /// The sizes of a stage's network.
    pub fn architecture(&self, stage: Stage) -> Result<Architecture, Error> {
        let (origin, bytes) = self.trained(stage)?;
        let note = read_note(&bytes, stage).map_err(|problem| Error::weights(origin, problem))?;
        Ok(note.architecture)
    }

    /// A stage's graph is built once, and then read from the cache folder.
    pub(crate) fn load(&self, stage: Stage) -> Result<Loaded, Error> {
        let (origin, bytes) = self.trained(stage)?;
        let unusable = |problem| Error::weights(&origin, problem);
        let effort = self.preset.effort();
        let architecture = read_note(&bytes, stage).map_err(unusable)?.architecture;
        let identity = format!("{:.16} {:?}", files::checksum(&bytes), self.precision);
        let given_base = self
            .base
            .given_file(architecture.base)
            .map(|path| files::stamp(&path).map_err(Error::file("read the base weights", &path)));
        let recipe = (env!("CARGO_PKG_VERSION"), GRAPH_VERSION, &identity, given_base.transpose()?);
        let key = files::checksum(format!("{recipe:?}").as_bytes());
        let cached =
            files::cache_folder().join("networks").join(format!("{}-{}", stage.name(), &key[..32]));
        let (graph_path, table_path) =
            (cached.with_extension("onnx"), cached.with_extension("safetensors"));

        let from_cache = || {
            let table =
                Weights::decode(&fs::read(&table_path).ok()?).ok()?.0.remove(backbone::POSITIONS);
            Session::load(fs::read(&graph_path).ok()?, table).ok()
        };
        let identity = format!("{identity} {}", self.preset);
        if let Some(session) = from_cache() {
            return Ok(Loaded { session, effort, architecture, identity });
        }

        let base = self.base.load_named(architecture.base)?;
        let trained = Trained::decode(&bytes, stage, &base).map_err(unusable)?;
        let table = base.weights.0.get(backbone::POSITIONS).cloned();
        let graph = trained.graph(base.weights, self.precision);
        let table_file = Weights(
            table.iter().map(|table| (backbone::POSITIONS.into(), table.clone())).collect(),
        )
        .encode(Storage::Single, &());
        // A cache that cannot be written only costs the next start some time.
        let _ =
            files::write(&table_path, &table_file).and_then(|()| files::write(&graph_path, &graph));
        Ok(Loaded { session: Session::load(graph, table)?, effort, architecture, identity })
    }
}
