use gestus_pose::{
    Affine, Descriptor, InvalidPose, Joint, Keypoint, Likeness, Part, Point, Pose, Query, Rect,
    Visibility,
};
use proptest::{prelude::*, test_runner::RngSeed};

/// Joints are at least a pixel apart, so that every direction is well defined.
fn poses() -> impl Strategy<Value = Pose> {
    prop::array::uniform17((0..20, -200.0..200.0_f32)).prop_map(|places| {
        Pose(std::array::from_fn(|joint| Keypoint {
            point: Point::new((places[joint].0 * 17 + joint as i32) as f32, places[joint].1),
            visibility: Visibility::Visible,
            confidence: 1.0,
        }))
    })
}

fn compare(query: &Pose, part: Part, candidate: &Pose) -> Option<Likeness> {
    Query::new(query, part).expect("the query has joints").compare(&Descriptor::new(candidate))
}

fn without(mut pose: Pose, gone: impl Fn(Joint) -> bool) -> Pose {
    Joint::ALL
        .into_iter()
        .filter(|&joint| gone(joint))
        .for_each(|joint| pose[joint].visibility = Visibility::Absent);
    pose
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn place_size_and_mirroring_do_not_matter(pose in poses(), scale in 0.2..20.0_f32, shift in -500.0..500.0_f32, mirrored: bool) {
        let map = Affine::scale(if mirrored { -scale } else { scale }, scale).then(Affine::shift(shift, -shift));
        for part in [Part::Whole, Part::Upper, Part::Lower] {
            let likeness = compare(&pose, part, &pose.transformed(&map)).unwrap();
            prop_assert!(likeness.distance < 1e-3 && likeness.mirrored == mirrored, "{likeness:?}");
        }
    }

    #[test]
    fn whole_poses_are_ranked_by_the_euclidean_distance_of_52_numbers(a in poses(), b in poses()) {
        let euclidean = |a: &Pose| {
            let (a, b) = (Descriptor::new(a).0.concat(), Descriptor::new(&b).0.concat());
            assert_eq!(a.len(), 52);
            a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
        };
        let nearer = euclidean(&a).min(euclidean(&a.transformed(&Affine::scale(-1.0, 1.0))));
        prop_assert!((compare(&a, Part::Whole, &b).unwrap().distance * 26_f32.sqrt() - nearer).abs() < 1e-4);
    }

    #[test]
    fn a_part_ignores_the_rest_of_the_body(pose in poses(), other in poses()) {
        let mixed = |own: fn(Joint) -> bool| Pose(Joint::ALL.map(|joint| if own(joint) { pose[joint] } else { other[joint] }));
        prop_assert_eq!(compare(&pose, Part::Upper, &mixed(|joint| joint < Joint::LeftKnee)).unwrap().distance, 0.0);
        prop_assert_eq!(compare(&pose, Part::Lower, &mixed(|joint| joint >= Joint::LeftHip)).unwrap().distance, 0.0);
    }

    #[test]
    fn a_bust_is_no_match_for_a_whole_figure(pose in poses()) {
        let bust = without(pose, |joint| joint > Joint::RightShoulder);
        prop_assert!(compare(&pose, Part::Whole, &bust).unwrap().distance > 0.5);
        prop_assert_eq!(compare(&pose, Part::Lower, &bust), None);
        prop_assert_eq!(compare(&bust, Part::Whole, &pose).unwrap().distance, 0.0);
        let refusal = Query::new(&bust, Part::Lower).unwrap_err().to_string();
        prop_assert!(refusal.contains("no left hip, right hip, left knee"), "{}", refusal);
    }

    #[test]
    fn a_map_and_its_inverse_cancel(angle in -3.0..3.0_f32, scale in 0.1..10.0_f32, x in -99.0..99.0_f32, y in -99.0..99.0_f32) {
        let map = Affine::rotation(angle).then(Affine::scale(-scale, 2.0)).then(Affine::shift(y, x));
        let back = map.inverse().apply(map.apply(Point::new(x, y)));
        prop_assert!((back.x - x).abs() + (back.y - y).abs() < 1e-2);
    }

    #[test]
    fn coco_triples_give_the_pose_back(pose in poses()) {
        prop_assert_eq!(Pose::from_coco(&pose.to_coco()), Ok(pose));
    }
}

#[test]
fn a_direction_runs_from_the_first_joint_to_the_second() {
    let mut numbers = [0.0; 51];
    numbers[18..21].copy_from_slice(&[10.0, 10.0, 2.0]); // right shoulder
    numbers[24..27].copy_from_slice(&[7.0, 14.0, 1.0]); // right elbow, hidden
    let mut expected = [[0.0; 2]; 26];
    expected[4] = [-0.6, 0.8];
    assert_eq!(Descriptor::new(&Pose::from_coco(&numbers).unwrap()).0, expected);
}

#[test]
fn meaningless_poses_are_refused() {
    assert_eq!(Pose::from_coco(&[1.0; 39]), Err(InvalidPose::Length(39)));
    assert_eq!(Pose::from_coco(&[f32::NAN; 51]), Err(InvalidPose::NotFinite(Joint::Nose)));
    let dot = Pose::from_coco(&[2.0; 51]).unwrap();
    assert!(Query::new(&dot, Part::Whole).unwrap_err().to_string().contains("one point"));
}

#[test]
fn overlap_is_intersection_over_union() {
    let square = Rect::new(0.0, 0.0, 2.0, 2.0);
    assert_eq!(square.iou(&Rect::new(1.0, 0.0, 2.0, 2.0)), 1.0 / 3.0);
    assert_eq!(square.iou(&Rect::new(2.0, 0.0, 2.0, 2.0)), 0.0);
}
