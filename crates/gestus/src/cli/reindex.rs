//! `gestus reindex`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use gestus::{Collection, collection::Upkeep, embedding::Custom};

use super::{Common, count, progress};

#[derive(Args)]
pub struct Reindex {
    /// Go back to the shipped embedding and support poses
    #[arg(long, conflicts_with = "models")]
    shipped: bool,
}

impl Reindex {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = Collection::open_with(common.collection_folder()?, progress::upkeep())?;
        let new = if self.shipped {
            Some(Custom::default())
        } else {
            common.changed_custom(&collection)?
        };
        let (mut upkeep, mut is_built) = (progress::upkeep(), false);
        if let Some(new) = new {
            collection.set_custom(&new, |step| {
                is_built |= matches!(step, Upkeep::Indexing(_));
                upkeep(step);
            })?;
        }
        if !is_built {
            collection.rebuild_indexes(upkeep)?;
        }
        Ok(writeln!(io::stdout(), "Indexed {}.", count(collection.status()?.figures, "figure"))?)
    }
}
