//! Adding a remote source: listing some of it, fetching and estimating that, and so on.

mod queue;
mod supplier;

use std::{
    collections::HashSet,
    fs::{self, TryLockError},
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use gestus_remote::{Client, Item, Listing, Manners, Source, Task};
use gestus_vision::{files, workers};
use queue::{Queue, State};
use rusqlite::Connection;
use supplier::stopped;
pub(crate) use supplier::{Fetched, Listed, Supplier};

use crate::{
    Added, Collection, Error, Finder, ImageId, Outcome, Progress, StoredImage,
    add::read::{Job, Reader, Reading},
    catalogue::{image_at, select},
    failures, metadata,
    records::{Json, path_bytes},
};

/// Hidden, so that adding a folder that holds the collection never adds its downloads.
const FOLDER: &str = ".downloads";

/// How a remote source is added.
#[derive(Clone, Default)]
pub struct Fetching {
    /// Only the first so many of its pictures.
    pub limit: Option<usize>,
    /// Also estimate again the images that other models estimated.
    pub redo: bool,
    pub manners: Manners,
}

struct Run<'a, R, P> {
    collection: &'a Collection,
    source: &'a Source,
    how: &'a Fetching,
    reader: &'a R,
    queue: Queue,
    added: Added,
    on_progress: P,
}

/// Where the collection in that folder keeps its copy of a picture.
pub(crate) fn download_in(folder: &Path, address: &Path) -> PathBuf {
    let name = files::checksum(path_bytes(address));
    folder.join(FOLDER).join(&name[..2]).join(&name[2..34])
}

fn describe(
    catalogue: &Connection,
    image: ImageId,
    item: &Item,
    source: &Source,
) -> Result<(), Error> {
    let mut update = catalogue
        .prepare_cached("UPDATE images SET source = ?, canvas = ifnull(?, canvas) WHERE id = ?")?;
    update.execute((source.name(), item.canvas.as_ref().map(Json), image))?;
    metadata::merge(catalogue, image, &item.record).map(drop)
}

impl<R: Reader, P: FnMut(Progress)> Run<'_, R, P> {
    /// The next task, unless the limit is reached.
    fn next_task(&self) -> Result<Option<(i64, Task)>, Error> {
        self.collection.snapshot(|catalogue| {
            let (listed, _) = self.queue.counts(catalogue)?;
            Ok(self
                .queue
                .next_task(catalogue)?
                .filter(|_| self.how.limit.is_none_or(|limit| listed < limit)))
        })
    }

    /// How many pictures are done, and of how many. One more stands for those not listed yet.
    fn extent(&self) -> Result<(usize, usize), Error> {
        let (listed, waiting) =
            self.collection.snapshot(|catalogue| self.queue.counts(catalogue))?;
        Ok((listed - waiting, listed + usize::from(self.next_task()?.is_some())))
    }

    fn report(&mut self, address: &str, outcome: &Outcome, (done, total): (usize, usize)) {
        self.added.count(address.as_ref(), outcome);
        (self.on_progress)(Progress { done, total, path: address.as_ref(), outcome });
    }

    fn take(&mut self, task: i64, listing: Listing, supplier: &impl Supplier) -> Result<(), Error> {
        let Self { collection, source, how, queue, .. } = *self;
        let (models, mut outcomes) = (self.reader.models(), Vec::new());
        collection.write(|catalogue| {
            let mut room =
                how.limit.unwrap_or(usize::MAX).saturating_sub(queue.counts(catalogue)?.0);
            for item in &listing.items {
                let Some(id) =
                    (room > 0).then(|| queue.push_item(catalogue, item)).transpose()?.flatten()
                else {
                    continue;
                };
                room -= 1;
                let is_current = |image: &StoredImage| {
                    collection.file_of(image).is_file() && (!how.redo || image.models == models)
                };
                if !supplier.wants(&item.address) {
                    Queue::mark(catalogue, id, State::Done)?;
                } else if let Some(image) =
                    image_at(catalogue, item.address.as_ref())?.filter(is_current)
                {
                    describe(catalogue, image.id, item, source)?;
                    Queue::mark(catalogue, id, State::Done)?;
                    outcomes.push((&item.address, Outcome::Unchanged));
                }
            }
            for (address, reason) in
                listing.failures.iter().filter(|(address, _)| supplier.wants(address))
            {
                outcomes.push((
                    address,
                    failures::record(catalogue, address.as_ref(), reason, Some(&source.name()))?,
                ));
            }
            queue.push_tasks(catalogue, &listing.tasks)?;
            Queue::finish_task(catalogue, task)
        })?;
        let (done, total) = self.extent()?;
        for (left, (address, outcome)) in (0..outcomes.len()).rev().zip(outcomes) {
            self.report(address, &outcome, (done.saturating_sub(left), total));
        }
        Ok(())
    }

    /// One thread fetches, in order and ahead of those that estimate.
    fn fetch(
        &mut self,
        batch: Vec<(i64, Item)>,
        supplier: &mut impl Supplier,
    ) -> Result<(), Error> {
        let Self { collection, source, how, reader, .. } = *self;
        let batch: Vec<_> = batch
            .into_iter()
            .map(|(id, item)| (id, item, OnceLock::<Option<Fetched>>::new()))
            .collect();
        let (is_over, (mut done, total)) = (AtomicBool::new(false), self.extent()?);
        let read = |(_, item, slot): &(i64, Item, OnceLock<Option<Fetched>>)| {
            let Some(Ok(Ok(full_size))) = *slot.wait() else { return None };
            let (path, file) =
                (Path::new(&item.address), &collection.download_of(item.address.as_ref()));
            Some(reader.read(collection, Job { path, file, full_size }, how.redo))
        };
        let result = thread::scope(|scope| {
            scope.spawn(|| {
                for (_, item, slot) in &batch {
                    let fetched = (!is_over.load(Ordering::Relaxed))
                        .then(|| collection.download(item, source, supplier));
                    is_over.fetch_or(matches!(fetched, Some(Err(_))), Ordering::Relaxed);
                    let _ = slot.set(fetched);
                }
            });
            workers::for_each(&batch, read, |(id, item, slot), reading| {
                let reading = match (reading, slot.wait()) {
                    (Some(reading), _) => reading,
                    (None, Some(Ok(Err(reason)))) => Ok(Err(reason.clone())),
                    (None, _) => return Ok(()),
                };
                let outcome =
                    reading.and_then(|reading| collection.store_item(*id, item, source, reading));
                let outcome = outcome.inspect_err(|_| is_over.store(true, Ordering::Relaxed))?;
                done += 1;
                self.report(&item.address, &outcome, (done, total));
                Ok(())
            })
        });
        let ended = batch.into_iter().find_map(|(.., slot)| slot.into_inner()??.err());
        result.and(ended.map_or(Ok(()), Err)).and_then(|()| collection.tidy(&mut |_| {}))
    }

    fn work(&mut self, supplier: &mut impl Supplier) -> Result<(), Error> {
        let Self { collection, source, queue, .. } = *self;
        let items = |state| collection.snapshot(|catalogue| queue.items(catalogue, state));
        loop {
            if let due = items(State::Due)?
                && !due.is_empty()
            {
                self.fetch(due, supplier)?;
            } else if let Some((id, task)) = self.next_task()? {
                match supplier.list(source, &task, self.how.limit)? {
                    Ok(listing) => self.take(id, listing, supplier)?,
                    Err(cause) if task == Task::Start => {
                        collection.write(|catalogue| queue.close(catalogue))?;
                        return Err(Error::Remote { name: source.name(), cause });
                    }
                    Err(cause) => return Err(stopped(source, cause)),
                }
            } else if let again = items(State::Again)?
                && !again.is_empty()
            {
                self.fetch(again, supplier)?;
            } else {
                return collection.write(|catalogue| queue.close(catalogue));
            }
        }
    }
}

impl Collection {
    pub(crate) fn download_of(&self, address: &Path) -> PathBuf {
        download_in(self.folder(), address)
    }

    /// Where an image's bytes are: at its path, or among the collection's downloads.
    pub fn file_of(&self, image: &StoredImage) -> PathBuf {
        if image.is_remote() { self.download_of(&image.path) } else { image.path.clone() }
    }

    fn download(&self, item: &Item, source: &Source, supplier: &mut impl Supplier) -> Fetched {
        let (file, known) = (
            self.download_of(item.address.as_ref()),
            image_at(&self.connection(), item.address.as_ref())?,
        );
        if let Some(known) = known.filter(|_| file.is_file()) {
            return Ok(Ok(Some((known.width, known.height))));
        }
        supplier.download(source, item, &file)
    }

    fn store_item(
        &self,
        id: i64,
        item: &Item,
        source: &Source,
        reading: Result<Reading, String>,
    ) -> Result<Outcome, Error> {
        let path = Path::new(&item.address);
        self.write(|catalogue| match reading {
            Ok(reading) => {
                let (image, outcome) = self.store(catalogue, path, &reading)?;
                describe(catalogue, image, item, source)?;
                Queue::mark(catalogue, id, State::Done).map(|()| outcome)
            }
            Err(reason) => {
                // What arrived is no picture, if anything did.
                let _ = fs::remove_file(self.download_of(path));
                Queue::mark(catalogue, id, State::Failed)?;
                failures::record(catalogue, path, reason, Some(&source.name()))
            }
        })
    }

    /// Adds the pictures of a remote source, and keeps a copy of each. It can be cut off at any
    /// time: the next call with the same source and limit goes on from there. Pictures that the
    /// collection has are not fetched again, but their metadata is brought up to date.
    pub fn harvest(
        &self,
        source: &Source,
        how: &Fetching,
        finder: &impl Finder,
        on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let turns = self.folder().join(FOLDER).join("turns");
        let client = Client::new(how.manners.clone(), source.reach(), [turns]);
        self.harvest_from(source, how, client, finder, on_progress)
    }

    pub(crate) fn harvest_from(
        &self,
        source: &Source,
        how: &Fetching,
        mut supplier: impl Supplier,
        reader: &impl Reader,
        on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let lock = files::lock_file(&self.folder().join(FOLDER).join("lock"))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Fetching);
        }
        let queue = self.write(|catalogue| Queue::open(catalogue, source, how.limit))?;
        let mut run = Run {
            collection: self,
            source,
            how,
            reader,
            queue,
            added: Added::default(),
            on_progress,
        };
        run.work(&mut supplier)?;
        // Like the catalogue, it has one failure for each address.
        let mut seen = HashSet::new();
        run.added.failed.retain(|failure| seen.insert(failure.source.clone()));
        self.settle().map(|()| run.added)
    }

    /// The names of the remote sources whose adding has been cut off.
    pub fn unfinished(&self) -> Result<Vec<String>, Error> {
        select(&self.connection(), "SELECT DISTINCT source FROM harvests", [], |row| row.get(0))
    }
}
