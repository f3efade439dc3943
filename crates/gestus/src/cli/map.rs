//! `gestus map`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gestus::{Collection, Error, Part, chart, collection, embedding::postures};

use super::{Common, count, pictures, progress::Progress};

const HEADER: [&str; 5] = ["figure", "x", "y", "iconclass", "name"];

#[derive(Args)]
pub struct Map {
    /// The parts to map, between commas [default: all three, or whole with a file as --out]
    #[arg(long, value_delimiter = ',', value_name = "PARTS")]
    part: Vec<Part>,
    /// The folder for map-PART.png and map-PART.csv; or a .png or .csv file, with the other beside it
    #[arg(long, default_value = ".", value_name = "PATH")]
    out: PathBuf,
    /// Project all figures anew, instead of keeping the stored map
    #[arg(long)]
    redo: bool,
}

fn check_table(path: &Path) -> Result<()> {
    let is_map = || {
        csv::Reader::from_path(path)
            .is_ok_and(|mut table| table.headers().is_ok_and(|found| found.iter().eq(HEADER)))
    };
    ensure!(
        !path.exists() || is_map(),
        "that would replace {}, which is no map; choose another --out",
        path.display()
    );
    Ok(())
}

impl Map {
    /// Each part with the names of its picture and its table.
    fn files(&self) -> Result<Vec<(Part, [PathBuf; 2])>> {
        let both = |path: PathBuf| ["png", "csv"].map(|ending| path.with_extension(ending));
        if self.out.extension().is_none() || self.out.is_dir() {
            let parts = if self.part.is_empty() { &Part::ALL[..] } else { &self.part };
            return Ok(parts
                .iter()
                .map(|&part| (part, both(self.out.join(format!("map-{part}")))))
                .collect());
        }
        let files = both(self.out.clone());
        ensure!(
            files.contains(&self.out),
            "--out names a folder, or a file that ends in .png or .csv"
        );
        ensure!(self.part.len() <= 1, "a file holds one part's map; name a folder with --out");
        Ok(vec![(self.part.first().copied().unwrap_or_default(), files)])
    }

    fn stored_or_made(&self, collection: &Collection, part: Part) -> Result<collection::Map> {
        if !self.redo
            && let Some(map) = collection.map(part)?.filter(|map| !map.spots.is_empty())
        {
            return Ok(map);
        }
        let progress = Progress::new("Mapping", "steps");
        let show = |step| progress.set(step, Collection::MAP_STEPS, format!("{part} body"));
        show(0);
        collection.make_map(part, show)?;
        collection.map(part)?.context("the collection was changed meanwhile; try again")
    }

    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (collection, files) = (common.open_collection()?, self.files()?);
        files.iter().try_for_each(|(_, [picture, table])| {
            pictures::check(picture).and_then(|()| check_table(table))
        })?;
        for (part, [picture, table]) in files {
            let map = match self.stored_or_made(&collection, part) {
                // A collection of portraits has no legs, and that is no failure.
                Err(error)
                    if self.part.is_empty()
                        && part != Part::Whole
                        && matches!(error.downcast_ref(), Some(Error::NothingToMap(_))) =>
                {
                    eprintln!("No figure shows enough of the {part} body for a map.");
                    continue;
                }
                map => map?,
            };
            pictures::write(&picture, &chart::draw(&map, common.language))?;
            super::write_out(Some(&table), |out| Ok(write_table(&map, common.language, out)?))?;
            let figures = count(map.spots.len(), "figure");
            writeln!(
                io::stdout(),
                "{part}: {figures} in {} and {}",
                picture.display(),
                table.display()
            )?;
            if 2 * map.later > map.spots.len() {
                eprintln!("Most of them came after the map was made; --redo projects all anew.");
            }
        }
        Ok(())
    }
}

fn write_table(
    map: &collection::Map,
    language: postures::Language,
    out: &mut dyn Write,
) -> csv::Result<()> {
    let names: std::collections::HashMap<&str, &str> = postures::notations(language).collect();
    let mut table = csv::Writer::from_writer(out);
    table.write_record(HEADER)?;
    for collection::Spot { figure, place: [x, y], notation, .. } in &map.spots {
        let notation = notation.as_deref();
        table.serialize((
            figure,
            x,
            y,
            notation,
            notation.and_then(|notation| names.get(notation)),
        ))?;
    }
    Ok(table.flush()?)
}
