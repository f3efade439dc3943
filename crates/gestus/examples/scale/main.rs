//! The Rust side of `bench/retrieval.py`: a large synthetic collection, and timings on it.
//! Each command prints a JSON object.

mod exact;
mod fill;
mod index;
mod search;

use std::{fs, path::PathBuf, time::Instant};

use anyhow::Result;
use clap::Parser;
use gestus::{Collection, Part};
use gestus_neighbours::map;
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Make a collection of so many synthetic figures
    Fill { collection: PathBuf, mocap: PathBuf, figures: usize },
    /// Time whole searches, and compare them with an exact scan
    Search { collection: PathBuf, mocap: PathBuf },
    /// The same for the other kinds of search
    Others { collection: PathBuf, mocap: PathBuf },
    /// Time the whole body's index alone, and write its vectors and queries into a folder
    Index { collection: PathBuf, mocap: PathBuf, out: PathBuf },
    /// Time the map of the first so many figures, and write their vectors and places into a folder
    Map { collection: PathBuf, figures: usize, out: PathBuf },
}

fn main() -> Result<()> {
    let report = match Command::parse() {
        Command::Fill { collection, mocap, figures } => fill::run(&collection, &mocap, figures)?,
        Command::Search { collection, mocap } => search::run(&collection, &fill::queries(&mocap)?)?,
        Command::Others { collection, mocap } => {
            search::other_searches(&Collection::open(collection)?, &fill::queries(&mocap)?)?.into()
        }
        Command::Index { collection, mocap, out } => {
            index::run(&collection, &fill::queries(&mocap)?, &out)?
        }
        Command::Map { collection, figures, out } => {
            let vectors = exact::Stored::read(&collection, Part::Whole, figures)?.vectors;
            let start = Instant::now();
            let places = map::project(&vectors, |_| {})?;
            let seconds = start.elapsed().as_secs_f64();
            fs::write(out.join("vectors.f32"), bytemuck::cast_slice(&vectors))?;
            fs::write(out.join("places.f32"), bytemuck::cast_slice(&places))?;
            json!({"seconds": seconds})
        }
    };
    println!("{report}");
    Ok(())
}
