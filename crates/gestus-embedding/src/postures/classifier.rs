//! One-shot classification: a part gets the notation of the support pose nearest in cosine.

use std::array;

use gestus_pose::{Affine, Joint, Part, Pose};
use gestus_vision::{Error, workers};
use serde::Serialize;

use super::support::{Entry, Support, implied, part_of};
use crate::{
    Blend, Embedded, Embedder, Embedding, VECTOR, Vector,
    body::{Body, Camera},
    embedding::sum,
};

/// A support pose is the mean of its views from these sides.
const AZIMUTHS: [f32; 6] = [-110.0, -65.0, -25.0, 25.0, 65.0, 110.0];

/// The share of the legs' own embedding in the whole body's similarity.
const LEGS: f32 = 0.35;

/// A posture that a figure was given.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Label {
    pub part: Part,
    /// An Iconclass notation, or the name of a user's own posture.
    pub posture: String,
    /// The cosine similarity to the posture's nearest support pose, less its handicap.
    pub confidence: f32,
}

/// A part as unit vectors. The whole body's embedding is mostly about the arms and its postures
/// are not, so it has that of the legs beside it where they show.
#[derive(Clone, Debug)]
struct Direction {
    own: Vector,
    legs: Option<Vector>,
}

/// One posture of one part.
#[derive(Clone, Debug)]
pub struct Prototype {
    pub part: Part,
    pub posture: String,
    directions: Vec<Direction>,
    handicap: f32,
}

/// Names the postures of embedded figures.
pub struct Classifier {
    support: Support,
    /// In the file's order.
    prototypes: Vec<Prototype>,
    blend: Blend,
}

/// The unit vector of the mean of those views that have the part.
fn unit(blend: &Blend, part: Part, views: &[Embedded]) -> Option<Vector> {
    // How sure an embedding is tells nothing of its posture.
    let vector =
        |embedding| blend.vector(&Embedding { deviation: Default::default(), ..embedding }, part);
    let vectors = views.iter().filter_map(|view| view[part as usize]).map(vector);
    let total = vectors.reduce(|total, vector| array::from_fn(|at| total[at] + vector[at]))?;
    let length = sum::<VECTOR>(|at| total[at].powi(2)).sqrt().max(f32::MIN_POSITIVE);
    Some(total.map(|number| number / length))
}

impl Direction {
    fn of(blend: &Blend, part: Part, views: &[Embedded]) -> Option<Self> {
        let legs = (part == Part::Whole).then(|| unit(blend, Part::Lower, views)).flatten();
        Some(Self { own: unit(blend, part, views)?, legs })
    }

    fn cosine(&self, other: &Self) -> f32 {
        let dot = |a: &Vector, b: &Vector| sum::<VECTOR>(|at| a[at] * b[at]);
        let own = dot(&self.own, &other.own);
        self.legs
            .as_ref()
            .zip(other.legs.as_ref())
            .map_or(own, |(a, b)| (1.0 - LEGS) * own + LEGS * dot(a, b))
    }
}

/// The embeddings that the part's [`Direction`] needs.
fn embed(embedder: &Embedder, poses: &[Pose], part: Part) -> Result<Vec<Embedded>, Error> {
    let mut all = vec![[None; 3]; poses.len()];
    for part in [part].into_iter().chain((part == Part::Whole).then_some(Part::Lower)) {
        all.iter_mut()
            .zip(embedder.embed_as(poses, part)?)
            .for_each(|(parts, one)| parts[part as usize] = one);
    }
    Ok(all)
}

/// Whether the pose has the joints on which the part's notations turn.
fn can_be_named(pose: &Pose, part: Part) -> bool {
    let has = |left: Joint| pose[left].present().or(pose[left.opposite()].present()).is_some();
    match part {
        Part::Whole => has(Joint::LeftShoulder) && has(Joint::LeftHip),
        Part::Upper => has(Joint::LeftWrist),
        Part::Lower => has(Joint::LeftAnkle),
    }
}

impl Prototype {
    /// A posture from example poses and their mirror images. Those that show too little of the
    /// part are passed over.
    pub fn of_examples(
        embedder: &Embedder,
        posture: String,
        part: Part,
        examples: &[Pose],
    ) -> Result<Self, Error> {
        let both = |pose: &Pose| [*pose, pose.transformed(&Affine::scale(-1.0, 1.0))];
        let embedded = embed(embedder, &examples.iter().flat_map(both).collect::<Vec<_>>(), part)?;
        let directions =
            embedded.chunks(1).filter_map(|one| Direction::of(&embedder.blend, part, one));
        Ok(Self { part, posture, directions: directions.collect(), handicap: 0.0 })
    }

    fn of_entry(
        embedder: &Embedder,
        support: &Support,
        entry: &Entry,
        notation: &str,
    ) -> Result<Self, Error> {
        let (part, mut bodies) = (part_of(notation), support.bodies(entry));
        if part == Part::Lower {
            bodies.truncate(1);
        }
        let views = |body: Body| AZIMUTHS.map(|azimuth| Camera::at(azimuth).project(&body));
        let poses: Vec<Pose> =
            bodies.iter().flat_map(|body| [*body, body.mirrored()]).flat_map(views).collect();
        let embedded = embed(embedder, &poses, part)?;
        let mean = |views| Direction::of(&embedder.blend, part, views);
        Ok(Self {
            part,
            posture: notation.into(),
            directions: embedded.chunks(AZIMUTHS.len()).filter_map(mean).collect(),
            handicap: support.handicap.get(notation).copied().unwrap_or_default(),
        })
    }

    fn similarity(&self, figure: &Direction) -> f32 {
        let cosines = self.directions.iter().map(|own| own.cosine(figure));
        cosines.fold(-1.0, f32::max).min(1.0) - self.handicap
    }

    /// The label, if the figure comes as near as `threshold`.
    pub fn label(&self, blend: &Blend, embedded: &Embedded, threshold: f32) -> Option<Label> {
        let confidence = self.similarity(&Direction::of(blend, self.part, &[*embedded])?);
        (confidence >= threshold).then(|| Label {
            part: self.part,
            posture: self.posture.clone(),
            confidence,
        })
    }
}

impl Classifier {
    pub fn new(embedder: &Embedder, support: Support) -> Result<Self, Error> {
        let named: Vec<(&Entry, &String)> = support
            .pose
            .iter()
            .flat_map(|entry| entry.notations.iter().map(move |n| (entry, n)))
            .collect();
        let prototypes =
            workers::map(&named, |(entry, n)| Prototype::of_entry(embedder, &support, entry, n));
        let prototypes = prototypes.into_iter().collect::<Result<_, _>>()?;
        Ok(Self { support, prototypes, blend: embedder.blend })
    }

    /// The notations of the whole, upper and lower body in turn, each part's best first. A part
    /// that is like no support pose gets none.
    pub fn classify(&self, pose: &Pose, embedded: &Embedded) -> Vec<Label> {
        let mut labels: Vec<Label> = Vec::new();
        for part in Part::ALL.into_iter().filter(|&part| can_be_named(pose, part)) {
            let Some(figure) = Direction::of(&self.blend, part, &[*embedded]) else { continue };
            let prototypes = self.prototypes.iter().filter(|prototype| prototype.part == part);
            let mut near: Vec<(f32, &str)> =
                prototypes.map(|p| (p.similarity(&figure), &*p.posture)).collect();
            let best = near.iter().map(|&(similarity, _)| similarity).fold(-1.0, f32::max);
            near.retain(|&(similarity, _)| {
                similarity >= self.support.threshold[&part].max(best - self.support.margin)
            });
            near.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (confidence, notation) in near {
                for posture in implied(notation) {
                    if !labels.iter().any(|label| label.posture == posture) {
                        labels.push(Label { part, posture, confidence });
                    }
                }
            }
        }
        labels
    }
}
