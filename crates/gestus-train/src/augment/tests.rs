//! Each variation changes the picture, and the labels follow it.

use std::{collections::HashSet, mem};

use gestus_pose::{Joint, Point, Pose, Rect, Visibility};
use gestus_vision::{
    Picture,
    overlay::Canvas,
    view::{Grid, View},
};
use image::{Rgb, RgbImage};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{Colour, Shot, warps};
use crate::{
    random::{self, Purpose, Random},
    recipe::Augment,
    task::{
        Task,
        detector::{Boxes, Detecting},
        keypoints::{Joints, Posing},
    },
};

const ALL_GEOMETRY: &str =
    "flip = 0.5\nzoom = 0.3\nshift = 0.1\nloose = 0.05\nrotation = 40\nhalf_body = 0.3";
const BOX: Rect = Rect::new(60.0, 30.0, 90.0, 240.0);

fn random(seed: u64) -> Random {
    random::stream(seed, Purpose::Augment, 0, 0)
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
        Joints { pose, known: [true; Joint::COUNT], exact_box: true, ..Posing::unlabelled(BOX) },
    )
}

/// With `strong`, the view is also warped as a student's is, in the picture's own colours.
fn shoot<T: Task>(
    picture: &Picture,
    labels: &T::Labels,
    augment: &str,
    (seed, strong): (u64, bool),
) -> (Shot, RgbImage, T::Labels) {
    let (augment, mut random): (Augment, _) = (toml::from_str(augment).unwrap(), random(seed));
    let view = T::view(labels, picture.bounds(), 150.into(), &augment, &mut random);
    let shot = match strong {
        true => Shot::weak(Shot::strong(view, &mut random).view),
        false => Shot::varied(view, &augment, &mut random),
    };
    let (pixels, seen) = (shot.render(picture), T::labels_in(labels, &shot.view));
    (shot, pixels, seen)
}

/// The picture that `reference/colour.py` draws too.
fn pattern() -> RgbImage {
    RgbImage::from_fn(32, 24, |x, y| {
        Rgb([0, 1, 2]
            .map(|channel| (30 + (x * (3 + channel) + y * y / 3 + 50 * channel) % 190) as u8))
    })
}

#[test]
fn the_colour_operations_agree_with_pillow() {
    let cases: Vec<(Colour, Vec<u8>)> =
        serde_json::from_str(include_str!("../../tests/fixtures/pillow.json")).unwrap();
    assert_eq!(cases.len(), Colour::all(&mut random(0)).len());
    for (colour, expected) in cases {
        let mut pixels = pattern();
        colour.apply(&mut pixels);
        let errors = pixels.iter().step_by(13).zip(expected).map(|(a, b)| a.abs_diff(b));
        assert!(errors.max() <= Some(2), "{colour:?}");
    }
}

#[test]
fn each_part_of_a_strong_view_changes_the_picture() {
    let picture = Picture::from(pattern());
    let weak = Shot::weak(View::framing(
        &picture.bounds(),
        Grid { rows: 3, columns: 4 },
        picture.bounds(),
    ));
    for seed in 0..8 {
        let random = &mut random(seed);
        let colours =
            Colour::all(random).map(|colour| Shot { colours: vec![colour], ..weak.clone() });
        let warped =
            warps(weak.view.grid.frame(), random).map(|warp| Shot::weak(weak.view.warped(warp)));
        let others = [Shot::weak(weak.view.mirrored()), weak.clone().with_erasing(random)];
        for shot in colours.iter().chain(&warped).chain(&others) {
            assert!(shot.render(&picture) != weak.render(&picture), "{shot:?} does nothing");
        }
    }
}

#[test]
fn strong_views_take_every_colour_operation_and_both_sides() {
    let view = View::framing(&BOX, Grid { rows: 3, columns: 4 }, BOX);
    let kind = |seed| {
        let shot = Shot::strong(view, &mut random(seed));
        (mem::discriminant(&shot.colours[0]), shot.view.from_picture.determinant() < 0.0)
    };
    assert_eq!((0..200).map(kind).collect::<HashSet<_>>().len(), 16);
}

#[test]
fn each_variation_changes_the_picture() {
    let (picture, joints) = figure();
    let pixels = |augment, seed| shoot::<Posing>(&picture, &joints, augment, (seed, false)).1;
    assert_eq!(pixels("", 0), pixels("", 1));
    for augment in [
        "flip = 1",
        "zoom = 0.3",
        "shift = 0.1",
        "coarse = 0.5",
        "loose = 0.1",
        "rotation = 30",
        "half_body = 1",
        "cut = 1",
        "colour = 0.3",
        "grey = 1",
    ] {
        assert!(
            (0..12).any(|seed| pixels(augment, seed) != pixels("", seed)),
            "{augment} does nothing"
        );
    }
}

#[test]
fn a_cut_figure_loses_its_ankles() {
    let (picture, joints) = figure();
    for (seed, augment) in (0..16).zip(["half_body = 1", "cut = 1"].into_iter().cycle()) {
        let cut = shoot::<Posing>(&picture, &joints, augment, (seed, false)).2;
        assert_eq!(
            [Joint::Nose, Joint::LeftAnkle].map(|joint| cut.pose[joint].visibility),
            [Visibility::Visible, Visibility::Absent]
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn joints_follow_the_view_and_a_mirror_swaps_their_sides(seed: u64, strong: bool) {
        let (picture, joints) = figure();
        let (shot, pixels, seen) = shoot::<Posing>(&picture, &joints, ALL_GEOMETRY, (seed, strong));
        let mirrored = shot.view.from_picture.determinant() < 0.0;
        prop_assert!(seen.pose.points().count() >= 3);
        prop_assert!(!seen.exact_box || shot.view.from_picture.is_upright());
        for joint in Joint::ALL {
            let Some(point) = seen.pose[joint].present() else { continue };
            let at_cut = shot.view.from_picture.inverse().apply(point).y > shot.view.bounds.bottom() - 2.0;
            let channel = if joint == Joint::Nose { 1 } else if joint.is_left() == mirrored { 2 } else { 0 };
            prop_assert!(at_cut || pixels[(point.x as u32, point.y as u32)][channel] > 200, "{joint:?} is not at {point:?}");
        }
    }

    #[test]
    fn boxes_follow_the_view(seed: u64, strong: bool) {
        let figure = Rect::around(Point::new(130.0, 150.0), 70.0, 130.0);
        let in_oval = |x: u32, y: u32| ((x as f32 - 129.5) / 35.0).hypot((y as f32 - 149.5) / 65.0) < 1.0;
        let picture = RgbImage::from_fn(260, 300, |x, y| Rgb([if in_oval(x, y) { 255 } else { 0 }; 3]));
        let boxes = Boxes { figures: vec![figure], ..Boxes::default() };
        let (_, pixels, seen) = shoot::<Detecting>(&picture.into(), &boxes, ALL_GEOMETRY, (seed, strong));
        let white = pixels.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 150).map(|(x, y, _)| Point::new(x as f32 + 0.5, y as f32 + 0.5));
        let drawn = white.fold(Rect::around(seen.figures[0].centre(), 0.0, 0.0), |bounds, point| bounds.including(point));
        prop_assert!(drawn.iou(&seen.figures[0]) > 0.9, "{drawn:?} for {seen:?}");
    }
}
