//! `gestus status`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use gestus::{
    Collection, Error,
    collection::{
        self,
        shards::{self, Report, Shard, Stage},
    },
};
use serde::Serialize;

use super::{Common, count, printable};

#[derive(Args)]
pub struct Status {
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

/// A shard's part that is not merged yet.
#[derive(Serialize)]
struct Part {
    shard: Shard,
    stage: Stage,
    done: usize,
    total: usize,
}

#[derive(Serialize)]
struct WithParts {
    #[serde(flatten)]
    status: collection::Status,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Part>,
}

impl Status {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let folder = common.collection_folder()?;
        let parts =
            Report::all(&folder.join(shards::FOLDER))?.into_iter().map(|(_, report)| report);
        let parts: Vec<Part> = parts
            .filter(|report| report.stage != Stage::Merged)
            .map(|Report { shard, stage, done, total, .. }| Part { shard, stage, done, total })
            .collect();
        let collection = match common.open_collection() {
            Err(error) if matches!(error.downcast_ref(), Some(Error::Unmerged(_))) => None,
            opened => Some(opened?),
        };
        let status = collection.as_ref().map(Collection::status).transpose()?.unwrap_or_default();
        if self.json {
            return super::write_json(None, &WithParts { status, parts });
        }
        let mut out = io::stdout().lock();
        let (images, figures) = (count(status.images, "image"), count(status.figures, "figure"));
        writeln!(out, "{}: {images}, {figures}, {} failed", folder.display(), status.failed.len())?;
        for failure in status.failed {
            writeln!(
                out,
                "  {}",
                printable(&format!("{}: {}", failure.source.display(), failure.reason))
            )?;
        }
        for Part { shard, stage, done, total } in parts {
            let state = if stage == Stage::Finished {
                "waits for `gestus merge`"
            } else {
                "is not finished"
            };
            writeln!(
                out,
                "Shard {shard} has done {done} of {}, and {state}.",
                count(total, "image")
            )?;
        }
        for source in
            collection.as_ref().map(Collection::unfinished).transpose()?.unwrap_or_default()
        {
            writeln!(
                out,
                "Adding {} is not finished; the same command goes on with it.",
                printable(&source)
            )?;
        }
        Ok(())
    }
}
