//! Reading a predicted set (Springstein et al., section 3.1): a fixed number of queries, each with
//! the chances of its classes and a place as a share of the view.

use gestus_pose::{Joint, Keypoint, Point, Pose, Rect, Visibility};

use crate::{
    Detection,
    detector::{self, sigmoid},
    network::Matrix,
    view::View,
};

/// A joint is reported from this confidence.
pub(crate) const PRESENT: f32 = 0.3;

/// One query's prediction.
pub struct Guess {
    /// "Nothing" comes last.
    pub chances: Vec<f32>,
    /// A box's centre, width and height, or a point.
    pub place: Vec<f32>,
}

pub(crate) fn softmax(logits: &[f32]) -> Vec<f32> {
    gestus_kernels::float::softmax(Matrix { columns: logits.len(), values: logits.into() }).values
}

/// `output` has a row per query: the classes' logits, and then so many of its place.
pub fn guesses(output: &Matrix, coordinates: usize) -> Vec<Guess> {
    let guess = |row: &[f32]| {
        let (classes, place) = row.split_at(row.len() - coordinates);
        Guess { chances: softmax(classes), place: place.iter().copied().map(sigmoid).collect() }
    };
    output.rows().map(guess).collect()
}

/// The pairs of an item and a query that cost least in all (equation 1). There are none if a cost
/// is not a number.
pub fn assign(
    items: usize,
    queries: usize,
    cost: impl Fn(usize, usize) -> f32,
) -> Vec<(usize, usize)> {
    let costs: Vec<f64> =
        (0..items * queries).map(|at| cost(at / queries, at % queries).into()).collect();
    let (items, queries) = lsap::solve(items, queries, &costs, false).unwrap_or_default();
    items.into_iter().zip(queries).collect()
}

/// Each is a score with a centre, a width and a height, as shares of the view.
pub(crate) fn best_first<'a>(
    found: impl Iterator<Item = (f32, &'a [f32])>,
    view: &View,
    min_score: f32,
) -> Vec<Detection> {
    let Rect { width, height, .. } = view.frame();
    let found = found.filter(|&(score, _)| score >= min_score).map(|(score, place)| {
        let centre = Point::new(place[0] * width, place[1] * height);
        Detection { bbox: Rect::around(centre, place[2] * width, place[3] * height), score }
    });
    let mut found = detector::in_picture(found, view);
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

/// The figures with at least this score in pixels of the picture, best first. As in DETR, a query
/// stands for its likeliest class besides "nothing".
pub fn detections(output: &Matrix, view: &View, min_score: f32) -> Vec<Detection> {
    let is_figure = |Guess { chances, .. }: &&Guess| {
        chances[1..chances.len() - 1].iter().all(|&other| other <= chances[0])
    };
    let guesses = guesses(output, 4);
    best_first(
        guesses.iter().filter(is_figure).map(|guess| (guess.chances[0], &*guess.place)),
        view,
        min_score,
    )
}

/// From each joint's place as a share of the view, and its confidence.
pub(crate) fn pose_of(joints: [([f32; 2], f32); Joint::COUNT], view: &View, least: f32) -> Pose {
    let Rect { width, height, .. } = view.frame();
    let in_view = joints.map(|([x, y], confidence)| Keypoint {
        point: Point::new(x * width, y * height),
        visibility: if confidence >= least { Visibility::Visible } else { Visibility::Absent },
        confidence,
    });
    Pose(in_view).transformed(&view.from_picture.inverse()).within(&view.bounds)
}

/// In pixels of the picture. Each joint gets a query of its own, by the second matching (equation 8).
pub fn pose(output: &Matrix, view: &View) -> Pose {
    let (guesses, mut joints) = (guesses(output, 2), [([0.5; 2], 0.0); Joint::COUNT]);
    for (joint, query) in
        assign(Joint::COUNT, guesses.len(), |joint, query| -guesses[query].chances[joint])
    {
        let Guess { chances, place } = &guesses[query];
        joints[joint] = ([place[0], place[1]], chances[joint]);
    }
    pose_of(joints, view, PRESENT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_joints_never_share_a_query_and_nothing_counts_against_a_joint() {
        // The first query is the best for nose and left eye, and the second only for the nose.
        let mut output = Matrix::zeros([20, Joint::COUNT + 3]);
        output.rows_mut().for_each(|row| row[Joint::COUNT] = 9.0);
        for (row, (nose, eye, nothing, x)) in
            output.rows_mut().zip([(0.55_f32, 0.4, 0.05, 1.0), (0.45, 0.05, 0.5, -1.0)])
        {
            row.fill(-30.0);
            [row[0], row[1], row[Joint::COUNT]] = [nose, eye, nothing].map(f32::ln);
            row[Joint::COUNT + 1..].copy_from_slice(&[x, 0.0]);
        }
        let bounds = Rect::of_size(100, 200);
        let pose = pose(&output, &View::sized(&bounds, [50.0, 100.0], 1, bounds));
        let found = [Joint::Nose, Joint::LeftEye]
            .map(|joint| (pose[joint].point.x.round(), (100.0 * pose[joint].confidence).round()));
        assert_eq!((found, pose.points().count()), ([(27.0, 45.0), (73.0, 40.0)], 2));
    }
}
