//! Each variation changes the picture, and the labels follow it.

use gestus_pose::{Joint, Point, Pose, Rect, Visibility};
use gestus_vision::{Picture, overlay::Canvas};
use image::{Rgb, RgbImage};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    Recipe,
    augment::Shot,
    random::{self, Purpose},
    task::{
        Task,
        detector::{Boxes, Detecting},
        keypoints::{Joints, Posing},
    },
};

const ALL_GEOMETRY: &str = "flip = 0.5\nzoom = 0.3\nshift = 0.1\nrotation = 40\nhalf_body = 0.3";
const BOX: Rect = Rect::new(60.0, 30.0, 90.0, 240.0);

fn recipe(augment: &str) -> Recipe {
    let rest = "network = { patches = 150, taps = [1], frozen_blocks = 1, width = 32 }
        schedule = { steps = 1, batch = 1, learning_rate = 1 }
        data = [{ labels = '', images = '' }]";
    format!("{rest}\n[augment]\n{augment}").parse().unwrap()
}

/// A figure whose joints are discs: red on its left, blue on its right, green in the middle.
fn figure() -> (Picture, Joints) {
    let mut canvas = Canvas::new(&RgbImage::from_pixel(260, 300, Rgb([30, 40, 50])));
    let numbers = Joint::ALL.map(|joint| {
        let side = if joint == Joint::Nose {
            0
        } else if joint.is_left() {
            1
        } else {
            2
        };
        let point = Point::new(
            [105.0, 135.0, 75.0][side],
            45.0 + 26.0 * (joint as usize).div_ceil(2) as f32,
        );
        canvas.line(&[point], 12.0, Rgb([[0, 255, 0], [255, 0, 0], [0, 0, 255]][side]));
        [point.x, point.y, 2.0]
    });
    let pose = Pose::from_coco(&numbers.concat()).unwrap();
    (
        canvas.into_image().into(),
        Joints { bbox: BOX, pose, known: [true; Joint::COUNT], tells_hidden: true },
    )
}

fn shoot<T: Task>(
    picture: &Picture,
    labels: &T::Labels,
    augment: &str,
    seed: u64,
) -> (Shot, RgbImage, T::Labels) {
    let (recipe, mut random) = (recipe(augment), random::stream(seed, Purpose::Augment, 0, 0));
    let shot = Shot::new(
        T::view(labels, picture.bounds(), &recipe, &mut random),
        &recipe.augment,
        &mut random,
    );
    (shot, shot.render(picture), T::labels_in(labels, &shot.view))
}

#[test]
fn each_variation_changes_the_picture() {
    let (picture, joints) = figure();
    let pixels = |augment, seed| shoot::<Posing>(&picture, &joints, augment, seed).1;
    assert_eq!(pixels("", 0), pixels("", 1));
    for augment in [
        "flip = 1",
        "zoom = 0.3",
        "shift = 0.1",
        "rotation = 30",
        "half_body = 1",
        "colour = 0.3",
        "grey = 1",
    ] {
        assert!(
            (0..4).any(|seed| pixels(augment, seed) != pixels("", seed)),
            "{augment} does nothing"
        );
    }
}

#[test]
fn a_cut_figure_loses_its_ankles() {
    let (picture, joints) = figure();
    for seed in 0..8 {
        let cut = shoot::<Posing>(&picture, &joints, "half_body = 1", seed).2;
        assert_eq!(
            [Joint::Nose, Joint::LeftAnkle].map(|joint| cut.pose[joint].visibility),
            [Visibility::Visible, Visibility::Absent]
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn joints_follow_the_view_and_a_mirror_swaps_their_sides(seed: u64) {
        let (picture, joints) = figure();
        let (shot, pixels, seen) = shoot::<Posing>(&picture, &joints, ALL_GEOMETRY, seed);
        let mirrored = shot.view.from_picture.determinant() < 0.0;
        prop_assert!(seen.pose.points().count() >= 3);
        for joint in Joint::ALL {
            let Some(point) = seen.pose[joint].present() else { continue };
            let at_cut = shot.view.from_picture.inverse().apply(point).y > shot.view.bounds.bottom() - 2.0;
            let channel = if joint == Joint::Nose { 1 } else if joint.is_left() == mirrored { 2 } else { 0 };
            prop_assert!(at_cut || pixels[(point.x as u32, point.y as u32)][channel] > 200, "{joint:?} is not at {point:?}");
        }
    }

    #[test]
    fn boxes_follow_the_view(seed: u64) {
        let picture = RgbImage::from_fn(260, 300, |x, y| Rgb([if BOX.contains(Point::new(x as f32 + 0.5, y as f32 + 0.5)) { 255 } else { 0 }; 3]));
        let boxes = Boxes { figures: vec![BOX], ignored: vec![] };
        let (_, pixels, seen) = shoot::<Detecting>(&picture.into(), &boxes, ALL_GEOMETRY, seed);
        let white = pixels.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 190).map(|(x, y, _)| Point::new(x as f32 + 0.5, y as f32 + 0.5));
        let drawn = white.fold(Rect::around(seen.figures[0].centre(), 0.0, 0.0), |bounds, point| bounds.including(point));
        prop_assert!(drawn.iou(&seen.figures[0]) > 0.92, "{drawn:?} for {seen:?}");
    }
}
