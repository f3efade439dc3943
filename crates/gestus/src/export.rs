//! The export formats by name, for the command line and the HTTP interface.

use std::io::{self, Write};

use clap::ValueEnum;
use gestus_collection::{EmbeddingForm, Export};
use gestus_embedding::postures::Language;
use gestus_pose::Part;
use serde::Deserialize;

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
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

/// What some formats take.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Of embeddings and samples.
    pub parts: Vec<Part>,
    /// The address that annotations will be published under.
    pub base: String,
    /// Of a contact sheet.
    pub title: Option<String>,
    pub credit: Option<String>,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            parts: Part::ALL.into(),
            base: "https://gestus.invalid".into(),
            title: None,
            credit: None,
        }
    }
}

impl Format {
    /// A file's ending and its media type.
    pub fn file_type(self) -> (&'static str, &'static str) {
        match self {
            Self::Coco | Self::Iiif => ("json", "application/json"),
            Self::Csv | Self::Embeddings | Self::Samples => ("csv", "text/csv; charset=utf-8"),
            Self::Parquet => ("parquet", "application/vnd.apache.parquet"),
            Self::Sheet => ("html", "text/html; charset=utf-8"),
        }
    }

    pub fn write(
        self,
        export: &Export,
        layout: &Layout,
        language: Language,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let Layout { parts, base, title, credit } = layout;
        match self {
            Self::Coco => export.coco(out),
            Self::Csv => export.csv(out),
            Self::Parquet => export.parquet(out),
            Self::Iiif => export.annotations(base, language, out),
            Self::Sheet => {
                export.sheet(title.as_deref().unwrap_or("Contact sheet"), credit.as_deref(), out)
            }
            Self::Embeddings => export.embeddings(EmbeddingForm::Gaussian, parts, out),
            Self::Samples => export.embeddings(EmbeddingForm::Samples, parts, out),
        }
    }
}
