//! The command line: arguments in, results to standard output, progress to standard error.

mod adapt;
mod add;
mod columns;
mod estimate;
mod eval;
mod examples;
mod export;
mod filters;
mod import;
mod map;
mod pictures;
mod postures;
mod progress;
mod reindex;
mod remove;
mod retrieval;
mod search;
mod serve;
mod sets;
mod status;
mod study;
mod stylize;
mod table;
mod train;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand};
use gestus::{
    Collection, Models, Picture,
    embedding::{Custom, postures::Language},
    train::{Device, Gpu},
    vision::{Preset, base::BaseSource, files, network::Precision},
};
use serde::Serialize;

/// Finds the human figures in artworks, estimates their poses, and searches a collection by pose.
#[derive(Parser)]
#[command(name = "gestus", version)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// The collection's folder [default: gestus/collection in your data folder]
    #[arg(short, long, global = true, value_name = "DIR", env = "GESTUS_COLLECTION")]
    collection: Option<PathBuf>,
    /// A folder that `gestus train` wrote, or of ONNX files with a models.toml, in place of the shipped models
    #[arg(long, global = true, value_name = "DIR")]
    models: Option<PathBuf>,
    /// The trade between speed and accuracy: fast, default or accurate
    #[arg(long, global = true, default_value_t, value_name = "NAME")]
    preset: Preset,
    /// A folder with the pretrained model.safetensors, in place of the download
    #[arg(long, global = true, value_name = "DIR", env = "GESTUS_BASE_WEIGHTS")]
    base_weights: Option<PathBuf>,
    /// Run the networks in floating point, which is slower than int8
    #[arg(long, global = true)]
    float: bool,
    /// Where the networks run and learn: cpu, or gpu
    #[arg(long, global = true, default_value = "cpu", value_name = "KIND")]
    device: Device,
    /// The language of Iconclass names and of fetched metadata: en, de, fr or it
    #[arg(long, global = true, default_value_t, value_name = "CODE", env = "GESTUS_LANGUAGE")]
    language: Language,
}

#[derive(Subcommand)]
enum Command {
    /// Add a folder and show the collection in the browser; with no folder, a sample
    Open(serve::Open),
    /// Find the figures in folders, IIIF or Wikidata, and add them and their metadata to the collection
    Add(Box<add::Add>),
    /// Join the parts that `add --shard` has written into the collection
    Merge(add::Merge),
    /// Take in COCO annotations as ground truth, which estimating never changes
    Import(import::Import),
    /// Take folders and pictures out of the collection; the files stay
    Remove(remove::Remove),
    /// Count the collection's images and figures, and name the files that failed
    Status(status::Status),
    /// List the columns of the metadata, or the values of one
    Columns(columns::Columns),
    /// List the figures posed most like some examples, or those with a posture
    Search(search::Search),
    /// List the postures, add your own, or draw the support poses
    Postures(postures::Postures),
    /// List the saved sets of figures, or change one
    Sets(sets::Sets),
    /// Draw the figures as a map on which like poses lie together
    Map(map::Map),
    /// Make the search indexes anew, or switch to the embedding and support poses of --models
    Reindex(reindex::Reindex),
    /// Write the collection's figures, or a selection, to a file
    Export(export::Export),
    /// Serve the page for the collection as it is
    Serve(serve::Serve),
    /// Estimate the figures in pictures without a collection, as COCO JSON
    Estimate(estimate::Estimate),
    /// Score the models, or any COCO results file, against labels
    Eval(eval::Eval),
    /// Train a network from a recipe, or adapt both to the collection
    Train(train::Train),
    /// Paint photographs in the styles of artworks, as training pictures
    Stylize(stylize::Stylize),
    /// Have people judge search results, and compare methods or models by their votes
    Study(study::Study),
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let common = &self.common;
        match self.command {
            Command::Open(command) => command.run(common),
            Command::Add(command) => command.run(common),
            Command::Merge(command) => command.run(common),
            Command::Remove(command) => command.run(common),
            Command::Import(command) => command.run(common),
            Command::Columns(command) => command.run(common),
            Command::Sets(command) => command.run(common),
            Command::Status(command) => command.run(common),
            Command::Search(command) => command.run(common),
            Command::Postures(command) => command.run(common),
            Command::Map(command) => command.run(common),
            Command::Reindex(command) => command.run(common),
            Command::Export(command) => command.run(common),
            Command::Serve(command) => command.run(common),
            Command::Estimate(command) => command.run(common),
            Command::Eval(command) => command.run(common),
            Command::Train(command) => command.run(common),
            Command::Stylize(command) => command.run(common),
            Command::Study(command) => command.run(common),
        }
    }
}

impl Common {
    fn collection_folder(&self) -> Result<PathBuf> {
        let default = || dirs::data_dir().map(|data| data.join("gestus").join("collection"));
        self.collection
            .clone()
            .or_else(default)
            .context("there is no home folder for the collection; name one with -c")
    }

    fn open_collection(&self) -> Result<Collection> {
        let collection = Collection::open_with(self.collection_folder()?, progress::upkeep())?;
        ensure!(
            self.changed_custom(&collection)?.is_none(),
            "the collection is not embedded by these --models; `gestus reindex --models DIR` does that"
        );
        Ok(collection)
    }

    /// For adding to it: it is made if there is none, and takes on `--models`.
    fn create_collection(&self, folder: &Path) -> Result<Collection> {
        self.custom()?;
        let collection = Collection::create_with(folder, progress::upkeep())?;
        self.adopt_models(&collection).map(|()| collection)
    }

    /// The collection's embedding and support poses with those of `--models`, if that is a change.
    fn changed_custom(&self, collection: &Collection) -> Result<Option<Custom>> {
        if self.models.is_none() {
            return Ok(None);
        }
        Ok(collection.custom()?.with(&self.custom()?))
    }

    fn adopt_models(&self, collection: &Collection) -> Result<()> {
        let changed = self.changed_custom(collection)?;
        Ok(changed.map_or(Ok(()), |new| collection.set_custom(&new, progress::upkeep()))?)
    }

    /// The embedding and the support poses that `--models` holds.
    fn custom(&self) -> Result<Custom> {
        Ok(self.models.as_deref().map(Custom::read).transpose()?.unwrap_or_default())
    }

    fn models(&self) -> Models {
        Models {
            folder: self.models.clone(),
            base: BaseSource {
                folder: self.base_weights.clone(),
                progress: Some(progress::download()),
            },
            precision: if self.float { Precision::Float } else { Precision::Int8 },
            preset: self.preset,
            accelerator: (self.device == Device::Gpu).then(|| Arc::new(Gpu) as _),
        }
    }
}

/// Whether the reader of standard output has left, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn score(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("give a number from 0 to 1")
}

/// Refuses, before any work, an `--out` that is a folder or would replace a picture, a catalogue
/// or the command's own input.
fn check_out(out: Option<&Path>, input: Option<&Path>) -> Result<()> {
    let Some(out) = out.filter(|out| out.exists()) else { return Ok(()) };
    ensure!(!out.is_dir(), "{} is a folder; --out names a file", out.display());
    let is_input = input.is_some_and(|input| input.canonicalize().ok() == out.canonicalize().ok());
    let precious = is_input
        || Picture::is_recognised(out)
        || out
            .extension()
            .is_some_and(|ending| ending == "sqlite" || ending.eq_ignore_ascii_case("zip"));
    ensure!(!precious, "--out would replace {}; choose another name", out.display());
    Ok(())
}

/// Writes to a file, or to standard output if there is none.
fn write_out(
    out: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if let Some(path) = out.filter(|path| !["-", "/dev/stdout"].map(Path::new).contains(path)) {
        return Ok(files::write_with(path, write)?);
    }
    let mut out = io::BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

fn write_json(out: Option<&Path>, value: &impl Serialize) -> Result<()> {
    write_out(out, |out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

/// "1 figure", "2 figures".
fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

/// The text without the control characters that a file's name could send to a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
