//! One shard's work.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use gestus_catalogue::Columns;
use gestus_embedding::Custom;
use gestus_remote::{Client, Item, Manners, Source, Task};
use gestus_vision::files;
use serde::{Deserialize, Serialize};

use super::{FOLDER, Shard, listings::Listings};
use crate::{
    Added, Collection, Error, Fetching, Finder, Progress,
    harvest::{Fetched, Listed, Supplier},
    sources,
};

const REPORT: &str = "part.json";

/// A shard tells so often how far it is.
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// What all shards are to add.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// Resolved, so that they mean the same on each machine.
    pub local: Vec<PathBuf>,
    pub remote: Vec<Source>,
    /// Only the first so many pictures of each remote source.
    pub limit: Option<usize>,
    /// It is joined when the parts are merged.
    pub catalogue: Option<(PathBuf, Columns)>,
    /// Whether merging also replaces what other models have estimated.
    pub redo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Unfinished,
    Finished,
    Merged,
}

/// What a part says of itself, in a file that other machines can read while it is being written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub shard: Shard,
    pub order: Order,
    pub models: String,
    pub stage: Stage,
    /// So many of so many pictures. The total grows while a remote source is listed.
    pub done: usize,
    pub total: usize,
}

impl Report {
    /// `None` if the folder is no part.
    pub fn read(part: &Path) -> Result<Option<Self>, Error> {
        let path = part.join(REPORT);
        let read = || {
            let bytes = fs::read(&path).map_err(gestus_vision::Error::file("read", &path))?;
            serde_json::from_slice(&bytes).map_err(|cause| {
                Error::Invalid(format!(
                    "{} cannot be read ({cause}); run its shard again",
                    path.display()
                ))
            })
        };
        path.is_file().then(read).transpose()
    }

    /// The parts of a collection, or of a folder of parts, or the one that the folder is.
    pub fn all(folder: &Path) -> Result<Vec<(PathBuf, Self)>, Error> {
        if let Some(report) = Self::read(folder)? {
            return Ok(vec![(folder.into(), report)]);
        }
        let inner = Some(folder.join(FOLDER)).filter(|inner| inner.is_dir());
        let mut parts = Vec::new();
        for entry in
            fs::read_dir(inner.as_deref().unwrap_or(folder)).into_iter().flatten().flatten()
        {
            parts.extend(Self::read(&entry.path())?.map(|report| (entry.path(), report)));
        }
        parts.sort_by_key(|(_, report)| report.shard);
        Ok(parts)
    }

    pub fn write(&self, part: &Path) -> Result<(), Error> {
        Ok(files::write_with(&part.join(REPORT), |file| Ok(serde_json::to_writer(file, self)?))?)
    }
}

/// Keeps other processes, on any machine, out of a part for as long as it is open.
pub(super) fn claim(part: &Path) -> Result<File, Error> {
    let file = files::lock_file(&part.join("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::Invalid(format!(
            "another Gestus is working on {}; wait until it is done",
            part.display()
        ))),
        Err(TryLockError::Error(cause)) => {
            Err(gestus_vision::Error::file("lock", part)(cause).into())
        }
    }
}

/// A shard's own collection.
pub struct ShardPart {
    shard: Shard,
    collection: Collection,
    _claim: File,
}

/// Lists all of a source, together with the other shards, and fetches this one's share.
struct Share<'a> {
    part: &'a ShardPart,
    client: Client,
}

impl Supplier for Share<'_> {
    fn list(&mut self, source: &Source, task: &Task, limit: Option<usize>) -> Listed {
        let folder = self.part.collection.folder();
        let ask = || self.client.list(source, task, limit);
        Listings::beside(folder).share(&Listings::of(folder), (source, task, limit), ask)
    }

    fn wants(&self, address: &str) -> bool {
        self.part.shard.has(address.as_ref())
    }

    fn download(&mut self, source: &Source, item: &Item, file: &Path) -> Fetched {
        self.client.download(source, item, file)
    }
}

impl ShardPart {
    /// Opens a shard's part of the collection in that folder. The collection itself is not touched.
    pub fn open(collection: &Path, shard: Shard, custom: &Custom) -> Result<Self, Error> {
        let folder = shard.folder(collection);
        let part =
            Self { shard, _claim: claim(&folder)?, collection: Collection::create(&folder)? };
        part.collection.set_custom(custom, |_| {}).map(|()| part)
    }

    /// Adds the shard's share. It can be cut off at any time, and the next call goes on from there.
    pub fn add(
        &self,
        order: &Order,
        finder: &impl Finder,
        manners: &Manners,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let (Self { shard, collection, .. }, models) = (self, finder.identity());
        let folder = collection.folder();
        let redo = collection
            .connection()
            .prepare("SELECT 1 FROM images WHERE models != ?")?
            .exists([&models])?;
        let mut report = Report {
            shard: *shard,
            order: order.clone(),
            models,
            stage: Stage::Unfinished,
            done: 0,
            total: 0,
        };
        report.write(folder)?;

        let mut found = sources::find(&order.local)?;
        found.pictures.retain(|picture| shard.has(picture));
        found.failed.retain(|failure| shard.has(&failure.source));
        let plan = collection.plan(found, redo)?;
        (report.done, report.total) =
            (plan.summary.pictures(), plan.summary.pictures() + plan.pending.len());
        report.write(folder)?;
        let mut due = Instant::now();
        let mut tell = |progress: Progress| {
            // A remote source's count has the other shards' pictures among those that are done.
            (report.done, report.total) =
                (report.done + 1, report.done + 1 + progress.total - progress.done);
            if due <= Instant::now() {
                // The last report is the one that counts.
                let _ = report.write(folder);
                due = Instant::now() + REPORT_EVERY;
            }
            on_progress(Progress { done: report.done, total: report.total, ..progress });
        };
        let mut added = collection.add(plan, finder, &mut tell)?;

        let how = Fetching { limit: order.limit, redo, manners: manners.clone() };
        for source in &order.remote {
            // The cache folder's serves the shards of other collections.
            let turns = [folder.with_file_name(".turns"), files::cache_folder().join("turns")];
            let share =
                Share { part: self, client: Client::new(manners.clone(), source.reach(), turns) };
            added += collection.harvest_from(source, &how, share, finder, &mut tell)?;
        }
        Report { stage: Stage::Finished, total: report.done, ..report }
            .write(folder)
            .map(|()| added)
    }
}
