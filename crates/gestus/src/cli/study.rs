//! `gestus study`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use gestus::{
    Collection, Comparison, FigureId, Method, Part,
    study::{self, Contender, DEPTHS},
};

use super::{Common, count, printable, progress, serve::Serve};

#[derive(Args)]
pub struct Study {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// Search with each method or model, and put the pooled results into a new folder
    Prepare(Prepare),
    /// Show a study to its participants, and keep their votes
    Serve {
        folder: PathBuf,
        #[command(flatten)]
        serve: Serve,
    },
    /// The NDCG of each method or model at 5, 10 and 15 results
    Report {
        folder: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct Prepare {
    folder: PathBuf,
    /// The queries: figures of the collection, or of the first --model
    #[arg(long, required = true, value_delimiter = ',', value_name = "ID")]
    figure: Vec<i64>,
    /// The methods to compare: blend, probability, cosine or descriptor
    #[arg(long, default_value = "blend", value_delimiter = ',', value_name = "NAME")]
    method: Vec<Method>,
    /// A model to compare, by the collection that it has estimated; give it once for each
    #[arg(long, value_parser = named, value_name = "NAME=COLLECTION")]
    model: Vec<(String, PathBuf)>,
    /// The part of the body: whole, upper or lower
    #[arg(long, default_value = "whole")]
    part: Part,
}

fn named(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(name, path)| (name.into(), path.into()))
        .ok_or("give NAME=COLLECTION")
}

impl Prepare {
    fn run(self, common: &Common) -> Result<()> {
        let open = |(name, path): &(String, PathBuf)| {
            Ok((format!("{name}, "), Collection::open_with(path, progress::upkeep())?))
        };
        let collections = match self.model.is_empty() {
            true => vec![(String::new(), common.open_collection()?)],
            false => self.model.iter().map(open).collect::<Result<_>>()?,
        };
        let mut contenders = Vec::new();
        for (model, collection) in &collections {
            for &method in &self.method {
                let (name, comparison) =
                    (format!("{model}{method}"), Comparison { method, ..self.part.into() });
                contenders.push(Contender { name, collection, comparison });
            }
        }
        let queries: Vec<FigureId> = self.figure.into_iter().map(FigureId).collect();
        study::Study::prepare(&self.folder, &contenders, &queries)?;
        eprintln!(
            "The study compares {} to search; `gestus study serve` shows it.",
            count(contenders.len(), "way")
        );
        Ok(())
    }
}

impl Study {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        match self.what {
            What::Prepare(command) => command.run(common),
            What::Serve { folder, serve } => {
                let study = study::Study::open(&folder)?;
                Ok(serve.listen(None)?.run_study(study)?)
            }
            What::Report { folder, json: true } => {
                super::write_json(None, &study::Study::open(&folder)?.report()?)
            }
            What::Report { folder, .. } => {
                let outcomes = study::Study::open(&folder)?.report()?;
                let cells =
                    |numbers: [f64; 3]| numbers.map(|number| format!("{number:7.3}")).concat();
                let depths = DEPTHS.map(|depth| format!("{:>7}", format!("@{depth}"))).concat();
                eprintln!(
                    "{} from {}",
                    count(outcomes[0].sheets, "complete sheet"),
                    count(outcomes[0].participants, "participant")
                );
                super::write_out(None, |out| {
                    writeln!(
                        out,
                        "{:>21}  {:>21}\n{depths}  {depths}",
                        "NDCG", "against the pool"
                    )?;
                    outcomes.iter().try_for_each(|own| {
                        writeln!(
                            out,
                            "{}  {}  {}",
                            cells(own.ndcg),
                            cells(own.pooled),
                            printable(&own.name)
                        )
                    })
                })
            }
        }
    }
}
