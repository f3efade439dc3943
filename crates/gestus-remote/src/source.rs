//! What a user names, and the steps by which it is listed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Client, Error, Item, Reach, iiif, wikidata};

/// Whether a text is meant as a web address and not as a path.
pub fn is_address(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// The address of a manifest, a collection, an image service or a picture.
    Iiif {
        address: String,
        language: String,
    },
    /// A saved manifest or collection.
    IiifFile {
        path: PathBuf,
        language: String,
    },
    Wikidata(wikidata::Harvest),
}

/// One step of listing a source. No task names a local file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// The source itself.
    Start,
    Iiif(String),
    Wikidata(wikidata::Step),
}

/// What a task has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub items: Vec<Item>,
    /// To be done in this order, before any that wait already.
    pub tasks: Vec<Task>,
    /// The addresses of what gives no picture, each with the reason.
    pub failures: Vec<(String, String)>,
}

impl Source {
    /// For messages.
    pub fn name(&self) -> String {
        match self {
            Self::Iiif { address, .. } => address.clone(),
            Self::IiifFile { path, .. } => path.display().to_string(),
            Self::Wikidata(_) => "wikidata".into(),
        }
    }

    pub fn reach(&self) -> Reach {
        match self {
            Self::Iiif { address, .. } => Reach::of(address),
            Self::IiifFile { .. } => Reach::Private,
            Self::Wikidata(harvest) => harvest.reach(),
        }
    }

    /// Whether it is pointless to go on after this error with a picture.
    pub fn is_ended_by(&self, error: &Error) -> bool {
        matches!((self, error), (_, Error::Barred(_)) | (Self::Wikidata(_), Error::Down(_)))
    }

    /// Does one task. An error means that it is still to do. `limit` is the most pictures that
    /// are wanted from the whole source.
    pub fn list(
        &self,
        task: &Task,
        limit: Option<usize>,
        client: &mut Client,
    ) -> Result<Listing, Error> {
        match (self, task) {
            (Self::Wikidata(harvest), Task::Wikidata(step)) => harvest.take(step, limit, client),
            (Self::Wikidata(harvest), _) => harvest.start(client),
            (
                Self::Iiif { language, .. } | Self::IiifFile { language, .. },
                Task::Iiif(address),
            ) => iiif::fetch(address, language, client).or_else(|error| match error {
                Error::Barred(_) => Err(error),
                _ => Ok(Listing {
                    failures: vec![(address.clone(), error.to_string())],
                    ..Listing::default()
                }),
            }),
            (Self::Iiif { address, language }, _) => iiif::fetch(address, language, client),
            (Self::IiifFile { path, language }, _) => iiif::read(path, language),
        }
    }
}
