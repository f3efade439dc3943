//! The options of IIIF and Wikidata.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gestus::{
    collection::sources,
    remote::{
        Client, Manners, Source, Task, iiif,
        wikidata::{self, Entity, Harvest, Narrowing, Selection},
    },
};

use crate::cli::{Common, count, printable, progress};

#[derive(Args)]
#[command(next_help_heading = "IIIF and Wikidata")]
pub struct Remote {
    /// Only the first N pictures of each remote source
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Your e-mail or web address, sent with each request; Wikimedia demands one
    #[arg(long, env = "GESTUS_CONTACT", value_name = "ADDRESS")]
    contact: Option<String>,
    /// After how long a silent server counts as stalled
    #[arg(long, default_value_t = Manners::default().timeout.as_secs(), value_parser = clap::value_parser!(u64).range(1..=3600), value_name = "SECONDS")]
    timeout: u64,
    /// Wikidata: only instances of this class or its subclasses, such as Q3305213 for paintings
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    class: Vec<Entity>,
    /// Wikidata: only the works of this creator
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    creator: Vec<Entity>,
    /// Wikidata: only the works in this museum or collection
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    held_by: Vec<Entity>,
    /// Wikidata: only the works that depict this, or have it as their main subject
    #[arg(long, value_delimiter = ',', value_name = "ITEM")]
    subject: Vec<Entity>,
    /// Wikidata: a file with your own SPARQL query, which selects ?item and ?image
    #[arg(long, conflicts_with_all = ["class", "creator", "held_by", "subject"], value_name = "FILE")]
    query: Option<PathBuf>,
    /// Wikidata: the saved results of such a query, as JSON, CSV or TSV
    #[arg(long, conflicts_with_all = ["class", "creator", "held_by", "subject", "query"], value_name = "FILE")]
    results: Option<PathBuf>,
    /// Wikidata: the SPARQL endpoint
    #[arg(long, env = "GESTUS_SPARQL_ENDPOINT", default_value = wikidata::ENDPOINT, value_name = "URL")]
    endpoint: String,
    /// Wikidata: a mirror in place of Wikimedia Commons
    #[arg(long, env = "GESTUS_COMMONS", value_name = "URL")]
    commons: Option<String>,
    /// Wikidata: the pictures' width: 500, 960, 1280, 1920 or 3840
    #[arg(long, default_value_t = Harvest::default().width, value_name = "PIXELS")]
    width: u32,
}

fn is_wikidata(source: &Path) -> bool {
    source == Path::new("wikidata:") || source == Path::new("wikidata") && !source.exists()
}

impl Remote {
    fn selection(&self) -> Result<Selection> {
        if let Some(path) = &self.query {
            let query = fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            return Ok(Selection::Query(query.trim_start_matches('\u{feff}').into()));
        } else if let Some(path) = &self.results {
            ensure!(
                path.is_file(),
                "{} is no file; --results takes one that the query service has saved",
                path.display()
            );
            return Ok(Selection::Results(sources::resolve(path)));
        }
        Ok(Selection::Artworks(Narrowing {
            classes: self.class.clone(),
            creators: self.creator.clone(),
            collections: self.held_by.clone(),
            subjects: self.subject.clone(),
        }))
    }

    /// The local sources, and the remote ones.
    pub fn sort(&self, given: &[PathBuf], common: &Common) -> Result<(Vec<PathBuf>, Vec<Source>)> {
        let (selection, language) = (self.selection()?, || common.language.to_string());
        ensure!(
            selection == Harvest::default().selection
                || given.iter().any(|source| is_wikidata(source)),
            "those options narrow Wikidata; give `wikidata:` as the source"
        );
        ensure!(
            wikidata::WIDTHS.contains(&self.width),
            "Commons serves no such --width; choose from {:?}",
            wikidata::WIDTHS
        );
        let (mut local, mut remote) = (Vec::new(), Vec::new());
        for source in given {
            if is_wikidata(source) {
                let (selection, endpoint, commons) =
                    (selection.clone(), self.endpoint.clone(), self.commons.clone());
                remote.push(Source::Wikidata(Harvest {
                    selection,
                    endpoint,
                    commons,
                    width: self.width,
                    language: language(),
                }));
            } else if sources::is_address(source) {
                remote.push(Source::Iiif {
                    address: source.display().to_string(),
                    language: language(),
                });
            } else if iiif::is_document(source) {
                remote.push(Source::IiifFile {
                    path: sources::resolve(source),
                    language: language(),
                });
            } else {
                local.push(source.clone());
            }
        }
        ensure!(self.limit.is_none() || !remote.is_empty(), "--limit is for IIIF and Wikidata");
        Ok((local, remote))
    }

    pub fn manners(&self) -> Manners {
        let on_pause = |host: &str, pause: Duration| {
            eprintln!("Waiting {} s, as {} asks.", pause.as_secs_f32().ceil(), printable(host));
        };
        Manners {
            contact: self.contact.clone(),
            timeout: Duration::from_secs(self.timeout),
            on_pause: Arc::new(on_pause),
        }
    }

    /// Prints what the source's first step finds.
    pub fn list(&self, source: &Source) -> Result<()> {
        let mut client = Client::new(self.manners(), source.reach(), None);
        let listing = source
            .list(&Task::Start, self.limit, &mut client)
            .with_context(|| format!("cannot list {}", source.name()))?;
        listing
            .failures
            .iter()
            .for_each(|(address, reason)| progress::skipped(address.as_ref(), reason));
        let (mut out, mut queries) = (io::stdout().lock(), 0);
        for item in listing.items.iter().take(self.limit.unwrap_or(usize::MAX)) {
            let caption = &item.record.caption;
            let said = [&caption.title, &caption.artist, &caption.date]
                .into_iter()
                .flatten()
                .filter(|text| !text.is_empty());
            let said: String = said.map(|text| format!("  {}", text.replace('\n', ", "))).collect();
            writeln!(out, "picture   {}{}", item.address, printable(&said))?;
        }
        for task in &listing.tasks {
            match task {
                Task::Iiif(address) => writeln!(out, "document  {address}")?,
                _ => queries += 1,
            }
        }
        if queries > 0 {
            writeln!(out, "The classes come to {} for their artworks.", count(queries, "request"))?;
        }
        Ok(())
    }
}
