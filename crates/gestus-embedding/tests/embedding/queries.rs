use std::f32::consts::FRAC_PI_2;

use gestus_embedding::{
    Comparison, Method, Query, Viewpoint,
    body::{Camera, Stance},
};
use gestus_pose::{Affine, Joint::*, Likeness, Part, Point, Pose};
use proptest::prelude::*;

use crate::{EMBEDDER, bodies, bodies_that_are, body, seeded};

fn compared(
    like: &[Pose],
    unlike: &[Pose],
    comparison: Comparison,
    others: &[Pose],
) -> Vec<Likeness> {
    let query = Query::new(&EMBEDDER, like, unlike, comparison).expect("the examples are whole");
    let candidates = query.candidates(&EMBEDDER, others).expect("it runs");
    candidates.iter().map(|candidate| query.compare(candidate).expect("it is whole")).collect()
}

fn distance(pose: Pose, other: Pose, comparison: impl Into<Comparison>) -> f32 {
    compared(&[pose], &[], comparison.into(), &[other])[0].distance
}

fn seen(seed: u64) -> Pose {
    Camera::at(35.0).project(&body(seed))
}

fn mirrored(pose: Pose) -> Pose {
    pose.transformed(&Affine::scale(-1.0, 1.0))
}

#[test]
fn any_view_finds_the_same_body_from_another_side_and_same_view_prefers_its_own() {
    let views = |azimuth| {
        bodies(5).take(100).map(|body| Camera::at(azimuth).project(&body)).collect::<Vec<_>>()
    };
    let (asked, known) = (views(20.0), views(80.0));
    let found = |method| {
        let is_found = |at: &usize| {
            let all = compared(
                &asked[*at..=*at],
                &[],
                Comparison { method, ..Default::default() },
                &known,
            );
            all.iter().all(|other| other.distance >= all[*at].distance)
        };
        (0..100).filter(is_found).count()
    };
    let [blend, probability, cosine, descriptor] = Method::ALL.map(found);
    assert!(
        blend.min(probability).min(cosine) >= 75 && blend > descriptor + 15,
        "{blend} {probability} {cosine} {descriptor}"
    );

    let same = Comparison { viewpoint: Viewpoint::Same, ..Default::default() };
    let total = |comparison| {
        asked.iter().zip(&known).map(|(&a, &b)| distance(a, b, comparison)).sum::<f32>()
    };
    assert!(total(same) > 2.0 * total(Comparison::default()));
}

#[test]
fn a_figure_laid_on_its_side_is_further_than_most_that_stand() {
    let standing: Vec<Pose> =
        bodies_that_are(Stance::Standing).take(40).map(|b| Camera::at(15.0).project(&b)).collect();
    for &pose in &standing[..10] {
        let lying = distance(pose, pose.transformed(&Affine::rotation(FRAC_PI_2)), Part::Whole);
        let nearer = compared(&[pose], &[], Comparison::default(), &standing).into_iter();
        assert!(nearer.filter(|other| other.distance < lying).count() >= 30);
    }
}

#[test]
fn poses_that_cannot_be_searched_by_say_why() {
    let refusal = |pose: Pose, comparison: Comparison| {
        Query::new(&EMBEDDER, &[pose], &[], comparison).err().unwrap().to_string()
    };
    let placed = |place: fn(f32) -> Point| {
        let mut pose = seen(1);
        pose.0.iter_mut().zip(0_u8..).for_each(|(keypoint, at)| keypoint.point = place(at.into()));
        pose
    };
    let bust = seen(1).only([Nose, LeftShoulder, RightShoulder].into_iter().collect());
    let two = Comparison { joints: "wrists,eyes".parse().ok(), ..Default::default() };
    for (pose, comparison, cause) in [
        (bust, Part::Whole.into(), "no left elbow, right elbow"),
        (seen(1).only(Part::Upper.joints()), Part::Lower.into(), "no left knee"),
        (placed(|_| Point::new(5.0, 5.0)), Part::Upper.into(), "one point or line"),
        (placed(|at| Point::new(at, 3.0 * at)), Part::Whole.into(), "one point or line"),
        (
            placed(|at| Point::new(at, 1.0 / (at - 9.0))),
            Part::Whole.into(),
            "left_wrist has a number that is not finite",
        ),
        (seen(1), two, "at least three joints"),
    ] {
        let message = refusal(pose, comparison);
        assert!(message.contains(cause), "{message}");
    }
    assert!(Query::new(&EMBEDDER, &[], &[seen(1)], Comparison::default()).is_err());
    assert!(Query::new(&EMBEDDER, &[seen(1)], &[bust], Comparison::default()).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn mirror_images_and_swapped_legs_match(seed: u64) {
        let pose = seen(seed);
        let twins = [pose, mirrored(pose), pose.swapped(&[LeftKnee, LeftAnkle]), pose.swapped(&[LeftHip, LeftKnee, LeftAnkle])];
        for part in Part::ALL {
            let found = compared(&[pose], &[], part.into(), &twins);
            prop_assert!(found.iter().all(|twin| twin.distance < 0.01));
            prop_assert_eq!([found[0].mirrored, found[1].mirrored], [false, true]);
        }
        let unmirrored = Comparison { mirror: false, ..Default::default() };
        prop_assert!(distance(pose, mirrored(pose), unmirrored) > 0.01);
    }

    #[test]
    fn only_the_chosen_joints_count(seed: u64, method in prop::sample::select(vec![Method::Blend, Method::Descriptor])) {
        let arm = Comparison { joints: "left_shoulder,left elbow,Left-Wrist".parse().ok(), method, ..Default::default() };
        let (pose, mut other) = (seen(seed), seen(seed ^ 1));
        prop_assert!(distance(pose, other, arm) > 0.01);
        [LeftShoulder, LeftElbow, LeftWrist].into_iter().for_each(|joint| other[joint] = pose[joint]);
        prop_assert!(distance(pose, other, arm) < 0.01 && distance(pose, mirrored(other), arm) < 0.01);
    }

    #[test]
    fn examples_pull_and_negative_ones_push(seed: u64) {
        let [a, b, c] = [0, 1, 2].map(|at| seen(seed ^ at));
        let of = |like: &[Pose], unlike: &[Pose]| compared(like, unlike, Comparison::default(), &[c])[0].distance;
        prop_assert!((of(&[a, b], &[]) - (of(&[a], &[]).hypot(of(&[b], &[])) / 2_f32.sqrt())).abs() < 1e-4);
        prop_assert!(of(&[a], &[c]) > 4.5 * of(&[a], &[]) && of(&[a], &[c]) > of(&[a], &[b]));
        prop_assert!(of(&[c], &[a]) < 0.01);
    }
}
