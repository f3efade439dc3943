//! Pseudo-labels and their losses, on outputs small enough to work out by hand.

use burn::tensor::{Device, Tensor};
use gestus_pose::{Joint, Point, Rect};
use gestus_vision::{
    keypoints::{CELL, FINENESS, outline::FIGURE},
    network::Matrix,
    view::{Grid, View},
};

use super::{Loss, Task, detector::Detecting, keypoints::Posing, outline};
use crate::{history::Tally, recipe::Teacher, tensors::constant};

const GRID: Grid = Grid { rows: 6, columns: 6 };

fn view() -> View {
    View::framing(&GRID.frame(), GRID, GRID.frame())
}

fn logit(chance: f32) -> f32 {
    (chance / (1.0 - chance)).ln()
}

fn tensors(outputs: &[Matrix]) -> Vec<Tensor<2>> {
    outputs.iter().map(|output| constant(output.clone(), &Device::flex())).collect()
}

/// Every patch proposes a box of 28 pixels around itself, with these scores or else 0.01.
fn detector_outputs(scores: &[(usize, f32)]) -> [Matrix; 1] {
    let row = |patch| {
        let score = scores.iter().find(|(at, _)| *at == patch).map_or(0.01, |(_, score)| *score);
        [logit(score)].into_iter().chain([0.25_f32.ln(); 4])
    };
    [Matrix { columns: 5, values: (0..GRID.cells()).flat_map(row).collect() }]
}

#[test]
fn boxes_come_from_a_sure_teacher_and_background_from_a_sure_student() {
    let teacher = detector_outputs(&[(7, 0.7), (28, 0.5)]);
    let subject = Detecting::unlabelled(GRID.frame());
    let labels = Detecting::pseudo_labels(&subject, &teacher, view(), &Teacher::default());
    assert!(
        labels.figures.len() == 1
            && labels.figures[0].iou(&Rect::new(7.0, 7.0, 28.0, 28.0)) > 0.999
    );

    let score_loss = |student: &[(usize, f32)]| {
        let Loss { terms, tally } =
            Detecting::loss(tensors(&detector_outputs(student)), &labels, GRID);
        (terms[0].clone().into_scalar::<f32>(), tally)
    };
    let (plain, tally) = score_loss(&[]);
    assert_eq!(tally, Tally { positives: 1, negatives: 35 });
    // The figure's one patch has the right box, so its target is 1 and its weight 1.
    assert!((plain + 0.01_f32.ln()).abs() < 1e-3, "{plain}");
    let (doubting, tally) = score_loss(&[(28, 0.5), (35, 0.11)]);
    assert_eq!(tally, Tally { positives: 1, negatives: 33 });
    assert!((doubting - plain).abs() < 1e-4);
    let focal = 0.75 * 0.09_f32.powi(2) * -0.91_f32.ln() / 6.0;
    assert!((score_loss(&[(35, 0.09)]).0 - plain - focal).abs() < 1e-5);
}

/// Every joint peaks at (20, 30), and is present with this chance.
fn keypoint_outputs(present: impl Fn(Joint) -> f32) -> [Matrix; 2] {
    let heat = |cell: Point| [-(cell.x - 20.0).hypot(cell.y - 30.0).powi(2) / 24.5; Joint::COUNT];
    let states = [Joint::ALL.map(|joint| logit(present(joint))), [-20.0; Joint::COUNT]].concat();
    [
        Matrix {
            columns: Joint::COUNT,
            values: GRID.finer(FINENESS).centres(CELL).flat_map(heat).collect(),
        },
        Matrix { columns: 2 * Joint::COUNT, values: states.repeat(GRID.cells()) },
    ]
}

#[test]
fn joints_come_from_a_sure_teacher_and_absence_from_a_sure_student_in_a_mirror() {
    let teacher = keypoint_outputs(|joint| if joint == Joint::LeftWrist { 0.9 } else { 0.55 });
    let subject = Posing::unlabelled(GRID.frame());
    let labels = Posing::pseudo_labels(&subject, &teacher, view(), &Teacher::default());
    let mirrored = Posing::labels_in(&labels, &view().mirrored());
    let wrist = mirrored.pose[Joint::RightWrist].present().unwrap();
    assert!((wrist.x - 64.0).hypot(wrist.y - 30.0) < 0.1 && mirrored.pose.points().count() == 1);

    let student = keypoint_outputs(|joint| match joint {
        Joint::RightWrist | Joint::Nose => 0.05,
        _ => 0.2,
    });
    let Loss { terms, tally } = Posing::loss(tensors(&student), &mirrored, GRID);
    assert_eq!(tally, Tally { positives: 1, negatives: 1 });
    let expected = -(0.05_f32.ln() + 0.95_f32.ln()) / 12.0;
    assert!((terms[1].clone().into_scalar::<f32>() - expected).abs() < 1e-4);
}

#[test]
fn the_outline_that_inference_would_read_as_right_costs_nothing() {
    let edges = [12.0, 20.0, 60.0, 71.0];
    let rows = GRID.centres(14.0).flat_map(|centre| {
        let logit = move |column: usize| {
            let (edge, line) = (column / FINENESS, column % FINENESS);
            let place = [centre.x, centre.y][edge % 2] + (line as f32 - 1.5) * CELL;
            -((place - edges[edge]) / 2.5).powi(2) / 2.0
        };
        (0..FIGURE).map(logit).chain([20.0])
    });
    let output = tensors(&[Matrix { columns: FIGURE + 1, values: rows.collect() }]).remove(0);
    let loss =
        |bbox, figure| outline::loss(output.clone(), bbox, figure, GRID).into_scalar::<f32>();
    let right = Rect::from_edges(edges[0], edges[1], edges[2], edges[3]);
    assert!(loss(Some(right), 1.0).abs() < 1e-3);
    assert!(loss(Some(Rect { height: 45.0, ..right }), 1.0) > 0.2);
    assert!(loss(None, 0.0) > 5.0);
}
