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
    network::{Weights, backbone::Backbone},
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
    pub backbone: Backbone,
    pub weights: Weights,
    /// The SHA-256 of its file.
    pub checksum: String,
}

impl BaseSource {
    pub fn load(&self) -> Result<Base, Error> {
        let (path, bytes, checksum) = match self.given_file() {
            Some(path) => {
                let bytes = fs::read(&path).map_err(Error::file("read the base weights", &path))?;
                let checksum = files::checksum(&bytes);
                (path, bytes, checksum)
            }
            None => {
                let file = HubFile::dinov2_small();
                let endpoint =
                    env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
                let (path, bytes) = file.fetch(&endpoint, &hub_cache(), self.progress.as_ref())?;
                (path, bytes, file.checksum)
            }
        };
        let read = Weights::decode(&bytes).and_then(Backbone::from_checkpoint);
        let (backbone, weights) =
            read.map_err(|problem| Error::weights(path.display(), problem))?;
        Ok(Base { backbone, weights, checksum })
    }

    /// The file in the given folder, which may also hold one folder per repository.
    pub(crate) fn given_file(&self) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        let places = [HubFile::dinov2_small().repository, "dinov2-small"]
            .map(|inner| folder.join(inner).join(FILE_NAME));
        Some(
            places
                .into_iter()
                .find(|path| path.is_file())
                .unwrap_or_else(|| folder.join(FILE_NAME)),
        )
    }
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
    pub fn dinov2_small() -> Self {
        Self {
            repository: "facebook/dinov2-small",
            checksum: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1".into(),
            bytes: 88_249_960,
        }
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
