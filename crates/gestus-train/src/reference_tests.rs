//! DETR against `transformers`, and ResNet and HRNet against timm; `reference/sets.py` writes the
//! fixtures.

use burn::tensor::{Device, Tensor};
use gestus_vision::{
    Trained,
    base::{Base, BaseSource},
    network::{
        BaseName, Matrix, Network, Precision, Session, Stage, Trunk, Weights, backbone,
        convolutional::Convolutional,
    },
    sets,
    view::Grid,
};
use image::{Rgb, RgbImage};

use crate::{
    autodiff::{Frozen, Parameters, Pass},
    optimiser::{to_parameters, to_weights},
    start,
    task::sets::{Targets, loss, matched},
    tensors::{constant, matrix},
};

fn pattern(Grid { rows, columns }: Grid) -> RgbImage {
    RgbImage::from_fn(columns as u32, rows as u32, |x, y| {
        Rgb([0, 1, 2].map(|channel| (x * (3 + channel) + y * y / 5 + 80 * channel) as u8))
    })
}

fn expected() -> Weights {
    Weights::decode(include_bytes!("../tests/fixtures/sets.safetensors")).unwrap()
}

fn assert_near(found: &Matrix, expected: &Matrix, tolerance: f32, what: &str) {
    let error = found.relative_distance(expected);
    assert!(error < tolerance, "{what}: {error}");
}

#[test]
fn detr_gives_the_outputs_matching_losses_and_gradients_of_transformers() {
    let (grid, expected) = (Grid { rows: 107, columns: 150 }, expected());
    let base = BaseSource::default().load_named(BaseName::Detr).unwrap();
    let sizes = "base = 'detr-resnet-50'\nfrozen_blocks = 2\nfull = true\nwidth = 256\ntransformer.size = [800, 1333]";
    let network = Network::new(Stage::Detector, toml::from_str(sizes).unwrap(), &base).unwrap();
    let trained = Trained { weights: start::fresh(&network, &base.weights, 0), network };
    let exported = trained.session(&base, Precision::Float).run(&pattern(grid), grid);
    assert_near(&exported[0], &expected["output"], 1e-4, "the session");

    let frozen = Frozen::plain(&base.weights, Device::flex());
    let mut pass = Pass::new(&frozen, &to_parameters(&trained.weights, &Device::flex()), grid);
    let pixels = constant(backbone::pixels(&pattern(grid)), &Device::flex());
    let outputs = trained.network.forward(&mut pass, pixels.clone(), pixels);
    let items = expected["boxes"].rows().map(|place| (0, place.into())).collect();
    let targets = Targets { coordinates: 4, items, ..Targets::default() };
    let pairs = matched(&sets::guesses(&matrix(outputs[0].clone()), 4), &targets);
    assert_eq!(
        pairs.iter().map(|&(_, query)| query as f32).collect::<Vec<_>>(),
        expected["queries"].values
    );

    let terms = Tensor::cat(loss(outputs, &targets).terms, 0);
    assert_near(&matrix(terms.clone().unsqueeze()), &expected["losses"], 1e-4, "the losses");
    let (gradients, mut compared) = (to_weights(&pass.gradients(terms)), 0);
    for (name, expected) in expected
        .0
        .iter()
        .filter_map(|(name, matrix)| Some((name.strip_prefix("gradient.")?, matrix)))
    {
        let values = gradients[name].values[..expected.values.len()].into();
        assert_near(&Matrix { values, columns: expected.columns }, expected, 2e-3, name);
        compared += 1;
    }
    assert_eq!(compared, 12);
}

/// Both exported and through burn.
fn check_features(base: &Base, expected: &Matrix) {
    let (Trunk::Convolutional(network), grid) = (&base.trunk, Grid { rows: 96, columns: 64 })
    else {
        panic!("it has convolutions")
    };
    fn features<O: gestus_vision::network::Ops>(
        ops: &mut O,
        network: &Convolutional,
        pixels: O::Tokens,
    ) -> Vec<O::Tokens> {
        let embedded = vec![network.embed(ops, pixels)];
        (1..=network.blocks()).fold(embedded, |x, number| network.block(ops, x, number))
    }
    let session = Session::new(&base.weights, Precision::Float, |ops, pixels, _| {
        features(ops, network, pixels)
    });
    assert_near(&session.run(&pattern(grid), grid)[0], expected, 1e-4, "the session");
    let frozen = Frozen::plain(&base.weights, Device::flex());
    let pixels = constant(backbone::pixels(&pattern(grid)), &Device::flex());
    let found =
        features(&mut Pass::fixed(&frozen, &Parameters::new(), grid), network, pixels).remove(0);
    assert_near(&matrix(found), expected, 1e-4, "through burn");
}

#[test]
fn resnet_18_computes_what_timm_does() {
    check_features(
        &BaseSource::default().load_named(BaseName::ResNet18).unwrap(),
        &expected()["resnet"],
    );
}

/// The fixture lists the tensors of timm's `hrnet_w32`, and both sides fill them by one rule.
#[test]
fn hrnet_loads_a_checkpoint_of_timm_and_computes_what_timm_does() {
    let names = std::io::read_to_string(flate2::read::GzDecoder::new(
        &include_bytes!("../tests/fixtures/hrnet-w32.txt.gz")[..],
    ))
    .unwrap();
    let tensors: Vec<(&str, Vec<usize>, Vec<f32>)> = (names.lines().zip(0_u32..))
        .map(|(line, number)| {
            let (name, shape) = line.split_once(' ').unwrap();
            let shape: Vec<usize> = shape.split(' ').map(|side| side.parse().unwrap()).collect();
            let count: usize = shape.iter().product();
            let (centre, spread) = match shape.len() {
                1 if name.ends_with("running_var") => (1.0, 0.5),
                1 if name.ends_with("weight") => (0.6, 0.4),
                1 => (0.0, 0.2),
                _ => (0.0, (12.0 * shape[0] as f32 / count as f32).sqrt()),
            };
            let value = |at: u32| {
                let mixed = at.wrapping_add(number << 20).wrapping_mul(2_654_435_761);
                centre
                    + spread
                        * (((mixed ^ mixed >> 15).wrapping_mul(40_503) >> 16) as f32 / 65_536.0
                            - 0.5)
            };
            (name, shape, (0..count as u32).map(value).collect())
        })
        .collect();
    let views = tensors.iter().map(|(name, shape, values)| {
        (
            name,
            safetensors::tensor::TensorView::new(
                safetensors::Dtype::F32,
                shape.clone(),
                bytemuck::cast_slice(values),
            )
            .unwrap(),
        )
    });
    let folder = tempfile::tempdir().unwrap();
    safetensors::serialize_to_file(views, None, &folder.path().join("model.safetensors")).unwrap();
    let source = BaseSource { folder: Some(folder.path().into()), progress: None };
    check_features(&source.load_named(BaseName::HrNet).unwrap(), &expected()["hrnet"]);
    let refusal = source.load_named(BaseName::ResNet50).err().unwrap().to_string();
    assert!(refusal.contains("no checkpoint of timm's ResNet"), "{refusal}");
}

#[test]
fn the_kernel_that_gathers_has_the_values_and_gradients_of_burn() {
    use gestus_vision::network::{Ops, Rearrangement};
    let (grid, no_base) = (Grid { rows: 5, columns: 7 }, Weights::default());
    let x = Weights([("x".into(), backbone::pixels(&pattern(grid)).transposed())].into());
    for zeros in [false, true] {
        let [plain, fused] =
            [Frozen::plain(&no_base, Device::flex()), Frozen::fused(Vec::new(), &no_base)].map(
                |frozen| {
                    let mut pass = Pass::new(&frozen, &to_parameters(&x, &Device::flex()), grid);
                    let y = pass.rearrange(
                        pass.parameters["x"].clone(),
                        Rearrangement::Window { level: 0, size: 3, stride: 2, zeros },
                    );
                    (matrix(y.clone()), to_weights(&pass.gradients(y.square().sum())))
                },
            );
        assert_eq!(plain.0, fused.0);
        assert_near(&fused.1["x"], &plain.1["x"], 1e-6, "the gradient");
    }
}
