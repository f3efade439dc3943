//! `gestus export`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use gestus::{FigureId, Filter, Part, collection::EmbeddingForm};

use super::{Common, filters::Filters};

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A COCO keypoints data set
    Coco,
    /// A row per figure, with its metadata, safe to open in a spreadsheet
    Csv,
    /// The same with the embeddings, for data frames
    Parquet,
    /// Web Annotations for IIIF viewers
    #[value(alias = "annotations")]
    Iiif,
    /// A contact sheet with credits, as one HTML file
    #[value(alias = "html", alias = "contact-sheet")]
    Sheet,
    /// CSV with the 16 means and 16 deviations of each figure and part
    Embeddings,
    /// CSV with the 320-number form of each figure and part
    Samples,
}

#[derive(Args)]
pub struct Export {
    #[arg(long, value_enum, default_value = "coco")]
    format: Format,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The parts whose embeddings or samples are written, between commas
    #[arg(long, value_delimiter = ',', default_values_t = Part::ALL, value_name = "PARTS")]
    part: Vec<Part>,
    /// The address that annotations, and any local pictures, will be published under
    #[arg(long, default_value = "https://gestus.invalid", value_name = "URL")]
    base: String,
    /// The contact sheet's heading
    #[arg(long, default_value = "Contact sheet", value_name = "TEXT")]
    title: String,
    /// A credit for the whole contact sheet, beside those in the metadata
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
    /// Only these figures, in this order
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    figure: Vec<i64>,
    /// Only figures with this notation or one below it, or with a posture of your own
    #[arg(long, visible_alias = "posture", value_name = "NOTATION")]
    iconclass: Vec<String>,
    #[command(flatten)]
    filters: Filters,
}

impl Export {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = common.open_collection()?;
        super::check_out(self.out.as_deref(), None)?;
        if let Some(out) = &self.out {
            ensure!(
                !collection.is_catalogue(out)?,
                "--out would replace the catalogue {}; choose another name",
                out.display()
            );
        }
        let figures =
            (!self.figure.is_empty()).then(|| self.figure.into_iter().map(FigureId).collect());
        let export =
            collection.export(&Filter { figures, ..self.filters.with_postures(self.iconclass) })?;
        super::write_out(self.out.as_deref(), |out| match self.format {
            Format::Coco => export.coco(out),
            Format::Csv => export.csv(out),
            Format::Parquet => export.parquet(out),
            Format::Iiif => export.annotations(&self.base, common.language, out),
            Format::Sheet => export.sheet(&self.title, self.credit.as_deref(), out),
            Format::Embeddings => export.embeddings(EmbeddingForm::Gaussian, &self.part, out),
            Format::Samples => export.embeddings(EmbeddingForm::Samples, &self.part, out),
        })
    }
}
