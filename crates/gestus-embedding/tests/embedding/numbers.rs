use gestus_embedding::{
    Embedder, Embedding, Link,
    body::{Body, Camera, mocap},
    network::Trained,
};
use gestus_pose::{Affine, Joint, Part, Point, Visibility};
use glam::Vec3;
use proptest::prelude::*;
use serde::Deserialize;

use crate::{EMBEDDER, bodies, body, seeded};

#[derive(Deserialize)]
struct Reference {
    procrustes: Vec<Alignment>,
    link: Link,
    matches: Vec<Match>,
}

#[derive(Deserialize)]
struct Alignment {
    bodies: [[[f32; 3]; 13]; 2],
    distance: f32,
}

#[derive(Deserialize)]
struct Match {
    means: [[f32; 16]; 2],
    deviations: [[f32; 16]; 2],
    chance: f32,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("../fixtures/scipy.json")).expect("the fixture is whole")
}

fn embedded(seed: u64) -> Embedding {
    let pose = Camera::at(30.0).project(&body(seed));
    EMBEDDER.embed_as(&[pose], Part::Whole).expect("it runs")[0].expect("the pose is whole")
}

fn gap(a: &Embedding, b: &Embedding) -> f32 {
    a.mean.iter().zip(b.mean).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn procrustes_distances_are_scipys() {
    for Alignment { bodies, distance } in reference().procrustes {
        let [first, second] = bodies.map(|points| Body(points.map(Vec3::from)));
        let ours = first.distance(&second, Part::Whole.joints());
        assert!((ours - distance).abs() < 2e-4, "{ours} against {distance}");
    }
}

#[test]
fn the_closed_form_is_the_mean_over_samples() {
    let Reference { link, matches, .. } = reference();
    for Match { means, deviations, chance } in matches {
        let [a, b] = [0, 1].map(|at| Embedding {
            mean: means[at],
            deviation: deviations[at],
            ..embedded(0)
        });
        let ours = a.match_probability(&b, link);
        assert!((ours - chance).abs() < 0.01, "{ours} against {chance}");
    }
}

#[test]
fn a_half_length_has_a_whole_and_an_upper_embedding_and_a_wider_one() {
    let poses: Vec<_> = bodies(3).take(30).map(|body| Camera::at(20.0).project(&body)).collect();
    let above_hips = Joint::ALL.into_iter().filter(|&joint| joint < Joint::LeftHip).collect();
    let halves: Vec<_> = poses.iter().map(|pose| pose.only(above_hips)).collect();
    let [whole, half] = [poses, halves].map(|poses| EMBEDDER.embed_parts(&poses).unwrap());
    assert!(half.iter().all(|parts| parts.map(|part| part.is_some()) == [true, true, false]));
    let width = |all: &[[Option<Embedding>; 3]]| {
        all.iter().flat_map(|parts| parts[0].unwrap().deviation).sum::<f32>()
    };
    assert!(width(&half) > 1.2 * width(&whole));
}

#[test]
fn other_files_are_refused_as_weights() {
    let problem = |bytes: &[u8]| Trained::decode(bytes).err().unwrap();
    assert!(problem(gestus_weights::DETECTOR).contains("another network"));
    assert!(problem(&Embedder::SHIPPED[..5000]).contains("not a whole"));
    let mut trained = Trained::decode(Embedder::SHIPPED).unwrap();
    trained.shape.blocks += 1;
    assert!(problem(&trained.encode()).contains("matrices"));
}

#[test]
fn motion_capture_that_cannot_be_read_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("poses3d.tsv.gz"), "not gzip, and long enough to tell")
        .unwrap();
    let message = mocap::read(folder.path(), |_, _| true).unwrap_err().to_string();
    assert!(message.contains("poses3d.tsv.gz") && message.contains("gzip"), "{message}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_cosine_distance_is_that_of_the_320_numbers(first: u64, second: u64) {
        let [a, b] = [first, second].map(embedded);
        let dot = |a: &Embedding, b: &Embedding| -> f32 {
            a.samples().as_flattened().iter().zip(b.samples().as_flattened()).map(|(a, b)| a * b).sum()
        };
        let plain = 1.0 - dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
        prop_assert!((a.cosine_distance(&b) - plain).abs() < 1e-4);
        prop_assert_eq!(Embedding::from_bytes(&a.to_bytes()), a);
    }

    #[test]
    fn place_size_and_company_do_not_matter(seed: u64, scale in -3..30_i32, shift in -20.0..20.0_f32) {
        let pose = Camera::at(30.0).project(&body(seed));
        let factor = 10_f32.powi(scale);
        let moved = pose.transformed(&Affine::shift(shift, -shift).then(Affine::scale(factor, factor)));
        let mut crowd: Vec<_> = bodies(seed).take(300).map(|body| Camera::at(0.0).project(&body)).collect();
        (crowd[7], crowd[290]) = (Default::default(), moved);
        let embeddings = EMBEDDER.embed_as(&crowd, Part::Whole).unwrap();
        prop_assert!(embeddings[7].is_none());
        prop_assert!(gap(&embeddings[290].unwrap(), &embedded(seed)) < 0.01);
    }

    #[test]
    fn a_part_reads_only_its_own_joints(seed: u64) {
        let pose = Camera::at(-40.0).project(&body(seed));
        for (part, foreign) in [(Part::Upper, Joint::LeftKnee), (Part::Lower, Joint::RightWrist), (Part::Whole, Joint::LeftEar)] {
            let mut other = pose;
            (other[foreign].point, other[foreign].visibility) = (Point::new(3.0, 4.0), Visibility::Hidden);
            let [before, after] = [pose, other].map(|pose| EMBEDDER.embed_as(&[pose], part).unwrap());
            prop_assert_eq!(before, after);
        }
    }
}
