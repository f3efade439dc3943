//! Whole runs on a few drawn pictures.

mod embedding;
mod formats;
mod gpu;
mod sets;
mod teachers;

use std::{fs, ops::ControlFlow, path::Path};

use gestus_pose::{
    Figure, Joint, Point, Pose, Rect,
    coco::{self, Annotation, Dataset},
};
use gestus_train::{Run, recipe::Role};
use gestus_vision::{Estimator, Models, Picture, jpeg, network::Stage, overlay::Canvas};
use image::{Rgb, RgbImage};

/// A picture of a yellow bar, with a red nose that moves along it.
fn draw(number: u8) -> (RgbImage, Figure) {
    let bbox = Rect::new(10.0 + 12.0 * f32::from(number), 20.0, 40.0, 80.0);
    let nose = Point::new(bbox.centre().x, 35.0 + 10.0 * f32::from(number));
    let mut canvas = Canvas::new(&RgbImage::from_pixel(128, 128, Rgb([40, 60, 90])));
    canvas.line(&[Point::new(nose.x, 40.0), Point::new(nose.x, 80.0)], 40.0, Rgb([230, 210, 90]));
    canvas.line(&[nose], 12.0, Rgb([255, 0, 0]));
    let mut numbers = [0.0; 51];
    numbers[..3].copy_from_slice(&[nose.x, nose.y, 2.0]);
    (
        canvas.into_image(),
        Figure { bbox, score: 1.0, pose: Pose::from_coco(&numbers).expect("51 numbers") },
    )
}

fn write_data(folder: &Path, spoil: impl FnOnce(&mut Dataset)) {
    let mut dataset = Dataset::of_figures();
    for number in 0..6 {
        let ((pixels, figure), id, file_name) =
            (draw(number), u64::from(number), format!("{number}.jpg"));
        fs::write(folder.join(&file_name), jpeg(&pixels)).expect("the folder is writable");
        dataset.images.push(coco::Image {
            id,
            file_name,
            width: 128,
            height: 128,
            ..Default::default()
        });
        dataset.annotations.push(Annotation::of_figure(id, id, &figure));
    }
    spoil(&mut dataset);
    fs::write(folder.join("labels.json"), serde_json::to_vec(&dataset).expect("plain data"))
        .expect("the folder is writable");
}

fn run(stage: Stage, data: &Path, out: &str, steps: usize) -> Run {
    let recipe = format!(
        "network = {{ patches = 36, taps = [2], frozen_blocks = 1, rank = 4, width = 32 }}
        schedule = {{ steps = {steps}, batch = 3, learning_rate = 0.01, warmup = 3, checkpoint_every = 50 }}
        augment = {{ shift = 0.03 }}
        data = [{{ labels = 'labels.json', images = '', hold_out = 0.17 }}, {{ labels = 'labels.json', images = '', views = 2 }}]"
    );
    Run {
        stage,
        recipe: recipe.parse().expect("the recipe is valid"),
        data: data.into(),
        out: data.join(out),
        start: None,
        base: Default::default(),
    }
}

fn go_on(_: &gestus_train::Step) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

#[test]
fn both_networks_learn_and_their_folder_serves_as_models() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    for stage in [Stage::Detector, Stage::Keypoints] {
        let mut run = run(stage, data.path(), "models", 90);
        run.recipe.network.outlines = stage == Stage::Keypoints;
        run.train(go_on).unwrap();
    }
    let models = Models { folder: Some(data.path().join("models")), ..Models::default() };
    let estimator = Estimator { min_score: 0.2, ..Estimator::load(&models).unwrap() };
    let Estimator { detector, keypoints, .. } = &estimator;
    for number in [0, 4] {
        let (pixels, figure) = draw(number);
        let picture = Picture::from(pixels);
        let found = detector.detect(&picture, 0.2).unwrap()[0].bbox;
        assert!(found.iou(&figure.bbox) > 0.6, "{found:?} for {:?}", figure.bbox);
        let outlined = estimator.estimate(&picture).unwrap()[0].bbox;
        assert!(outlined.iou(&figure.bbox) > 0.8, "{outlined:?} for {:?}", figure.bbox);
        let (nose, wanted) = (
            keypoints.estimate(&picture, &figure.bbox).unwrap()[Joint::Nose].point,
            figure.pose[Joint::Nose].point,
        );
        assert!((nose.x - wanted.x).hypot(nose.y - wanted.y) < 5.0, "{nose:?} for {wanted:?}");
    }
    let read = |name: &str| fs::read_to_string(data.path().join("models").join(name)).unwrap();
    assert_eq!(read("keypoints-loss.csv").lines().count(), 91);
    assert!(read("detector-loss.svg").contains("<polyline"));
    assert_eq!(
        Dataset::read(&data.path().join("models/detector-held-out-1.json")).unwrap().images.len(),
        1
    );
}

#[test]
fn an_interrupted_run_ends_with_the_same_weights_and_another_seed_does_not() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let weights = |run: &Run| fs::read(run.train(go_on).unwrap()).unwrap();
    let straight = weights(&run(Stage::Keypoints, data.path(), "straight", 6));

    let mut broken = run(Stage::Keypoints, data.path(), "broken", 6);
    broken
        .train(|step| if step.number == 2 { ControlFlow::Break(()) } else { go_on(step) })
        .unwrap();
    let mut numbers = Vec::new();
    broken
        .train(|step| {
            numbers.push(step.number);
            go_on(step)
        })
        .unwrap();
    assert_eq!(numbers, [3, 4, 5, 6]);
    assert!(weights(&broken) == straight);

    broken.recipe.seed = 5;
    assert!(broken.train(go_on).unwrap_err().to_string().contains("another recipe"));
    broken.out = data.path().join("reseeded");
    assert!(weights(&broken) != straight);
}

#[test]
fn a_run_can_start_from_trained_weights_and_add_layers() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let trained = run(Stage::Keypoints, data.path(), "first", 30).train(go_on).unwrap();
    let [fresh, mut further] =
        ["fresh", "further"].map(|out| run(Stage::Keypoints, data.path(), out, 1));
    further.start = Some(trained);
    further.recipe.network.frozen_blocks = 0;
    let mut losses = Vec::new();
    for run in [&fresh, &further] {
        run.train(|step| {
            losses.push(step.loss.iter().map(|(_, term)| term).sum::<f32>());
            go_on(step)
        })
        .unwrap();
    }
    assert!(losses[1] < losses[0] / 2.0, "{losses:?}");

    further.recipe.network.width = 64;
    assert!(further.train(go_on).unwrap_err().to_string().contains("has another size"));
}

#[test]
fn broken_labels_are_named_before_training() {
    type Spoil = fn(&mut Dataset);
    let cases: [(Spoil, &str); 4] = [
        (|set| set.images[2].file_name = "lost.jpg".into(), "lost.jpg"),
        (|set| set.images[2].width = 500, "its labels are for 500 x 128"),
        (
            |set| set.annotations[2].bbox = Some([200.0, 0.0, 9.0, 9.0]),
            "image 2 (2.jpg) has a box outside",
        ),
        (|set| set.annotations[2].keypoints.truncate(39), "not 39"),
    ];
    for (spoil, message) in cases {
        let data = tempfile::tempdir().unwrap();
        write_data(data.path(), spoil);
        let error =
            run(Stage::Keypoints, data.path(), "out", 1).train(go_on).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert!(!data.path().join("out").exists());
    }
}

#[test]
fn a_run_that_diverges_stops_and_keeps_no_broken_weights() {
    let data = tempfile::tempdir().unwrap();
    write_data(data.path(), |_| {});
    let mut run = run(Stage::Detector, data.path(), "out", 8);
    run.recipe.schedule.learning_rate = 1e12;
    assert!(matches!(run.train(go_on), Err(gestus_train::Error::Diverged(_))));
    assert!(!run.out.join("detector.safetensors").exists());
}

#[test]
fn a_mistake_in_a_recipe_is_named_with_its_line() {
    let error = "seed = 1\n[network]\npatchs = 3".parse::<gestus_train::Recipe>().unwrap_err();
    assert!(error.starts_with("line 3: unknown field `patchs`"), "{error}");
}

#[test]
fn a_set_that_the_run_cannot_use_is_refused() {
    let data = tempfile::tempdir().unwrap();
    for (stage, role, message) in [
        (Stage::Detector, Role::Crops, "the detector uses a set as"),
        (Stage::Keypoints, Role::Background, "need outlines = true"),
    ] {
        let mut run = run(stage, data.path(), "out", 1);
        run.recipe.data[0].used_as = Some(role);
        assert!(run.train(go_on).unwrap_err().to_string().contains(message));
    }
}
