//! A user study of search results (Springstein et al., section 5).
//!
//! A study is a folder: what is asked, the pictures that are shown, and a file of votes for each
//! participant. Once it is prepared, it needs no collection.

mod prepare;
mod report;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use gestus_vision::files;
pub use prepare::Contender;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
pub use report::{DEPTHS, Outcome, ndcg};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Each contender's results for a query.
pub const RESULTS: usize = 20;

const MAX_PARTICIPANTS: usize = 1000;
const PLAN: &str = "study.json";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Collection(#[from] gestus_collection::Error),
    #[error(transparent)]
    File(#[from] gestus_vision::Error),
    #[error("{0}")]
    Invalid(String),
}

/// Its number is its gain in the NDCG.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vote {
    Irrelevant = 0,
    Indifferent = 1,
    Relevant = 2,
}

/// A query with its pool. All numbers are those of pictures, and none is in two questions.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Question {
    query: usize,
    /// For each contender, best first.
    rankings: Vec<Vec<usize>>,
}

impl Question {
    fn pool(&self) -> Vec<usize> {
        let mut pool = self.rankings.concat();
        pool.sort_unstable();
        pool.dedup();
        pool
    }
}

#[derive(Serialize, Deserialize)]
struct Plan {
    format: u32,
    contenders: Vec<String>,
    questions: Vec<Question>,
    /// For each picture, where it is from.
    sources: Vec<String>,
}

/// What a participant sees of a question. Nothing in it tells who found a result, or at what rank.
#[derive(Serialize)]
pub struct Sheet {
    query: usize,
    results: Vec<(usize, Option<Vote>)>,
}

type Votes = BTreeMap<usize, Vote>;

pub struct Study {
    folder: PathBuf,
    plan: Plan,
    voting: Mutex<()>,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(gestus_vision::Error::file("read", path))?;
    serde_json::from_slice(&bytes)
        .map_err(|cause| Error::Invalid(format!("{} is damaged: {cause}", path.display())))
}

fn write(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    Ok(files::write_with(path, |file| Ok(serde_json::to_writer(file, value)?))?)
}

fn picture_in(folder: &Path, number: usize) -> PathBuf {
    folder.join("pictures").join(format!("{number}.jpg"))
}

impl Study {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        match read::<Plan>(&folder.join(PLAN))? {
            plan if plan.format == 1 => {
                Ok(Self { folder: folder.into(), plan, voting: Mutex::default() })
            }
            _ => Err(Error::Invalid(
                "a later version of Gestus prepared this study; upgrade Gestus".into(),
            )),
        }
    }

    pub fn picture(&self, number: usize) -> PathBuf {
        picture_in(&self.folder, number)
    }

    fn file_of(&self, participant: &str) -> Result<PathBuf, Error> {
        let is_plain = (1..=64).contains(&participant.len())
            && participant.bytes().all(|sign| matches!(sign, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let file = is_plain.then(|| self.folder.join("votes").join(format!("{participant}.json")));
        file.ok_or(Error::Invalid(
            "a participant is named by up to 64 small letters, digits or dashes".into(),
        ))
    }

    fn votes_of(&self, participant: &str) -> Result<Votes, Error> {
        let file = self.file_of(participant)?;
        if file.exists() { read(&file) } else { Ok(Votes::new()) }
    }

    fn vote_files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.folder.join("votes")).into_iter().flatten().flatten();
        let is_hidden =
            |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        let paths = entries.filter(move |entry| !is_hidden(entry)).map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"))
    }

    /// The questions and their results, in an order that is this participant's own.
    pub fn sheets(&self, participant: &str) -> Result<Vec<Sheet>, Error> {
        let (votes, seed) = (self.votes_of(participant)?, files::checksum(participant.as_bytes()));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(
            u64::from_str_radix(&seed[..16], 16).unwrap_or_default(),
        );
        let sheet = |question: &Question| {
            let mut results: Vec<_> =
                question.pool().into_iter().map(|at| (at, votes.get(&at).copied())).collect();
            results.shuffle(&mut random);
            Sheet { query: question.query, results }
        };
        let mut sheets: Vec<Sheet> = self.plan.questions.iter().map(sheet).collect();
        sheets.shuffle(&mut random);
        Ok(sheets)
    }

    /// A later vote on a result replaces the earlier one.
    pub fn vote(&self, participant: &str, result: usize, vote: Vote) -> Result<(), Error> {
        let _turn = self.voting.lock().unwrap_or_else(PoisonError::into_inner);
        let mut votes = self.votes_of(participant)?;
        if !self.plan.questions.iter().any(|question| question.pool().contains(&result)) {
            return Err(Error::Invalid(format!("there is no result {result}")));
        } else if votes.is_empty() && self.vote_files().count() >= MAX_PARTICIPANTS {
            return Err(Error::Invalid(format!(
                "a study has up to {MAX_PARTICIPANTS} participants"
            )));
        }
        votes.insert(result, vote);
        write(&self.file_of(participant)?, &votes)
    }
}
