//! `gestus columns`.

use std::cmp::Reverse;

use anyhow::Result;
use clap::Args;
use gestus::{Filter, collection::Count};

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
            Some(column) => {
                let values = collection.values_of(column, &Filter::default())?.into_iter();
                let mut counts: Vec<_> =
                    values.map(|value| Count { name: value.name, images: value.images }).collect();
                counts.sort_by_key(|count| Reverse(count.images));
                ("value", counts)
            }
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
