//! `gestus add --shard` and `gestus merge`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::Args;
use gestus::{
    Added, Options,
    collection::shards::{Order, Parts, Shard, ShardPart},
    remote::Manners,
};

use super::{
    bar,
    flow::{Survey, Way},
    summary,
};
use crate::cli::{Common, progress};

pub(super) fn add_shard(
    shard: Shard,
    order: &Order,
    options: &Options,
    manners: &Manners,
    common: &Common,
) -> Result<Added> {
    let (custom, finder) = (common.custom()?, options.estimator()?);
    let part = ShardPart::open(&common.collection_folder()?, shard, &custom)?;
    let mut bar = bar("Indexing");
    Ok(part.add(order, &finder, manners, |progress| bar(&progress))?)
}

#[derive(Args)]
pub struct Merge {
    /// Parts, or folders or collections that hold them [default: the collection's own]
    #[arg(value_name = "PART")]
    parts: Vec<PathBuf>,
}

impl Merge {
    pub fn run(self, common: &Common) -> Result<()> {
        let folder = common.collection_folder()?;
        let parts = Parts::open(if self.parts.is_empty() {
            std::slice::from_ref(&folder)
        } else {
            &self.parts
        })?;
        let survey = Survey::of(parts.order().clone())?;
        let collection = common.create_collection(&folder)?;
        if let Some(new) = collection.custom()?.with(parts.custom()) {
            collection.set_custom(&new, progress::upkeep())?;
        }
        let (added, _) = survey.carry_out(&collection, Way::Merge(&parts), |_, _| {})?;
        parts.close()?;
        Ok(writeln!(io::stdout(), "{}", summary("Merged", &added))?)
    }
}
