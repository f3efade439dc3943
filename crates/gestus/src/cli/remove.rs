//! `gestus remove`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::Args;

use super::{Common, count};

#[derive(Args)]
pub struct Remove {
    /// Folders, pictures and remote sources, as they were added
    #[arg(required = true, value_name = "SOURCE")]
    paths: Vec<PathBuf>,
    /// Only the images whose files are gone
    #[arg(long)]
    missing: bool,
}

impl Remove {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let removed = common.open_collection()?.remove(&self.paths, self.missing)?;
        Ok(writeln!(io::stdout(), "Removed {} from the collection.", count(removed, "image"))?)
    }
}
