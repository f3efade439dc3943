//! An HNSW index that is one block of bytes, so that its file is searched without being loaded.

mod layout;
mod link;
mod rows;
mod walk;

use std::{fs::File, io, path::Path};

use layout::{Code, Graph, Layout, NONE};
use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;
pub use rows::Rows;
use walk::{Near, Walk};

use crate::Vector;

/// A step of a walk costs about as much as scanning so many rows for one probe.
const STEP_COST: usize = 12;

/// A walk meets about so many rows for each that it keeps in sight.
const STEPS_PER_BREADTH: usize = 12;

/// The words of a [`Rows`] that one core scans at a time.
const SCAN_WORDS: usize = 2048;

/// A scan's trial has one in so many of its rows, and so many for each that it is to find.
const TRIAL_FACTOR: usize = 64;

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
        let word =
            |keys: &[i64]| keys.iter().rfold(0, |word, &key| word << 1 | u64::from(passes(key)));
        Rows::new(self.keys().chunks(64).map(word).collect())
    }

    /// About the `count` vectors nearest to any of the probes, nearest first. A greater `breadth`
    /// misses fewer and takes longer.
    ///
    /// With `allowed`, a walk goes on until it has `breadth` of those rows in sight. Where they
    /// are so few or so far that scanning them is quicker, they are scanned, and none is missed.
    pub fn search(
        &self,
        probes: &[Vector],
        count: usize,
        breadth: usize,
        allowed: Option<&Rows>,
    ) -> Vec<Found> {
        let (graph, breadth) = (self.graph(), breadth.max(count));
        let candidates = allowed.map_or(self.layout.rows, |rows| rows.count);
        let patience = candidates / STEP_COST;
        let steps =
            breadth.saturating_mul(STEPS_PER_BREADTH * self.layout.rows / candidates.max(1));
        let walk = |probe: &Vector| {
            let code = &encode(probe, self.layout.scale);
            let walk = Walk {
                allowed,
                twins: true,
                patience: patience.min(8 * steps),
                ..Walk::new(code, 0, breadth)
            };
            walk.from(&graph, walk::descend(&graph, code, 0)).filter(|found| found.len() >= count)
        };
        match (steps < patience)
            .then(|| probes.iter().map(walk).collect::<Option<Vec<_>>>())
            .flatten()
        {
            Some(found) => self.best(found.concat(), count),
            None => self.scan(probes, count, allowed),
        }
    }

    /// Exactly the `count` vectors whose codes are nearest to any of the probes, nearest first.
    pub fn scan(&self, probes: &[Vector], count: usize, allowed: Option<&Rows>) -> Vec<Found> {
        let Some(allowed) = allowed else {
            return self.scan(probes, count, Some(&self.rows(|_| true)));
        };
        let codes = self.graph().codes;
        let probes: Vec<Code> =
            probes.iter().map(|probe| encode(probe, self.layout.scale)).collect();
        let scan = |rows: &Rows| {
            let parts = rows.words.par_chunks(SCAN_WORDS).enumerate();
            let found = parts.flat_map_iter(|(at, words)| {
                walk::scan(codes, &probes, count, at * SCAN_WORDS * 64, words)
            });
            self.best(found.collect(), count)
        };
        // A trial of some rows bounds the distance, and that bounds the rows worth scanning.
        let trial = count.saturating_mul(TRIAL_FACTOR).max(allowed.count / TRIAL_FACTOR);
        if let Some(probe) = probes.first()
            && trial <= allowed.count / 8
            && allowed.count < codes.len()
        {
            let line = allowed.line(codes);
            let bound = scan(&allowed.within(line, line.around(probe, trial))).pop();
            let reach =
                line.reach(&probes, bound.map_or(0.0, |found| found.distance * self.layout.scale));
            if reach.len() < allowed.count / 2 {
                return scan(&allowed.within(line, reach));
            }
        }
        scan(allowed)
    }

    /// The nearest, each row once.
    fn best(&self, mut found: Vec<Near>, count: usize) -> Vec<Found> {
        found.sort_unstable_by_key(|near| (near.row(), *near));
        found.dedup_by_key(|near| near.row());
        found.sort_unstable();
        let keys = self.keys();
        let with_key = |near: &Near| Found {
            key: keys[near.row() as usize],
            distance: (near.squared() as f32).sqrt() / self.layout.scale,
        };
        found.iter().take(count).map(with_key).collect()
    }
}

fn encode(vector: &Vector, scale: f32) -> Code {
    vector.map(|number| (number * scale).round() as i8)
}
