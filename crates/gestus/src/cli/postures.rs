//! `gestus postures`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use gestus::{
    FigureId, Part,
    collection::{Example, default_threshold},
    embedding::postures::Support,
    report::{FigureReport, PostureReport},
};

use super::{Common, count, examples::Examples, pictures, printable, score};

#[derive(Args)]
pub struct Postures {
    #[command(subcommand)]
    action: Option<Action>,
    /// List one figure's postures, with their confidence
    #[arg(long, value_name = "ID")]
    of: Option<i64>,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Name a posture of your own, from examples
    #[command(group = ArgGroup::new("query").required(true).multiple(true))]
    Add {
        name: String,
        #[command(flatten)]
        examples: Examples,
        /// The part of the body that makes the posture: whole, upper or lower
        #[arg(long, default_value_t)]
        part: Part,
        /// The cosine similarity to an example from which a figure has it [default: 0.95 for the whole body, else 0.9]
        #[arg(long, value_parser = score, value_name = "SIMILARITY")]
        threshold: Option<f32>,
    },
    /// Forget a posture of your own
    Remove { name: String },
    /// Draw all support poses on one sheet
    Sheet {
        /// The PNG to write
        #[arg(long, default_value = "support-poses.png", value_name = "FILE")]
        out: PathBuf,
    },
    /// Print the shipped support poses, to edit and keep as support.toml in a --models folder
    Support,
}

impl Postures {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let mut out = io::stdout().lock();
        match self.action {
            None => match self.of {
                Some(id) => list_of(FigureId(id), self.json, common, &mut out)?,
                None => list(self.json, common, &mut out)?,
            },
            Some(Action::Add { name, examples, part, threshold }) => {
                let collection = common.open_collection()?;
                let pose = |example| match example {
                    Example::Figure(id) => collection.figure(id).map(|stored| stored.figure.pose),
                    Example::Pose(pose) => Ok(*pose),
                };
                let poses: Vec<_> = examples
                    .read(part.into(), common)?
                    .into_iter()
                    .map(pose)
                    .collect::<Result<_, _>>()?;
                let threshold = threshold.unwrap_or(default_threshold(part));
                let figures = collection.add_posture(&name, part, &poses, threshold)?;
                writeln!(
                    out,
                    "Added {:?}, and gave it to {}.",
                    name.trim(),
                    count(figures, "figure")
                )?;
            }
            Some(Action::Remove { name }) => {
                common.open_collection()?.remove_posture(&name)?;
                writeln!(out, "Removed {:?}.", name.trim())?;
            }
            Some(Action::Sheet { out: path }) => {
                pictures::check(&path)?;
                pictures::write(&path, &common.custom()?.support()?.sheet(common.language))?;
                writeln!(out, "{}", path.display())?;
            }
            Some(Action::Support) => write!(out, "{}", Support::SHIPPED)?,
        }
        Ok(())
    }
}

fn list(json: bool, common: &Common, out: &mut impl Write) -> Result<()> {
    let postures = common.open_collection()?.postures(common.language)?;
    if json {
        return super::write_json(None, &postures);
    }
    writeln!(out, " figures  part   posture")?;
    for posture in postures {
        let text = format!("{:<10} {}", posture.posture, posture.name.unwrap_or_default());
        writeln!(
            out,
            "{:>8}  {:<5}  {}",
            posture.figures,
            posture.part.name(),
            printable(text.trim_end())
        )?;
    }
    Ok(())
}

fn list_of(figure: FigureId, json: bool, common: &Common, out: &mut impl Write) -> Result<()> {
    let collection = common.open_collection()?;
    let mut report = FigureReport::new(&collection, &collection.figure(figure)?)?;
    report.translate(common.language);
    if json {
        return super::write_json(None, &report.postures);
    }
    writeln!(out, "confidence  part   posture")?;
    for PostureReport { label, name } in report.postures {
        let text = format!("{:<10} {}", label.posture, name.unwrap_or_default());
        writeln!(
            out,
            "{:>10.2}  {:<5}  {}",
            label.confidence,
            label.part.name(),
            printable(text.trim_end())
        )?;
    }
    Ok(())
}
