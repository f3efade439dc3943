//! `gestus status`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;

use super::{Common, count, printable};

#[derive(Args)]
pub struct Status {
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl Status {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = common.open_collection()?;
        let status = collection.status()?;
        if self.json {
            return super::write_json(None, &status);
        }
        let mut out = io::stdout().lock();
        let (images, figures) = (count(status.images, "image"), count(status.figures, "figure"));
        writeln!(
            out,
            "{}: {images}, {figures}, {} failed",
            collection.folder().display(),
            status.failed.len()
        )?;
        for failure in status.failed {
            writeln!(
                out,
                "  {}",
                printable(&format!("{}: {}", failure.source.display(), failure.reason))
            )?;
        }
        for source in collection.unfinished()? {
            writeln!(
                out,
                "Adding {} is not finished; the same command goes on with it.",
                printable(&source)
            )?;
        }
        Ok(())
    }
}
