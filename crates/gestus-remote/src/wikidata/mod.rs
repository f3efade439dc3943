//! Artworks from Wikidata, with their pictures from Wikimedia Commons.
//!
//! The service has no cursor and gives a query one minute. So classes are listed first, then the
//! items of some classes at a time, then the details of some items at a time, and a step that runs
//! out of time is split.

mod items;
mod results;
mod sparql;

use std::{fmt, path::PathBuf, str::FromStr};

use results::Row;
use serde::{Deserialize, Serialize};

use crate::{Client, Error, Listing, Reach, Task, client::Request};

pub const ENDPOINT: &str = "https://query.wikidata.org/sparql";

/// The widths of Commons's thumbnails that are of use.
pub const WIDTHS: [u32; 5] = [500, 960, 1280, 1920, 3840];

/// Visual artwork, and artwork series.
const ROOTS: [Entity; 2] = [Entity(4_502_142), Entity(15_709_879)];

/// The most classes or items in one query.
const BATCH: usize = 200;

/// A class is split by the last digits of its items' numbers, up to so many.
const MAX_DIGITS: usize = 4;

/// An item of Wikidata, such as Q3305213.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entity(pub u64);

impl FromStr for Entity {
    type Err = &'static str;

    /// Also takes the item's address.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().rsplit(['/', ':']).next().unwrap_or_default();
        let number = name.strip_prefix(['Q', 'q']).and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or("give an item of Wikidata, such as Q3305213")
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Q{}", self.0)
    }
}

/// An artwork must have one entity of each list that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Narrowing {
    /// With their subclasses. None stands for all visual artworks and series.
    pub classes: Vec<Entity>,
    pub creators: Vec<Entity>,
    pub collections: Vec<Entity>,
    pub subjects: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Selection {
    Artworks(Narrowing),
    /// The text of a SPARQL query that has a column of pictures.
    Query(String),
    /// A file with the results of such a query.
    Results(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Harvest {
    pub selection: Selection,
    pub endpoint: String,
    /// A server in place of `https://commons.wikimedia.org`.
    pub commons: Option<String>,
    /// One of [`WIDTHS`].
    pub width: u32,
    /// Of titles and names.
    pub language: String,
}

impl Default for Harvest {
    fn default() -> Self {
        let selection = Selection::Artworks(Narrowing::default());
        Self {
            selection,
            endpoint: ENDPOINT.into(),
            commons: None,
            width: 1280,
            language: "en".into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Find the items of these classes whose names end so.
    Items {
        classes: Vec<Entity>,
        ending: String,
    },
    Details(Vec<Entity>),
}

impl Step {
    /// Smaller steps that do the same, if there are any.
    fn split(&self) -> Vec<Self> {
        let halves = |all: &[Entity]| -> Vec<Vec<Entity>> {
            all.chunks(all.len().div_ceil(2)).map(Vec::from).collect()
        };
        match self {
            Self::Details(items) if items.len() > 1 => {
                halves(items).into_iter().map(Self::Details).collect()
            }
            Self::Items { classes, ending } if classes.len() > 1 => {
                let half = |classes| Self::Items { classes, ending: ending.clone() };
                halves(classes).into_iter().map(half).collect()
            }
            Self::Items { classes, ending }
                if ending.len() < MAX_DIGITS && !ending.starts_with('Q') =>
            {
                // Q7 ends in "7", and in none of "07" to "97".
                let signs = "0123456789Q".chars().filter(|&sign| sign != 'Q' || !ending.is_empty());
                signs
                    .map(|sign| Self::Items {
                        classes: classes.clone(),
                        ending: format!("{sign}{ending}"),
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

fn listing_of(steps: impl IntoIterator<Item = Step>) -> Listing {
    Listing { tasks: steps.into_iter().map(Task::Wikidata).collect(), ..Listing::default() }
}

/// The entities in a column, each once and by number.
fn entities(rows: &[Row], column: &str) -> Vec<Entity> {
    let mut found: Vec<Entity> =
        rows.iter().filter_map(|row| row.get(column)?.parse().ok()).collect();
    found.sort_unstable();
    found.dedup();
    found
}

impl Harvest {
    pub(crate) fn reach(&self) -> Reach {
        let own = if matches!(self.selection, Selection::Results(_)) {
            Reach::Private
        } else {
            Reach::of(&self.endpoint)
        };
        own.max(self.commons.as_deref().map_or(Reach::Public, Reach::of))
    }

    fn ask(&self, query: &str, insists: bool, client: &mut Client) -> Result<Vec<Row>, Error> {
        let request =
            Request::get(&self.endpoint, "application/sparql-results+json", results::MAX_BYTES);
        client.fetch(Request { query: Some(query), insists, ..request }, |answer| {
            results::parse(&answer.bytes)
        })
    }

    pub(crate) fn start(&self, client: &mut Client) -> Result<Listing, Error> {
        let narrowing = match &self.selection {
            Selection::Artworks(narrowing) => narrowing,
            Selection::Query(query) => {
                return items::of_results(&self.ask(query, true, client)?, self);
            }
            Selection::Results(path) => return items::of_results(&results::read(path)?, self),
        };
        let roots = if narrowing.classes.is_empty() { &ROOTS[..] } else { &narrowing.classes };
        let mut classes = roots.to_vec();
        for &root in roots {
            classes.extend(entities(&self.ask(&sparql::subclasses(root), true, client)?, "class"));
        }
        classes.sort_unstable();
        classes.dedup();
        let batch =
            |classes: &[Entity]| Step::Items { classes: classes.into(), ending: String::new() };
        Ok(listing_of(classes.chunks(BATCH).map(batch)))
    }

    pub(crate) fn take(
        &self,
        step: &Step,
        limit: Option<usize>,
        client: &mut Client,
    ) -> Result<Listing, Error> {
        let query = match (step, &self.selection) {
            (Step::Items { classes, ending }, Selection::Artworks(narrowing)) => {
                sparql::items(classes, ending, narrowing, limit)
            }
            (Step::Items { .. }, _) => return Ok(Listing::default()),
            (Step::Details(items), _) => sparql::details(items, &self.language),
        };
        let smaller = step.split();
        match (self.ask(&query, smaller.is_empty(), client), step) {
            (Err(Error::Incomplete(_)), _) => Ok(listing_of(smaller)),
            // One item must not hold up all the others.
            (Err(Error::Failed(reason)), Step::Details(one)) if smaller.is_empty() => {
                let failures =
                    one.iter().map(|&item| (items::page_of(item), reason.clone())).collect();
                Ok(Listing { failures, ..Listing::default() })
            }
            (rows, Step::Details(_)) => Ok(items::of_details(&rows?, self)),
            (rows, Step::Items { .. }) => Ok(listing_of(
                entities(&rows?, "item").chunks(BATCH).map(|items| Step::Details(items.into())),
            )),
        }
    }
}
