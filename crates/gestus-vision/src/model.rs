//! Choosing a stage's weights, and the way from them to a running network.

use std::{
    borrow::Cow,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Accelerator, Error, Picture, Preset, Runner, Trained,
    base::BaseSource,
    files,
    network::{Architecture, Matrix, Precision, Session, Stage},
    preset::Effort,
    trained::read_note,
    view::{Framing, View},
};

/// Raised whenever the same weights give other figures or another [`Session`], so that the cached
/// one is made anew and `--redo` estimates again.
const REVISION: u32 = 4;

/// A stage that is ready to run.
pub(crate) struct Loaded {
    runner: Box<dyn Runner>,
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
        self.runner.outputs(&view.render(picture), view.grid)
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
    /// Runs the networks in place of the processor, but not ONNX files.
    pub accelerator: Option<Arc<dyn Accelerator>>,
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
        let shipped = match stage {
            Stage::Detector => gestus_weights::DETECTOR,
            Stage::Keypoints => gestus_weights::KEYPOINTS,
        };
        Ok((format!("the shipped {} network", stage.name()), shipped.into()))
    }

    /// The sizes of a stage's network.
    pub fn architecture(&self, stage: Stage) -> Result<Architecture, Error> {
        let (origin, bytes) = self.trained(stage)?;
        let note = read_note(&bytes, stage).map_err(|problem| Error::weights(origin, problem))?;
        Ok(note.architecture)
    }

    pub(crate) fn load(&self, stage: Stage) -> Result<Loaded, Error> {
        let (origin, bytes) = self.trained(stage)?;
        let unusable = |problem| Error::weights(&origin, problem);
        let architecture = read_note(&bytes, stage).map_err(unusable)?.architecture;
        let precision = if self.accelerator.is_some() { Precision::Float } else { self.precision };
        let identity = format!("{:.16} {precision:?} r{REVISION}", files::checksum(&bytes));
        let decode = || {
            let base = self.base.load_named(architecture.base)?;
            Ok::<_, Error>((Trained::decode(&bytes, stage, &base).map_err(unusable)?, base))
        };
        let runner = if let Some(accelerator) = &self.accelerator {
            let (Trained { network, weights }, base) = decode()?;
            accelerator.load(network, base.weights.merged(&weights))?
        } else {
            let given_base = self.base.given_file(architecture.base).map(|path| {
                files::stamp(&path).map_err(Error::file("read the base weights", &path))
            });
            let recipe = (env!("CARGO_PKG_VERSION"), &identity, given_base.transpose()?);
            let key = files::checksum(format!("{recipe:?}").as_bytes());
            let path = files::cache_folder().join(format!("networks/{}-{key:.32}", stage.name()));
            Box::new(cached(&path, || {
                decode().map(|(trained, base)| trained.session(&base, precision))
            })?)
        };
        let identity = format!("{identity} {}", self.preset);
        Ok(Loaded { runner, effort: self.preset.effort(), architecture, identity })
    }
}

/// The session in that file, which is written if it is not whole.
fn cached(path: &Path, make: impl FnOnce() -> Result<Session, Error>) -> Result<Session, Error> {
    // SAFETY: the file is only ever replaced, and never changed in place.
    let mapped = fs::File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    if let Some(session) = mapped.ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(session);
    }
    let session = make()?;
    // A cache that cannot be written only costs the next start some time.
    let _ = files::write(path, &postcard::to_stdvec(&session).expect("it is plain data"));
    Ok(session)
}
