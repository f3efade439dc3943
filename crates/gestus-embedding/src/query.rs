//! What a search looks for, and how near a pose comes to it.

use std::array;

use gestus_neighbours::squared_distance;
use gestus_pose::{
    Affine, Descriptor, InvalidPose,
    Joint::{self, *},
    Likeness, Pose, TooFewJoints,
};

use crate::{
    Blend, Comparison, Embedder, Embedding, Link, Method, Vector, Viewpoint,
    body::JOINTS,
    input::{Selection, input},
};

/// The ways in which left and right legs get mixed up, the first being none.
const SWAPS: [&[Joint]; 3] = [&[], &[LeftKnee, LeftAnkle], &[LeftHip, LeftKnee, LeftAnkle]];

/// Legs are more often right than swapped, so a swapped variant's distances are this much longer.
const SWAPPED: f32 = 1.3;

/// How much the directions in the picture count when the viewpoint must be the same.
const SAME_VIEW: f32 = 1.5;

/// The twin of a negative example is `1 + REPULSION` times further than it would be.
const REPULSION: f32 = 4.0;

/// Why there can be no ranking.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    TooFewJoints(#[from] TooFewJoints),
    #[error(transparent)]
    Invalid(#[from] InvalidPose),
    #[error("a search needs an example of what to find")]
    NoExample,
    #[error("choose at least three joints besides eyes and ears")]
    TooFewChosen,
    #[error(transparent)]
    Network(#[from] gestus_vision::Error),
}

/// An embedding with what the blend makes of it.
#[derive(Clone, Copy)]
struct Point {
    embedding: Embedding,
    vector: Vector,
    remoteness: f32,
}

/// An example as it is, or mirrored, or with its legs swapped.
struct Variant {
    mirrored: bool,
    swapped: bool,
    embedded: Option<Point>,
    /// Where the directions in the picture count.
    directions: Option<gestus_pose::Query>,
}

/// Examples to find and examples to avoid, prepared for comparing with many poses.
pub struct Query {
    pub comparison: Comparison,
    /// The joints that count as they are, and in the mirror.
    selections: [Selection; 2],
    like: Vec<Vec<Variant>>,
    unlike: Vec<Vec<Variant>>,
    link: Link,
    blend: Blend,
}

/// A pose as a query compares it.
pub struct Candidate {
    /// For [`Query::selections`].
    embedded: [Option<Point>; 2],
    descriptor: Option<Descriptor>,
}

impl Query {
    pub fn new(
        embedder: &Embedder,
        like: &[Pose],
        unlike: &[Pose],
        mut comparison: Comparison,
    ) -> Result<Self, QueryError> {
        let own = comparison.joints.map_or(comparison.part.into(), Selection::of_joints);
        if like.is_empty() {
            return Err(QueryError::NoExample);
        } else if comparison.method != Method::Descriptor
            && JOINTS.iter().filter(|&&j| own.joints.has(j)).count() < 3
        {
            return Err(QueryError::TooFewChosen);
        }
        comparison.part = own.part;
        let selections = [own, Selection { joints: own.joints.opposite(), ..own }];
        let (link, blend) = (embedder.link, embedder.blend);
        let mut query =
            Self { comparison, selections, like: Vec::new(), unlike: Vec::new(), link, blend };
        let prepare = |poses: &[Pose]| -> Result<_, QueryError> {
            poses.iter().map(|pose| query.variants(embedder, pose)).collect()
        };
        (query.like, query.unlike) = (prepare(like)?, prepare(unlike)?);
        Ok(query)
    }

    /// Whether a pose's directions in the picture count.
    pub fn reads_directions(&self) -> bool {
        self.comparison.method == Method::Descriptor || self.comparison.viewpoint == Viewpoint::Same
    }

    /// Whether candidates must be [embedded anew](Self::candidates), since joints were chosen.
    pub fn embeds_anew(&self) -> bool {
        self.comparison.method != Method::Descriptor
            && self.selections[0] != self.comparison.part.into()
    }

    fn variants(&self, embedder: &Embedder, pose: &Pose) -> Result<Vec<Variant>, QueryError> {
        let Comparison { part, method, mirror, .. } = self.comparison;
        let embeds = method != Method::Descriptor;
        pose.check_finite()?;
        if embeds {
            input(pose, self.selections[0])?;
        }
        let directions = |pose: &Pose, selection: Selection| {
            self.reads_directions()
                .then(|| gestus_pose::Query::new(&pose.only(selection.joints), part))
        };
        directions(pose, self.selections[0]).transpose()?;

        // Only legs that both count can have been mixed up.
        let counts = |joint| self.selections.iter().all(|selection| selection.joints.has(joint));
        let swaps = SWAPS.iter().filter(|swap| {
            swap.first().is_none_or(|&first| method == Method::Blend && counts(first))
        });
        let sides = [*pose, pose.transformed(&Affine::scale(-1.0, 1.0))];
        let sides =
            sides.iter().zip(self.selections).zip([false, true]).take(1 + usize::from(mirror));
        let mut poses = Vec::new();
        for swap in swaps {
            for ((pose, selection), mirrored) in sides.clone() {
                poses.push((pose.swapped(swap), selection, mirrored, !swap.is_empty()));
            }
        }
        let embedded =
            poses.iter().filter(|_| embeds).map(|(pose, selection, ..)| (pose, *selection));
        let mut embeddings = embedder.embed(embedded)?.into_iter();
        let variant = |&(pose, selection, mirrored, swapped): &(Pose, Selection, bool, bool)| {
            let embedded = embeddings.next().flatten().map(|embedding| self.point(embedding));
            let directions = directions(&pose, selection).transpose().ok()?;
            (embedded.is_some() == embeds).then_some(Variant {
                mirrored,
                swapped,
                embedded,
                directions,
            })
        };
        Ok(poses.iter().filter_map(variant).collect())
    }

    fn point(&self, embedding: Embedding) -> Point {
        let vector = self.blend.vector(&embedding, self.comparison.part);
        Point { embedding, vector, remoteness: self.remoteness(&vector) }
    }

    /// The factor on the distance to a figure with this vector.
    pub fn remoteness(&self, vector: &Vector) -> f32 {
        self.blend.remoteness(vector, self.comparison.part)
    }

    /// A candidate from what is stored of it: its embedding of the part, and its pose where the
    /// query [reads that](Self::reads_directions).
    pub fn candidate(&self, embedding: Option<Embedding>, pose: Option<&Pose>) -> Candidate {
        let descriptor = pose.filter(|_| self.reads_directions()).map(Descriptor::new);
        Candidate { embedded: [embedding.map(|embedding| self.point(embedding)); 2], descriptor }
    }

    /// Candidates from their poses alone.
    pub fn candidates(
        &self,
        embedder: &Embedder,
        poses: &[Pose],
    ) -> Result<Vec<Candidate>, gestus_vision::Error> {
        let [own, opposite] = self.selections;
        let embeddings = embedder.embed_as(poses, own)?.into_iter();
        let mut candidates: Vec<_> = embeddings
            .zip(poses)
            .map(|(embedding, pose)| self.candidate(embedding, Some(pose)))
            .collect();
        if self.comparison.mirror && own != opposite {
            for (candidate, embedding) in
                candidates.iter_mut().zip(embedder.embed_as(poses, opposite)?)
            {
                candidate.embedded[1] = embedding.map(|embedding| self.point(embedding));
            }
        }
        Ok(candidates)
    }

    fn distance(&self, variant: &Variant, candidate: &Candidate) -> Option<f32> {
        let in_picture = match &variant.directions {
            Some(directions) => directions.distance(candidate.descriptor.as_ref()?)?,
            None => 0.0,
        };
        let Some(Point { embedding, vector, .. }) = &variant.embedded else {
            return Some(in_picture);
        };
        let Point { embedding: other, vector: other_vector, remoteness } =
            candidate.embedded[usize::from(variant.mirrored)].as_ref()?;
        let squared = match self.comparison.method {
            Method::Probability => embedding.match_probability(other, self.link).ln().powi(2),
            Method::Cosine => embedding.cosine_distance(other).powi(2),
            _ => remoteness.powi(2) * squared_distance(vector, other_vector),
        };
        let factor = if variant.swapped { SWAPPED } else { 1.0 };
        Some(factor * (squared + (SAME_VIEW * in_picture).powi(2)).sqrt())
    }

    fn nearest(&self, variants: &[Variant], candidate: &Candidate) -> Option<Likeness> {
        let likeness = |variant: &Variant| {
            Some(Likeness {
                distance: self.distance(variant, candidate)?,
                mirrored: variant.mirrored,
            })
        };
        variants.iter().filter_map(likeness).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The root mean square distance from the examples, lengthened near a negative one; `None`
    /// if the candidate shows too little. `mirrored` is that of the first example.
    pub fn compare(&self, candidate: &Candidate) -> Option<Likeness> {
        let mut likeness = self.nearest(&self.like[0], candidate)?;
        if self.like.len() > 1 {
            let squares =
                self.like.iter().map(|like| Some(self.nearest(like, candidate)?.distance.powi(2)));
            likeness.distance = (squares.sum::<Option<f32>>()? / self.like.len() as f32).sqrt();
        }
        let avoided = self.unlike.iter().filter_map(|unlike| self.nearest(unlike, candidate));
        if let Some(avoided) = avoided.map(|likeness| likeness.distance).reduce(f32::min) {
            let share = likeness.distance / (likeness.distance + avoided).max(f32::MIN_POSITIVE);
            likeness.distance *= 1.0 + REPULSION * share * share;
        }
        Some(likeness)
    }

    /// Whether the distance is that from the nearest of [`Self::probes`], and nothing more than a
    /// figure's [remoteness](Self::remoteness).
    pub fn is_plain(&self) -> bool {
        let Comparison { part, joints, .. } = self.comparison;
        self.comparison == Comparison { joints, mirror: self.comparison.mirror, ..part.into() }
            && !self.embeds_anew()
            && self.like.len() + self.unlike.len() == 1
    }

    /// The vectors near which an index should look: each variant of the first example, averaged
    /// with the nearest variants of the others. Each has the factor on its distances.
    pub fn probes(&self) -> Vec<(Vector, f32)> {
        fn vectors(variants: &[Variant], swapped: bool) -> impl Iterator<Item = &Vector> {
            variants
                .iter()
                .filter(move |variant| variant.swapped == swapped)
                .filter_map(|variant| Some(&variant.embedded.as_ref()?.vector))
        }
        let probe = |first: &Vector| {
            let from_first = |a: &&Vector, b: &&Vector| {
                squared_distance(a, first).total_cmp(&squared_distance(b, first))
            };
            let nearest: Vec<_> = self.like[1..]
                .iter()
                .filter_map(|like| vectors(like, false).min_by(from_first))
                .chain([first])
                .collect();
            array::from_fn(|at| {
                nearest.iter().map(|vector| vector[at]).sum::<f32>() / nearest.len() as f32
            })
        };
        let with_factor = |(swapped, factor)| {
            vectors(&self.like[0], swapped).map(move |first| (probe(first), factor))
        };
        [(false, 1.0), (true, SWAPPED)].into_iter().flat_map(with_factor).collect()
    }
}
