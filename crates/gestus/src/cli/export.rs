//! `gestus export`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gestus::{
    FigureId, Filter, Part,
    export::{Format, Layout},
};

use super::{Common, filters::Filters};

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
    #[arg(long, default_value_t = Layout::default().base, value_name = "URL")]
    base: String,
    /// The contact sheet's heading [default: the name of its --set]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// A credit for the whole contact sheet, beside those in the metadata
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
    /// Only the corrected and imported images, with all their figures, as training data
    #[arg(long)]
    corrected: bool,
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
        let filter = Filter { figures, ..self.filters.with_postures(self.iconclass) };
        ensure!(
            !self.corrected || filter == Filter::default(),
            "--corrected takes no filter, since an image must have all its figures"
        );
        let export = if self.corrected {
            collection.export_corrected()
        } else {
            collection.export(&filter)
        }?;
        let layout = Layout {
            parts: self.part,
            base: self.base,
            title: self.title.or(filter.set),
            credit: self.credit,
        };
        super::write_out(self.out.as_deref(), |out| {
            self.format.write(&export, &layout, common.language, out)
        })
    }
}
