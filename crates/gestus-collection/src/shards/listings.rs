//! What the steps of listing a remote source have found, so that only one shard asks for each.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gestus_remote::{Listing, Source, Task};
use gestus_vision::files;

use crate::harvest::Listed;

pub struct Listings(PathBuf);

impl Listings {
    /// Those that a part was made from.
    pub fn of(part: &Path) -> Self {
        Self(part.join(".listings"))
    }

    /// Those that it shares with the parts beside it, until they are merged.
    pub fn beside(part: &Path) -> Self {
        Self::of(part.parent().unwrap_or(part))
    }

    fn file(&self, key: Key) -> PathBuf {
        self.0.join(files::checksum(&serde_json::to_vec(&key).unwrap_or_default()))
    }

    pub fn get(&self, key: Key) -> Option<Listing> {
        serde_json::from_slice(&fs::read(self.file(key)).ok()?).ok()
    }

    /// The listing that some shard has got, or else the one that `ask` gets. `own` keeps it too.
    pub fn share(&self, own: &Self, key: Key, ask: impl FnOnce() -> Listed) -> Listed {
        let listed =
            self.get(key).map_or_else(|| self.ask_alone(key, ask), |known| Ok(Ok(known)))?;
        if listed.is_ok() {
            files::link(&self.file(key), &own.file(key))?;
        }
        Ok(listed)
    }

    /// Another shard may have asked while this one waited for the lock.
    fn ask_alone(&self, key: Key, ask: impl FnOnce() -> Listed) -> Listed {
        let lock = files::lock_file(&self.0.join("lock"))?;
        lock.lock().map_err(gestus_vision::Error::file("lock", &self.0))?;
        if let Some(known) = self.get(key) {
            return Ok(Ok(known));
        }
        let listed = ask()?;
        if let Ok(listing) = &listed {
            files::write_with(&self.file(key), |file| Ok(serde_json::to_writer(file, listing)?))?;
        }
        Ok(listed)
    }

    /// Equal for parts that were made from the same answers.
    pub fn checksum(&self) -> String {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut each: Vec<String> =
            entries.filter_map(|entry| files::checksum_of(&entry.path()).ok()).collect();
        each.sort();
        files::checksum(each.concat().as_bytes())
    }

    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// A step of a source, with the limit of its pictures.
pub type Key<'a> = (&'a Source, &'a Task, Option<usize>);
