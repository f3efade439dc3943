//! The pretrained backbone: downloaded once from Hugging Face, or read from a folder.

use std::{
    env, fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use ureq::tls::{RootCerts, TlsConfig};

use crate::{
    Error, files,
    network::{
        BaseName, Trunk, Weights, backbone::Backbone, convolutional::Convolutional, transformer,
    },
};

const FILE_NAME: &str = "model.safetensors";

/// A file on the hub, pinned by its content.
#[derive(Clone, Debug)]
pub struct HubFile {
    pub repository: &'static str,
    pub checksum: String,
    pub bytes: u64,
}

/// Told the bytes downloaded so far and the bytes in all.
pub type DownloadProgress = Arc<dyn Fn(u64, u64) + Send + Sync>;

/// Where the base weights come from. The default downloads them silently.
#[derive(Clone, Default)]
pub struct BaseSource {
    /// A folder with `model.safetensors`, which replaces the hub.
    pub folder: Option<PathBuf>,
    pub progress: Option<DownloadProgress>,
}

/// A pretrained backbone.
pub struct Base {
    pub trunk: Trunk,
    pub weights: Weights,
    /// The SHA-256 of its file.
    pub checksum: String,
}

impl BaseSource {
    /// DINOv2-small.
    pub fn load(&self) -> Result<Base, Error> {
        self.load_named(BaseName::default())
    }

    pub fn load_named(&self, name: BaseName) -> Result<Base, Error> {
        let (path, bytes, checksum) = match self.given_file(name) {
            Some(path) => {
                let bytes = fs::read(&path).map_err(Error::file("read the base weights", &path))?;
                let checksum = files::checksum(&bytes);
                (path, bytes, checksum)
            }
            None => {
                let file = HubFile::of(name).ok_or_else(|| {
                    let remedy = "Gestus does not download it; put its model.safetensors in a folder and pass --base-weights";
                    Error::weights(name.repository(), remedy)
                })?;
                let endpoint =
                    env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
                let (path, bytes) = file.fetch(&endpoint, &hub_cache(), self.progress.as_ref())?;
                (path, bytes, file.checksum)
            }
        };
        let (trunk, weights) =
            decode(&bytes, name).map_err(|problem| Error::weights(path.display(), problem))?;
        Ok(Base { trunk, weights, checksum })
    }

    /// The file in the given folder, which may also hold one folder per repository.
    pub(crate) fn given_file(&self, name: BaseName) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        let places = [name.repository(), name.repository().rsplit('/').next()?]
            .map(|inner| folder.join(inner).join(FILE_NAME));
        Some(
            places
                .into_iter()
                .find(|path| path.is_file())
                .unwrap_or_else(|| folder.join(FILE_NAME)),
        )
    }
}

fn decode(bytes: &[u8], name: BaseName) -> Result<(Trunk, Weights), String> {
    if name == BaseName::Dinov2 {
        let (dino, weights) = Backbone::from_checkpoint(Weights::decode(bytes)?)?;
        return Ok((Trunk::Dino(dino), weights));
    }
    let mut checkpoint = Convolutional::decode(bytes)?;
    let rest = if name == BaseName::Detr {
        transformer::take_from_detr(&mut checkpoint)?
    } else {
        Weights::default()
    };
    let (network, mut weights) =
        Convolutional::from_checkpoint(checkpoint, name == BaseName::HrNet)?;
    weights.0.extend(rest.0);
    Ok((Trunk::Convolutional(network), weights))
}

/// The cache that Hugging Face's own clients use.
fn hub_cache() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("HF_HUB_CACHE").unwrap_or_else(|| {
        let caches = || {
            variable("XDG_CACHE_HOME")
                .unwrap_or_else(|| dirs::home_dir().unwrap_or_default().join(".cache"))
        };
        variable("HF_HOME").unwrap_or_else(|| caches().join("huggingface")).join("hub")
    })
}

impl HubFile {
    /// `None` for a base whose checksum is not known.
    pub fn of(name: BaseName) -> Option<Self> {
        let (checksum, bytes) = match name {
            BaseName::Dinov2 => {
                ("ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1", 88_249_960)
            }
            BaseName::Detr => {
                ("830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81", 166_587_896)
            }
            BaseName::ResNet50 => {
                ("773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb", 102_469_840)
            }
            BaseName::ResNet18 => {
                ("80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612", 46_807_446)
            }
            BaseName::HrNet => return None,
        };
        Some(Self { repository: name.repository(), checksum: checksum.into(), bytes })
    }

    /// The file's place in the hub's cache and its content, downloaded unless it is there whole.
    pub fn fetch(
        &self,
        endpoint: &str,
        cache: &Path,
        progress: Option<&DownloadProgress>,
    ) -> Result<(PathBuf, Vec<u8>), Error> {
        let folder = format!("models--{}", self.repository.replace('/', "--"));
        let path = cache.join(&folder).join("blobs").join(&self.checksum);
        let kept = || fs::read(&path).ok().filter(|bytes| files::checksum(bytes) == self.checksum);
        if let Some(bytes) = kept() {
            return Ok((path, bytes));
        }
        // Of several processes that start together, one downloads and the others wait for it.
        let locks = cache.join(".locks").join(&folder);
        let lock = fs::create_dir_all(&locks)
            .and_then(|()| fs::File::create(locks.join(format!("{}.lock", self.checksum))));
        let lock = lock
            .map_err(Error::file("write to the download cache (HF_HOME names another)", cache))?;
        if let Some(bytes) = lock.lock().ok().and_then(|()| kept()) {
            return Ok((path, bytes));
        }
        let url = format!(
            "{}/{}/resolve/main/{FILE_NAME}",
            endpoint.trim_end_matches('/'),
            self.repository
        );
        let bytes = self
            .download(&url, progress)
            .map_err(|cause| Error::Download { url, cause: cause.to_string() })?;
        files::write(&path, &bytes)?;
        Ok((path, bytes))
    }

    fn download(&self, url: &str, progress: Option<&DownloadProgress>) -> io::Result<Vec<u8>> {
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .user_agent(concat!("gestus/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_per_read(Some(Duration::from_secs(300)))
            .build()
            .new_agent();
        let mut body = agent
            .get(url)
            .call()
            .map_err(ureq::Error::into_io)?
            .into_body()
            .into_reader()
            .take(self.bytes + 1);
        let mut bytes = Vec::with_capacity(self.bytes as usize + 1);
        while body.by_ref().take(1 << 18).read_to_end(&mut bytes)? > 0 {
            progress.inspect(|tell| tell(bytes.len() as u64, self.bytes));
        }
        if files::checksum(&bytes) != self.checksum {
            return Err(io::Error::other("what arrived does not have the expected checksum"));
        }
        Ok(bytes)
    }
}
