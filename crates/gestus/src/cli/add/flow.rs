//! The steps from an order to the collection, which adding and merging share.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use gestus::{
    Added, Collection, Options,
    collection::{
        Fetching, Joined,
        shards::{Order, Parts},
        sources,
    },
    remote::Manners,
};

use super::{bar, metadata};
use crate::cli::{count, printable, progress};

/// Where the figures come from.
#[derive(Clone, Copy)]
pub enum Way<'a> {
    Estimate(&'a Options, &'a Manners),
    Merge(&'a Parts),
}

/// An order's local sources with their catalogue, both read before anything is changed.
pub struct Survey {
    order: Order,
    found: sources::Found,
    joined: Option<Joined>,
}

/// A remote source's pictures are not known before they are fetched.
fn is_joined_last(order: &Order) -> bool {
    order.local.is_empty() || !order.remote.is_empty()
}

impl Survey {
    pub fn of(order: Order) -> Result<Self> {
        let found = sources::find(&order.local)?;
        let joined = match is_joined_last(&order) {
            true => metadata::check(&order).map(|()| None)?,
            false => metadata::join(&order, &found.pictures)?,
        };
        Ok(Self { order, found, joined })
    }

    /// With a progress bar. Also returns how many images a catalogue that is joined last has changed.
    pub fn carry_out(
        self,
        collection: &Collection,
        way: Way,
        tell: impl Fn(usize, usize),
    ) -> Result<(Added, usize)> {
        let Self { order, found, joined } = self;
        let roots = found.roots.clone();
        found.failed.iter().for_each(|failure| progress::skipped(&failure.source, &failure.reason));
        let mut plan = collection.plan(found, order.redo)?;
        if let Some(joined) = joined {
            metadata::apply(collection, &joined)?;
            plan.metadata = Some(Arc::new(joined));
        }
        let mut bar = bar(if matches!(way, Way::Merge(_)) { "Merging" } else { "Indexing" });
        let on_progress = |progress: gestus::Progress| {
            bar(&progress);
            tell(progress.done, progress.total);
        };
        let mut added = match way {
            Way::Estimate(options, _) => gestus::carry_out(collection, plan, options, on_progress)?,
            Way::Merge(parts) => parts.add(collection, plan, on_progress)?,
        };
        report_missing(collection, &roots)?;
        added += harvest(&order, collection, way)?;
        let is_due = is_joined_last(&order) && order.catalogue.is_some();
        Ok((added, if is_due { join_last(&order, collection)? } else { 0 }))
    }
}

fn report_missing(collection: &Collection, roots: &[PathBuf]) -> Result<()> {
    let missing = collection.missing(roots)?;
    if let Some(first) = missing.first() {
        let (gone, example) =
            (count(missing.len(), "image"), printable(&first.path.display().to_string()));
        eprintln!(
            "The collection keeps {gone} whose file is gone, such as {example}; `gestus remove --missing FOLDER` forgets them."
        );
    }
    Ok(())
}

fn harvest(order: &Order, collection: &Collection, way: Way) -> Result<Added> {
    let mut added = Added::default();
    match way {
        _ if order.remote.is_empty() => {}
        Way::Estimate(options, manners) => {
            let finder = options.estimator()?;
            let how = Fetching { limit: order.limit, redo: order.redo, manners: manners.clone() };
            for source in &order.remote {
                let mut bar = bar("Fetching");
                added += collection.harvest(source, &how, &finder, |progress| bar(&progress))?;
            }
        }
        Way::Merge(parts) => {
            for source in &order.remote {
                let mut bar = bar("Merging");
                added += parts.harvest(collection, source, |progress| bar(&progress))?;
            }
        }
    }
    Ok(added)
}

fn join_last(order: &Order, collection: &Collection) -> Result<usize> {
    let remote = order.remote.iter().map(|source| source.name().into());
    let named: Vec<PathBuf> = remote.chain(order.local.iter().cloned()).collect();
    let images = if named.is_empty() {
        collection.images()?
    } else {
        collection.images_within(&named, |_| true)?
    };
    let joined =
        metadata::join(order, &images.into_iter().map(|image| image.path).collect::<Vec<_>>())?;
    joined.map_or(Ok(0), |joined| metadata::apply(collection, &joined))
}
