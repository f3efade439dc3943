//! `gestus sets`.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, Subcommand};
use gestus::FigureId;

use super::{Common, count, printable};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Sets {
    #[command(subcommand)]
    change: Option<Change>,
    /// Print a JSON list, with the figures' ids
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Change {
    /// Put figures into a set, which is made if there is none
    Add {
        name: String,
        #[arg(long, required = true, value_delimiter = ',', value_name = "ID")]
        figure: Vec<i64>,
    },
    /// Take figures out of a set; with none, forget the set
    Remove {
        name: String,
        #[arg(long, value_delimiter = ',', value_name = "ID")]
        figure: Vec<i64>,
    },
}

pub(super) fn holding(name: &str, figures: usize) -> String {
    format!("The set {:?} has {}.", name.trim(), count(figures, "figure"))
}

impl Sets {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (collection, mut out) = (common.open_collection()?, io::stdout());
        let ids = |figures: &[i64]| figures.iter().copied().map(FigureId).collect::<Vec<_>>();
        let said = match &self.change {
            Some(Change::Add { name, figure }) => {
                holding(name, collection.add_to_set(name, &ids(figure))?)
            }
            Some(Change::Remove { name, figure }) if figure.is_empty() => {
                collection.remove_set(name).map(|()| format!("Removed the set {name:?}."))?
            }
            Some(Change::Remove { name, figure }) => {
                holding(name, collection.remove_from_set(name, &ids(figure))?)
            }
            None if self.json => return super::write_json(None, &collection.sets()?),
            None => {
                let lines = collection
                    .sets()?
                    .into_iter()
                    .map(|set| format!("\n{:>8}  {}", set.figures.len(), printable(&set.name)));
                format!(" figures  set{}", lines.collect::<String>())
            }
        };
        Ok(writeln!(out, "{said}")?)
    }
}
