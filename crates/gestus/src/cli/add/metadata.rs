//! `--metadata` and what it reports.

use std::{io::Write, mem::discriminant, path::PathBuf};

use anyhow::Result;
use clap::Args;
use gestus::{
    Collection,
    catalogue::{Columns, Problem, table},
    collection::{Joined, shards::Order, sources},
    vision::files,
};

use crate::cli::{count, printable};

/// So many problems of one kind are shown; the rest are only in the report.
const SHOWN: usize = 10;

const REPORT: &str = "metadata-report.txt";

#[derive(Args)]
#[command(next_help_heading = "Catalogue")]
pub struct Metadata {
    /// A catalogue as CSV, TSV, XLSX or JSON Lines; with no source, it updates the whole collection
    #[arg(long, value_name = "FILE")]
    metadata: Option<PathBuf>,
    /// The column with the pictures' names [default: the one that fits most]
    #[arg(long, requires = "metadata", value_name = "NAME")]
    file_column: Option<String>,
    /// The column that is the same in all rows of one artwork
    #[arg(long, requires = "metadata", value_name = "NAME")]
    artwork_column: Option<String>,
    /// The column with the titles
    #[arg(long, requires = "metadata", value_name = "NAME")]
    title_column: Option<String>,
    /// The column with the artists
    #[arg(long, requires = "metadata", value_name = "NAME")]
    artist_column: Option<String>,
    /// The column with the dates
    #[arg(long, requires = "metadata", value_name = "NAME")]
    date_column: Option<String>,
    /// The catalogue's encoding, such as windows-1252 or macintosh [default: told from its bytes]
    #[arg(long, requires = "metadata", value_name = "NAME")]
    encoding: Option<String>,
}

impl Metadata {
    pub fn catalogue(&self) -> Option<(PathBuf, Columns)> {
        let columns = Columns {
            file: self.file_column.clone(),
            artwork: self.artwork_column.clone(),
            title: self.title_column.clone(),
            artist: self.artist_column.clone(),
            date: self.date_column.clone(),
            encoding: self.encoding.clone(),
        };
        Some((sources::resolve(self.metadata.as_deref()?), columns))
    }
}

/// Fails if the order's catalogue cannot be read.
pub fn check(order: &Order) -> Result<()> {
    let read =
        |(file, columns): &(PathBuf, Columns)| table::read(file, columns.encoding.as_deref());
    Ok(order.catalogue.as_ref().map(read).transpose().map(drop)?)
}

pub fn join(order: &Order, pictures: &[PathBuf]) -> Result<Option<Joined>> {
    let catalogue = order.catalogue.as_ref().filter(|_| !pictures.is_empty());
    Ok(catalogue.map(|(file, columns)| Joined::new(file, columns, pictures)).transpose()?)
}

/// Tells how the catalogue was read, gives the collection's images their rows, and returns how
/// many that has changed.
pub fn apply(collection: &Collection, joined: &Joined) -> Result<usize> {
    let catalogue = &joined.catalogue;
    let roles = catalogue.columns().into_iter().map(|(role, column)| format!("{role}: {column}"));
    let roles = printable(&roles.collect::<Vec<_>>().join(", "));
    eprintln!(
        "The catalogue has rows for {} of {} ({roles}).",
        catalogue.joined(),
        count(joined.pictures(), "picture")
    );

    let (report, line) =
        (collection.folder().join(REPORT), |problem: &Problem| printable(&problem.to_string()));
    files::write_with(&report, |out: &mut dyn Write| {
        catalogue.problems.iter().try_for_each(|problem| writeln!(out, "{}", line(problem)))
    })?;
    for alike in catalogue.problems.chunk_by(|a, b| discriminant(a) == discriminant(b)) {
        alike.iter().take(SHOWN).for_each(|problem| eprintln!("  {:.300}", line(problem)));
        if alike.len() > SHOWN {
            eprintln!(
                "  and {} more like these, which {} lists",
                alike.len() - SHOWN,
                report.display()
            );
        }
    }
    Ok(collection.apply(joined)?)
}
