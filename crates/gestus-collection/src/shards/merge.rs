//! Joining the parts.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use gestus_embedding::Custom;
use gestus_remote::{Item, Source, Task};
use gestus_vision::files;

use super::{Order, Report, Shard, Stage, gathered::Gathered, listings::Listings, part::claim};
use crate::{
    Added, Collection, Error, Fetching, Plan, Progress,
    harvest::{Fetched, Listed, Supplier, download_in},
};

/// The finished parts of all shards of one order.
pub struct Parts {
    /// By shard.
    parts: Vec<(PathBuf, Report)>,
    custom: Custom,
    gathered: Gathered,
}

fn refuse<T>(problem: String) -> Result<T, Error> {
    Err(Error::Invalid(problem))
}

/// Fails unless each shard of one order is there once, and finished.
fn check(parts: &[(PathBuf, Report)]) -> Result<(), Error> {
    let Some((first, Report { shard, order, models, .. })) = parts.first() else {
        return refuse("there are no parts; `gestus add --shard I/N` writes them".into());
    };
    for ((before, earlier), (folder, report)) in parts.iter().zip(&parts[1..]) {
        let (first, folder) = (first.display(), folder.display());
        if report.shard.count() != shard.count() {
            return refuse(format!(
                "{first} and {folder} are of different numbers of shards; name the parts to merge"
            ));
        } else if report.shard == earlier.shard {
            return refuse(format!(
                "{} and {folder} are both shard {}; name one",
                before.display(),
                report.shard
            ));
        } else if report.models != *models {
            return refuse(format!(
                "{first} and {folder} were estimated with different models or settings; run all shards with the same"
            ));
        } else if report.order != *order {
            return refuse(format!(
                "{first} and {folder} have different sources or options; run all shards with the same"
            ));
        }
    }
    let finished = parts.iter().filter(|(_, report)| report.stage != Stage::Unfinished);
    let finished: Vec<Shard> = finished.map(|(_, report)| report.shard).collect();
    let lacking: Vec<String> = Shard::all(shard.count())
        .filter(|shard| finished.binary_search(shard).is_err())
        .map(String::from)
        .collect();
    match lacking.len() {
        0 => Ok(()),
        1 => refuse(format!(
            "shard {} is missing or not finished; run it, and merge again",
            lacking[0]
        )),
        count => refuse(format!(
            "{count} shards are missing or not finished ({}{}); run them, and merge again",
            lacking[..count.min(8)].join(", "),
            if count > 8 { " and more" } else { "" }
        )),
    }
}

/// Supplies what the shards have fetched, as one of them has listed it.
struct Replay<'a>(&'a Parts, Listings);

impl Supplier for Replay<'_> {
    fn list(&mut self, source: &Source, task: &Task, limit: Option<usize>) -> Listed {
        let lost =
            || format!("a part has lost its listing of {}; run the shards again", source.name());
        self.1.get((source, task, limit)).map_or_else(|| refuse(lost()), |listing| Ok(Ok(listing)))
    }

    fn download(&mut self, _: &Source, item: &Item, file: &Path) -> Fetched {
        let (Parts { parts, gathered, .. }, address) = (self.0, item.address.as_ref());
        let reading = match gathered.get(address)? {
            Ok(reading) => reading,
            Err(reason) => return Ok(Err(reason)),
        };
        let (part, _) =
            &parts[usize::from(Shard::of(address, parts[0].1.shard.count()).number) - 1];
        files::link(&download_in(part, address), file)?;
        Ok(Ok(Some(reading.look.size)))
    }
}

impl Parts {
    /// Each folder is a part, a folder of parts, or a collection with parts. Fails unless they are
    /// complete and fit together.
    pub fn open(folders: &[PathBuf]) -> Result<Self, Error> {
        let mut parts = Vec::new();
        for folder in folders {
            let found = Report::all(&crate::sources::resolve(folder))?;
            if found.is_empty() {
                return refuse(format!(
                    "{} holds no part; `gestus add --shard I/N` writes them",
                    folder.display()
                ));
            }
            parts.extend(found);
        }
        parts.sort_by(|a, b| (a.1.shard, &a.0).cmp(&(b.1.shard, &b.0)));
        parts.dedup_by(|a, b| a.0 == b.0);
        check(&parts)?;

        let (gathered, mut custom) = (Gathered::new(&parts[0].1.models)?, None);
        for (folder, report) in &parts {
            let _claim = claim(folder)?;
            let own = Collection::open(folder)?.custom()?;
            if Report::read(folder)?.as_ref() != Some(report) {
                return refuse(format!("{} has just changed; merge again", folder.display()));
            } else if *custom.get_or_insert_with(|| own.clone()) != own {
                return refuse(format!(
                    "{} has another embedding; run all shards with the same --models",
                    folder.display()
                ));
            }
            gathered.take(folder)?;
        }
        Ok(Self { parts, custom: custom.unwrap_or_default(), gathered })
    }

    pub fn order(&self) -> &Order {
        &self.parts[0].1.order
    }

    /// The embedding and support poses that the shards were given.
    pub fn custom(&self) -> &Custom {
        &self.custom
    }

    /// Like [`Collection::add`], for a plan of the order's local sources.
    pub fn add(
        &self,
        collection: &Collection,
        plan: Plan,
        on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        collection.add_from(plan, &self.gathered, on_progress)
    }

    /// Like [`Collection::harvest`], for one of the order's remote sources. Nothing is fetched.
    pub fn harvest(
        &self,
        collection: &Collection,
        source: &Source,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Added, Error> {
        let Order { limit, redo, .. } = *self.order();
        let (how, mut added) = (Fetching { limit, redo, ..Fetching::default() }, Added::default());
        // Shards that share no folder have each listed the source, and it may have changed meanwhile.
        let mut seen = HashSet::new();
        for listings in self.parts.iter().map(|(folder, _)| Listings::of(folder)) {
            if seen.insert(listings.checksum()) {
                added += collection.harvest_from(
                    source,
                    &how,
                    Replay(self, listings),
                    &self.gathered,
                    &mut on_progress,
                )?;
            }
        }
        Ok(added)
    }

    /// Notes that the parts are merged, so that their shards would list remote sources anew.
    pub fn close(self) -> Result<(), Error> {
        for (folder, report) in self.parts {
            let _claim = claim(&folder)?;
            Listings::beside(&folder).clear();
            if Report::read(&folder)?.as_ref() == Some(&report) {
                Report { stage: Stage::Merged, ..report }.write(&folder)?;
            }
        }
        Ok(())
    }
}
