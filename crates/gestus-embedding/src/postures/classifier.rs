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

/// A posture that a figure was given.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Label {
    pub part: Part,
    /// An Iconclass notation, or the name of a user's own posture.
    pub posture: String,
    /// The cosine similarity to the posture's nearest support pose.
    pub confidence: f32,
}

/// One posture of one part, as unit vectors.
#[derive(Clone, Debug)]
pub struct Prototype {
    pub part: Part,
    pub posture: String,
    directions: Vec<Vector>,
    handicap: f32,
}

/// Names the postures of embedded figures.
pub struct Classifier {
    support: Support,
    /// In the file's order.
    prototypes: Vec<Prototype>,
    blend: Blend,
}

/// The unit vector of the embeddings' mean.
fn direction<'a>(
    blend: &Blend,
    part: Part,
    embeddings: impl IntoIterator<Item = &'a Embedding>,
) -> Vector {
    let mut total = [0.0; VECTOR];
    for embedding in embeddings {
        // How sure an embedding is tells nothing of its posture.
        let vector = blend.vector(&Embedding { deviation: Default::default(), ..*embedding }, part);
        total = array::from_fn(|at| total[at] + vector[at]);
    }
    let length = sum::<VECTOR>(|at| total[at].powi(2)).sqrt().max(f32::MIN_POSITIVE);
    total.map(|number| number / length)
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
        let embeddings =
            embedder.embed_as(&examples.iter().flat_map(both).collect::<Vec<_>>(), part)?;
        let directions =
            embeddings.iter().flatten().map(|one| direction(&embedder.blend, part, [one]));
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
        let embeddings = embedder.embed_as(&poses, part)?;
        let mean =
            |views: &[Option<Embedding>]| direction(&embedder.blend, part, views.iter().flatten());
        Ok(Self {
            part,
            posture: notation.into(),
            directions: embeddings.chunks(AZIMUTHS.len()).map(mean).collect(),
            handicap: if support.weak.iter().any(|weak| weak == notation) {
                support.handicap
            } else {
                0.0
            },
        })
    }

    fn similarity(&self, figure: &Vector) -> f32 {
        let cosines = self.directions.iter().map(|own| sum::<VECTOR>(|at| own[at] * figure[at]));
        cosines.fold(-1.0, f32::max).min(1.0) - self.handicap
    }

    /// The label, if the figure comes as near as `threshold`.
    pub fn label(&self, blend: &Blend, embedded: &Embedded, threshold: f32) -> Option<Label> {
        let confidence =
            self.similarity(&direction(blend, self.part, [embedded[self.part as usize].as_ref()?]));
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
        for (part, embedding) in Part::ALL.into_iter().zip(embedded) {
            let Some(embedding) = embedding.as_ref().filter(|_| can_be_named(pose, part)) else {
                continue;
            };
            let figure = direction(&self.blend, part, [embedding]);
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
