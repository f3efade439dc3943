//! Small cases, worked out from the paper's equations with a calculator.

use burn::tensor::Device;
use gestus_pose::{Joint, Rect};
use gestus_vision::view::View;

use super::*;
use crate::{
    recipe::Teacher,
    task::{Task, detector::Detecting, keypoints::Posing},
};

const BOUNDS: Rect = Rect::new(0.0, 0.0, 1000.0, 500.0);

/// The chances of some classes, and a place. "Nothing" has the rest.
type Query<'a> = (&'a [(usize, f32)], &'a [f32]);

fn output(classes: usize, queries: &[Query]) -> Matrix {
    let row = |&(given, place): &Query| {
        let mut chances = vec![1e-12; classes];
        given.iter().for_each(|&(class, chance)| chances[class] = chance);
        chances.push(1.0 - chances.iter().sum::<f32>());
        let place: Vec<f32> = place.iter().map(|share| (share / (1.0 - share)).ln()).collect();
        chances.into_iter().map(f32::ln).chain(place)
    };
    Matrix {
        columns: classes + 1 + queries[0].1.len(),
        values: queries.iter().flat_map(row).collect(),
    }
}

/// The teacher sees the picture as it is, and the student its mirror image.
fn check<T: Task>(teacher: Matrix, student: Matrix, expected: &[f32], tally: [usize; 2]) {
    let view = View::sized(&BOUNDS, [200.0, 100.0], 1, BOUNDS);
    let rules = Teacher { threshold: 0.9, background: 0.9, ..Teacher::default() };
    let labels = T::pseudo_set(&T::unlabelled(BOUNDS), &teacher, view, &rules);
    let targets = T::targets(&T::labels_in(&labels, &view.mirrored()), view.frame());
    let found = loss(vec![constant(student, &Device::flex())], &targets);
    assert_eq!([found.tally.positives, found.tally.negatives], tally);
    let terms: Vec<f32> = found.terms.into_iter().map(Tensor::into_scalar).collect();
    assert_eq!(terms.len(), expected.len());
    assert!(terms.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{terms:?}");
}

#[test]
fn equations_10_and_12_take_the_teachers_sure_boxes_and_the_students_sure_background() {
    let teacher =
        output(1, &[(&[(0, 0.95)], &[0.3, 0.5, 0.2, 0.4]), (&[(0, 0.85)], &[0.8, 0.5, 0.2, 0.4])]);
    let student = output(
        1,
        &[
            (&[(0, 0.05)], &[0.5, 0.2, 0.1, 0.1]),
            (&[(0, 0.6)], &[0.75, 0.6, 0.2, 0.4]),
            // It sees what the teacher was not sure of, and is left alone.
            (&[(0, 0.7)], &[0.2, 0.5, 0.2, 0.4]),
        ],
    );
    // Classes: -(ln 0.6 + 0.1 ln 0.95) / 1.2. Place: 5 (0.05 + 0.1).
    // The boxes share 0.045 of a union of 0.115 in a hull of 0.125: 2 (1 - 0.391304 + 0.08).
    check::<Detecting>(teacher, student, &[0.429962, 0.75, 1.377391], [1, 1]);
}

#[test]
fn equations_11_and_13_do_so_for_joints_whose_sides_the_mirror_swaps() {
    let [nose, left, right, knee] =
        [Joint::Nose, Joint::LeftWrist, Joint::RightWrist, Joint::LeftKnee]
            .map(|joint| joint as usize);
    let sure: [Query; 3] = [
        (&[(nose, 0.92)], &[0.5, 0.1]),
        (&[(left, 0.99)], &[0.8, 0.6]),
        (&[(knee, 0.89)], &[0.6, 0.9]),
    ];
    let teacher = output(Joint::COUNT, &sure);
    let student = output(
        Joint::COUNT,
        &[
            (&[(right, 0.5), (left, 0.3)], &[0.25, 0.6]),
            (&[(nose, 0.8)], &[0.5, 0.2]),
            (&[(knee, 0.02)], &[0.9, 0.9]),
            (&[(knee, 0.11)], &[0.4, 0.9]),
        ],
    );
    // Classes: -(ln 0.5 + ln 0.8 + 0.1 ln 0.98) / 2.2. Place: 5 (0.05 + 0.1) / 2.
    check::<Posing>(teacher, student, &[0.417414, 0.375], [2, 1]);
}

#[test]
fn a_teacher_that_is_sure_of_nothing_leaves_only_the_students_background() {
    let teacher = output(1, &[(&[(0, 0.5)], &[0.3, 0.5, 0.2, 0.4])]);
    let student = output(1, &[(&[(0, 0.08)], &[0.5; 4]), (&[(0, 0.2)], &[0.5; 4])]);
    // -0.1 ln 0.92 / 0.2
    check::<Detecting>(teacher, student, &[0.041691, 0.0, 0.0], [0, 1]);
}

#[test]
fn a_joint_that_the_labels_are_silent_on_is_not_taught_as_absent() {
    let student = output(Joint::COUNT, &[(&[(1, 0.7), (2, 0.1)], &[0.5; 2])]);
    let targets = Targets { coordinates: 2, unknown: vec![1], ..Targets::default() };
    let class: f32 =
        loss(vec![constant(student, &Device::flex())], &targets).terms.remove(0).into_scalar();
    assert!((class + 0.9_f32.ln()).abs() < 1e-5, "{class}");
}
