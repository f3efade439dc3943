//! `gestus reindex`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use gestus::{Collection, embedding::Custom};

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
        match self.shipped {
            true => collection.set_custom(&Custom::default(), progress::upkeep())?,
            false => common.adopt_models(&collection)?,
        }
        collection.rebuild_indexes(progress::upkeep())?;
        Ok(writeln!(io::stdout(), "Indexed {}.", count(collection.status()?.figures, "figure"))?)
    }
}
