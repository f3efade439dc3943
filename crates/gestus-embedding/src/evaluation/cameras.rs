//! Hit@k: a pose seen by one camera is looked for among the poses that another one saw.

use gestus_pose::{Part, Pose};
use gestus_vision::workers;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::Serialize;

use super::{mean, ranking};
use crate::{
    Comparison, Embedder, Method, Query, QueryError,
    body::{Body, Camera, SAME_POSE},
};

/// Bodies nearer than this are duplicates, as in Pr-VIPE.
pub const DUPLICATE: f32 = 0.02;

/// The k of each Hit@k.
pub const RANKS: [usize; 4] = [1, 5, 10, 20];

/// Each pose is seen this often, and each view is looked for among the next.
const VIEWS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Hits {
    pub method: Method,
    /// For each of [`RANKS`], the share of queries with the same pose among so many results.
    pub hits: [f32; RANKS.len()],
}

/// The bodies without those that are within `distance` of an earlier one that stays.
pub fn without_duplicates(bodies: &[Body], distance: f32) -> Vec<Body> {
    let joints = Part::Whole.joints();
    let places: Vec<usize> = (0..bodies.len()).collect();
    let twins = workers::map(&places, |&at| -> Vec<usize> {
        (0..at)
            .filter(|&earlier| bodies[earlier].distance(&bodies[at], joints) < distance)
            .collect()
    });
    let mut stays: Vec<bool> = Vec::new();
    for twins in twins {
        stays.push(!twins.iter().any(|&twin| stays[twin]));
    }
    bodies.iter().zip(stays).filter(|&(_, stays)| stays).map(|(body, _)| *body).collect()
}

/// Every view of every body has its own [`Camera::any`]. A mirror image is another pose here.
pub fn hits(
    embedder: &Embedder,
    bodies: &[Body],
    part: Part,
    method: Method,
) -> Result<Hits, QueryError> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut view = |_| bodies.iter().map(|body| Camera::any(&mut random).project(body)).collect();
    let views: [Vec<Pose>; VIEWS] = std::array::from_fn(&mut view);
    let comparison = Comparison { method, mirror: false, ..part.into() };
    let mut first_hits: Vec<Option<usize>> = Vec::new();
    for (asked, known) in views.iter().zip(views.iter().cycle().skip(1)) {
        let candidates =
            Query::new(embedder, &known[..1], &[], comparison)?.candidates(embedder, known)?;
        let queries: Vec<(&Pose, &Body)> = asked.iter().zip(bodies).collect();
        first_hits.extend(workers::map(&queries, |&(pose, body)| {
            let query = Query::new(embedder, &[*pose], &[], comparison).ok()?;
            let found = ranking(&query, &candidates, RANKS[RANKS.len() - 1], |_| true);
            found.iter().position(|&at| body.distance(&bodies[at], part.joints()) <= SAME_POSE)
        }));
    }
    let share = |k| mean(first_hits.iter().map(|rank| rank.is_some_and(|rank| rank < k).into()));
    Ok(Hits { method, hits: RANKS.map(share) })
}
