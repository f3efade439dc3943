//! `gestus status` and `gestus export`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::{Args, ValueEnum};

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
        Ok(())
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A COCO keypoints data set
    Coco,
}

#[derive(Args)]
pub struct Export {
    #[arg(long, value_enum, default_value = "coco")]
    format: Format,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Export {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = common.open_collection()?;
        super::check_out(self.out.as_deref(), None)?;
        super::write_out(self.out.as_deref(), |out| match self.format {
            Format::Coco => collection.export_coco(out),
        })
    }
}
