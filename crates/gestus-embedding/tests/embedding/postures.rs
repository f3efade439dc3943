use gestus_embedding::{
    body::{Camera, Stance},
    postures::{Classifier, Language, Support, name, part_of},
};
use gestus_pose::{Joint, Part, Point, Pose};

use crate::{EMBEDDER, bodies, bodies_that_are};

fn notations(classifier: &Classifier, pose: Pose) -> Vec<String> {
    let labels = classifier.classify(&pose, &EMBEDDER.embed_parts(&[pose]).expect("it runs")[0]);
    assert!(
        labels.is_sorted_by(
            |a, b| a.part < b.part || (a.part == b.part && a.confidence >= b.confidence)
        )
    );
    assert!(
        labels.iter().all(|label| (0.0..=1.0).contains(&label.confidence)
            && label.part == part_of(&label.posture))
    );
    labels.into_iter().map(|label| label.posture).collect()
}

fn shipped() -> Classifier {
    Classifier::new(&EMBEDDER, Support::shipped()).expect("it runs")
}

/// A figure that stands and faces us, with its left elbow and wrist here and the right ones opposite.
fn standing_with_arms(elbow: [f32; 2], wrist: [f32; 2]) -> Pose {
    let pairs = [[11.0, 32.0], elbow, wrist, [6.0, 64.0], [6.0, 89.0], [6.0, 114.0]];
    let joints = pairs.into_iter().flat_map(|[x, y]| [x, y, 2.0, -x, y, 2.0]);
    Pose::from_coco(
        &[0.0, 21.0, 2.0].into_iter().chain([0.0; 12]).chain(joints).collect::<Vec<_>>(),
    )
    .expect("51 numbers")
}

#[test]
fn there_are_69_notations_with_names_in_four_languages() {
    let notations = Support::shipped().notations();
    let per_part = Part::ALL.map(|part| notations.iter().filter(|n| part_of(n) == part).count());
    assert_eq!(per_part, [26, 23, 20]);
    let languages = [Language::En, Language::De, Language::Fr, Language::It];
    assert!(notations.iter().all(|n| {
        languages.iter().all(|&language| name(n, language).is_some_and(|name| !name.is_empty()))
    }));
    assert_eq!(
        languages.map(|language| name("31A235", language).unwrap()),
        ["sitting figure", "sitzende Figur", "figure assise", "figura seduta"]
    );
}

#[test]
fn loose_bodies_get_the_notation_of_their_stance() {
    let classifier = shipped();
    for (stance, parents) in [
        (Stance::Standing, &["31A231", "31A232", "31A271"][..]),
        (Stance::Sitting, &["31A235"]),
        (Stance::Kneeling, &["31A233", "31A2712"]),
        (Stance::Lying, &["31A236"]),
    ] {
        let best = bodies_that_are(stance)
            .take(50)
            .map(|body| notations(&classifier, Camera::at(55.0).project(&body)));
        let right = best.filter(|all| {
            all.first().is_some_and(|n| parents.iter().any(|parent| n.starts_with(parent)))
        });
        let right = right.count();
        assert!(right >= 35, "{stance:?}: {right}");
    }
}

#[test]
fn arms_are_named_and_both_imply_one() {
    let classifier = shipped();
    for (elbow, wrist, both) in [
        ([15.0, 15.0], [16.0, -1.0], "31AA2511"),
        ([29.0, 32.0], [45.0, 31.0], "31AA2513"),
        ([14.0, 50.0], [14.0, 66.0], "31AA2515"),
        ([24.0, 45.0], [11.0, 57.0], "31AA2518"),
    ] {
        let found = notations(&classifier, standing_with_arms(elbow, wrist));
        let upper: Vec<_> = found.iter().filter(|n| part_of(n) == Part::Upper).collect();
        assert_eq!(upper[..2], [both, &both.replace("AA", "A")]);
    }
}

#[test]
fn what_is_not_shown_or_is_like_nothing_gets_no_notation() {
    let classifier = shipped();
    let pose = standing_with_arms([14.0, 50.0], [14.0, 66.0]);
    let half = pose.only(Joint::ALL.into_iter().filter(|&joint| joint < Joint::LeftHip).collect());
    assert!(notations(&classifier, half).iter().all(|n| part_of(n) == Part::Upper));

    let named = |pose| notations(&classifier, pose).len().min(3);
    let scrambled = |seed: u8| {
        let mut pose = pose;
        for (keypoint, at) in pose.0.iter_mut().zip(1_u8..) {
            let (x, y) = (f32::from(at).powi(2) * (1.0 + f32::from(seed))).sin_cos();
            keypoint.point = Point::new(x, y * f32::from(at % 3));
        }
        pose
    };
    let of_bodies: usize =
        bodies(1).take(50).map(|body| named(Camera::at(30.0).project(&body))).sum();
    assert!((0..50).map(scrambled).map(named).sum::<usize>() + 10 < of_bodies);
}

#[test]
fn edited_support_poses_are_used_or_refused_with_the_cause() {
    let edited = |from: &str, to: &str| Support::SHIPPED.replacen(from, to, 1).parse::<Support>();
    let renamed =
        Classifier::new(&EMBEDDER, edited("\"31AA2518\"]", "\"31AA25181\"]").unwrap()).unwrap();
    assert!(
        notations(&renamed, standing_with_arms([24.0, 45.0], [11.0, 57.0]))
            .contains(&"31AA25181".into())
    );
    for (from, to, cause) in [
        ("[\"apart\", ", "[\"aprat\", ", "pose 2: no limb is called \"aprat\""),
        ("[\"31A231\"", "[\"31AA231\"", "female"),
        ("[\"31A231\"", "[\"=cmd\"", "no notation"),
        ("bend = [0, 6]", "bend = [nan, 6]", "finite"),
        ("margin = ", "margins = ", "line"),
    ] {
        let message = edited(from, to).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
