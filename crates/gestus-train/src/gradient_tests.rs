//! The fused kernels against burn's own operations, and the exported network against the trained one.

use burn::tensor::{Device, Tensor};
use gestus_pose::{Joint, Pose, Rect};
use gestus_vision::{
    Trained,
    base::{Base, BaseSource},
    network::{
        Architecture, Layer, Matrix, Network, Ops, Precision, Session, Stage, Weights, backbone,
    },
    view::Grid,
};
use image::{Rgb, RgbImage};

use crate::{
    augment::spread,
    autodiff::{Frozen, Pass},
    optimiser::{to_parameters, to_weights},
    random::{self, Purpose},
    start,
    task::{
        Task,
        detector::{Boxes, Detecting},
        keypoints::{Joints, Posing},
    },
    tensors::{constant, matrix},
};

const GRID: Grid = Grid { rows: 6, columns: 5 };

/// DINOv2's outlying channels make int8 about a sixth off; a wrong product is off by 1 or more.
const INT8_TOLERANCE: f32 = 0.3;

fn pixels() -> RgbImage {
    RgbImage::from_fn(70, 84, |x, y| Rgb([3 * x, 2 * y + x, x * y / 24].map(|value| value as u8)))
}

/// A network as if some way into its training: no adapter is zero.
fn trained(stage: Stage, base: &Base) -> Trained {
    let architecture = Architecture {
        patches: 30,
        taps: vec![2, 3],
        frozen_blocks: 1,
        rank: 4,
        width: 64,
        outlines: stage == Stage::Keypoints,
        ..Architecture::default()
    };
    let network = Network::new(stage, architecture, base).unwrap();
    let mut weights = start::fresh(&network, &base.weights, 1);
    let mut random = random::stream(1, Purpose::Augment, 0, 0);
    weights
        .0
        .values_mut()
        .flat_map(|matrix| &mut matrix.values)
        .for_each(|value| *value += spread(0.03, &mut random));
    Trained { network, weights }
}

fn forward(trained: &Trained, base: &Base, pass: &mut Pass) -> Vec<Tensor<2>> {
    let stem = Session::new(&base.weights, Precision::Float, |ops, patches, positions| {
        trained.network.stem(ops, patches, positions)
    });
    let features = stem.run(&pixels(), GRID).into_iter();
    trained.network.rest(pass, features.map(|matrix| constant(matrix, &Device::flex())).collect())
}

fn check_gradients<T: Task>(labels: &T::Labels) {
    let base = BaseSource::default().load().unwrap();
    let trained = trained(T::STAGE, &base);
    let [plain, fused] = [
        Frozen::plain(&base.weights, Device::flex()),
        Frozen::fused(trained.network.trained_layers(), &base.weights),
    ]
    .map(|frozen| {
        let mut pass = Pass::new(&frozen, &to_parameters(&trained.weights, &frozen.device), GRID);
        let loss = T::loss(forward(&trained, &base, &mut pass), labels, GRID);
        to_weights(&pass.gradients(Tensor::cat(loss.terms, 0)))
    });
    assert!(plain.0.keys().eq(trained.weights.0.keys()));
    for (name, gradient) in &plain.0 {
        assert!(gradient.values.iter().any(|&value| value != 0.0), "{name} gets no gradient");
        let error = fused[name].relative_distance(gradient);
        assert!(error < INT8_TOLERANCE, "the fused gradient of {name} is {error} off");
    }
}

#[test]
fn every_parameter_of_the_detector_gets_a_gradient_and_the_fused_one_agrees() {
    check_gradients::<Detecting>(&Boxes {
        figures: vec![Rect::new(10.0, 8.0, 40.0, 66.0)],
        ..Boxes::default()
    });
}

#[test]
fn every_parameter_of_the_keypoint_network_gets_a_gradient_and_the_fused_one_agrees() {
    let numbers: Vec<f32> = (0..17_u8)
        .flat_map(|joint| [10 + 3 * joint, 5 + 4 * joint, joint % 3].map(f32::from))
        .collect();
    let pose = Pose::from_coco(&numbers).unwrap();
    check_gradients::<Posing>(&Joints {
        exact_box: true,
        pose,
        known: [true; Joint::COUNT],
        tells_hidden: true,
        ..Posing::unlabelled(GRID.frame().scaled(0.8))
    });
}

#[test]
fn each_kernel_agrees_with_burn_in_value_and_gradient() {
    let mut random = random::stream(2, Purpose::Augment, 0, 0);
    let mut noise = |rows: usize, columns| Matrix {
        columns,
        values: (0..rows * columns).map(|_| spread(2.0, &mut random)).collect(),
    };
    let shapes = [("norm.weight", 1), ("norm.bias", 1), ("linear.weight", 60), ("linear.bias", 1)];
    let weights = Weights(shapes.map(|(name, rows)| (name.into(), noise(rows, 60))).into());
    let input = to_parameters(&Weights([("x".into(), noise(60, 13))].into()), &Device::flex());
    let direction = noise(13, 60);
    let layers = vec![Layer { name: "linear".into(), inputs: 60, outputs: 60 }];
    let ways = [Frozen::plain(&weights, Device::flex()), Frozen::fused(layers, &weights)];

    type Kernel = fn(&mut Pass, Tensor<2>) -> Tensor<2>;
    let kernels: [(&str, Kernel, f32); 4] = [
        ("norm", |pass, x| pass.norm(x, Some("norm")), 1e-5),
        ("gelu", |pass, x| pass.gelu(x), 1e-5),
        ("attention", |pass, x| pass.attention(x, 2), 1e-5),
        ("linear", |pass, x| pass.linear(x, "linear", 60), 0.02),
    ];
    for (name, kernel, tolerance) in kernels {
        let [plain, fused] = ways.each_ref().map(|frozen| {
            let mut pass = Pass::new(frozen, &input, GRID);
            let x = pass.parameters["x"].clone();
            let y = kernel(&mut pass, x);
            let loss = (y.clone()
                * constant(direction.clone(), &frozen.device).narrow(1, 0, y.dims()[1]))
            .sum();
            [matrix(y), matrix(pass.gradients(loss)["x"].clone())]
        });
        for (fused, plain) in fused.iter().zip(&plain) {
            let error = fused.relative_distance(plain);
            assert!(error < tolerance, "{name} is {error} off");
        }
    }
}

#[test]
fn the_exported_network_computes_what_the_trained_one_does() {
    let base = BaseSource::default().load().unwrap();
    for stage in [Stage::Detector, Stage::Keypoints] {
        let trained = trained(stage, &base);
        let frozen = Frozen::plain(&base.weights, Device::flex());
        let mut pass = Pass::new(&frozen, &to_parameters(&trained.weights, &frozen.device), GRID);
        let inputs = [
            backbone::patches(&pixels(), GRID),
            backbone::positions(base.weights.part("embed", "positions").unwrap(), GRID),
        ];
        let [patches, positions] = inputs.map(|input| constant(input, &frozen.device));
        let expected: Vec<Matrix> = trained
            .network
            .forward(&mut pass, patches, positions)
            .into_iter()
            .map(matrix)
            .collect();

        let stored = Trained::decode(&trained.encode(&base), stage, &base).unwrap();
        for (precision, tolerance) in [(Precision::Float, 2e-3), (Precision::Int8, INT8_TOLERANCE)]
        {
            let session = stored.session(&base, precision);
            for (found, expected) in session.run(&pixels(), GRID).iter().zip(&expected) {
                let error = found.relative_distance(expected);
                assert!(error < tolerance, "{stage:?} in {precision:?} is {error} off");
            }
        }
    }
}
