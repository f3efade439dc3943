//! An HNSW index that is one block of bytes, so that its file is searched without being loaded.

mod distance;
mod layout;
mod link;
mod rows;
mod walk;

use std::{fs::File, io, path::Path};

use layout::{Code, Graph, Layout, NONE};
use memmap2::{Mmap, MmapMut};
pub use rows::Rows;
use rows::Target;
use walk::{Near, Walk};

use crate::Vector;

/// A step of a walk costs about as much as scanning so many rows for one probe; more with allowed
/// rows, whose codes are at hand.
const STEP_COST: usize = 12;
const FILTERED_STEP_COST: usize = 50;

/// A walk meets about so many rows for each that it keeps in sight.
const STEPS_PER_BREADTH: usize = 12;

/// With a remoteness, a scan keeps so many of the nearest for each that it is to find.
const REMOTE_SPARE: usize = 10;

/// A vector to look near, with the factor on the distances from it.
pub type Probe = (Vector, f32);

/// What to look for.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// A vector's distance is that from the nearest of these.
    pub probes: &'a [Probe],
    pub count: usize,
    /// How many of its nearest a walk keeps in sight: more misses fewer and takes longer. With
    /// `usize::MAX` there is no walk, and without remoteness none is missed.
    pub breadth: usize,
    pub allowed: Option<&'a Rows>,
    /// A factor from 1 to about 1.5 on the distance to a vector, by which the nearest are ranked.
    pub remoteness: Option<&'a dyn Fn(&Vector) -> f32>,
}

impl<'a> Search<'a> {
    pub fn new(probes: &'a [Probe], count: usize) -> Self {
        Self { probes, count, breadth: count, allowed: None, remoteness: None }
    }
}

/// Vectors with keys. It never changes; [`Self::extended`] makes a larger one.
pub struct Index {
    bytes: Mmap,
    layout: Layout,
}

/// A key, with its vector's distance from the nearest probe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    pub key: i64,
    pub distance: f32,
}

impl Index {
    /// An index of these vectors. Their largest number sets the scale, also for later ones.
    pub fn new(keys: &[i64], vectors: &[Vector]) -> io::Result<Self> {
        let largest =
            vectors.as_flattened().iter().fold(1e-6_f32, |largest, n| largest.max(n.abs()));
        let nothing = Graph { keys: &[], codes: &[], layers: Vec::new() };
        Self::build(&nothing, f32::from(i8::MAX) / largest, keys, vectors)
    }

    /// This index with more vectors, or `None` if one is far beyond its scale.
    pub fn extended(&self, keys: &[i64], vectors: &[Vector]) -> io::Result<Option<Self>> {
        let limit = 1.25 * f32::from(i8::MAX) / self.layout.scale;
        let fits = vectors.as_flattened().iter().all(|number| number.abs() <= limit);
        fits.then(|| Self::build(&self.graph(), self.layout.scale, keys, vectors)).transpose()
    }

    fn build(old: &Graph, scale: f32, keys: &[i64], vectors: &[Vector]) -> io::Result<Self> {
        assert_eq!(keys.len(), vectors.len(), "there is a key for each vector");
        let known = old.keys.len();
        let layout = Layout { rows: known + keys.len(), scale };
        let end = u32::try_from(layout.rows).map_err(io::Error::other)?;
        let mut bytes = MmapMut::map_anon(layout.length())?;
        // Only a hint: with large pages, a walk misses fewer of them.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        let mut graph = layout.graph_mut(&mut bytes);
        graph.keys[..known].copy_from_slice(old.keys);
        graph.keys[known..].copy_from_slice(keys);
        graph.codes[..known].copy_from_slice(old.codes);
        graph.codes[known..]
            .iter_mut()
            .zip(vectors)
            .for_each(|(code, vector)| *code = encode(vector, scale));
        graph.layers.iter_mut().for_each(|links| links.as_flattened_mut().fill(NONE));
        for (links, old) in graph.layers.iter_mut().zip(&old.layers) {
            links[..old.len()].copy_from_slice(old);
        }
        link::link(&mut graph, known as u32..end);
        Ok(Self { bytes: bytes.make_read_only()?, layout })
    }

    /// Maps a file that holds [`Self::bytes`]. The file may be replaced or deleted meanwhile, but
    /// must not be written to.
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: index files are written once, under another name, and never changed.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        let layout = Layout::read(&bytes).ok_or(io::ErrorKind::InvalidData)?;
        Ok(Self { bytes, layout })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// In the order in which they were given.
    pub fn keys(&self) -> &[i64] {
        self.graph().keys
    }

    fn graph(&self) -> Graph<'_> {
        self.layout.graph(&self.bytes)
    }

    /// The rows whose keys pass.
    pub fn rows(&self, passes: impl Fn(i64) -> bool) -> Rows {
        self.rows_by(|keys| keys.iter().rfold(0, |word, &key| word << 1 | u64::from(passes(key))))
    }

    /// Like [`Self::rows`]. `word` gives a bit for each of up to 64 keys, the first key's lowest.
    pub fn rows_by(&self, word: impl Fn(&[i64]) -> u64) -> Rows {
        Rows::new(self.keys().chunks(64).map(word).collect())
    }

    /// About the best vectors, best first.
    ///
    /// With allowed rows, a walk goes on until it has its breadth of those in sight. Where they
    /// are so few or so far that scanning them is quicker, they are scanned.
    pub fn search(&self, search: &Search) -> Vec<Found> {
        let Search { count, allowed, .. } = *search;
        let (graph, breadth, targets) =
            (self.graph(), search.breadth.max(count), self.targets(search));
        let candidates = allowed.map_or(self.layout.rows, |rows| rows.count);
        let steps =
            breadth.saturating_mul(STEPS_PER_BREADTH * self.layout.rows / candidates.max(1));
        let patience = candidates / allowed.map_or(STEP_COST, |_| FILTERED_STEP_COST);
        let walk = |(code, factor): &Target| {
            let walk = Walk { allowed, twins: true, patience, ..Walk::new(code, 0, breadth) };
            let found = walk
                .from(&graph, walk::descend(&graph, code, 0))
                .filter(|found| found.len() >= count)?;
            let lengthened = |near: &Near| {
                Near::new((near.squared() as f32 * factor * factor) as u32, near.row())
            };
            Some(found.iter().map(lengthened).collect::<Vec<_>>())
        };
        let walks = steps < patience;
        let kept = count.saturating_mul(if search.remoteness.is_some() { REMOTE_SPARE } else { 1 });
        if let Some(rows) = allowed.filter(|rows| rows.is_new()) {
            return self.best(rows.scan(graph.codes, &targets, kept), search);
        }
        let found = allowed
            .and_then(|rows| rows.scan_edge(graph.codes, &targets, kept, !walks))
            .or_else(|| {
                Some(walks.then(|| targets.iter().map(walk).collect::<Option<Vec<_>>>())??.concat())
            })
            .unwrap_or_else(|| match allowed {
                Some(rows) => rows.scan(graph.codes, &targets, kept),
                None => self.rows(|_| true).scan(graph.codes, &targets, kept),
            });
        self.best(found, search)
    }

    fn targets(&self, search: &Search) -> Vec<Target> {
        search
            .probes
            .iter()
            .map(|(vector, factor)| (encode(vector, self.layout.scale), *factor))
            .collect()
    }

    /// The best, each row once.
    fn best(&self, mut found: Vec<Near>, search: &Search) -> Vec<Found> {
        found.sort_unstable_by_key(|near| (near.row(), *near));
        found.dedup_by_key(|near| near.row());
        let (Graph { keys, codes, .. }, step) = (self.graph(), self.layout.scale.recip());
        let distance = |near: &Near| {
            let vector = || codes[near.row() as usize].map(|number| f32::from(number) * step);
            (near.squared() as f32).sqrt()
                * step
                * search.remoteness.map_or(1.0, |factor| factor(&vector()))
        };
        let mut found: Vec<(u32, u32)> =
            found.iter().map(|near| (distance(near).to_bits(), near.row())).collect();
        found.sort_unstable();
        let with_key = |&(bits, row): &(u32, u32)| Found {
            key: keys[row as usize],
            distance: f32::from_bits(bits),
        };
        found.iter().take(search.count).map(with_key).collect()
    }
}

fn encode(vector: &Vector, scale: f32) -> Code {
    vector.map(|number| (number * scale).round() as i8)
}
