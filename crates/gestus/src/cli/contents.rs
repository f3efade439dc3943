//! `gestus status` and `gestus export`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::{Args, ValueEnum};

use gestus::{Part, collection::EmbeddingForm};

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
    /// CSV with the 16 means and 16 deviations of each figure and part
    Embeddings,
    /// CSV with the 320-number form of each figure and part
    Samples,
}

#[derive(Args)]
pub struct Export {
    #[arg(long, value_enum, default_value = "coco")]
    format: Format,
    /// The parts whose embeddings or samples are written, between commas
    #[arg(long, value_delimiter = ',', default_values_t = Part::ALL, value_name = "PARTS")]
    part: Vec<Part>,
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
            Format::Embeddings => {
                collection.export_embeddings(EmbeddingForm::Gaussian, &self.part, out)
            }
            Format::Samples => {
                collection.export_embeddings(EmbeddingForm::Samples, &self.part, out)
            }
        })
    }
}
