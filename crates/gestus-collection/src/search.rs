//! Search by pose: the index makes a shortlist, and the catalogue's own numbers rank it.

use std::collections::{BinaryHeap, HashMap, HashSet, hash_map::Entry};

use gestus_embedding::{Candidate, Comparison, Embedder, Method, Query};
use gestus_neighbours::{Found, Search as Near, Vector};
use gestus_pose::{Likeness, Part, Pose};
use gestus_vision::workers;
use rusqlite::{Connection, Row};

use crate::{
    Collection, Error, FigureId, Filter, StoredFigure,
    catalogue::{figure, select},
    describe,
    filter::Selection,
    indexes::last_serial,
    records::{EmbeddingColumn, PoseColumn},
};

/// The most examples of a search, of both kinds together.
pub const MAX_EXAMPLES: usize = 200;

/// The length of the shortlist where the index's distance is only a part of the search's.
const WIDE: usize = 4000;

/// For chosen joints, so many poses are embedded anew at a time, and so many of them by one core.
const BATCH: usize = 8192;
const CHUNK: usize = 512;

/// A figure that was found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub found: StoredFigure,
    pub likeness: Likeness,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Example {
    /// It is left out of the results.
    Figure(FigureId),
    Pose(Box<Pose>),
}

impl From<FigureId> for Example {
    fn from(figure: FigureId) -> Self {
        Self::Figure(figure)
    }
}

impl From<Pose> for Example {
    fn from(pose: Pose) -> Self {
        Self::Pose(pose.into())
    }
}

/// A search with all its options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    pub like: Vec<Example>,
    pub unlike: Vec<Example>,
    pub comparison: Comparison,
    pub filter: Filter,
    /// Leaves out all figures of the example figures' images.
    pub other_images: bool,
    /// Leaves out all figures of the example figures' artworks, in any of their images.
    pub other_artworks: bool,
    /// Compares every figure, and does without the index.
    pub exact: bool,
}

impl Search {
    pub fn like(example: impl Into<Example>, part: Part) -> Self {
        Self { like: vec![example.into()], comparison: part.into(), ..Self::default() }
    }
}

/// The best so many figures of those that it is offered.
pub(crate) struct Ranking {
    /// The worst is on top. The bits of a distance, which is never negative, sort as it does.
    best: BinaryHeap<(u32, FigureId, bool)>,
    count: usize,
}

impl Ranking {
    pub fn new(count: usize) -> Self {
        Self { best: BinaryHeap::new(), count }
    }

    pub fn offer(&mut self, figure: FigureId, Likeness { distance, mirrored }: Likeness) {
        let entry = (distance.to_bits(), figure, mirrored);
        if self.best.len() < self.count {
            self.best.push(entry);
        } else if let Some(mut worst) = self.best.peek_mut().filter(|worst| entry < **worst) {
            *worst = entry;
        }
    }

    pub fn hits(self, catalogue: &Connection) -> Result<Vec<Hit>, Error> {
        let hit = |(bits, id, mirrored)| {
            Ok(Hit {
                found: figure(catalogue, id)?,
                likeness: Likeness { distance: f32::from_bits(bits), mirrored },
            })
        };
        self.best.into_sorted_vec().into_iter().map(hit).collect()
    }
}

/// Compares the catalogue's rows with a query.
struct Judge<'a> {
    query: &'a Query,
    embedder: &'a Embedder,
    left_out: &'a HashSet<FigureId>,
    ranking: Ranking,
    /// Poses that wait to be embedded anew.
    waiting: Vec<(FigureId, Pose)>,
}

impl Judge<'_> {
    /// The statement whose rows [`Self::take`] reads.
    fn select(&self) -> String {
        let part = self.query.comparison.part;
        match self.query.reads_directions() || self.query.embeds_anew() {
            true => format!(
                "SELECT serial, figure, {part}, pose FROM embeddings JOIN figures ON figure = id"
            ),
            false => format!("SELECT serial, figure, {part}, NULL FROM embeddings"),
        }
    }

    fn offer(&mut self, figure: FigureId, candidate: &Candidate) {
        if let Some(likeness) =
            self.query.compare(candidate).filter(|_| !self.left_out.contains(&figure))
        {
            self.ranking.offer(figure, likeness);
        }
    }

    fn take(&mut self, row: &Row) -> Result<(), Error> {
        let (_, figure, embedding, pose): (i64, _, Option<EmbeddingColumn>, Option<PoseColumn>) =
            row.try_into()?;
        match pose.map(|column| column.0) {
            Some(pose) if self.query.embeds_anew() => self.waiting.push((figure, pose)),
            pose => self.offer(
                figure,
                &self.query.candidate(embedding.map(|column| column.0), pose.as_ref()),
            ),
        }
        if self.waiting.len() == BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        let (figures, poses): (Vec<FigureId>, Vec<Pose>) = self.waiting.drain(..).unzip();
        let chunks: Vec<&[Pose]> = poses.chunks(CHUNK).collect();
        let candidates = workers::map(&chunks, |poses| self.query.candidates(self.embedder, poses));
        let candidates: Vec<Vec<Candidate>> = candidates.into_iter().collect::<Result<_, _>>()?;
        figures
            .into_iter()
            .zip(candidates.iter().flatten())
            .for_each(|(figure, candidate)| self.offer(figure, candidate));
        Ok(())
    }

    fn scan(&mut self, catalogue: &Connection, selection: Option<&Selection>) -> Result<(), Error> {
        let mut all = catalogue.prepare_cached(&self.select())?;
        let mut rows = all.query([])?;
        while let Some(row) = rows.next()? {
            let serial = row.get(0)?;
            if selection.is_none_or(|selection| selection.serials.has(serial)) {
                self.take(row)?;
            }
        }
        self.flush()
    }

    /// Like [`Self::scan`], for the figures that are best when they are embedded in int8.
    fn sift(&mut self, catalogue: &Connection, selection: Option<&Selection>) -> Result<(), Error> {
        let ranking = Ranking::new(WIDE.max(self.ranking.count.saturating_mul(4)));
        if last_serial(catalogue)? as usize <= ranking.count {
            return self.scan(catalogue, selection);
        }
        let embedder = &describe::custom(catalogue)?.rough_embedder()?;
        let mut rough = Judge { embedder, ranking, waiting: Vec::new(), ..*self };
        rough.scan(catalogue, selection)?;
        let mut one = catalogue.prepare_cached(&format!("{} WHERE figure = ?", self.select()))?;
        for (_, figure, _) in rough.ranking.best {
            one.query([figure])?.next()?.map(|row| self.take(row)).transpose()?;
        }
        self.flush()
    }

    /// Returns how many of them the catalogue still has. `seen` knows that of those taken before.
    fn look_up(
        &mut self,
        catalogue: &Connection,
        found: &[Found],
        seen: &mut HashMap<i64, bool>,
    ) -> Result<usize, Error> {
        let mut one = catalogue.prepare_cached(&format!("{} WHERE serial = ?", self.select()))?;
        for Found { key, .. } in found {
            if let Entry::Vacant(unseen) = seen.entry(*key) {
                let taken = one.query([key])?.next()?.map(|row| self.take(row)).transpose()?;
                unseen.insert(taken.is_some());
            }
        }
        Ok(found.iter().filter(|found| seen[&found.key]).count())
    }
}

impl Collection {
    /// The `count` figures posed most like `pose` or its mirror image, best first. Figures that
    /// show too little of the part are left out.
    pub fn search(&self, pose: &Pose, part: Part, count: usize) -> Result<Vec<Hit>, Error> {
        self.find(&Search::like(*pose, part), count)
    }

    /// Like [`Self::search`] with a figure's own pose, without that figure.
    pub fn similar(&self, figure: FigureId, part: Part, count: usize) -> Result<Vec<Hit>, Error> {
        self.find(&Search::like(figure, part), count)
    }

    /// What a search lists after so many: by [`Self::find`] if it has examples, else by
    /// [`Self::search_posture`] if its filter has a posture and no order of its own, and else the
    /// figures that pass, in the order of [`Self::export`] and at distance 0.
    pub fn list(&self, search: &Search, skipped: usize, count: usize) -> Result<Vec<Hit>, Error> {
        let (mut filter, end) = (search.filter.clone(), skipped.saturating_add(count));
        let hits = if !(search.like.is_empty() && search.unlike.is_empty()) {
            self.find(search, end)?
        } else if !filter.postures.is_empty() && filter.figures.is_none() {
            self.search_posture(&filter.postures.remove(0), &filter, end)?
        } else {
            return self.snapshot(|catalogue| {
                let likeness = Likeness { distance: 0.0, mirrored: false };
                let ids = self.chosen(catalogue, &filter, end)?.into_iter().skip(skipped);
                ids.map(|id| Ok(Hit { found: figure(catalogue, id)?, likeness })).collect()
            });
        };
        Ok(hits.into_iter().skip(skipped).collect())
    }

    /// The `count` best figures, best first.
    pub fn find(&self, search: &Search, count: usize) -> Result<Vec<Hit>, Error> {
        if search.like.len() + search.unlike.len() > MAX_EXAMPLES {
            return Err(Error::TooManyExamples);
        }
        // One snapshot, so that no hit vanishes between being ranked and being read.
        self.snapshot(|catalogue| {
            let (embedder, mut left_out) = (&self.describer(catalogue)?.embedder, HashSet::new());
            let mut poses = |examples: &[Example]| -> Result<Vec<Pose>, Error> {
                examples
                    .iter()
                    .map(|example| pose_of(catalogue, example, search, &mut left_out))
                    .collect()
            };
            let query = &Query::new(
                embedder,
                &poses(&search.like)?,
                &poses(&search.unlike)?,
                search.comparison,
            )?;
            let selection = self.selection(catalogue, &search.filter)?;
            let mut judge = Judge {
                query,
                embedder,
                left_out: &left_out,
                ranking: Ranking::new(count),
                waiting: Vec::new(),
            };
            // The index knows only the blend, and nothing of chosen joints.
            if query.embeds_anew() && !search.exact {
                judge.sift(catalogue, selection.as_deref())?;
            } else if search.exact || query.comparison.method != Method::Blend {
                judge.scan(catalogue, selection.as_deref())?;
            } else {
                self.shortlist(catalogue, &mut judge, selection.as_deref())?;
            }
            judge.ranking.hits(catalogue)
        })
    }

    /// Has the judge see the index's nearest, and more of them until enough are in the catalogue.
    fn shortlist(
        &self,
        catalogue: &Connection,
        judge: &mut Judge,
        selection: Option<&Selection>,
    ) -> Result<(), Error> {
        let (query, count) = (judge.query, judge.ranking.count.min(u32::MAX as usize));
        // More than are asked for, since the index's numbers are rounded.
        let spare = if query.is_plain() { count / 2 + 10 } else { WIDE.max(2 * count) };
        let (wanted, mut seen) = (count + judge.left_out.len() + spare, HashMap::new());
        self.with_searchable(catalogue, query.comparison.part, |searchable| {
            let (probes, remoteness) = (query.probes(), |vector: &Vector| query.remoteness(vector));
            let mut near = Near { remoteness: Some(&remoteness), ..Near::new(&probes, wanted) };
            loop {
                let found = searchable.nearest(near, selection);
                let present = judge.look_up(catalogue, &found, &mut seen)?;
                if found.len() < near.count || present >= wanted - spare / 2 {
                    return Ok(());
                }
                near.count *= 3;
            }
        })
    }
}

/// An example's pose. The figures that it keeps out of the results go into `left_out`.
fn pose_of(
    catalogue: &Connection,
    example: &Example,
    search: &Search,
    left_out: &mut HashSet<FigureId>,
) -> Result<Pose, Error> {
    let stored = match example {
        Example::Pose(pose) => return Ok(**pose),
        Example::Figure(id) => figure(catalogue, *id)?,
    };
    left_out.insert(stored.id);
    if search.other_images || search.other_artworks {
        let sql = "SELECT id FROM figures WHERE image IN (
            SELECT ?1 UNION SELECT image FROM captions WHERE ?2 AND artwork = (SELECT artwork FROM captions WHERE image = ?1))";
        left_out.extend(select(catalogue, sql, (stored.image, search.other_artworks), |row| {
            row.get::<_, FigureId>(0)
        })?);
    }
    Ok(stored.figure.pose)
}
