//! Until when each host has asked not to be called.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

/// No pause counts as longer.
const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Pauses {
    file: Option<PathBuf>,
    until: BTreeMap<String, SystemTime>,
}

impl Pauses {
    pub fn read(file: Option<PathBuf>) -> Self {
        let kept =
            file.as_ref().and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok());
        Self { file, until: kept.unwrap_or_default() }
    }

    pub fn left(&self, host: &str) -> Duration {
        let left =
            self.until.get(host).and_then(|until| until.duration_since(SystemTime::now()).ok());
        left.unwrap_or_default()
    }

    pub fn set(&mut self, host: String, pause: Duration) {
        let now = SystemTime::now();
        self.until.retain(|_, until| *until > now);
        self.until.insert(host, now + pause.min(LONGEST));
        // On a full disk, this process at least keeps to the pause.
        if let Some((file, bytes)) = self.file.as_ref().zip(serde_json::to_vec(&self.until).ok()) {
            let _ = fs::write(file, bytes);
        }
    }
}
