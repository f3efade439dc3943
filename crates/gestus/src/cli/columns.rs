//! `gestus columns`.

use anyhow::Result;
use clap::Args;

use super::{Common, printable};

#[derive(Args)]
pub struct Columns {
    /// List the values of this column instead, the commonest first
    column: Option<String>,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

impl Columns {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let collection = common.open_collection()?;
        let (heading, counts) = match &self.column {
            Some(column) => ("value", collection.values_of(column)?),
            None => ("column", collection.columns()?),
        };
        if self.json {
            return super::write_json(None, &counts);
        }
        super::write_out(None, |out| {
            writeln!(out, "  images  {heading}")?;
            counts.iter().try_for_each(|count| {
                writeln!(out, "{:>8}  {}", count.images, printable(&count.name.replace('\n', " ")))
            })
        })
    }
}
